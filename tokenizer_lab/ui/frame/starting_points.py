"""Mixes to start from."""

from contextlib import suppress
from dataclasses import replace

import streamlit as st

from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.recipe import mix
from tokenizer_lab.ui.decide import optimising
from tokenizer_lab.ui.frame import navigation
from tokenizer_lab.ui.state.binding import control_arguments
from tokenizer_lab.ui.state.controls import Controls, code_corpora, code_heavy
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.state.tab import tab
from tokenizer_lab.ui.widgets import escape_markdown

SLOT = "starting_point"  # The job slot of the search for the optimiser's answer.
TRAFFIC = "By traffic"
TEMPERATURE = "Temperature"
OPTIMISED = "Optimiser's answer"
_MEANING = (
    "Natural: shares in proportion to each corpus's full size. By traffic: the same shares as in "
    "the traffic. Temperature: between natural and equal. Locked shares never move."
)


def draw(session: Session) -> None:
    engine = session.engine
    controls = session.controls
    if not engine.collection.trainable:
        return
    mixes = _mixes(session)

    def apply(now: Controls, name: str | None) -> Controls:
        tab().starting_point = name
        if name == OPTIMISED:
            optimising.start_from_the_best_mix(session, SLOT)
        if name == TEMPERATURE:
            return _tempered(now, mix.EXPONENT, engine)
        return now.starting_from(mixes[name]) if name in mixes else now

    # Two may be the same mix, such as equal shares and traffic that was never set.
    picked = TEMPERATURE if controls.exponent is not None else tab().starting_point
    names = sorted(mixes, key=lambda name: name != picked)
    matching = [name for name in names if _is_at(controls, mixes[name])]
    is_all_locked = controls.locked and len(matching) == len(names)  # No preset can move the mix.
    active = matching[0] if matching and not is_all_locked else None
    st.pills(
        "Start from",
        [*mixes, OPTIMISED],
        help=_MEANING,
        **control_arguments("preset", active, apply, "default"),
    )
    with st.container():
        if active == TEMPERATURE:
            exponent = _exponent(controls)
            tied = control_arguments(
                "exponent", exponent, lambda now, new: _tempered(now, new, engine)
            )
            meaning = "Each share is in proportion to the corpus's full size, raised to this power."
            label = f"Exponent (temperature {1 / exponent:.2g})" if exponent else "Exponent"
            st.slider(label, 0.0, 1.0, step=0.05, help=meaning, **tied)
        if active in ("Natural", TEMPERATURE):
            _about_full_sizes(engine.collection)
        if is_all_locked:
            st.caption("The locks leave no share free, so these mixes change nothing.")
            st.button("Unlock all", on_click=_unlock)
        if active == TRAFFIC and not session.settings.traffic:
            st.caption("No traffic is set, so every corpus counts alike.")
            navigation.link("decide", "Set the traffic")
        optimising.show(session, SLOT, with_bars=False)  # The desk shows the bars.


def _about_full_sizes(collection: Collection) -> None:
    lacking = collection.without_full_size
    if lacking or not (
        collection.is_demonstration or any(c.full_size for c in collection.corpora.values())
    ):
        who = listing(lacking, 2) if lacking else "any corpus"
        note = f"No full size is set for {who}, so the size of the text in the lab is used instead."
        st.caption(escape_markdown(note))
        navigation.link("corpora", "Set full sizes")


def _unlock() -> None:
    tab().controls = replace(tab().controls, locked=())


def _mixes(session: Session) -> dict[str, mix.Shares]:
    engine = session.engine
    sizes = session.engine.collection.full_bytes
    mixes = {"Equal": mix.mix_shares({}, sizes), "Natural": mix.normalised(sizes)}
    with suppress(LabError):  # The Verdict page says what is wrong with the traffic.
        traffic = session.lab.policy.traffic_shares(engine)
        mixes[TRAFFIC] = mix.normalised({n: traffic[n] if sizes[n] else 0.0 for n in sizes})
    mixes[TEMPERATURE] = mix.tempered(sizes, _exponent(session.controls))
    if code_corpora(tab().corpora):
        mixes["Code-heavy"] = code_heavy(tab().corpora)
    return mixes


def _exponent(controls: Controls) -> float:
    return mix.EXPONENT if controls.exponent is None else controls.exponent


def _tempered(controls: Controls, exponent: float, engine: Engine) -> Controls:
    shares = mix.tempered(engine.collection.full_bytes, exponent)
    return replace(controls.starting_from(shares), exponent=exponent)


def _is_at(controls: Controls, wanted: mix.Shares) -> bool:
    return mix.are_close(controls.shares, controls.starting_from(wanted).shares)

"""The Adapt page's card for each way: its figures, its controls, and saving and export."""

from dataclasses import replace
from typing import Any, NamedTuple

import streamlit as st

from tokenizer_lab import limits
from tokenizer_lab.adapting.ways import (
    Adaptation,
    Adaptations,
    AdaptRequest,
    advise,
    usual_shrunk_size,
)
from tokenizer_lab.candidates import Candidate, Way
from tokenizer_lab.decision.gates import Status
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.ui.ship import save_forms
from tokenizer_lab.ui.state import address, jobs
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.views.common import sentences
from tokenizer_lab.views.common.numbers import percent
from tokenizer_lab.views.ship import way_words
from tokenizer_lab.workspace import edits

USUAL_ADDED = 2000


class Card(NamedTuple):
    """The places in one way's card. Its controls are drawn first, as its figures depend on them."""

    title: Any
    figures: Any
    controls: Any
    actions: Any


def empty() -> dict[Way, Card]:
    cards = {}
    for way, column in zip(Way, st.columns(len(Way), border=True), strict=True):
        title = column.empty()
        figures = column.container(gap="xsmall")
        column.space("stretch")
        controls = column.container(gap="xsmall")
        actions = column.container(horizontal=True, gap="xsmall")
        cards[way] = Card(title, figures, controls, actions)
        title.markdown(f"**{way_words.WAYS[way].title}**")
    return cards


def request(
    cards: dict[Way, Card], policy: Policy, base: Candidate, usage: list[str], scripts: list[str]
) -> AdaptRequest:
    if base.why_not_adaptable:
        return AdaptRequest(usage, USUAL_ADDED)
    with cards[Way.EXTEND].controls:
        count = address.number("add", USUAL_ADDED, 0, limits.VOCAB_SIZE)
        add = st.number_input("Slots to add", step=500, **count)
        only = st.multiselect(
            "Only in these scripts",
            placeholder="Any script",
            help="Text in other scripts then keeps its ids exactly, unless the tokenizer is also "
            "shrunk.",
            **address.choices("script", scripts, []),
        )
        with st.popover("Tokens by name", type="tertiary"):
            typed = st.text_area(
                "Terms, language codes or markers such as <|tool|>, one a line",
                help="Each becomes one token. To add only these, set the slots to add to 0.",
                **address.text("names", ""),
            )
        names = tuple(dict.fromkeys(filter(None, map(str.strip, (typed or "").splitlines()))))
    with cards[Way.SHRINK].controls:
        usual = usual_shrunk_size(policy, base)
        size = address.number("shrink", usual, 1, base.tokenizer.vocab_size - 1)
        about = (
            "If the tokenizer is over the budget's memory limit, the default is a size that fits. "
            "Otherwise the default is half the vocabulary."
        )
        kept = st.number_input("Slots to keep", step=1024, help=about, **size)
    return AdaptRequest(usage, add, only, kept, names)


def fill(session: Session, cards: dict[Way, Card], compared: Adaptations, usage: str) -> None:
    best = advise(compared).way if len(compared) == len(cards) else None
    for way, adaptation in compared.items():
        if isinstance(adaptation, str):
            cards[way].figures.caption(escape_markdown(adaptation))
            continue
        badge = " :blue-badge[Advised]" if way is best else ""
        cards[way].title.markdown(f"**{way_words.title(way, adaptation)}**{badge}")
        with cards[way].figures:
            _figures(adaptation, usage)
        with cards[way].actions:
            _offer_export_and_save(session, way, adaptation.trial.candidate)


def _figures(adaptation: Adaptation, usage: str) -> None:
    st.metric("Traffic cost", percent(adaptation.trial.traffic_change))
    if adaptation.unmet:
        lines = [
            f":{'gray' if status is Status.NOT_MEASURED else 'orange'}[**{escape_markdown(line)}**]"
            for status, line in way_words.unmet_lines(adaptation)
        ]
    elif adaptation.trial.is_baseline:
        lines = [":gray-badge[The baseline]"]
    else:
        lines = [":blue-badge[✓ Passes the gates]"]
    lines += [
        f":gray[{escape_markdown(k)}:] {escape_markdown(v)}"
        for k, v in way_words.figures(adaptation, usage)
    ]
    st.markdown("  \n".join(lines))


def _offer_export_and_save(session: Session, way: Way, adapted: Candidate) -> None:
    assert adapted.origin
    short = adapted.origin.name.rpartition("/")[2][:40]
    steps = sentences.steps_taken(replace(adapted.origin, name=short))
    named = replace(adapted, name=edits.free_name(session.settings, steps.replace(",", "")))
    save_forms.export_button(session, named, f"export_{way}", "Export")
    key = f"save_{way}_{session.version}"
    is_off = session.read_only or jobs.shows_unsettled()
    with st.popover("Save", key=key, disabled=is_off):
        save_forms.save_form(session, named, f"{key}_form", named.name)

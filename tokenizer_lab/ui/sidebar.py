"""The controls that every page shares."""

import math
from dataclasses import replace
from functools import partial
from html import escape

import streamlit as st

from tokenizer_lab import limits, mix
from tokenizer_lab.algorithms import ALGORITHMS
from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.ui import options
from tokenizer_lab.ui.binding import bound
from tokenizer_lab.ui.controls import Controls, code_corpora
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.views import sentences
from tokenizer_lab.views.conventions import LABELS

SIZES = [500, 1000, 1500, 2000, 3000, 4000, 6000, 8000, 12_000, 16_000, 24_000, 32_000, 48_000]
SIZES += [64_000, 100_000, 128_000, 200_000, limits.VOCAB_SIZE]
WEIGHTS_PER_PAGE = 15
TEMPERATURE = 3.0


def draw(session: Session) -> None:
    controls, engine = session.controls, session.engine
    size = controls.size or engine.default_size
    sizes = sorted({*SIZES, size})
    st.select_slider("Vocabulary size", sizes, format_func="{:,}".format, **bound("size", size))
    if code_corpora(engine):
        rest = "Of the training bytes. The other corpora share the rest by their weights."
        tied = bound("code", controls.code)
        st.slider("Share of code", 0.0, 100.0, step=1.0, format="%.0f%%", help=rest, **tied)
    _presets(session)
    try:
        shares = controls.shares(engine)
    except LabError:  # The page says what is wrong; the controls must stay to put it right.
        shares = dict.fromkeys(engine.collection.trainable, 0.0)
    st.html(_share_bar(shares, session.colours))
    weights = st.expander("Weight of each corpus", key="weights_open", on_change="rerun")
    if weights.open:
        with weights:
            _weights(session, shares)
    tied = bound("algorithm", controls.algorithm)
    st.selectbox("Algorithm", ALGORITHMS, format_func=lambda name: ALGORITHMS[name].label, **tied)
    more = st.expander("More options", key="options_open", on_change="rerun")
    if more.open:
        with more:
            tied = bound("exact_size", size, lambda now, value: replace(now, size=value))
            tied["help"] = "Special tokens included."
            st.number_input("Exact vocabulary size", 256, limits.VOCAB_SIZE, step=1000, **tied)
            options.draw(session)
    elif names := [LABELS[name] for name in controls.options]:
        st.caption(literal(f"Options in use: {'; '.join(names)}."))
    algorithm = ALGORITHMS[controls.algorithm]
    if idle := [f"“{LABELS[name]}”" for name in controls.options if name in algorithm.lacks]:
        st.caption(literal(f"{algorithm.label} can't take {listing(idle)}, and trains without."))
    st.caption(f"Baseline: {literal(session.baseline_name)}")


def _presets(session: Session) -> None:
    engine, sizes = session.engine, session.engine.collection.train_bytes
    if not any(sizes.values()):
        return
    temperature = st.session_state.get("control_temperature", TEMPERATURE)
    presets = {"Equal": mix.mix_shares({}, sizes), "Natural": mix.normalised(sizes)}
    if code_corpora(engine):
        presets["Code-heavy"] = Controls().shares(engine)
    presets["Temperature"] = mix.tempered(sizes, temperature)

    def is_active(name: str) -> bool:
        preset = session.controls.with_shares(presets[name], engine)
        return math.isclose(preset.code, session.controls.code, rel_tol=1e-8) and all(
            math.isclose(preset.weights.get(n, 1), session.controls.weights.get(n, 1), rel_tol=1e-8)
            for n in sizes
        )

    def apply(controls: Controls, name: str | None) -> Controls:
        return controls.with_shares(presets[name], engine) if name else controls

    active = next(filter(is_active, presets), None)
    meaning = "Natural: each corpus at its own size. Temperature: between natural and equal."
    st.pills("Preset mixes", list(presets), help=meaning, **bound("preset", active, apply))
    if active == "Temperature":
        tied = bound(
            "temperature", temperature, lambda c, t: c.with_shares(mix.tempered(sizes, t), engine)
        )
        st.slider("Temperature", 1.1, 10.0, step=0.1, format="%.1f", **tied)


def _weights(session: Session, shares: mix.Shares) -> None:
    code = code_corpora(session.engine)
    names = [name for name in shares if [name] != code]  # The code slider is its weight.
    if len(names) > WEIGHTS_PER_PAGE:
        wanted = st.text_input("Find a corpus", key="weight_filter", live=True).casefold()
        names = [name for name in names if wanted in name.casefold()]
        pages = math.ceil(len(names) / WEIGHTS_PER_PAGE)
        page = (
            st.pagination(pages, max_visible_pages=3, key=f"weight_page_{pages}")
            if pages > 1
            else 1
        )
        names = names[(page - 1) * WEIGHTS_PER_PAGE :][:WEIGHTS_PER_PAGE]
    highest = float(max(5, math.ceil(max(session.controls.weights.values(), default=1))))
    for name in names:
        weight, label = (
            session.controls.weights.get(name, 1.0),
            f"{literal(name)} · **{shares[name]:.1%}**",
        )
        tied = bound(f"weight_{name}", weight, partial(_with_weight, name))
        st.slider(label, 0.0, highest, step=0.1, format="%.1f", **tied)


def _with_weight(name: str, controls: Controls, weight: float) -> Controls:
    return replace(controls, weights={**controls.weights, name: weight})


def _share_bar(shares: mix.Shares, colours: dict[str, str]) -> str:
    parts = "".join(
        f'<div title="{escape(name)}: {share:.1%}" style="flex: {share:.6f}; background: '
        f'{colours[name]}"></div>'
        for name, share in shares.items()
    )
    words = escape(sentences.describe_mix(shares))
    return f'<div class="shares">{parts}</div><small class="quiet">Training bytes: {words}</small>'

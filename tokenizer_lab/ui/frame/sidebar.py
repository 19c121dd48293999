"""The controls that every page shares."""

from contextlib import suppress
from dataclasses import replace

import streamlit as st

from tokenizer_lab import limits
from tokenizer_lab.analysis import by_group
from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.recipe import ALGORITHMS, mix
from tokenizer_lab.ui.frame import more_options, navigation, starting_points
from tokenizer_lab.ui.state.binding import control_arguments, mark_undrawn, select_box_arguments
from tokenizer_lab.ui.state.controls import SIZES, code_corpora
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.state.tab import tab
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.views.common import sentences, style
from tokenizer_lab.views.common.direction import escape
from tokenizer_lab.views.common.numbers import share
from tokenizer_lab.views.common.recipe_words import LABELS

_PRIMER = (
    "A language model reads text in pieces called **tokens**, and each one costs time and money. "
    "Its vocabulary has only so many **slots** for different pieces. The pieces are learned from a "
    "mix of texts, and each slider sets one text's share of the mix. The bar beside the slider "
    "shows how many more or fewer tokens that text then needs."
)


def draw(session: Session, *, has_desk: bool) -> None:
    """Draws the sidebar. A page that `has_desk` sets the size and the shares there instead."""
    controls = session.controls
    engine = session.engine
    size = controls.size or engine.default_size
    with suppress(LabError):  # The page says what is wrong.
        size = engine.size_of(session.recipe)
    with st.container():
        if not has_desk:
            _sliders(session, size)
        starting_points.draw(session)
        st.html(_share_bar(session))
        if not has_desk:
            navigation.link(navigation.HOME, "Set every share")
    tied = select_box_arguments(
        list(ALGORITHMS), control_arguments("algorithm", controls.algorithm)
    )
    st.selectbox("Algorithm", format_func=_with_library, **tied)
    more = st.expander("More options", key="options_open", on_change=mark_undrawn)
    if more.open:
        with more:
            tied = control_arguments(
                "exact_size",
                min(max(size, 256), limits.VOCAB_SIZE),
                lambda now, value: replace(now, size=value),
            )
            tied["help"] = "Special tokens included."
            st.number_input("Exact vocabulary size", 256, limits.VOCAB_SIZE, step=1000, **tied)
            more_options.draw(session)
    elif names := [LABELS[name] for name in controls.options]:
        st.caption(escape_markdown(f"Options in use: {'; '.join(names)}."))
    algorithm = ALGORITHMS[controls.algorithm]
    if ignored := [f"“{LABELS[name]}”" for name in controls.options if name in algorithm.lacks]:
        note = f"{algorithm.label} can't take {listing(ignored)}, which training therefore ignores."
        st.caption(escape_markdown(note))
    st.caption(f"This recipe's baseline: {escape_markdown(session.baseline_name)}")
    if has_desk:
        st.caption(_PRIMER)


def _with_library(name: str) -> str:
    """An algorithm's label, with "SentencePiece" where it applies, as people look for that name."""
    label = ALGORITHMS[name].label
    needs_prefix = ALGORITHMS[name].is_sentencepiece and "SentencePiece" not in label
    return f"SentencePiece {label}" if needs_prefix else label


def _sliders(session: Session, size: int) -> None:
    controls = session.controls
    sizes = sorted({*SIZES, size})
    st.select_slider(
        "Vocabulary size", sizes, format_func="{:,}".format, **control_arguments("size", size)
    )
    if code := code_corpora(tab().corpora):
        about = (
            "Code's share of the training bytes. Locked corpora keep their shares, and the others "
            "keep their proportions."
        )
        percent = round(100 * sum(controls.shares[name] for name in code), 6)
        tied = control_arguments("code", percent, lambda now, new: now.moved(code, new / 100))
        low, high = mix.share_limits(controls.shares, code, controls.locked)
        tied["disabled"] = low == high
        st.slider("Share of code", 0.0, 100.0, step=1.0, format="%.0f%%", help=about, **tied)


def _share_bar(session: Session) -> str:
    """The mix to scale: a part for each group where groups are shown, and else for each corpus."""
    shares = session.controls.shares
    locked = session.controls.locked
    collection = session.lab.collection
    groups = collection.shown_groups
    parts = by_group.totals(shares, groups)
    first_members = {by_group.label(group): members[0] for group, members in groups.items()}
    colours = {n: style.KIND_COLOURS[collection.known[first_members.get(n, n)].kind] for n in parts}
    in_order = sorted(filter(parts.get, parts), key=lambda n: (colours[n], parts[n]), reverse=True)
    strip = "".join(
        f'<div title="{escape(name)}: {share(parts[name])}" style="width: {parts[name]:.4%}; '
        f'background: {colours[name]}"></div>'
        for name in in_order
    )
    locked_names = listing((name for name in shares if name in locked), 3)
    lock_note = f". Locked: {locked_names}" if locked_names else ""
    words = escape(sentences.describe_mix(shares, collection.shown_groups) + lock_note)
    return f'<div class="shares">{strip}</div><small class="quiet">Training bytes: {words}</small>'

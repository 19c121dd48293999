"""The Python side of `typing_box.js`: the Inspect page's box, whose tokens follow each key."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st

from tokenizer_lab.analysis.inspection import Inspected, Split
from tokenizer_lab.errors import LabError
from tokenizer_lab.ui.state import address
from tokenizer_lab.ui.state.binding import mark_undrawn
from tokenizer_lab.ui.state.tab import tab
from tokenizer_lab.views.common import tokens
from tokenizer_lab.views.common.caution_words import caution_sentences
from tokenizer_lab.views.explore import split_boxes as view

MOST_CHARACTERS = 200_000
TEXT = "Text"
CHAT = "Chat"
IDS = "Ids"


class Kind(NamedTuple):
    """A way to read what is typed."""

    address_key: str
    split: Callable[[Inspected, str], Split]
    hint: str


KINDS = {
    TEXT: Kind("text", Inspected.text, "Type or paste any text."),
    CHAT: Kind("chat", Inspected.chat, "Begin each message with system:, user: or assistant:."),
    IDS: Kind("decode", Inspected.ids, "Paste ids, such as [15, 402], to decode them."),
}


class ChosenTokenizers(NamedTuple):
    """The tokenizers that were chosen, by name, and the baseline that sets their colours."""

    tokenizers: Mapping[str, Inspected]
    baseline_name: str
    baseline: Inspected


@st.fragment
def draw(kind: str, default: str, shown: ChosenTokenizers | None, *, with_ids: bool) -> None:
    """A keystroke redraws only this fragment. After a pause, the page and its address follow."""
    if not tab().is_drawn:
        st.rerun()
    typed = address.get_text(KINDS[kind].address_key, default)[:MOST_CHARACTERS]
    data = {
        "kind": kind,
        "text": typed,
        "hint": KINDS[kind].hint,
        "longest": MOST_CHARACTERS,
        "sentAt": tab().typed_at,
        "html": _results_html(kind, typed, shown, with_ids) if shown else "",
    }
    _component()(key="typing_box", data=data, on_typed_change=_take_typed)


def _take_typed() -> None:
    typed = st.session_state.typing_box.get("typed")
    state = tab()
    if not typed or typed["sentAt"] <= state.typed_at or typed["kind"] not in KINDS:
        return
    state.typed_at = typed["sentAt"]
    address.put_text(KINDS[typed["kind"]].address_key, typed["text"][:MOST_CHARACTERS])
    address.put("word", None)
    if typed["isSettled"]:
        mark_undrawn()


def _results_html(kind: str, typed: str, shown: ChosenTokenizers, with_ids: bool) -> str:
    sections = []
    groups = []
    baseline_split = cache(shown.baseline.text)
    for name, inspected in shown.tokenizers.items():
        try:
            split = KINDS[kind].split(inspected, typed)
            baseline_groups = baseline_split(typed).groups if kind == TEXT else []
        except LabError as error:
            sections.append(view.refusal_html(name, str(error)))
            continue
        notes = caution_sentences(inspected.cautions, name)
        sections.append(view.split_html(name, split, baseline_groups, notes, ids=with_ids))
        groups += split.groups
    above = {
        TEXT: view.about_colours(shown.baseline_name),
        CHAT: f"{KINDS[CHAT].hint} The tokens below are what the model gets. Violet tokens come "
        "from the chat template.",
        IDS: "The tokens with these ids, and then the text that they decode to.",
    }
    below = [*tokens.about_text(typed), tokens.key(groups, ids=with_ids)]
    return view.notes_html([above[kind]]) + "".join(sections) + view.notes_html(below)


@st.cache_resource(show_spinner=False)
def _component() -> Any:
    js, css = (Path(__file__).with_suffix(end).read_text("utf-8") for end in (".js", ".css"))
    return st.components.v2.component("typing_box", js=js, css=css, isolate_styles=False)

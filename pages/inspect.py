"""How a string splits, why, and which terms are hit worst."""

from functools import partial
from typing import Any

import streamlit as st

from tokenizer_lab.analysis import terms
from tokenizer_lab.tokenizer import readable
from tokenizer_lab.ui import jobs, shell, widgets
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.views import tokens
from tokenizer_lab.workspace.edits import CURRENT

MOST_CHARACTERS = 200_000
session = shell.session()
engine, state = session.engine, st.session_state
surveys = session.lab.collection.surveys


def show(text: str) -> None:
    state.text = text
    pick_word()


def pick_word() -> None:
    state.word = terms.longest_word(state.text)


def show_line() -> None:
    if state.line_of:
        show(terms.example(surveys[state.line_of].held_out))


def show_selected(shown: list[str], key: str) -> None:
    for row, _ in state[key].selection.cells:
        show(shown[row])


def splits(
    text: str, names: list[str]
) -> dict[str, tuple[list[readable.Token], list[readable.Group]]]:
    found = {name: readable.split(engine.tokenizer(session.subject(name)), text) for name in names}
    return {name: (each, readable.groups(text, each)) for name, each in found.items()}


if "text" not in state:
    show(next(iter(tokens.EXAMPLES.values())))
st.header("How does it split?", anchor=False)
with widgets.row():
    for label, example in tokens.EXAMPLES.items():
        st.button(label, on_click=show, args=(example,))
    options: dict[str, Any] = {"placeholder": "A line from a corpus…", "on_change": show_line}
    widgets.choose("A held-out line", list(surveys), "line_of", index=None, width=240, **options)
st.text_area("Text", key="text", max_chars=MOST_CHARACTERS, on_change=pick_word, **widgets.KEPT)
text, default = state.text or "", [CURRENT, session.baseline_name]
names = widgets.choose_many(
    "Tokenizers", session.tokenizer_names, default, f"inspected_{default[1]}"
)

found = jobs.latest("splits", (session.key, text, names), lambda: splits(text, names)) or {}
marked = tokens.differing_ends({name: groups for name, (_, groups) in found.items()})
for name, (each, groups) in found.items():
    with st.container(border=True, gap=None):
        st.markdown(f"**{literal(name)}** · {literal(tokens.count_tokens(each, groups))}")
        st.html(tokens.tokens_html(groups, marked))
st.caption(
    "Ids are under the tokens. A red edge is a boundary on which the tokenizers differ. "
    "A dashed box is text cut inside a character, with its bytes in each token."
)

worst, built = st.columns([3, 2], gap="large")
with worst:
    st.subheader("The terms hit worst", anchor=False)
    corpus = widgets.choose("Corpus", list(surveys), "terms_of")
    find = partial(terms.worst_hit, engine, corpus, session.recipe)
    hits = jobs.latest("hits", (session.key, corpus), lambda: [find(session.baseline)])
    if hits and (hit := hits[0]):
        st.markdown(
            f"Of {hit.count:,} {hit.kind}, **{hit.worse_rate:.0%} got worse** and "
            f"{hit.better_rate:.0%} got better. Click one to inspect it."
        )
        key = f"term_{corpus}_{session.key}"
        select = partial(show_selected, list(hit.worst["term"]), key)
        widgets.table(
            hit.worst, key=key, selection_mode="single-cell", height=420, on_select=select
        )
    elif hits:
        st.caption(
            "This corpus has no rare terms, as with scripts written without spaces. Give it a "
            "glossary."
        )
with built:
    st.subheader("How a word is built", anchor=False)
    with st.container(horizontal=True):
        space = "Mind the space: in running text it is part of the word."
        word = st.text_input("Word", key="word", max_chars=60, help=space, **widgets.KEPT) or ""
        whose = st.selectbox("By", names or [CURRENT], label_visibility="collapsed")
    asked = session.key, word, whose
    traced = jobs.latest(
        "history", asked, lambda: [terms.history(engine, session.subject(whose), word)]
    )
    if traced and (history := traced[0]):
        st.markdown(literal(tokens.about_history(history)))
        st.html(tokens.history_html(history))
        st.caption(
            "A row a merge, at the size that brings it. Faint rows are past the present size."
        )
    elif traced and word:
        st.caption(
            "Only byte-level BPE builds words by merges. The others look pieces up in their "
            "vocabulary."
        )
widgets.next_step("vocabulary", "See who holds the slots")

"""How a string splits, why, and which terms are hit worst."""

from functools import partial

import streamlit as st

from tokenizer_lab.analysis import examples, terms, word_history
from tokenizer_lab.candidates import CURRENT
from tokenizer_lab.corpus.scripts import is_spaced
from tokenizer_lab.runtime.jobs import show_meanwhile
from tokenizer_lab.tokenizer import readable
from tokenizer_lab.ui import address, jobs, shell, widgets
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.views import tokens
from tokenizer_lab.views import word_history as word_view

MOST_CHARACTERS = 200_000
session = shell.session()
engine, state = session.engine, st.session_state
surveys = session.lab.collection.surveys
forget_word = partial(address.put, "word", None)


def show(text: str) -> None:
    address.put_text("text", text)
    forget_word()


def show_line() -> None:
    if state.line_of:
        show(examples.line(surveys[state.line_of].held_out))


def show_selected(shown: list[str], key: str) -> None:
    for row, _ in state[key].selection.cells:
        show(shown[row])


def splits(text: str, names: list[str]) -> dict[str, list[readable.Group]]:
    found: dict[str, list[readable.Group]] = {}
    for name in names:
        if (candidate := session.candidate(name)).awaits_training and found:
            show_meanwhile(dict(found))
        found[name] = readable.grouped(candidate.tokenizer, text)
    return found


def trace(name: str, word: str) -> list[word_history.History | None]:
    candidate = session.candidate(name)
    return [word_history.history(candidate, form) for form in word_history.forms(word)]


st.header("How does it split?", anchor=False)
with widgets.row():
    for label, example in tokens.EXAMPLES.items():
        st.button(label, on_click=show, args=(example,))
    st.selectbox(
        "A held-out line",
        list(surveys),
        None,
        key="line_of",
        on_change=show_line,
        placeholder="A line from a corpus…",
        width=240,
        **widgets.UNLABELLED,
    )
telling = jobs.latest("telling", session.key, lambda: examples.telling_sentence(session.compare()))
if not (telling or address.get("text") or address.get("text_hash")):
    st.stop()
paying, sentence = telling or (next(iter(surveys)), "")
tied = address.text("text", sentence, forget_word)
text = (
    st.text_area("Text", max_chars=MOST_CHARACTERS, height=68, **tied, **widgets.UNLABELLED) or ""
)
tied = address.choices("tokenizer", session.tokenizer_names, [CURRENT, session.baseline_name])
with widgets.row():
    names = st.multiselect("Tokenizers", **tied, **widgets.UNLABELLED)
    ids = st.toggle("Ids and bytes", **address.switch("ids"))
if text == sentence:
    st.caption(
        f"A held-out sentence of {literal(paying)}, which changes about as that corpus does."
    )

found = jobs.latest("splits", (session.key, text, names), lambda: splits(text, names)) or {}
last = next(reversed(found), "")
for name, split in found.items():
    with st.container(border=True, gap=None):
        st.markdown(f"**{literal(name)}** · {literal(tokens.count_tokens(split))}")
        st.html(tokens.tokens_html(split, found[last], ids=ids))
widgets.warnings(tokens.about_text(text))
colours = f"Orange takes more tokens than with {literal(last)}, and blue fewer. " * (len(found) > 1)
st.caption(colours + tokens.key([group for split in found.values() for group in split], ids=ids))

worst, built = st.columns([3, 2], gap="large")
with worst:
    st.subheader("The terms hit worst", anchor=False)
    has_terms = paying in surveys and is_spaced(surveys[paying].scripts)
    usual = paying if has_terms else terms.most_readable(engine.collection)
    tied = address.choice("terms", list(surveys), usual)
    corpus = st.selectbox("Corpus", **tied, **widgets.UNLABELLED)
    hits = jobs.latest(
        "hits", (session.key, corpus), lambda: [terms.worst_hit(session.compare(), corpus)]
    )
    if hits and (hit := hits[0]):
        st.markdown(tokens.about_hits(hit))
        if len(hit.worst):
            key = f"term_{corpus}_{session.key}"
            select = partial(show_selected, list(hit.worst["term"]), key)
            height = min(420, 38 + 35 * len(hit.worst))
            widgets.table(
                hit.worst, key=key, selection_mode="single-cell", height=height, on_select=select
            )
            st.caption(f"Click a term to inspect it. {tokens.SPLIT_KEY}")
    elif hits:
        st.caption(
            "This corpus has no rare terms, as with scripts written without spaces. Give it a "
            "glossary."
        )
with built:
    st.subheader("How a word is built", anchor=False)
    with st.container(horizontal=True):
        tied = address.text("word", word_history.longest_word(text))
        word = st.text_input("Word", max_chars=word_history.LONGEST, **tied, **widgets.UNLABELLED)
        tied = address.choice("by", names or [CURRENT], [*names, CURRENT][0])
        whose = st.selectbox("By", **tied, **widgets.UNLABELLED)
    traced = jobs.latest("history", (session.key, word, whose), lambda: trace(whose, word or ""))
    if traced and (history := traced[0]):
        st.markdown(literal(word_view.about_history(history)))
        st.html(word_view.history_html(history))
        st.caption(
            "A row a merge, at the size that brings it. Faint rows are past the present size. "
            + tokens.RAISED_KEY
        )
        for bare in filter(None, traced[1:]):
            if differs := word_view.about_bare_form(history, bare):
                st.markdown(differs)
                st.html(word_view.pieces_html(bare))
    elif traced:
        st.caption(
            "Only byte-level BPE builds words by merges. The others look pieces up in their "
            "vocabulary."
        )

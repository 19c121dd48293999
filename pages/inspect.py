"""How a string splits, why, and which terms are hit worst."""

from dataclasses import replace
from functools import partial

import streamlit as st

from tokenizer_lab.analysis import examples, terms, word_history
from tokenizer_lab.analysis.inspection import Inspected
from tokenizer_lab.candidates import CURRENT
from tokenizer_lab.corpus.scripts import is_spaced
from tokenizer_lab.runtime.background import show_meanwhile
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.explore import picker, typing_box
from tokenizer_lab.ui.explore.typing_box import CHAT, KINDS, TEXT, ChosenTokenizers
from tokenizer_lab.ui.frame import shell
from tokenizer_lab.ui.state import address, jobs
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.views.common import tokens
from tokenizer_lab.views.explore import merge_steps as word_view

MOST_TOKENIZERS = 8

session = shell.session()
engine = session.engine
state = st.session_state
surveys = session.lab.collection.surveys
corpus_of_line = {f"A line of {name}": name for name in surveys}


def show(text: str) -> None:
    address.put_text("text", text)
    address.put("word", None)
    address.put("input", None)


def show_example() -> None:
    """Shows the chosen example, and clears the select box, since the user may edit the text."""
    chosen = state.example
    state.example = None
    if chosen in corpus_of_line:
        show(examples.example_line(surveys[corpus_of_line[chosen]].held_out))
    elif chosen:
        show(tokens.EXAMPLES[chosen])


def show_selected(shown: list[str], key: str) -> None:
    for row, _ in state[key].selection.cells:
        show(shown[row])


def load(names: list[str]) -> ChosenTokenizers:
    baseline = Inspected.of(session.compare().baseline)
    loaded = dict[str, Inspected]()
    for name in names:
        if (candidate := session.candidate(name)).awaits_training and loaded:
            show_meanwhile(ChosenTokenizers(dict(loaded), session.baseline_name, baseline))
        loaded[name] = Inspected.of(candidate)
        if session.read_only and name not in session.settings.saved:
            # The chat template could come from a visitor's link, so it is not run.
            loaded[name] = replace(loaded[name], template=None)
    return ChosenTokenizers(loaded, session.baseline_name, baseline)


def trace(name: str, word: str) -> list[word_history.History | None]:
    candidate = session.candidate(name)
    return [word_history.history(candidate, form) for form in word_history.forms(candidate, word)]


with widgets.row():
    st.header("How does it split?", anchor=False)
    tied = address.pick("input", list(KINDS), TEXT)
    kind = st.segmented_control("Input", required=True, **tied, **widgets.UNLABELLED) or TEXT
    st.selectbox(
        "Example",
        [*tokens.EXAMPLES, *corpus_of_line],
        None,
        key="example",
        on_change=show_example,
        placeholder="Try an example…",
        width=220,
        **widgets.UNLABELLED,
    )
with widgets.row():
    names = picker.choose(session, [CURRENT, session.baseline_name], MOST_TOKENIZERS)
    with_ids = st.toggle("Ids and bytes", **address.switch("ids"))
with st.container(key="loading"):
    picker.take_added(names)
    address.warn_if_lost(KINDS[kind].address_key)
    telling = jobs.latest(
        "telling", session.key, lambda: examples.example_sentence(session.compare())
    )
    shown = jobs.latest("tokenizers", (session.key, names), partial(load, names))
telling_corpus, sentence = telling or (next(iter(surveys)), "")
text = address.get_text("text", sentence)
first_text = {TEXT: sentence, CHAT: f"user: {text}"}.get(kind, "")
typing_box.draw(kind, first_text, shown, with_ids=with_ids)
if not telling and not text:
    st.stop()
if kind == TEXT and text == sentence:
    st.caption(
        f"This is a held-out sentence of {escape_markdown(telling_corpus)}. "
        "Against the baseline, the sentence gains or loses about as much as the whole corpus."
    )

worst, built = st.columns([3, 2], gap="large")
with worst:
    st.subheader("The terms hit worst", anchor=False)
    has_terms = telling_corpus in surveys and is_spaced(surveys[telling_corpus].scripts)
    first = telling_corpus if has_terms else terms.most_readable(engine.collection)
    tied = address.choice("terms", list(surveys), first)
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
            "This corpus has no rare terms, which is usual for scripts written without spaces. "
            "Give the corpus a glossary on the Corpora page."
        )
with built:
    st.subheader("How a word is built", anchor=False)
    with st.container(horizontal=True):
        tied = address.text("word", word_history.longest_word(text))
        word = st.text_input("Word", max_chars=word_history.LONGEST, **tied, **widgets.UNLABELLED)
        tied = address.choice("by", names or [CURRENT], [*names, CURRENT][0])
        traced_name = st.selectbox("By", **tied, **widgets.UNLABELLED)
    traced = jobs.latest(
        "history", (session.key, word, traced_name), lambda: trace(traced_name, word or "")
    )
    if traced and (history := traced[0]):
        usual = next(iter(traced[1:]), None)
        st.markdown(escape_markdown(word_view.about_history(history, usual)))
        st.html(word_view.history_html(history))
        st.caption(
            "Each row is one merge, with the vocabulary size at which it is learned. Faint rows "
            "need a larger vocabulary than the present one. " + tokens.RAISED_KEY
        )
        if usual:
            st.markdown(escape_markdown(word_view.about_usual_form(usual)))
            st.html(word_view.pieces_html(usual))
    elif traced:
        st.caption(
            "Only byte-level BPE builds words by merges. The others look pieces up in their "
            "vocabulary."
        )

"""Add, look at and change corpora."""

import streamlit as st

from tokenizer_lab.analysis import cautions
from tokenizer_lab.corpus.survey import Survey
from tokenizer_lab.ui import adding, corpus_details, jobs, shell, widgets
from tokenizer_lab.ui.tab import tab
from tokenizer_lab.views.reading import COLUMNS, corpus_row
from tokenizer_lab.workspace import edits

session = shell.session()
collection, settings = session.lab.collection, session.settings


def show_selected() -> None:
    for row, _ in st.session_state.corpora_table.selection.cells:
        jobs.clear_error("editing")
        tab().new_corpus = list(surveys)[row]


st.header("Corpora", anchor=False)
st.caption("A corpus is a language, code or a domain. Part of each is held out, and only scored.")
if not session.read_only:
    with st.container(border=True):
        adding.draw(session)
shown = settings.shows_samples
label, key = "Use the model-written samples", f"samples_{shown}"
if st.toggle(label, shown, key=key, disabled=session.read_only) != shown:
    session.save(lambda now: edits.show_samples(now, not shown))

found = jobs.fresh("corpora", session.stamp, collection.survey_or_problem)
if found is None:
    st.stop()
if not found:
    st.info("There is no corpus yet. Add one above, or switch the samples on.")
    st.stop()
surveys = {name: each for name, each in found.items() if isinstance(each, Survey)}
for problem in dict.fromkeys(each for each in found.values() if isinstance(each, str)):
    widgets.error(problem)
if surveys:
    widgets.table(
        [
            {"use": "on" if collection.known[n].enabled else "off"}
            | corpus_row(collection.known[n], s)
            for n, s in surveys.items()
        ],
        COLUMNS,
        key="corpora_table",
        selection_mode="single-cell",
        on_select=show_selected,
        height="content" if len(surveys) <= 16 else 420,
        column_config={
            "text_bytes": st.column_config.NumberColumn("Size", format="bytes"),
            "held_out_bytes": st.column_config.NumberColumn("Held out", format="bytes"),
        },
    )
in_use = {name: survey for name, survey in surveys.items() if name in collection.corpora}
widgets.cautions(cautions.about_corpora(collection, in_use))

with st.container(border=True):
    names = sorted(found, key=lambda name: name in surveys)
    wanted, tab().new_corpus = tab().new_corpus, None
    if wanted in names:
        st.session_state.corpus = wanted
    label = "Preview and change, or click a row above"
    name = st.selectbox(
        label, names, key="corpus", width=360, on_change=jobs.clear_error, args=["editing"]
    )
    if name in surveys:
        corpus_details.preview(collection.known[name], surveys[name])
    if name in settings.corpora and not session.read_only:
        corpus_details.editor(session, collection.known[name], surveys.get(name))

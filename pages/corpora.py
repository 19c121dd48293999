"""Add, look at and change corpora."""

from dataclasses import replace

import streamlit as st

from tokenizer_lab.analysis import cautions
from tokenizer_lab.corpus.survey import Survey
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.corpora import adding, corpus_details, corpus_list, removed_files
from tokenizer_lab.ui.frame import shell
from tokenizer_lab.ui.state import binding, jobs
from tokenizer_lab.ui.state.tab import tab

session = shell.session()
collection = session.lab.collection
settings = session.settings


def preview(corpus_id: str) -> None:
    jobs.clear_error("editing")
    tab().previewed = corpus_id


st.header("Corpora", anchor=False)
st.caption(
    "A corpus is a language, code or a domain. Part of each is held out from training, "
    "and used only for scoring."
)
if not session.read_only:
    with st.container(border=True):
        adding.draw(session)
shows_samples = settings.shows_samples
label = "Use the model-written samples"
key = f"samples_{shows_samples}"
if st.toggle(label, shows_samples, key=key, disabled=session.read_only) != shows_samples:
    session.save(lambda now: replace(now, samples=not shows_samples))

survey_or_problem = jobs.fresh("corpora", session.stamp, collection.survey_or_problem)
if survey_or_problem is None:
    st.stop()
if not survey_or_problem:
    st.info("There is no corpus yet. Add one above, or switch the samples on.")
    removed_files.draw(session)
    st.stop()
surveys = {name: each for name, each in survey_or_problem.items() if isinstance(each, Survey)}
for problem in dict.fromkeys(each for each in survey_or_problem.values() if isinstance(each, str)):
    widgets.error(problem)
if surveys:
    corpus_list.draw(session, surveys)
in_use = {name: survey for name, survey in surveys.items() if name in collection.corpora}
widgets.cautions(cautions.about_corpora(collection, in_use))

with st.container(border=True):
    unreadable_first = sorted(survey_or_problem, key=lambda name: name in surveys)
    names = {collection.known[name].id: name for name in unreadable_first}
    added = tab().new_corpus
    tab().new_corpus = None
    if added in survey_or_problem:
        tab().previewed = collection.known[added].id
    if tab().previewed not in names:
        tab().previewed = next(iter(names))
    tied = binding.widget_arguments("corpus", tab().previewed, preview, "value", [*names.values()])
    label = "Corpus to preview and change"
    chosen_id = st.selectbox(
        label,
        format_func=names.__getitem__,
        width=360,
        **binding.select_box_arguments([*names], tied),
    )
    name = names[chosen_id]
    if name in surveys:
        corpus_details.preview(collection.known[name], surveys[name])
    if name in settings.corpora and not session.read_only:
        corpus_details.editor(session, collection.known[name], surveys.get(name))
removed_files.draw(session)

"""Save, reload and export candidates; add references; pin the baseline."""

import streamlit as st

from tokenizer_lab.errors import listing
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.frame import navigation, shell
from tokenizer_lab.ui.ship import save_forms, saved_card
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.views.common import recipe_words

session = shell.session()


def current_recipe() -> None:
    if not session.controls.shares or not session.lab.collection.corpora:
        st.info("There is no text to train on. Add a corpus, or switch one on.")
        navigation.link("corpora", "Go to Corpora")
        return
    candidate = session.candidate()
    st.markdown(escape_markdown(saved_card.in_short(candidate)))
    st.caption(saved_card.in_full(candidate))
    facts = recipe_words.about_consumers(session.recipe)
    st.caption(
        escape_markdown(" ".join([*facts, "Change the recipe's options under More options."]))
    )
    widgets.warnings(recipe_words.pitfalls(session.recipe.conventions))
    save_forms.save_form(session, candidate, "save_candidate")
    save_forms.export_button(session, candidate, "export")
    save_forms.offer_mix_file(session, candidate)


st.header("Save a tokenizer, and export it", anchor=False)
measured = (
    "Until you pin a baseline, a tokenizer is compared with one of the same size that is trained "
    "on equal shares. An adapted tokenizer is compared with the model's original."
)
if baseline := session.settings.baseline:
    measured = f"The pinned baseline is “{escape_markdown(baseline)}”."
st.caption(
    f"What you save is stored as it is, so no later change to the corpora can alter it. {measured}"
)
current, others = st.columns(2)
with current, st.card("The current recipe"):
    current_recipe()
with others, st.card("Add someone else's tokenizer"):
    save_forms.well_known_button(session)
    save_forms.add_form(session)

news = st.container()
for name in session.settings.saved:
    saved_card.card(session, name)
with news:
    save_forms.show_progress()
    if added := save_forms.added_references():
        widgets.finish(f"Added {listing(added)}.")

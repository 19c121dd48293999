"""Keep, extend, shrink or replace the tokenizer of a model that exists."""

import streamlit as st

from tokenizer_lab import limits
from tokenizer_lab.adapting import steps
from tokenizer_lab.adapting.ways import Adaptations, adaptations
from tokenizer_lab.runtime.background import show_meanwhile
from tokenizer_lab.runtime.cache import fingerprint
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.decide import policy_editors
from tokenizer_lab.ui.frame import shell
from tokenizer_lab.ui.ship import adapt_cards, adapt_inputs, save_forms
from tokenizer_lab.ui.state import address, jobs
from tokenizer_lab.ui.widgets import chart, escape_markdown
from tokenizer_lab.views.decide import sizes
from tokenizer_lab.views.ship import way_words

QUICK_HELD_OUT_BYTES = 3 * limits.MB
SLOW_SLOTS = 100_000  # From this size on, each card is filled as soon as it is ready.
session = shell.session()
engine = session.engine
policy = session.lab.policy


def compare() -> Adaptations:
    if base.size < SLOW_SLOTS:
        return adaptations(policy, base, request)
    return adaptations(policy, base, request, show_meanwhile)


def savings() -> dict[int, float]:
    return steps.savings(base, engine.only(usage), request.add, request.scripts)


st.header("Keep, extend, shrink or replace a model's tokenizer?", anchor=False)
base, usage, scripts = adapt_inputs.base_and_usage(session)
headline = st.container()
cards = adapt_cards.empty()
request = adapt_cards.request(cards, policy, base, usage, scripts)
usage_name = way_words.usage_name(usage)
base_on_usage = (base.tokenizer.digest, usage)
inputs = (session.key, base.name, request)
model_policy = policy.for_model(base.model.shape)
compared = None
width = sizes.about_width(model_policy.budget, bool(base.model.shape))

with headline:
    if base.why_not_adaptable:
        st.warning(escape_markdown(base.why_not_adaptable))
    why = "Comparing makes three new tokenizers, and encodes all the held-out text with each."
    is_quick = engine.collection.held_out_bytes < QUICK_HELD_OUT_BYTES
    if is_quick or jobs.on_request("choices", base_on_usage, "Compare the four", why):
        slot = f"choices_{fingerprint(base_on_usage)}"
        compared = jobs.latest(slot, inputs, compare)
    if compared and len(compared) == len(cards):
        st.subheader(escape_markdown(way_words.answer(compared, usage_name)), anchor=False)
        if not policy.has_traffic:
            st.caption("Every corpus counts alike until you set the traffic, below the cards.")
with st.container():
    if compared:
        adapt_cards.fill(session, cards, compared, usage_name)
        st.caption(escape_markdown(way_words.basis_note(compared, width)))
        adapt_inputs.show_resize_command(session, base.model)
    if model_policy.missing_values:
        policy_editors.model_size(session, model_policy)
adapt_inputs.policy_editor(session)
with st.container():
    if compared:
        st.html(way_words.changes(compared))
        widgets.warnings(way_words.notes(compared))
        adapt_inputs.offer_pinning(session, base.model)
    save_forms.show_progress()

if not base.why_not_adaptable and st.toggle(
    "Show how the saving grows as slots are added", **address.switch("curve")
):
    if saved := jobs.fresh("curve", inputs, savings):
        chart(way_words.saving_curve(saved, request.add, model_policy.budget), "saving")
    st.caption(f"Parameters are counted {width}.")

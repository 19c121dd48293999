"""The Adapt page's card for each way: its figures, its controls, and saving and export."""

from collections.abc import Callable
from typing import Any, NamedTuple

import streamlit as st

from tokenizer_lab import limits
from tokenizer_lab.adapting.ways import Choice, Choices, Request, usual_shrunk_size
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.tokenizer.adapted import Adapted
from tokenizer_lab.tokenizer.export import Files
from tokenizer_lab.tokenizer.frozen import Frozen
from tokenizer_lab.tokenizer.hugging_face import is_byte_level_bpe
from tokenizer_lab.tokenizer.origin import Way
from tokenizer_lab.ui import address, downloads, jobs, saving, widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.views import adapting, readme, sentences
from tokenizer_lab.views.numbers import percent
from tokenizer_lab.views.recipes import Named
from tokenizer_lab.workspace import edits, references

USUAL_ADDED = 2000


class Card(NamedTuple):
    """Its controls are drawn before the figures above them, which depend on them."""

    title: Any
    figures: Any
    controls: Any
    actions: Any


def empty() -> dict[Way, Card]:
    cards = {}
    for way, column in zip(Way, st.columns(len(Way), border=True), strict=True):
        title, figures = column.empty(), column.container(gap="xsmall")
        column.space("stretch")
        controls, actions = (
            column.container(gap="xsmall"),
            column.container(horizontal=True, gap="xsmall"),
        )
        cards[way] = Card(title, figures, controls, actions)
        title.markdown(f"**{adapting.WAYS[way].title}**")
    return cards


def request(
    cards: dict[Way, Card], policy: Policy, base: Frozen, usage: str, scripts: list[str]
) -> Request:
    if not is_byte_level_bpe(base.tokenizer):
        return Request(usage, USUAL_ADDED)
    with cards[Way.EXTEND].controls:
        count = address.number("add", USUAL_ADDED, 1, limits.VOCAB_SIZE)
        add = st.number_input("Tokens to add", step=500, **count)
        only = st.multiselect(
            "Only in these scripts",
            placeholder="Any script",
            help="Text in other scripts then keeps its ids exactly, unless it is shrunk too.",
            **address.choices("script", scripts, []),
        )
    with cards[Way.SHRINK].controls:
        usual = usual_shrunk_size(policy, base)
        size = address.number("shrink", usual, 1, base.tokenizer.vocab_size - 1)
        about = "At first it is what fits the budget's memory limit, or else half."
        return Request(
            usage, add, only, st.number_input("Tokens to keep", step=1024, help=about, **size)
        )


def fill(session: Session, cards: dict[Way, Card], compared: Choices, usage: str) -> None:
    best = adapting.answer(compared)[0]
    for way, choice in compared.items():
        if isinstance(choice, str):
            cards[way].figures.caption(literal(choice))
            continue
        badge = " :blue-badge[Advised]" * (way is best)
        cards[way].title.markdown(f"**{adapting.title(way, choice)}**{badge}")
        with cards[way].figures:
            _figures(choice, usage)
        with cards[way].actions:
            if isinstance(choice.made, Recipe):
                _take_recipe(session, choice.made)
            else:
                _take_adapted(session, way, choice.made, choice)


def _figures(choice: Choice, usage: str) -> None:
    st.metric("Traffic cost", percent(choice.trial.traffic_change))
    passes = ":blue-badge[✓ Passes the gates]" if choice.ways else ":gray-badge[The baseline]"
    lines = [f":orange[**✗ {literal(adapting.missed(choice))}**]" if choice.unmet else passes]
    lines += [f":gray[{literal(k)}:] {literal(v)}" for k, v in adapting.figures(choice, usage)]
    st.markdown("  \n".join(lines))


def _take_recipe(session: Session, recipe: Recipe) -> None:
    saving.export_button(session, recipe, "export_new", "Export")
    _save(session, Way.REPLACE, "New tokenizer", lambda name: session.lab.save(name, recipe))


def _take_adapted(session: Session, way: Way, made: Adapted, choice: Choice) -> None:
    def files() -> Files:
        return readme.adapted_files(made, choice.trial.rows)

    original, settings = made.origin.name, session.settings
    pins = not settings.baseline and original in settings.references

    def save(name: str) -> None:
        references.add_tokenizer_folder(session.lab.workspace, name, files())
        address.put("judge", [name], page="decide")
        if pins:  # Or Compare would use another baseline.
            references.pin(session.lab.workspace, original)

    name = f"{made.origin.name.rpartition('/')[2][:36]} {sentences.steps_taken(made.origin)}"
    named = Named.of(session.engine, made.tokenizer, name)
    downloads.tokenizer("Export", files, named, key=f"export_{way}", icon=saving.DOWNLOAD)
    _save(session, way, name, save, f"{original} is now the baseline." if pins else "")


def _save(
    session: Session, way: Way, usual_name: str, save: Callable[[str], None], also: str = ""
) -> None:
    key, is_off = f"save_{way}_{session.version}", session.read_only or jobs.shows_unsettled()
    with st.popover("Save", key=key, disabled=is_off), st.form(f"{key}_form", border=False):
        free = edits.free_name(session.settings, usual_name)
        name = st.text_input("Candidate name", free).strip()
        if st.form_submit_button("Save as a candidate", type="primary"):
            widgets.attempt(lambda: save(name), f"Saved {name}. {also}")

"""The sidebar's other options: how text is split, its special tokens, and limits on tokens."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.recipe import ALGORITHMS, Conventions
from tokenizer_lab.recipe.characters import entries_in
from tokenizer_lab.recipe.option_table import MOST_WORDS, OPTION_TABLE, SWITCH_PERCENT
from tokenizer_lab.recipe.roles import ROLES
from tokenizer_lab.recipe.split_rules import DEFAULT_RULE, OFFERED_RULES, SPLIT_RULES
from tokenizer_lab.runtime import progress
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.state import jobs
from tokenizer_lab.ui.state.binding import control_arguments, select_box_arguments
from tokenizer_lab.ui.state.controls import Controls
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.state.tab import tab
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.views.common.recipe_words import LABELS, about_conventions, pitfalls

SUGGESTED = ("HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2")
NO_TOKEN = "no token"
AS_TAKEN = "As in those conventions"


def draw(session: Session) -> None:
    controls = session.controls
    _like(session)
    st.markdown("**Splitting**")
    _splitting(session)
    st.markdown("**Special tokens and chat**")
    _special_tokens(controls)
    st.markdown("**Limits on tokens**")
    _limits(session)
    try:
        recipe = controls.without_mix()
    except LabError:  # The page says what is wrong.
        return
    st.caption(escape_markdown(" ".join(about_conventions(recipe) + pitfalls(recipe.conventions))))


def _option(
    controls: Controls,
    name: str,
    shown: Callable[[Any], Any] = lambda value: value,
    read: Callable[[Any], Any] = lambda value: value,
) -> dict[str, Any]:
    """The arguments of the widget for an option. `shown` and `read` convert its value."""
    value = shown(controls.options.get(name))
    tied = control_arguments(name, value, lambda now, new: now.with_option(name, read(new)))
    bounds = dict(zip(("min_value", "max_value"), OPTION_TABLE[name].bounds or (), strict=False))
    return _label_and_help(controls, name) | tied | bounds


def _optional_number(arguments: dict[str, Any], **look: Any) -> None:
    """A number input that can be emptied. For that, its value must come from session state."""
    st.session_state.setdefault(arguments["key"], arguments.pop("value"))
    st.number_input(value=None, **arguments, **look)


def _label_and_help(controls: Controls, name: str) -> dict[str, Any]:
    is_lacking = name in ALGORITHMS[controls.algorithm].lacks
    return {
        "label": LABELS[name],
        "help": escape_markdown(OPTION_TABLE[name].meaning),
        "disabled": is_lacking,
    }


def _like(session: Session) -> None:
    def ask(now: Controls, source: str | None) -> Controls:
        tab().like_wanted = source
        return now if source else now.like(None)

    controls = session.controls
    like: Conventions | None = controls.options.get("like")
    current = like.source if like else None
    stored = [name for name, entry in session.settings.saved.items() if not entry.recipe]
    names = [current, *stored, *(() if session.read_only else SUGGESTED)]
    st.selectbox(
        placeholder="A reference" if session.read_only else "A reference or a model id",
        accept_new_options=not session.read_only,
        **select_box_arguments(
            list(dict.fromkeys(filter(None, names))),
            _label_and_help(controls, "like") | control_arguments("like", current, ask),
        ),
    )


def fetch_conventions(session: Session) -> bool:
    """Fetches the conventions that were asked for. False while the recipe still lacks them."""

    def fetch(source: str) -> Conventions:
        progress.report(0, f"Taking the conventions of {source}")
        return session.lab.resolver.conventions(source, allow_path=False)

    state = tab()
    if wanted := state.like_wanted:
        state.like_wanted = None
        jobs.start("like", partial(fetch, wanted.strip()))
    job = jobs.of_tab().started.get("like")
    if done := jobs.finished("like"):
        state.controls = session.controls.like(done.result)
        state.last_drawn = None
        st.rerun()
    if job and (job.state.error or job.cancelled):
        state.download_wanted = None  # The file would lack the conventions.
        return True
    return not job


def _splitting(session: Session) -> None:
    controls = session.controls
    with_own_rule = [each.label for each in ALGORITHMS.values() if not each.learns_from_counts]
    rule = controls.split or (AS_TAKEN if "like" in controls.options else DEFAULT_RULE)
    labels = {AS_TAKEN: AS_TAKEN} if "like" in controls.options else {}
    labels |= {n: SPLIT_RULES[n].label for n in (*OFFERED_RULES, controls.split or DEFAULT_RULE)}
    st.selectbox(
        "Split rule",
        format_func=labels.__getitem__,
        help="Cuts text into pieces that no token may span. GPT-2's and GPT-4's rules cut words at "
        f"combining marks. {listing(with_own_rule)} has its own rule. There, your choice only "
        "decides whether numbers are cut into single digits.",
        **select_box_arguments(
            list(labels),
            control_arguments(
                "split",
                rule,
                lambda now, new: now.split_by(None if new == AS_TAKEN else new, None),
                labels=[*labels.values()],
            ),
        ),
    )
    pattern = _label_and_help(controls, "split_pattern")
    pattern |= control_arguments(
        "split_pattern",
        controls.options.get("split_pattern", ""),
        lambda now, text: now.split_by(None, text),
    )
    pattern["disabled"] |= session.read_only
    st.text_input(**pattern)
    st.checkbox(**_option(controls, "normalize", bool, lambda is_on: is_on and "nfc"))


def _special_tokens(controls: Controls) -> None:
    is_like = "like" in controls.options
    st.text_input(
        "More special tokens" if is_like else "Special tokens",
        help="Separated by spaces. They take the first ids.",
        **control_arguments(
            "more_special" if is_like else "special",
            " ".join(controls.own_special_tokens),
            lambda now, text: now.with_special_tokens(text.split()),
        ),
    )
    spare = _option(controls, "reserve", lambda count: count or 0)
    st.number_input(**spare)
    with st.popover(LABELS["roles"], width="stretch"):
        _roles(controls)
    for role in ("bos", "eos"):
        st.checkbox(**_option(controls, f"add_{role}", bool))
    st.text_area(**_option(controls, "chat_template", lambda text: text or ""))
    _optional_number(_option(controls, "max_length"))


def _roles(controls: Controls) -> None:
    def give(role: str, now: Controls, token: str) -> Controls:
        roles = {**now.options.get("roles", {}), role: "" if token == NO_TOKEN else token}
        return now.with_option("roles", roles)

    token_options = {n: v for n, v in controls.options.items() if n in ("like", "reserve", "roles")}
    as_bpe = replace(controls, algorithm="bpe", size=None, options=token_options)
    try:
        conventions = as_bpe.without_mix().conventions
    except LabError as error:
        st.caption(escape_markdown(error))
        return
    st.caption("Until you choose, each role is guessed from well-known token names.")
    for role in ROLES:
        chosen = control_arguments(
            f"role_{role}", conventions.roles.get(role, NO_TOKEN), partial(give, role)
        )
        st.selectbox(role, **select_box_arguments([NO_TOKEN, *conventions.fixed_tokens], chosen))


def _limits(session: Session) -> None:
    controls = session.controls
    _optional_number(_option(controls, "max_token_bytes"))
    st.checkbox(**_option(controls, "whole_characters", bool))
    as_lines = (lambda terms: "\n".join(terms or ())), (lambda text: tuple(text.splitlines()))
    st.text_area(**_option(controls, "keep_whole", *as_lines))
    with st.container(), suppress(LabError):  # The page says what is wrong.
        if (recipe := session.recipe).keep_whole:
            left_out = jobs.fresh(
                "terms", session.key, lambda: session.engine.trainer(recipe).left_out()
            )
            widgets.cautions(each for each in left_out or () if each.terms)
    if not ALGORITHMS[controls.algorithm].is_byte_level:
        coverage = _option(controls, "character_coverage")
        _optional_number(coverage, step=0.0001, format="%g", placeholder="Such as 0.9995")
        as_words = (lambda entries: " ".join(entries or ())), entries_in
        required = _option(controls, "required_characters", *as_words)
        st.text_input(placeholder="Such as: Thai emoji €£", **required)
    if ALGORITHMS[controls.algorithm].crosses_words:
        start = _option(controls, "superwords_from")
        _optional_number(start, placeholder=str(SWITCH_PERCENT))
        most = _option(controls, "max_token_words")
        _optional_number(most, placeholder=str(MOST_WORDS))

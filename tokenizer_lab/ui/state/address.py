"""The tab's address: the controls, and what each page has chosen to show.

The server holds the state, and writes the address once for each change, so each is one step of the
browser's history. The address is read when the tab opens, and on Back and Forward.
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any
from urllib.parse import quote

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from tokenizer_lab.candidates.resolve import Saved
from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.ui.state import binding, link, link_options
from tokenizer_lab.ui.state.controls import Controls, are_samples, opening_mix
from tokenizer_lab.ui.state.tab import Query, tab
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.workspace import last_recipe
from tokenizer_lab.workspace.settings import Settings
from tokenizer_lab.workspace.store import Workspace

LONGEST_TEXT = 2000  # Characters in the address. A longer text is replaced by its hash.
OF_CORPORA = {"example", "featured", "terms", "usage", "vary"}  # Keys that hold corpus ids.
OF_TOKENIZERS = {"judge", "frozen", "tokenizer"}  # Keys that hold the names of tokenizers.
OF_EVERY_PAGE = {"title", "featured", "sentence", "sentence_hash"}  # Keys that every link carries.
_EVERY_PAGE = "*"


def follow(page: str, settings: Settings) -> None:
    """Brings the tab and its address together, at the start of each drawing."""
    state = tab()
    context = get_script_run_ctx()
    in_address = {key: st.query_params.get_all(key) for key in st.query_params}
    previous_page = state.page
    state.page = page
    all_corpora = settings.all_corpora()
    state.names = {corpus.id: corpus.name for corpus in all_corpora}
    corpora = {corpus.name: corpus for corpus in all_corpora if corpus.enabled and corpus.path}
    if has_changed := corpora != state.corpora:
        state.controls = state.controls.following(state.corpora, corpora)
        state.corpora = corpora
    if not state.as_opened or (context and context.is_history_navigation):
        _read(page, in_address)
    elif page != previous_page:  # A link can say what the page is to show.
        for key in in_address.keys() - link.KEYS - OF_EVERY_PAGE:
            _part_of_address(page)[key] = in_address[key]
    _follow_saved(settings.saved)
    wanted = query(page)
    is_as_opened = (in_address, wanted) == state.as_opened and not (has_changed and previous_page)
    # A bare address may open on other controls later, so the first drawing writes them into it.
    is_vague = not previous_page and not link.KEYS & in_address.keys()
    if in_address != wanted and (is_vague or not is_as_opened):
        st.query_params.from_dict(wanted)
        if "options" in wanted:
            _store_if_hashed(wanted["options"][0], link_options.as_json(state.controls.options))
    if state.notices and state.notices[0] != wanted:
        state.notices = None
    for notice in state.notices[1] if state.notices else ():
        st.warning(escape_markdown(notice))


def _follow_saved(saved: Mapping[str, Saved]) -> None:
    """Keeps every page on its saved tokenizers when they are renamed, in this tab or another.

    If this page's tokenizer was deleted, says so and drops any download that was asked for.
    """
    state = tab()
    new = {name: entry for name, entry in saved.items() if name not in state.saved}
    successors = {
        name: next((new_name for new_name in new if new[new_name] == entry), None)
        for name, entry in state.saved.items()
        if name not in saved
    }
    state.saved = saved
    if not successors:
        return
    shown = [name for key in OF_TOKENIZERS for name in _part_of_address(state.page).get(key, ())]
    for page, view in state.views.items():
        for key in OF_TOKENIZERS & view.keys():
            if successors.keys() & view[key]:
                followed = (successors.get(name, name) for name in view[key])
                put(key, [name for name in followed if name] or None, page)
    if deleted := [f"“{name}”" for name in shown if name in successors and not successors[name]]:
        state.download_wanted = None
        notify(f"{listing(deleted)} was deleted, so it is no longer shown.")


def query(page: str) -> Query:
    """What a link to the page holds."""
    return (
        link.to_query(tab().controls, tab().corpora)
        | _part_of_address(page)
        | _part_of_address(_EVERY_PAGE)
    )


def is_bare() -> bool:
    """Whether the tab was opened with no controls in its address, and none has moved since."""
    opened_with = (tab().as_opened or [{}])[0]
    return not link.KEYS & {*opened_with, *query(tab().page)}


def notify(notice: str) -> None:
    """Says what is wrong with the link, until the address changes."""
    state = tab()
    state.notices = query(state.page), [*(state.notices[1] if state.notices else ()), notice]


def get(key: str) -> list[str] | None:
    values = _part_of_address(tab().page, key).get(key)
    return _ids_as_names(key, values) if values else values


def put(key: str, values: Sequence[str] | None, page: str | None = None) -> None:
    """Sets a key of the address from the next drawing on. None goes back to the default."""
    view = _part_of_address(page or tab().page, key)
    if values is None:
        view.pop(key, None)
    else:
        ids = {name: each for each, name in tab().names.items()} if key in OF_CORPORA else {}
        view[key] = [ids.get(value, value) for value in values] or [""]


def chosen(
    key: str, options: Sequence[Any], default: Any, label: Callable[[Any], str] = str
) -> Any:
    """The option whose label the address holds, or else `default`."""
    wanted = _offered_values(key, [*map(label, options)])[-1:]
    return next((option for option in options if label(option) in wanted), default)


def choice(
    key: str, options: Sequence[Any], default: Any, label: Callable[[Any], str] = str
) -> dict[str, Any]:
    """The arguments that tie a select box to the address."""
    arguments = pick(key, options, default, label)
    arguments["value"] = arguments.pop("default")
    return binding.select_box_arguments(options, arguments)


def pick(
    key: str, options: Sequence[Any], default: Any, label: Callable[[Any], str] = str
) -> dict[str, Any]:
    """The arguments that tie pills or a segmented control to the address."""

    def store(new: Any) -> None:
        put(key, None if new is None else [label(new)])

    arguments = _tied(
        key, chosen(key, options, default, label), store, "default", [*map(label, options)]
    )
    return arguments | {"options": options, "format_func": label}


def choices(
    key: str,
    options: Sequence[str],
    default: Sequence[str],
    store: Callable[[list[str]], None] | None = None,
) -> dict[str, Any]:
    """The arguments that tie a multiselect to the address. `store` takes the place of `put`."""
    _offered_values(key, options)
    names = [name for name in dict.fromkeys(get(key) or default) if name in options]
    tied = _tied(key, names, store or partial(put, key), "default", options)
    return tied | {"options": options, "select_all": False}


def switch(key: str) -> dict[str, Any]:
    """The arguments that tie a toggle, which is off at first, to the address."""
    return _tied(key, bool(get(key)), lambda is_on: put(key, ["1"] if is_on else None))


def number(key: str, default: int, least: int, most: int) -> dict[str, Any]:
    [*_, text] = get(key) or [""]
    value = min(max(int(text), least), most) if text.isdecimal() and len(text) < 10 else default
    tied = _tied(key, value, lambda new: put(key, [str(new)]))
    return tied | {"min_value": least, "max_value": most}


def text(key: str, default: str) -> dict[str, Any]:
    warn_if_lost(key)
    return _tied(key, get_text(key, default), lambda new: put_text(key, new))


def warn_if_lost(key: str) -> None:
    if (hashed := get(f"{key}_hash")) and not _text_of_hash(hashed[-1]):
        st.warning(
            "The text was too long to fit in this link, and the workspace no longer has its copy. "
            "Enter the text again."
        )


def get_text(key: str, default: str = "") -> str:
    if hashed := get(f"{key}_hash"):
        return _text_of_hash(hashed[-1]) or default
    return (get(key) or [default])[-1]


def put_text(key: str, value: str) -> None:
    data = value.encode("utf-8", "replace")
    is_long = len(quote(data)) > LONGEST_TEXT
    hashed = link_options.BY_HASH + hashlib.sha256(data).hexdigest()
    if is_long:
        _store_if_hashed(hashed, value)
    put(key, None if is_long else [value])
    put(f"{key}_hash", [hashed] if is_long else None)


def tabs(key: str, names: Sequence[str]) -> Sequence[Any]:
    """Tabs tied to the address. They are lazy: draw into one only `if tab.open`."""
    tied = pick(key, names, names[0])
    return st.tabs(names, key=tied["key"], on_change=tied["on_change"], default=tied["default"])


def _tied(
    key: str,
    value: Any,
    store: Callable[[Any], None],
    parameter: str = "value",
    labels: Sequence[str] = (),
) -> dict[str, Any]:
    return binding.widget_arguments(f"{tab().page}_{key}", value, store, parameter, labels)


def _part_of_address(page: str, key: str = "") -> Query:
    """The page's own part of the address, or the shared part if `key` is of every page."""
    return tab().views.setdefault(_EVERY_PAGE if key in OF_EVERY_PAGE else page, {})


def _ids_as_names(key: str, values: Sequence[str]) -> list[str]:
    return [tab().names.get(value, value) if key in OF_CORPORA else value for value in values]


def _offered_values(key: str, labels: Sequence[str]) -> list[str]:
    """The key's values that are among `labels`. Warns if the opening link named any other."""
    values = get(key) or []
    linked = _ids_as_names(key, (tab().as_opened or [{}])[0].get(key, ()))
    known = [value for value in values if value in labels]
    if unknown := [value for value in values if value and value in linked and value not in known]:
        put(key, known or None)
        notify(_about_unknown(unknown, "this page does not offer"))
        st.rerun()
    return known


def _about_unknown(names: Sequence[str], why: str) -> str:
    named = [f"“{name[:60]}”" for name in names if name]
    if nameless := len(names) - len(named):
        named.append(f"{nameless} {'corpus' if nameless == 1 else 'corpora'}")
    return f"Part of this link is ignored. It names {listing(named)}, which {why}."


def _read(page: str, in_address: Query) -> None:
    state = tab()
    state.views |= {page: {}, _EVERY_PAGE: {}}
    for key, values in in_address.items():
        if key not in link.KEYS:
            _part_of_address(page, key)[key] = values
    state.notices = None
    try:
        state.controls = link.from_query(in_address, state.corpora, _long_options)
        resumes = not link.KEYS & in_address.keys() and not are_samples(state.corpora)
        if resumes and (recipe := last_recipe.load(Workspace.find(), state.corpora)):
            state.controls = Controls.resuming(recipe, state.corpora)
        if unknown := link.weights_in(in_address, state.corpora).unknown:
            notify(_about_unknown(unknown, "this workspace does not train on"))
    except LabError as error:
        state.controls = Controls(shares=opening_mix(state.corpora))
        notify(f"The settings in this link were ignored. {error}")
    state.as_opened = in_address, query(page)


def _store_if_hashed(value: str, content: str) -> None:
    if value.startswith(link_options.BY_HASH):
        Workspace.find().cache.put(("linked", value), content)


def _text_of_hash(value: str) -> str | None:
    return Workspace.find().cache.find(("linked", value))


def _long_options(value: str) -> str | None:
    """The JSON of the options with this hash, from a saved candidate or else from the cache."""
    saved = (recipe.options for recipe in Workspace.find().settings().recipes.values())
    matching = next((options for options in saved if link_options.hashed(options) == value), None)
    return link_options.as_json(matching) if matching else _text_of_hash(value)

"""Ties a widget to a value that the server holds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from tokenizer_lab.runtime.cache import fingerprint
from tokenizer_lab.ui.state.controls import Controls
from tokenizer_lab.ui.state.tab import WidgetValue, tab

Change = Callable[[Controls, Any], Controls]


def widget_arguments(
    name: str, value: Any, store: Callable[[Any], None], parameter: str, labels: Sequence[str] = ()
) -> dict[str, Any]:
    """The arguments of a widget that shows `value`, which it takes as its `parameter`.

    When the value changes elsewhere, the widget gets a new key. If it were set in place, a message
    that the browser had sent before would bring the old value back, as if the user had chosen it.
    The browser answers with one of the `labels`, so new labels need a new key too.
    """
    held = tab().held
    last = held.get(name, WidgetValue(0, value, ""))
    generation = last.generation + (last.value != value)
    key = f"{name}_{generation}_{fingerprint(list(labels))[:6]}"
    held[name] = WidgetValue(generation, value, key)

    def changed() -> None:
        # After a drawing was cut short, Streamlit also reports widgets that nobody has touched.
        if held[name].key == key and (new := st.session_state[key]) != held[name].value:
            held[name] = held[name]._replace(value=new)
            mark_undrawn()
            store(new)

    return {"key": key, "on_change": changed, parameter: value}


def mark_undrawn() -> None:
    """Asks to redraw the page: a change that arrives with a poll redraws only the desk's feed."""
    tab().is_drawn = False


def select_box_arguments(options: Sequence[Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """A widget's arguments recast for a select box, which takes its value's index."""
    value = arguments.pop("value")
    index = options.index(value) if value in options else None
    return arguments | {"options": options, "index": index}


def control_arguments(
    name: str,
    value: Any,
    change: Change | None = None,
    parameter: str = "value",
    labels: Sequence[str] = (),
) -> dict[str, Any]:
    """The arguments that tie a widget to the control `name`, or that apply `change`."""

    def store(new: Any) -> None:
        now = tab().controls
        tab().controls = change(now, new) if change else replace(now, **{name: new})

    return widget_arguments(f"control_{name}", value, store, parameter, labels)

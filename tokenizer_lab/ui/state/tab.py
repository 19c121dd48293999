"""All that one browser tab remembers between drawings."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import streamlit as st

from tokenizer_lab.candidates.resolve import Saved
from tokenizer_lab.ui.state.controls import Controls, Trainable

Query = dict[str, list[str]]


class WidgetValue(NamedTuple):
    """What a tied widget shows, and under which key."""

    generation: int
    value: Any
    key: str


class Delivery(NamedTuple):
    """A file that the browser has been told to download."""

    name: str
    content: bytes
    until: float  # When it is no longer offered, by `time.monotonic`.


@dataclass
class Tab:
    """The controls and each page's choices, which the address mirrors, and what is under way."""

    controls: Controls = field(default_factory=Controls)
    corpora: Trainable = field(default_factory=dict)  # The corpora in the controls' mix.
    names: dict[str, str] = field(default_factory=dict)  # Every corpus's name, by id.
    saved: Mapping[str, Saved] = field(default_factory=dict)  # The workspace's tokenizers.
    page: str = ""
    views: dict[str, Query] = field(default_factory=dict)  # Each page's own choices.
    as_opened: tuple[Query, Query] | None = None  # The link, and how the lab would write it.
    notices: tuple[Query, list[str]] | None = None  # An address, and the warnings shown on it.

    held: dict[str, WidgetValue] = field(default_factory=dict)
    is_drawn: bool = True  # False from a widget's change until the whole page is drawn again.
    requested: dict[str, object] = field(default_factory=dict)  # The inputs of slow work, by slot.
    applied: dict[str, tuple[object, Any]] = field(default_factory=dict)  # A search's proposal.
    toast: str = ""
    left_out: str = ""  # Which tokenizers could not be added, and why.
    download_wanted: str | None = None  # The key of its button.
    deliveries: dict[str, Delivery] = field(default_factory=dict)  # By the slot of its job.
    last_drawn: tuple[str, Controls] | None = None  # The page, and the controls.
    starting_point: str | None = None
    like_wanted: str | None = None
    default_size: int | None = None
    size_news: tuple[Controls, str] | None = None
    desk_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    desk_moves: int = 0
    typed_at: int = 0  # The browser's time of the last text that came from the Inspect page's box.
    adding_round: int = 0  # A new round gives the inputs new keys, which empties them.
    added_files: set[str] = field(default_factory=set)
    announced: object = None  # The finished job whose result was last announced.
    new_corpus: str | None = None  # The name of one just added, so that the page turns to it.
    added_on: str = ""  # The page on which the latest upload was started.
    previewed: str | None = None  # The id of the corpus on the Corpora page.


def tab() -> Tab:
    if "tab" not in st.session_state:
        st.session_state["tab"] = Tab()
    return cast(Tab, st.session_state["tab"])

"""Small pieces that many pages use."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, cast

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from tokenizer_lab.errors import LabError
from tokenizer_lab.limits import readable_size
from tokenizer_lab.metrics.catalogue import Metric
from tokenizer_lab.tokenizer import Caution
from tokenizer_lab.ui.state.tab import tab
from tokenizer_lab.views.common.caution_words import caution_sentences
from tokenizer_lab.views.common.direction import isolated

TEXT_COLUMNS = "Text column"
ENCODING = "Encoding"
REPLACE = "Replace damaged characters"
AS_IS = "Take it as it is"
_CONTROL_FOR_FLAG = {
    "set --as-is": f"tick “{AS_IS}”",
    "--encoding-errors replace": f"“{REPLACE}”",
    "--encoding": f"“{ENCODING}”",
    "--text-column": f"“{TEXT_COLUMNS}”",
    "--base-url or ": "the server's variable ",
}
Look = Literal["primary", "secondary"]
UNLABELLED: dict[str, Any] = {"label_visibility": "collapsed"}  # Screen readers still read it.


def escape_markdown(text: object) -> str:
    """Text escaped for Markdown. Word joiners stop it from turning into links or :emoji:."""
    one_line = re.sub(r"[^\S\N{NO-BREAK SPACE}]+", " ", isolated(text)).strip()
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", one_line)
    return re.sub(
        r"(\\[:@]|(?<=www)\\\.|\\-(?=\\[->])|\\<(?=\\-))(?=\S)",
        "\\1\u2060",
        escaped,
        flags=re.IGNORECASE,
    )


def error(problem: object) -> None:
    st.error(escape_markdown(with_control_names(problem)))


def with_control_names(problem: object) -> str:
    """A message with the page's controls in place of the command line's flags."""
    message = str(problem)
    for flag, control in _CONTROL_FOR_FLAG.items():
        message = message.replace(flag, control)
    return message


def chart(figure: go.Figure, key: str) -> None:
    st.plotly_chart(figure, key=key, config={"displayModeBar": False}, height=figure.layout.height)


def cautions(raised: Iterable[Caution]) -> None:
    warnings(caution_sentences(raised))


def warnings(lines: Iterable[str]) -> None:
    with st.container(gap=None):
        for line in lines:
            st.markdown(f":orange[:material/warning:] :small[{escape_markdown(line)}]")


def table(rows: Any, metrics: Mapping[str, Metric] | None = None, **options: Any) -> Any:
    """Draws a table. Columns named in `metrics` get their label, format and help from there.

    The option `tints` maps a cell's text to its colour. The option `sizes` maps each column of
    byte counts to its label.
    """
    frame = pd.DataFrame(rows)
    config: dict[str, Any] = {str(c): str(c).replace("_", " ").capitalize() for c in frame}
    for column, metric in (metrics or {}).items():
        if column in frame:
            explanation = f"{metric.meaning} {metric.empty_when}".strip() or None
            if metric.is_percentage:
                frame[column] = frame[column].astype(float) * 100
            style = "%" + metric.style.replace("%", "f%%")
            number = st.column_config.NumberColumn(metric.label, help=explanation, format=style)
            config[column] = (
                number if metric.style else st.column_config.Column(metric.label, help=explanation)
            )
    config |= options.pop("column_config", {})
    options.setdefault("height", "content" if len(frame) <= 30 else 600)
    shown: Any = frame
    if sizes := options.pop("sizes", None):
        # They read as sizes do elsewhere in the lab, but stay numbers so that they can be sorted.
        config |= {name: st.column_config.NumberColumn(label) for name, label in sizes.items()}
        frame = frame.astype(dict.fromkeys(sizes, float))
        shown = frame.style.format(cast(Any, readable_size), list(sizes), na_rep="")
    if tints := options.pop("tints", None):
        shown = frame.style.map(lambda cell: f"color: {tints[cell]}" if cell in tints else "")
    return st.dataframe(shown, hide_index=True, column_config=config, placeholder="", **options)


def run_action(action: Callable[[], object], done: str = "") -> None:
    """Runs a button's action and redraws with the toast `done`, or shows the action's error."""
    try:
        action()
    except LabError as problem:
        error(problem)
    else:
        finish(done)


def finish(message: str) -> None:
    tab().toast = message
    st.rerun()


def row(align: Literal["center", "bottom"] = "center") -> Any:
    return st.container(horizontal=True, vertical_alignment=align)

"""Who holds a vocabulary's slots."""

import pandas as pd

from tokenizer_lab.analysis.by_group import Groups
from tokenizer_lab.metrics.vocabulary_metrics import SHARED, UNCLAIMED
from tokenizer_lab.views.common import style
from tokenizer_lab.views.common.grid import Cell, RowGroup, grid

_HEADING = "Slots, and the change from the baseline"
_NO_OWNER = {
    SHARED: "tokens with no single owner",
    UNCLAIMED: "tokens that never occur in the text that was examined",
}


def slot_bars(counts: pd.DataFrame) -> str:
    return grid([_HEADING], _rows(counts))


def group_bars(counts: pd.DataFrame, by_owner: pd.DataFrame, groups: Groups) -> str:
    """The groups' `counts`, each of which opens to the slots that its members own alone."""
    group_rows = _rows(counts)
    corpora = _rows(by_owner)
    opening = {g: RowGroup(cells, groups[g]) for g, cells in group_rows.items() if g in groups}
    rows = {
        name: cells for name, cells in corpora.items() if any(name in groups[g] for g in opening)
    }
    return grid(
        [_HEADING], rows | {n: group_rows[n] for n in _NO_OWNER if n in group_rows}, groups=opening
    )


def _rows(counts: pd.DataFrame) -> dict[str, list[Cell]]:
    return {
        name: [
            Cell(
                f"{now:,} ({now - before:+,})".replace("-", "−"),
                style.NEUTRAL if name in _NO_OWNER else style.change_colour(before - now),
                now,
                before,
            )
        ]
        for name, now, before in counts.itertuples(index=False, name=None)
    }


def about_slots(counts: pd.DataFrame, *, by: str, is_estimate: bool) -> str:
    sentences = [
        "The tick is the baseline. Blue has more slots than in the baseline, and orange fewer."
    ]
    if by != "script":
        how = ", which is estimated from a sample here" if is_estimate else ""
        owner = "group" if by == "group" else "corpus"
        sentences.append(
            f"A {owner} owns a token if two thirds or more of the token's uses in training are in "
            f"that {owner}{how}."
        )
        sentences += [f"“{n}” are {why}." for n, why in _NO_OWNER.items() if n in {*counts["name"]}]
    return " ".join(sentences)

"""Who holds a vocabulary's slots."""

import pandas as pd

from tokenizer_lab.metrics.vocabulary import SHARED, UNCLAIMED
from tokenizer_lab.views import style
from tokenizer_lab.views.grid import Cell, grid

_NO_OWNER = {
    SHARED: "tokens of which no corpus supplied that much",
    UNCLAIMED: "tokens that the text looked at never uses",
}


def slot_bars(counts: pd.DataFrame) -> str:
    rows = {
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
    return grid(["Slots, and the change from the baseline"], rows)


def about_slots(counts: pd.DataFrame, *, by_owner: bool, is_estimate: bool) -> str:
    said = ["The tick is the baseline. Blue has more slots than there, and orange fewer."]
    if by_owner:
        how = ", which is estimated from a sample here" if is_estimate else ""
        said.append(f"A corpus owns a token when it supplied two thirds of its uses{how}.")
        said += [f"“{n}” are {why}." for n, why in _NO_OWNER.items() if n in {*counts["name"]}]
    return " ".join(said)

"""Which corpora get a bar in a step of the report, and the data for those bars."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, zip_longest
from typing import Any

from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.views.explore import desk_frames

Words = dict[str, Any]  # What `report.html` lays out, and under "data" what `report.js` draws.
MOST_BARS = 7


def extremes(changes: Mapping[str, float], most: int) -> list[str]:
    """The names with the largest gains and the largest losses, taken in turn from both ends."""
    gains = sorted((name for name in changes if changes[name] < 0), key=changes.__getitem__)
    losses = sorted(changes.keys() - set(gains), key=lambda name: (-changes[name], name))
    in_turn = (name for pair in zip_longest(losses, gains) for name in pair if name is not None)
    return list(islice(in_turn, most))


def corpora_with_bars(trial: Trial, also: Iterable[str] = (), most: int = MOST_BARS) -> list[str]:
    """The corpora that get a bar, from the largest gain to the largest loss."""
    changes = {row["corpus"]: row["change"] or 0 for row in trial.rows}
    wanted = list(dict.fromkeys([*also, *extremes(changes, most)]))[:most]
    return sorted(wanted, key=changes.__getitem__)


def bars_of(trial: Trial, names: Sequence[str]) -> Words:
    rows = {row["corpus"]: row for row in trial.rows}
    shown = [rows[name] | {"change_low": None, "change_high": None} for name in names]
    return {"bars": desk_frames.bars(shown, shown)}


def about_dashes(trial: Trial, corpora: Sequence[str]) -> str:
    """The key to the limits that are drawn across these corpora's bars, if any is."""
    limited = {check.measure.corpus for check in trial.checks if check.gate.kind.is_on_change}
    return " Red dashes: limits." if limited.intersection(corpora) else ""

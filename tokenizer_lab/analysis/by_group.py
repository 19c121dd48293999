"""A figure of each corpus, summed up for each group."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

Groups = Mapping[str, Sequence[str]]  # Each group's corpora.


class Spread(NamedTuple):
    """A figure over a group's members. Each counts alike, whatever its size or share."""

    mean: float
    low: float
    high: float
    worst: str


def spread(
    values: Mapping[str, float | None], members: Sequence[str], *, lower_is_better: bool = True
) -> Spread | None:
    """None where no member has a value."""
    own = {name: value for name in members if (value := values.get(name)) is not None}
    if not own:
        return None
    worst = (max if lower_is_better else min)(own, key=own.__getitem__)
    return Spread(fmean(own.values()), min(own.values()), max(own.values()), worst)


def totals(shares: Mapping[str, float], groups: Groups) -> dict[str, float]:
    """The shares with "the Indic group" in place of each group of several corpora."""
    labels = {
        name: label(group) for group, members in groups.items() for name in members if members[1:]
    }
    summed: dict[str, float] = {}
    for name, share in shares.items():
        summed[labels.get(name, name)] = summed.get(labels.get(name, name), 0) + share
    return summed


def label(group: str) -> str:
    """A group among corpora's names, one of which may be the same."""
    return f"{group} text"


def worst_lines(series: Mapping[str, Sequence[float]], groups: Groups) -> dict[str, list[float]]:
    """A curve for each group: at every point, the highest of its members' values."""
    return {
        group: [max(point) for point in zip(*(series[name] for name in members), strict=True)]
        for group, members in groups.items()
    }

"""A figure of each corpus, summed up for each group."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from tokenizer_lab.corpus.languages import OTHER_SCRIPTS

Groups = Mapping[str, Sequence[str]]  # Each group's corpora.
_ALSO_LANGUAGES = ("Latin", "Arabic")  # Groups by script, which a reader could take for a language.


class Spread(NamedTuple):
    """A figure over a group's members. Each member counts alike, whatever its size or share."""

    mean: float
    low: float
    high: float
    worst: str


def spread(
    values: Mapping[str, float | None], members: Sequence[str], *, lower_is_better: bool = True
) -> Spread | None:
    """None where no member has a value."""
    known = {name: value for name in members if (value := values.get(name)) is not None}
    if not known:
        return None
    worst = (max if lower_is_better else min)(known, key=known.__getitem__)
    return Spread(fmean(known.values()), min(known.values()), max(known.values()), worst)


def totals(shares: Mapping[str, float], groups: Groups) -> dict[str, float]:
    """The shares, with each group of several corpora summed under its `label`."""
    labels = {
        name: label(group)
        for group, members in groups.items()
        for name in members
        if len(members) > 1
    }
    summed: dict[str, float] = {}
    for name, share in shares.items():
        key = labels.get(name, name)
        summed[key] = summed.get(key, 0) + share
    return summed


def by_member(groups: Groups) -> dict[str, str]:
    """Each corpus's group."""
    return {name: group for group, members in groups.items() for name in members}


def label(group: str) -> str:
    """What a group is called in a list of corpora, where a corpus may have the group's name."""
    if group in _ALSO_LANGUAGES:
        return f"{group}-script text"
    return group if group == OTHER_SCRIPTS else f"{group} text"


def worst_lines(series: Mapping[str, Sequence[float]], groups: Groups) -> dict[str, list[float]]:
    """A curve for each group: at every point, the highest of its members' values."""
    return {
        group: [max(point) for point in zip(*(series[name] for name in members), strict=True)]
        for group, members in groups.items()
    }

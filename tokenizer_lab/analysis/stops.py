"""Results along one slider, computed before the user moves it there."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tokenizer_lab.analysis.exploration import Exploration
from tokenizer_lab.analysis.walk import Walk
from tokenizer_lab.candidates import Comparison
from tokenizer_lab.candidates.candidate import train_all
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.runtime import progress

Stops = dict[int, Exploration]  # By vocabulary size, or by whole percent.
Compare = Callable[[Recipe], Comparison]
MOST_STOPS = 36
STOPS_AT_ONCE = 4


def at_sizes(
    compare: Compare, recipe: Recipe, sizes: Sequence[int], sentence: str = ""
) -> Iterator[tuple[int, Exploration]]:
    """The result at each size: upward where one run gives all, else from the slider outward."""
    current_size = compare(recipe).candidate.size
    is_one_run = recipe.traits.every_size_from_one_run
    for size in sorted(
        sizes, key=lambda size: 0 if is_one_run else abs(math.log(size / current_size))
    ):
        progress.stop_if_cancelled()
        yield size, Exploration.of(compare(replace(recipe, vocab_size=size)), sentence)


def stops_along(walk: Walk, compare: Compare, sentence: str = "") -> Iterator[Stops]:
    """Yields ever more exact stops, with a preview at each whole percent between them."""
    stops: Stops = {}
    next_percents = walk.first_stops
    while next_percents and len(stops) < MOST_STOPS:
        comparisons = [compare(walk.at(percent)) for percent in next_percents]
        train_all([side for each in comparisons for side in each], "Retraining at each share")
        for percent, comparison in zip(next_percents, comparisons, strict=True):
            stops[percent] = Exploration.of(comparison, sentence)
        yield stops | _previews(walk, stops)
        changes = {p: [row["change"] or 0 for row in stop.rows] for p, stop in stops.items()}
        next_percents = walk.next_stops(changes)[:STOPS_AT_ONCE]


def _previews(walk: Walk, stops: Stops) -> Stops:
    rows: Mapping[int, Sequence[Any]] = {percent: stop.rows for percent, stop in stops.items()}
    cells = [
        (place, column)
        for place, row in enumerate(next(iter(rows.values())))
        for column in row
        if all(isinstance(each[place][column], float) for each in rows.values())
    ]
    figures: Mapping[float, list[float]] = {
        p: [rows[p][place][column] for place, column in cells] for p in rows
    }
    previews = {}
    for percent, values in walk.curve(figures).items():
        nearest = stops[min(stops, key=lambda stop: abs(stop - percent))]
        estimated: list[Any] = [dict(row) for row in nearest.rows]
        for (place, column), value in zip(cells, values.tolist(), strict=True):
            estimated[place][column] = value
        candidate, baseline = nearest.comparison
        comparison = Comparison(replace(candidate, recipe=walk.at(percent)), baseline)
        previews[percent] = replace(nearest, comparison=comparison, rows=estimated, is_preview=True)
    return previews

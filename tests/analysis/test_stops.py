from dataclasses import replace

import numpy as np
import pytest

from tokenizer_lab import Recipe
from tokenizer_lab.analysis import stops
from tokenizer_lab.analysis.walk import Walk

START = Recipe(mix={"Code": 20, "Hindi": 60}, vocab_size=1000)
HALVES = Walk(Recipe(), {"a": 0.5, "b": 0.5}, ["a"])


def changes(stop):
    return [row["change"] for row in stop.rows]


@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece"])
def test_stops_are_retrains_within_the_locks_and_what_lies_between_is_a_preview(samples, algorithm):
    start = replace(START, algorithm=algorithm)
    walk = Walk(start, samples.engine.shares(start), ["Code"], ["Hindi"])
    first, *_, last = stops.stops_along(walk, samples.compare)
    assert sum(not stop.is_preview for stop in first.values()) <= 8
    assert set(range(4, 40)) <= first.keys()
    assert sorted(last) == list(range(41))

    def retrained(percent):
        recipe = replace(start, mix={"Code": percent, "Hindi": 60})
        return samples.score(recipe, baseline=replace(start, mix={}))["change"].tolist()

    assert (first[16].is_preview, changes(first[16])) == (False, retrained(16))
    assert first[20].is_preview
    assert changes(first[20]) == pytest.approx(retrained(20), abs=0.06)
    assert replace(walk, shares=samples.engine.shares(walk.at(33))).key == walk.key


def test_the_curve_is_exact_for_what_is_straight_in_the_log_odds():
    def figure(percent):
        return 0.3 * np.log(percent / (100 - percent)) - 2

    curve = HALVES.curve({percent: [figure(percent)] for percent in HALVES.first_stops})
    assert len(curve) == 99 - 8
    assert [value for [value] in curve.values()] == pytest.approx(list(map(figure, curve)))


@pytest.mark.parametrize("seed", range(5))
def test_the_curve_never_leaves_the_range_of_its_two_stops(seed):
    known = dict(zip(HALVES.first_stops, np.random.default_rng(seed).random((8, 4)), strict=True))
    for percent, values in HALVES.curve(known).items():
        before, after = max(p for p in known if p < percent), min(p for p in known if p > percent)
        low, high = np.sort([known[before], known[after]], axis=0)
        assert np.all((low - 1e-12 <= values) & (values <= high + 1e-12))


def test_the_next_stops_are_where_the_figures_jump():
    known = {0: [0], 10: [0.001], 50: [0.1], 51: [0.9], 100: [1.2]}
    assert HALVES.next_stops(known) == [75, 30]
    assert HALVES.next_stops({10: [0], 50: [1]}) == [0, 100]

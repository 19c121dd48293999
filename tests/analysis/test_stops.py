from dataclasses import replace

import pytest
from support import against, rows

from tokenizer_lab import Lab, Recipe
from tokenizer_lab.analysis import exploration, stops
from tokenizer_lab.decision import sweep
from tokenizer_lab.decision.policy import Policy

START = Recipe(mix={"Code": 20, "Hindi": 60}, vocab_size=1000)


def test_stops_are_retrains_within_the_locks_and_what_lies_between_is_a_preview(samples):
    engine, baseline = samples.engine, Recipe(vocab_size=1000)
    slider = stops.ShareSlider(START, engine.shares(START), ["Code"], ["Hindi"])
    steps = [dict(found) for found in slider.retrained(samples.compare)]
    assert sorted(slider.filled(steps[0])) == list(range(10, 21))  # Around the hand first.
    filled = slider.filled(steps[-1])
    assert sorted(filled) == list(range(41))
    assert [p for p in filled if filled[p].is_preview and p % 5 == 0] == []

    def changes(percent):
        table = samples.score(replace(START, mix={"Code": percent, "Hindi": 60}), baseline=baseline)
        return table["change"].tolist()

    assert [row["change"] for row in filled[30].rows] == changes(30)
    assert filled[27].is_preview
    assert [row["change"] for row in filled[27].rows] == pytest.approx(changes(27), abs=0.1)
    assert replace(slider, shares=engine.shares(slider.at(33))).key == slider.key


def test_a_slow_sweep_waits_to_be_asked_and_has_an_outline(monkeypatch):
    monkeypatch.setattr(exploration, "SLOW_TABLE_BYTES", 0)
    monkeypatch.setattr(exploration, "PREVIEW_TABLE_BYTES", 50_000)
    engine = Lab().engine
    outline = sweep.outline(engine, Policy(), START, ["Code"])
    assert [each.is_preview for each in outline.values()] == [True] * 5
    assert not sweep.is_quick(engine, START, ["Code"])


@pytest.mark.parametrize("algorithm", ["mingram", "wordpiece", "superbpe", "sentencepiece-bpe"])
def test_a_stop_and_a_preview_are_retrains_of_the_chosen_algorithm(samples, monkeypatch, algorithm):
    engine, chosen = samples.engine, replace(START, algorithm=algorithm)
    comparison = against(engine, chosen, replace(chosen, mix={}))
    monkeypatch.setattr(exploration, "SLOW_TABLE_BYTES", 0)
    rough = exploration.preview(comparison)  # Its bound on words leaves the samples whole.
    assert (rough.is_preview, engine.has_scores(chosen)) == (True, False)
    assert rough.rows == comparison.rows() != rows(engine, START, replace(START, mix={}))


def test_the_librarys_unigram_has_no_preview(samples, monkeypatch):
    monkeypatch.setattr(exploration, "SLOW_TABLE_BYTES", 0)
    slow = replace(START, algorithm="unigram")
    assert exploration.preview(against(samples.engine, slow, replace(slow, mix={}))) is None

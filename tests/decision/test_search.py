from dataclasses import replace

import pytest
from support import ready_made, rows

from tokenizer_lab import LabError, Recipe
from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.decision import optimiser, sweep
from tokenizer_lab.decision.gates import Gate
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.sizing import smallest_size
from tokenizer_lab.decision.trial import trial
from tokenizer_lab.decision.verdict import verdict as verdict_on
from tokenizer_lab.metrics.table import premium_gini
from tokenizer_lab.views.searches import about_sweep

POLICY = Policy(traffic={"English": 45, "Code": 25})


def test_a_sweep_is_real_retrains_and_finds_the_edge(samples):
    found = sweep.sweep(samples.engine, POLICY, Recipe(), ["Code"], step=10)
    alone = samples.score(ready_made(samples, samples.train(Recipe(mix={"Code": 40}))))
    assert [row["tokens"] for row in found.points[40].rows] == alone["tokens"].tolist()
    edge = found.largest_passing
    assert 10 < edge < 30
    assert not found.points[edge + 1].passes
    assert f"is {edge}%" in about_sweep(found, "Code")


def test_the_map_holds_each_size_against_its_own_baseline(samples):
    cells = sweep.gate_map(samples.engine, POLICY, Recipe(), ["Code"])
    expected = samples.score(
        Recipe(mix={"Code": 70}, vocab_size=2000), baseline=Recipe(vocab_size=2000)
    )
    assert cells[70, 2000].worst["change"] == expected["change"].max()
    assert (cells[10, 4000].passes, cells[70, 4000].passes) == (True, False)


def test_the_optimisers_mix_is_cheaper_and_earns_continue(samples):
    found = optimiser.optimise(samples.engine, POLICY, Recipe())
    assert verdict_on(POLICY, Candidate(samples.engine, found.recipe)).outcome == "continue"
    assert found.answer.traffic_change < -0.03
    assert found.retrains <= 30


def test_tuning_and_reported_text_are_disjoint_halves(samples):
    first, second = (
        samples.collection.half(i).surveys["Hindi"].held_out.passages() for i in (0, 1)
    )
    assert sorted(first + second) == sorted(samples.collection.surveys["Hindi"].held_out.passages())
    assert not set(first) & set(second)


def test_fairness_evens_out_the_languages(samples):
    fair = samples.optimize(goal="fairness")
    before, after = (premium_gini(rows(samples.engine, recipe)) for recipe in (Recipe(), fair))
    assert after < before / 3


def test_gates_that_no_mix_can_meet_say_what_would_work(samples):
    with pytest.raises(LabError, match=r"No mix meets all the gates.*A limit just past \+"):
        samples.optimize(max_regression=-10)


def test_the_smallest_size_passes_and_the_next_below_does_not(samples):
    policy = Policy(gates=[Gate("tokens_per_word", corpus="English", max=2.5)])
    size = smallest_size(samples.engine, policy, Recipe()).answer.recipe.vocab_size
    passes = [
        trial(policy, Candidate(samples.engine, Recipe(vocab_size=s)), searching=True).passes
        for s in (size - 100, size)
    ]
    assert passes == [False, True]
    impossible = replace(policy, gates=[Gate("tokens_per_word", max=0.5)])
    assert not smallest_size(samples.engine, impossible, Recipe()).found

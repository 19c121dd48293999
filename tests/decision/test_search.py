import pytest
from support import ready_made, rows

from tokenizer_lab import LabError, Recipe
from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.decision import optimiser, sweep
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.verdict import Outcome
from tokenizer_lab.decision.verdict import verdict as verdict_on
from tokenizer_lab.metrics.table import premium_gini
from tokenizer_lab.views.decide.searches import about_sweep

POLICY = Policy(traffic={"English": 45, "Code": 25})


def test_a_sweep_is_real_retrains_and_finds_the_edge(samples):
    swept = sweep.sweep(samples.engine, POLICY, Recipe(), ["Code"], step=10)
    alone = samples.score(ready_made(samples, samples.train(Recipe(mix={"Code": 40}))))
    assert [row["tokens"] for row in swept.points[40].rows] == alone["tokens"].tolist()
    edge = swept.largest_passing
    assert 10 < edge < 30
    assert not swept.points[edge + 1].passes
    assert f" {edge}%" in about_sweep(swept, "Code")


def test_the_optimisers_mix_is_cheaper_and_earns_continue(samples):
    optimum = optimiser.optimise(samples.engine, POLICY, Recipe(), hold=False)
    assert verdict_on(POLICY, Candidate(samples.engine, optimum.recipe)).outcome is Outcome.CONTINUE
    assert optimum.answer.traffic_change < -0.03
    assert len(optimum.rounds) <= 10


def test_fairness_evens_out_the_languages(samples):
    fair = samples.optimize(goal="fairness")
    before, after = (premium_gini(rows(samples.engine, recipe)) for recipe in (Recipe(), fair))
    assert after < before / 3


def test_gates_that_no_mix_can_meet_say_what_would_work(samples):
    # The limit that was given, and then one that would pass.
    with pytest.raises(LabError, match=r"−10%.*change in tokens.*\d%"):
        samples.optimize(max_regression=-10)

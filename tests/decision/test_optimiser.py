"""The search for the best mix, held against sweeps and random mixes."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
from support import PARALLEL, SAMPLES

from tokenizer_lab import Corpus, Lab, Recipe
from tokenizer_lab.decision import optimiser, sweep
from tokenizer_lab.decision.gates import Gate, loosest
from tokenizer_lab.decision.optimiser import Result, optimise, search
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.trial import trial, trials
from tokenizer_lab.recipe import mix
from tokenizer_lab.views.decide import searches

GROUPS = {"English": "West", "Russian": "West", "Hindi": "East", "Thai": "East"}
NAMES = [*GROUPS, "Code"]
START = Recipe(vocab_size=1500)
POLICY = Policy(traffic={"Code": 60})


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    corpora = [Corpus(n, PARALLEL / f"{n}.txt", parallel="set", group=GROUPS[n]) for n in GROUPS]
    corpora.append(Corpus("Code", SAMPLES / "Code", kind="code"))
    return Lab(corpora, workspace=tmp_path_factory.mktemp("optimiser")).engine


def equal_shares(engine, column):
    return {row["corpus"]: row[column] for row in trials(engine, POLICY, [START], "")[0].rows}


def seeded_policy(engine, seed):
    draw = random.Random(seed)
    first, second = draw.sample(NAMES, 2)
    name = draw.choice(["Hindi", "Thai", "Russian"])
    own = [
        Gate("change", corpus="group:East", max=0.04),
        Gate("premium", corpus=name, max=1.03 * equal_shares(engine, "premium")[name]),
        Gate("tokens_per_byte", corpus=name, max=equal_shares(engine, "tokens_per_byte")[name]),
    ]
    return Policy(
        traffic={first: draw.randrange(40, 70), second: draw.randrange(5, 25)},
        gates=[Gate("change", max=draw.uniform(0.06, 0.15)), *own[seed % 4 :][:1]],
    )


@pytest.mark.parametrize("seed", range(4))
def test_no_sweep_and_no_random_mix_that_passes_is_cheaper_by_half_a_point(engine, seed):
    policy = seeded_policy(engine, seed)
    best = optimise(engine, policy, START, hold=False)
    draws = np.random.default_rng(seed).dirichlet([12] * len(NAMES), 40).tolist()
    mixes = [mix.percentages(dict(zip(NAMES, draw, strict=True))) for draw in draws]
    rivals = trials(engine, policy, [replace(START, mix=each) for each in mixes], "")
    for name in NAMES:
        rivals += sweep.sweep(engine, policy, START, [name]).points.values()
    cheapest = min(rival.traffic_change for rival in rivals if rival.passes)
    assert best.answer.passes
    assert best.answer.traffic_change < cheapest + 0.005


def test_each_round_keeps_the_best_so_far_and_the_answer_stays_on_a_second_search(engine):
    rounds = list(search(engine, POLICY, START, hold=False))
    costs = [each.answer.traffic_change for each in rounds if each.answer.passes]
    assert costs == sorted(costs, reverse=True)
    assert costs[-1] == min(each.traffic_change for each in rounds[-1].rounds if each.passes) < 0
    again = optimise(engine, POLICY, rounds[-1].recipe, hold=False)
    assert (again.result, again.recipe) == (Result.START_IS_BEST, rounds[-1].recipe)


@pytest.mark.parametrize("goal", optimiser.GOALS)
def test_locked_corpora_keep_their_shares(engine, goal):
    start = replace(START, mix={"Thai": 23, "Hindi": 21})
    *_, best = search(engine, POLICY, start, goal, ["Thai", "Hindi"])
    for tried in (*best.rounds, best.answer):
        shares = tried.candidate.shares
        assert (shares["Thai"], shares["Hindi"]) == pytest.approx((0.23, 0.21))
    assert best.rounds[-1].candidate.shares != engine.shares(start)


def test_a_limit_on_a_share_is_kept(engine):
    policy = replace(POLICY, gates=[Gate("share", corpus="group:West", min=0.25)])
    shares = optimise(engine, policy, START).answer.candidate.shares
    assert (shares["English"], shares["Russian"]) == pytest.approx((0.25, 0.25), abs=1e-4)
    assert shares["Code"] > 0.3


@pytest.mark.parametrize(
    "algorithm", ["mingram", "wordpiece", "superbpe", "sentencepiece-bpe", "unigram"]
)
def test_it_saves_with_every_algorithm(engine, algorithm):
    policy = replace(POLICY, gates=[Gate("change", max=0.1)])
    best = optimise(engine, policy, Recipe(vocab_size=1000, algorithm=algorithm), hold=False)
    assert (best.answer.passes, best.recipe.algorithm) == (True, algorithm)
    assert best.answer.traffic_change < -0.01


def test_limits_that_conflict_are_named_with_values_at_which_the_closest_mix_passes(engine):
    gates = [Gate("change", corpus="Code", max=-0.15), Gate("change", corpus="group:East", max=0)]
    policy = Policy(
        gates=[*gates, Gate("change", corpus="group:West", max=0.02), Gate("premium", max=9)]
    )
    best = optimise(engine, policy, START)
    assert (best.has_answer, {c.gate for c in best.in_conflict}) == (False, {*policy.gates[:3]})
    loosened = [loosest(check) for check in best.in_conflict]
    assert trial(replace(policy, gates=loosened), best.answer.candidate).passes
    said = searches.about_optimum(best)
    assert all(f"{100 * gate.max:.3g}%".replace("-", "−") in said for gate in loosened)
    assert "premium" not in said


@pytest.mark.cold
def test_the_command_prints_each_round_and_the_best_so_far_when_interrupted(command, monkeypatch):
    arguments = "optimize", "--traffic", "Code=60", "--vocab-size", 1000, "--format", "json"
    said = command(*arguments, "--passes-now").err
    assert [f"Round {n}:" in said for n in (1, 10, 11)] == [True, True, False]

    def interrupted(*given, **named):
        for optimum in search(*given, **named):
            if len(optimum.rounds) > 3:
                raise KeyboardInterrupt
            yield optimum

    monkeypatch.setattr(optimiser, "search", interrupted)
    stopped = command(*arguments)
    assert (stopped.code, "Round 3" in stopped.err, "Round 4" in stopped.err) == (130, True, False)
    assert sum(row["share"] for row in json.loads(stopped.out)) == pytest.approx(1)


def test_corpora_with_little_text_are_pushed_inside_their_limits_in_two_more_rounds(engine):
    policy = Policy(traffic={"Code": 70}, gates=[Gate("change", max=0.1)])
    optimum = optimise(engine, policy, Recipe(vocab_size=4000))
    assert optimum.answer.holds
    assert len(optimum.rounds) <= optimiser.ROUNDS + 2

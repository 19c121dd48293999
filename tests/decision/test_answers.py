"""Every answer that the lab names is applied here, and must get the verdict that was promised."""

import json
import random
import re
from dataclasses import replace

import pytest
from support import PARALLEL, SAMPLES

from tokenizer_lab import Corpus, Lab, Recipe
from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.decision import optimiser, sweep
from tokenizer_lab.decision.budget import PRESETS
from tokenizer_lab.decision.costs import TrafficLine
from tokenizer_lab.decision.gates import Gate
from tokenizer_lab.decision.optimiser import Result
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.trial import trial
from tokenizer_lab.decision.verdict import Outcome
from tokenizer_lab.decision.verdict import verdict as verdict_on
from tokenizer_lab.ui.state import link
from tokenizer_lab.ui.state.controls import Controls
from tokenizer_lab.views.common.sentences import more_or_fewer
from tokenizer_lab.views.decide import searches
from tokenizer_lab.views.decide.checks import name_of, warning_about

NAMES = ["English", "Hindi", "Russian", "Thai"]
START = Recipe(vocab_size=1500)
POLICY = Policy(traffic={"Code": 60})


def corpora():
    languages = [Corpus(name, PARALLEL / f"{name}.txt", parallel="set") for name in NAMES]
    return [*languages, Corpus("Code", SAMPLES / "Code", kind="code")]


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return Lab(corpora(), workspace=tmp_path_factory.mktemp("answers")).engine


def varied_policy(engine, seed):
    draw = random.Random(seed)
    gates = [Gate("change", max=draw.uniform(0.03, 0.1)), Gate("traffic_cost", max=0)]
    others = [
        Gate("premium", max=draw.uniform(1.3, 2)),
        Gate("tokens_per_word", corpus="Hindi", max=4),
    ]
    others += [Gate("training_cost", max=draw.uniform(3500, 3800)), Gate("downstream_gain", min=0)]
    limits = {"gpu_hour_price": 2.5}
    limits |= {"max_memory_mb": draw.uniform(401.5, 405), "max_reply_ms": draw.choice([900, 9000])}
    return Policy(
        traffic={"Code": draw.randrange(30, 70), draw.choice(NAMES): draw.randrange(5, 30)},
        gates=gates + draw.sample(others, draw.randrange(2)),
        budget=replace(PRESETS["Phone"], max_first_token_ms=None, **limits),
        pinned=draw.choice([None, Candidate(engine, Recipe(vocab_size=1200))]),
    )


@pytest.mark.parametrize("seed", range(4))
def test_each_answer_gets_continue_or_says_beforehand_which_gate_fails(engine, seed):
    policy = varied_policy(engine, seed)
    swept = sweep.sweep(engine, policy, START, ["Code"], step=25)
    best = optimiser.optimise(engine, policy, START)
    weighed = [(share.answer, policy) for share in (swept.largest, swept.cheapest) if swept.largest]
    weighed += [(best.answer, policy)] if best.result is Result.BETTER_MIX else []
    for answer, held_against in weighed:
        # By way of a link, as the dashboard applies it.
        known = engine.collection.corpora
        applied = link.from_query(link.to_query(Controls.of(answer.recipe, engine), known), known)
        judged = verdict_on(held_against, Candidate(engine, applied.recipe(engine)))
        failing = [check for check in judged.trial.checks if not check.passes]
        assert (judged.outcome is Outcome.CONTINUE) == (not answer.unmet)
        assert all(
            name_of(check).lower() in warning_about(answer, "That").lower() for check in failing
        )
    assert [c for answer, _ in weighed for c in answer.unmet if c.gate.kind.follows] == []


def test_the_sweep_keeps_the_traffic_gate(engine):
    swept = sweep.sweep(engine, Policy(traffic={"Hindi": 90}), START, ["Code"])
    assert swept.largest_passing < 20  # More code than in the baseline takes from Hindi.
    unset = sweep.sweep(engine, Policy(), START, ["Code"])
    assert unset.largest is None
    within = unset.within_limits.answer
    assert [check.gate.metric for check in within.unmet] == ["traffic_cost"]
    assert more_or_fewer(within.traffic_change) in " ".join(
        searches.sweep_notes(unset, "Code", Policy())
    )


def test_the_largest_share_does_not_depend_on_the_step(engine):
    fine, *coarse = (sweep.sweep(engine, POLICY, START, ["Code"], step) for step in (1, 7.5, 50))
    passing = [percent for percent, point in fine.points.items() if point.passes]
    assert {swept.largest_passing for swept in (fine, *coarse)} == {max(passing)}
    assert fine.cheapest.percent == min(passing, key=lambda p: fine.points[p].traffic_change)


def test_a_corpus_without_training_text_does_not_set_the_edge(engine):
    policy = replace(
        POLICY, gates=[*POLICY.gates, Gate("tokens_per_byte", corpus="Tamil", max=0.1)]
    )
    lab = Lab([*corpora(), Corpus("Tamil", held_out=PARALLEL / "Tamil.txt")])
    swept = sweep.sweep(lab.engine, policy, START, ["Code"])
    assert swept.largest_passing == sweep.sweep(engine, POLICY, START, ["Code"]).largest_passing
    assert "Tamil" in " ".join(searches.sweep_notes(swept, "Code", policy))


def test_it_says_when_nothing_beats_the_baseline(command):
    paths = {name: PARALLEL / f"{name}.txt" for name in ("English", "Hindi")}
    optimum = optimiser.optimise(Lab(paths).engine, Policy(), Recipe())
    assert optimum.result is Result.BASELINE_IS_BEST
    said = searches.about_optimum(optimum)
    assert "Equal shares" in said
    assert said in command("optimize", *paths.values()).err


def test_fairness_needs_no_corpus_beside_the_parallel_set(command):
    result = command("optimize", "--parallel", PARALLEL, "--goal", "fairness", "--format", "json")
    assert sum(row["share"] for row in result.rows.values()) == pytest.approx(1)
    *_, before, after = map(float, re.findall(r"\b0\.\d{3}\b", result.err))  # The Ginis.
    assert after < before / 3


def test_vary_and_mix_take_a_kind(command):
    rows = command("train", "--mix", "kind:domain=30", "--mix", "Legal=10", "--format", "json").rows
    assert [rows[name]["share"] for name in ("Legal", "Medical")] == pytest.approx([0.1, 0.2])
    swept = json.loads(
        command("sweep", "--vary", "kind:domain", "--step", 50, "--format", "json").out
    )
    halfway = [
        r["share"]
        for r in swept
        if r["varied_share"] == 0.5 and r["corpus"] in ("Legal", "Medical")
    ]
    assert halfway == pytest.approx([0.25, 0.25])
    assert "kind:language" in command("train", "--mix", "kind:prose=5").err


def test_against_a_larger_baseline_the_remedy_is_the_size(engine):
    policy = replace(POLICY, pinned=Candidate(engine, Recipe(vocab_size=1200)))
    small = Recipe(vocab_size=500)
    optimum = optimiser.optimise(engine, policy, small)
    said = searches.about_optimum(optimum)
    assert f"{optimum.larger_size:,} slots" in said
    assert "%" not in said  # It blames no limit.
    assert (
        verdict_on(policy, Candidate(engine, small)).size_advice.size_to_take
        == optimum.larger_size
        >= 1200
    )
    assert optimiser.optimise(engine, policy, small.at_size(optimum.larger_size)).has_answer


@pytest.mark.parametrize("seed", range(6))
def test_what_a_sweep_says_is_what_its_figures_say(engine, seed):
    draw, name = random.Random(seed), ["Code", "Hindi"][seed % 2]
    limit = draw.choice([0.03, 0.05, 0.08])
    gates = [Gate("change", max=limit), Gate("traffic_cost", max=0)]
    policy = Policy(
        traffic=draw.choice([{}, {name: 2}, {name: 60}, {"Thai": 70}]),
        gates=gates + [Gate("downstream_gain", min=0)] * (seed > 3),
    )
    swept = sweep.sweep(engine, policy, START, [name])
    lead = searches.about_sweep(swept, name)
    notes = " ".join(searches.sweep_notes(swept, name, policy))
    assert ("for your traffic" in notes) == policy.has_traffic
    assert "not measured" not in notes
    assert ("downstream gain" in notes) == (seed > 3)
    edge = swept.points[float(re.search(r"(\d+)%", lead)[1])]
    assert all(row["change"] <= limit for row in edge.rows)
    assert ("passes" in lead) == (edge.traffic.interval[1] <= 0)
    at, who, amount = re.search(r"([\d.]+)%, (\w+) needs ([\d.]+)%", notes).groups()
    past = swept.points[float(at)]
    changes = {row["corpus"]: row["change"] for row in past.rows} | {"it": past.traffic_change}
    assert abs(changes[who]) == pytest.approx(float(amount) / 100, abs=0.0005)
    assert who in [check.measure.corpus or "it" for check in past.unmet]


def test_at_the_break_even_the_traffic_costs_what_it_did(engine):
    heavy = Candidate(engine, replace(START, mix={"Code": 70}))
    line = TrafficLine.of(trial(Policy(), heavy), ["Code"])
    for part in (line.break_even, 0.1, 0.9):
        real = trial(Policy(traffic={"Code": 100 * part}), heavy).traffic_change
        assert line.change(part) == pytest.approx(real)
    assert line.change(line.break_even) == pytest.approx(0)
    said = searches.break_even(line, "It", "Code")
    assert re.search(f"more than {line.break_even:.0%} .*Code", said)


def test_a_sweep_names_the_size_against_a_larger_baseline_and_the_share_that_holds(engine):
    policy = replace(POLICY, pinned=Candidate(engine, Recipe(vocab_size=1200)))
    small = Recipe(vocab_size=400)
    swept = sweep.sweep(engine, policy, small, ["Code"])
    size = verdict_on(policy, Candidate(engine, small)).size_advice.size_to_take
    assert swept.larger_size == size
    assert f"{size:,} slots" in searches.about_sweep(swept, "Code")
    policy = replace(POLICY, gates=[Gate("change", max=0.1)])
    uneven = replace(START, mix={"Code": 70, "English": 9})
    over_code = sweep.sweep(engine, policy, uneven, ["Code"])
    safe = sweep.share_that_holds(over_code)
    there = Candidate(engine, over_code.walk.at(safe.percent))
    assert (safe.percent < over_code.edge.percent, trial(policy, there, ahead=True).may_cross) == (
        True,
        [],
    )

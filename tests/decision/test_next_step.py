"""A next step has been tried before it is offered, and the steps come to an end."""

import random
import shlex
from dataclasses import replace

import pytest
from support import PARALLEL, SAMPLES

from tokenizer_lab import Corpus, Lab, Recipe
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.gates import DEFAULT_GATES, Gate
from tokenizer_lab.decision.next_step import Action, next_step
from tokenizer_lab.decision.policy import Policy, preset_traffic
from tokenizer_lab.decision.verdict import Outcome, verdict
from tokenizer_lab.views.common.numbers import roughly
from tokenizer_lab.views.decide.next_step_words import step_sentence

LANGUAGES = ["English", "Hindi", "Thai"]
SMALL = Budget(body_millions=1, width=128, context_tokens=1)
ENDS = {Action.EXPORT, Action.ADD_TEXT}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    corpora = [Corpus(name, PARALLEL / f"{name}.txt", parallel="Set") for name in LANGUAGES]
    corpora.append(Corpus("Code", SAMPLES / "Code", kind="code"))
    return Lab(corpora, workspace=tmp_path_factory.mktemp("steps"))


def follow(lab, policy, candidate):
    """Does what each step says, as its button would, and returns the steps and the last verdict."""
    steps = []
    while len(steps) < 6:
        judged = verdict(policy, candidate)
        steps.append(step := next_step(judged))
        assert step_sentence(step, judged.trial).endswith(".")
        if step.action in ENDS:
            break
        if step.action is Action.SET_TRAFFIC:
            policy = replace(policy, traffic=preset_traffic(lab.collection, "equal"))
        elif step.action is Action.PIN:
            policy = replace(policy, pinned=lab.resolver(Recipe(vocab_size=500)))
        else:
            policy, candidate = policy.loosened(step.looser), step.proposal.candidate
            if step.action is not Action.KEEP_BASELINE and not step.proposal.is_baseline:
                assert verdict(policy, candidate).outcome is Outcome.CONTINUE
    return [step.action for step in steps], judged


@pytest.mark.parametrize("seed", range(12))
def test_following_the_steps_ends_within_five_and_repeats_none(lab, seed):
    draw, names = random.Random(seed), [*LANGUAGES, "Code"]
    gates = [
        Gate("change", max=draw.choice([0.01, 0.05, 0.2])),
        Gate("traffic_cost", max=draw.choice([-0.3, 0, 0, 0.05])),
        Gate("premium", corpus=draw.choice(LANGUAGES[1:]), max=draw.choice([0.5, 1.3, 3])),
        Gate("unknown_rate", max=0),
    ]
    policy = Policy(
        gates=draw.sample(gates, draw.randint(1, 4)),
        traffic=draw.choice([{}, {"Code": 10}, {draw.choice(names): 80}]),
        pinned=draw.choice([None, None, lab.resolver(Recipe(vocab_size=draw.choice([600, 1500])))]),
        budget=replace(SMALL, max_memory_mb=draw.choice([None, None, 2.4])),
    )
    recipe = Recipe(vocab_size=1000, mix=draw.choice([{}, {"Code": 70}, {draw.choice(names): 5}]))
    actions, _ = follow(lab, policy, lab.resolver(recipe))
    assert actions[-1] in ENDS
    assert len(set(actions)) == len(actions) <= 5


def test_where_no_mix_beats_the_baseline_the_end_is_to_keep_it(lab):
    policy = Policy(gates=[Gate("change", max=0), DEFAULT_GATES[2]], traffic={"Code": 10})
    actions, last = follow(lab, policy, lab.resolver(Recipe(vocab_size=1000, mix={"Code": 70})))
    assert (actions, last.trial.is_baseline) == ([Action.KEEP_BASELINE, Action.EXPORT], True)


def test_a_limit_that_nothing_keeps_is_loosened_in_the_budget_too(lab):
    policy = Policy(gates=[], budget=replace(SMALL, max_memory_mb=1))
    actions, last = follow(lab, policy, lab.resolver(Recipe(vocab_size=1000)))
    assert actions == [Action.LOOSEN, Action.EXPORT]
    assert last.trial.memory_mb <= last.trial.policy.budget.max_memory_mb < 3


def test_lost_text_leads_to_byte_level_bpe(lab):
    candidate = lab.resolver(Recipe(algorithm="wordpiece", vocab_size=1000, character_coverage=0.9))
    step = next_step(verdict(Policy(gates=[Gate("lossless", min=1)]), candidate))
    assert (step.action, step.proposal.recipe.algorithm) == (Action.USE, "bpe")


def test_a_locked_share_stays_in_the_mix_that_is_proposed(lab):
    policy = Policy(gates=[Gate("change", max=0.1)], traffic={"Code": 80})
    judged = verdict(policy, lab.resolver(Recipe(vocab_size=1000, mix={"Code": 75, "Thai": 20})))
    step = next_step(judged, locked=["Thai"])
    assert step.action is Action.USE
    assert step.proposal.candidate.shares["Thai"] == pytest.approx(0.2)


def test_text_to_add_is_in_the_sizes_of_the_corpora_page(lab):
    candidate = lab.resolver(Recipe(vocab_size=1000, mix={"Code": 30}))
    highest = max(row["change_high"] for row in lab.compare(candidate).rows())
    judged = verdict(Policy(gates=[Gate("change", max=highest)]), candidate)
    step = next_step(judged, locked=list(candidate.shares))
    size = sum(survey.text_bytes for survey in lab.collection.surveys.values())
    assert step.action is Action.ADD_TEXT
    assert roughly(3 * size) in step_sentence(step, judged.trial)


def test_the_command_that_check_gives_trains_a_tokenizer_that_passes(command, workspace):
    command("add", PARALLEL / "English.txt", PARALLEL / "Thai.txt", SAMPLES / "Code")
    workspace.update(lambda now: replace(now, traffic={"Code": 80}))
    command("train", "--mix", "Code=90", "--vocab-size", 1000, "--save", "Heavy")
    failed = command("check", "Heavy")
    arguments = shlex.split(failed.err.split("tokenizer-lab train ")[1].splitlines()[0])
    command("train", *arguments, "--save", "Better")
    assert (failed.code, command("check", "Better").code) == (1, 0)


def test_limits_are_not_loosened_against_a_baseline_that_nobody_chose(lab):
    policy = Policy(gates=[Gate("change", max=-0.3)], traffic={"Code": 40})
    step = next_step(verdict(policy, lab.resolver(Recipe(vocab_size=1000))))
    assert step.action is Action.PIN


def test_a_larger_size_comes_with_the_miss_at_the_users_size_and_its_memory(lab):
    policy = Policy(gates=[Gate("change", max=0.1)], pinned=lab.resolver(Recipe(vocab_size=2000)))
    judged = verdict(policy, lab.resolver(Recipe(vocab_size=600)))
    step = next_step(judged)
    assert (step.action, step.size, step.check.passes) == (Action.USE, 600, False)
    extra_bytes = (step.proposal.candidate.size - 600) * 4096 * 2 * 2  # Two tables, at 16 bits.
    assert f" {extra_bytes / 1e6:,.0f} MB" in step_sentence(step, judged.trial)

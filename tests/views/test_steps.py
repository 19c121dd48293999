"""The report's steps say what the verdict says."""

import re
from dataclasses import replace

import pytest
from support import PARALLEL, SAMPLES

from tokenizer_lab import Corpus, Lab, Recipe
from tokenizer_lab.decision.budget import PRESETS, Budget
from tokenizer_lab.decision.evidence import Evidence
from tokenizer_lab.decision.gates import Gate
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.verdict import verdict
from tokenizer_lab.views.steps import steps

ENGLISH = Corpus("English", PARALLEL / "English.txt")
CORPORA = [
    ENGLISH,
    Corpus("Hindi", PARALLEL / "Hindi.txt"),
    Corpus("Code", SAMPLES / "Code", kind="code"),
]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return Lab(CORPORA, workspace=tmp_path_factory.mktemp("steps"))


def told(lab, mix, **policy):
    found = verdict(Policy(**policy), lab.resolver(Recipe(vocab_size=800, mix=mix)))
    return {n: " ".join([s["title"], *s["lines"]]) for n, s in steps(Evidence.of(found)).items()}


def test_the_share_that_is_advised_keeps_its_limits_with_more_text(lab):
    gates = [Gate("change", max=0.1)]
    advice = told(lab, {"Code": 85}, gates=gates)["advice"]
    percent = int(re.search(r"Do not use 85% Code as it is. Try (\d+)% Code", advice)[1])
    there = verdict(
        Policy(gates=gates), lab.resolver(Recipe(vocab_size=800, mix={"Code": percent}))
    )
    assert (there.trial.passes, there.trial.may_cross, "should hold" in advice) == (True, [], True)


def test_no_share_is_advised_that_would_fail_another_gate(lab):
    found = told(lab, {"Code": 85}, budget=Budget(max_memory_mb=100))
    assert ("over the limit of 100 MB" in found["answer"], "Try" in found["advice"]) == (
        True,
        False,
    )


def test_a_lowered_share_is_the_one_in_question_and_no_limit_holds_where_none_is_set(lab):
    found = told(lab, {"Hindi": 2}, gates=[])
    assert found["answer"].startswith("There is no verdict on 2% Hindi yet: Hindi needs")
    assert found["traffic"].startswith("2% Hindi pays only if less than")
    assert "hold" not in found["advice"]


def test_one_corpus_to_train_on_has_no_share_to_move():
    lab = Lab([ENGLISH, Corpus("Tamil", held_out=PARALLEL / "Tamil.txt")])
    assert list(told(lab, {})) == ["answer", "tokens", "slots", "model", "advice"]


def test_the_advice_says_what_the_model_takes_of_a_devices_limits(lab):
    said = told(
        lab,
        {"Hindi": 40},
        gates=[],
        budget=replace(PRESETS["Phone"], max_first_token_ms=1000, max_reply_ms=None),
    )["advice"]
    assert "401 MB of memory (at most 500 MB)" in said
    assert re.search(r"\d ms to start a reply \(at most 1,000 ms\)", said)


def test_traffic_that_nobody_gave_is_called_an_example(lab):
    assert "so 33.3% is only an example" in told(lab, {"Code": 70})["traffic"]
    assert "example" not in told(lab, {"Code": 70}, traffic={"Code": 20})["traffic"]


def test_a_share_gets_no_credit_for_what_a_larger_size_does(lab):
    smaller, same = (
        told(lab, {"Code": 70}, pinned=lab.resolver(Recipe(vocab_size=size)))["answer"]
        for size in (500, 800)
    )
    assert "comes from 800 slots in place of 500." in smaller and "comes from" not in same

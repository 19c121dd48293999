"""What was not measured is never a yes."""

import random
import re
from dataclasses import replace

import pytest
from support import PARALLEL, SAMPLES, change, remove

from tokenizer_lab import Corpus, Lab, Recipe
from tokenizer_lab.decision import sweep
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.downstream import Downstream
from tokenizer_lab.decision.gates import Gate, Status
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.trial import trial
from tokenizer_lab.decision.verdict import Outcome, verdict
from tokenizer_lab.errors import LabError
from tokenizer_lab.tokenizer import Concern
from tokenizer_lab.training.library_trainers import SentencePieceBpe
from tokenizer_lab.views.decide import searches
from tokenizer_lab.views.decide import verdict_words as words
from tokenizer_lab.views.decide.checks import name_of
from tokenizer_lab.workspace import intake

LANGUAGES = ["English", "Amharic", "Hindi", "Tamil"]
SMALL_MODEL = Budget(body_millions=1, width=128)


@pytest.fixture
def team(workspace):
    """A workspace with four parallel languages, code, and a saved tokenizer, "A"."""
    corpora = [Corpus(name, PARALLEL / f"{name}.txt", parallel="Set") for name in LANGUAGES]
    corpora.append(Corpus("Code", SAMPLES / "Code", kind="code"))
    intake.register(workspace, corpora, keep_samples=False)
    (lab := Lab()).saver.save("A", lab.resolver(Recipe(vocab_size=1000, mix={"Code": 30})))
    return workspace


def premiums(tokenizer="A"):
    return Lab().score(tokenizer).set_index("corpus")[["premium", "pivot"]]


def set_gates(workspace, *gates, **more):
    workspace.update(lambda now: replace(now, gates=gates, **more))


@pytest.mark.parametrize("seed", range(8))
def test_taking_a_corpus_away_turns_no_failure_or_unknown_into_a_pass(team, seed):
    draw, names = random.Random(seed), [*LANGUAGES, "Code"]
    rows = {row["corpus"]: row for row in Lab().compare("A").rows()}
    gates = [
        Gate(metric, corpus=name, max=rows[name][metric] + draw.uniform(-0.05, 0.03))
        for metric in ("premium", "change", "tokens_per_byte")
        for name in draw.sample(LANGUAGES[1:], 2)
    ]
    traffic = {draw.choice(names): 50.0}
    set_gates(team, *gates, Gate("traffic_cost", max=0), traffic=traffic, budget=SMALL_MODEL)
    if seed % 4 < 2:
        (lab := Lab()).saver.pin(lab.resolver(Recipe(vocab_size=1000)), "Today")
    before = Lab().verdict("A")
    gone = "English" if seed < 4 else draw.choice(names)
    remove(team, gone) if seed % 2 else change(team, gone, enabled=False)
    after = Lab().verdict("A")

    def passing(swept):
        return {(c.gate.metric, c.measure.corpus) for c in swept.trial.checks if c.passes}

    assert before.trial.unmet
    if before.trial.policy.pinned:  # Else the baseline is retrained, and is another tokenizer.
        assert passing(after) <= passing(before)
    assert {each for each in passing(after) if each[0] == "premium"} <= passing(before)
    assert after.outcome is not Outcome.CONTINUE


@pytest.mark.parametrize("is_removed", [False, True])
def test_a_corpus_that_it_was_trained_on_does_not_escape_the_gate_on_every_corpus(team, is_removed):
    (lab := Lab()).saver.pin(lab.resolver(Recipe(vocab_size=1000)), "Today")
    *_, second, worst = sorted(Lab().compare("A").rows(), key=lambda row: row["tokens_per_byte"])
    set_gates(team, Gate("tokens_per_byte", max=second["tokens_per_byte"] + 1e-6))
    assert Lab().verdict("A").outcome is Outcome.RETUNE
    remove(team, worst["corpus"]) if is_removed else change(team, worst["corpus"], enabled=False)
    assert Lab().verdict("A").outcome is Outcome.UNKNOWN


def test_a_pivot_that_is_switched_off_is_still_scored_and_named(team):
    before = premiums().drop("English")
    change(team, "English", enabled=False)
    assert premiums().equals(before)
    assert before["pivot"].dropna().tolist() == ["English"] * 3
    set_gates(team, Gate("premium", corpus="Tamil", max=1))
    unmet = Lab().verdict("A").first_unmet
    assert (unmet.gate.metric, unmet.measure.pivot) == ("premium", "English")
    assert "English" in name_of(unmet)
    live = Lab().train(Recipe(vocab_size=1000))
    held_out = Lab().collection.survey(["English", "Tamil"])
    english, tamil = (sum(live.token_counts(each.held_out.runs())) for each in held_out.values())
    assert premiums(live).loc["Tamil", "premium"] == pytest.approx(tamil / english)


def test_a_removed_pivot_leaves_no_premium_until_its_language_is_back(team):
    remove(team, "English")
    assert premiums()["premium"].isna().all()
    assert Concern.NO_PIVOT in {each.concern for each in Lab().verdict("A").cautions}
    again = Corpus("eng_Latn", PARALLEL / "English.txt", parallel="Set")
    intake.register(team, [again], keep_samples=False)
    assert premiums().loc["Tamil", "pivot"] == "eng_Latn"


def test_the_samples_keep_their_pivot_beside_an_upload_of_its_name(samples, workspace):
    tokenizer = samples.train(Recipe())
    before = premiums(tokenizer)
    own = Corpus("English", SAMPLES / "Legal.txt")
    intake.register(workspace, [own], keep_samples=True)
    after = premiums(tokenizer)
    assert tuple(after.loc["Tamil"]) == (before.loc["Tamil", "premium"], "English (sample)")
    assert "English (sample)" not in after.index


@pytest.mark.parametrize("has_grown", [False, True])
def test_a_gate_on_text_that_was_trained_on_is_not_measured(team, command, write, has_grown):
    set_gates(team, Gate("tokens_per_byte", corpus="Code", max=9), Gate("traffic_cost", max=9))
    assert command("check", "A").code == 0
    command("train", "--holdout", 0, "--mix", "Code=30", "--save", "All")
    if has_grown:
        command("add", f"Code={write('more.py', 'x = 1')}", "--append")
    assert set(Lab().check("All")["status"]) == {"not measured"}
    assert command("check", "All").code == 1
    assert set(Lab(holdout=0).check(Recipe(mix={"Code": 30}))["status"]) == {"not measured"}


def test_the_advice_says_where_a_model_has_no_finding(team):
    scores = [Downstream(name, "Hindi", "QA", 50.0) for name in ("A", "Equal shares")]
    scores.append(Downstream("Equal shares", "Tamil", "NER", 50.0))
    team.update(lambda now: replace(now, downstream=tuple(scores)))
    lost = replace(Lab().verdict("A"), probe_rows=[{"corpus": "Hindi", "finding": None}])
    assert [row.task for row in lost.downstream_rows if row.gain is None] == ["NER"]
    probed, _, unpaired, *_ = words.other_advice(lost)
    assert re.search("no finding.*Hindi", probed)
    assert "NER" in unpaired


def test_a_sweep_keeps_a_limit_on_latency(team):
    lab, start = Lab(), Recipe(vocab_size=1000)
    loose = Policy(gates=[Gate("change", max=0.2)], budget=Budget(max_reply_ms=1e9))

    def reply_ms(percent):
        tried = trial(loose, lab.resolver(replace(start, mix={"Code": percent})))
        return next(c.measure.value for c in tried.checks if c.gate.metric == "reply_ms")

    policy = replace(loose, budget=Budget(max_reply_ms=reply_ms(30)))
    swept, free = (sweep.sweep(lab.engine, each, start, ["Code"]) for each in (policy, loose))
    assert 30 <= swept.largest.percent < free.largest.percent
    assert verdict(policy, swept.largest.answer.candidate).outcome is Outcome.CONTINUE


def test_a_sweep_names_the_smaller_shares_that_miss(team):
    lab, policy = Lab(), Policy(gates=[Gate("change", max=0.2)])
    swept = sweep.sweep(lab.engine, policy, Recipe(vocab_size=1000), ["Code"], step=10)
    assert swept.gaps == []
    uneven = replace(swept, points=swept.points | {30: swept.points[100]})
    assert uneven.gaps == [30]
    [note] = {*searches.sweep_notes(uneven, "Code", policy)} - {
        *searches.sweep_notes(swept, "Code", policy)
    }
    assert "30%" in note


@pytest.mark.cold
def test_a_range_that_is_refused_is_not_said_to_hold(team, monkeypatch):
    train = SentencePieceBpe.train

    def refusing(trainer):
        if trainer.inputs.text.total_bytes < Lab().engine.training_text.total_bytes:
            raise LabError("Too little text.")
        return train(trainer)

    monkeypatch.setattr(SentencePieceBpe, "train", refusing)
    recipe = Recipe(algorithm="sentencepiece-bpe", vocab_size=1000, mix={"Code": 21})
    judged = verdict(Policy(gates=[Gate("change", max=0.5)]), Lab().resolver(recipe))
    assert {check.status for check in judged.trial.checks} == {Status.PASS}
    assert Concern.NO_RANGE in [each.concern for each in judged.cautions]
    assert (judged.outcome, judged.trial.holds) == (Outcome.CONTINUE, False)
    assert not re.search("more.*text", words.headline(judged))

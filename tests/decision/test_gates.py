import re
from dataclasses import replace

import pytest
from support import PARALLEL

from tokenizer_lab import Corpus, Lab, LabError, Recipe
from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.decision import downstream, latency
from tokenizer_lab.decision.budget import PRESETS, Budget
from tokenizer_lab.decision.downstream import Downstream
from tokenizer_lab.decision.gates import Check, Gate, Measure, Status
from tokenizer_lab.decision.next_step import Action, next_step
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.trial import trial
from tokenizer_lab.decision.verdict import Outcome, outcome
from tokenizer_lab.decision.verdict import verdict as verdict_on
from tokenizer_lab.views.decide.checks import reasons
from tokenizer_lab.views.decide.policy_tables import about_content
from tokenizer_lab.views.decide.sizes import nothing_fits

HEAVY = Recipe(mix={"Code": 70})


def check(metric, low, high, corpus=None):
    return Check(Gate(metric, max=0.05), Measure(corpus, (low + high) / 2, (low, high)))


@pytest.mark.parametrize(
    ("low", "high", "status"),
    [(0.01, 0.05, "pass"), (0.01, 0.06, "too close to call"), (0.051, 0.06, "fail")],
)
def test_a_gate_is_judged_by_its_interval(low, high, status):
    assert check("change", low, high).status == status


@pytest.mark.parametrize(
    ("change", "traffic", "word"),
    [
        (0, 0, "continue"),
        (0.2, 0, "retune"),
        (0, 0.2, "retune"),
        (0.05, 0.2, "retune"),
        (0.2, 0.2, "do not use"),
    ],
)
def test_the_verdict(change, traffic, word):
    checks = [
        check("change", change - 0.01, change + 0.01, "Hindi"),
        check("traffic_cost", traffic, traffic),
    ]
    assert outcome(checks) == word
    assert outcome([]) == "not known yet"


def test_the_next_step_gives_no_share_to_a_corpus_without_training_text():
    lab = Lab(
        [Corpus("Hindi", PARALLEL / "Hindi.txt"), Corpus("Thai", held_out=PARALLEL / "Thai.txt")]
    )
    for name, step in (
        ("Hindi", Action.LOOSEN),
        ("Thai", Action.TRAIN_ON_IT),
    ):
        policy = Policy(gates=[Gate("tokens_per_byte", corpus=name, max=0.01)])
        assert next_step(verdict_on(policy, lab.resolver(Recipe()))).action is step


def test_reasons_name_their_units():
    slow = Check(Gate("first_token_ms", max=100), Measure("Thai", 355))
    [reason] = reasons([slow])
    for fact in (slow.gate.kind.metric.label.lower(), "100 ms", "Thai", "355 ms"):
        assert fact in reason


def test_seventy_percent_code_is_rejected_for_named_languages_however_cheap(samples):
    judged = verdict_on(Policy(traffic={"Code": 90}), Candidate(samples.engine, HEAVY))
    assert judged.trial.traffic_change < -0.1
    assert judged.outcome is Outcome.RETUNE
    [chinese] = [check for check in judged.trial.unmet if check.measure.corpus == "Chinese"]
    assert chinese.status is Status.FAIL
    assert re.search(
        rf"Chinese\W+\+{chinese.measure.value * 100:.1f}%", reasons(judged.trial.checks)[0]
    )


def test_traffic_cost_is_the_traffic_weighted_tokens_per_byte(samples):
    now, before = (
        samples.score(r).set_index("corpus")["tokens_per_byte"] for r in (HEAVY, Recipe())
    )
    expected = (0.6 * now["Thai"] + 0.4 * now["Code"]) / (
        0.6 * before["Thai"] + 0.4 * before["Code"]
    )
    tried = trial(
        Policy(traffic={"Thai": 60, "Code": 40}), Candidate(samples.engine, HEAVY), searching=True
    )
    assert tried.traffic_change == pytest.approx(expected - 1)


@pytest.mark.parametrize(
    "gate",
    [
        Gate("tokens_per_word", corpus="Thai", max=99),
        Gate("bits_per_byte_change", max=9),
        Gate("downstream_score", min=0),
    ],
)
def test_what_cannot_be_measured_never_passes(samples, gate):
    judged = verdict_on(Policy(gates=[gate]), Candidate(samples.engine, Recipe()))
    assert ([c.status for c in judged.trial.checks], judged.outcome) == (
        [Status.NOT_MEASURED],
        Outcome.UNKNOWN,
    )


def test_unknown_names_say_what_would_work(samples):
    for policy in (
        Policy(traffic={"Hindy": 5}),
        Policy(gates=[Gate("change", corpus="Hindy", max=1)]),
    ):
        with pytest.raises(LabError, match='"Hindi"'):
            trial(policy, Candidate(samples.engine, Recipe()), searching=True)


def test_the_budget_on_a_worked_example():
    budget = Budget(
        body_millions=100,
        width=1000,
        weight_bits=8,
        context_tokens=1000,
        kv_bytes_per_token=10_000,
        max_memory_mb=175,
        gpu_hour_price=2.5,
    )
    assert budget.memory_mb(32_000, 1e6) == 100 + 64 + 10 + 1
    assert replace(budget, tied_embeddings=True).embedding_parameters(32_000) == 32e6
    assert budget.largest_size(1e6 / 32_000) in (31_999, 32_000)
    run = budget.training(32_000, token_ratio=0.9)
    assert run.flops == pytest.approx(6 * 132e6 * 0.9e12)
    assert run.money == pytest.approx(run.flops / 400e12 / 3600 * 2.5)
    assert "113 MB" in nothing_fits(budget, 50)


def test_the_budgets_limits_are_gates(samples):
    tight = replace(
        PRESETS["Phone"], max_memory_mb=402, max_first_token_ms=10_000, max_reply_ms=100
    )
    judged = verdict_on(Policy(gates=[], budget=tight), Candidate(samples.engine, Recipe()))
    statuses = {check.gate.metric: check.status for check in judged.trial.checks}
    assert statuses == {
        "memory_mb": Status.FAIL,
        "reply_ms": Status.FAIL,
        "first_token_ms": Status.PASS,
    }
    step = next_step(judged)
    assert [gate.metric for gate in step.looser] == ["reply_ms"]
    assert (step.proposal.passes, step.proposal.candidate.size > 1400) == (True, True)


def test_latency_adds_the_models_time_to_what_is_measured(samples):
    budget = Budget(prompt_bytes=500)
    rows = {
        row["corpus"]: row
        for row in latency.latency_rows(Candidate(samples.engine, Recipe()), budget)
    }
    scored = samples.score(Recipe()).set_index("corpus")
    tokens = 500 * scored.loc["English", "tokens_per_byte"] * scored.loc["Tamil", "premium"]
    tamil = rows["Tamil"]
    assert 0 < tamil["p50"] <= tamil["p95"] <= tamil["p99"]
    assert tamil["first_token_ms"] == pytest.approx(tamil["p95"] + tokens * 0.1 + 15)


def test_without_parallel_text_no_language_looks_faster_than_it_is(samples):
    known = latency.content_scales(samples.collection)
    apart = Lab({path.stem: path for path in PARALLEL.glob("*.txt")}).collection
    assumed = latency.content_scales(apart)
    assert (assumed["English"], known["Code"], known["Tamil"] > 3) == (1, 1, True)
    assert all(known[name] <= assumed[name] <= 1.6 * known[name] for name in assumed)
    names = latency.assumed_lengths(apart)
    assert names[0] in about_content(Budget(), names)


@pytest.mark.cold
def test_a_cache_holds_more_of_a_spaced_language_and_more_when_it_is_larger(samples):
    def rate(name, entries):
        traffic = Policy(traffic={name: 100}).traffic_shares(samples.engine)
        return latency.cache_hit_rate(samples.resolver(Recipe()), entries, traffic)

    assert rate("Chinese", 10_000) < 0.4 < rate("English", 100) < rate("English", 10_000) < 1


CLEAN = (
    "candidate,corpus,task,score,higher_is_better\nA,Hindi,chrF,41.5,true\nEqual "
    "shares,Hindi,chrF,43,true\n"
)
SAVED = (
    "Results;;\r\n\r\nCandidate;Corpus;Task;Score;Higher is "
    "better\r\na;HINDI;chrF;41,5;Yes\r\n;;;;\r\nequal shares; Hindi ;chrF;43;TRUE\r\n"
)


def parsed(content):
    return downstream.parse(content, "scores.csv", ["A"], ["Hindi"])


def test_downstream_scores_are_read_as_spreadsheets_save_them():
    assert parsed(SAVED.encode("utf-16")) == parsed(CLEAN.encode())
    assert parsed(CLEAN.encode())[0] == Downstream("A", "Hindi", "chrF", 41.5, True)
    decomposed = CLEAN.replace("Hindi", "espan\u0303ol").encode()
    assert downstream.parse(decomposed, "s.csv", ["A"], ["Español"])[0].corpus == "Español"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("41.5", "high", '"high".*number'),
        ("41.5", '"1,250"', '"1,250".*thousands'),
        ("A,", "B,", 'candidate.*"B"'),
        ("task", "job", "no task"),
        ("Equal shares", "A", "another score"),
    ],
)
def test_bad_downstream_scores_name_the_cause(old, new, message):
    with pytest.raises(LabError, match=message):
        parsed(CLEAN.replace(old, new).encode())


def test_downstream_scores_are_gated_in_their_own_direction(samples):
    errors = [
        Downstream(name, "Code", "errors", score, False)
        for name, score in (("A", 3), ("Equal shares", 5))
    ]
    policy = Policy(
        gates=[Gate("downstream_gain", min=0)], downstream=parsed(CLEAN.encode()) + errors
    )
    judged = verdict_on(
        replace(policy, saved={"A": samples.resolver(HEAVY)}.get), samples.resolver(HEAVY)
    )
    assert [(c.measure.task, c.measure.value, c.status) for c in judged.trial.checks] == [
        ("chrF", -1.5, Status.FAIL),
        ("errors", 2, Status.PASS),
    ]


@pytest.mark.parametrize("scores", [(30, 50), (50, 30)])
def test_of_two_scores_for_one_task_the_worst_counts(samples, scores):
    policy = Policy(
        gates=[Gate("downstream_score", min=40)],
        downstream=[Downstream("A", "Hindi", "chrF", score) for score in scores],
        saved={"A": samples.resolver(HEAVY)}.get,
    )
    [check] = verdict_on(policy, samples.resolver(HEAVY)).trial.checks
    assert (check.measure.value, check.status) == (30, Status.FAIL)

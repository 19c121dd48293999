"""Every gate, on one tokenizer. The verdict and each answer that the lab names come from here."""

from dataclasses import dataclass
from typing import NamedTuple

from tokenizer_lab.decision import downstream, latency
from tokenizer_lab.decision.gates import Check, Gap, Measure, against_itself, check_all
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.trial import Trial, trial
from tokenizer_lab.decision.verdict import troubled, worst_first
from tokenizer_lab.engine import Engine, Subject, equal_shares
from tokenizer_lab.metrics.table import value
from tokenizer_lab.probe import results, runs
from tokenizer_lab.recipe.recipe import Recipe


@dataclass(frozen=True)
class Judgement:
    trial: Trial
    checks: list[Check]
    probe_rows: list[results.ProbeRow]
    downstream_rows: list[downstream.Slice]


class Answer(NamedTuple):
    """A recipe that the lab names, and the checks that it would not pass if it were applied."""

    recipe: Recipe
    unmet: list[Check]


def answer(engine: Engine, policy: Policy, recipe: Recipe) -> Answer:
    return Answer(recipe, troubled(judge(engine, policy, recipe).checks))


def judge(engine: Engine, policy: Policy, subject: Subject, name: str | None = None) -> Judgement:
    """`name` is the subject's saved name, under which downstream scores are filed."""
    tried, budget = trial(engine, policy, subject), policy.budget
    gates = [gate for gate in (*policy.gates, *budget.gates) if gate not in policy.token_gates]
    metrics, measures = {gate.metric for gate in gates}, []
    if "memory_mb" in metrics:
        measures.append(Measure("memory_mb", None, memory_mb(engine, policy, subject)))
    if timed := metrics & {"first_token_ms", "reply_ms"}:
        timings = latency.latency_rows(engine, subject, budget, tried.traffic_shares)
        served = [row for row in timings if tried.traffic_shares[row["corpus"]]]
        for metric in timed:
            slowest, corpus = max((value(row, metric) or 0, row["corpus"]) for row in served)
            measures.append(Measure(metric, corpus, slowest))

    probed = probe_rows(engine, policy, subject)
    for row in probed:
        low, high = row["bits_per_byte_change_low"], row["bits_per_byte_change_high"]
        bits = Measure("bits_per_byte_change", row["corpus"], row["bits_per_byte_change"])
        ends = None if low is None or high is None else (low, high)
        measures.append(bits._replace(interval=ends, gap=None if ends else Gap.LOST_TEXT))

    changes = {row["corpus"]: row["change"] for row in tried.rows}
    is_even = engine.key(policy.baseline(engine, subject)) == engine.key(equal_shares(subject))
    names = [downstream.EQUAL_SHARES, policy.baseline_name] if is_even else [policy.baseline_name]
    slices = downstream.slices(policy.downstream, name, names, changes)
    for each in slices:
        measures.append(Measure("downstream_score", each.corpus, each.score, None, each.task))
        measures.append(Measure("downstream_gain", each.corpus, each.gain, None, each.task))

    checks = check_all(gates, measures, policy.absent)
    checks = tried.checks + (against_itself(checks) if tried.is_baseline else checks)
    return Judgement(tried, worst_first(checks), probed, slices)


def memory_mb(engine: Engine, policy: Policy, subject: Subject) -> float:
    return policy.budget.memory_mb(engine.scores(subject).vocab_size, engine.file_bytes(subject))


def probe_rows(engine: Engine, policy: Policy, subject: Subject) -> list[results.ProbeRow]:
    """Empty until the probe has run on both the subject and its baseline."""
    baseline = policy.baseline(engine, subject)
    before = runs.stored_runs(engine, baseline, policy.probe, policy.probe_runs)
    ours = before and runs.stored_runs(engine, subject, policy.probe, policy.probe_runs)
    return (
        results.rows(ours, before, results.lossy(engine, subject, baseline))
        if ours and before
        else []
    )

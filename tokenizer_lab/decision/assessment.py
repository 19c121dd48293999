"""One tokenizer held against everything: traffic, gates, budget, probe and downstream scores."""

from dataclasses import dataclass

from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.caution import Caution
from tokenizer_lab.decision import downstream, latency
from tokenizer_lab.decision.budget import Training
from tokenizer_lab.decision.gates import Check, Measure, check_all
from tokenizer_lab.decision.policy import Policy, Trial, trial
from tokenizer_lab.decision.verdict import worst_first
from tokenizer_lab.engine import Engine, Subject
from tokenizer_lab.metrics.table import value
from tokenizer_lab.probe import results, runs


@dataclass(frozen=True)
class Assessment:
    trial: Trial
    policy: Policy
    vocab_size: int
    baseline_size: int
    file_bytes: int
    checks: list[Check]
    untrained: list[str]
    training: Training
    baseline_training: Training
    probe_rows: list[results.ProbeRow]
    downstream_rows: list[downstream.Slice]
    cautions: list[Caution]

    @property
    def file_bytes_per_token(self) -> float:
        return self.file_bytes / self.vocab_size


def assess(engine: Engine, policy: Policy, subject: Subject, name: str | None = None) -> Assessment:
    """`name` is the subject's saved name, under which downstream scores are filed."""
    tried, budget = trial(engine, policy, subject), policy.budget
    baseline = policy.baseline(engine, subject)
    size, baseline_size = engine.scores(subject).vocab_size, engine.scores(baseline).vocab_size
    file_bytes = len(engine.tokenizer(subject).file)
    training = budget.training(size, 1 + tried.traffic_change)
    gates = [*policy.gates, *budget.gates]
    measures = [
        *tried.measures,
        Measure("memory_mb", None, budget.memory_mb(size, file_bytes)),
        Measure("training_cost", None, training.money),
    ]
    if timed := {gate.metric for gate in gates} & {"first_token_ms", "reply_ms"}:
        traffic = policy.traffic_shares(engine)
        timings = latency.latency_rows(engine, subject, budget, traffic)
        served = [row for row in timings if traffic[row["corpus"]]]
        for metric in timed:
            slowest, corpus = max((value(row, metric) or 0, row["corpus"]) for row in served)
            measures.append(Measure(metric, corpus, slowest))

    ours, theirs = (runs.stored_runs(engine, each, policy.probe) for each in (subject, baseline))
    probe_rows = results.rows(ours, theirs) if ours and theirs else []
    for row in probe_rows:
        interval = row["bits_per_byte_change_low"], row["bits_per_byte_change_high"]
        measures.append(
            Measure("bits_per_byte_change", row["corpus"], row["bits_per_byte_change"], interval)
        )

    changes = {row["corpus"]: row["change"] for row in tried.rows}
    slices = downstream.slices(policy.downstream, name, policy.baseline_name, changes)
    for each in slices:
        measures.append(Measure("downstream_score", each.corpus, each.score, None, each.task))
        measures.append(Measure("downstream_gain", each.corpus, each.gain, None, each.task))

    return Assessment(
        tried,
        policy,
        size,
        baseline_size,
        file_bytes,
        worst_first(check_all(gates, measures)),
        engine.collection.untrained,
        training,
        budget.training(baseline_size, 1),
        probe_rows,
        slices,
        cautions(engine, subject, baseline),
    )

"""One tokenizer held against everything: traffic, gates, budget, probe and downstream scores."""

from dataclasses import dataclass
from operator import itemgetter

from tokenizer_lab.decision import downstream, latency
from tokenizer_lab.decision.gates import Check, Measure, check_all
from tokenizer_lab.decision.policy import Policy, Trial, trial
from tokenizer_lab.decision.verdict import Verdict, verdict, worst_first
from tokenizer_lab.engine import Engine, Subject
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.probe import results, runs

_HINTS = {
    "bits_per_byte_change": "Run the probe on this tokenizer and the baseline.",
    "downstream_score": "Import downstream scores for this candidate.",
    "downstream_gain": "Import downstream scores for this candidate and the baseline.",
}


@dataclass(frozen=True)
class Assessment:
    trial: Trial
    vocab_size: int
    baseline_size: int
    file_bytes: int
    checks: list[Check]
    verdict: Verdict | None
    training: dict[str, float]
    baseline_training: dict[str, float]
    probe_rows: list[Row]
    downstream_rows: list[Row]
    cautions: list[str]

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
        Measure("training_cost", None, training["Money"]),
    ]
    if timed := {gate.metric for gate in gates} & {"first_token_ms", "reply_ms"}:
        traffic = policy.traffic_shares(engine)
        timings = latency.latency_rows(engine, subject, budget, traffic)
        served = [row for row in timings if traffic[row["corpus"]]]
        for metric in timed:
            slowest = max(served, key=itemgetter(metric))
            measures.append(Measure(metric, slowest["corpus"], slowest[metric]))

    ours, theirs = (runs.stored_runs(engine, each, policy.probe) for each in (subject, baseline))
    probe_rows = results.rows(ours, theirs) if ours and theirs else []
    for row in probe_rows:
        interval = row["bits_per_byte_change_low"], row["bits_per_byte_change_high"]
        measures.append(
            Measure("bits_per_byte_change", row["corpus"], row["bits_per_byte_change"], interval)
        )

    changes = {row["corpus"]: row["change"] for row in tried.rows}
    slices = downstream.slices(policy.downstream, name, policy.baseline_name)
    for row in slices:
        row["change"] = changes.get(row["corpus"])
        for metric, value in (("downstream_score", row["score"]), ("downstream_gain", row["gain"])):
            measures.append(
                Measure(metric, row["corpus"], value, None, row["task"], _HINTS[metric])
            )

    checks = worst_first(check_all(gates, measures, _HINTS))
    return Assessment(
        tried,
        size,
        baseline_size,
        file_bytes,
        checks,
        verdict(checks, budget.what_fits(file_bytes / size), engine.collection.untrained),
        training,
        budget.training(baseline_size, 1),
        probe_rows,
        slices,
        engine.cautions(subject, baseline),
    )

"""What a tokenizer is held against, and the token measurements that this takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tokenizer_lab import mix
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.downstream import EQUAL_SHARES, Downstream
from tokenizer_lab.decision.gates import (
    DEFAULT_GATES,
    Check,
    Gate,
    Measure,
    change_limit,
    check_all,
)
from tokenizer_lab.engine import Engine, Subject, equal_shares
from tokenizer_lab.errors import LabError, unknown_name
from tokenizer_lab.metrics import table
from tokenizer_lab.metrics.catalogue import METRICS
from tokenizer_lab.metrics.tally import Scores
from tokenizer_lab.probe.runs import ProbeSettings
from tokenizer_lab.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class Policy:
    traffic: Mapping[str, float] = field(default_factory=dict)  # Percentages, as in a mix.
    gates: Sequence[Gate] = DEFAULT_GATES
    budget: Budget = field(default_factory=Budget)
    probe: ProbeSettings = field(default_factory=ProbeSettings)
    downstream: Sequence[Downstream] = ()
    pinned: Subject | None = None
    baseline_name: str = EQUAL_SHARES

    def baseline(self, engine: Engine, subject: Subject) -> Subject:
        return self.pinned or equal_shares(subject)

    def traffic_shares(self, engine: Engine) -> mix.Shares:
        return mix.from_percentages(self.traffic, engine.collection.corpora, "traffic")

    def overridden(
        self, traffic: Mapping[str, float] | None, max_regression: float | None
    ) -> "Policy":
        """With other traffic, or another limit in percent on each corpus's change."""
        policy = replace(self, traffic=traffic) if traffic else self
        if max_regression is None:
            return policy
        others = [gate for gate in self.gates if gate.metric != "change" or gate.corpus]
        return replace(policy, gates=[Gate("change", max=max_regression / 100), *others])

    @property
    def token_gates(self) -> list[Gate]:
        """Those that a mix decides, and that token counts alone can settle."""
        return [gate for gate in self.gates if gate.metric in (*METRICS, "traffic_cost")]

    @property
    def change_limit(self) -> float | None:
        return change_limit(self.gates)


@dataclass(frozen=True)
class Trial:
    """A tokenizer against its baseline, the traffic and the token gates."""

    subject: Subject
    rows: list[table.Row]
    traffic: Measure
    traffic_shares: mix.Shares
    measures: list[Measure]
    checks: list[Check]

    @property
    def passes(self) -> bool:
        return all(check.passes for check in self.checks)

    @property
    def traffic_change(self) -> float:
        return self.traffic.value or 0.0

    @property
    def worst(self) -> table.Row:
        return max(self.rows, key=lambda row: row["change"] or 0)


def trial(engine: Engine, policy: Policy, subject: Subject) -> Trial:
    corpora, pivots = engine.collection.corpora, engine.collection.pivots
    for gate in policy.gates:
        if gate.corpus and gate.corpus not in corpora:
            raise LabError(f"In the gates: {unknown_name('corpus', gate.corpus, corpora)}")
    shares, baseline = policy.traffic_shares(engine), policy.baseline(engine, subject)
    rows = engine.rows(subject, baseline)
    traffic = traffic_change(engine.scores(subject), engine.scores(baseline), shares)
    measures = [traffic]
    for row in rows:
        name = row["corpus"]
        for metric in {gate.metric for gate in policy.gates} & row.keys():
            value, low, high = table.value(row, metric), row["change_low"], row["change_high"]
            if metric == "change":
                interval = None if low is None or high is None else (low, high)
                measures.append(Measure(metric, name, value if interval else None, interval))
            elif value is not None:
                measures.append(Measure(metric, name, float(value)))
            elif metric.startswith("change") or (metric == "premium" and name in pivots):
                measures.append(Measure(metric, name, None))
    return Trial(subject, rows, traffic, shares, measures, check_all(policy.token_gates, measures))


def trials(engine: Engine, policy: Policy, recipes: Sequence[Recipe], doing: str) -> list[Trial]:
    """Retrains them side by side, baselines included."""
    policy.traffic_shares(engine)  # Bad traffic is refused before the work, not after it.
    baselines = [policy.baseline(engine, recipe) for recipe in recipes]
    engine.score_all([*(b for b in baselines if isinstance(b, Recipe)), *recipes], doing)
    return [trial(engine, policy, recipe) for recipe in recipes]


def traffic_cost(scores: Scores, traffic: Mapping[str, float]) -> float:
    """Tokens per byte served."""
    return sum(
        share * scores.tallies[n].tokens / scores.tallies[n].bytes for n, share in traffic.items()
    )


def traffic_change(scores: Scores, baseline: Scores, traffic: Mapping[str, float]) -> Measure:
    now, before = (
        sum(
            share * table.resampled(s.tallies[n]) / s.tallies[n].bytes
            for n, share in traffic.items()
        )
        for s in (scores, baseline)
    )
    change = traffic_cost(scores, traffic) / max(traffic_cost(baseline, traffic), 1e-12) - 1
    return Measure(
        "traffic_cost", None, change, table.interval(np.asarray(now), np.asarray(before))
    )

"""Limits on what is measured, and whether a measurement keeps within them."""

import math
from collections.abc import Collection, Iterable
from dataclasses import KW_ONLY, dataclass, replace
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from tokenizer_lab.errors import LabError, folded, unknown_name
from tokenizer_lab.metrics.catalogue import METRICS, Metric

_SLOWEST = "In the slowest corpus, estimated."
BUDGET_METRICS = {
    "memory_mb": Metric("Memory", ",.0f", "Weights, KV cache and tokenizer file.", unit="MB"),
    "training_cost": Metric("Training cost", ",.0f", "Money for the whole run, without attention."),
    "first_token_ms": Metric("Time to first token", ",.0f", _SLOWEST, unit="ms"),
    "reply_ms": Metric("Time for a reply", ",.0f", _SLOWEST, unit="ms"),
}
OVERALL_METRICS = {
    "traffic_cost": Metric("Traffic cost", "+.1%", "Tokens for the traffic, against the baseline."),
    **BUDGET_METRICS,
}
MODEL_METRICS = {
    "bits_per_byte_change": Metric("Probe: bits per byte", "+.1%", "Against the baseline."),
    "downstream_score": Metric("Downstream score", ".4g", "Your own result on a task."),
    "downstream_gain": Metric(
        "Downstream gain", "+.4g", "Points better than the baseline on a task.", "", False
    ),
}
GATE_METRICS = METRICS | OVERALL_METRICS | MODEL_METRICS
RELATIVE_METRICS = {"change", "change_low", "change_high", "rare_worse_rate", "rare_better_rate"}
RELATIVE_METRICS |= {"traffic_cost", "bits_per_byte_change", "downstream_gain"}


class Status(StrEnum):
    """The worst comes first."""

    FAIL = "fail"
    TOO_CLOSE = "too close to call"
    NOT_MEASURED = "not measured"
    PASS = "pass"


@dataclass(frozen=True)
class Gate:
    """A limit on a metric, for one corpus or for each. Rates are fractions: 0.05 is 5%."""

    metric: str
    _: KW_ONLY
    corpus: str | None = None
    task: str | None = None
    min: float | None = None
    max: float | None = None

    def __post_init__(self) -> None:
        if self.metric not in GATE_METRICS:
            raise unknown_name("metric", self.metric, GATE_METRICS)
        bounds = [bound for bound in (self.min, self.max) if bound is not None]
        if not bounds or not all(map(math.isfinite, bounds)) or bounds != sorted(bounds):
            raise LabError(f"The gate on {self.metric} needs a max, a min, or a min below a max.")
        if self.corpus and self.metric in OVERALL_METRICS:
            raise LabError(f"{self.metric} covers all corpora. Leave out the gate's corpus.")
        if self.task and not self.metric.startswith("downstream"):
            raise LabError(f"Only downstream gates have a task. Leave it out for {self.metric}.")


DEFAULT_GATES = (
    Gate("change", max=0.05),
    Gate("unknown_rate", max=0.001),
    Gate("traffic_cost", max=0),
)


class Gap(Enum):
    """Why a measure settles nothing."""

    NO_VALUE = auto()
    SAME_AS_BASELINE = auto()
    FEW_PASSAGES = auto()
    CORPUS_OFF = auto()
    LOST_TEXT = auto()


class Measure(NamedTuple):
    metric: str
    corpus: str | None
    value: float | None
    interval: tuple[float, float] | None = None
    task: str | None = None
    gap: Gap | None = None


@dataclass(frozen=True)
class Check:
    gate: Gate
    measure: Measure

    @property
    def status(self) -> Status:
        value = self.measure.value
        if value is None or self.measure.gap:
            return Status.NOT_MEASURED
        low, high = self.measure.interval or (value, value)
        least = -math.inf if self.gate.min is None else self.gate.min
        most = math.inf if self.gate.max is None else self.gate.max
        if least <= low and high <= most:
            return Status.PASS
        return Status.FAIL if high < least or low > most else Status.TOO_CLOSE

    @property
    def passes(self) -> bool:
        return self.status is Status.PASS

    def by_value_alone(self) -> "Check":
        return replace(self, measure=self.measure._replace(interval=None, gap=None))

    def record(self) -> dict[str, object]:
        gate, measure = self.gate, self.measure
        measure = measure._replace(value=None, interval=None) if measure.gap else measure
        low, high = measure.interval or (None, None)
        about = {"metric": gate.metric, "corpus": measure.corpus, "task": measure.task}
        values = {"value": measure.value, "low": low, "high": high}
        return {**about, **values, "min": gate.min, "max": gate.max, "status": self.status.value}


def check_all(
    gates: Iterable[Gate], measures: list[Measure], absent: Collection[str] = ()
) -> list[Check]:
    """A gate on each corpus covers those where its metric has a meaning. It must cover some."""
    checks = []
    for gate in gates:
        found = [
            measure
            for measure in measures
            if measure.metric == gate.metric
            and gate.corpus in (None, measure.corpus)
            and (gate.task is None or folded(gate.task) == folded(measure.task or ""))
        ]
        gap = Gap.CORPUS_OFF if gate.corpus in absent else Gap.NO_VALUE
        if not found or gap is Gap.CORPUS_OFF:
            found = [Measure(gate.metric, gate.corpus, None, None, gate.task, gap)]
        checks += [Check(gate, measure) for measure in found]
    return checks


def against_itself(checks: Iterable[Check]) -> list[Check]:
    """A tokenizer is never worse than itself, so a relative gate has learned nothing from it."""
    return [
        replace(check, measure=check.measure._replace(gap=Gap.SAME_AS_BASELINE))
        if check.gate.metric in RELATIVE_METRICS and check.measure.gap is not Gap.CORPUS_OFF
        else check
        for check in checks
    ]


def change_limit(gates: Iterable[Gate]) -> float | None:
    """The limit on every corpus's change, which charts draw."""
    caps = [gate.max for gate in gates if gate.metric == "change" and not gate.corpus]
    return min((cap for cap in caps if cap is not None), default=None)

"""Limits on what is measured, and whether a measurement keeps within them."""

import math
from collections.abc import Container, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from tokenizer_lab.decision.gate_table import GATES, GateKind
from tokenizer_lab.errors import LabError, name_key, unknown_name
from tokenizer_lab.recipe.selection import Roster


class Gap(Enum):
    """Why a measure can't decide its check."""

    NO_VALUE = auto()
    SAME_AS_BASELINE = auto()
    FEW_PASSAGES = auto()
    CORPUS_OFF = auto()
    NO_PIVOT = auto()
    SEEN_TEXT = auto()
    UNLIKE_TEXT = auto()
    LOST_TEXT = auto()
    UNKNOWN_MODEL = auto()


class Measure(NamedTuple):
    """One value that a gate is checked against."""

    corpus: str | None
    value: float | None
    interval: tuple[float, float] | None = None
    task: str | None = None
    gap: Gap | None = None
    more_text: tuple[float, float] | None = None  # The range to expect with more training text.
    pivot: str | None = None  # The corpus that a premium is measured against.


class Status(StrEnum):
    """How a check came out. The worst comes first."""

    FAIL = "fail"
    TOO_CLOSE = "too close to call"
    NOT_MEASURED = "not measured"
    PASS = "pass"


@dataclass(frozen=True)
class Gate:
    """A limit on a metric, for each corpus or each that `corpus` selects. A rate of 0.05 is 5%."""

    metric: str
    _: KW_ONLY
    corpus: str | None = None
    task: str | None = None
    min: float | None = None
    max: float | None = None

    def __post_init__(self) -> None:
        if self.metric not in GATES:
            raise unknown_name("metric", self.metric, GATES)
        bounds = [bound for bound in (self.min, self.max) if bound is not None]
        if not bounds or not all(map(math.isfinite, bounds)) or bounds != sorted(bounds):
            raise LabError(
                f"The gate on {self.metric} needs a max, a min or both. The min can't be above "
                "the max."
            )
        if self.corpus and not self.kind.has_corpus:
            raise LabError(f"{self.metric} covers all corpora. Leave out the gate's corpus.")
        if self.task and not self.kind.has_task:
            raise LabError(
                f"Only downstream gates have a task. Leave the task out for {self.metric}."
            )

    @property
    def kind(self) -> GateKind:
        return GATES[self.metric]


DEFAULT_GATES = (
    Gate("change", max=0.05),
    Gate("unknown_rate", max=0.001),
    Gate("traffic_cost", max=0),
)
# Shrinking saves memory at the price of more tokens, so it can't lower the traffic's cost.
DEFAULT_GATES_WHEN_SHRUNK = (*DEFAULT_GATES[:2], Gate("traffic_cost", max=0.05))


@dataclass(frozen=True)
class Check:
    """A gate against one measure."""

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

    @property
    def awaits_evidence(self) -> bool:
        """Whether it waits for what a new tokenizer can't have yet, such as a probe or scores."""
        return self.status is Status.NOT_MEASURED and not self.gate.kind.follows

    @property
    def may_cross(self) -> bool:
        """Whether it passes, but its range with more text reaches past the limit."""
        return self.passes and not self.with_more_text.passes

    @property
    def with_more_text(self) -> "Check":
        """The same check, judged on the range to expect with more text where there is one."""
        ends = self.measure.more_text or self.measure.interval
        return replace(self, measure=self.measure._replace(interval=ends))

    def by_value_alone(self) -> "Check":
        return replace(self, measure=self.measure._replace(interval=None, gap=None))

    def record(self) -> dict[str, object]:
        gate = self.gate
        measure = self.measure
        if measure.gap:
            measure = Measure(measure.corpus, None, task=measure.task)
        low, high = measure.interval or (None, None)
        about = {"metric": gate.metric, "corpus": measure.corpus, "task": measure.task}
        values = {"value": measure.value, "low": low, "high": high}
        limits = {"min": gate.min, "max": gate.max, "status": self.status.value}
        low, high = measure.more_text or (None, None)
        return {**about, **values, **limits, "more_text_low": low, "more_text_high": high}


def loosest(check: Check) -> Gate:
    """The check's gate, loosened until the check passes, to three digits."""
    gate = check.gate
    measure = check.measure
    low, high = measure.interval or (measure.value or 0,) * 2
    if gate.max is not None and high > gate.max:
        gate = replace(gate, max=float(Context(3, ROUND_CEILING).create_decimal(high)))
    if gate.min is not None and low < gate.min:
        gate = replace(gate, min=float(Context(3, ROUND_FLOOR).create_decimal(low)))
    return gate


def checks_of(
    gate: Gate, measures: Iterable[Measure], roster: Roster, absent: Container[str] = ()
) -> list[Check]:
    """A check for each measure that the gate covers.

    A corpus that the gate names, but that has no measure, gets a check that is not measured.
    """
    of_task = [
        measure
        for measure in measures
        if gate.task is None or name_key(gate.task) == name_key(measure.task or "")
    ]
    checks = []
    for corpus in roster.find(gate.corpus) if gate.corpus else [None]:
        covered = [measure for measure in of_task if corpus in (None, measure.corpus)]
        gap = Gap.CORPUS_OFF if corpus in absent else Gap.NO_VALUE
        if not covered or gap is Gap.CORPUS_OFF:
            covered = [Measure(corpus, None, None, gate.task, gap)]
        checks += [Check(gate, measure) for measure in covered]
    return checks


def on_fair_text(checks: Iterable[Check], unfair: Mapping[str | None, Gap]) -> list[Check]:
    """The checks, with those on unfair held-out text marked as not measured.

    In `unfair`, the key None stands for the measures that cover all corpora.
    """
    return [
        replace(check, measure=check.measure._replace(gap=unfair[check.measure.corpus]))
        if check.measure.corpus in unfair and check.gate.kind.is_on_held_out_text
        else check
        for check in checks
    ]


def against_itself(checks: Iterable[Check]) -> list[Check]:
    """The checks of a tokenizer that is its own baseline, which no relative gate can judge."""
    return [
        replace(check, measure=check.measure._replace(gap=Gap.SAME_AS_BASELINE))
        if check.gate.kind.is_relative and check.measure.gap is not Gap.CORPUS_OFF
        else check
        for check in checks
    ]


def apart_from_cost(checks: Iterable[Check]) -> list[Check]:
    """The checks, less those on the traffic's cost."""
    return [check for check in checks if not check.gate.kind.is_on_traffic]


def worst_first(checks: Iterable[Check]) -> list[Check]:
    """The checks by status, then by gate, then the farthest past its limit."""

    def order(check: Check) -> tuple[int, bool, str, str, float]:
        gate = check.gate
        measure = check.measure
        ends = measure.more_text if check.may_cross and measure.more_text else [measure.value or 0]
        which_gate = gate.kind.metric.label, f"{measure.task, gate.min, gate.max}"
        farthest_first = min(ends) if gate.max is None else -max(ends)
        return list(Status).index(check.status), not check.may_cross, *which_gate, farthest_first

    return sorted(checks, key=order)


def worst_of_each_gate(checks: Iterable[Check]) -> list[Check]:
    """For each gate, its check that is farthest past the limit or closest to it, on this text."""
    today = (replace(check, measure=check.measure._replace(more_text=None)) for check in checks)
    worst: dict[Gate, Check] = {}
    for check in worst_first(today):
        worst.setdefault(check.gate, check)
    return list(worst.values())


def change_limit(gates: Iterable[Gate]) -> float | None:
    """The limit on every corpus's change, which charts draw."""
    caps = [gate.max for gate in gates if gate.kind.is_on_change and not gate.corpus]
    return min((cap for cap in caps if cap is not None), default=None)

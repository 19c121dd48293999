"""One share moved from 0 to 100%, and the largest and the cheapest share that pass."""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from tokenizer_lab.analysis import by_group
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.analysis.walk import Walk
from tokenizer_lab.candidates import Candidate
from tokenizer_lab.decision.gates import Check, Gap, Gate, Status, apart_from_cost
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.size_advice import size_against_baseline
from tokenizer_lab.decision.trial import Trial, trial, trials
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError, unknown_name
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.tokenizer import Caution

STEP_PERCENT = 5
SLOW_UNIT = 5  # Percent. Unigram trains too slowly to name a share more finely.
KIND_GROUPS = {"code": "all code", "language": "all languages", "domain": "all domains"}
NOISE = 0.02  # From one percent to the next, a figure can jump by this much of itself.


class Share(NamedTuple):
    percent: float
    answer: Trial


@dataclass(frozen=True)
class Sweep:
    walk: Walk
    points: dict[float, Trial]  # By percentage, in order. Each is a real retrain.
    largest: Share | None  # The largest that passes.
    within_limits: Share | None  # Where none does, the largest that fails on traffic cost alone.
    cheapest: Share  # For the traffic: among those that pass, if any does.
    untrained: list[str]
    cautions: list[Caution]
    larger_size: int | None  # The remedy, where no share will do against a larger baseline.

    @property
    def largest_passing(self) -> float | None:
        return self.largest.percent if self.largest else None

    @property
    def edge(self) -> Share | None:
        return self.largest or self.within_limits

    @property
    def first_past_the_edge(self) -> tuple[float, Check] | None:
        """The next share that was tried beyond the largest, and the check that stops it."""
        if not (edge := self.edge):
            return None
        for percent, point in self.points.items():
            if percent > edge.percent and (check := self._first_miss(point)):
                return percent, check
        return None

    @property
    def gaps(self) -> list[float]:
        """The shares that miss a limit, though a smaller and a larger share do not."""
        kept = [p for p, point in self.points.items() if not self._first_miss(point)]
        inside = [p for p in self.points if kept and self.edge and kept[0] < p < self.edge.percent]
        return [percent for percent in inside if percent not in kept]

    def _first_miss(self, point: Trial) -> Check | None:
        """The first check that stops a point. Where no share passes, traffic cost is ignored."""
        missed = [] if point.is_baseline else _blocking_checks(point, self.untrained)
        return next(iter(missed if self.largest else apart_from_cost(missed)), None)

    def records(self) -> list[dict[str, object]]:
        """A record for each step and corpus. `varied_share` is a fraction, as `share` is."""
        return [
            {
                "varied_share": percent / 100,
                **row,
                "traffic_change": point.traffic_change,
                "passes": point.passes,
            }
            for percent, point in self.points.items()
            for row in point.rows
        ]


def groups(engine: Engine) -> dict[str, list[str]]:
    """What can be swept: code, each group that is shown, each corpus, and the other kinds."""
    collection = engine.collection
    kinds = collection.roster(collection.trainable).kinds
    members = {kind: [name for name in kinds if kinds[name] == kind] for kind in KIND_GROUPS}
    code = members["code"]
    by_label = {KIND_GROUPS["code"] if len(code) > 1 else code[0]: code} if code else {}
    for group, names in sorted(collection.shown_groups.items()):
        trained = [name for name in names if name in kinds]
        if len(trained) > 1 and trained != code:
            by_label[by_group.label(group)] = trained
    by_label |= {name: [name] for name in sorted(kinds, key=lambda name: name not in code)}
    by_label |= {KIND_GROUPS[kind]: names for kind, names in members.items() if len(names) > 1}
    return {what: group for what, group in by_label.items() if len(group) < len(kinds)}


def most_moved_group(candidate: Candidate, baseline: Candidate) -> str | None:
    """The one of the `groups` whose share the candidate moved most, or else the first.

    A ready-made baseline has no mix, so the move is then counted from equal shares.
    """
    by_label = groups(candidate.engine)
    own = candidate.shares
    before = baseline.shares or candidate.engine.shares(Recipe())
    choices = [what for what in by_label if what not in KIND_GROUPS.values() or what == "all code"]

    def moved(what: str) -> tuple[float, float]:
        by = round(sum(own.get(name, 0) - before.get(name, 0) for name in by_label[what]), 6)
        return abs(by), by

    return max(choices, key=moved, default=None)


def group_of(engine: Engine, name: str) -> list[str]:
    """A corpus, or all those of a kind or a group, such as "group:Indic"."""
    return engine.collection.roster(engine.collection.trainable).members(name)


def sweep(
    engine: Engine,
    policy: Policy,
    recipe: Recipe,
    group: Collection[str],
    step: float | None = None,
    on_points: Callable[[dict[float, Trial]], None] = lambda points: None,
) -> Sweep:
    """Trials of the share of `group` from 0 to 100%. The other corpora keep their proportions.

    The largest and the cheapest share are searched for whatever the `step`, which only chooses the
    points to keep. Without a step, every point that was tried is kept. `on_points` gets the points
    as they come. No share can help a corpus without training text, so its checks are ignored.
    """
    _check_group(engine, group)
    if step is not None and not 1 <= step <= 100:
        raise LabError(f"A step of {step:g}% is impossible. Choose from 1 to 100.")
    points: dict[float, Trial] = {}
    walk = Walk.of(engine, recipe, group)
    untrained = engine.collection.untrained
    unit = 1 if recipe.traits.learns_from_counts else SLOW_UNIT

    def visit(percents: Iterable[float], doing: str) -> None:
        new = [percent for percent in percents if percent not in points]
        new_trials = trials(engine, policy, [*map(walk.at, new)], doing, searching=False)
        points.update(zip(new, new_trials, strict=True))
        on_points(dict(sorted(points.items())))

    def unmet(percent: float, at_any_cost: bool = False) -> list[Check]:
        checks = _blocking_checks(points[percent], untrained)
        return apart_from_cost(checks) if at_any_cost else checks

    def passing(at_any_cost: bool = False) -> list[float]:
        return [
            percent for percent in points if percent % unit == 0 and not unmet(percent, at_any_cost)
        ]

    def find_edge(at_any_cost: bool = False) -> None:
        """Halves each gap above the largest pass, unless a check is hopeless at both its ends."""
        edge = max(passing(at_any_cost), default=0)
        if middles := [
            (low + high) // 2 // unit * unit
            for low, high in pairwise(sorted(p for p in points if p >= edge and p % unit == 0))
            if high - low > unit
            and not _hopeless(unmet(low, at_any_cost)) & _hopeless(unmet(high, at_any_cost))
        ]:
            visit(middles, "Finding the largest share")
            find_edge(at_any_cost)

    def cheapest_so_far() -> float:
        whole = [percent for percent in points if percent % unit == 0]
        return min(passing() or whole, key=lambda percent: points[percent].traffic_change)

    def find_cheapest() -> None:
        """Halves the gaps on both sides of the cheapest share, until there are none."""
        if middles := [
            (low + high) // 2 // unit * unit
            for low, high in pairwise(sorted(p for p in points if p % unit == 0))
            if high - low > unit and cheapest_so_far() in (low, high)
        ]:
            visit(middles, "Finding the cheapest share")
            find_cheapest()

    visit({percent // unit * unit for percent in walk.first_stops}, "Retraining at each share")
    equal = 100 * sum(engine.shares(Recipe())[name] for name in group)
    shown = {0, equal, 100}
    visit(shown | {round(equal / unit) * unit}, "Retraining at each share")
    find_edge()
    if not passing():
        find_edge(at_any_cost=True)
    find_cheapest()
    shown |= {step * index for index in range(int(100 / step) + 1)} if step else set(points)
    visit(sorted(shown), "Retraining at each share")

    def keep_share(percent: float) -> Share:
        shown.add(percent)
        candidate = points[percent].candidate
        return Share(percent, trial(policy, candidate, ahead=candidate.is_quick))

    largest = keep_share(max(passing())) if passing() else None
    passing_but_for_cost = [] if largest else passing(at_any_cost=True)
    within_limits = keep_share(max(passing_but_for_cost)) if passing_but_for_cost else None
    cheapest = keep_share(cheapest_so_far())
    if (edge := largest or within_limits) and edge.percent + unit in points:
        shown.add(edge.percent + unit)
    warnings = cautions(*points[equal].comparison)
    kept = {percent: points[percent] for percent in sorted(shown)}
    larger_size = None
    if not (largest or within_limits):
        larger_size = size_against_baseline(
            trial(policy, Candidate(engine, recipe), searching=True)
        )
    return Sweep(walk, kept, largest, within_limits, cheapest, untrained, warnings, larger_size)


def share_that_holds(swept: Sweep) -> Share | None:
    """The largest share that keeps its limits with more text too, where the edge may not.

    It is sought between the edge and the baseline's share. Gates that the edge misses are ignored.
    """
    edge = swept.edge
    if not (edge and edge.answer.may_cross):
        return None
    candidate, baseline = edge.answer.comparison
    policy = edge.answer.policy
    baseline_percent = 100 * sum(baseline.shares[name] for name in swept.walk.group)
    percents = [
        percent
        for percent in swept.walk.percents
        if baseline_percent + 0.01 < percent < edge.percent
    ]
    missed_at_edge = {check.gate for check in edge.answer.unmet}
    holds = None
    while percents:
        middle = len(percents) // 2
        retrained = Candidate(candidate.engine, swept.walk.at(percents[middle]))
        attempt = trial(policy, retrained, ahead=True)
        blocking = [c for c in (*attempt.unmet, *attempt.may_cross) if c.gate not in missed_at_edge]
        if not blocking and attempt.ranges:
            holds = Share(percents[middle], attempt)
        # Toward the baseline every corpus is safer, and only the saving shrinks.
        is_too_far = any(check.gate.kind.is_on_change for check in blocking)
        percents = percents[:middle] if is_too_far else percents[middle + 1 :]
    return holds


def _blocking_checks(point: Trial, untrained: Collection[str]) -> list[Check]:
    return [c for c in point.unmet if not c.awaits_evidence and c.measure.corpus not in untrained]


def _hopeless(unmet: list[Check]) -> set[tuple[Gate, str | None]]:
    """The checks that a slightly different share would not pass either."""

    def is_near(check: Check) -> bool:
        measure = check.measure
        bounds = (check.gate.min, check.gate.max)
        if measure.gap or measure.value is None:
            return measure.gap is Gap.SAME_AS_BASELINE
        if measure.interval:
            return check.status is Status.TOO_CLOSE
        return any(
            bound is not None and math.isclose(measure.value, bound, rel_tol=NOISE)
            for bound in bounds
        )

    return {(check.gate, check.measure.corpus) for check in unmet if not is_near(check)}


def _check_group(engine: Engine, group: Collection[str]) -> None:
    trainable = engine.collection.trainable
    for name in group:
        if name not in trainable:
            raise unknown_name("corpus with training text", name, trainable)
    if len(group) == len(trainable):
        raise LabError(
            "You chose to vary every corpus, but a sweep needs one that takes the rest of the mix. "
            "Vary fewer corpora, or add a second corpus."
        )

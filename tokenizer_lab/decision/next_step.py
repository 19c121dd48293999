"""The one thing to do after a verdict. A tokenizer is proposed only after it was tried."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from tokenizer_lab.candidates import Candidate
from tokenizer_lab.decision import optimiser
from tokenizer_lab.decision.gates import Check, Gap, Gate, Status, loosest
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.sizing import size_to_shrink_to
from tokenizer_lab.decision.trial import Trial, trial
from tokenizer_lab.decision.verdict import Verdict
from tokenizer_lab.recipe import Recipe


class Action(Enum):
    SET_GATES = auto()
    SET_TRAFFIC = auto()
    PIN = auto()
    MEASURE = auto()  # The `check` has no value, or too wide an interval.
    TRAIN_ON_IT = auto()  # The `check` is of a corpus that has no training text.
    # The `proposal` keeps every limit that can be measured on it. If it is larger because no mix
    # passed at this `size`, the closest mix missed this `check`.
    USE = auto()
    LOOSEN = auto()  # The `proposal` comes closest, and passes with the `looser` gates.
    KEEP_BASELINE = auto()  # The closest tokenizer had this `size`, and missed this `check`.
    SHRINK = auto()  # To the `size`, which fits the memory.
    ADAPT = auto()  # The candidate was made for a model, and has no mix to move.
    ADD_TEXT = auto()  # Only more text can tell whether the limits would hold.
    EXPORT = auto()


@dataclass(frozen=True)
class NextStep:
    action: Action
    proposal: Trial | None = None
    check: Check | None = None
    looser: Mapping[Gate, Gate] = field(default_factory=dict)
    size: int | None = None


def next_step(verdict: Verdict, locked: Collection[str] = ()) -> NextStep:
    """What to do next. Any search for a better mix keeps the shares of the `locked` corpora."""
    current = verdict.trial
    if not current.checks:
        return NextStep(Action.SET_GATES)
    if current.passes:
        return _after_a_pass(current, locked)
    if question := _open_question(current):
        return question
    candidate = current.candidate
    if candidate.origin:
        size = None if candidate.recipe else size_to_shrink_to(current.policy, candidate)
        return NextStep(Action.SHRINK if size else Action.ADAPT, size=size)
    *smaller, closest = _attempts(verdict, locked) if candidate.live_recipe else [current]
    if not _is_acceptable(closest):
        return _when_nothing_passes(current, closest)
    if smaller and (missed := _missed(smaller[0])):
        return NextStep(Action.USE, closest, check=missed[0], size=smaller[0].candidate.size)
    return NextStep(Action.USE, closest)


def _after_a_pass(current: Trial, locked: Collection[str]) -> NextStep:
    if not current.may_cross:
        return NextStep(Action.EXPORT)
    if not current.candidate.origin and (recipe := current.candidate.live_recipe):
        answer = _search(current, recipe, locked).answer
        if answer.ranges and not (answer.may_cross or _missed(answer)):
            return NextStep(Action.USE, answer)
    return NextStep(Action.ADD_TEXT)


def _open_question(current: Trial) -> NextStep | None:
    """What the user must give or measure before any other tokenizer is worth trying."""
    policy = current.policy
    unmeasured = [check for check in current.unmet if check.status is Status.NOT_MEASURED]
    blocking = [
        check for check in unmeasured if not check.awaits_evidence and not _is_against_itself(check)
    ]
    if blocking:
        return NextStep(Action.MEASURE, check=blocking[0])
    if any(map(_is_against_itself, unmeasured)):
        return None if _knows_its_goal(policy) or _missed(current) else NextStep(Action.PIN)
    if all(
        not check.gate.kind.follows and check.status is not Status.FAIL for check in current.unmet
    ):
        return NextStep(Action.MEASURE, check=current.unmet[0])
    misses_on_traffic = any(check.gate.kind.is_on_traffic for check in current.unmet)
    if misses_on_traffic and current.candidate.live_recipe and not _knows_its_goal(policy):
        return NextStep(Action.SET_TRAFFIC)  # For equal traffic, hardly a mix beats equal shares.
    return None


def _attempts(verdict: Verdict, locked: Collection[str]) -> Iterator[Trial]:
    """The best tokenizer at each size tried. The last keeps the limits, or comes closest.

    We first change the algorithm, if text is lost, then the size, and then the mix.
    """
    current = verdict.trial
    advice = verdict.size_advice
    recipe = current.candidate.live_recipe
    assert recipe and advice
    kinds = [check.gate.kind for check in _missed(current)]
    if any(kind.is_on_lost_text for kind in kinds):
        recipe = recipe.as_bpe()
    if advice.size_to_take and any(kind.is_on_size for kind in kinds):
        recipe = recipe.at_size(advice.size_to_take)
    while True:
        changed = trial(current.policy, Candidate(current.candidate.engine, recipe), ahead=True)
        missed = _missed(changed)
        no_mix_can_help = missed and not any(check.gate.kind.follows for check in missed)
        if _is_acceptable(changed) or no_mix_can_help:
            yield changed
            return
        optimum = _search(current, recipe, locked)
        yield optimum.answer
        if not optimum.larger_size:
            return
        recipe = recipe.at_size(optimum.larger_size)


def _when_nothing_passes(current: Trial, closest: Trial) -> NextStep:
    """The last resort: the baseline if it keeps the limits, or else looser limits."""
    missed = _missed(closest)
    policy = current.policy
    untrained = current.candidate.engine.collection.untrained
    if current.candidate.live_recipe and missed:
        if all(check.measure.corpus in untrained for check in missed):
            return NextStep(Action.TRAIN_ON_IT, check=missed[0])
    elif size := size_to_shrink_to(policy, current.candidate):
        return NextStep(Action.SHRINK, size=size)
    baseline = closest if closest.is_baseline else trial(policy, closest.baseline)
    if not _missed(baseline):
        if current.candidate.live_recipe and not _knows_its_goal(policy):
            return NextStep(Action.SET_TRAFFIC)  # Equal shares win only by default so far.
        is_kept = current.is_baseline and current.candidate.is_same(baseline.candidate)
        if is_kept:
            return NextStep(Action.EXPORT, baseline)
        nearest_miss = next(iter(missed), None)
        size = closest.candidate.size
        return NextStep(Action.KEEP_BASELINE, baseline, check=nearest_miss, size=size)
    looser = _loosest_gates(missed or _missed(baseline))
    if current.is_baseline and not policy.pinned and any(gate.kind.is_relative for gate in looser):
        return NextStep(Action.PIN)  # The limits may be meant against a baseline still to come.
    loosened = trial(policy.loosened(looser), closest.candidate, ahead=True)
    return NextStep(Action.LOOSEN, loosened, looser=looser)


def _search(current: Trial, recipe: Recipe, locked: Collection[str]) -> optimiser.Optimum:
    return optimiser.optimise(current.candidate.engine, current.policy, recipe, locked=locked)


def _knows_its_goal(policy: Policy) -> bool:
    return bool(policy.has_traffic or policy.pinned)


def _is_acceptable(attempt: Trial) -> bool:
    """Whether it keeps every limit that can be measured, and not just by being the baseline."""
    return all(check.awaits_evidence and not _is_against_itself(check) for check in attempt.unmet)


def _missed(attempt: Trial) -> list[Check]:
    """The checks that it misses. A baseline's changes against itself count as zero."""
    checks = [
        check.by_value_alone() if _is_against_itself(check) else check
        for check in attempt.unmet
        if not check.awaits_evidence
    ]
    return [check for check in checks if not check.passes]


def _is_against_itself(check: Check) -> bool:
    return check.measure.gap is Gap.SAME_AS_BASELINE


def _loosest_gates(missed: list[Check]) -> dict[Gate, Gate]:
    looser: dict[Gate, Gate] = {}
    for check in missed:
        so_far = looser.get(check.gate, check.gate)
        looser[check.gate] = loosest(Check(so_far, check.measure))
    return looser

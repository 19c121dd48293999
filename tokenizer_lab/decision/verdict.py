"""Checks -> continue, retune or roll back; and the three questions that a verdict keeps apart."""

from collections.abc import Iterable
from enum import Enum, StrEnum, auto

from tokenizer_lab.decision.gates import BUDGET_METRICS, GATE_METRICS, Check, Status
from tokenizer_lab.tokenizer.caution import Concern


class Outcome(StrEnum):
    CONTINUE = "continue"
    RETUNE = "retune"
    ROLL_BACK = "roll back"


class Question(Enum):
    MIX = auto()
    SIZE = auto()
    VOCABULARY = auto()


QUESTION_OF_CONCERN = {
    Concern.SERVED_UNTRAINED: Question.MIX,
    Concern.NOTHING_HELD_OUT: Question.MIX,
    Concern.NOT_REPRODUCED: Question.MIX,
    Concern.OTHER_TEXT: Question.MIX,
    Concern.LITTLE_PROBE_TEXT: Question.MIX,
    Concern.FEW_PROBE_STEPS: Question.MIX,
    Concern.MERGES_RAN_OUT: Question.VOCABULARY,
    Concern.MEMORISED: Question.VOCABULARY,
    Concern.UNKNOWN_TOKENS: Question.VOCABULARY,
    Concern.LOST_TEXT: Question.VOCABULARY,
    Concern.DECOMPOSED: Question.VOCABULARY,
    Concern.TERMS_WITHOUT_ROOM: Question.VOCABULARY,
}


def question_of(check: Check) -> Question:
    if check.gate.metric in ("unknown_rate", "lossless"):
        return Question.VOCABULARY
    return Question.SIZE if check.gate.metric in BUDGET_METRICS else Question.MIX


def outcome(checks: list[Check]) -> Outcome | None:
    if all(check.passes for check in checks):
        return Outcome.CONTINUE if checks else None
    failed = {check.gate.metric for check in checks if check.status is Status.FAIL}
    return Outcome.ROLL_BACK if "traffic_cost" in failed and len(failed) > 1 else Outcome.RETUNE


def worst_first(checks: Iterable[Check]) -> list[Check]:
    """By status, then by gate, then the farthest past its limit."""

    def order(check: Check) -> tuple[int, str, str, float]:
        gate, value = check.gate, check.measure.value or 0
        about = GATE_METRICS[gate.metric].label, f"{check.measure.task, gate.min, gate.max}"
        return list(Status).index(check.status), *about, value if gate.max is None else -value

    return sorted(checks, key=order)


def troubled(checks: Iterable[Check]) -> list[Check]:
    return worst_first(check for check in checks if not check.passes)

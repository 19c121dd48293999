"""Every metric that a gate can limit, and all that the lab knows about gating it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from tokenizer_lab.decision import measures
from tokenizer_lab.metrics.catalogue import METRICS, Metric


class Question(Enum):
    """The three questions that a verdict keeps apart."""

    MIX = auto()
    SIZE = auto()
    VOCABULARY = auto()


class Follows(Enum):
    """What a metric moves with when the mix changes, so that a search can weigh it."""

    TOKENS = auto()  # Its corpus's.
    PREMIUM = auto()  # Its corpus's tokens, against its pivot's.
    SHARE = auto()
    TRAFFIC = auto()


@dataclass(frozen=True)
class GateKind:
    """One row of the table. A remedy may name the `{corpora}` that break the gate."""

    metric: Metric
    measure: Callable[[Any, str], Iterable[measures.Measure]] = measures.per_corpus
    question: Question = Question.MIX
    follows: Follows | None = Follows.TOKENS  # None where token counts can't settle it.
    is_relative: bool = False  # To the baseline.
    has_corpus: bool = True
    has_task: bool = False
    remedy: str = "Find the best mix, or give more of it to {corpora}."
    to_measure: str = ""  # What to do where it has no value.
    narrowed_by: str = "held-out text"  # What more of makes its interval narrower.

    @property
    def is_on_held_out_text(self) -> bool:
        on_other_things = (measures.memory, measures.downstream)
        return self.follows is not Follows.SHARE and self.measure not in on_other_things


def _overall(metric: Metric, measure: Any, remedy: str, **more: Any) -> GateKind:
    usual: dict[str, Any] = {"question": Question.SIZE, "follows": None, "has_corpus": False}
    return GateKind(metric, measure, remedy=remedy, **usual | more)


def _changed(*names: str, **changes: Any) -> dict[str, GateKind]:
    return {name: replace(GateKind(METRICS[name]), **changes) for name in names}


_SLOWEST = "The estimated wait in the slowest corpus."
_FASTER = "Give {corpora} a larger share, or use a faster model."
GATES = {
    **_changed(*METRICS),
    **_changed("change", "change_low", "change_high", is_relative=True),
    **_changed("rare_worse_rate", "rare_better_rate", is_relative=True),
    **_changed("premium", follows=Follows.PREMIUM),
    **_changed("share", "repetition", follows=Follows.SHARE),
    **_changed(
        "unknown_rate",
        "lossless",
        question=Question.VOCABULARY,
        remedy="Use byte-level BPE, which loses no text, or a larger vocabulary.",
    ),
    "traffic_cost": _overall(
        Metric("Traffic cost", "+.1%", "Tokens for the traffic, against the baseline."),
        measures.of_traffic,
        "Find the best mix, which moves it toward the traffic.",
        question=Question.MIX,
        follows=Follows.TRAFFIC,
        is_relative=True,
    ),
    "memory_mb": _overall(
        Metric("Memory", ",.0f", "What the model takes while it runs, estimated.", unit="MB"),
        measures.memory,
        "Use a smaller model, or raise the memory limit.",
    ),
    "training_cost": _overall(
        Metric("Training cost", ",.0f", "Money for the whole run, without attention."),
        measures.training_cost,
        "Lower the traffic cost, or raise the limit.",
        follows=Follows.TRAFFIC,
        to_measure="Give the price of a GPU hour in the budget.",
    ),
    "first_token_ms": _overall(
        Metric("Time to first token", ",.0f", _SLOWEST, unit="ms"), measures.waiting, _FASTER
    ),
    "reply_ms": _overall(
        Metric("Time for a reply", ",.0f", _SLOWEST, unit="ms"), measures.waiting, _FASTER
    ),
    "bits_per_byte_change": GateKind(
        Metric("Probe: bits per byte", "+.1%", "Against the baseline."),
        measures.probed,
        follows=None,
        is_relative=True,
        to_measure="Run the probe on this tokenizer and the baseline.",
        narrowed_by="seeds",
    ),
    "downstream_score": GateKind(
        Metric("Downstream score", ".4g", "Your own result on a task."),
        measures.downstream,
        follows=None,
        has_task=True,
        to_measure="Import downstream scores for this candidate.",
    ),
    "downstream_gain": GateKind(
        Metric("Downstream gain", "+.4g", "Points better than the baseline on a task.", "", False),
        measures.downstream,
        follows=None,
        is_relative=True,
        has_task=True,
        to_measure="Import downstream scores for this candidate and the baseline.",
    ),
}

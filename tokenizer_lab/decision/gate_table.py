"""Every metric that a gate can limit, and all that the lab knows about gating it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from tokenizer_lab.decision import measures
from tokenizer_lab.metrics.catalogue import METRICS, Metric


class Follows(Enum):
    """What a metric moves with when the mix changes, so that a search can weigh it."""

    TOKENS = auto()  # Its corpus's.
    PREMIUM = auto()  # Its corpus's tokens, against its pivot's.
    SHARE = auto()
    TRAFFIC = auto()


@dataclass(frozen=True)
class GateKind:
    """One row of the table."""

    metric: Metric
    measure: Callable[[Any, str], Iterable[measures.Measure]] = measures.per_corpus
    follows: Follows | None = Follows.TOKENS  # None where token counts can't settle it.
    is_relative: bool = False  # To the baseline.
    is_on_size: bool = False  # Whether the vocabulary's size decides it more than the mix does.
    is_on_lost_text: bool = False  # Byte-level BPE passes these whatever its mix.
    has_corpus: bool = True
    has_task: bool = False
    to_measure: str = ""  # What to do where it has no value.
    narrowed_by: str = "held-out text"  # What to add for a narrower interval.

    @property
    def is_on_held_out_text(self) -> bool:
        on_other_things = (measures.memory, measures.downstream)
        return self.follows is not Follows.SHARE and self.measure not in on_other_things


def _on_size(metric: Metric, measure: Any, **more: Any) -> GateKind:
    usual: dict[str, Any] = {"is_on_size": True, "follows": None, "has_corpus": False}
    return GateKind(metric, measure, **usual | more)


def _changed(*names: str, **changes: Any) -> dict[str, GateKind]:
    return {name: replace(GateKind(METRICS[name]), **changes) for name in names}


_SLOWEST = "The estimated wait in the slowest corpus."
GATES = {
    **_changed(*METRICS),
    **_changed("change", "change_low", "change_high", is_relative=True),
    **_changed("rare_worse_rate", "rare_better_rate", is_relative=True),
    **_changed("premium", follows=Follows.PREMIUM),
    **_changed("share", "repetition", follows=Follows.SHARE),
    **_changed("unknown_rate", "lossless", is_on_lost_text=True),
    "traffic_cost": GateKind(
        Metric("Traffic cost", "+.1%", "Tokens for the traffic, against the baseline."),
        measures.of_traffic,
        follows=Follows.TRAFFIC,
        has_corpus=False,
        is_relative=True,
    ),
    "memory_mb": _on_size(
        Metric("Memory", ",.0f", "What the model takes while it runs, estimated.", unit="MB"),
        measures.memory,
    ),
    "training_cost": _on_size(
        Metric("Training cost", ",.0f", "Money for the whole run, without attention."),
        measures.training_cost,
        follows=Follows.TRAFFIC,
        to_measure="Give the price of a GPU hour in the budget.",
    ),
    "first_token_ms": _on_size(
        Metric("Time to first token", ",.0f", _SLOWEST, unit="ms"), measures.waiting
    ),
    "reply_ms": _on_size(Metric("Time for a reply", ",.0f", _SLOWEST, unit="ms"), measures.waiting),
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

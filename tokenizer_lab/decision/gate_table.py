"""Every metric that a gate can limit, and all that the lab knows about gating it."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from tokenizer_lab.metrics.catalogue import METRICS, Metric


class Source(Enum):
    """Where a metric's values come from. `measures.py` has a function for each."""

    ROW = auto()  # A column of each corpus's row.
    CHANGE = auto()  # The column "change", with its interval and its range.
    END_OF_CHANGE = auto()
    PREMIUM = auto()
    TRAFFIC = auto()
    MEMORY = auto()
    TRAINING = auto()
    LATENCY = auto()
    PROBE = auto()
    DOWNSTREAM = auto()


class Follows(Enum):
    """What a metric moves with when the mix changes, so that a search can weigh it."""

    TOKENS = auto()  # Its corpus's tokens.
    PREMIUM = auto()  # Its corpus's tokens, against its pivot's.
    SHARE = auto()
    TRAFFIC = auto()


@dataclass(frozen=True)
class GateKind:
    """One row of the table."""

    metric: Metric
    source: Source = Source.ROW
    follows: Follows | None = Follows.TOKENS  # None where token counts can't settle it.
    is_relative: bool = False  # Whether it is measured against the baseline.
    is_on_size: bool = False  # Whether the vocabulary's size decides it more than the mix does.
    is_on_lost_text: bool = False  # Byte-level BPE passes these whatever its mix.
    is_times_natural: bool = False  # Its limit is on the share ÷ the natural share.
    has_corpus: bool = True
    has_task: bool = False
    to_measure: str = ""  # What to do where it has no value.
    narrowed_by: str = "held-out text"  # What to add for a narrower interval.

    @property
    def is_on_held_out_text(self) -> bool:
        on_other_things = (Source.MEMORY, Source.DOWNSTREAM)
        return self.follows is not Follows.SHARE and self.source not in on_other_things

    @property
    def is_on_change(self) -> bool:
        """Whether it limits a corpus's change in tokens."""
        return self.source is Source.CHANGE

    @property
    def is_on_traffic(self) -> bool:
        return self.source is Source.TRAFFIC

    @property
    def is_on_memory(self) -> bool:
        return self.source is Source.MEMORY


def _on_size(metric: Metric, source: Source, **more: Any) -> GateKind:
    usual: dict[str, Any] = {"is_on_size": True, "follows": None, "has_corpus": False}
    return GateKind(metric, source, **usual | more)


def _kinds_with(*names: str, **changes: Any) -> dict[str, GateKind]:
    return {name: replace(GateKind(METRICS[name]), **changes) for name in names}


_SLOWEST = "The model's estimated latency on the slowest corpus that has traffic."
GATES = {
    **_kinds_with(*METRICS),
    **_kinds_with("change", source=Source.CHANGE, is_relative=True),
    **_kinds_with("change_low", "change_high", source=Source.END_OF_CHANGE, is_relative=True),
    **_kinds_with("rare_worse_rate", "rare_better_rate", is_relative=True),
    **_kinds_with("premium", source=Source.PREMIUM, follows=Follows.PREMIUM),
    **_kinds_with("share", follows=Follows.SHARE),
    **_kinds_with("repetition", follows=Follows.SHARE, is_times_natural=True),
    **_kinds_with("unknown_rate", "lossless", is_on_lost_text=True),
    "traffic_cost": GateKind(
        Metric("Traffic cost", "+.1%", "Tokens for the traffic, against the baseline."),
        Source.TRAFFIC,
        follows=Follows.TRAFFIC,
        has_corpus=False,
        is_relative=True,
    ),
    "memory_mb": _on_size(
        Metric("Memory", ",.0f", "The estimated memory of the running model.", unit="MB"),
        Source.MEMORY,
    ),
    "training_cost": _on_size(
        Metric(
            "Training cost",
            ",.0f",
            "Money for the whole training run, leaving out attention's FLOPs.",
        ),
        Source.TRAINING,
        follows=Follows.TRAFFIC,
        to_measure="Give the price of a GPU hour in the budget.",
    ),
    "first_token_ms": _on_size(
        Metric("Time to first token", ",.0f", _SLOWEST, unit="ms"), Source.LATENCY
    ),
    "reply_ms": _on_size(Metric("Time for a reply", ",.0f", _SLOWEST, unit="ms"), Source.LATENCY),
    "bits_per_byte_change": GateKind(
        Metric(
            "Probe: bits per byte",
            "+.1%",
            "The change in the probe's bits per byte, against the baseline.",
        ),
        Source.PROBE,
        follows=None,
        is_relative=True,
        to_measure="Run the probe on this tokenizer and the baseline.",
        narrowed_by="seeds",
    ),
    "downstream_score": GateKind(
        Metric("Downstream score", ".4g", "Your own result on a task."),
        Source.DOWNSTREAM,
        follows=None,
        has_task=True,
        to_measure="Import downstream scores for this candidate.",
    ),
    "downstream_gain": GateKind(
        Metric(
            "Downstream gain", "+.4g", "How far a task's score beats the baseline's.", "", False
        ),
        Source.DOWNSTREAM,
        follows=None,
        is_relative=True,
        has_task=True,
        to_measure="Import downstream scores for this candidate and the baseline.",
    ),
}

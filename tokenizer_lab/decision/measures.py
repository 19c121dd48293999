"""How each kind of gate is measured. `gate_table.py` says which of these serves which metric."""

from collections.abc import Iterable, Iterator, Mapping
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from tokenizer_lab.analysis.more_text import Range
from tokenizer_lab.candidates import Comparison
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.decision import latency
from tokenizer_lab.metrics import table
from tokenizer_lab.metrics.intervals import Pair, interval
from tokenizer_lab.metrics.tally import Scores
from tokenizer_lab.recipe.mix import Shares
from tokenizer_lab.recipe.selection import is_removed

if TYPE_CHECKING:
    from tokenizer_lab.decision.trial import Trial


class Gap(Enum):
    """Why a measure settles nothing."""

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
    pivot: str | None = None  # What a premium is against.


def per_corpus(trial: "Trial", metric: str) -> Iterator[Measure]:
    """A column of the rows, for each corpus where it has a meaning.

    A corpus that the tokenizer was trained on does not escape a gate by being taken away.
    """
    candidate = trial.candidate
    yield from in_rows(trial.rows, metric, candidate.engine.collection, trial.ranges)
    for name in [*candidate.off_corpora, *filter(is_removed, candidate.lost_corpora)]:
        yield Measure(name, None, gap=Gap.CORPUS_OFF)


def in_rows(
    rows: Iterable[table.Row], metric: str, collection: Collection, ranges: Mapping[str, Range]
) -> Iterator[Measure]:
    for row in rows:
        name, value = row["corpus"], table.value(row, metric)
        low, high = row["change_low"], row["change_high"]
        ends = None if low is None or high is None else (low, high)
        if metric.startswith("change") and not ends:
            yield Measure(name, value, gap=Gap.FEW_PASSAGES)
        elif metric == "change":
            yield Measure(name, value, ends, more_text=ranges.get(name))
        elif value is not None:
            yield Measure(name, float(value), pivot=row["pivot"] if metric == "premium" else None)
        elif metric == "premium" and name in collection.without_pivot:
            yield Measure(name, None, gap=Gap.NO_PIVOT)
        elif metric == "premium" and name in (*collection.pivots, *collection.unaligned):
            yield Measure(name, None, gap=Gap.NO_VALUE)


def of_traffic(trial: "Trial", _: str) -> Iterator[Measure]:
    yield trial.traffic


def memory(trial: "Trial", _: str) -> Iterator[Measure]:
    yield _of_model(trial, trial.memory_mb)


def training_cost(trial: "Trial", _: str) -> Iterator[Measure]:
    size = trial.candidate.scores.vocab_size
    yield _of_model(trial, trial.policy.budget.training(size, 1 + trial.traffic_change).money)


def _of_model(trial: "Trial", value: float | None) -> Measure:
    return (
        Measure(None, None, gap=Gap.UNKNOWN_MODEL) if trial.policy.lacking else Measure(None, value)
    )


def waiting(trial: "Trial", metric: str) -> Iterator[Measure]:
    """The time in the slowest corpus that has traffic."""
    served = [name for name, share in trial.traffic_shares.items() if share]
    slowest = latency.slowest(trial.candidate, trial.policy.budget, served, metric)
    yield Measure(slowest["corpus"], table.value(slowest, metric))


def probed(trial: "Trial", _: str) -> Iterator[Measure]:
    for row in trial.probe_rows():
        low, high = row["bits_per_byte_change_low"], row["bits_per_byte_change_high"]
        ends, gap = (None, Gap.LOST_TEXT) if low is None or high is None else ((low, high), None)
        yield Measure(row["corpus"], row["bits_per_byte_change"], ends, gap=gap)


def downstream(trial: "Trial", metric: str) -> Iterator[Measure]:
    for each in trial.downstream_rows():
        value = each.gain if metric == "downstream_gain" else each.score
        yield Measure(each.corpus, value, task=each.task)


def traffic_cost(scores: Scores, traffic: Shares) -> float:
    """Tokens per byte served."""
    tallies = scores.tallies
    return sum(
        share * tallies[name].tokens / tallies[name].bytes for name, share in traffic.items()
    )


def traffic_change(comparison: Comparison, traffic: Shares) -> Measure:
    """The change in traffic cost against the baseline, with its interval."""
    now, before = (each.scores for each in comparison)
    pivots, samples = comparison.candidate.engine.collection.pivots, dict[str, list[Pair]]()
    for name, share in traffic.items():
        if share:
            pair = Pair(now.tallies[name], before.tallies[name], share)
            samples.setdefault(pivots.get(name, name), []).append(pair)
    change = traffic_cost(now, traffic) / max(traffic_cost(before, traffic), 1e-12) - 1
    ends = interval(list(samples.values()))
    return Measure(None, change, ends, gap=None if ends else Gap.FEW_PASSAGES)

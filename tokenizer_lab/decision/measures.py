"""How each kind of gate is measured. `gate_table.py` says which of these serves which metric."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from tokenizer_lab.analysis.more_text import Range
from tokenizer_lab.candidates import Candidate, Comparison
from tokenizer_lab.candidates.comparison import equal_shares
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.decision import latency
from tokenizer_lab.decision.downstream import Slice, slices
from tokenizer_lab.decision.gate_table import GATES, Source
from tokenizer_lab.decision.gates import Gap, Measure
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.metrics import table
from tokenizer_lab.metrics.intervals import Pair, interval
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.metrics.tally import Scores
from tokenizer_lab.probe import results
from tokenizer_lab.probe.runs import ProbeSettings, longest_stored
from tokenizer_lab.recipe.mix import Shares
from tokenizer_lab.recipe.selection import is_removed


@dataclass(frozen=True)
class Measured:
    """A candidate against its baseline, with all that a gate can be checked against."""

    comparison: Comparison
    policy: Policy  # For the candidate's own model, if it has one.
    is_baseline: bool
    rows: list[Row]
    traffic: Measure
    traffic_shares: Shares
    ranges: Mapping[str, Range]  # Each corpus's change with more text, if the trial looked ahead.

    @property
    def candidate(self) -> Candidate:
        return self.comparison.candidate

    @property
    def baseline(self) -> Candidate:
        return self.comparison.baseline

    @property
    def traffic_change(self) -> float:
        return self.traffic.value or 0.0

    @property
    def memory_mb(self) -> float:
        size = self.candidate.scores.vocab_size
        file_bytes = self.candidate.file_bytes
        return self.policy.budget.memory_mb(size, file_bytes)

    def probe_rows(self) -> list[results.ProbeRow]:
        return results.stored_rows(self.comparison, self.probe_settings(), self.policy.probe_runs)

    def probe_settings(self) -> ProbeSettings:
        return longest_stored(self.comparison, self.policy.probe, self.policy.probe_runs)

    def downstream_rows(self) -> list[Slice]:
        equal = equal_shares(self.candidate)
        ours, before = (self.policy.scores_of(side, equal) for side in self.comparison)
        return slices(ours, before, {row["corpus"]: row["change"] for row in self.rows})


def measures_of(measured: Measured, metric: str) -> Iterator[Measure]:
    """The values that a gate on this metric is checked against."""
    return _BY_SOURCE[GATES[metric].source](measured, metric)


def per_corpus(measured: Measured, metric: str) -> Iterator[Measure]:
    """A column of the rows, for each corpus where it has a meaning.

    A corpus that the tokenizer was trained on can't escape a gate by being switched off or removed.
    """
    candidate = measured.candidate
    yield from in_rows(measured.rows, metric, candidate.engine.collection, measured.ranges)
    for name in [*candidate.off_corpora, *filter(is_removed, candidate.lost_corpora)]:
        yield Measure(name, None, gap=Gap.CORPUS_OFF)


def in_rows(
    rows: Iterable[table.Row], metric: str, collection: Collection, ranges: Mapping[str, Range]
) -> Iterator[Measure]:
    source = GATES[metric].source
    for row in rows:
        name = row["corpus"]
        value = table.value(row, metric)
        low = row["change_low"]
        high = row["change_high"]
        ends = None if low is None or high is None else (low, high)
        if source in (Source.CHANGE, Source.END_OF_CHANGE) and not ends:
            yield Measure(name, value, gap=Gap.FEW_PASSAGES)
        elif source is Source.CHANGE:
            yield Measure(name, value, ends, more_text=ranges.get(name))
        elif value is not None:
            pivot = row["pivot"] if source is Source.PREMIUM else None
            yield Measure(name, float(value), pivot=pivot)
        elif source is Source.PREMIUM and name in collection.without_pivot:
            yield Measure(name, None, gap=Gap.NO_PIVOT)
        elif source is Source.PREMIUM and name in (*collection.pivots, *collection.unaligned):
            yield Measure(name, None, gap=Gap.NO_VALUE)


def of_traffic(measured: Measured, _: str) -> Iterator[Measure]:
    yield measured.traffic


def memory(measured: Measured, _: str) -> Iterator[Measure]:
    yield _if_model_is_known(measured, measured.memory_mb)


def training_cost(measured: Measured, _: str) -> Iterator[Measure]:
    size = measured.candidate.scores.vocab_size
    training = measured.policy.budget.training(size, 1 + measured.traffic_change)
    yield _if_model_is_known(measured, training.money)


def _if_model_is_known(measured: Measured, value: float | None) -> Measure:
    if measured.policy.missing_values:
        return Measure(None, None, gap=Gap.UNKNOWN_MODEL)
    return Measure(None, value)


def waiting_time(measured: Measured, metric: str) -> Iterator[Measure]:
    """The time in the slowest corpus that has traffic."""
    served = [name for name, share in measured.traffic_shares.items() if share]
    slowest = latency.slowest(measured.candidate, measured.policy.budget, served, metric)
    yield Measure(slowest["corpus"], table.value(slowest, metric))


def probe_effects(measured: Measured, _: str) -> Iterator[Measure]:
    for row in measured.probe_rows():
        low = row["bits_per_byte_change_low"]
        high = row["bits_per_byte_change_high"]
        ends = None if low is None or high is None else (low, high)
        gap = None if ends else Gap.LOST_TEXT
        yield Measure(row["corpus"], row["bits_per_byte_change"], ends, gap=gap)


def downstream(measured: Measured, metric: str) -> Iterator[Measure]:
    for each in measured.downstream_rows():
        value = each.gain if GATES[metric].is_relative else each.score
        yield Measure(each.corpus, value, task=each.task)


_BY_SOURCE = {
    **dict.fromkeys((Source.ROW, Source.CHANGE, Source.END_OF_CHANGE, Source.PREMIUM), per_corpus),
    Source.TRAFFIC: of_traffic,
    Source.MEMORY: memory,
    Source.TRAINING: training_cost,
    Source.LATENCY: waiting_time,
    Source.PROBE: probe_effects,
    Source.DOWNSTREAM: downstream,
}


def traffic_cost(scores: Scores, traffic: Shares) -> float:
    """Tokens per byte served."""
    tallies = scores.tallies
    return sum(
        share * tallies[name].tokens / tallies[name].bytes for name, share in traffic.items()
    )


def traffic_change(comparison: Comparison, traffic: Shares) -> Measure:
    """The change in traffic cost against the baseline, with its interval."""
    now, before = (each.scores for each in comparison)
    pivots = comparison.candidate.engine.collection.pivots
    samples = dict[str, list[Pair]]()
    for name, share in traffic.items():
        if share:
            pair = Pair(now.tallies[name], before.tallies[name], share)
            samples.setdefault(pivots.get(name, name), []).append(pair)
    change = traffic_cost(now, traffic) / max(traffic_cost(before, traffic), 1e-12) - 1
    ends = interval(list(samples.values()))
    return Measure(None, change, ends, gap=None if ends else Gap.FEW_PASSAGES)

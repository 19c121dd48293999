"""The one size to take: the cheapest to train or, on a device, the one with the fastest reply."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tokenizer_lab.analysis import more_text
from tokenizer_lab.analysis.cautions import memorised
from tokenizer_lab.candidates import Candidate
from tokenizer_lab.decision import latency
from tokenizer_lab.decision.gates import Check, Gate, Status
from tokenizer_lab.decision.measures import traffic_cost
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.sizing import round_size_within
from tokenizer_lab.decision.trial import Trial, trial

USUAL_SIZES = [2**power for power in range(10, 19)]
AS_GOOD = 0.02  # A size is as good as the best while it costs at most this much more.
_DOING = "Retraining at other sizes"
_SIZES = np.geomspace(256, 4e6, 20_000)


class SizeRow(NamedTuple):
    vocab_size: int
    reached_size: int  # Less than `vocab_size` where merges run out.
    traffic_cost: float  # Tokens per byte served.
    training_flops: float
    reply_ms: float  # The model's part, in the slowest corpus that has traffic.
    memory_mb: float
    fits_memory: bool
    needed_bytes: int  # The training text needed to judge this size, and at least today's.
    enough_text: bool
    recommended: bool = False


@dataclass(frozen=True)
class SizeAdvice:
    rows: list[SizeRow]
    current: SizeRow
    best: SizeRow | None  # Even if the text is too little. None where no size fits the memory.
    size_to_take: int | None  # The best size, where it mends a limit or is known to be cheaper.
    is_right: bool  # Whether the current size is as good as the best, on enough text.
    extra_cost: float  # Of the current size against the best: 0.02 is 2% more.
    unmet: list[Check]  # The limits that not even the best size keeps.
    is_held_back: bool  # Whether a limit rules out a size that is cheaper than the best.
    judged_size: int  # The size that `bytes_to_add` is about.
    bytes_to_add: dict[str, int]  # For each corpus that has too little text.
    policy: Policy
    law_size: int


def size_advice(own_trial: Trial) -> SizeAdvice:
    """Weighs the usual sizes, and the largest that fits, for a candidate with a live recipe."""
    sizes = _Sizes(own_trial)
    rows = sizes.rows()
    current = sizes.row(own_trial.candidate.size)
    best = sizes.best_of(rows)
    if best and sizes.unmet(best) and not sizes.unmet(current):
        best = current
    extra_cost = sizes.cost(current) / sizes.cost(best) - 1 if best else 0.0
    is_as_good = bool(best) and extra_cost <= AS_GOOD and not sizes.unmet(current)

    size_to_take = None
    if best and not is_as_good and best.vocab_size != current.vocab_size:
        mended_gates = {c.gate for c in sizes.unmet(current)} - {c.gate for c in sizes.unmet(best)}
        # Too little text flatters a smaller size, so a saving counts only with enough for both.
        both_have_enough_text = best.enough_text and current.enough_text
        is_cheaper = both_have_enough_text and not sizes.unmet(best)
        is_closer = best.vocab_size > current.vocab_size and sizes.unmet(current)
        size_to_take = best.vocab_size if mended_gates or is_cheaper or is_closer else None

    judged_size = size_to_take or current.vocab_size
    if best and not (is_as_good or size_to_take):
        judged_size = max(current.vocab_size, best.vocab_size)
    budget = own_trial.policy.budget
    return SizeAdvice(
        [row._replace(recommended=row is best) for row in rows],
        current,
        best,
        size_to_take,
        is_right=is_as_good and current.enough_text,
        extra_cost=extra_cost,
        unmet=sizes.unmet(best) if best else [],
        is_held_back=bool(best and sizes.is_held_back(best, rows)),
        judged_size=judged_size,
        bytes_to_add=sizes.bytes_to_add(judged_size),
        policy=own_trial.policy,
        # At the FLOPs of the body alone, so that the answer does not move with the size.
        law_size=best_size(budget.body_millions, budget.width, budget.training(0, 1).flops),
    )


def size_against_baseline(own_trial: Trial) -> int | None:
    """The advised size, if both it and the pinned baseline are larger than the candidate."""
    candidate, baseline = own_trial.comparison
    if not (candidate.live_recipe and own_trial.policy.pinned and baseline.size > candidate.size):
        return None
    size = size_advice(own_trial).size_to_take
    return size if size and size > candidate.size else None


class _Sizes:
    """A trial's recipe at other sizes."""

    def __init__(self, own_trial: Trial) -> None:
        assert own_trial.candidate.live_recipe
        self.own_trial = own_trial
        self.policy = own_trial.policy
        self.engine = own_trial.candidate.engine
        self.recipe = own_trial.candidate.live_recipe
        self._supported_sizes = more_text.supported_sizes(self.engine, self.recipe, USUAL_SIZES[-1])
        self._baseline_cost = max(
            traffic_cost(own_trial.baseline.scores, own_trial.traffic_shares), 1e-12
        )
        self._unmet: dict[int, list[Check]] = {}

    def at(self, size: int) -> Candidate:
        return Candidate(self.engine, self.recipe.at_size(size))

    def cost(self, row: SizeRow) -> float:
        return row.reply_ms if self.policy.is_on_device else row.training_flops

    def best_of(self, rows: list[SizeRow]) -> SizeRow | None:
        """The cheapest size that keeps the limits, or one about as cheap that has enough text."""
        within_memory = [row for row in rows if row.fits_memory]
        reachable = [row for row in within_memory if row.reached_size == row.vocab_size]
        if not reachable:
            reachable = within_memory[:1]
        by_cost = sorted(reachable, key=self.cost)
        cheapest = next((row for row in by_cost if not self.unmet(row)), None)
        if not cheapest:  # The largest comes closest to a larger baseline.
            return min(reversed(reachable), key=self._gates_missed, default=None)
        as_good = (r for r in by_cost if self.cost(r) <= (1 + AS_GOOD) * self.cost(cheapest))
        return next((row for row in as_good if row.enough_text and not self.unmet(row)), cheapest)

    def is_held_back(self, best: SizeRow, rows: list[SizeRow]) -> bool:
        cheaper = (row for row in rows if self.cost(row) < self.cost(best))
        return any(not row.fits_memory or self.unmet(row) for row in cheaper)

    def rows(self) -> list[SizeRow]:
        """The usual sizes, and the largest round one within the memory limit."""
        rows = self._usual_rows()
        if first_too_large := next((row for row in rows if not row.fits_memory), None):
            file_bytes_per_slot = (
                self.at(first_too_large.vocab_size).file_bytes / first_too_large.reached_size
            )
            largest = round_size_within(self.policy, file_bytes_per_slot)
            if largest >= self.recipe.smallest_size and largest not in USUAL_SIZES:
                rows = sorted([*rows, self.row(largest)])
        return rows

    def row(self, size: int) -> SizeRow:
        sized = self.at(size)
        budget = self.policy.budget
        limit = self.policy.memory_limit
        traffic = self.own_trial.traffic_shares
        cost = traffic_cost(sized.scores, traffic)
        memory = budget.memory_mb(size, sized.file_bytes)
        most_tokens = max(t for name, t in latency.content_tokens(sized).items() if traffic[name])
        lacking = self.bytes_to_add(size)
        return SizeRow(
            size,
            sized.scores.vocab_size,
            cost,
            budget.training(size, cost / self._baseline_cost).flops,
            budget.waits_ms(most_tokens)[1],
            memory,
            fits_memory=limit is None or memory <= limit,
            needed_bytes=self.engine.training_text.total_bytes + sum(lacking.values()),
            enough_text=not lacking,
        )

    def bytes_to_add(self, size: int) -> dict[str, int]:
        """The bytes to add to each corpus. A memorised one needs at least twice its text."""
        supported = self._supported_sizes.copy()
        for name in memorised(self.at(size)):
            supported[name] = min(supported[name], size / 2)
        return more_text.bytes_to_add(self.engine, supported, size)

    def unmet(self, row: SizeRow) -> list[Check]:
        """The checks that are unmet at this size, among the gates that the size decides."""
        size = row.vocab_size
        if size not in self._unmet:
            gates = [gate for gate in self.policy.gates if self._is_decided_by(size, gate)]
            policy = replace(self.policy, gates=gates)
            checks = trial(policy, self.at(size)).unmet if policy.all_gates else []
            self._unmet[size] = [c for c in checks if c.status is not Status.NOT_MEASURED]
        return self._unmet[size]

    def _is_decided_by(self, size: int, gate: Gate) -> bool:
        """Whether the size decides this gate.

        Below the size of a pinned baseline, that includes every gate that is relative to it.
        """
        is_smaller = bool(self.policy.pinned) and size < self.own_trial.baseline.scores.vocab_size
        return gate.kind.is_on_size or (is_smaller and gate.kind.is_relative)

    def _gates_missed(self, row: SizeRow) -> tuple[int, int]:
        gates = {check.gate for check in self.unmet(row)}
        return sum(gate.kind.is_on_size for gate in gates), len(gates)

    def _usual_rows(self) -> list[SizeRow]:
        """All the usual sizes or, where each size needs a retrain, those on the way to the best.

        The search starts at the default size, so its answer does not depend on the current size.
        """
        usual = [size for size in USUAL_SIZES if size >= self.recipe.smallest_size]
        if self.recipe.traits.every_size_from_one_run or len(usual) < 2:
            return list(map(self.row, usual))
        low = min(bisect_left(usual, self.engine.default_size), len(usual) - 2)
        self.engine.score_all([self.recipe.at_size(s) for s in usual[low : low + 2]], _DOING)
        rows = list(map(self.row, usual[low : low + 2]))

        def is_worth_going_on(last: SizeRow, before: SizeRow) -> bool:
            return self.cost(last) < self.cost(before) or bool(self.unmet(last))

        for size in usual[low + 2 :]:
            last = rows[-1]
            can_grow = last.fits_memory and last.reached_size == last.vocab_size
            if not (can_grow and is_worth_going_on(last, rows[-2])):
                break
            rows.append(self.row(size))
        for size in reversed(usual[:low]):
            smallest = rows[0]
            is_usable = smallest.fits_memory and smallest.enough_text
            if is_usable and not is_worth_going_on(smallest, rows[1]):
                break
            rows.insert(0, self.row(size))
        return rows


def best_size(body_millions: float, width: int, flops: float) -> int:
    """The size with the lowest loss by the law of Tao et al. (2024), fitted on English."""
    # A larger vocabulary leaves FLOPs for fewer tokens.
    vocabulary_millions = _SIZES * width / 1e6
    tokens_billions = flops / (6e15 * (body_millions + vocabulary_millions))
    # The law's other two terms don't depend on the size.
    loss = 0.195842 / vocabulary_millions**0.670737 + 2.124112 / tokens_billions**0.446606
    return round(_SIZES[loss.argmin()])

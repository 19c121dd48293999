"""The one size to take: the cheapest to train or, on a device, the one with the fastest reply."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tokenizer_lab.analysis import more_text
from tokenizer_lab.candidates import Candidate
from tokenizer_lab.decision import latency
from tokenizer_lab.decision.gate_table import Question
from tokenizer_lab.decision.gates import Check
from tokenizer_lab.decision.measures import Measure, traffic_cost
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
    needed_bytes: int  # Of training text, to judge this size.
    enough_text: bool
    recommended: bool = False


@dataclass(frozen=True)
class SizeAdvice:
    rows: list[SizeRow]
    current: SizeRow
    best: SizeRow | None  # On this text, however little. None where no size fits the memory.
    answer: SizeRow | None  # Taking it settles the question. None where no size would.
    stopgap: SizeRow | None  # Without an answer, one that at least mends a gate.
    is_right: bool
    extra_cost: float  # Of the current size against the best: 0.02 is 2% more.
    unmet: list[Check]  # The limits that not even the best size keeps.
    outsized_by: int | None  # The baseline's size, if that is what rules out smaller ones.
    policy: Policy
    law_size: int
    text_bytes: int

    @property
    def size_to_take(self) -> int | None:
        taken = None if self.is_right else self.answer or self.stopgap
        return taken.vocab_size if taken else None


def size_advice(tried: Trial) -> SizeAdvice:
    """Weighs the usual sizes, and the largest that fits, for a candidate with a live recipe."""
    sizes, policy = _Sizes(tried), tried.policy
    rows, cost = sizes.usual_rows(), sizes.cost
    if over := next((row for row in rows if not row.fits_memory), None):
        per_slot = sizes.at(over.vocab_size).file_bytes / over.reached_size
        largest = round_size_within(policy, per_slot)
        if largest >= sizes.recipe.smallest_size and largest not in USUAL_SIZES:
            rows = sorted([*rows, sizes.row(largest)])
    current = sizes.row(tried.candidate.size)

    def cheapest(among: list[SizeRow]) -> SizeRow | None:
        filled = [row for row in among if row.reached_size == row.vocab_size]
        return min(filled or among[:1], key=cost, default=None)

    fitting = [row for row in rows if row.fits_memory]
    within = [row for row in fitting if not sizes.unmet(row)] or fitting
    able = [row for row in within if sizes.can_match_baseline(row)] or within[-1:]
    best = cheapest(able)

    def settles(row: SizeRow) -> bool:
        is_able = row in able or (row == current and sizes.can_match_baseline(row))
        is_as_good = best and cost(row) <= (1 + AS_GOOD) * cost(best)
        return bool(is_as_good and is_able and row.enough_text and not sizes.unmet(row))

    answer, budget = min(filter(settles, rows), key=cost, default=None), policy.budget
    judged = [row for row in able if row.enough_text]
    stopgap = best if best and sizes.unmet(best) else cheapest(judged or able[:1])
    return SizeAdvice(
        [row._replace(recommended=row is (answer or best)) for row in rows],
        current,
        best,
        answer,
        stopgap if stopgap and not answer and sizes.mends(current, stopgap) else None,
        is_right=settles(current),
        extra_cost=cost(current) / cost(best) - 1 if best else 0.0,
        unmet=sizes.unmet(best) if best else [],
        outsized_by=tried.baseline.size if best != cheapest(within) else None,
        policy=policy,
        # At the FLOPs of the body alone, so that the answer does not move with the size.
        law_size=best_size(budget.body_millions, budget.width, budget.training(0, 1).flops),
        text_bytes=sizes.text_bytes,
    )


def size_against_baseline(tried: Trial) -> int | None:
    """The size to take, where that is larger and a pinned baseline has more slots too."""
    candidate, baseline = tried.comparison
    if not (candidate.live_recipe and tried.policy.pinned and baseline.size > candidate.size):
        return None
    size = size_advice(tried).size_to_take
    return size if size and size > candidate.size else None


class _Sizes:
    """A trial's recipe at other sizes."""

    def __init__(self, tried: Trial) -> None:
        assert tried.candidate.live_recipe
        self.tried, self.policy, self.engine = tried, tried.policy, tried.candidate.engine
        self.recipe = tried.candidate.live_recipe
        self.text_bytes = self.engine.training_text.total_bytes
        self._per_slot = more_text.bytes_per_slot(self.engine, USUAL_SIZES[-1])
        self._scales = latency.content_scales(self.engine.collection)
        self._before = max(traffic_cost(tried.baseline.scores, tried.traffic_shares), 1e-12)

    def at(self, size: int) -> Candidate:
        return Candidate(self.engine, self.recipe.at_size(size))

    def cost(self, row: SizeRow) -> float:
        return row.reply_ms if self.policy.is_on_device else row.training_flops

    def usual_rows(self) -> list[SizeRow]:
        """All the usual sizes or, where each is a retrain, those on the way to the answer.

        That way begins at the default size, so the answer does not depend on the current one.
        """
        usual = [size for size in USUAL_SIZES if size >= self.recipe.smallest_size]
        if self.recipe.traits.every_size_from_one_run or len(usual) < 2:
            return list(map(self.row, usual))
        low = min(bisect_left(usual, self.engine.default_size), len(usual) - 2)
        self.engine.score_all([self.recipe.at_size(s) for s in usual[low : low + 2]], _DOING)
        rows = list(map(self.row, usual[low : low + 2]))

        def leads_on(last: SizeRow, before: SizeRow) -> bool:
            return self.cost(last) < self.cost(before) or bool(self.unmet(last))

        for size in usual[low + 2 :]:
            last = rows[-1]
            is_open = last.fits_memory and last.reached_size == last.vocab_size
            if not is_open or (self.can_match_baseline(last) and not leads_on(last, rows[-2])):
                break
            rows.append(self.row(size))
        for size in reversed(usual[:low]):
            if rows[0].fits_memory and rows[0].enough_text and not leads_on(rows[0], rows[1]):
                break
            rows.insert(0, self.row(size))
        return rows

    def row(self, size: int) -> SizeRow:
        sized, budget, limit = self.at(size), self.policy.budget, self.policy.memory_limit
        cost = traffic_cost(sized.scores, self.tried.traffic_shares)
        memory, needed = budget.memory_mb(size, sized.file_bytes), round(self._per_slot * size)
        return SizeRow(
            size,
            sized.scores.vocab_size,
            cost,
            budget.training(size, cost / self._before).flops,
            budget.waits_ms(self._slowest(size)[0])[1],
            memory,
            fits_memory=limit is None or memory <= limit,
            needed_bytes=needed,
            enough_text=needed <= self.text_bytes,
        )

    def unmet(self, row: SizeRow) -> list[Check]:
        """The gates on size that it fails. Encoding is taken to last as long as it does now."""
        budget, (tokens, slowest) = self.policy.budget, self._slowest(row.vocab_size)
        gates = [gate for gate in self.policy.all_gates if gate.kind.question is Question.SIZE]
        encoding = 0.0
        if any(gate.metric.endswith("_ms") for gate in gates):
            encoding = max(r["p95"] for r in latency.latency_rows(self.tried.candidate, budget))
        first, reply = (Measure(slowest, encoding + ms) for ms in budget.waits_ms(tokens))
        money = budget.training(row.vocab_size, row.traffic_cost / self._before).money
        measures = {"first_token_ms": first, "reply_ms": reply}
        measures |= {
            "memory_mb": Measure(None, row.memory_mb),
            "training_cost": Measure(None, money),
        }
        checks = (Check(gate, measures[gate.metric]) for gate in gates)
        return [check for check in checks if check.measure.value is not None and not check.passes]

    def mends(self, now: SizeRow, other: SizeRow) -> bool:
        """Whether the other size keeps a limit that this one can't."""
        failed, still = ({check.gate for check in self.unmet(row)} for row in (now, other))
        is_larger = other.vocab_size > now.vocab_size
        return bool(failed - still) or (is_larger and not self.can_match_baseline(now))

    def can_match_baseline(self, row: SizeRow) -> bool:
        """A size below a pinned baseline's counts only if this mix passes against it there."""
        if not self.policy.pinned or row.vocab_size >= self.tried.baseline.scores.vocab_size:
            return True
        relative = replace(self.policy, gates=[g for g in self.policy.gates if g.kind.is_relative])
        unmet = trial(relative, self.at(row.vocab_size), searching=True).unmet
        return all(check.measure.gap for check in unmet)

    def _slowest(self, size: int) -> tuple[float, str]:
        """The most tokens that a served corpus takes for a byte of English, and its name."""
        tallies, traffic = self.at(size).scores.tallies, self.tried.traffic_shares
        return max(
            (self._scales[n] * t.tokens / t.bytes, n) for n, t in tallies.items() if traffic[n]
        )


def best_size(body_millions: float, width: int, flops: float) -> int:
    """The size with the lowest loss by the law of Tao et al. (2024), fitted on English."""
    # A larger vocabulary leaves FLOPs for fewer tokens.
    vocabulary_millions = _SIZES * width / 1e6
    tokens_billions = flops / (6e15 * (body_millions + vocabulary_millions))
    # The law's other two terms don't depend on the size.
    loss = 0.195842 / vocabulary_millions**0.670737 + 2.124112 / tokens_billions**0.446606
    return round(_SIZES[loss.argmin()])

"""Which size: the cheapest to train, the largest that fits, and the smallest that passes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tokenizer_lab import limits
from tokenizer_lab.candidates import Candidate
from tokenizer_lab.decision.measures import traffic_cost
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.trial import Trial, trial
from tokenizer_lab.engine import BYTES_PER_SLOT, Engine
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.tokenizer import Tokenizer
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer, is_byte_level_bpe

USUAL_SIZES = [2**power for power in range(10, 19)]
ROUND_SIZE = 64  # Matrices with a multiple of this many rows multiply fastest.
SMALLEST_SHRUNK = 1024
FAR_FACTOR = 2  # A size is far from the advice when it is more than this factor away,
FAR_COST = 0.02  # or when it costs this much more to train.
_SIZES = np.geomspace(256, 4e6, 20_000)


class SizeRow(NamedTuple):
    vocab_size: int
    reached_size: int  # Less than `vocab_size` where merges run out.
    traffic_cost: float  # Tokens per byte served.
    training_flops: float
    memory_mb: float
    fits_memory: bool
    needed_bytes: int  # Of training text, to judge this size.
    enough_text: bool
    recommended: bool = False


@dataclass(frozen=True)
class SizeAdvice:
    rows: list[SizeRow]
    current: SizeRow
    # The recommended size or, if the text is too little for that, the best that it can judge.
    answer: Trial | None  # None where no size fits the memory limit.
    law_size: int
    text_bytes: int
    stand_in: Recipe | None  # BPE, where the tokenizer itself can't be had at every size at once.

    @property
    def best(self) -> SizeRow | None:
        return next((row for row in self.rows if row.recommended), None)

    @property
    def next_up(self) -> SizeRow | None:
        best = self.best
        return next((row for row in self.rows if best and row.vocab_size > best.vocab_size), None)

    @property
    def extra_cost(self) -> float:
        """How much more the current size costs to train than the recommended one: 0.02 is 2%."""
        return self.current.training_flops / self.best.training_flops - 1 if self.best else 0.0

    @property
    def is_far(self) -> bool:
        factor = self.current.vocab_size / self.best.vocab_size if self.best else 1
        return max(factor, 1 / factor) > FAR_FACTOR or self.extra_cost > FAR_COST


def size_advice(policy: Policy, candidate: Candidate) -> SizeAdvice:
    """The cheapest of the usual sizes that the text fills and that fit the memory limit."""
    engine, now, budget = candidate.engine, candidate.scores.vocab_size, policy.budget
    recipe = candidate.live_recipe or Recipe()
    curve = recipe.as_bpe()
    traffic, limit = policy.traffic_shares(engine), policy.memory_limit
    before = traffic_cost(policy.compare(candidate).baseline.scores, traffic)
    text_bytes = sum(
        engine.collection.train_bytes[name] for name, s in engine.shares(curve).items() if s
    )

    def row(size: int) -> SizeRow:
        sized = Candidate(engine, curve.at_size(size))
        scores, memory = sized.scores, budget.memory_mb(size, sized.file_bytes)
        cost, reached = traffic_cost(scores, traffic), scores.vocab_size
        flops = budget.training(size, cost / max(before, 1e-12)).flops
        needed = BYTES_PER_SLOT * size
        if reached < sized.size:
            needed = max(needed, text_bytes * size // reached + 1)
        fits = limit is None or memory <= limit
        return SizeRow(size, reached, cost, flops, memory, fits, needed, needed <= text_bytes)

    rows = [row(size) for size in USUAL_SIZES if size >= curve.smallest_size]
    fitting = [each for each in rows if each.fits_memory]
    filled = [each for each in fitting if each.reached_size == each.vocab_size] or fitting[:1]
    best = min(filled, key=lambda each: each.training_flops, default=None)
    judged = [each for each in filled if each.enough_text]
    offered = min(judged, key=lambda each: each.training_flops, default=best)
    return SizeAdvice(
        [each._replace(recommended=each is best) for each in rows],
        row(now),
        offered and trial(policy, _at_size(engine, recipe, offered.vocab_size)),
        # At the FLOPs of the body alone, so that the answer does not move with the size.
        best_size(budget.body_millions, budget.width, budget.training(0, 1).flops),
        text_bytes,
        stand_in=None if candidate.is_quick else curve,
    )


class Fit(NamedTuple):
    answer: Trial
    memory_mb: float
    is_all_there_is: bool  # Merges ran out, or it is the largest size of all.


def largest_fit(engine: Engine, policy: Policy, recipe: Recipe) -> Fit | None:
    """The largest vocabulary within the memory limit. None without one, or if nothing fits."""
    if (limit := policy.memory_limit) is None:
        return None
    budget, size = replace(policy.budget, max_memory_mb=limit), engine.size_of(recipe)
    tried: dict[int, float] = {}
    most = limits.VOCAB_SIZE
    # The file's bytes per token depend on the size, so each estimate is tried for real.
    while size >= recipe.smallest_size and size not in tried:
        sized = _at_size(engine, recipe, size)
        reached, file_bytes = sized.scores.vocab_size, sized.file_bytes
        tried[size] = budget.memory_mb(reached, file_bytes)
        most = reached if reached < size else most
        estimate = budget.largest_size(file_bytes / reached) or 0
        size = min(estimate, most, size - 1 if tried[size] > limit else most)
    fitting = [size for size, memory in tried.items() if memory <= limit and size <= most]
    if not fitting:
        return None
    size = max(fitting)
    return Fit(trial(policy, _at_size(engine, recipe, size)), tried[size], size == most)


def size_to_shrink_to(policy: Policy, tokenizer: Tokenizer) -> int | None:
    """A size that fits the memory limit, for a byte-level BPE that is over it. Else None."""
    if not policy.memory_limit or not is_byte_level_bpe(tokenizer):
        return None
    budget = replace(policy.budget, max_memory_mb=policy.memory_limit)
    if budget.memory_mb(tokenizer.vocab_size, len(tokenizer.file)) <= policy.memory_limit:
        return None
    # The tokens that stay can be longer than the average, so the file gets some room.
    file_bytes = len(JsonTokenizer.from_spec(tokenizer.spec).file)
    largest = budget.largest_size(1.5 * file_bytes / tokenizer.vocab_size) or 0
    size = largest // ROUND_SIZE * ROUND_SIZE
    return min(size, tokenizer.vocab_size - 1) if size >= SMALLEST_SHRUNK else None


class SmallestSize(NamedTuple):
    answer: Trial  # Where no size is `found`, the recipe as it was.
    found: bool
    to_pin: Candidate | None  # The baseline that it holds against, if that would shrink with it.


def smallest_size(engine: Engine, policy: Policy, recipe: Recipe) -> SmallestSize:
    """The smallest size that passes against the baseline as it is now, to the next hundred."""
    baseline, now = policy.compare(Candidate(engine, recipe)).baseline, engine.size_of(recipe)
    moves = not policy.pinned and any(gate.kind.is_relative for gate in policy.gates)
    fixed = replace(policy, pinned=baseline) if moves else policy

    def passes(size: int) -> bool:
        # Training costs more at both ends, so that gate can't guide a bisection.
        checks = trial(fixed, _at_size(engine, recipe, size), searching=True).checks
        return all(check.passes or check.gate.metric == "training_cost" for check in checks)

    sizes = [_first_passing(passes, recipe.smallest_size), now if passes(now) else None]
    size = min(filter(None, sizes), default=None)
    to_pin = baseline if moves else None
    return SmallestSize(trial(fixed, _at_size(engine, recipe, size or now)), bool(size), to_pin)


def _at_size(engine: Engine, recipe: Recipe, size: int) -> Candidate:
    return Candidate(engine, replace(recipe, vocab_size=size))


def _first_passing(passes: Callable[[int], bool], least: int) -> int | None:
    """The least hundred that passes. It tries fixed sizes, so a second search gives the same."""
    low, high = (least - 1) // 100, least // 100 + 8
    while not passes(min(100 * high, limits.VOCAB_SIZE)):
        if 100 * high >= limits.VOCAB_SIZE:
            return None
        low, high = high, min(2 * high, limits.VOCAB_SIZE // 100 + 1)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if passes(100 * middle) else (middle, high)
    return min(100 * high, limits.VOCAB_SIZE)


def best_size(body_millions: float, width: int, flops: float) -> int:
    """The size with the lowest loss by the law of Tao et al. (2024), fitted on English."""
    # A larger vocabulary leaves FLOPs for fewer tokens.
    vocabulary_millions = _SIZES * width / 1e6
    tokens_billions = flops / (6e15 * (body_millions + vocabulary_millions))
    # The law's other two terms don't depend on the size.
    loss = 0.195842 / vocabulary_millions**0.670737 + 2.124112 / tokens_billions**0.446606
    return round(_SIZES[loss.argmin()])

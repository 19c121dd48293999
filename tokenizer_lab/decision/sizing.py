"""Sizes at an edge: the largest that fits, and the smallest that passes."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from tokenizer_lab import limits
from tokenizer_lab.candidates import Candidate
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.trial import Trial, trial
from tokenizer_lab.engine import Engine
from tokenizer_lab.recipe import Recipe

ROUND_SIZE = 64  # Matrices with a multiple of this many rows multiply fastest.
SMALLEST_SHRUNK = 1024


def size_to_shrink_to(policy: Policy, candidate: Candidate) -> int | None:
    """A size that fits the memory limit, if it is over that and can be shrunk."""
    if not policy.memory_limit or policy.lacking or candidate.obstacle:
        return None
    tokenizer = candidate.tokenizer
    if policy.budget.memory_mb(tokenizer.vocab_size, len(tokenizer.file)) <= policy.memory_limit:
        return None
    size = round_size_within(policy, len(tokenizer.file) / tokenizer.vocab_size)
    return min(size, tokenizer.vocab_size - 1) if size >= SMALLEST_SHRUNK else None


def round_size_within(policy: Policy, file_bytes_per_slot: float) -> int:
    """A round size just within the memory limit. The file gets room for longer tokens."""
    budget = replace(policy.budget, max_memory_mb=policy.memory_limit)
    return (budget.largest_size(1.5 * file_bytes_per_slot) or 0) // ROUND_SIZE * ROUND_SIZE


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

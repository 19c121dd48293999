"""The largest size that fits a memory limit."""

from dataclasses import replace

from tokenizer_lab.candidates import Candidate
from tokenizer_lab.decision.policy import Policy

ROUND_SIZE = 64  # Matrices with a multiple of this many rows multiply fastest.
SMALLEST_SHRUNK = 1024


def size_to_shrink_to(policy: Policy, candidate: Candidate) -> int | None:
    """A size that fits the memory limit, if the candidate is over the limit and can be shrunk."""
    if not policy.memory_limit or policy.missing_values or candidate.why_not_adaptable:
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

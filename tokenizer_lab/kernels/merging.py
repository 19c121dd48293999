"""Learns BPE merges from weighted words of integer symbols.

All words lie end to end. Slot j stands for the boundary before symbol j, and holds:
  - the id of the pair of tokens that meet there, while the boundary is open;
  - EDGE, between words;
  - `-2 - rank` of the merge that closed it, afterwards.
A token's length leads from one open boundary to the next, so there are no links to keep.
Words of weight 0 add no merge but are merged like the rest, as are those of a `MergeReplayer`.
That is how held-out text is scored.
"""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from tokenizer_lab.kernels import compiling, distinct
from tokenizer_lab.runtime import progress

EDGE = -1
NEVER = 2**31 - 1  # The closing rank of a boundary that stays open.
PREFETCH_AHEAD = 12
WORK_PER_CALL = 8_000_000  # Occurrences visited between chances to report and to cancel.

# A pair's occurrences are the slots `pool[start : start + size]`, in order; some may be stale.
PAIR = np.dtype([("count", "i8"), ("left", "i4"), ("right", "i4"), ("start", "i4"), ("size", "i4")])
# `owed` is the bytes that a token's last character lacks, or below 0 those that it supplies.
# `opens` and `closes` say whether it begins and ends inside a word, and not with whitespace.
TRAITS = np.dtype(
    [("bytes", "i4"), ("owed", "i4"), ("words", "i4"), ("opens", "?"), ("closes", "?")]
)
MERGES, PAIRS, POOL = range(3)  # What `State.used` counts.
OnMerges = Callable[[np.ndarray], None] | None  # Given all the merges so far, now and then.


class Rules(NamedTuple):
    """The limits on a new token. `traits` has a row of TRAITS for each symbol."""

    traits: np.ndarray
    most_bytes: int = NEVER
    most_words: int = NEVER


class State(NamedTuple):
    slots: np.ndarray
    pairs: np.ndarray
    pool: np.ndarray
    run_ends: np.ndarray  # Slots before `run_ends[k]` (and after the run before) weigh
    run_weights: np.ndarray  # `run_weights[k]`. Words come sorted by count, so runs are few.
    lengths: np.ndarray  # Of each token, in symbols.
    rules: Rules  # With a row of `traits` for each token.
    before: np.ndarray  # By token x: the latest pair (x, new token).
    after: np.ndarray  # By token y: the latest pair (new token, y).
    fresh: np.ndarray  # Slots that the current merge gave a new pair, with that pair.
    merges: np.ndarray
    used: np.ndarray


@dataclass(frozen=True)
class Learned:
    merges: np.ndarray  # Row r joins two tokens into the token `alphabet_size + r`.
    slots: np.ndarray

    def closes(self, start: int, end: int) -> np.ndarray:
        """The rank of the merge that joins each symbol to the next one, or NEVER."""
        slots = self.slots[start + 1 : end + 1]
        return np.where(slots < EDGE, -2 - slots, NEVER).astype(np.int32)


class MergeReplayer:
    """Applies byte-level merges to other words. It can run beside the training that finds them."""

    def __init__(self, symbols: np.ndarray, ends: np.ndarray, most_merges: int) -> None:
        self.state = _start(symbols, ends, np.zeros_like(ends), 256, most_merges)
        self.first_pairs = np.full(most_merges + 1, 256**2)  # By rank: the first pair it made.

    def replay(self, merges: np.ndarray) -> Learned:
        """Applies the merges that are new. `merges` are all so far, the applied ones included."""
        _replay(self.state, merges, self.first_pairs)
        return Learned(merges, self.state.slots)


def learn(
    symbols: np.ndarray,
    ends: np.ndarray,
    weights: np.ndarray,
    alphabet_size: int,
    wanted: int,
    on_merges: OnMerges = None,
    *,
    rules: Rules | None = None,
    may_join: Callable[[int, int], bool] | None = None,
) -> Learned:
    """Learns up to `wanted` merges: the most frequent pair first, among equals the lowest ids.

    `may_join` is asked about pairs of the alphabet's own symbols.
    """
    state = _start(symbols, ends, weights, alphabet_size, wanted)
    if may_join:
        first = state.pairs[: state.used[PAIRS]]
        first["count"] *= list(map(may_join, first["left"].tolist(), first["right"].tolist()))
    if rules:
        state.rules.traits[:alphabet_size] = rules.traits
        state = state._replace(rules=rules._replace(traits=state.rules.traits))
    smallest = int(state.run_weights[state.run_weights > 0].min(initial=2**62))
    floor = int(state.pairs["count"][: state.used[PAIRS]].max(initial=0))
    while state.used[MERGES] < wanted:
        progress.report((state.used[MERGES] / wanted) ** 0.25, "Learning merges")
        floor = max(floor // 2, smallest)
        while _merge_down_to(state, floor, alphabet_size):
            progress.stop_if_cancelled()
        if on_merges:
            on_merges(state.merges[: state.used[MERGES]])
        if floor == smallest:
            break
    return Learned(state.merges[: state.used[MERGES]].copy(), state.slots)


def tokens_of(
    symbols: np.ndarray, closes: np.ndarray, merges: int
) -> tuple[np.ndarray, np.ndarray]:
    """Where each token ends after the first `merges` byte-level merges, and its id."""
    is_end = closes >= merges
    lasts = np.flatnonzero(is_end)
    # A token is made by the latest merge inside it.
    ranks = np.maximum.reduceat(np.where(is_end, -1, closes), np.append(0, lasts + 1)[:-1])
    return lasts, np.where(ranks < 0, symbols[lasts], 256 + ranks).astype(np.int32)


def _start(
    symbols: np.ndarray, ends: np.ndarray, weights: np.ndarray, alphabet_size: int, wanted: int
) -> State:
    size = len(symbols)
    tokens = alphabet_size + wanted
    slots = np.empty(size + 1, np.int32)
    if alphabet_size <= 256:
        codes = np.arange(alphabet_size**2)
        np.multiply(symbols[:-1], np.int32(alphabet_size), out=slots[1:-1])
        slots[1:-1] += symbols[1:]
    else:
        every_code = np.multiply(symbols[:-1], alphabet_size, dtype=np.int64)
        every_code += symbols[1:]
        every_code[ends[:-1] - 1] = 0
        codes, slots[1:-1] = distinct.numbered(every_code.view(np.uint64))
    slots[0] = slots[ends] = EDGE
    run_lasts = np.flatnonzero(np.diff(weights, append=-1))
    # A merge closes one boundary and makes at most two pairs. Pages never touched cost nothing.
    pairs = np.zeros(len(codes) + 2 * size, PAIR)
    pairs["left"][: len(codes)], pairs["right"][: len(codes)] = np.divmod(codes, alphabet_size)
    state = State(
        slots,
        pairs,
        pool=np.empty(3 * size + PREFETCH_AHEAD, np.int32),
        run_ends=ends[run_lasts],
        run_weights=weights[run_lasts],
        lengths=np.ones(tokens, np.int32),
        rules=Rules(np.zeros(tokens, TRAITS)),
        before=np.full(tokens, -1, np.int32),
        after=np.full(tokens, -1, np.int32),
        fresh=np.empty((size + 1, 2), np.int32),
        merges=np.empty((wanted, 2), np.int32),
        used=np.array([0, len(codes), 0]),
    )
    _list_first_pairs(state)
    return state


@compiling.kernel
def _list_first_pairs(state: State) -> None:
    slots = state.slots
    pairs = state.pairs
    pool = state.pool
    start = 0
    for run in range(len(state.run_ends)):
        end = state.run_ends[run]
        weight = state.run_weights[run]
        for pair in slots[start:end]:
            if pair != EDGE:
                pairs[pair].count += weight
                pairs[pair].size += 1
        start = end
    _make_room(state, 0)
    for slot in range(len(slots)):
        if slots[slot] != EDGE:
            _list_occurrence(pairs, pool, slots[slot], slot)


@compiling.kernel
def _merge_down_to(state: State, floor: int, alphabet_size: int) -> bool:
    """Merges pairs whose count is at least `floor`. True if it stopped early to report.

    Counts only fall once a pair exists. So the heap needs just the pairs above the floor, and
    may hold old counts: a pair is put back if its count turns out to have fallen.
    """
    pairs = state.pairs
    used = state.used
    heap = [_entry(pairs, pair) for pair in range(used[PAIRS]) if pairs[pair].count >= floor]
    heapq.heapify(heap)
    work = max(WORK_PER_CALL, used[PAIRS])
    while heap and used[MERGES] < len(state.merges):
        if work < 0:
            return True
        negative_count, _, pair = heapq.heappop(heap)
        if pairs[pair].count != -negative_count:
            if pairs[pair].count >= floor:
                heapq.heappush(heap, _entry(pairs, pair))
            continue
        if not _join(
            state.rules, pairs[pair].left, pairs[pair].right, alphabet_size + used[MERGES]
        ):
            pairs[pair].count = 0
            continue
        if heap:
            _prefetch(pairs, heap[0][2])  # type: ignore[call-arg]
        first_new = used[PAIRS]
        _merge(state, pair, alphabet_size + used[MERGES])
        work -= pairs[pair].size
        for new in range(first_new, used[PAIRS]):
            if pairs[new].count >= floor:
                heapq.heappush(heap, _entry(pairs, new))
    return False


@compiling.kernel
def _replay(state: State, merges: np.ndarray, first_pairs: np.ndarray) -> None:
    """A pair is among those that its later token's merge made, so finding it needs no hash map."""
    pairs = state.pairs
    spare = len(pairs) - 1  # Stands in for a pair that these words don't have.
    for rank in range(state.used[MERGES], len(merges)):
        left = merges[rank, 0]
        right = merges[rank, 1]
        later_rank = max(left, right) - 256
        pair = 256 * left + right
        if later_rank >= 0:
            pair = spare
            pairs[spare].left = left
            pairs[spare].right = right
            for other in range(first_pairs[later_rank], first_pairs[later_rank + 1]):
                if pairs[other].left == left and pairs[other].right == right:
                    pair = other
                    break
        _merge(state, pair, 256 + rank)
        first_pairs[rank + 1] = state.used[PAIRS]


@njit(forceinline=True)
def _join(rules: Rules, left_id: int, right_id: int, new_id: int) -> bool:
    """Notes the traits of the token that two would make, and says whether it is allowed."""
    left = rules.traits[left_id]
    right = rules.traits[right_id]
    new = rules.traits[new_id]
    new.bytes = left.bytes + right.bytes
    new.owed = left.owed + right.owed
    new.words = left.words + right.words - (left.closes and right.opens)
    new.opens = left.opens
    new.closes = right.closes
    fits = new.bytes <= rules.most_bytes and new.words <= rules.most_words
    return fits and (right.owed < 0 or left.owed == right.owed == 0)


@njit(forceinline=True)
def _entry(pairs: np.ndarray, pair: int) -> tuple[Any, Any, int]:
    return -pairs[pair].count, np.int64(pairs[pair].left) << 32 | pairs[pair].right, pair


@compiling.kernel
def _merge(state: State, pair: int, token: int) -> None:
    """Joins every occurrence of `pair` into `token`, left to right.

    Each pair that this makes contains `token`. So `before` and `after` stand in for a hash map,
    and the new pairs' lists of occurrences are complete at the end.
    """
    slots = state.slots
    pairs = state.pairs
    pool = state.pool
    fresh = state.fresh
    used = state.used
    before = state.before
    after = state.after
    run_ends = state.run_ends
    left = pairs[pair].left
    right = pairs[pair].right
    start = pairs[pair].start
    reach_left = state.lengths[left]
    reach_right = state.lengths[right]
    first_new = next_new = used[PAIRS]
    closed = -2 - used[MERGES]
    fresh_count = run_end = weight = 0
    for k in range(start, start + pairs[pair].size):
        _prefetch(slots, pool[k + PREFETCH_AHEAD])  # type: ignore[call-arg]
        slot = pool[k]
        if slots[slot] != pair:
            continue
        slots[slot] = closed
        if slot >= run_end:
            run = np.searchsorted(run_ends, slot, side="right")
            run_end = run_ends[run]
            weight = state.run_weights[run]
        for on_left in (True, False):
            beside = slot - reach_left if on_left else slot + reach_right
            old = slots[beside]
            if old == EDGE:
                continue
            pairs[old].count -= weight
            neighbour = pairs[old].left if on_left else pairs[old].right
            new = before[neighbour] if on_left else after[neighbour]
            if new < first_new:
                new = next_new
                next_new = next_new + 1
                if on_left:
                    pairs[new].left = neighbour
                    pairs[new].right = token
                    before[neighbour] = new
                else:
                    pairs[new].left = token
                    pairs[new].right = neighbour
                    after[neighbour] = new
            pairs[new].count += weight
            pairs[new].size += 1
            slots[beside] = new
            fresh[fresh_count, 0] = beside
            fresh[fresh_count, 1] = new
            fresh_count += 1
    pairs[pair].count = 0
    state.lengths[token] = reach_left + reach_right
    state.merges[used[MERGES], 0] = left
    state.merges[used[MERGES], 1] = right
    used[MERGES] += 1
    used[PAIRS] = next_new
    _make_room(state, first_new)
    for k in range(fresh_count):
        _list_occurrence(pairs, pool, fresh[k, 1], fresh[k, 0])


@njit(forceinline=True)
def _make_room(state: State, first_pair: int) -> None:
    """Gives each pair from `first_pair` on an empty stretch of the pool, as long as its size."""
    pairs = state.pairs
    position = state.used[POOL]
    for pair in range(first_pair, state.used[PAIRS]):
        pairs[pair].start = position
        position += pairs[pair].size
        pairs[pair].size = 0
    state.used[POOL] = position


@njit(forceinline=True)
def _list_occurrence(pairs: np.ndarray, pool: np.ndarray, pair: int, slot: int) -> None:
    pool[pairs[pair].start + pairs[pair].size] = slot
    pairs[pair].size += 1


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Starts loading `array[index]` into the CPU's cache. Harmless out of bounds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer = ir.IntType(8).as_pointer()
        int32 = ir.IntType(32)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        kind = ir.FunctionType(ir.VoidType(), [pointer, int32, int32, int32])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(prefetch, [address, int32(1), int32(3), int32(1)])

    return types.void(array, index), generate

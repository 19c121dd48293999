"""Cuts words into the pieces of a vocabulary: by the longest match, or by the cheapest path.

Words and pieces are code points, end to end. The pieces are in a trie, which is one hash table:
a node is a place in it, and its key is its parent's place with one more code point.
"""

import numpy as np
from numba import njit

from tokenizer_lab.kernels import compiling

NODE = np.dtype([("key", "i8"), ("piece", "i8")])
ROOT = NONE = -1
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


def trie_of(points: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The trie of these pieces. Of two equal ones, it knows the first."""
    trie = np.full(2 << len(points).bit_length(), NONE, NODE)
    _fill(trie, points, ends)
    return trie


@compiling.kernel
def decoded(data: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The code points of words in UTF-8, and where each word ends among them."""
    points = np.empty(len(data), np.int32)
    point_ends = np.empty_like(ends)
    count = i = 0
    for word in range(len(ends)):
        while i < ends[word]:
            lead = np.int32(data[i])
            length = 1 if lead < 0x80 else 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
            points[count] = lead if length == 1 else lead & (0x7F >> length)
            for k in range(1, length):
                points[count] = points[count] << 6 | data[i + k] & 0x3F
            count = count + 1
            i = i + length
        point_ends[word] = count
    return points[:count], point_ends


@compiling.kernel
def known_runs(
    symbols: np.ndarray, ends: np.ndarray, most: int, mark: int
) -> tuple[np.ndarray, np.ndarray]:
    """Cuts words into runs of up to `most` known symbols. Returns their ends, and their words.

    An unknown symbol, which is below 0, stands alone. So does the first of two `mark`s
    that would open a run.
    """
    run_ends = np.empty(len(symbols), np.int64)
    words = np.empty(len(symbols), np.int32)
    count = i = 0
    for word in range(len(ends)):
        while i < ends[word]:
            last = min(ends[word], i + most)
            first = symbols[i]
            i += 1
            if first >= 0 and not (i < last and first == symbols[i] == mark):
                while i < last and symbols[i] >= 0:
                    i += 1
            run_ends[count] = i
            words[count] = word
            count += 1
    return run_ends[:count].copy(), words[:count].copy()


@compiling.kernel
def greedy(
    trie: np.ndarray, points: np.ndarray, ends: np.ndarray, inner_mark: np.ndarray
) -> np.ndarray:
    """Whether a piece ends at each code point, if each is the longest that fits, as in WordPiece.

    The pieces that stand inside a word begin with `inner_mark`.
    """
    inner = ROOT
    for point in inner_mark:
        inner = _place(trie, inner, point)
    is_end = np.zeros(len(points), np.bool_)
    i = 0
    for end in ends:
        node = ROOT
        while i < end:
            i = _longest(trie, node, points, i, end)[1]
            is_end[i - 1] = True
            node = inner
    return is_end


@compiling.kernel
def longest_pieces(trie: np.ndarray, points: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The longest piece that starts at each code point and stays in its word, or NONE."""
    pieces = np.empty(len(points), np.int32)
    start = 0
    for end in ends:
        for i in range(start, end):
            pieces[i] = _longest(trie, ROOT, points, i, end)[0]
        start = end
    return pieces


@compiling.kernel
def prefixes(trie: np.ndarray, points: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For each of the trie's own pieces, the longest other one that it begins with, or NONE."""
    prefix_of = np.empty(len(ends), np.int32)
    start = 0
    for piece in range(len(ends)):
        prefix_of[piece] = _longest(trie, ROOT, points, start, ends[piece] - 1)[0]
        start = ends[piece]
    return prefix_of


@compiling.kernel
def uses_on_cheapest_paths(
    longest: np.ndarray,
    ends: np.ndarray,
    weights: np.ndarray,
    prefix: np.ndarray,
    lengths: np.ndarray,
    costs: np.ndarray,
) -> np.ndarray:
    """Each piece's weighted uses, where every word takes its cheapest path (Viterbi).

    The pieces that start at a place are the `longest` there, its `prefix`, and so on. A code point
    with none is passed over.
    """
    uses = np.zeros(len(costs), np.int64)
    start = 0
    most = np.diff(np.append(0, ends)).max() + 1
    # These two are indexed by how many code points are left in the word.
    to_end = np.zeros(most, np.int64)
    first = np.empty(most, np.int32)
    for word in range(len(ends)):
        end = ends[word]
        for left in range(1, end - start + 1):
            piece = longest[end - left]
            best = NONE
            least = 2**62
            while piece != NONE:
                cost = costs[piece] + to_end[left - lengths[piece]]
                best, least = (piece, cost) if cost < least else (best, least)
                piece = prefix[piece]
            first[left] = best
            to_end[left] = to_end[left - 1] if best == NONE else least
        left = end - start
        while left:
            if first[left] == NONE:
                left -= 1
            else:
                uses[first[left]] += weights[word]
                left -= lengths[first[left]]
        start = end
    return uses


@compiling.kernel
def _fill(trie: np.ndarray, points: np.ndarray, ends: np.ndarray) -> None:
    start = 0
    for piece in range(len(ends)):
        node = ROOT
        for point in points[start : ends[piece]]:
            parent = node
            node = _place(trie, node, point)
            trie[node].key = _key(parent, point)
        if trie[node].piece == NONE:
            trie[node].piece = piece
        start = ends[piece]


@njit(forceinline=True)
def _longest(trie: np.ndarray, node: int, points: np.ndarray, i: int, end: int) -> tuple[int, int]:
    """The longest piece from `node` on, and where it ends. NONE ends after one code point."""
    piece = NONE
    stop = i + 1
    for k in range(i, end):
        node = _place(trie, node, points[k])
        if trie[node].key == NONE:
            break
        if trie[node].piece != NONE:
            piece = trie[node].piece
            stop = k + 1
    return piece, stop


@njit(forceinline=True)
def _place(trie: np.ndarray, parent: int, point: int) -> int:
    """Where the child is, or else the empty place where it would be."""
    key = _key(parent, point)
    last = len(trie) - 1
    place = np.int64(np.uint64(key) * _SPREAD >> np.uint64(32)) & last
    while trie[place].key != key and trie[place].key != NONE:
        place = (place + 1) & last
    return int(place)


@njit(forceinline=True)
def _key(parent: int, point: int) -> int:
    return (parent + 1) << 21 | point

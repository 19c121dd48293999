"""Finds equal byte strings with a hash table, and gathers byte strings into one array."""

import numpy as np
from numba import njit

from tokenizer_lab.kernels import compiling

_SPREAD = np.uint64(0x9E3779B97F4A7C15)
_IS_HASH = np.uint64(1 << 63)


def distinct(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Numbers the distinct strings among `data[starts[i]:ends[i]]` in order of appearance.

    Returns each distinct string's first index, and each string's number.
    """
    if (width := data.itemsize) > 1:
        data = data.view(np.uint8)
        starts = starts * width
        ends = ends * width
    padded = np.append(data, np.zeros(8, np.uint8))
    eights: np.ndarray = np.ndarray(len(data) + 1, "<u8", padded, strides=1)  # From each byte on.
    return _distinct(eights, starts, ends)


@compiling.kernel
def _distinct(
    eights: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The table grows with the distinct strings, which are few enough for the CPU's cache."""
    # These two are indexed by a distinct string's number.
    keys = np.empty(len(starts), np.uint64)
    firsts = np.empty(len(starts), np.int64)
    inverse = np.empty(len(starts), np.int32)
    count = 0
    bits = 10
    table = np.full(1 << bits, -1, np.int32)
    for i in range(len(starts)):
        key = _key(eights, starts[i], ends[i])
        place = _place(key, bits)
        while table[place] >= 0:
            number = table[place]
            if keys[number] == key and (
                key < _IS_HASH or _equal(eights, starts, ends, i, firsts[number])
            ):
                break
            place = (place + 1) & (len(table) - 1)
        if table[place] < 0:
            table[place] = count
            keys[count] = key
            firsts[count] = i
            count += 1
        inverse[i] = table[place]
        if 2 * count > len(table):
            bits += 2
            table = _table_of(keys[:count], bits)
    return firsts[:count].copy(), inverse


@compiling.kernel
def numbered(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys in order of appearance, and each key's number among them."""
    distinct_keys = np.empty_like(keys)
    inverse = np.empty(len(keys), np.int32)
    count = 0
    bits = 10
    table = np.full(1 << bits, -1, np.int32)
    for i in range(len(keys)):
        place = _place(keys[i], bits)
        while table[place] >= 0 and distinct_keys[table[place]] != keys[i]:
            place = (place + 1) & (len(table) - 1)
        if table[place] < 0:
            table[place] = count
            distinct_keys[count] = keys[i]
            count += 1
        inverse[i] = table[place]
        if 2 * count > len(table):
            bits += 2
            table = _table_of(distinct_keys[:count], bits)
    return distinct_keys[:count].copy(), inverse


@compiling.kernel
def gathered(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The slices of `data`, end to end."""
    result = np.empty((ends - starts).sum(), data.dtype)
    position = 0
    for i in range(len(starts)):
        for k in range(starts[i], ends[i]):
            result[position] = data[k]
            position += 1
    return result


@compiling.kernel
def flags_at(flags: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`flags[places]`, without NumPy's copy of the indices as 64-bit."""
    result = np.empty(len(places), np.bool_)
    for i in range(len(places)):
        result[i] = flags[np.uint32(places[i])]
    return result


@njit
def _table_of(keys: np.ndarray, bits: int) -> np.ndarray:
    table = np.full(1 << bits, -1, np.int32)
    for number in range(len(keys)):
        place = _place(keys[number], bits)
        while table[place] >= 0:
            place = (place + 1) & (len(table) - 1)
        table[place] = number
    return table


@njit(forceinline=True)
def _place(key: np.uint64, bits: int) -> np.int64:
    return np.int64(key * _SPREAD >> np.uint64(64 - bits))


@njit(forceinline=True)
def _key(eights: np.ndarray, start: int, end: int) -> np.uint64:
    """A string of up to seven bytes is its own key, with its length. A longer one has a hash."""
    if end - start < 8:
        length = np.uint64(end - start)
        mask = (np.uint64(1) << np.uint64(8) * length) - np.uint64(1)
        return eights[start] & mask | length << np.uint64(56)
    value = np.uint64(end - start)
    for at in range(start, end, 8):
        value = (value ^ eights[min(at, end - 8)]) * _SPREAD
        value ^= value >> np.uint64(32)
    return value | _IS_HASH


@njit(forceinline=True)
def _equal(eights: np.ndarray, starts: np.ndarray, ends: np.ndarray, one: int, other: int) -> bool:
    """For strings of eight bytes or more."""
    length = ends[one] - starts[one]
    if length != ends[other] - starts[other]:
        return False
    for at in range(0, length, 8):
        if eights[starts[one] + min(at, length - 8)] != eights[starts[other] + min(at, length - 8)]:
            return False
    return True

"""Finds equal byte strings with a hash table, and gathers byte strings into one array."""

import numpy as np
from numba import njit

from tokenizer_lab import compiling


@compiling.kernel
def distinct(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Numbers the distinct strings among `data[starts[i]:ends[i]]` in order of appearance.

    Returns each distinct string's first index, and each string's number.
    """
    bits = 4
    while 1 << bits < len(starts) * 5 // 4:
        bits += 1
    numbers = np.full(1 << bits, -1, np.int32)
    firsts = np.empty(len(starts), np.int64)
    inverse = np.empty(len(starts), np.int32)
    count = 0
    for i in range(len(starts)):
        place = np.int64(_hash(data, starts[i], ends[i]) >> np.uint64(64 - bits))
        while numbers[place] >= 0:
            first = firsts[numbers[place]]
            if _equal(data, starts[i], ends[i], starts[first], ends[first]):
                break
            place = (place + 1) & (len(numbers) - 1)
        if numbers[place] < 0:
            numbers[place], firsts[count] = count, i
            count += 1
        inverse[i] = numbers[place]
    return firsts[:count].copy(), inverse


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
def taken(flags: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`flags[places]`, without NumPy's copy of the indices as 64-bit."""
    result = np.empty(len(places), np.bool_)
    for i in range(len(places)):
        result[i] = flags[np.uint32(places[i])]
    return result


@njit(forceinline=True)
def _hash(data: np.ndarray, start: int, end: int) -> np.uint64:
    value = np.uint64(end - start)
    for i in range(start, end):
        value = (value ^ np.uint64(data[i])) * np.uint64(0x9E3779B97F4A7C15)
    return value


@njit(forceinline=True)
def _equal(data: np.ndarray, start: int, end: int, other_start: int, other_end: int) -> bool:
    if end - start != other_end - other_start:
        return False
    for offset in range(end - start):  # noqa: SIM110 (Numba has no `all` over a generator)
        if data[start + offset] != data[other_start + offset]:
            return False
    return True

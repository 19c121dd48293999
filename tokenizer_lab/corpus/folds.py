"""Equal parts of a corpus's training text, to see what less of it would give."""

from typing import NamedTuple

import numpy as np

FINEST = 16  # Every number of folds divides this.


class Fold(NamedTuple):
    """The passages whose rank leaves this `remainder` when it is divided by `parts`."""

    remainder: int
    parts: int

    def bytes_in(self, finest_bytes: np.ndarray) -> int:
        return int(finest_bytes[self.remainder :: self.parts].sum())


WHOLE = Fold(0, 1)


def bytes_by_fold(ranks: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The bytes in each of the finest folds."""
    return np.bincount(ranks % FINEST, sizes, FINEST).astype(np.int64)

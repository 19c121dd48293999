"""A mix as the trainers take it: each corpus's counts, and what to multiply them by."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tokenizer_lab.corpus.word_table import WordTable

Tables = Mapping[str, WordTable]
Floors = Mapping[str, float]  # By thinned corpus, the count from which every word is kept.


def mixed(tables: Tables, multipliers: Mapping[str, int]) -> WordTable:
    """The corpora's tables end to end, with the mix's weights as their counts."""
    parts = [
        replace(tables[name], counts=(tables[name].counts * by).astype(np.int64, copy=False))
        for name, by in multipliers.items()
    ]
    return WordTable.joined(parts)


def bytes_of(tables: Tables) -> int:
    return sum(len(table.data) for table in tables.values())


def floors_within(
    bytes_by_count: Mapping[str, np.ndarray], multipliers: Mapping[str, int], most_bytes: int
) -> Floors:
    """How far to thin each corpus so that all fit. One threshold on the weighted count decides, so
    a corpus with a large share, or with many words seen once, keeps more of its words."""
    counts = np.concatenate([bytes_by_count[name][0] * by for name, by in multipliers.items()])
    sizes = np.concatenate([bytes_by_count[name][1] for name in multipliers])
    if sizes.sum() <= most_bytes:
        return {}
    order = np.argsort(counts, kind="stable")
    counts = counts[order]
    sizes = sizes[order]
    # At a threshold t, the words from t on are whole, and the others keep `thinned` / t bytes.
    whole = sizes.sum() - sizes.cumsum()
    thinned = (sizes * counts).cumsum()
    last = np.count_nonzero(whole + thinned / counts > most_bytes) - 1
    threshold = float(thinned[last] / (most_bytes - whole[last]))
    return {name: threshold / by for name, by in multipliers.items() if threshold > by}


def thinned(tables: Tables, multipliers: Mapping[str, int], floors: Floors) -> dict[str, WordTable]:
    """The tables of the corpora that have a share, thinned to their floors."""
    return {
        n: tables[n].thinned_below(floors[n]) if n in floors else tables[n] for n in multipliers
    }

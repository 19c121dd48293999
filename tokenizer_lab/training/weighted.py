"""A mix as the trainers take it: each corpus's counts, and what to multiply them by."""

from collections.abc import Mapping
from dataclasses import replace

from tokenizer_lab.corpus.word_table import WordTable


def mixed(tables: Mapping[str, WordTable], multipliers: Mapping[str, int]) -> WordTable:
    """The corpora's tables end to end, with the mix's weights as their counts."""
    parts = [replace(tables[n], counts=tables[n].counts * by) for n, by in multipliers.items()]
    return WordTable.joined(parts)


def bytes_of(tables: Mapping[str, WordTable]) -> int:
    return sum(len(table.data) for table in tables.values())


def within(tables: Mapping[str, WordTable], most_bytes: int) -> dict[str, WordTable]:
    """Thins the largest tables until all of them fit. The mix plays no part in it."""
    fitted = {}
    room = most_bytes
    for done, name in enumerate(sorted(tables, key=lambda name: len(tables[name].data))):
        fitted[name] = tables[name].thinned(room // (len(tables) - done))
        room -= len(fitted[name].data)
    return fitted

"""Compiles the kernels ahead of their first use: python -m tokenizer_lab.metrics.warming"""

from multiprocessing import Process

import numpy as np

from tokenizer_lab import kernels
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.corpus.word_table import WordTable
from tokenizer_lab.metrics.held_out_words import HeldOutWords
from tokenizer_lab.recipe.characters import code_points
from tokenizer_lab.runtime import progress
from tokenizer_lab.training.alphabet import Words
from tokenizer_lab.training.mingram import Lattice

DOING = "Preparing the trainer, which is slow only once"


def warm_up() -> None:
    """Compiles BPE's kernels, or loads them. That takes some seconds, once after installing."""
    text = Text.apart([b"warm warm"])
    progress.report(0, DOING)
    kernels.scanner.word_spans(text.array, text.run_ends)
    kernels.scanner.kinds_of(text.array.copy())  # Numba compiles again for a writable array.
    progress.report(0.1, DOING)
    held_out = HeldOutWords.of(text, Splitter())
    progress.report(0.45, DOING)
    held_out.token_ends(held_out.places, 0)
    WordTable.merged([held_out.words, held_out.words])
    progress.report(0.6, DOING)
    _warm_up_the_trainer()


def _warm_up_the_trainer() -> None:
    symbols = np.zeros(2, np.uint8)
    ends = np.array([2])
    with progress.muted():
        merges = kernels.merging.learn(symbols, ends, np.array([1]), 256, 1).merges
    kernels.merging.MergeReplayer(symbols, ends, 1).replay(merges)


def _warm_up_the_alphabets() -> None:
    table = WordTable(np.zeros(2, np.uint8), np.array([2]), np.array([1]))
    words, symbols = Words.of(table).in_runs(np.zeros(1, int), 2)
    kernels.distinct.numbered(symbols.astype(np.uint64))
    Lattice.of(words, words).uses(np.array([1]))
    trie = kernels.matching.trie_of(words.points, words.ends)
    kernels.matching.greedy(trie, words.points, words.ends, code_points("#"))


if __name__ == "__main__":
    beside = Process(target=_warm_up_the_trainer)  # Numba compiles on one core a process.
    beside.start()
    _warm_up_the_alphabets()
    warm_up()
    beside.join()

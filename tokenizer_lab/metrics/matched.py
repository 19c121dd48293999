"""Scores our own WordPiece by matching its pieces on the distinct held-out words."""

import numpy as np

from tokenizer_lab import kernels
from tokenizer_lab.metrics.held_out_words import HeldOut, HeldOutWords
from tokenizer_lab.metrics.scoring_text import ScoringText
from tokenizer_lab.metrics.tally import Scores, Tally, from_token_ends
from tokenizer_lab.recipe.characters import code_points
from tokenizer_lab.runtime import progress
from tokenizer_lab.runtime.pool import Pool
from tokenizer_lab.tokenizer import Fidelity, JsonTokenizer
from tokenizer_lab.training import wordpiece
from tokenizer_lab.training.alphabet import Words


def scores_by_matching(held_out: HeldOut, tokenizer: JsonTokenizer) -> Scores:
    vocab = list(tokenizer.spec["model"]["vocab"])
    pieces = Words.listed(vocab)
    alphabet = code_points("".join(t for t in vocab if len(t) == 1))
    trie = kernels.matching.trie_of(pieces.points, pieces.ends)
    with progress.muted():
        tallies = list(Pool().map(_tally, list(held_out.values()), "Scoring", trie, alphabet))
    return Scores(len(vocab), dict(zip(held_out, tallies, strict=True)))


def _tally(trie: np.ndarray, alphabet: np.ndarray, each: tuple[ScoringText, HeldOutWords]) -> Tally:
    text, held_out = each
    words, symbols = wordpiece.in_runs(Words.of(held_out.words), alphabet)
    last_bytes = np.flatnonzero(np.append(held_out.words.data[1:] & 0xC0 != 0x80, True))

    def in_the_text(is_end: np.ndarray) -> np.ndarray:
        flags = np.zeros(len(held_out.words.data), np.int32)
        flags[last_bytes[is_end]] = 1
        return held_out.token_ends(flags, 1)

    mark = code_points(wordpiece.INNER_MARK)
    token_ends = in_the_text(kernels.matching.greedy(trie, words.points, words.ends, mark))
    lost = np.flatnonzero(in_the_text(symbols < 0)[: text.held_out_bytes]) + 1
    if held_out.origins is not None:  # A fixed token stands as its last byte, which may be unknown.
        lost = np.setdiff1d(lost, held_out.origins[held_out.added[:, 0]] + 1)
    if not len(lost):
        return from_token_ends(text, token_ends, 0, held_out.fidelity(text.held_out_bytes))
    bounds = np.append(0, np.flatnonzero(token_ends) + 1)
    unknown = text.characters_in(bounds[bounds.searchsorted(lost) - 1], lost)
    return from_token_ends(text, token_ends, unknown, Fidelity.CHANGED)

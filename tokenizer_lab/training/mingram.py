"""MinGram (arXiv 2606.27019): a Unigram model that is seeded by BPE and pruned by use.

A token costs a large constant plus its surprisal. So the cheapest path through a text is one with
the fewest tokens, and among those the likeliest.
"""

from dataclasses import dataclass

import numpy as np

from tokenizer_lab import kernels
from tokenizer_lab.recipe.characters import code_points
from tokenizer_lab.runtime import lazy, progress
from tokenizer_lab.tokenizer.backends.sentence_piece import SentencePieceTokenizer
from tokenizer_lab.training.alphabet import Words, alphabet_of, spelled
from tokenizer_lab.training.library_trainers import (
    SentencePieceTrainer,
    slots_for_characters,
    special_options,
)
from tokenizer_lab.training.merges import MergeLimits, numbered
from tokenizer_lab.training.weighted import mixed

# A stored recipe rests on these, so they must never change.
SEED = 1.3
STEPS = (1.1, 1.0)  # The pieces left after each round of pruning, as a multiple of the slots.
LONGEST_PIECE_BYTES = 128
TOKEN_NATS = 64
PARTS_OF_A_NAT = 16  # Costs are whole parts, so that 32-bit sums are exact, and ties are ties.
NEVER = 2**40  # The cost of a piece that is pruned.
_AS_IT_IS = {"name": "identity", "add_dummy_prefix": False, "remove_extra_whitespaces": False}
_NOT_IN_PIECES = code_points("\0▁")  # The library reads the second as a space.


class MinGram(SentencePieceTrainer):
    def train(self) -> SentencePieceTokenizer:
        options = self.inputs.options
        room = self.inputs.size - 256 - len(options.conventions.fixed_tokens)
        with self.wait_for_memory():
            words = Words.of(mixed(self.tables, self.inputs.weights))
            counts = mixed(self.tables, dict.fromkeys(self.inputs.weights, 1)).counts
            counts = np.repeat(counts, words.lengths)
            alphabet = alphabet_of(words.totals(), slots_for_characters(self.inputs) - 1, options)
            alphabet = np.setdiff1d(np.append(alphabet, ord(" ")), _NOT_IN_PIECES)
            with progress.step(0, 2, "Seeding"):
                words, symbols = words.in_runs(alphabet, len(words.points))
                pieces = self._seed(words, symbols, alphabet, int(SEED * room))
            progress.report(0.5, "Pruning")
            asked = alphabet if options.character_coverage else options.required_points
            stays = np.flatnonzero(np.isin(alphabet, [*asked, ord(" ")]))
            lattice = Lattice.of(words, Words.listed(pieces))
            kept, costs = _pruned(lattice, alphabet, stays, lattice.occurrences(counts) < 2, room)
        return self._model([pieces[index] for index in kept.tolist()], -costs / PARTS_OF_A_NAT)

    def _seed(
        self, words: Words, symbols: np.ndarray, alphabet: np.ndarray, size: int
    ) -> list[str]:
        """The characters, and then the tokens that BPE makes of them."""
        pieces = list(spelled(alphabet))
        most_bytes = min(self.inputs.options.max_token_bytes or NEVER, LONGEST_PIECE_BYTES)
        rules = MergeLimits(most_bytes).rules([piece.encode() for piece in pieces])
        spelling = np.maximum(symbols, 0), words.ends, words.weights
        learned = kernels.merging.learn(*spelling, len(pieces), size - len(pieces), rules=rules)
        for left, right in learned.merges.tolist():
            pieces.append(pieces[left] + pieces[right])
        return list(dict.fromkeys(pieces))

    def _model(self, pieces: list[str], scores: np.ndarray) -> SentencePieceTokenizer:
        conventions = self.inputs.options.conventions
        model = lazy.sentencepiece_model_pb2.ModelProto(
            trainer_spec={"byte_fallback": True, **special_options(conventions)},
            normalizer_spec=_AS_IT_IS,
        )
        names = [piece.replace(" ", "▁") for piece in pieces]
        kinds = model.SentencePiece
        for token in conventions.fixed_tokens:
            is_unknown = token == conventions.roles["unk"]
            model.pieces.add(piece=token, type=kinds.UNKNOWN if is_unknown else kinds.CONTROL)
        for byte in range(256):
            model.pieces.add(piece=f"<0x{byte:02X}>", type=kinds.BYTE)
        for name, score in zip(names, scores.tolist(), strict=True):
            model.pieces.add(piece=name, score=score)
        model.trainer_spec.vocab_size = len(numbered(conventions.fixed_tokens, names)) + 256
        return SentencePieceTokenizer(model.SerializeToString())


@dataclass(frozen=True)
class Lattice:
    """Every way to spell some words from some pieces."""

    words: Words
    pieces: Words
    longest: np.ndarray
    prefixes: np.ndarray

    @classmethod
    def of(cls, words: Words, pieces: Words) -> "Lattice":
        kernel = kernels.matching
        trie = kernel.trie_of(pieces.points, pieces.ends)
        longest = kernel.longest_pieces(trie, words.points, words.ends)
        return cls(words, pieces, longest, kernel.prefixes(trie, pieces.points, pieces.ends))

    def occurrences(self, counts: np.ndarray) -> np.ndarray:
        """How often each piece stands in the text, given how often each code point's word does."""
        lengths = self.pieces.lengths
        totals = np.bincount(self.longest + 1, counts, len(lengths) + 1)
        for length in np.unique(lengths)[::-1]:
            alike = np.flatnonzero(lengths == length)
            np.add.at(totals, self.prefixes[alike] + 1, totals[alike + 1])
        return totals[1:]

    def uses(self, costs: np.ndarray) -> np.ndarray:
        progress.stop_if_cancelled()
        words = self.words
        lengths = self.pieces.lengths
        return kernels.matching.uses_on_cheapest_paths(
            self.longest, words.ends, words.weights, self.prefixes, lengths, costs
        )


def _pruned(
    lattice: Lattice, alphabet: np.ndarray, stays: np.ndarray, is_lone: np.ndarray, room: int
) -> tuple[np.ndarray, np.ndarray]:
    """The pieces to keep, cheapest first, and their costs. The lattice begins with `alphabet`.

    A piece that occurs once is kept only to fill spare slots, since it would hide the smaller
    pieces that unseen words need.
    """
    pieces = lattice.pieces
    least = lattice.words.weights.min()
    characters = alphabet.searchsorted(pieces.points)
    saved_tokens = [max(len(character.encode()) - 1, 1) for character in spelled(alphabet)]
    costs = np.full(len(pieces.ends), TOKEN_NATS * PARTS_OF_A_NAT)
    is_lone[: len(alphabet)] = False
    for times in STEPS:
        uses = lattice.uses(np.where(is_lone, NEVER, costs))
        worth = np.where(costs < NEVER, uses - is_lone / 2, -1)
        worth[: len(alphabet)] *= saved_tokens
        # A piece keeps its characters. The two libraries would differ on a path without them.
        np.maximum.at(worth, characters, np.repeat(worth, pieces.lengths))
        worth[stays] = np.inf
        kept = np.argsort(-worth, kind="stable")[: int(times * room)]
        costs = np.full(len(uses), NEVER)
        costs[kept] = _costs(uses[kept], least)
    costs = _costs(lattice.uses(costs)[kept], least)
    order = np.lexsort([kept, costs])
    return kept[order], costs[order]


def _costs(uses: np.ndarray, least: int) -> np.ndarray:
    """A piece that is not used counts as half of the lightest word."""
    counts = np.maximum(uses, least / 2)
    return np.rint((TOKEN_NATS - np.log(counts / counts.sum())) * PARTS_OF_A_NAT).astype(np.int64)

"""WordPiece on our kernel: characters are the symbols, and "##c" is another symbol than "c"."""

import re

import numpy as np

from tokenizer_lab import kernels
from tokenizer_lab.tokenizer import JsonTokenizer
from tokenizer_lab.tokenizer.pipeline import splits
from tokenizer_lab.training.merges import numbered
from tokenizer_lab.training.trainer import Trainer
from tokenizer_lab.training.weighted import code_points, frequent_characters, mixed

LONGEST_WORD = 100  # Matching is quadratic in a word's length, so longer runs are cut.
ALPHABET_SHARE = 2 / 3  # Of the slots, at most: each character takes two.


class WordPiece(Trainer):
    def train(self) -> JsonTokenizer:
        table = mixed(self.tables, self.inputs.weights)
        words, weights, conventions = table.words(), table.counts, self.inputs.options.conventions
        room = self.inputs.size - len(conventions.fixed_tokens)
        by_character = np.repeat(weights, [len(word) for word in words])
        most = int(room * ALPHABET_SHARE) // 2
        alphabet = frequent_characters(code_points("".join(words)), by_character, most)
        known = "".join(map(chr, alphabet.tolist()))

        cut = re.compile(_known_run(re.escape(known))).findall
        parts = [cut(word) for word in words]
        weights = np.repeat(weights, [len(found) for found in parts])
        words = [part for found in parts for part in found]
        lengths = np.array([len(word) for word in words], np.int64)
        ends = np.cumsum(lengths)
        symbols = alphabet.searchsorted(code_points("".join(words))).astype(np.int32) + len(known)
        symbols[ends - lengths] -= len(known)

        tokens = [*known, *(f"##{character}" for character in known)]
        learned = kernels.merging.learn(symbols, ends, weights, len(tokens), room - len(tokens))
        for left, right in learned.merges:
            tokens.append(tokens[left] + tokens[right][2:])
        model = {
            "type": "WordPiece",
            "unk_token": conventions.roles["unk"],
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": LONGEST_WORD,
            "vocab": numbered(conventions.fixed_tokens, list(dict.fromkeys(tokens))),
        }
        members = "".join(rf"\x{{{point:X}}}" for point in alphabet.tolist())
        steps = splits(*conventions.patterns, _known_run(members) + r"|[\s\S]")
        unmark = {"type": "Replace", "pattern": {"Regex": r"\A##"}, "content": ""}
        return JsonTokenizer.of(
            model,
            conventions,
            pre_tokenizer={"type": "Sequence", "pretokenizers": steps},
            decoder={"type": "Sequence", "decoders": [unmark, {"type": "Fuse"}]},
        )


def _known_run(members: str) -> str:
    """A pattern for a run of known characters, since one unknown one would lose a whole word.

    No word may begin with "##" either: it would be taken for the inside of another.
    """
    return f"(?!##)[{members}]{{1,{LONGEST_WORD}}}"

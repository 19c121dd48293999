"""WordPiece on our kernel: characters are the symbols, and "##c" is another symbol than "c"."""

import numpy as np

from tokenizer_lab import kernels
from tokenizer_lab.corpus.word_table import starts_of
from tokenizer_lab.tokenizer import JsonTokenizer
from tokenizer_lab.tokenizer.backends.pipeline import splits
from tokenizer_lab.training.alphabet import Words, alphabet_of, spelled
from tokenizer_lab.training.merges import numbered
from tokenizer_lab.training.trainer import Trainer
from tokenizer_lab.training.weighted import mixed

LONGEST_WORD = 100  # Matching is quadratic in a word's length, so longer runs are cut.
ALPHABET_SHARE = 2 / 3  # Of the slots, at most: each character takes two.
INNER_MARK = "##"


class WordPiece(Trainer):
    def train(self) -> JsonTokenizer:
        options = self.inputs.options
        conventions = self.inputs.options.conventions
        room = self.inputs.size - len(conventions.fixed_tokens)
        most = int((room - 2 * len(options.required_points)) * ALPHABET_SHARE) // 2
        with self.wait_for_memory():
            words = Words.of(mixed(self.tables, self.inputs.weights))
            alphabet = alphabet_of(words.totals(), most, options)
            words, symbols = in_runs(words, alphabet)
            symbols += len(alphabet)
            firsts = starts_of(words.ends)
            symbols[firsts] = np.maximum(symbols[firsts] - len(alphabet), 0)
            known = spelled(alphabet)
            tokens = [*known, *(INNER_MARK + character for character in known)]
            learned = kernels.merging.learn(
                symbols, words.ends, words.weights, len(tokens), room - len(tokens)
            )
        for left, right in learned.merges.tolist():
            tokens.append(tokens[left] + tokens[right][2:])
        model = {
            "type": "WordPiece",
            "unk_token": conventions.roles["unk"],
            "continuing_subword_prefix": INNER_MARK,
            "max_input_chars_per_word": LONGEST_WORD,
            "vocab": numbered(conventions.fixed_tokens, list(dict.fromkeys(tokens))),
        }
        members = "".join(rf"\x{{{point:X}}}" for point in alphabet.tolist())
        steps = splits(*conventions.patterns, rf"(?!##)[{members}]{{1,{LONGEST_WORD}}}|[\s\S]")
        unmark = {"type": "Replace", "pattern": {"Regex": r"\A##"}, "content": ""}
        return JsonTokenizer.of(
            model,
            conventions,
            pre_tokenizer={"type": "Sequence", "pretokenizers": steps},
            decoder={"type": "Sequence", "decoders": [unmark, {"type": "Fuse"}]},
        )


def in_runs(words: Words, alphabet: np.ndarray) -> tuple[Words, np.ndarray]:
    """The words as the export's last pattern cuts them, and their symbols.

    One unknown character would lose a whole word, so it stands alone. No word may begin with "##"
    either: it would be taken for the inside of another.
    """
    return words.in_runs(alphabet, LONGEST_WORD, INNER_MARK[0])

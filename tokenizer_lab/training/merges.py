"""A list of merges, and the byte-level tokenizer that its first merges make."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tokenizer_lab import kernels
from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.tokenizer import JsonTokenizer
from tokenizer_lab.tokenizer.backends import byte_level

ID_OF_BYTE = bytes(byte_level.BYTES.index(byte) for byte in range(256))
BYTE_TOKENS = [bytes([byte]) for byte in byte_level.BYTES]
# By byte: how many more bytes its character needs, or -1 for a byte that continues a character.
OWED_BY_BYTE = [0] * 0x80 + [-1] * 0x40 + [1] * 0x20 + [2] * 0x10 + [3] * 0x10


class MergeLimits(NamedTuple):
    most_bytes: int | None = None
    whole_characters: bool = False
    most_words: int | None = None

    def rules(self, tokens: Sequence[bytes]) -> "kernels.merging.Rules":
        """These limits as the kernel's rules, for a run that starts from `tokens`."""
        traits = [
            (
                len(token),
                sum(OWED_BY_BYTE[byte] for byte in token) if self.whole_characters else 0,
                len(token.split()),
                not token[:1].isspace(),
                not token[-1:].isspace(),
            )
            for token in tokens
        ]
        kernel = kernels.merging
        most = self.most_bytes or kernel.NEVER, self.most_words or kernel.NEVER
        return kernel.Rules(np.array(traits, kernel.TRAITS), *most)


def bpe_tokenizer(merges: np.ndarray, recipe: Recipe) -> JsonTokenizer:
    tokens = list(byte_level.CHARACTERS)
    pairs = []
    for left, right in merges.tolist():
        pairs.append((tokens[left], tokens[right]))
        tokens.append(tokens[left] + tokens[right])
    model = {"vocab": numbered(recipe.conventions.fixed_tokens, tokens), "merges": pairs}
    return JsonTokenizer.byte_level_bpe(model, recipe.conventions)


def token_bytes(merges: np.ndarray) -> list[bytes]:
    """The bytes of every token: the 256 single bytes, and then one token for each merge."""
    tokens = list(BYTE_TOKENS)
    for left, right in merges.tolist():
        tokens.append(tokens[left] + tokens[right])
    return tokens


def spelled_bytes(merges: np.ndarray) -> np.ndarray:
    """The length of each merge's token in the file."""
    lengths = [len(json.dumps(c, ensure_ascii=False).encode()) - 2 for c in byte_level.CHARACTERS]
    for left, right in merges.tolist():
        lengths.append(lengths[left] + lengths[right])
    return np.array(lengths[256:], np.int32)


def bpe_file_bytes(spelled: np.ndarray, recipe: Recipe) -> int:
    """The file's length. A merge adds `, "ab": 260` and `["a", "b"], ` to it."""
    ids = recipe.smallest_size + np.arange(len(spelled))
    added = int((2 * spelled + np.log10(ids).astype(int) + 17).sum())
    return len(bpe_tokenizer(np.zeros((0, 2), int), recipe).file) + max(added - len(", "), 0)


def numbered(special_tokens: Sequence[str], tokens: Sequence[str]) -> dict[str, int]:
    if clashes := set(special_tokens).intersection(tokens):
        clash = min(clashes)
        raise LabError(
            f'The special token "{clash}" is also a token learned from the text. '
            f'Choose one that plain text is unlikely to hold, like "<|{clash.strip("<|>")}|>".'
        )
    return {token: index for index, token in enumerate([*special_tokens, *tokens])}

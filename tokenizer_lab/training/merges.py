"""A list of merges, and the byte-level tokenizer that its first merges make."""

from collections.abc import Sequence

import numpy as np

from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.split_rules import SPLIT_RULES
from tokenizer_lab.tokenizer import byte_level
from tokenizer_lab.tokenizer.hugging_face import BYTE_LEVEL, JsonTokenizer, split_step


def bpe_tokenizer(merges: np.ndarray, recipe: Recipe) -> JsonTokenizer:
    tokens, pairs = list(byte_level.CHARACTERS), []
    for left, right in merges.tolist():
        pairs.append((tokens[left], tokens[right]))
        tokens.append(tokens[left] + tokens[right])
    steps = [split_step(SPLIT_RULES[recipe.split_rule].pattern), BYTE_LEVEL]
    return JsonTokenizer.of(
        {"type": "BPE", "vocab": numbered(recipe.special_tokens, tokens), "merges": pairs},
        recipe.special_tokens,
        pre_tokenizer={"type": "Sequence", "pretokenizers": steps},
        decoder=BYTE_LEVEL,
    )


def numbered(special_tokens: Sequence[str], tokens: Sequence[str]) -> dict[str, int]:
    if clashes := set(special_tokens).intersection(tokens):
        clash = min(clashes)
        raise LabError(
            f'The special token "{clash}" is also a token learned from the text. '
            f'Choose one that plain text is unlikely to hold, like "<|{clash.strip("<|>")}|>".'
        )
    return {token: index for index, token in enumerate([*special_tokens, *tokens])}

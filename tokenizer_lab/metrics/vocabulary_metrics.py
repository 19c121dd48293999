"""What a vocabulary holds, whatever the text."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np

from tokenizer_lab.corpus.scripts import script_of
from tokenizer_lab.tokenizer import Tokenizer, readable

RENYI_ORDER = 2.5
OWNER_SHARE = 2 / 3
SHARED = "(shared)"
UNCLAIMED = "(unclaimed)"


def script_of_piece(piece: bytes) -> str:
    """b" the" -> "Latin". Tokens without a whole letter are named for what they hold."""
    text = piece.decode("utf-8", "ignore")
    if script := next(filter(None, map(script_of, text)), None):
        return script
    if len(text.encode()) < len(piece):
        return "Parts of characters"
    if any(map(str.isdigit, text)):
        return "Digits"
    return "Symbols" if text.strip() else "Whitespace"


def owners(supply: Mapping[str, np.ndarray]) -> list[str]:
    """For each token, the corpus that supplied two thirds of its weighted count, if one did."""
    names = list(supply)
    tokens = len(supply[names[0]])
    total = np.zeros(tokens, float)
    most = np.zeros(tokens, float)
    index = np.zeros(tokens, int)
    for number, amounts in enumerate(supply.values()):
        total += amounts
        index[amounts > most] = number
        most = np.maximum(most, amounts)
    index[most < OWNER_SHARE * total] = len(names)
    index[total == 0] = len(names) + 1
    names += [SHARED, UNCLAIMED]
    return [names[number] for number in index.tolist()]


def renyi_efficiency(uses: np.ndarray) -> float:
    """How evenly the vocabulary is used: 1 when every token is equally frequent."""
    shares = uses[uses > 0] / max(uses.sum(), 1)
    return float(np.log((shares**RENYI_ORDER).sum()) / (1 - RENYI_ORDER) / np.log(len(uses)))


def script_coverage(tokenizer: Tokenizer, characters: Mapping[str, int]) -> dict[str, float]:
    """By script, the share of `characters` that are whole inside some token."""
    known = set(b" ".join(tokenizer.pieces).decode("utf-8", "ignore"))
    covered: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for character, count in characters.items():
        if script := script_of(character):
            total[script] += count
            covered[script] += count if character in known else 0
    least = 0.001 * total.total()
    return {
        script: covered[script] / count for script, count in total.most_common() if count > least
    }


def digit_grouping(tokenizer: Tokenizer) -> tuple[str, int]:
    """How 1234567890 is cut, and the most digits in any one token."""
    cut = "|".join(token.text for token in readable.split(tokenizer, "1234567890") if token.text)
    pieces = b" ".join(piece for piece in tokenizer.pieces if b"[" not in piece)
    runs = re.findall(rb"[0-9]+", pieces)
    return cut, max(map(len, runs), default=0)

"""The order in which a tokenizer's tokens can go.

In BPE a token may go only when no kept token is built from it (Purason et al. 2025). So every kept
token is still built by the same merges, and text that held no removed token keeps its tokens.
"""

import heapq
import math
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from tokenizer_lab.runtime import progress
from tokenizer_lab.tokenizer import Family, Tokenizer

# How fast worth falls with a token's id. With less, pruning for one English text does no better on
# another text than cutting off the last ids.
DISCOUNT = 1.5
EARLY_IDS = 1000  # Among about this many first ids, the order says little.
USUAL = 0.001  # A character is usual from this share of the commonest one's uses.


def worth_of(base: Tokenizer, rates: np.ndarray, least_rate: float) -> np.ndarray:
    """Each token's worth, from the passages that hold it per byte. A later id is worth less.

    A sample overrates the words of its own topics. The order of the ids rests on far more text.
    """
    lateness = np.arange(len(rates)) + EARLY_IDS
    if base.family in (Family.BYTE_LEVEL, Family.BPE):
        return (rates + least_rate) / lateness**DISCOUNT
    # Unigram and WordPiece models serve a hundred languages, so an early token is most often
    # another language's. Tokens in use rank first, then early ones in the text's usual characters.
    names = base.names
    uses = Counter[str]()
    for index in np.flatnonzero(rates).tolist():
        uses.update(dict.fromkeys(names[index], rates[index]))
    commonest = max(uses.values(), default=1)
    # Punctuation is not another language's, even where the text happens to lack it.
    uses.update({each: commonest for each in set("".join(names)) if _is_shared_punctuation(each)})
    rarest = np.array([min(map(uses.__getitem__, name), default=0) for name in names])
    usual = np.clip(rarest / (USUAL * commonest), USUAL, 1)
    return rates + least_rate * usual / lateness


def _is_shared_punctuation(character: str) -> bool:
    """Whether it is in Unicode's block of General Punctuation, as quotes and dashes are."""
    return "\u2010" <= character <= "\u205e"


def removal_order(base: Tokenizer, worth: np.ndarray, needed: Iterable[int]) -> np.ndarray:
    """All the ids that can go, the least worth first."""
    parts = _parts(base)
    staying = {*base.fixed_ids, *needed, *_needed_to_spell(base)}
    weights = worth.tolist()
    holders = [0] * base.vocab_size
    for own in parts:
        for part in own:
            holders[part] += 1
    leaves = [(weights[i], -i) for i, count in enumerate(holders) if not count and i not in staying]
    heapq.heapify(leaves)
    order = []
    while leaves:
        order.append(token := -heapq.heappop(leaves)[1])
        for part in parts[token]:
            weights[part] += weights[token]  # Where the token stood, its parts now stand.
            holders[part] -= 1
            if not holders[part] and part not in staying:
                heapq.heappush(leaves, (weights[part], -part))
    return np.array(order, np.int64)


def _needed_to_spell(base: Tokenizer) -> list[int]:
    """The bytes and the characters, and the tokens that these could not spell.

    Without one of them, some text would have more unknowns.
    """
    ids = [i for i, piece in enumerate(base.pieces) if len(piece) == 1 or i == base.unknown_id]
    if base.family is Family.BYTE_LEVEL:
        return ids
    names = base.names
    mark = base.inner_mark
    known = set(names)
    for index, name in enumerate(names):
        first = len(mark) + 1 if name.startswith(mark) and name != mark else 1
        characters = [name[:first], *(mark + c for c in name[first:])]
        if not name[first:] or not known.issuperset(characters):
            ids.append(index)
    return ids


def _parts(base: Tokenizer) -> list[list[int]]:
    """What each token is built from. Several merges can spell a token, but only one ever fires."""
    vocab = {name: index for index, name in enumerate(base.names)}
    fixed = base.fixed_ids
    ranks = {pair: rank for rank, pair in enumerate(base.merges)}
    parts: list[list[int]] = [[] for _ in range(base.vocab_size)]
    for done, (token, index) in enumerate(vocab.items() if ranks else ()):
        if not done % 4096:
            progress.report(done / len(vocab), "Finding how each token is built")
        symbols = list(token) if len(token) > 1 and index not in fixed else []
        while len(symbols) > 2:
            rank, at = min((ranks.get(p, math.inf), at) for at, p in enumerate(pairwise(symbols)))
            if rank == math.inf:
                break
            symbols[at : at + 2] = [symbols[at] + symbols[at + 1]]
        parts[index] = [vocab[symbol] for symbol in symbols if symbol in vocab]
    return parts

"""Removes tokens from a byte-level BPE, leaves first (Purason et al. 2025).

A token may go only when no kept token is built from it. So every kept token is still built by
the same merges, and text that held no removed token keeps its tokens.
"""

import heapq
import math
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from tokenizer_lab.runtime import progress
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer, merge_pairs


def removal_order(base: JsonTokenizer, worth: np.ndarray, needed: Iterable[int]) -> np.ndarray:
    """All the ids that can go, the least worth first. Bytes, added tokens and `needed` stay."""
    parts = _parts(base)
    staying = {*base.fixed_ids, *needed}
    staying.update(index for index, piece in enumerate(base.pieces) if len(piece) == 1)
    weights, holders = worth.tolist(), [0] * base.vocab_size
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


def without(base: JsonTokenizer, removed: np.ndarray) -> tuple[JsonTokenizer, list[int]]:
    """The tokenizer that is left, and the old id of each of its ids. Their order is kept."""
    old_ids = np.setdiff1d(np.arange(base.vocab_size), removed).tolist()
    new_ids, spec = {old: new for new, old in enumerate(old_ids)}, base.spec
    names = {index: token for token, index in base.backend.get_vocab().items()}
    model = spec["model"]
    vocab = model["vocab"] = {names[old]: new_ids[old] for old in old_ids if old in names}
    pairs = merge_pairs(model)
    model["merges"] = [[a, b] for a, b in pairs if a in vocab and b in vocab and a + b in vocab]
    for token in spec.get("added_tokens") or ():
        token["id"] = vocab[token["content"]]
    if padding := spec.get("padding"):
        padding["pad_id"] = new_ids.get(padding["pad_id"], 0)
    _renumber(spec.get("post_processor"), new_ids)
    return JsonTokenizer.from_spec(spec), old_ids


def _parts(base: JsonTokenizer) -> list[list[int]]:
    """What each token is built from. Several merges can spell a token, but only one ever fires."""
    vocab, fixed = base.backend.get_vocab(), base.fixed_ids
    ranks = {(a, b): rank for rank, (a, b) in enumerate(merge_pairs(base.spec["model"]))}
    parts: list[list[int]] = [[] for _ in range(base.vocab_size)]
    for done, (token, index) in enumerate(vocab.items()):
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


def _renumber(processor: dict[str, Any] | None, new_ids: dict[int, int]) -> None:
    """Gives the tokens that a post-processor puts around a text their new ids, in place."""
    match processor:
        case {"processors": inner}:
            for each in inner:
                _renumber(each, new_ids)
        case {"special_tokens": tokens}:
            for token in tokens.values():
                token["ids"] = [new_ids[old] for old in token["ids"]]
        case {"cls": first, "sep": last}:
            first[1], last[1] = new_ids[first[1]], new_ids[last[1]]

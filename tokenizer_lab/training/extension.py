"""Adds merges to a byte-level BPE tokenizer. Every id that it had keeps its meaning."""

import json
from dataclasses import dataclass

import numpy as np

from tokenizer_lab import progress
from tokenizer_lab.corpus.distinct import distinct, gathered
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.corpus.word_table import starts_of
from tokenizer_lab.errors import LabError
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer
from tokenizer_lab.training import kernel

BATCH_RUNS = 200


@dataclass(frozen=True)
class Extension:
    tokenizer: JsonTokenizer
    parts: dict[int, tuple[int, ...]]  # Each new id, and the old ids that it stands for.
    held_out_tokens: np.ndarray  # After 0, 1, 2, ... of the new merges.
    held_out_pre_tokens: int  # What the tokenizer's split rule allows at best.


def extendable(tokenizer: Tokenizer) -> JsonTokenizer:
    if isinstance(tokenizer, JsonTokenizer) and tokenizer.is_byte_level_bpe:
        return tokenizer
    raise LabError(
        "Only byte-level BPE can be extended, such as GPT-2 or a BPE trained here: in other "
        "kinds, new tokens change how old text is split. Choose such a tokenizer, or retrain."
    )


def extend(base: JsonTokenizer, usage: Text, held_out: Text, count: int) -> Extension:
    """The new merges rank after all old ones, so they start where the old ones stop."""
    ids, ends = _pre_tokens(base, usage)
    firsts, numbers = distinct(ids, starts_of(ends), ends)
    counts = np.bincount(numbers)
    order = np.argsort(-counts, kind="stable")
    starts, ends = starts_of(ends)[firsts[order]], ends[firsts[order]]
    words, held, held_ends = gathered(ids, starts, ends), *_pre_tokens(base, held_out)
    learned = kernel.learn(
        np.concatenate([words, held]),
        np.concatenate([np.cumsum(ends - starts), held_ends + len(words)]),
        np.concatenate([counts[order], np.zeros_like(held_ends)]),
        base.vocab_size,
        count,
    )
    closes = np.sort(learned.closes(len(words), len(words) + len(held)))
    curve = len(held) - np.searchsorted(closes, np.arange(len(learned.merges) + 1))
    return Extension(*_with_merges(base, learned.merges), curve, len(held_ends))


def _pre_tokens(tokenizer: JsonTokenizer, text: Text) -> tuple[np.ndarray, np.ndarray]:
    """The text's ids, and where each of the tokenizer's own pre-tokens ends among them."""
    runs, all_ids, lasts = text.runs(), [], []
    for first in range(0, len(runs), BATCH_RUNS):
        progress.report(first / len(runs), "Encoding the usage")
        batch = runs[first : first + BATCH_RUNS]
        for found in tokenizer.backend.encode_batch(batch, add_special_tokens=False):
            all_ids.append(np.array(found.ids, np.int32))
            lasts.append(np.diff(np.array(found.word_ids, np.int64), append=-1) != 0)
    return np.concatenate(all_ids), np.flatnonzero(np.concatenate(lasts)) + 1


def _with_merges(
    base: JsonTokenizer, merges: np.ndarray
) -> tuple[JsonTokenizer, dict[int, tuple[int, ...]]]:
    spec, old_size = base.spec, base.vocab_size
    model = spec["model"]
    # Added tokens are numbered after the model's own on loading, unless the model lists them.
    vocab = model["vocab"] = base.backend.get_vocab()
    pairs = [pair.split(" ") if isinstance(pair, str) else pair for pair in model["merges"]]
    names = {index: token for token, index in vocab.items()}
    made_of: dict[int, tuple[int, ...]] = {}
    parts: dict[int, tuple[int, ...]] = {}
    for symbol, (left, right) in enumerate(merges.tolist(), old_size):
        names[symbol] = token = names[left] + names[right]
        made_of[symbol] = made_of.get(left, (left,)) + made_of.get(right, (right,))
        pairs.append([names[left], names[right]])
        if token not in vocab:
            vocab[token] = old_size + len(parts)
            parts[vocab[token]] = made_of[symbol]
    model["merges"] = pairs
    return JsonTokenizer(json.dumps(spec, ensure_ascii=False).encode()), parts

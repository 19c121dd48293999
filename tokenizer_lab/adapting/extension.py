"""Adds merges to a byte-level BPE tokenizer. Every id that it had keeps its meaning."""

from dataclasses import dataclass

import numpy as np

from tokenizer_lab import kernels
from tokenizer_lab.corpus.scripts import gives_away
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.corpus.word_table import starts_of
from tokenizer_lab.runtime import progress
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer, merge_pairs

BATCH_RUNS = 200
Parts = dict[int, tuple[int, ...]]  # Each new id, and the old ids that it stands for.


@dataclass(frozen=True)
class Extension:
    """Merges to add, and the held-out tokens after each. Any first few are an extension too."""

    merges: np.ndarray  # Row r makes the symbol `base.vocab_size + r`.
    held_out_tokens: np.ndarray  # After 0, 1, 2, ... of the merges.
    held_out_pre_tokens: int  # What the tokenizer's split rule allows at best.


def extend(
    base: JsonTokenizer, usage: Text, held_out: Text, count: int, scripts: tuple[str, ...] = ()
) -> Extension:
    """Learns up to `count` merges from the usage, which rank after all the old ones.

    With `scripts`, each new token gives one of them away, so that no other text can hold it.
    """
    ids, ends = _pre_tokens(base, usage)
    firsts, numbers = kernels.distinct.distinct(ids, starts_of(ends), ends)
    counts = np.bincount(numbers)
    order = np.argsort(-counts, kind="stable")
    starts, ends = starts_of(ends)[firsts[order]], ends[firsts[order]]
    words = kernels.distinct.gathered(ids, starts, ends)
    held, held_ends = _pre_tokens(base, held_out)
    pieces = base.pieces

    def gives_a_script_away(left: int, right: int) -> bool:
        return gives_away(pieces[left] + pieces[right], scripts)

    learned = kernels.merging.learn(
        np.concatenate([words, held]),
        np.concatenate([np.cumsum(ends - starts), held_ends + len(words)]),
        np.concatenate([counts[order], np.zeros_like(held_ends)]),
        base.vocab_size,
        count,
        may_join=gives_a_script_away if scripts else None,
    )
    closes = np.sort(learned.closes(len(words), len(words) + len(held)))
    curve = len(held) - np.searchsorted(closes, np.arange(len(learned.merges) + 1))
    return Extension(learned.merges, curve, len(held_ends))


def with_merges(base: JsonTokenizer, merges: np.ndarray) -> tuple[JsonTokenizer, Parts]:
    spec, old_size = base.spec, base.vocab_size
    model = spec["model"]
    # Added tokens are numbered after the model's own on loading, unless the model lists them.
    vocab = model["vocab"] = dict(sorted(base.backend.get_vocab().items(), key=lambda i: i[1]))
    pairs = model["merges"] = merge_pairs(model)
    names = {index: token for token, index in vocab.items()}
    made_of: Parts = {}
    parts: Parts = {}
    for symbol, (left, right) in enumerate(merges.tolist(), old_size):
        names[symbol] = token = names[left] + names[right]
        made_of[symbol] = made_of.get(left, (left,)) + made_of.get(right, (right,))
        pairs.append([names[left], names[right]])
        if token not in vocab:
            vocab[token] = old_size + len(parts)
            parts[vocab[token]] = made_of[symbol]
    return JsonTokenizer.from_spec(spec), parts


def _pre_tokens(tokenizer: JsonTokenizer, text: Text) -> tuple[np.ndarray, np.ndarray]:
    """The text's ids, and where each pre-token ends among them. An added token is one alone."""
    backend, runs, all_ids, lasts = tokenizer.backend, text.runs(), [], []
    for first in range(0, len(runs), BATCH_RUNS):
        progress.report(first / len(runs), "Encoding the usage")
        batch = runs[first : first + BATCH_RUNS]
        for found in backend.encode_batch(batch, add_special_tokens=False):
            all_ids.append(np.array(found.ids, np.int32))
            lasts.append(np.diff(np.array(found.word_ids, np.int64), append=-1) != 0)
    return np.concatenate(all_ids), np.flatnonzero(np.concatenate(lasts)) + 1

"""Byte-level BPE. Every vocabulary size is the first merges of one long run."""

import base64
import json
from collections.abc import Callable, Mapping

import numpy as np

from tokenizer_lab import lazy, limits
from tokenizer_lab.corpus.word_table import WordTable
from tokenizer_lab.split_rules import SPLIT_RULES
from tokenizer_lab.tokenizer import byte_level
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.export import Files
from tokenizer_lab.training.merges import bpe_file_bytes, bpe_tokenizer, spelled_bytes
from tokenizer_lab.training.trainer import Trainer
from tokenizer_lab.training.weighted import Weighted

ALL_MERGES = limits.VOCAB_SIZE - 256
OnMerges = Callable[[np.ndarray], None] | None  # Given all the merges so far, now and then.
_ID_OF_BYTE = bytes(byte_level.BYTES.index(byte) for byte in range(256))


class Bpe(Trainer):
    def train(self) -> Tokenizer:
        options = self.inputs.options
        return bpe_tokenizer(self.merges()[: self.inputs.size - options.smallest_size], options)

    def merges(self, on_merges: OnMerges = None) -> np.ndarray:
        """All the merges there are, so that no other size retrains."""
        return self.inputs.text.cache.get(
            ("merges", self.inputs.at_any_size),
            lambda: learn(self.tables, self.inputs.weights, ALL_MERGES, on_merges),
        )

    def file_bytes(self) -> int:
        """The length of `train().file`, without building it at each size."""
        inputs, options = self.inputs, self.inputs.options
        key = "lengths", inputs.at_any_size
        spelled = inputs.text.cache.get(key, lambda: spelled_bytes(self.merges()), disk=False)
        return bpe_file_bytes(spelled[: inputs.size - options.smallest_size], options)

    def supply(self, merges: int) -> dict[str, np.ndarray]:
        """How much of each merge's weighted count came from each corpus."""
        weighted = Weighted.of(self.tables, self.inputs.weights)
        table = weighted.table
        learned = lazy.kernel.learn(symbols_of(table), table.ends, table.counts, 256, merges)
        starts, supplied, first = table.starts, {}, 0
        for name, last in weighted.corpus_ends.items():
            ranks = np.minimum(learned.closes(starts[first], table.ends[last - 1]), merges)
            weights = np.repeat(table.counts[first:last], (table.ends - starts)[first:last])
            supplied[name] = np.bincount(ranks, weights, merges + 1)[: len(learned.merges)]
            first = last
        return supplied

    def files(self, tokenizer: Tokenizer) -> tuple[Files, dict[str, object]]:
        options, specials = self.inputs.options, len(self.inputs.options.special_tokens)
        vocab = list(json.loads(tokenizer.file)["model"]["vocab"].items())
        ranks = b"".join(
            b"%s %d\n" % (base64.b64encode(byte_level.to_bytes(token)), rank)
            for token, rank in vocab[specials:]
        )
        rule = SPLIT_RULES[options.split_rule]
        tiktoken = {"pat_str": rule.pattern, "special_tokens": dict(vocab[:specials])}
        llama_cpp = {"pre_tokenizer": rule.llama_cpp, "cuts_marks": rule.llama_cpp_cuts_marks}
        facts: dict[str, object] = {
            "tiktoken": tiktoken,
            "llama_cpp": llama_cpp,
        }
        return {"tokenizer.json": tokenizer.file, "tokenizer.tiktoken": ranks}, facts


def learn(
    tables: Mapping[str, WordTable], weights: Mapping[str, int], merges: int, on_merges: OnMerges
) -> np.ndarray:
    table = Weighted.of(tables, weights).table
    return lazy.kernel.learn(
        symbols_of(table), table.ends, table.counts, 256, merges, on_merges
    ).merges


def symbols_of(table: WordTable) -> np.ndarray:
    return np.frombuffer(table.data.tobytes().translate(_ID_OF_BYTE), np.uint8)

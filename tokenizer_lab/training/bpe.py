"""Byte-level BPE. Every vocabulary size is the first merges of a longer run."""

import base64
import json
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from tokenizer_lab import kernels, limits
from tokenizer_lab.corpus.normalising import composed
from tokenizer_lab.corpus.word_table import WordTable
from tokenizer_lab.runtime import progress
from tokenizer_lab.runtime.cache import fingerprint
from tokenizer_lab.tokenizer import Caution, Concern, Tokenizer
from tokenizer_lab.tokenizer.backends import byte_level
from tokenizer_lab.tokenizer.exporting import consumers
from tokenizer_lab.tokenizer.exporting.export import Files
from tokenizer_lab.training import whole_terms
from tokenizer_lab.training.merges import (
    BYTE_TOKENS,
    ID_OF_BYTE,
    MergeLimits,
    bpe_file_bytes,
    bpe_tokenizer,
    spelled_bytes,
    token_bytes,
)
from tokenizer_lab.training.trainer import WORDS_IN_TRAINING, Trainer
from tokenizer_lab.training.weighted import bytes_of, mixed, thinned

ALL_MERGES = limits.VOCAB_SIZE - 256
FIRST_SIZES = 32_768  # A run that stops here takes about half the time and memory of a whole one.
SUPPLY_TABLE_BYTES = 16 * limits.MB  # Past this, each corpus's part in a token is estimated.


class Bpe(Trainer):
    def train(self) -> Tokenizer:
        return bpe_tokenizer(self.merges()[: self.merge_slots], self.inputs.options)

    def pieces(self) -> list[bytes]:
        """The bytes of `train`'s tokens after the special ones, without building the tokenizer."""
        return token_bytes(self.merges()[: self.merge_slots])

    def train_for(self, text: str) -> Tokenizer:
        """A tokenizer that splits `text` as `train`'s does, though with other ids.

        It has only the merges whose token occurs in the text, so it is far quicker to build.
        """
        data = f"{text}\n{composed(text)}".encode("utf-8", "replace")
        tokens = list(BYTE_TOKENS)
        new_ids = {index: index for index in range(len(tokens))}
        kept = []
        for index, (left, right) in enumerate(
            self.merges()[: self.merge_slots].tolist(), len(tokens)
        ):
            if left in new_ids and right in new_ids:
                token = tokens[new_ids[left]] + tokens[new_ids[right]]
                if token in data:
                    kept.append((new_ids[left], new_ids[right]))
                    new_ids[index] = len(tokens)
                    tokens.append(token)
        return bpe_tokenizer(np.array(kept, int).reshape(-1, 2), self.inputs.options)

    @property
    def merge_slots(self) -> int:
        """How many merges its size has slots for."""
        return self.inputs.size - self.inputs.options.smallest_size

    @property
    def limits(self) -> MergeLimits:
        options = self.inputs.options
        return MergeLimits(options.max_token_bytes, options.whole_characters)

    @property
    def mix_key(self) -> str:
        """A hash of what decides the order in which merges are learned."""
        return fingerprint(self.inputs.text, self.inputs.weights, self.splitter, self.limits)

    @property
    def merges_key(self) -> str:
        """A hash of what decides `merges`. Many sizes share it, unless terms are kept whole."""
        terms = self.inputs.options.keep_whole
        return fingerprint(self.mix_key, self._run_merges, terms and (terms, self.merge_slots))

    def merges(self, on_merges: "kernels.merging.OnMerges" = None) -> np.ndarray:
        """All the merges of the run, which other sizes reuse. The tokenizer has the first ones."""

        def learned(on_merges: "kernels.merging.OnMerges") -> np.ndarray:
            return cache.get(
                ("merges", self.mix_key, most),
                lambda: learn(self.tables, self.inputs.weights, self.limits, most, on_merges),
            )

        cache = self.inputs.text.cache
        most = self._run_merges
        if not self.inputs.options.keep_whole:
            return learned(on_merges)
        return cache.get(
            ("completed", self.merges_key),
            lambda: whole_terms.with_terms(
                learned(None), list(self._forms.words), self.merge_slots
            ),
        )

    def file_bytes(self) -> int:
        """The length of `train().file`, without building it at each size."""
        key = "lengths", self.merges_key
        spelled = self.inputs.text.cache.get(key, lambda: spelled_bytes(self.merges()), disk=False)
        return bpe_file_bytes(spelled[: self.merge_slots], self.inputs.options)

    def merge_sources(self, count: int) -> dict[str, np.ndarray]:
        """How much of the weighted count of each of the first merges came from each corpus."""
        tables = thinned(self.counts, self.inputs.weights, self.thinning_floors(SUPPLY_TABLE_BYTES))
        merges = self.merges()[:count]
        supplied: dict[str, np.ndarray] = {}
        for name, weight in self.inputs.weights.items():
            progress.report(len(supplied) / len(tables), "Finding which corpus supplied each token")
            table = tables[name]
            replayer = kernels.merging.MergeReplayer(symbols_of(table), table.ends, count)
            ranks = np.minimum(replayer.replay(merges).closes(0, len(table.data)), count)
            uses = np.repeat(table.counts * weight, table.ends - table.starts)
            supplied[name] = np.bincount(ranks, uses, count + 1)[: len(merges)]
        return supplied

    def files(self, tokenizer: Tokenizer) -> tuple[Files, dict[str, object]]:
        conventions = self.inputs.options.conventions
        files = {"tokenizer.json": tokenizer.file}
        facts: dict[str, object] = {"llama_cpp": consumers.llama_cpp(conventions)._asdict()}
        if self.inputs.options.keep_whole:
            facts["terms_not_whole"] = [
                term for each in self._term_cautions() for term in each.terms
            ]
        if not consumers.why_not_tiktoken(conventions):
            vocab = list(json.loads(tokenizer.file)["model"]["vocab"].items())
            fixed = len(conventions.fixed_tokens)
            files["tokenizer.tiktoken"] = b"".join(
                b"%s %d\n" % (base64.b64encode(byte_level.to_bytes(token)), rank)
                for token, rank in vocab[fixed:]
            )
            [pattern] = conventions.patterns
            facts["tiktoken"] = {"pat_str": pattern, "special_tokens": dict(vocab[:fixed])}
        return files, facts

    def left_out(self) -> list[Caution]:
        cautions = super().left_out()
        return cautions + self._term_cautions() if self.inputs.options.keep_whole else cautions

    @cached_property
    def _run_merges(self) -> int:
        is_short = self.inputs.size <= FIRST_SIZES and not self.inputs.options.keep_whole
        has_all = self.inputs.text.cache.has(("merges", self.mix_key, ALL_MERGES))
        return FIRST_SIZES - 256 if is_short and not has_all else ALL_MERGES

    @cached_property
    def _forms(self) -> whole_terms.Forms:
        return whole_terms.Forms.of(self.inputs.options.keep_whole, self.splitter, self.limits)

    @property
    def slots_for_terms(self) -> int:
        """About the most slots that the terms to keep whole take, on any mix."""
        key = "slots", self.inputs.options.keep_whole, self.splitter, self.limits
        return self.inputs.text.cache.get(key, lambda: whole_terms.slots_for([*self._forms.words]))

    def _term_cautions(self) -> list[Caution]:

        def find() -> dict[str, list[str]]:
            forms = self._forms
            words = whole_terms.still_split(self.merges(), list(forms.words))
            return {
                Concern.TERMS_CUT.name: forms.cut,
                Concern.TERMS_TOO_LONG.name: forms.too_long,
                Concern.TERMS_WITHOUT_ROOM.name: list(dict.fromkeys(forms.words[w] for w in words)),
            }

        by_concern = self.inputs.text.cache.get(("terms", self.merges_key), find)
        return [
            Caution(Concern[name], terms=tuple(terms))
            for name, terms in by_concern.items()
            if terms
        ]


def learn(
    tables: Mapping[str, WordTable],
    weights: Mapping[str, int],
    allowed: MergeLimits,
    merges: int,
    on_merges: "kernels.merging.OnMerges",
) -> np.ndarray:
    with WORDS_IN_TRAINING.taking(bytes_of(tables)):
        table = mixed(tables, weights)
        words = (symbols_of(table), table.ends, table.counts)
        rules = allowed.rules(BYTE_TOKENS)
        return kernels.merging.learn(*words, 256, merges, on_merges, rules=rules).merges


def symbols_of(table: WordTable) -> np.ndarray:
    return np.frombuffer(table.data.tobytes().translate(ID_OF_BYTE), np.uint8)

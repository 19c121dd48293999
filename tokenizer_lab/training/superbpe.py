"""SuperBPE (Liu et al. 2025): BPE whose later merges may cross spaces.

The first merges are those of plain BPE. The text is then cut into whole lines, those merges are
applied to them, and merging goes on from the tokens that they leave.
"""

from dataclasses import replace

import numpy as np

from tokenizer_lab import kernels
from tokenizer_lab.corpus.word_table import WordTable
from tokenizer_lab.recipe.option_table import MOST_WORDS, SWITCH_PERCENT
from tokenizer_lab.runtime import progress
from tokenizer_lab.runtime.cache import fingerprint
from tokenizer_lab.runtime.pool import Pool
from tokenizer_lab.tokenizer import Caution, Concern
from tokenizer_lab.training.bpe import Bpe, symbols_of
from tokenizer_lab.training.merges import token_bytes
from tokenizer_lab.training.weighted import mixed


class SuperBpe(Bpe):
    @property
    def merges_key(self) -> str:
        return fingerprint(self.inputs)

    def merges(self, on_merges: "kernels.merging.OnMerges" = None) -> np.ndarray:
        """The merges, only as many as fit, since the switch to superwords moves with the size."""
        return self.inputs.text.cache.get(("merges", self.merges_key), self._learn)

    def left_out(self) -> list[Caution]:
        return [Caution(Concern.SUPERWORDS), *super().left_out()]

    def _learn(self) -> np.ndarray:
        options = self.inputs.options
        tables = self.tables
        switch = self.merge_slots * (options.superwords_from or SWITCH_PERCENT) // 100
        with progress.step(0, 2, "Subwords"):
            first = Bpe(replace(self.inputs, options=options.as_bpe())).merges()[:switch]
        tokens = token_bytes(first)
        within = self.limits._replace(most_words=options.max_token_words or MOST_WORDS)
        with progress.step(1, 2, "Superwords"), self.wait_for_memory():
            weights = self.inputs.weights
            pool = Pool(most_threads=4)
            lines = pool.map(_as_tokens, [tables[name] for name in weights], "Merging", first)
            table = mixed(dict(zip(weights, lines, strict=True)), weights)
            words = table.data, table.ends, table.counts
            later = kernels.merging.learn(
                *words, len(tokens), self.merge_slots - len(first), rules=within.rules(tokens)
            )
        return np.concatenate([first, later.merges])


def _as_tokens(merges: np.ndarray, table: WordTable) -> WordTable:
    """The same lines, as the ids that `merges` make of them."""
    symbols = symbols_of(table)
    merged = kernels.merging.MergeReplayer(symbols, table.ends, len(merges)).replay(merges)
    lasts, ids = kernels.merging.tokens_of(symbols, merged.closes(0, len(symbols)), len(merges))
    return replace(table, data=ids, ends=lasts.searchsorted(table.ends))

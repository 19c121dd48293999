"""Where real usage costs a model's tokenizer more than the held-out text did, word by word."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from tokenizer_lab import limits
from tokenizer_lab.corpus.scripts import script_of
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.engine import Engine
from tokenizer_lab.kernels.scanner import word_spans
from tokenizer_lab.metrics.encoded import Encoded
from tokenizer_lab.tokenizer import Tokenizer

COMPARED_BYTES = 1 * limits.MB


@dataclass(frozen=True)
class Drift:
    tokens_per_byte: float
    tokens_per_byte_before: float
    by_script: pd.DataFrame
    by_term: pd.DataFrame


def drift(tokenizer: Tokenizer, usage: Engine, before: Engine) -> Drift:
    sample = usage.collection.samples(COMPARED_BYTES)
    texts = [each.texts for each in sample.values()] + _held_out(usage)
    now = WordCosts.of(Text.joined(*texts), tokenizer)
    then = WordCosts.of(Text.joined(*_held_out(before)), tokenizer)
    return Drift(
        now.all_tokens / now.text_bytes,
        then.all_tokens / then.text_bytes,
        shift_by_script(now, then),
        shift_by_term(now, then),
    )


def _held_out(engine: Engine) -> list[Text]:
    surveys = engine.collection.surveys
    return [survey.held_out.head(COMPARED_BYTES // len(surveys)) for survey in surveys.values()]


@dataclass(frozen=True)
class WordCosts:
    uses: Counter[str]
    tokens: Counter[str]
    all_tokens: int
    text_bytes: int

    @classmethod
    def of(cls, text: Text, tokenizer: Tokenizer) -> "WordCosts":
        found = Encoded.of(text, tokenizer)
        starts, ends = word_spans(text.array, text.run_ends)
        costs = (1 + found.cuts_within(starts, ends)).tolist()
        costed = cls(Counter(), Counter(), len(found.ids), len(text.data))
        for start, end, cost in zip(starts.tolist(), ends.tolist(), costs, strict=True):
            word = text.data[start:end].decode()
            costed.uses[word] += 1
            costed.tokens[word] += cost
        return costed

    def by_script(self) -> pd.DataFrame:
        words = pd.DataFrame(
            [
                (script_of(w[0]) or "Other", self.tokens[w], len(w) * n)
                for w, n in self.uses.items()
            ],
            columns=["script", "tokens", "characters"],
        )
        sums = words.groupby("script").sum()
        return pd.DataFrame(
            {"share": sums["tokens"] / self.all_tokens, "cost": sums["tokens"] / sums["characters"]}
        )


def shift_by_script(usage: WordCosts, before: WordCosts) -> pd.DataFrame:
    """Each script's share of all tokens and its tokens per letter, now and before."""
    both = usage.by_script().join(before.by_script().add_suffix("_before"))
    both = both.fillna({"share_before": 0}).query("share > 0.002")
    return both.sort_values("share", ascending=False).reset_index()


def shift_by_term(usage: WordCosts, before: WordCosts, most: int = 100) -> pd.DataFrame:
    """The split words whose tokens per 100 KB of text grew most."""
    now, then = 1e5 / usage.text_bytes, 1e5 / before.text_bytes
    terms = pd.DataFrame(
        [
            (
                word,
                uses,
                usage.tokens[word] / uses,
                usage.tokens[word] * now - before.tokens[word] * then,
            )
            for word, uses in usage.uses.items()
            if usage.tokens[word] > uses
        ],
        columns=["term", "uses", "tokens", "extra"],
    )
    return terms[terms["extra"] > 0].sort_values("extra", ascending=False).head(most)

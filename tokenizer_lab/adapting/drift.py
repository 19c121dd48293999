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
MOST_TERMS = 100


@dataclass(frozen=True)
class Drift:
    tokens_per_byte: float
    tokens_per_byte_before: float
    by_script: pd.DataFrame
    by_term: pd.DataFrame


def drift(tokenizer: Tokenizer, usage: Engine, before: Engine) -> Drift:
    """What the usage costs against the held-out text of `before`, by script and by word."""
    samples = [each.texts for each in usage.collection.samples(COMPARED_BYTES).values()]
    now = _WordCosts(Text.joined(*samples, *_held_out(usage)), tokenizer)
    then = _WordCosts(Text.joined(*_held_out(before)), tokenizer)
    scripts = now.by_script().join(then.by_script().add_suffix("_before"))
    scripts = scripts.fillna({"share_before": 0}).query("share > 0.002")
    return Drift(
        now.all_tokens / now.text_bytes,
        then.all_tokens / then.text_bytes,
        scripts.sort_values("share", ascending=False).reset_index(),
        now.grown_since(then),
    )


def _held_out(engine: Engine) -> list[Text]:
    surveys = engine.collection.surveys
    return [survey.held_out.head(COMPARED_BYTES // len(surveys)) for survey in surveys.values()]


class _WordCosts:
    def __init__(self, text: Text, tokenizer: Tokenizer) -> None:
        found = Encoded.of(text, tokenizer)
        self.all_tokens, self.text_bytes = len(found.ids), len(text.data)
        self.uses, self.tokens = Counter[str](), Counter[str]()
        starts, ends = word_spans(text.array, text.run_ends)
        costs = (1 + found.cuts_within(starts, ends)).tolist()
        for start, end, cost in zip(starts.tolist(), ends.tolist(), costs, strict=True):
            word = text.data[start:end].decode()
            self.uses[word] += 1
            self.tokens[word] += cost

    def by_script(self) -> pd.DataFrame:
        """Each script's share of all tokens, and its tokens per letter."""
        rows = [
            (script_of(word[0]) or "Other", self.tokens[word], len(word) * uses)
            for word, uses in self.uses.items()
        ]
        sums = pd.DataFrame(rows, columns=["script", "tokens", "letters"]).groupby("script").sum()
        tokens = sums["tokens"]
        return pd.DataFrame({"share": tokens / self.all_tokens, "cost": tokens / sums["letters"]})

    def grown_since(self, before: "_WordCosts") -> pd.DataFrame:
        """The split words whose tokens per 100 KB of text grew most."""
        now, then = 1e5 / self.text_bytes, 1e5 / before.text_bytes
        rows = [
            (word, uses, tokens / uses, tokens * now - before.tokens[word] * then)
            for word, uses in self.uses.items()
            if (tokens := self.tokens[word]) > uses
        ]
        terms = pd.DataFrame(rows, columns=["term", "uses", "tokens", "extra"])
        return terms[terms["extra"] > 0].sort_values("extra", ascending=False).head(MOST_TERMS)

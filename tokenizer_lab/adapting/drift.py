"""Where real usage costs a frozen tokenizer more than the held-out text did."""

from dataclasses import dataclass

import pandas as pd

from tokenizer_lab import limits
from tokenizer_lab.adapting import word_costs
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.engine import Engine
from tokenizer_lab.tokenizer.base import Tokenizer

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
    now = word_costs.WordCosts.of(Text.joined(*texts), tokenizer)
    then = word_costs.WordCosts.of(Text.joined(*_held_out(before)), tokenizer)
    return Drift(
        now.all_tokens / now.text_bytes,
        then.all_tokens / then.text_bytes,
        word_costs.shift_by_script(now, then),
        word_costs.shift_by_term(now, then),
    )


def _held_out(engine: Engine) -> list[Text]:
    surveys = engine.collection.surveys
    return [survey.held_out.head(COMPARED_BYTES // len(surveys)) for survey in surveys.values()]

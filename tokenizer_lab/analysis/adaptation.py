"""A frozen tokenizer against real usage: where it overspends, and what more merges would save."""

from dataclasses import dataclass

import pandas as pd

from tokenizer_lab import limits
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.caution import Caution, Concern
from tokenizer_lab.conventions import Conventions
from tokenizer_lab.corpus.scanner import pre_token_ends
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError
from tokenizer_lab.metrics import word_costs
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.roles import guessed_roles
from tokenizer_lab.tokenizer import export, readable
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.training.extension import Extension, extend, extendable

USAGE_BYTES = 16 * limits.MB  # Of all the usage corpora together; a seeded sample beyond that.
COMPARED_BYTES = 1 * limits.MB
NEAR_THE_CAP = 1.25


@dataclass(frozen=True)
class Drift:
    tokens_per_byte: float
    tokens_per_byte_before: float
    by_script: pd.DataFrame
    by_term: pd.DataFrame


@dataclass(frozen=True)
class Adaptation:
    base: Tokenizer
    extension: Extension
    usage_rows: list[Row]  # Held-out usage, against the tokenizer as it was.
    cautions: list[Caution]

    @property
    def added(self) -> int:
        return len(self.extension.parts)

    @property
    def change(self) -> float:
        tokens = sum(row["tokens"] for row in self.usage_rows)
        return float(tokens / self.extension.held_out_tokens[0] - 1)

    @property
    def is_capped(self) -> bool:
        return _is_capped(self.extension)

    def files(self, readme: export.Files | None = None) -> export.Files:
        tokenizer, pieces = self.extension.tokenizer, self.extension.tokenizer.pieces
        new_tokens = [
            {"id": index, "text": readable.spelled(pieces[index]), "old_ids": parts}
            for index, parts in self.extension.parts.items()
        ]
        specials = [pieces[index].decode() for index in sorted(tokenizer.special_ids)]
        facts = {"extends": {"sha256": self.base.digest, "vocab_size": self.base.vocab_size}}
        listed = export.as_json({"version": 1, "tokens": new_tokens})
        files = {"tokenizer.json": tokenizer.file, "new_tokens.json": listed}
        conventions = Conventions(special_tokens=tuple(specials), roles=guessed_roles(specials))
        counted = facts | {"added_tokens": self.added}
        return export.described(files | (readme or {}), conventions, counted)


def neglected(engine: Engine, recipe: Recipe) -> str:
    """The corpus with the least share, and among those the most text to learn from."""
    shares, sizes = engine.shares(recipe), engine.collection.train_bytes
    return min(engine.collection.trainable, key=lambda n: (round(shares[n], 6), -sizes[n]))


def drift(tokenizer: Tokenizer, usage: Engine, before: Engine) -> Drift:
    sample = usage.collection.samples(COMPARED_BYTES)
    texts = [each.texts for each in sample.values()] + _held_out(usage, COMPARED_BYTES)
    now = word_costs.WordCosts.of(Text.joined(*texts), tokenizer)
    then = word_costs.WordCosts.of(Text.joined(*_held_out(before, COMPARED_BYTES)), tokenizer)
    return Drift(
        now.all_tokens / now.text_bytes,
        then.all_tokens / then.text_bytes,
        word_costs.shift_by_script(now, then),
        word_costs.shift_by_term(now, then),
    )


def adapt(
    tokenizer: Tokenizer, usage: Engine, count: int, most_bytes: int = USAGE_BYTES
) -> Adaptation:
    base, collection = extendable(tokenizer), usage.collection
    if not 0 < count <= limits.VOCAB_SIZE:
        raise LabError(f"Can't add {count:,} merges. Choose from 1 to {limits.VOCAB_SIZE:,}.")
    if not collection.trainable:
        raise LabError("The usage has held-out text only. Give text to learn from.")
    held_out = Text.joined(*(survey.held_out for survey in collection.surveys.values()))

    def learn() -> Extension:
        samples = collection.samples(most_bytes // len(collection.corpora))
        return extend(
            base, Text.joined(*(each.texts for each in samples.values())), held_out, count
        )

    extension = usage.cache.get(
        ("extension", base.digest, usage.collection.scoring_key, count, most_bytes), learn
    )
    found = cautions(usage, extension.tokenizer)
    curve, floor = extension.held_out_tokens, extension.held_out_pre_tokens
    if len(curve) <= count:
        found.append(Caution(Concern.EXTENSION_RAN_OUT, figures=[len(curve) - 1]))
    if _is_capped(extension):
        found.append(Caution(Concern.EXTENSION_CAPPED, figures=[floor, 1 - floor / curve[0]]))
        if (ours := len(pre_token_ends(held_out, "default"))) * NEAR_THE_CAP < floor:
            found.append(Caution(Concern.BETTER_SPLIT_RULE, figures=[ours]))
    return Adaptation(base, extension, usage.rows(extension.tokenizer, base), found)


def _is_capped(extension: Extension) -> bool:
    return bool(extension.held_out_tokens[-1] < NEAR_THE_CAP * extension.held_out_pre_tokens)


def _held_out(engine: Engine, most_bytes: int) -> list[Text]:
    surveys = engine.collection.surveys
    return [survey.held_out.head(most_bytes // len(surveys)) for survey in surveys.values()]

"""Several tokenizers side by side."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tokenizer_lab.analysis.losses import losses
from tokenizer_lab.analysis.terms import lexed
from tokenizer_lab.engine import Engine, Subject
from tokenizer_lab.metrics import table, vocabulary
from tokenizer_lab.metrics.code import code_row
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.runtime import lazy, progress
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.caution import Caution

SCRIPT_SAMPLE_BYTES = 64 * 1024


class Compared(Row):
    tokenizer: str
    flattered: bool


@dataclass(frozen=True)
class Comparison:
    subjects: Mapping[str, Subject]
    by_corpus: "lazy.pandas.DataFrame"  # Of `Compared` rows.
    baseline_rows: list[Row]
    sizes: dict[str, int]  # This and the next two are by tokenizer.
    ginis: dict[str, float | None]
    losses: dict[str, list[Caution]]

    def costs(self, traffic: Mapping[str, float]) -> dict[str, float]:
        """Tokens per byte of the traffic, the lowest first, of those that lose none of it."""
        served = self.by_corpus.assign(part=self.by_corpus["corpus"].map(traffic)).query("part > 0")
        costs = {
            str(name): float((own["tokens_per_byte"] * own["part"]).sum())
            for name, own in served.groupby("tokenizer", sort=False)
            if not own["flattered"].any()
        }
        return dict(sorted(costs.items(), key=lambda item: item[1]))

    def winners(self, metric: str, lower_is_better: bool) -> dict[str, list[str]]:
        """By corpus, the best tokenizers among those that lose none of its text."""
        fair = self.by_corpus[~self.by_corpus["flattered"]].dropna(subset=metric)
        best = fair.groupby("corpus")[metric].transform("min" if lower_is_better else "max")
        found = fair[fair[metric] == best].groupby("corpus")["tokenizer"]
        return {str(corpus): list(names) for corpus, names in found if len(names) < len(self.sizes)}


class Details(NamedTuple):
    """What takes the tokenizers themselves, as tidy tables with a `tokenizer` column."""

    overall: "lazy.pandas.DataFrame"
    code: "lazy.pandas.DataFrame"
    coverage: "lazy.pandas.DataFrame"


def by_corpus(engine: Engine, subjects: Mapping[str, Subject], baseline: Subject) -> list[Compared]:
    rows: list[Compared] = []
    for done, (name, subject) in enumerate(subjects.items()):
        with progress.step(done, len(subjects), name):
            found = engine.rows(subject, baseline)
        rows += [{"tokenizer": name, **row, "flattered": table.is_flattered(row)} for row in found]
    return rows


def compare(engine: Engine, subjects: Mapping[str, Subject], baseline: Subject) -> Comparison:
    recipes = [each for each in (*subjects.values(), baseline) if isinstance(each, Recipe)]
    engine.score_all(recipes, "Training")
    rows = by_corpus(engine, subjects, baseline)
    return Comparison(
        subjects,
        lazy.pandas.DataFrame(rows),
        engine.rows(baseline),
        {name: engine.scores(subject).vocab_size for name, subject in subjects.items()},
        {
            name: table.premium_gini([r for r in rows if r["tokenizer"] == name])
            for name in subjects
        },
        {name: losses(engine, subject) for name, subject in subjects.items()},
    )


def details(engine: Engine, subjects: Mapping[str, Subject], baseline: Subject) -> Details:
    rows = by_corpus(engine, subjects, baseline)
    characters: Counter[str] = Counter()
    for survey in engine.collection.surveys.values():
        characters.update(survey.held_out.data[:SCRIPT_SAMPLE_BYTES].decode("utf-8", "ignore"))
    overall, code, coverage = (list[dict[str, object]]() for _ in range(3))
    for done, (name, subject) in enumerate(subjects.items()):
        with progress.step(done, len(subjects), name):
            own = [row for row in rows if row["tokenizer"] == name]
            tokenizer, uses = engine.tokenizer(subject), engine.token_uses(subject)
            overall.append({"tokenizer": name, **_overall(own, tokenizer, uses)})
            for row in own:
                if engine.collection.corpora[row["corpus"]].kind == "code":
                    about = {
                        "tokenizer": name,
                        "corpus": row["corpus"],
                        "flattered": row["flattered"],
                    }
                    code.append({**about, **code_row(lexed(engine, row["corpus"]), tokenizer)})
            for script, share in vocabulary.script_coverage(tokenizer, characters).items():
                coverage.append({"tokenizer": name, "script": script, "coverage": share})
    return Details(
        lazy.pandas.DataFrame(overall), lazy.pandas.DataFrame(code), lazy.pandas.DataFrame(coverage)
    )


def _overall(rows: list[Compared], tokenizer: Tokenizer, uses: np.ndarray) -> dict[str, object]:
    digits, most_digits = vocabulary.digit_grouping(tokenizer)
    unknown = sum(row["unknown_rate"] * row["characters"] for row in rows)
    return {
        "size": tokenizer.vocab_size,
        "tokens": sum(row["tokens"] for row in rows),
        "gini": table.premium_gini(rows),
        "renyi_efficiency": vocabulary.renyi_efficiency(uses),
        "unused_rate": float((uses == 0).mean()),
        "unknown_rate": unknown / sum(row["characters"] for row in rows),
        "lossless": all(row["lossless"] for row in rows),
        "flattered": any(row["flattered"] for row in rows),
        "digits": digits,
        "most_digits": most_digits,
    }

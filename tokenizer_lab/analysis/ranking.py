"""Several tokenizers side by side."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tokenizer_lab.analysis.cautions import about_special_tokens, losses
from tokenizer_lab.analysis.terms import lexed
from tokenizer_lab.candidates import Comparison
from tokenizer_lab.candidates.candidate import train_all
from tokenizer_lab.metrics import table, vocabulary_metrics
from tokenizer_lab.metrics.code import code_row
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.runtime import lazy, progress
from tokenizer_lab.tokenizer import Caution, Tokenizer

SCRIPT_SAMPLE_BYTES = 64 * 1024


class Ranked(Row):
    tokenizer: str
    flattered: bool


@dataclass(frozen=True)
class Ranking:
    """Several candidates on the same text. Each has its own baseline, as on every other page."""

    comparisons: Mapping[str, Comparison]  # This and the dictionaries below are by name.
    by_corpus: "lazy.pandas.DataFrame"  # Of `Ranked` rows.
    baseline_rows: dict[str, list[Row]]
    sizes: dict[str, int]
    ginis: dict[str, float | None]
    cautions: dict[str, list[Caution]]

    @property
    def has_one_baseline(self) -> bool:
        first, *others = self.baseline_rows.values()
        return all(rows == first for rows in others)

    def costs(self, traffic: Mapping[str, float]) -> dict[str, float]:
        """Each candidate's tokens per byte of the traffic, lowest first.

        A candidate that loses some of the traffic's text is left out.
        """
        served = self.by_corpus.assign(part=self.by_corpus["corpus"].map(traffic)).query("part > 0")
        costs = {
            str(name): table.overall_cost(rows.to_dict("records"), traffic)
            for name, rows in served.groupby("tokenizer", sort=False)
            if not rows["flattered"].any()
        }
        return dict(sorted(costs.items(), key=lambda item: item[1]))

    def winners(self, metric: str, lower_is_better: bool) -> dict[str, list[str]]:
        """By corpus, the best tokenizers among those that lose none of its text."""
        fair = self.by_corpus[~self.by_corpus["flattered"]].dropna(subset=metric)
        best = fair.groupby("corpus")[metric].transform("min" if lower_is_better else "max")
        best_by_corpus = fair[fair[metric] == best].groupby("corpus")["tokenizer"]
        return {
            str(corpus): list(names)
            for corpus, names in best_by_corpus
            if len(names) < len(self.sizes)
        }


class Details(NamedTuple):
    """Figures that need the tokenizers themselves, as tidy tables with a `tokenizer` column."""

    overall: "lazy.pandas.DataFrame"
    code: "lazy.pandas.DataFrame"
    coverage: "lazy.pandas.DataFrame"


def by_corpus(comparisons: Mapping[str, Comparison]) -> list[Ranked]:
    rows: list[Ranked] = []
    for done, (name, comparison) in enumerate(comparisons.items()):
        with progress.step(done, len(comparisons), name):
            own_rows = comparison.rows()
        rows += [
            {"tokenizer": name, **row, "flattered": table.is_flattered(row)} for row in own_rows
        ]
    return rows


def rank(comparisons: Mapping[str, Comparison]) -> Ranking:
    train_all([side for each in comparisons.values() for side in each], "Training")
    rows = by_corpus(comparisons)
    candidates = {name: comparison.candidate for name, comparison in comparisons.items()}
    return Ranking(
        comparisons,
        lazy.pandas.DataFrame(rows),
        {name: each.baseline.rows() for name, each in comparisons.items()},
        {name: each.scores.vocab_size for name, each in candidates.items()},
        {n: table.premium_gini([r for r in rows if r["tokenizer"] == n]) for n in candidates},
        {
            name: [*each.cautions, *about_special_tokens(each), *losses(each)]
            for name, each in candidates.items()
        },
    )


def details(comparisons: Mapping[str, Comparison], traffic: Mapping[str, float]) -> Details:
    rows = by_corpus(comparisons)
    engine = next(iter(comparisons.values())).candidate.engine
    characters: Counter[str] = Counter()
    for survey in engine.collection.surveys.values():
        characters.update(survey.held_out.data[:SCRIPT_SAMPLE_BYTES].decode("utf-8", "ignore"))
    overall: list[dict[str, object]] = []
    code: list[dict[str, object]] = []
    coverage: list[dict[str, object]] = []
    for done, (name, (candidate, _)) in enumerate(comparisons.items()):
        with progress.step(done, len(comparisons), name):
            own = [row for row in rows if row["tokenizer"] == name]
            tokenizer = candidate.tokenizer
            uses = candidate.token_uses()
            cost = table.overall_cost(own, traffic)
            overall.append({"tokenizer": name, "cost": cost, **_overall(own, tokenizer, uses)})
            for row in own:
                if engine.collection.corpora[corpus := row["corpus"]].kind == "code":
                    about = {"tokenizer": name, "corpus": corpus, "flattered": row["flattered"]}
                    code.append({**about, **code_row(lexed(engine, corpus), tokenizer)})
            for script, share in vocabulary_metrics.script_coverage(tokenizer, characters).items():
                coverage.append({"tokenizer": name, "script": script, "coverage": share})
    return Details(*map(lazy.pandas.DataFrame, (overall, code, coverage)))


def _overall(rows: list[Ranked], tokenizer: Tokenizer, uses: np.ndarray) -> dict[str, object]:
    digits, most_digits = vocabulary_metrics.digit_grouping(tokenizer)
    unknown = sum(row["unknown_rate"] * row["characters"] for row in rows)
    return {
        "size": tokenizer.vocab_size,
        "gini": table.premium_gini(rows),
        "renyi_efficiency": vocabulary_metrics.renyi_efficiency(uses),
        "unused_rate": float((uses == 0).mean()),
        "unknown_rate": unknown / sum(row["characters"] for row in rows),
        "lossless": all(row["lossless"] for row in rows),
        "flattered": any(row["flattered"] for row in rows),
        "digits": digits,
        "most_digits": most_digits,
    }

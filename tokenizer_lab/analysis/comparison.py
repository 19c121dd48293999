"""Several tokenizers side by side."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from tokenizer_lab import progress
from tokenizer_lab.analysis.terms import lexed
from tokenizer_lab.engine import Engine, Subject
from tokenizer_lab.metrics import table, vocabulary
from tokenizer_lab.metrics.catalogue import METRICS, Metric
from tokenizer_lab.metrics.code import code_row

SCRIPT_SAMPLE_BYTES = 64 * 1024
OVERALL = {
    "size": Metric("Size", ",.0f", "Tokens in the vocabulary."),
    "tokens": Metric("Tokens", ",.0f", "In all the held-out text."),
    "gini": Metric(
        "Gini", ".3f", "Inequality of the premiums; 0 is equal.", "Needs a parallel set."
    ),
    "renyi_efficiency": Metric(
        "Rényi efficiency", ".3f", "How evenly tokens are used; 1 is evenly."
    ),
    "unused_rate": Metric("Unused", ".0%", "Share of tokens absent from the held-out text."),
    "unknown_rate": METRICS["unknown_rate"],
    "lossless": METRICS["lossless"],
    "digits": Metric("1234567890", "", "How that number is cut."),
    "most_digits": Metric("Most digits", ".0f", "In any one token."),
}


@dataclass(frozen=True)
class Comparison:
    """Tidy tables, each with a `tokenizer` column."""

    by_corpus: pd.DataFrame
    overall: pd.DataFrame
    code: pd.DataFrame
    coverage: pd.DataFrame

    def winners(self, metric: str, lower_is_better: bool) -> dict[str, list[str]]:
        """By corpus, the best tokenizers among those that lose none of its text."""
        fair = self.by_corpus[~self.by_corpus["flattered"]].dropna(subset=metric)
        best = fair.groupby("corpus")[metric].transform("min" if lower_is_better else "max")
        found = fair[fair[metric] == best].groupby("corpus")["tokenizer"]
        return {
            str(corpus): list(names) for corpus, names in found if len(names) < len(self.overall)
        }


def compare(engine: Engine, subjects: Mapping[str, Subject], baseline: Subject) -> Comparison:
    characters: Counter[str] = Counter()
    for survey in engine.collection.surveys.values():
        characters.update(survey.held_out.data[:SCRIPT_SAMPLE_BYTES].decode("utf-8", "ignore"))
    by_corpus, overall, code, coverage = [], [], [], []
    for done, (name, subject) in enumerate(subjects.items()):
        with progress.step(done, len(subjects), name):
            label = {"tokenizer": name}
            rows = engine.rows(subject, baseline)
            tokenizer, uses = engine.tokenizer(subject), engine.token_uses(subject)
            flattered = {row["corpus"]: table.is_flattered(row) for row in rows}
            by_corpus += [label | row | {"flattered": flattered[row["corpus"]]} for row in rows]
            digits, most_digits = vocabulary.digit_grouping(tokenizer)
            unknown = sum(row["unknown_rate"] * row["characters"] for row in rows)
            overall.append(
                label
                | {
                    "size": tokenizer.vocab_size,
                    "tokens": sum(row["tokens"] for row in rows),
                    "gini": table.premium_gini(rows),
                    "renyi_efficiency": vocabulary.renyi_efficiency(uses),
                    "unused_rate": float((uses == 0).mean()),
                    "unknown_rate": unknown / sum(row["characters"] for row in rows),
                    "lossless": all(row["lossless"] for row in rows),
                    "flattered": any(flattered.values()),
                    "digits": digits,
                    "most_digits": most_digits,
                }
            )
            for corpus in engine.collection.corpora.values():
                if corpus.kind == "code":
                    about = {"corpus": corpus.name, "flattered": flattered[corpus.name]}
                    code.append(label | about | code_row(lexed(engine, corpus.name), tokenizer))
            covered = vocabulary.script_coverage(tokenizer, characters)
            coverage += [
                label | {"script": key, "coverage": share} for key, share in covered.items()
            ]
    return Comparison(*map(pd.DataFrame, (by_corpus, overall, code, coverage)))

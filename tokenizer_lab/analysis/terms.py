"""The terms that a change of tokenizer hit worst."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from tokenizer_lab.candidates import Comparison
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.scripts import script_of
from tokenizer_lab.engine import Engine
from tokenizer_lab.metrics.code import Lexed
from tokenizer_lab.reading.parallel import pivot
from tokenizer_lab.runtime import lazy
from tokenizer_lab.tokenizer import Tokenizer, readable

OWN_SCRIPT_SHARE = 0.05  # Of a corpus's letters.
LONGEST_TERM = 40


class TermKind(StrEnum):
    RARE = "rare terms"
    GLOSSARY = "glossary terms"
    IDENTIFIERS = "identifiers"


@dataclass(frozen=True)
class Hits:
    kind: TermKind
    count: int
    worse_rate: float
    better_rate: float
    worst: "lazy.pandas.DataFrame"  # Only terms that got worse: before, after, and both splits.


def lexed(engine: Engine, corpus: str) -> Lexed:
    survey = engine.collection.surveys[corpus]
    return engine.cache.get(("lexed", survey.scoring_key), lambda: Lexed.of(survey.held_out))


def worst_hit(comparison: Comparison, corpus: str, most: int = 30) -> Hits | None:
    """The corpus's terms that got worse. None without terms, as in a script without spaces."""
    engine = comparison.candidate.engine
    sides = comparison[::-1]
    tokenizers = [each.tokenizer for each in sides]
    survey = engine.collection.surveys[corpus]
    if engine.collection.corpora[corpus].kind == "code" and not survey.glossary:
        kind = TermKind.IDENTIFIERS
        terms = [f" {t}" for t in lexed(engine, corpus).distinct_identifiers()]
        counts = [np.array(t.token_counts(terms)) for t in tokenizers]
    else:
        kind = TermKind.GLOSSARY if survey.glossary else TermKind.RARE
        terms = engine.texts[corpus].terms
        counts = [each.scores.tallies[corpus].term_tokens for each in sides]
    if not terms:
        return None
    before, after = counts
    own_scripts = {script for script, share in survey.scripts.items() if share > OWN_SCRIPT_SHARE}
    # Terms in another script come last.
    is_foreign = [script_of(term[-1]) not in (*own_scripts, None) for term in terms]
    growth = after / np.maximum(before, 1)
    order = np.lexsort((-after, -growth, before - after, np.array(is_foreign))).tolist()
    shown = [i for i in order if after[i] > before[i] and len(terms[i]) <= LONGEST_TERM][:most]
    worst = [
        (terms[i], before[i], after[i], *(as_split(t, terms[i]) for t in tokenizers)) for i in shown
    ]
    columns = ["term", "before", "after", "split_before", "split_after"]
    rates = float((after > before).mean()), float((after < before).mean())
    return Hits(kind, len(terms), *rates, lazy.pandas.DataFrame(worst, columns=columns))


def as_split(tokenizer: Tokenizer, text: str) -> str:
    """ " tokens" -> "token · s". A character cut into three tokens reads "ค(3 tokens)"."""
    groups = readable.grouped(tokenizer, text)
    parts = [g.text.strip() + (f"({len(g.tokens)} tokens)" if g.is_broken else "") for g in groups]
    return " · ".join(filter(None, parts))


def is_readable(collection: Collection, name: str) -> bool:
    script = next(iter(collection.surveys[name].scripts), None)
    return script == "Latin" and collection.corpora[name].kind != "code"


def most_readable(collection: Collection) -> str:
    """The corpus to show first: prose in the Latin script if there is any, English above all."""
    names = [name for name in collection.corpora if is_readable(collection, name)]
    names = names or list(collection.corpora)
    return pivot([collection.corpora[name] for name in names])

"""Finds where a tokenizer's figures mislead."""

from collections.abc import Mapping

from tokenizer_lab.analysis.losses import losses
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.survey import Survey
from tokenizer_lab.engine import Engine, Subject
from tokenizer_lab.metrics.tally import Tally
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.tokenizer.base import Fidelity
from tokenizer_lab.tokenizer.caution import Caution, Concern, about

MEMORISED = 0.75  # Tokens per byte on training text ÷ on held-out text. Sound runs are near 0.9.
LEAST_HELD_OUT_BYTES = 3000
LEAST_PASSAGES = 5
OVERLAP = 0.02


def cautions(engine: Engine, subject: Subject, baseline: Subject | None = None) -> list[Caution]:
    scores, size = engine.scores(subject), engine.size_of(subject)
    found = losses(engine, subject)
    found += _about_normalising(engine, subject)
    if baseline:
        if engine.key(baseline) != engine.key(subject):
            found += losses(engine, baseline, of_baseline=True)
        sizes = [engine.scores(baseline).vocab_size, scores.vocab_size]
        if sizes[0] != sizes[1] and engine.size_of(baseline) != size:
            found.append(Caution(Concern.OTHER_SIZE, figures=sizes))
    if isinstance(subject, Recipe):
        if scores.vocab_size < size:
            found.append(Caution(Concern.MERGES_RAN_OUT, figures=[scores.vocab_size, size]))
        trained = [name for name, share in engine.shares(subject).items() if share]
        found += about(Concern.MEMORISED, [n for n in trained if _memorised(scores.tallies[n])])
        found += about(Concern.UNTRAINED, engine.collection.untrained)
        found += engine.trainer(subject).left_out()
    found += _special_tokens_in_text(engine, subject)
    found += about(Concern.UNALIGNED, engine.collection.unaligned)
    return found + about_corpora(engine.collection, engine.collection.surveys)


def about_corpora(collection: Collection, surveys: Mapping[str, Survey]) -> list[Caution]:
    named = surveys.items()
    found = about(Concern.NOTHING_HELD_OUT, [n for n, s in named if s.scored_on_training_text])
    found += about(Concern.LITTLE_HELD_OUT, [n for n, s in named if _is_too_little(s)])
    markup = [n for n, s in named if s.is_markup and collection.known[n].kind != "code"]
    found += about(Concern.MARKUP, markup)
    found += about(Concern.GARBLED, [n for n, s in named if s.is_garbled])
    overlaps = {name: survey.overlap_share for name, survey in named}
    return found + [Caution(Concern.OVERLAP, [n], [s]) for n, s in overlaps.items() if s > OVERLAP]


def _about_normalising(engine: Engine, subject: Subject) -> list[Caution]:
    tallies, surveys = engine.scores(subject).tallies, engine.collection.surveys
    recomposed = [name for name in tallies if tallies[name].fidelity == Fidelity.RECOMPOSED]
    decomposed = [name for name in surveys if surveys[name].is_decomposed]
    if isinstance(subject, Recipe):
        normalises = bool(subject.conventions.normalize)
    else:
        normalises = subject.encode("\u00e9\uac00") == subject.encode("e\u0301\u1100\u1161")
    found = about(Concern.RECOMPOSED, recomposed)
    return found if normalises else found + about(Concern.DECOMPOSED, decomposed)


def _special_tokens_in_text(engine: Engine, subject: Subject) -> list[Caution]:
    found = {} if engine.is_serving else engine.special_tokens_in_text(subject)
    spelled = list(dict.fromkeys(token for each in found.values() for token in each))
    return [Caution(Concern.SPECIAL_TOKENS_IN_TEXT, list(found), terms=spelled)] if found else []


def _is_too_little(survey: Survey) -> bool:
    held_out = survey.held_out
    return len(held_out.data) < LEAST_HELD_OUT_BYTES or len(held_out.passage_ends) < LEAST_PASSAGES


def _memorised(tally: Tally) -> bool:
    return 0 < tally.seen_tokens * tally.bytes < MEMORISED * tally.tokens * tally.seen_bytes

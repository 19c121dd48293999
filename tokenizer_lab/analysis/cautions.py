"""Finds where a tokenizer's figures mislead."""

import math
from collections.abc import Mapping
from itertools import zip_longest

from tokenizer_lab.analysis import rare_characters
from tokenizer_lab.analysis.same_splits import same_split_rates
from tokenizer_lab.candidates import Candidate, Comparison
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.normalising import composed
from tokenizer_lab.corpus.survey import Survey
from tokenizer_lab.metrics.tally import Tally
from tokenizer_lab.recipe.selection import is_removed
from tokenizer_lab.tokenizer import Fidelity, JsonTokenizer, Tokenizer, readable
from tokenizer_lab.tokenizer.caution import Caution, Concern, caution_about

MEMORISED = 0.75  # Tokens per byte on training text ÷ on held-out text. Sound runs are near 0.9.
SAME_SIZE = 0.005  # Such as 128,000 slots, and the same with 256 special tokens more.
LEAST_HELD_OUT_BYTES = 3000
LEAST_PASSAGES = 5
REPEATED = 0.1  # Code loses a few percent to licences and imports.
_BOTH_FORMS = ["\u00e9\uac00", "e\u0301\u1100\u1161"]  # A normaliser gives them the same ids.
CONTEXT = 14  # Characters on each side of a difference.


def cautions(candidate: Candidate, baseline: Candidate | None = None) -> list[Caution]:
    """Every caution about the candidate's figures, and about its changes against a baseline."""
    engine = candidate.engine
    scores = candidate.scores
    warnings = [*candidate.cautions]
    if candidate.is_shrunk:
        warnings.append(_about_changed_splits(candidate))
    warnings += [*losses(candidate), *_about_normalising(candidate)]
    if baseline and not Comparison(candidate, baseline).is_with_itself:
        warnings += [each._replace(of_baseline=True) for each in baseline.cautions]
        warnings += losses(baseline, of_baseline=True)
        sizes = [baseline.scores.vocab_size, scores.vocab_size]
        # Adapting is meant to change the size, so an adapted candidate gets no caution for it.
        differ = not math.isclose(*sizes, rel_tol=SAME_SIZE)
        if differ and baseline.size != candidate.size and not candidate.is_adapted:
            warnings.append(Caution(Concern.OTHER_SIZE, figures=sizes))
    if scores.vocab_size < candidate.size:
        warnings.append(
            Caution(Concern.MERGES_RAN_OUT, figures=[scores.vocab_size, candidate.size])
        )
    if recipe := candidate.live_recipe:
        warnings += caution_about(Concern.MEMORISED, memorised(candidate))
        warnings += caution_about(Concern.UNTRAINED, engine.collection.untrained)
        warnings += caution_about(Concern.NO_FULL_SIZE, _starved_without_a_full_size(candidate))
        warnings += engine.trainer(recipe).left_out()
        if not recipe.traits.is_byte_level:
            warnings += _about_characters(candidate)
    files = candidate.files
    if files and not isinstance(files.tokenizer, JsonTokenizer) and not files.has_all_ids:
        warnings.append(Caution(Concern.CONFIG_UNREAD))
    warnings += about_text(candidate)
    warnings += caution_about(Concern.UNALIGNED, engine.collection.unaligned)
    warnings += caution_about(Concern.NO_PIVOT, engine.collection.without_pivot)
    return warnings + about_corpora(engine.collection, engine.collection.surveys)


def about_special_tokens(candidate: Candidate) -> list[Caution]:
    """A caution if the candidate was read from a file of ranks, which has no special tokens."""
    files = candidate.files
    if files and not files.has_all_ids and not candidate.tokenizer.special_ids:
        return [Caution(Concern.NO_SPECIAL_TOKENS)]
    return []


def memorised(candidate: Candidate) -> list[str]:
    """The corpora in its mix whose training text packs far better than their held-out text."""
    tallies = candidate.scores.tallies
    surveys = candidate.engine.collection.surveys
    trained = [name for name, share in candidate.shares.items() if share]
    return [name for name in trained if _is_memorised(tallies[name]) and not surveys[name].unlike]


def about_text(candidate: Candidate) -> list[Caution]:
    """A caution if the candidate is frozen, and the corpora lack text that it learned from."""
    collection = candidate.engine.collection
    if not (candidate.files and collection.corpora):
        return []
    off = caution_about(Concern.TRAINED_ON_OFF, candidate.off_corpora)
    gone = [name for name in candidate.lost_corpora if collection.trainable or is_removed(name)]
    seen = [n for n in candidate.seen_corpora if not collection.surveys[n].scored_on_training_text]
    changed = [name for name in gone if name not in seen]
    return (
        caution_about(Concern.SAW_HELD_OUT, seen) + caution_about(Concern.OTHER_TEXT, changed) + off
    )


def about_corpora(collection: Collection, surveys: Mapping[str, Survey]) -> list[Caution]:
    named = surveys.items()
    warnings = caution_about(
        Concern.NOTHING_HELD_OUT, [n for n, s in named if s.scored_on_training_text]
    )
    warnings += caution_about(Concern.LITTLE_HELD_OUT, [n for n, s in named if _is_too_little(s)])
    misread: dict[str, list[str]] = {}
    for name, survey in named:
        if cause := collection.misread(name):
            misread.setdefault(cause, []).append(name)
        if survey.unlike:
            warnings.append(Caution(Concern.UNLIKE_TRAINING_TEXT, [name], example=survey.unlike))
    for cause, names in misread.items():
        warnings.append(Caution(Concern.NOT_RUNNING_TEXT, names, terms=[cause]))
    repeated = sorted((-s.repeated_share, n) for n, s in named if s.repeated_share > REPEATED)
    figures = [-share for share, _ in repeated]
    if repeated:
        warnings.append(Caution(Concern.REPEATED, [name for _, name in repeated], figures))
    return warnings


def _about_changed_splits(shrunk: Candidate) -> Caution:
    worst, rate = next(iter(same_split_rates(shrunk).items()))
    if rate == 1:
        return Caution(Concern.UNFAMILIAR_SPLITS)
    return Caution(Concern.CHANGED_SPLITS, [worst], [1 - rate])


def _starved_without_a_full_size(candidate: Candidate) -> list[str]:
    """The corpora that have no full size, and get less than a tenth of an equal share."""
    collection = candidate.engine.collection
    shares = candidate.shares
    little = 0.1 / len(collection.trainable)
    return [name for name in collection.without_full_size if 0 < shares[name] < little]


def _about_characters(candidate: Candidate) -> list[Caution]:
    slots = rare_characters.character_slots(candidate)
    if not slots.coverage or len(slots.rare) < rare_characters.MANY * candidate.scores.vocab_size:
        return []
    return [Caution(Concern.RARE_CHARACTERS, figures=[len(slots.rare), slots.coverage])]


def _about_normalising(candidate: Candidate) -> list[Caution]:
    tallies = candidate.scores.tallies
    surveys = candidate.engine.collection.surveys
    recomposed = [name for name in tallies if tallies[name].fidelity == Fidelity.RECOMPOSED]
    decomposed = [name for name in surveys if surveys[name].is_decomposed]
    if decomposed and len({*map(tuple, candidate.tokenizer.encode_all(_BOTH_FORMS))}) == 1:
        decomposed = []
    return caution_about(Concern.RECOMPOSED, recomposed) + caution_about(
        Concern.DECOMPOSED, decomposed
    )


def _is_too_little(survey: Survey) -> bool:
    held_out = survey.held_out
    return len(held_out.data) < LEAST_HELD_OUT_BYTES or len(held_out.passage_ends) < LEAST_PASSAGES


def _is_memorised(tally: Tally) -> bool:
    return 0 < tally.seen_tokens * tally.bytes < MEMORISED * tally.tokens * tally.seen_bytes


def losses(candidate: Candidate, *, of_baseline: bool = False) -> list[Caution]:
    """Cautions about unknown or changed text. Together they name every corpus with a ⚠."""
    tallies = candidate.scores.tallies
    warnings = []
    rates = {name: t.unknown_characters / t.characters for name, t in tallies.items()}
    unknown = sorted((name for name in rates if rates[name]), key=lambda name: -rates[name])
    changed = [name for name in tallies if tallies[name].loses_text and not rates[name]]
    for concern, names in ((Concern.UNKNOWN_TOKENS, unknown), (Concern.LOST_TEXT, changed)):
        if names:
            example = _example(candidate, names[0], concern)
            warnings.append(
                Caution(concern, names, [rates[n] for n in names], of_baseline, example)
            )
    return warnings


def _example(candidate: Candidate, corpus: str, concern: Concern) -> tuple[str, ...]:
    def find() -> tuple[str, ...]:
        tokenizer = candidate.tokenizer
        find_in = _first_unknown if concern is Concern.UNKNOWN_TOKENS else _first_change
        texts = (*survey.held_out.passages(), *survey.held_out.runs())
        return next(filter(None, (find_in(tokenizer, text) for text in texts)), ())

    survey = candidate.engine.collection.surveys[corpus]
    return candidate.engine.cache.get(("loss", candidate.key, survey.scoring_key), find)


def _first_unknown(tokenizer: Tokenizer, text: str) -> tuple[str, ...]:
    """The stretch of `text` up to its first unknown token, and the same stretch decoded."""
    lost = next((token for token in readable.split(tokenizer, text) if token.unknown), None)
    if not lost:
        return ()
    data = text.encode()
    unknown = tokenizer.pieces[lost.id].decode("utf-8", "replace")
    before = data[: lost.start].decode("utf-8", "ignore")[-CONTEXT:]
    word = lost.text if len(lost.text) <= 2 * CONTEXT else f"{lost.text[: 2 * CONTEXT]}…"
    return before + word, before + unknown


def _first_change(tokenizer: Tokenizer, text: str) -> tuple[str, ...]:
    """The first stretch of `text` that encoding and decoding change, before and after."""
    # Composed alike, since two forms of one letter would look the same.
    decoded = composed(tokenizer.decode(tokenizer.encode(text)))
    text = composed(text)
    place = next((i for i, (a, b) in enumerate(zip_longest(text, decoded)) if a != b), 0)
    around = slice(max(place - CONTEXT, 0), place + CONTEXT)
    return () if decoded == text else (text[around], decoded[around])

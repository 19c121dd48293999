"""Where a corpus's training text, held-out text and glossary lie, and its survey from them."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokenizer_lab.corpus.passes import Census
from tokenizer_lab.corpus.survey import (
    PartOfSide,
    Survey,
    held_out_count,
    survey_of,
)
from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.reading import glossaries
from tokenizer_lab.reading.corpus_model import Corpus, Notes
from tokenizer_lab.reading.parallel import ParallelShard, parallel_path
from tokenizer_lab.reading.shards import Readable, plan, plan_added, read_whole


@dataclass(frozen=True)
class Layout:
    """A corpus's shards. It changes whenever one of its files does."""

    training: Sequence[Readable]
    held_out: Sequence[Readable] | None
    glossary: Sequence[Readable]
    language: str | None
    skipped: dict[str, str]


def layout_of(corpus: Corpus, parallel_set: list[Corpus], holdout: float) -> Layout:
    notes = Notes()
    training: Sequence[Readable] = plan(corpus.path, corpus, notes) if corpus.path else []
    held_out: Sequence[Readable] | None = None
    if corpus.parallel:
        side = ParallelShard.of(corpus, parallel_set)
        if corpus.held_out:
            held_out = [side]
        elif corpus.added:
            training = [PartOfSide(side, holdout, is_held_out=False)]
            held_out = [PartOfSide(side, holdout, is_held_out=True)]
        else:
            training = [side]
    elif corpus.held_out:
        held_out = plan(corpus.held_out, corpus.beside(corpus.held_out), notes)
    training = [*training, *plan_added(corpus, notes)]
    glossary = glossaries.shards_of(corpus)
    return Layout(training, held_out, glossary, corpus.language, notes.skipped)


def survey_from_census(
    corpus: Corpus, layout: Layout, census: Census, notes: Notes, holdout: float
) -> Survey:
    """The corpus's survey. `census` and `notes` come from one pass over its training shards."""
    notes.skipped |= layout.skipped
    if corpus.path and not census.text_bytes:
        skipped = f" (skipped: {listing(notes.skipped, 4)})" if notes.skipped else ""
        raise LabError(f"{corpus.path.name} holds no text{skipped}. Choose a file with text.")
    held_count = 0
    scored = None
    if layout.held_out is not None:
        language = corpus.beside(parallel_path(corpus)).language
        scored = read_whole(layout.held_out, language, Notes() if corpus.path else notes)
        if not any(passage.text for passage in scored):
            raise LabError("The file to score holds no text. Choose a file with text.")
    elif not (held_count := held_out_count(census, holdout)):
        scored = read_whole(layout.training, corpus.language, Notes())
    glossary_notes = Notes()
    terms = glossaries.terms_in(layout.glossary, glossary_notes) if corpus.glossary else ()
    return survey_of(
        census,
        notes,
        held_count,
        scored,
        own_held_out=layout.held_out is not None,
        glossary=terms,
        glossary_notes=glossary_notes,
    )

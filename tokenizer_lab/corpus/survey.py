"""What a corpus holds, and which part of it is held out."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tokenizer_lab.corpus.folds import bytes_by_fold
from tokenizer_lab.corpus.misreads import misread_in, unlike_examples
from tokenizer_lab.corpus.normalising import is_decomposed
from tokenizer_lab.corpus.passes import Census, Sample, TakeCensus, passages_above
from tokenizer_lab.corpus.repeats import Place, long_lines, without
from tokenizer_lab.corpus.scripts import script_shares
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.reading.corpus_model import Notes, Passage
from tokenizer_lab.reading.parallel import ParallelShard
from tokenizer_lab.runtime.cache import fingerprint

HOLDOUT = 0.2
HELD_OUT_BYTES = 512 * 1024  # Enough for intervals of a few tenths of a percent.
SEEN_BYTES = 32 * 1024
CENSUS = TakeCensus(Sample(HELD_OUT_BYTES + SEEN_BYTES))


@dataclass(frozen=True)
class Survey:
    digest: str  # Of the text as read, whatever file format it came in.
    text_bytes: int
    fold_bytes: np.ndarray  # The training bytes in each of the finest folds.
    passages: int
    duplicate_share: float
    held_out_rank: int  # Passages that rank above it are trained on.
    held_out: Text
    held_out_digest: str  # Of `held_out`, before repeated lines were left out of it.
    scored_passages: str  # A hash, equal for sides of a set that are scored on the same lines.
    seen: Text  # A little of the training text, to tell when it is memorised.
    scored_on_training_text: bool
    glossary: tuple[str, ...]
    glossary_notes: Notes
    scripts: dict[str, float]
    is_decomposed: bool
    misread: str | None  # A `Misread`, if it is not running text.
    unlike: tuple[str, ...]  # An example each of held-out and training text, if they differ much.
    opening: str
    notes: Notes
    training_key: str  # Changes with anything that is trained on.
    scoring_key: str  # Changes with anything that is trained on or scored.
    repeats: tuple[Place, ...] = ()  # The held-out lines that are in its training text too.
    repeated_share: float = 0.0  # The share of held-out bytes that was left out as repeats.

    @property
    def train_bytes(self) -> int:
        return int(self.fold_bytes.sum())

    @property
    def script(self) -> str | None:
        return next(iter(self.scripts), None)

    def repeating(self, places: tuple[Place, ...]) -> "Survey":
        """The survey with its repeats. If all long lines repeat, it is scored on training text."""
        if places and len(places) == len(long_lines(self.held_out)):
            return replace(self, scored_on_training_text=True)
        return replace(self, repeats=places)

    def without(self, places: Collection[Place]) -> "Survey":
        """The survey with these lines left out of the held-out text, if anything else is left."""
        if not places:
            return self
        rest, passages = without(self.held_out, places)
        if not long_lines(rest):
            return replace(self, scored_on_training_text=bool(self.repeats))
        return replace(
            self,
            held_out=rest,
            repeated_share=1 - len(rest.data) / len(self.held_out.data),
            scored_passages=fingerprint(self.scored_passages, sorted(places), passages),
            scoring_key=fingerprint(self.scoring_key, sorted(places)),
        )


@dataclass(frozen=True)
class PartOfSide:
    """The documents of a side that its parallel set holds out, or else all the others.

    A side with added text is read in these two parts, so it is still scored on its set's lines.
    """

    shard: ParallelShard
    holdout: float
    is_held_out: bool

    def read(self, notes: Notes) -> Iterator[Passage]:
        passages = list(self.shard.read(notes))
        census = CENSUS.summarise(passages)
        held = census.lowest.passages()[: held_out_count(census, self.holdout)]
        if not held:
            yield from passages
        elif self.is_held_out:
            yield from (each._replace(language=self.shard.side.language) for each in held)
        else:
            yield from passages_above(passages, held[-1].rank)


def held_out_count(census: Census, holdout: float) -> int:
    """How many of the lowest passages to hold out. At least one, and never all."""
    distinct = round(census.passages * (1 - _duplicate_share(census)))
    under_cap = int(np.searchsorted(np.cumsum(census.lowest.sizes), HELD_OUT_BYTES, "right"))
    wanted = max(1, min(round(holdout * distinct), under_cap))
    return max(0, min(wanted, distinct - 1)) if holdout else 0


def survey_of(
    census: Census,
    notes: Notes,
    held_count: int,
    to_score: Sequence[Passage] | None,
    *,
    own_held_out: bool,
    glossary: tuple[str, ...],
    glossary_notes: Notes,
) -> Survey:
    """A corpus's survey. It scores `to_score`, or else the `held_count` lowest-ranked passages."""
    lowest = census.lowest.passages()
    rank = lowest[held_count - 1].rank if held_count else -1
    passages = to_score or lowest[:held_count]
    scored = Text.of(passages)
    seen = []
    size = 0
    trained_only = lowest[held_count:] if held_count or own_held_out else []
    for passage in trained_only:
        if size < SEEN_BYTES:
            seen.append(passage)
            size += len(passage.text)
    sample = scored.data[:HELD_OUT_BYTES].decode("utf-8", "ignore")
    scored_start = scored.data[:SEEN_BYTES].decode("utf-8", "ignore")
    training_start = Text.of(seen).data[:SEEN_BYTES].decode("utf-8", "ignore")
    both = scored_start + training_start
    texts_to_check = [training_start, scored_start] if own_held_out else [both]
    misreads = (misread_in(text, notes) for text in texts_to_check)
    is_held = census.lowest_ranks <= rank
    held_bytes = bytes_by_fold(census.lowest_ranks[is_held], census.rank_bytes[is_held])
    digest = hashlib.sha256(scored.data + scored.passage_ends.tobytes() + scored.run_ends.tobytes())
    training_key = fingerprint(census.digest, census.cuts_digest, rank)
    return Survey(
        digest=census.digest,
        text_bytes=census.text_bytes,
        fold_bytes=census.fold_bytes - held_bytes,
        passages=census.passages,
        duplicate_share=_duplicate_share(census),
        held_out_rank=rank,
        held_out=scored,
        held_out_digest=hashlib.sha256(scored.data).hexdigest(),
        scored_passages=fingerprint(sorted(passage.rank for passage in passages)),
        seen=Text.of(seen),
        scored_on_training_text=not held_count and not own_held_out,
        glossary=glossary,
        glossary_notes=glossary_notes,
        scripts=script_shares(sample),
        is_decomposed=is_decomposed(both),
        misread=next((str(each) for each in misreads if each), None),
        unlike=unlike_examples(scored_start, training_start) if own_held_out else (),
        opening=census.opening or sample[:1000],
        notes=notes,
        training_key=training_key,
        scoring_key=fingerprint(training_key, digest.hexdigest(), own_held_out, glossary),
    )


def _duplicate_share(census: Census) -> float:
    ranks = census.lowest_ranks
    return float(np.count_nonzero(ranks[1:] == ranks[:-1]) / max(len(ranks), 1))

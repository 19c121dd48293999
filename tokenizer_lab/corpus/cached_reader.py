"""Reads corpora's files only for the summaries that the cache lacks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from tokenizer_lab.corpus import reader
from tokenizer_lab.corpus.layout import Layout, layout_of, survey_from_census
from tokenizer_lab.corpus.passes import Census, Pass
from tokenizer_lab.corpus.repeats import FindLines
from tokenizer_lab.corpus.survey import CENSUS, Survey
from tokenizer_lab.errors import LabError
from tokenizer_lab.reading.corpus_model import Corpus, Notes
from tokenizer_lab.runtime import progress
from tokenizer_lab.runtime.cache import Cache, Key
from tokenizer_lab.runtime.pool import Pool


class CachedReader:
    """Runs passes over a collection's corpora, on or off, and remembers each one's survey."""

    def __init__(
        self, corpora: Mapping[str, Corpus], cache: Cache, pool: Pool, holdout: float
    ) -> None:
        self._corpora = corpora
        self._cache = cache
        self._pool = pool
        self._holdout = holdout
        self._layouts: dict[str, Layout] = {}
        self._own_surveys: dict[str, Survey] = {}
        self._recent = reader.Recent()

    def surveys(self, names: Sequence[str]) -> dict[str, Survey]:
        """The corpora's surveys, less the held-out lines that are trained on in any translation."""
        self._survey_new(names)
        surveys = {}
        for name in names:
            repeated = {place for each in self._aligned(name) for place in each.repeats}
            surveys[name] = self._own_surveys[name].without(repeated)
        return surveys

    def own_survey(self, name: str) -> Survey:
        """A corpus's survey, before the lines that its parallel set repeats are left out."""
        if name not in self._own_surveys:
            self._survey_new([name])
        return self._own_surveys[name]

    def cached(
        self,
        passes: Mapping[str, Pass],
        keys: Mapping[str, Key],
        doing: str,
        finish: Callable[[str, Any, Notes], Any] = lambda name, summary, notes: summary,
    ) -> dict[str, Any]:
        """Each corpus's summary by its pass. What `finish` makes of it is cached under its key."""
        with self._cache.exclusively((doing, *keys.values())):
            results = {name: self._cache.find(key) for name, key in keys.items()}
            missing = {name: passes[name] for name in results if results[name] is None}
            for name, summary, notes in self.read(missing, doing):
                with _naming_corpus_in_errors(name):
                    results[name] = finish(name, summary, notes)
                self._cache.put(keys[name], results[name])
        return results

    def read(self, passes: Mapping[str, Pass], doing: str) -> Iterator[tuple[str, Any, Notes]]:
        requests = {
            name: reader.ReadRequest(self.layout(name).training, self._corpora[name].language, work)
            for name, work in passes.items()
        }
        is_census = any(work is CENSUS for work in passes.values())
        via = self._recent.keeping if is_census else self._recent.using
        return reader.read(requests, self._cache, self._pool, f"{doing} the corpora", via)

    def drop_kept_passages(self) -> None:
        self._recent.clear()

    def layout(self, name: str) -> Layout:
        if name not in self._layouts:
            corpus = self._corpora[name]
            with _naming_corpus_in_errors(name):
                self._layouts[name] = layout_of(corpus, self.set_of(corpus), self._holdout)
        return self._layouts[name]

    def set_of(self, corpus: Corpus) -> list[Corpus]:
        """Its parallel set. Members that are off count too, so a switch changes no other corpus."""
        if not corpus.parallel:
            return [corpus]
        return [each for each in self._corpora.values() if each.parallel == corpus.parallel]

    def _survey_new(self, names: Sequence[str]) -> None:
        new = [name for name in names if name not in self._own_surveys]
        keys = {name: ("survey", self.layout(name), self._holdout) for name in new}
        with progress.as_routine():
            surveys = self.cached(
                dict.fromkeys(new, CENSUS), keys, "Reading", self._survey_from_census
            )
            searches = {
                name: FindLines(each.scoring_key, each.held_out, each.held_out_rank)
                for name, each in surveys.items()
                if each.train_bytes and not each.scored_on_training_text
            }
            search_keys = {name: ("repeats", search) for name, search in searches.items()}
            repeats = self.cached(searches, search_keys, "Reading")
        self._own_surveys |= {n: each.repeating(repeats.get(n, ())) for n, each in surveys.items()}

    def _survey_from_census(self, name: str, census: Census, notes: Notes) -> Survey:
        corpus = self._corpora[name]
        return survey_from_census(corpus, self.layout(name), census, notes, self._holdout)

    def _aligned(self, name: str) -> Iterator[Survey]:
        """The surveys in the corpus's parallel set that hold out the same lines, its own too.

        A member that can't be read is skipped. If it is on, its own survey raises the error. If it
        is off, none of its lines are trained on.
        """
        own = self._own_surveys[name]
        for member in self.set_of(self._corpora[name]):
            with suppress(LabError):
                other = self.own_survey(member.name)
                if other.scored_passages == own.scored_passages:
                    yield other


@contextmanager
def _naming_corpus_in_errors(name: str) -> Iterator[None]:
    try:
        yield
    except LabError as error:
        error.args = (f'Corpus "{name}": {error}',)
        raise

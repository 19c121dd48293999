"""Several corpora, read once and cached: their surveys, counts and samples."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from tokenizer_lab import limits
from tokenizer_lab.corpus import languages
from tokenizer_lab.corpus.cached_reader import CachedReader
from tokenizer_lab.corpus.folds import WHOLE, Fold
from tokenizer_lab.corpus.passes import Count, InFolds, Pass, RankedSample, Sample
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.corpus.survey import HOLDOUT, Survey
from tokenizer_lab.corpus.word_table import WordTable
from tokenizer_lab.errors import LabError, name_key
from tokenizer_lab.reading.corpus_model import Corpus
from tokenizer_lab.reading.parallel import is_english, surviving_pivot
from tokenizer_lab.reading.ready_corpora import SAMPLE_CREDIT, lacking_pivots
from tokenizer_lab.recipe.selection import Roster
from tokenizer_lab.runtime import progress
from tokenizer_lab.runtime.cache import Cache, fingerprint
from tokenizer_lab.runtime.pool import Pool

# Room for two split rules at the limit on distinct words, or for every rule with less text.
PREPARED_BYTES = 512 * limits.MB
FEW = 20  # Up to this many corpora fit on a screen without being grouped.


class Collection:
    """The corpora as their files stood when first asked for. Make a new one to see changes."""

    def __init__(
        self, corpora: Sequence[Corpus], cache: Cache, pool: Pool, holdout: float = HOLDOUT
    ) -> None:
        check_names(corpora)
        if not 0 <= holdout < 1:
            raise LabError(f"A hold-out of {holdout:g} is impossible. Use a fraction, like 0.2.")
        self.known = {c.name: c if c.id else replace(c, id=c.name) for c in corpora}
        self._new = [corpus.name for corpus in corpora if not corpus.id]  # Not from a workspace.
        self.corpora = {name: corpus for name, corpus in self.known.items() if corpus.enabled}
        self._with_pivots = {each.name: each for each in lacking_pivots(corpora)} | self.known
        self.cache = cache
        self.pool = pool
        self.holdout = holdout
        # What the trainers and scorers work on. It is large, so it has a bound of its own.
        self.prepared = Cache(memory_bytes=PREPARED_BYTES)
        self._reader = CachedReader(self._with_pivots, cache, pool, holdout)

    @cached_property
    def surveys(self) -> dict[str, Survey]:
        if not self.corpora:
            raise LabError("There is no corpus to work on. Add one, or switch the samples on.")
        surveys = self.survey(list(self.corpora))
        self.refuse_misread([name for name in self._new if name in surveys])
        return surveys

    def misread(self, name: str) -> str | None:
        """Why a corpus is not running text. Code need not be."""
        return None if self.known[name].kind == "code" else self._reader.own_survey(name).misread

    def refuse_misread(self, names: Iterable[str]) -> None:
        for name in names:
            if not self.known[name].as_is and (cause := self.misread(name)):
                raise LabError(
                    f'"{name}" is not running text. {cause} To use the text anyway, set --as-is. '
                    "If it is code, set the corpus's kind to code."
                )

    @cached_property
    def train_bytes(self) -> dict[str, int]:
        return {name: survey.train_bytes for name, survey in self.surveys.items()}

    @cached_property
    def full_bytes(self) -> dict[str, int]:
        """How much text the user has of each corpus that is trained on, and 0 for the others."""
        return {
            name: (self.known[name].full_bytes or size) if size else 0
            for name, size in self.train_bytes.items()
        }

    @property
    def without_full_size(self) -> list[str]:
        """The trainable corpora that have no full size, if some others have one."""
        lacking = [name for name in self.trainable if not self.known[name].full_size]
        return lacking if lacking != self.trainable else []

    @property
    def held_out_bytes(self) -> int:
        return sum(len(survey.held_out.data) for survey in self.surveys.values())

    @property
    def trainable(self) -> list[str]:
        return [name for name, size in self.train_bytes.items() if size]

    @property
    def untrained(self) -> list[str]:
        """The names of the corpora that are only scored."""
        return [name for name, size in self.train_bytes.items() if not size]

    @property
    def scripts(self) -> list[str]:
        """The scripts that the corpora are written in, the commonest first."""
        shares = sum((Counter(survey.scripts) for survey in self.surveys.values()), Counter[str]())
        return [script for script, _ in shares.most_common()]

    def roster(self, names: Iterable[str]) -> Roster:
        return Roster({name: self.known[name].kind for name in names}, self.group_of)

    def group_of(self, name: str) -> str:
        """The group that the user gave the corpus, or else the group of its kind or its script."""
        corpus = self.known[name]
        if corpus.group:
            return self._spelled_groups[name_key(corpus.group)]
        return languages.KIND_GROUPS.get(corpus.kind) or languages.group_of_script(
            self.script_of(name)
        )

    def language_of(self, name: str) -> str | None:
        return languages.language_of(self.known[name], self.script_of(name))

    def script_of(self, name: str) -> str | None:
        """None for a corpus that can't be read, which is reported when its text is asked for."""
        with suppress(LabError):
            return self._reader.own_survey(name).script
        return None

    @cached_property
    def shown_groups(self) -> dict[str, list[str]]:
        """Each group's corpora if results are shown by group, and otherwise nothing.

        Results are grouped when there are many corpora, or when the user has named a group.
        """
        is_grouped = len(self.corpora) > FEW or any(each.group for each in self.corpora.values())
        return self.roster(self.surveys).groups if is_grouped else {}

    @cached_property
    def scoring_key(self) -> str:
        return fingerprint([(name, survey.scoring_key) for name, survey in self.surveys.items()])

    @cached_property
    def pivots(self) -> dict[str, str]:
        """For each parallel corpus, the one that its premium is against, even if switched off."""
        pivot_surveys = self.survey_of_pivots
        lines = {
            name: survey.scored_passages for name, survey in (self.surveys | pivot_surveys).items()
        }
        return {n: pivot for n, pivot in self._pivots.items() if pivot and lines[n] == lines[pivot]}

    @cached_property
    def survey_of_pivots(self) -> dict[str, Survey]:
        return self.survey(sorted(set(filter(None, self._pivots.values()))))

    @property
    def unaligned(self) -> list[str]:
        """Parallel corpora that have no premium, as they are not scored on their set's lines."""
        return [name for name, other in self._pivots.items() if other and name not in self.pivots]

    @property
    def without_pivot(self) -> list[str]:
        """The parallel corpora that have no premium, because their set's pivot was removed."""
        return [name for name, other in self._pivots.items() if not other]

    def is_in_english(self, name: str) -> bool:
        return is_english(self._with_pivots[name])

    @property
    def is_demonstration(self) -> bool:
        return any(corpus.credit == SAMPLE_CREDIT for corpus in self.corpora.values())

    def facts(self) -> dict[str, dict[str, str | int | None]]:
        """Each corpus's hashes, sizes and credit, to tell whether someone has the same text."""
        return {
            name: {
                "sha256": survey.digest if survey.text_bytes else None,
                "train_bytes": survey.train_bytes,
                "held_out_sha256": hashlib.sha256(survey.held_out.data).hexdigest(),
                "held_out_bytes": len(survey.held_out.data),
                "credit": self.corpora[name].credit,
            }
            for name, survey in self.surveys.items()
        }

    def names_of(self, marks: Mapping[str, str]) -> dict[str, str]:
        """Recorded name -> today's name, where any corpus, on or off, still has that text."""
        surveys = self.surveys if self.corpora else {}
        today = {name: text_mark(each.digest, each.train_bytes) for name, each in surveys.items()}
        if not set(marks.values()) <= set(today.values()):
            today |= self._marks_of_disabled
        names = {name: name for name in marks if today.get(name) == marks[name]}
        for name in [name for name in marks if name not in names]:
            if free := [n for n in today if today[n] == marks[name] and n not in names.values()]:
                names[name] = free[0]
        return names

    def partly_held_out(self, marks: Mapping[str, str]) -> list[str]:
        """The corpora with the same text as was recorded, but with less of it trained on today."""
        sizes = {recorded: int(recorded.rpartition(":")[2]) for recorded in marks.values()}
        return [
            name
            for name, today in self.surveys.items()
            if any(
                text_mark(today.digest, size) == recorded and today.train_bytes < size
                for recorded, size in sizes.items()
            )
        ]

    def survey(self, names: Sequence[str]) -> dict[str, Survey]:
        """The corpora's surveys, less the held-out lines that are trained on in any translation."""
        return self._reader.surveys(names)

    def survey_or_problem(self) -> dict[str, Survey | str]:
        """Each corpus's survey, or why it can't be read. Those switched off are included."""
        results: dict[str, Survey | str] = {}
        for name in self.known:
            with progress.step(len(results), len(self.known), f"Reading {name}"):
                try:
                    results |= self.survey([name])
                except LabError as error:
                    results[name] = str(error)
        return results

    def counts(self, splitter: Splitter, fold: Fold = WHOLE) -> dict[str, WordTable]:
        tables = self._of_training_text(lambda rank: Count(splitter, rank), "Counting", fold)
        # The default counts, in which scoring finds rare terms, are the last use of kept passages.
        if splitter == Splitter():
            self._reader.drop_kept_passages()
        return tables

    def samples(self, most_bytes: int, fold: Fold = WHOLE) -> dict[str, RankedSample]:
        """Up to `most_bytes` of each corpus's training text."""
        return self._of_training_text(lambda rank: Sample(most_bytes, rank), "Sampling", fold)

    def bytes_in(self, fold: Fold) -> dict[str, int]:
        """Each corpus's training bytes in a fold. A corpus with none in it gives all its text."""
        return {n: fold.bytes_in(s.fold_bytes) or s.train_bytes for n, s in self.surveys.items()}

    def summaries(
        self, work: Callable[[int], Pass], names: Iterable[str], doing: str
    ) -> Iterator[tuple[str, Any]]:
        """Each corpus's summary by a pass, uncached. `work` makes the pass for a held-out rank."""
        passes = {name: work(self.surveys[name].held_out_rank) for name in names}
        return ((name, summary) for name, summary, _ in self._reader.read(passes, doing))

    def only(self, names: Sequence[str]) -> "Collection":
        known = self.known | {n: each for n, each in self._with_pivots.items() if n in names}
        corpora = [replace(corpus, enabled=corpus.name in names) for corpus in known.values()]
        return Collection(corpora, self.cache, self.pool, self.holdout)

    def stamp(self) -> str:
        """A hash that changes when a corpus or one of its files does. No file is opened."""
        parts: list[object] = [self.known]
        for name in self.known:
            try:
                parts.append(self._reader.layout(name))
            except LabError as error:
                parts.append(str(error))
        return fingerprint(parts)

    @cached_property
    def _pivots(self) -> dict[str, str | None]:
        """Each parallel corpus's pivot, or None if that was removed.

        A set keeps a pivot that is switched off. Otherwise no limit on a premium would hold.
        """
        corpora = [corpus for corpus in self.corpora.values() if corpus.parallel]
        sets = {corpus.parallel: self._reader.set_of(corpus) for corpus in corpora}
        pivot_of_set = {
            label: surviving_pivot(members)
            for label, members in sets.items()
            if len(members) > 1 or members[0].pivot
        }
        return {c.name: pivot_of_set[c.parallel] for c in corpora if c.parallel in pivot_of_set}

    @cached_property
    def _spelled_groups(self) -> dict[str, str]:
        """Groups that differ only in letter case are one, spelled as the first is."""
        groups = [*languages.DEFAULT_GROUPS, *(c.group for c in self.known.values() if c.group)]
        return {name_key(group): group for group in reversed(groups)}

    @cached_property
    def _marks_of_disabled(self) -> dict[str, str]:
        marks = {}
        for name in [name for name in self.known if name not in self.corpora]:
            with suppress(LabError):  # Text that can't be read counts as gone.
                survey = self._reader.own_survey(name)
                marks[name] = text_mark(survey.digest, survey.train_bytes)
        return marks

    def _of_training_text(
        self, work: Callable[[int], Pass], doing: str, fold: Fold
    ) -> dict[str, Any]:
        passes: dict[str, Pass] = {}
        for name, survey in self.surveys.items():
            is_part = fold != WHOLE and fold.bytes_in(survey.fold_bytes)
            whole = work(survey.held_out_rank)
            passes[name] = InFolds(whole, fold.parts) if is_part else whole
        keys = {n: (doing.lower(), self.surveys[n].training_key, passes[n]) for n in passes}
        summaries = self._reader.cached(passes, keys, doing)
        return {
            name: summary[fold.remainder] if type(passes[name]) is InFolds else summary
            for name, summary in summaries.items()
        }


def text_mark(digest: str, train_bytes: int) -> str:
    """A short record of a corpus's training text."""
    return f"{digest[:16]}:{train_bytes}"


def check_names(corpora: Sequence[Corpus]) -> None:
    if len(corpora) > limits.CORPORA:
        raise LabError(
            f"There are {len(corpora):,} corpora, and the limit is {limits.CORPORA}. Remove some, "
            "or give a folder of related files as one corpus."
        )
    uses = Counter(corpus.name.casefold() for corpus in corpora)
    for corpus in corpora:
        if uses[corpus.name.casefold()] > 1:
            raise LabError(f'Two corpora are named "{corpus.name}". Give one another name.')
    by_id: dict[str, str] = {}
    for corpus in corpora:
        if (other := by_id.setdefault(corpus.id or corpus.name, corpus.name)) != corpus.name:
            raise LabError(
                f'"{other}" and "{corpus.name}" have the same id. Give the newer corpus an id of '
                "its own."
            )

"""The tokenizer being judged, with all that is known about it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np

from tokenizer_lab.candidates.origin import Origin, Way
from tokenizer_lab.corpus.collection import text_mark
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError
from tokenizer_lab.metrics import table
from tokenizer_lab.metrics.replay import ReplayScorer
from tokenizer_lab.metrics.tally import Scores
from tokenizer_lab.recipe import Recipe, mix
from tokenizer_lab.runtime.cache import fingerprint
from tokenizer_lab.tokenizer import Caution, Concern, Family, Tokenizer
from tokenizer_lab.tokenizer.backends import pipeline
from tokenizer_lab.tokenizer.backends.in_python import PythonTokenizer
from tokenizer_lab.tokenizer.exporting import export
from tokenizer_lab.tokenizer.loading import stored_config
from tokenizer_lab.tokenizer.loading.file_formats import MANIFEST
from tokenizer_lab.tokenizer.loading.stored_config import Json
from tokenizer_lab.tokenizer.loading.tokenizer_files import ONLY_SCORED, TokenizerFiles


@dataclass(frozen=True, eq=False)
class Candidate:
    """A tokenizer on an engine's corpora. It is loaded, or trained, only when it is needed.

    With `files` it is frozen: it is the tokenizer in those files, and `recipe`, if known, says how
    that tokenizer was trained. Without files it is what `recipe` trains on today's text.
    """

    engine: Engine
    recipe: Recipe | None = None
    name: str = ""
    files: TokenizerFiles | None = None
    origin: Origin | None = None  # Set if it was made for an existing model.
    trained_on: Mapping[str, str] = field(default_factory=dict)  # A mark of each corpus's text.
    cautions: Sequence[Caution] = ()  # Those that arose while it was found or made.

    @classmethod
    def read(cls, engine: Engine, files: TokenizerFiles, name: str = "") -> "Candidate":
        """The candidate in these files, with the recipe and origin that their manifest records."""
        candidate = cls(engine, None, name, files, Origin.of(files))
        manifest = files.manifest
        if "recipe" not in manifest:
            return candidate
        try:
            recipe = Recipe(**manifest["recipe"])
            corpora = manifest["corpora"]
            marks = {
                corpus: text_mark(corpora[corpus]["sha256"], int(corpora[corpus]["train_bytes"]))
                for corpus in recipe.mix
            }
            if marks and not isinstance(recipe.like, str) and files.is_as_written(files.main):
                return replace(candidate, recipe=recipe, trained_on=marks)
        except (KeyError, TypeError, ValueError, AttributeError, LabError):
            return replace(candidate, cautions=[Caution(Concern.RECIPE_UNREADABLE)])
        return candidate

    @property
    def tokenizer(self) -> Tokenizer:
        return self.files.tokenizer if self.files else self.engine.tokenizer(self._recipe)

    @property
    def config(self) -> Json:
        """Its `tokenizer_config.json`."""
        return self.files.config if self.files else pipeline.config(self._recipe.conventions)

    @property
    def folder(self) -> Path | None:
        """Where its files are, if on this machine."""
        return self.files.folder if self.files else None

    @property
    def is_adapted(self) -> bool:
        """Whether it is for a model that was trained already, and not for a new run."""
        return bool(self.origin and Way.REPLACE not in self.origin.ways)

    @property
    def model(self) -> Origin:
        """The model to adapt it for: its origin if it is adapted, else a model trained with it."""
        if self.origin and self.is_adapted:
            return self.origin
        own = TokenizerFiles.holding(self.tokenizer)
        return Origin.beside(self.files, self.name, own) if self.files else Origin(self.name, own)

    @property
    def why_not_adaptable(self) -> str | None:
        """Why it can't be extended or shrunk, if it can't."""
        if isinstance(self.tokenizer, PythonTokenizer):
            return f"{self.name} {ONLY_SCORED}"
        if self.files and not self.files.has_all_ids:
            return (
                f"{self.name} does not tell which ids its model uses for special tokens, so it can "
                "be scored, but not extended or shrunk. Give the model's folder or its Hugging "
                "Face model id."
            )
        if self.tokenizer.family is Family.OTHER:
            return (
                f"{self.name} is {Family.OTHER}. Only byte-level BPE, SentencePiece BPE, Unigram "
                "and WordPiece can be extended or shrunk. You can still keep it, or replace it."
            )
        return None

    @property
    def formats(self) -> export.Files:
        """The tokenizer in each format that it has."""
        if self.files:
            return self.files.formats
        files = self.engine.trainer(self._recipe).files(self.tokenizer)[0]
        return {name: file for name, file in files.items() if name in export.FORMATS}

    @property
    def live_recipe(self) -> Recipe | None:
        """Its recipe, with the names that its corpora have today.

        None if any of its training text has changed, is gone, or is switched off.
        """
        if not (self.recipe and self.files):
            return self.recipe
        names = self.engine.collection.names_of(self.trained_on)
        switched_on = self.engine.collection.corpora.keys() & names.values()
        if len(switched_on) < len(self.trained_on):
            return None
        renamed = {names[name]: percent for name, percent in self._percentages.items()}
        return replace(self.recipe, mix=renamed)

    @property
    def lost_corpora(self) -> list[str]:
        """The corpora that it was trained on whose text has since changed or gone."""
        todays_names = self.engine.collection.names_of(self.trained_on) if self.trained_on else {}
        return [name for name in self.trained_on if name not in todays_names]

    @property
    def seen_corpora(self) -> list[str]:
        """The corpora that it is scored on although it was trained on that very text."""
        collection = self.engine.collection
        shares = self.shares
        seen = {
            name
            for name, survey in collection.surveys.items()
            if survey.scored_on_training_text and shares.get(name)
        }
        if self.files and (lost := {n: self.trained_on[n] for n in self.lost_corpora}):
            seen.update(collection.partly_held_out(lost))
            # If less was held out then, it saw today's held-out text, whatever was added since.
            if self.files.manifest.get("holdout", 1) < collection.holdout:
                seen.update(
                    n for n in lost if n in collection.corpora and not collection.known[n].held_out
                )
        return [name for name in collection.corpora if name in seen]

    @property
    def off_corpora(self) -> list[str]:
        """The corpora that it was trained on which are still here, but switched off."""
        collection = self.engine.collection
        todays_names = collection.names_of(self.trained_on) if self.trained_on else {}
        return [name for name in todays_names.values() if name not in collection.corpora]

    @property
    def replay(self) -> ReplayScorer | None:
        """The scorer that replays its merges, where today's trainer gives this very tokenizer."""
        recipe = self.live_recipe
        engine = self.engine
        if not (recipe and (replay := engine.replay(recipe))):
            return None
        if self.files:
            key = "digest", engine.key(recipe)
            digest = engine.cache.get(key, lambda: engine.tokenizer(recipe).digest)
            return replay if digest == self.tokenizer.digest else None
        return replay

    @property
    def key(self) -> str:
        """A hash that changes with the tokenizer, and with what is known of its training."""
        recipe = self.live_recipe
        recipe_key = self.engine.key(recipe) if recipe else None
        return fingerprint(self.tokenizer.digest, recipe_key) if self.files else str(recipe_key)

    @property
    def is_shrunk(self) -> bool:
        return bool(self.origin and self.is_adapted and Way.SHRINK in self.origin.ways)

    @property
    def size(self) -> int:
        """The vocabulary size that was asked for. `scores` has the size that was reached."""
        return self.engine.size_of(self.recipe) if self.recipe else self.tokenizer.vocab_size

    @property
    def shares(self) -> mix.Shares:
        """The mix that it was trained on. Empty for a ready-made tokenizer."""
        if recipe := self.live_recipe:
            return self.engine.shares(self.engine.settled(recipe))  # As its manifest has them.
        if not self.recipe:
            return {}
        names = self.engine.collection.names_of(self.trained_on)
        shares = mix.normalised(self._percentages)
        renamed = {names.get(name, name): share for name, share in shares.items()}
        names_collide = len(renamed) != len(shares)
        return shares if names_collide else renamed

    @property
    def is_quick(self) -> bool:
        """Whether it can be retrained fast enough to follow a slider."""
        recipe = self.live_recipe
        return bool(recipe and recipe.traits.learns_from_counts)

    @property
    def awaits_training(self) -> bool:
        return not self.files and not self.engine.has_scores(self._recipe)

    @property
    def scores(self) -> Scores:
        recipe = self.live_recipe if not self.files or self.replay else None
        return self.engine.scores(recipe) if recipe else self.engine.encoded(self.tokenizer)

    @property
    def file_bytes(self) -> int:
        replay = None if self.files else self.replay
        return replay.trainer.file_bytes() if replay else len(self.tokenizer.file)

    def token_uses(self) -> np.ndarray:
        """How often each id occurs in the held-out text."""
        if replay := self.replay:
            return replay.token_uses()
        return np.asarray(self.engine.encoded(self.tokenizer).token_uses)

    def rows(self, baseline: "Candidate | None" = None) -> list[table.Row]:
        """Its metrics for each corpus, with the changes against the baseline if there is one."""
        collection = self.engine.collection
        baseline_scores = baseline and baseline.scored_on(self.engine).scores
        tallies = self.scores.tallies
        pivot_engine = self.engine.absent_pivot_engine
        with_pivots = (
            {**tallies, **pivot_engine.encoded(self.tokenizer).tallies} if pivot_engine else tallies
        )
        pivots = {name: (pivot, with_pivots[pivot]) for name, pivot in collection.pivots.items()}
        rows = table.rows(tallies, pivots, baseline_scores.tallies if baseline_scores else None)
        if not self.live_recipe:
            return rows
        return table.with_shares(rows, self.shares, mix.normalised(collection.full_bytes))

    def is_same(self, other: "Candidate") -> bool:
        """Whether the two are one tokenizer, byte for byte."""
        if self.files or other.files:
            return self.tokenizer.digest == other.tokenizer.digest
        return self.key == other.key

    def scored_on(self, engine: Engine) -> "Candidate":
        """The same tokenizer, to be scored on another engine's corpora."""
        if engine is self.engine:
            return self
        if self.files or repr(engine.training_text) == repr(self.engine.training_text):
            return replace(self, engine=engine)
        frozen = Candidate.read(engine, TokenizerFiles.of(self.exported()), self.name)
        return replace(frozen, cautions=self.cautions)

    def exported(self) -> export.Files:
        """The files of its export. They have a README only if they were stored with one."""
        if self.files and self.files.is_as_written():
            return {
                name: file
                for name, file in self.files.contents().items()
                if name in (*export.NAMES, MANIFEST)
            }
        if self.files:
            return exported_as(
                self.tokenizer, self.formats, self.config, self.origin or self.model, {}
            )
        recipe = self._recipe
        collection = self.engine.collection
        files, notes = self.engine.trainer(recipe).files(self.tokenizer)
        facts: dict[str, object] = {"recipe": asdict(self.engine.settled(recipe))}
        facts |= {"roles": recipe.conventions.roles}
        facts |= {"holdout": collection.holdout, "corpora": collection.facts(), **notes}
        origin_files, origin_facts = self.origin.exported() if self.origin else ({}, {})
        return export.with_manifest(files | origin_files, self.config, facts | origin_facts)

    @property
    def _recipe(self) -> Recipe:
        assert self.recipe, "A candidate without files must have a recipe."
        return self.recipe

    @property
    def _percentages(self) -> Mapping[str, float]:
        """The recipe's mix. One from a manifest spells out every share, and is never a preset."""
        percentages = self._recipe.mix
        return {} if isinstance(percentages, str) else percentages


def train_all(candidates: Sequence[Candidate], doing: str) -> None:
    """Trains the candidates that are not frozen, side by side. All must have the same engine."""
    if recipes := [each.recipe for each in candidates if each.recipe and not each.files]:
        candidates[0].engine.score_all(recipes, doing)


def exported_as(
    tokenizer: Tokenizer, formats: export.Files, config: Json, origin: Origin, facts: Json
) -> export.Files:
    """The export of a tokenizer that was not trained from a recipe."""
    origin_files, origin_facts = origin.exported()
    main = next(name for name, file in formats.items() if file == tokenizer.file)
    config = stored_config.renumbered(config, tokenizer)
    return export.with_manifest(
        formats | origin_files, config, {"main": main, **origin_facts, **facts}
    )

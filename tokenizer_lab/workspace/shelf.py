"""From a name, a path or a model id to the tokenizer that it stands for."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import cast

from tokenizer_lab.corpus import patterns
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.engine import Engine, Subject
from tokenizer_lab.errors import LabError, listing, unknown_name
from tokenizer_lab.recipe import mix
from tokenizer_lab.recipe.conventions import Conventions
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.tokenizer import loading, pipeline
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.caution import Caution, Concern
from tokenizer_lab.tokenizer.export import exported_recipe
from tokenizer_lab.tokenizer.frozen import Frozen
from tokenizer_lab.tokenizer.origin import Origin, origin_of
from tokenizer_lab.workspace import edits, last_recipe
from tokenizer_lab.workspace.settings import Settings
from tokenizer_lab.workspace.store import Workspace

Source = Recipe | Tokenizer | str | Path


class Shelf:
    """A workspace's candidates and references, and other people's tokenizers."""

    engine: Engine

    def __init__(self, workspace: Workspace, *, uses_workspace: bool) -> None:
        """`uses_workspace` says whether the engine's corpora are the workspace's own."""
        self.workspace, self.uses_workspace = workspace, uses_workspace
        self._references: dict[str, Tokenizer] = {}
        self._origins: dict[Path, Origin | None] = {}
        self._conventions: dict[str, Conventions] = {}

    @property
    def collection(self) -> Collection:
        return self.engine.collection

    @cached_property
    def settings(self) -> Settings:
        return self.workspace.settings()

    def save(self, name: str, recipe: Recipe) -> None:
        """As a candidate, with a record of the text that it is trained on."""
        settled = self.engine.settled(self.resolved(recipe))
        marks = self.collection.marks(settled.mix)
        self.workspace.update(
            lambda now: edits.record_text(edits.add_tokenizer(now, name, settled), name, marks)
        )
        last_recipe.store(self.workspace, settled)

    def changed_text(self, name: str | None, *, of_baseline: bool = False) -> list[Caution]:
        """Whether a candidate's corpora hold other text than when it was saved."""
        then = self.settings.trained_on.get(name or "", {}) if self.uses_workspace else {}
        now = self.collection.marks(then.keys() & self.collection.corpora.keys()) if then else {}
        changed = [corpus for corpus in then if now.get(corpus, then[corpus]) != then[corpus]]
        return [Caution(Concern.OTHER_TEXT, changed, of_baseline=of_baseline)] if changed else []

    def origin(self, source: Source) -> Origin | None:
        """Of a tokenizer that was adapted here, be it saved or exported."""
        if not isinstance(source, str | Path) or source in self.settings.candidates:
            return None
        if not (reference := self.settings.references.get(str(source))):
            return origin_of(Path(source))
        if not reference.path:
            return None
        if reference.path not in self._origins:  # Pages ask at each drawing.
            self._origins[reference.path] = origin_of(reference.path)
        return self._origins[reference.path]

    def resolved(self, recipe: Recipe | None) -> Recipe:
        """With the conventions that its `like` names, and its own split pattern tried out."""
        recipe = recipe or Recipe()
        if isinstance(recipe.like, str):
            recipe = replace(recipe, like=self.conventions_of(recipe.like))
        if own := recipe.as_bpe().conventions.split_patterns:
            patterns.check(own)
        return recipe

    def conventions_of(self, source: str, *, allow_path: bool = True) -> Conventions:
        """Of a reference by its name, of a model, or of a file or folder."""
        if source in self.settings.candidates:
            raise LabError(f'"{source}" is a candidate. Export it, and name its folder.')
        if source not in self._conventions:
            self._conventions[source] = self.frozen(source, allow_path=allow_path).conventions
        return self._conventions[source]

    def frozen(self, source: str | Recipe, name: str = "", *, allow_path: bool = True) -> Frozen:
        """A tokenizer with its configuration, as a model that exists has it."""
        if isinstance(source, Recipe):
            trained = self.engine.tokenizer(source)
            return Frozen(name, trained, pipeline.config(source.conventions), Origin(name, trained))
        if source in self.settings.candidates:
            return self.frozen(cast(Recipe, self.saved(source)), source)
        download, references = not self.workspace.read_only, self.settings.references
        if source in references:
            return Frozen.of(references[source].find(download=download), source)
        return Frozen.of(self._find(source, allow_path=allow_path), source)

    def subject(self, source: Source) -> Subject:
        if isinstance(source, Tokenizer):
            return source
        if isinstance(source, Recipe):
            return self.resolved(source)
        if isinstance(source, str) and source in self.settings.tokenizer_names:
            return self.saved(source)
        return self._find(source).load()

    def saved(self, name: str) -> Subject:
        if recipe := self.settings.candidates.get(name):
            named = [] if isinstance(recipe.mix, str) else [n for n, p in recipe.mix.items() if p]
            if missing := [
                n for n in named if n not in self.collection.corpora and not mix.is_kind(n)
            ]:
                raise LabError(
                    f'"{name}" is trained on {listing(missing, 4)}, now removed or switched off. '
                    "Bring them back, or use another candidate."
                )
            return self.resolved(recipe)
        if name not in self._references:
            self._references[name] = self.settings.references[name].load(
                download=not self.workspace.read_only
            )
        return self._references[name]

    def names_of(self, subject: Subject) -> list[str]:
        """The saved names under which the same tokenizer is known."""
        names, settings = [], self.settings
        for name in settings.candidates if isinstance(subject, Recipe) else settings.references:
            with suppress(LabError):
                if self.engine.key(self.saved(name)) == self.engine.key(subject):
                    names.append(name)
        return names

    def _find(self, source: str | Path, *, allow_path: bool = True) -> loading.Found:
        named, download = loading.WELL_KNOWN.get(str(source), source), not self.workspace.read_only
        try:
            if allow_path:
                return loading.find(named, download=download)
            return loading.on_hub(str(named), download=download)
        except LabError:
            looks_like_a_name = not Path(source).exists() and not set("/\\.") & set(str(source))
            if looks_like_a_name and (names := self.settings.tokenizer_names):
                raise unknown_name("candidate", str(source), names) from None
            raise

    def _exported(self, source: Source) -> Recipe | None:
        is_path = isinstance(source, str | Path) and source not in self.settings.tokenizer_names
        return exported_recipe(Path(str(source))) if is_path else None

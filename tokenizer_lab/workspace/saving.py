"""Stores tokenizers in a workspace, so that nothing that happens later can change them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from tokenizer_lab.candidates import Candidate
from tokenizer_lab.candidates.resolve import Resolver, Saved
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError, unknown_name
from tokenizer_lab.runtime import progress
from tokenizer_lab.tokenizer import TokenizerFiles
from tokenizer_lab.tokenizer.exporting.export import Files
from tokenizer_lab.workspace import edits, last_recipe
from tokenizer_lab.workspace.history import one_step
from tokenizer_lab.workspace.settings import Settings
from tokenizer_lab.workspace.store import Workspace, safe_file_name


@dataclass(frozen=True)
class Saver:
    """Saves, pins and retrains. `export` gives the files of a candidate that the lab made."""

    workspace: Workspace
    resolver: Resolver
    export: Callable[[Candidate], Files]

    def save(self, name: str, candidate: Candidate) -> None:
        edits.check_free(self.workspace.settings(), name)  # Before the training, not after it.
        entry, files = self._frozen(candidate)
        self.workspace.update(lambda now: edits.add_tokenizer(now, name, entry), files)
        if entry.recipe and not candidate.files:
            last_recipe.store(self.workspace, entry.recipe, candidate.engine.collection)

    def add(self, candidate: Candidate) -> str:
        """Saves the candidate under a free name like its own, if it is new. Returns its name."""
        entry, files = self._frozen(candidate)
        settings = self.workspace.settings()
        if known := [name for name, each in settings.saved.items() if each.path == entry.path]:
            return known[0]
        name = candidate.name.removeprefix("https://huggingface.co/")
        while len(name) > edits.MOST_CHARACTERS and "/" in name:  # The last part tells the most.
            name = name.partition("/")[2]
        name = edits.free_name(settings, name)
        self.workspace.update(lambda now: edits.add_tokenizer(now, name, entry), files)
        return name

    @one_step()
    def add_each(self, sources: Sequence[str]) -> tuple[list[str], dict[str, LabError]]:
        """Adds each source that loads. Returns the saved names, and the error of each other."""
        names = []
        problems = {}
        for done, source in enumerate(sources):
            progress.report(done / len(sources), f"Downloading {source}")
            try:
                names.append(self.add(self.resolver(source, allow_path=False)))
            except LabError as error:
                problems[source] = error
        return names, problems

    @one_step()
    def pin(
        self, source: Candidate | str, name: str | None = None, *, allow_path: bool = True
    ) -> str:
        """Makes a tokenizer the baseline, stored as it is now. Returns the name that it has."""
        candidate = self.resolver(source, allow_path=allow_path)
        saved = self.workspace.settings().saved
        if name is not None and not (name in saved and self.resolver(name).is_same(candidate)):
            self.save(name, candidate)
        elif name:
            self._store(name, candidate)
        elif isinstance(source, str) and source in saved:
            self._store(name := source, candidate)
        else:
            name = self.add(candidate)
        self.workspace.update(lambda now: replace(now, baseline=name))
        return name

    def retrain(self, name: str) -> str | None:
        """Trains a saved candidate's recipe on today's text, and saves it under the same name.

        If the old tokenizer differs, it keeps its scores and its pin under the name returned.
        """
        settings = self.workspace.settings()
        if name not in settings.recipes:
            raise unknown_name("candidate with a recipe", name, settings.recipes)
        old = settings.saved[name]
        fresh = self.resolver.on_todays_text(name, settings.recipes[name])
        earlier = None
        with suppress(LabError):  # Its files may be missing.
            before = self.resolver(name, allow_path=False)
            fresh = replace(fresh, origin=before.origin)
            if not before.is_same(fresh) or (not old.path and before.lost_corpora):
                earlier = edits.free_name(settings, f"{name[:46]} (earlier)")
        entry, files = self._frozen(fresh)

        def change(now: Settings) -> Settings:
            moved = edits.rename_tokenizer(now, name, earlier) if earlier else now
            return edits.set_tokenizer(moved, name, entry)

        self.workspace.update(change, files)
        return earlier

    @one_step(is_recorded=False)
    def store_migrated(self, settings: Settings) -> None:
        """Stores each tokenizer that a migration left unstored, if its text is still here."""
        engine = self.resolver.engine
        all_corpora = replace(settings, samples=True).all_corpora()
        for name, entry in settings.saved.items():
            if entry.trained_on is None:
                continue
            with suppress(LabError):
                needed = set(entry.recipe.mix if entry.recipe else ())
                resolver = self.resolver
                if not needed <= engine.collection.corpora.keys():  # Some are switched off.
                    corpora = [replace(each, enabled=each.name in needed) for each in all_corpora]
                    collection = Collection(corpora, engine.cache, engine.collection.pool)
                    resolver = Resolver(Engine(collection), lambda: settings.saved, download=False)
                self._store(name, resolver(name, allow_path=False))

    def _store(self, name: str, candidate: Candidate) -> None:
        """Freezes a saved entry that is still a recipe, a model id or someone's own path."""
        if not candidate.files and candidate.lost_corpora:
            raise LabError(
                f'"{name}" was saved with training text that has since changed. '
                "Retrain the tokenizer first."
            )
        old = self.workspace.settings().saved[name]
        if not (old.path and old.path.is_relative_to(self.workspace.root / "tokenizers")):
            entry, files = self._frozen(candidate)
            entry = replace(entry, recipe=old.recipe and entry.recipe)  # A reference stays one.
            self.workspace.update(lambda now: edits.set_tokenizer(now, name, entry), files)

    def _frozen(self, candidate: Candidate) -> tuple[Saved, Files]:
        """The candidate's entry for `lab.toml`, and the files to store with it."""
        own_files = candidate.files
        if own_files and (own_files.folder or own_files.model or not own_files.is_as_written()):
            files = {safe_file_name(name): file for name, file in own_files.contents().items()}
            main = safe_file_name(own_files.main)
        else:
            files = self.export(candidate)
            main = TokenizerFiles.of(files).main
        live = candidate.live_recipe
        recipe = candidate.engine.settled(live) if live else candidate.recipe
        model = own_files.model if own_files else None
        return Saved(recipe, model, self.workspace.folder_for(files) / main), files

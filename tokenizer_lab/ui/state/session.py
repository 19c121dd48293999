"""What a page works with: the workspace's lab, and this tab's recipe."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import streamlit as st

from tokenizer_lab.candidates import EQUAL_SHARES, Candidate, Comparison
from tokenizer_lab.candidates.resolve import (
    CURRENT,
    NATURAL,
    ON_CURRENT_MIX,
    TEMPERATURE,
    VARIATIONS,
)
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError
from tokenizer_lab.lab import Lab
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.runtime.cache import fingerprint
from tokenizer_lab.runtime.pool import Pool
from tokenizer_lab.tokenizer.loading.tokenizer_files import stamp_of
from tokenizer_lab.ui.state import jobs
from tokenizer_lab.ui.state.controls import Controls
from tokenizer_lab.ui.state.tab import tab
from tokenizer_lab.ui.widgets import run_action
from tokenizer_lab.workspace import last_recipe
from tokenizer_lab.workspace.settings import Settings, parse
from tokenizer_lab.workspace.store import Workspace

FILE_CHECK_SECONDS = 3


@dataclass(frozen=True)
class Session:
    """One drawing's view of the workspace and of the controls."""

    lab: Lab
    stamp: str  # Changes with the corpora and their files.
    version: str  # Changes with the stamp, and with anything else in the workspace's settings.
    controls: Controls

    @classmethod
    def open(cls, controls: Controls) -> "Session":
        workspace = Workspace.find()
        text = workspace.text()
        stamp, tokenizers_stamp = _stamps(workspace, text)
        version = fingerprint(text, stamp, tokenizers_stamp)
        return cls(_lab(workspace, version, stamp), stamp, version, controls)

    @property
    def engine(self) -> Engine:
        return self.lab.engine

    @property
    def settings(self) -> Settings:
        return self.lab.settings

    @property
    def read_only(self) -> bool:
        return self.lab.workspace.read_only

    @cached_property
    def recipe(self) -> Recipe:
        return self.lab.resolver.recipe(self.controls.recipe(self.engine))

    def has_untrusted_pattern(self) -> bool:
        """Whether a visitor gave a read-only lab a new split pattern, which could stall it."""
        like = self.controls.options.get("like")
        lab = self.lab
        typed = self.controls.options.get("split_pattern")
        patterns = {*(like.split_patterns if like else ()), *filter(None, [typed])}
        if not (self.read_only and patterns):
            return False
        for name in self.settings.saved:
            with suppress(LabError):
                if recipe := self.settings.recipes.get(name):
                    patterns -= {*lab.resolver.recipe(recipe).as_bpe().conventions.patterns}
                if like and like.source == name:
                    patterns -= {*lab.resolver.conventions(name, allow_path=False).patterns}
        return bool(patterns)

    def candidate(self, name: str = CURRENT) -> Candidate:
        """A saved tokenizer, or a variation on the current recipe. A model may be downloaded."""
        # The current recipe needs a corpus, and a saved tokenizer must load without one.
        current = None if name in self.settings.saved else self.recipe
        return self.lab.resolver(name, current, allow_path=False)

    def compare(self, name: str = CURRENT) -> Comparison:
        """The named candidate against its baseline. Ask for it inside a job."""
        return self.lab.compare(self.candidate(name))

    @property
    def baseline_name(self) -> str:
        return self.settings.baseline or EQUAL_SHARES

    @property
    def key(self) -> str:
        """A hash that changes with anything that a result on this recipe could depend on."""
        return fingerprint(self.version, self.recipe)

    @property
    def verdict_key(self) -> tuple[object, ...]:
        """`key`, and what else a verdict rests on: the probe's runs."""
        probe = jobs.probe_job()
        runs = self.lab.workspace.probe_runs.stamp, probe.job, probe.is_running
        return self.key, runs

    @property
    def tokenizer_names(self) -> list[str]:
        return list(dict.fromkeys([*VARIATIONS[:2], *self.settings.saved, *VARIATIONS]))

    @property
    def worth_comparing(self) -> list[str]:
        """A few tokenizers that are quick to score, and differ from the baseline and each other."""
        saved = self.settings.saved
        names = dict[str, str]()
        plain = next(iter(ON_CURRENT_MIX))  # BPE, which differs only under another algorithm.
        for name in [self.baseline_name, CURRENT, plain, *reversed(saved), NATURAL, TEMPERATURE]:
            if name in saved and not saved[name].recipe:
                names.setdefault(name, name)
                continue
            with suppress(LabError):  # A recipe whose corpora are gone.
                candidate = self.candidate(name)
                is_needed = not names or name == CURRENT
                if is_needed or candidate.is_quick or not candidate.awaits_training:
                    recipe = candidate.live_recipe
                    names.setdefault(self.engine.key(recipe) if recipe else name, name)
        others = [name for name in names.values() if name != self.baseline_name]
        return others[: 4 if len(saved) > 2 else 3] or [CURRENT]

    def update(self, change: Callable[[Settings], Settings]) -> None:
        self.lab.workspace.update(change)

    def save(self, change: Callable[[Settings], Settings], done: str = "") -> None:
        """Updates the settings and redraws, or says why it can't."""
        run_action(lambda: self.update(change), done)

    def adopt(self, recipe: Recipe) -> None:
        """Moves the controls to `recipe` from the next drawing on. Unmoved shares stay locked."""
        moved = Controls.of(recipe, self.engine)
        tab().controls = replace(moved, locked=tab().controls.locks_kept_by(moved.shares))
        self.remember(recipe)

    def remember(self, recipe: Recipe) -> None:
        last_recipe.store(self.lab.workspace, self.engine.settled(recipe), self.engine.collection)


@st.cache_resource(max_entries=2, show_spinner=False)
def settings_of(workspace: Workspace, text: str) -> Settings:
    return parse(text, workspace.root)


@st.cache_data(ttl=FILE_CHECK_SECONDS, max_entries=4, show_spinner=False)
def _stamps(workspace: Workspace, text: str) -> tuple[str, str]:
    """Hashes that change with the corpora's files, and with the saved tokenizers'."""
    settings = settings_of(workspace, text)
    corpora = Collection(settings.all_corpora(), workspace.cache, Pool()).stamp()
    return corpora, fingerprint(
        [stamp_of(each.path) for each in settings.saved.values() if each.path]
    )


@st.cache_resource(max_entries=2, show_spinner=False)
def _lab(workspace: Workspace, version: str, stamp: str) -> Lab:
    lab = Lab(workspace=workspace.root)
    lab.engine = _engine(workspace, stamp, lab.engine)
    return lab


@st.cache_resource(max_entries=1, show_spinner=False)
def _engine(workspace: Workspace, stamp: str, _fresh: Engine) -> Engine:
    """The engine that all viewers share. It outlives a change to gates or candidates."""
    return _fresh

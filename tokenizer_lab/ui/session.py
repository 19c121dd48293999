"""What a page works with: the workspace's lab, and this tab's recipe."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import streamlit as st

from tokenizer_lab.decision.downstream import EQUAL_SHARES
from tokenizer_lab.engine import Engine, Subject, equal_shares
from tokenizer_lab.errors import LabError
from tokenizer_lab.lab import Lab
from tokenizer_lab.recipe import mix
from tokenizer_lab.recipe.algorithms import ALGORITHMS
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.runtime.cache import fingerprint
from tokenizer_lab.tokenizer.frozen import Frozen
from tokenizer_lab.ui import jobs
from tokenizer_lab.ui.controls import Controls
from tokenizer_lab.ui.widgets import attempt
from tokenizer_lab.views import style
from tokenizer_lab.workspace import last_recipe
from tokenizer_lab.workspace.edits import CURRENT
from tokenizer_lab.workspace.settings import Settings
from tokenizer_lab.workspace.store import Workspace

FILE_CHECK_SECONDS = 3
ON_CURRENT_MIX = {f"{each.label}, current mix": name for name, each in ALGORITHMS.items()}
OTHER_MIXES = {"Natural mix": 1.0, "Temperature mix": mix.EXPONENT}  # By their exponents.


@dataclass(frozen=True)
class Session:
    lab: Lab
    stamp: str  # Changes with the corpora and their files.
    version: str  # Changes with those, and with anything else in the workspace's settings.
    controls: Controls

    @classmethod
    def open(cls, controls: Controls) -> "Session":
        workspace = Workspace.find()
        text = workspace.text()
        stamp = _stamp(workspace, text)
        return cls(_lab(workspace, text, stamp), stamp, fingerprint(text, stamp), controls)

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
        return self.lab.resolved(self.controls.recipe(self.engine))

    def has_a_visitors_pattern(self) -> bool:
        """A pattern can keep a server busy, so a read-only one runs only its workspace's own."""
        like, lab = self.controls.options.get("like"), self.lab
        typed = self.controls.options.get("split_pattern")
        patterns = {*(like.split_patterns if like else ()), *filter(None, [typed])}
        if not (self.read_only and patterns):
            return False
        for name in self.settings.candidates:
            with suppress(LabError):
                patterns -= {
                    *lab.resolved(self.settings.candidates[name]).as_bpe().conventions.patterns
                }
        if like and like.source in self.settings.references:
            with suppress(LabError):
                patterns -= {*lab.conventions_of(like.source).patterns}
        return bool(patterns)

    @property
    def baseline(self) -> Subject:
        """May load a reference, so ask for it inside a job."""
        return self.lab.policy.baseline(self.engine, self.recipe)

    @property
    def baseline_name(self) -> str:
        return self.settings.baseline or EQUAL_SHARES

    @property
    def key(self) -> str:
        """Changes with anything that a result on this recipe could depend on."""
        return fingerprint(self.version, self.recipe)

    @property
    def evidence(self) -> tuple[object, ...]:
        """`key`, and what else a verdict rests on: the probe's runs, and the candidate loaded."""
        probe = jobs.probe()
        runs = self.lab.workspace.probe_runs.stamp, probe.job, probe.is_running
        return self.key, runs, st.session_state.get("loaded")

    @property
    def colours(self) -> dict[str, str]:
        """Of each corpus's kind."""
        return {n: style.KIND_COLOURS[c.kind] for n, c in self.lab.collection.corpora.items()}

    @property
    def tokenizer_names(self) -> list[str]:
        saved, variations = self.settings.tokenizer_names, [*OTHER_MIXES, *ON_CURRENT_MIX]
        return list(dict.fromkeys([CURRENT, EQUAL_SHARES, *saved, *variations]))

    @property
    def worth_comparing(self) -> list[str]:
        """A few that are quick to score, and differ from the baseline and from each other."""
        engine, saved = self.engine, self.settings
        is_reference = self.baseline_name in saved.references
        seen, names = set[str]() if is_reference else {engine.key(self.baseline)}, []
        plain = next(iter(ON_CURRENT_MIX))  # BPE, which differs only under another algorithm.
        for name in [CURRENT, plain, *reversed(saved.tokenizer_names), *OTHER_MIXES]:
            if name in saved.references:
                names += [name] * (name != saved.baseline)
                continue
            with suppress(LabError):  # A candidate whose corpora are gone.
                subject = self.subject(name)
                is_quick = name == CURRENT or engine.is_quick(subject) or engine.has_scores(subject)
                if is_quick and engine.key(subject) not in seen:
                    seen.add(engine.key(subject))
                    names.append(name)
        return names[: 4 if len(saved.tokenizer_names) > 2 else 3] or [CURRENT]

    def subject(self, name: str) -> Subject:
        if name in self.settings.tokenizer_names:
            return self.lab.saved(name)
        if name in ON_CURRENT_MIX:
            return replace(self.controls, algorithm=ON_CURRENT_MIX[name]).recipe(self.engine)
        if name in OTHER_MIXES:
            shares = mix.tempered(self.lab.collection.train_bytes, OTHER_MIXES[name])
            return self.controls.with_shares(shares, self.engine).recipe(self.engine)
        return self.recipe if name == CURRENT else equal_shares(self.recipe)

    def frozen(self, name: str) -> Frozen:
        subject = self.subject(name)
        return self.lab.frozen(subject if isinstance(subject, Recipe) else name, name)

    def update(self, change: Callable[[Settings], Settings]) -> None:
        self.lab.workspace.update(change)

    def save(self, change: Callable[[Settings], Settings], done: str = "") -> None:
        """For a button: updates the settings and redraws, or says why it can't."""
        attempt(lambda: self.update(change), done)

    def adopt(self, recipe: Recipe, name: str | None = None) -> None:
        """Moves the controls to `recipe`, from the next run on. `name` is its saved name."""
        st.session_state.loaded = name
        st.session_state.controls = self.controls.with_recipe(recipe, self.engine)
        last_recipe.store(self.lab.workspace, self.engine.settled(recipe))


@st.cache_data(ttl=FILE_CHECK_SECONDS, max_entries=4, show_spinner=False)
def _stamp(workspace: Workspace, text: str) -> str:
    return Lab(workspace=workspace.root).collection.stamp()


@st.cache_resource(max_entries=2, show_spinner=False)
def _lab(workspace: Workspace, text: str, stamp: str) -> Lab:
    lab = Lab(workspace=workspace.root)
    lab.engine = _engine(workspace, stamp, lab.engine)
    return lab


@st.cache_resource(max_entries=1, show_spinner=False)
def _engine(workspace: Workspace, stamp: str, _fresh: Engine) -> Engine:
    """All viewers share one, and it outlives a change to gates or candidates."""
    return _fresh

"""`Lab`: the one door for notebooks, the command line and the dashboard."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tokenizer_lab import mix
from tokenizer_lab.corpus import catalogue
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.model import Corpus
from tokenizer_lab.corpus.survey import HOLDOUT
from tokenizer_lab.engine import Engine, Subject
from tokenizer_lab.errors import LabError, listing, unknown_name
from tokenizer_lab.pool import Pool
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.tokenizer import loading
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.export import Files, exported_recipe, trained_files, write_folder
from tokenizer_lab.workspace.store import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from tokenizer_lab.decision.policy import Policy
    from tokenizer_lab.workspace.settings import Settings

Source = Recipe | Tokenizer | str | Path


class Lab:
    """Trains and scores tokenizers on a set of corpora, and remembers what it has computed.

    `corpora` is a list of `Corpus`, or paths by name. Left out, it is the workspace's corpora,
    else the samples. Files are looked at once: make a new `Lab` to see changes to them.
    `scheduler` is the address of a Dask scheduler to count and sweep on.

    `train`, `score`, `export`, `sweep`, `optimize` and `check` are public. The rest is internal.
    """

    def __init__(
        self,
        corpora: Iterable[Corpus] | Mapping[str, str | Path] | None = None,
        *,
        workspace: str | Path | None = None,
        holdout: float = HOLDOUT,
        scheduler: str | None = None,
    ) -> None:
        self.workspace = Workspace.find(workspace)
        self.uses_workspace = corpora is None
        if isinstance(corpora, Mapping):
            paths = {name: Path(path) for name, path in corpora.items()}
            corpora = [
                Corpus(n, path, kind=catalogue.guess_kind(path)) for n, path in paths.items()
            ]
        chosen = self.settings.all_corpora() if corpora is None else list(corpora)
        self.engine = Engine(Collection(chosen, self.workspace.cache, Pool(scheduler), holdout))

    def train(self, recipe: Recipe | None = None) -> Tokenizer:
        return self.engine.tokenizer(recipe or Recipe())

    def score(self, tokenizer: Source, *, baseline: Source | None = None) -> "pd.DataFrame":
        """One row of held-out metrics a corpus; with a `baseline`, the changes against it too.

        Either is a recipe, a tokenizer, a saved name, a path, or a Hugging Face model id.
        """
        before = None if baseline is None else self.subject(baseline)
        return frame(self.engine.rows(self.subject(tokenizer), before))

    def export(self, recipe: Recipe, folder: str | Path) -> None:
        """Writes a folder that `AutoTokenizer.from_pretrained` loads."""
        write_folder(self.files(recipe), Path(folder))

    def sweep(self, corpus: str, recipe: Recipe | None = None) -> "pd.DataFrame":
        """`score` against the baseline as `corpus` goes from 0 to 100% of the mix."""
        from tokenizer_lab.decision.sweep import sweep

        return frame(sweep(self.engine, self.policy, recipe or Recipe(), [corpus]).records())

    def optimize(
        self,
        recipe: Recipe | None = None,
        *,
        traffic: Mapping[str, float] | None = None,
        max_regression: float | None = None,
        goal: str = "cost",
    ) -> Recipe:
        """`recipe` with the cheapest mix that passes the gates, or with goal "fairness" the
        fairest. `traffic` and `max_regression` are percentages."""
        from tokenizer_lab.decision.optimiser import optimise

        policy = self.policy.overridden(traffic, max_regression)
        optimum = optimise(self.engine, policy, recipe or Recipe(), goal)
        if not optimum.found:
            raise LabError(optimum.summary)
        return optimum.recipe

    def check(self, tokenizer: Source) -> "pd.DataFrame":
        """One row a gate and corpus, with its value, interval, limit and status."""
        from tokenizer_lab.decision.assessment import assess

        subject = self.subject(tokenizer)
        assessment = assess(self.engine, self.policy_for(tokenizer), subject, self.name_of(subject))
        return frame([check.record() for check in assessment.checks])

    @property
    def collection(self) -> Collection:
        return self.engine.collection

    @cached_property
    def settings(self) -> "Settings":
        return self.workspace.settings()

    @cached_property
    def policy(self) -> "Policy":
        """The workspace's traffic, gates and baseline belong to the workspace's corpora."""
        from tokenizer_lab.decision.policy import Policy

        if not self.uses_workspace:
            return Policy()
        settings, active = self.settings, self.collection.corpora
        known = [*self.collection.known, *(corpus.name for corpus in catalogue.samples())]
        switched_off = set(known).difference(active)
        policy = Policy(
            traffic=mix.without(settings.traffic, switched_off, active),
            gates=[gate for gate in settings.gates if gate.corpus not in switched_off],
            budget=settings.budget,
            probe=settings.probe,
            downstream=settings.downstream,
        )
        if name := settings.baseline:
            try:
                return replace(policy, pinned=self.saved(name), baseline_name=name)
            except LabError as error:
                raise LabError(f"The pinned baseline can't be used. {error}") from None
        return policy

    def policy_for(self, source: Source) -> "Policy":
        """An export is held against equal shares of its own recipe, which its manifest tells."""
        recipe = exported_recipe(Path(source)) if isinstance(source, str | Path) else None
        if self.policy.pinned or not recipe:
            return self.policy
        return replace(self.policy, pinned=self.engine.equal_shares(recipe))

    @property
    def is_demonstration(self) -> bool:
        credits = {corpus.credit for corpus in self.collection.corpora.values()}
        return catalogue.SAMPLE_CREDIT in credits

    def subject(self, source: Source) -> Subject:
        if isinstance(source, Recipe | Tokenizer):
            return source
        if isinstance(source, str) and source in self.settings.tokenizer_names:
            return self.saved(source)
        looks_like_a_name = not Path(source).exists() and not set("/\\.") & set(str(source))
        try:
            return loading.load_tokenizer(loading.WELL_KNOWN.get(str(source), source))
        except LabError:
            if looks_like_a_name and self.settings.tokenizer_names:
                raise unknown_name(
                    "candidate", str(source), self.settings.tokenizer_names
                ) from None
            raise

    def saved(self, name: str) -> Subject:
        if recipe := self.settings.candidates.get(name):
            named = [] if isinstance(recipe.mix, str) else [n for n, p in recipe.mix.items() if p]
            if missing := [corpus for corpus in named if corpus not in self.collection.corpora]:
                raise LabError(
                    f'"{name}" is trained on {listing(missing, 4)}, now removed or switched off. '
                    "Bring them back, or use another candidate."
                )
            return recipe
        reference = self.settings.references[name]
        if name not in self._references:
            load = loading.from_hub if reference.model else loading.load_tokenizer
            self._references[name] = load(reference.model or reference.path)  # type: ignore[arg-type]
        return self._references[name]

    def name_of(self, subject: Subject) -> str | None:
        """The saved name under which the same tokenizer is known, if any."""
        names = (
            self.settings.candidates if isinstance(subject, Recipe) else self.settings.references
        )
        for name in names:
            with suppress(LabError):
                if self.engine.key(self.saved(name)) == self.engine.key(subject):
                    return name
        return None

    def files(self, recipe: Recipe) -> Files:
        return trained_files(self.train(recipe), recipe, self.engine.facts(recipe))

    @cached_property
    def _references(self) -> dict[str, Tokenizer]:
        return {}


def frame(rows: list[dict[str, Any]]) -> "pd.DataFrame":
    """Rows as a table in which a metric that is empty throughout is still numeric."""
    import pandas as pd

    filled = {column for row in rows for column, value in row.items() if value is not None}
    return pd.DataFrame([{c: v if c in filled else math.nan for c, v in r.items()} for r in rows])

"""`Lab`: the one door for notebooks, the command line and the dashboard."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.analysis.option_costs import option_costs
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.survey import HOLDOUT
from tokenizer_lab.decision.assessment import Assessment, about_model, assess
from tokenizer_lab.decision.judging import probe_rows
from tokenizer_lab.decision.optimiser import optimise
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.sweep import group_of, sweep
from tokenizer_lab.engine import Engine, equal_shares
from tokenizer_lab.errors import BaselineError, LabError
from tokenizer_lab.reading import catalogue
from tokenizer_lab.reading.model import Corpus
from tokenizer_lab.recipe import mix
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.runtime import lazy
from tokenizer_lab.runtime.pool import Pool
from tokenizer_lab.tokenizer import pipeline
from tokenizer_lab.tokenizer.adapted import Adapted
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.caution import Caution, Concern
from tokenizer_lab.tokenizer.export import README, Files, described, manifest_of, with_readme_as
from tokenizer_lab.tokenizer.export_folder import check_folder, own_files, readme_name, write_folder
from tokenizer_lab.views import readme
from tokenizer_lab.views.audit import about_cost
from tokenizer_lab.views.searches import about_optimum
from tokenizer_lab.workspace.shelf import Shelf, Source
from tokenizer_lab.workspace.store import Workspace


class Lab(Shelf):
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
        super().__init__(Workspace.find(workspace), uses_workspace=corpora is None)
        if isinstance(corpora, Mapping):
            paths = {name: Path(path) for name, path in corpora.items()}
            corpora = [
                Corpus(n, path, kind=catalogue.guess_kind(path)) for n, path in paths.items()
            ]
        chosen = self.settings.all_corpora() if corpora is None else list(corpora)
        self.engine = Engine(Collection(chosen, self.workspace.cache, Pool(scheduler), holdout))

    def train(self, recipe: Recipe | None = None) -> Tokenizer:
        return self.engine.tokenizer(self.resolved(recipe))

    def score(
        self, tokenizer: Source, *, baseline: Source | None = None
    ) -> "lazy.pandas.DataFrame":
        """One row of held-out metrics a corpus; with a `baseline`, the changes against it too.

        Either is a recipe, a tokenizer, a saved name, a path, or a Hugging Face model id.
        """
        before = None if baseline is None else self.subject(baseline)
        return frame(self.engine.rows(self.subject(tokenizer), before))

    def export(self, recipe: Recipe, folder: str | Path, *, overwrite: bool = False) -> None:
        """Writes a folder that `AutoTokenizer.from_pretrained` loads. Files that the lab did not
        write are replaced only with `overwrite`."""
        check_folder(Path(folder), overwrite=overwrite)
        files = self.files(self.resolved(recipe), readme_name(Path(folder)))
        write_folder(files, Path(folder), overwrite=overwrite)

    def sweep(self, corpus: str, recipe: Recipe | None = None) -> "lazy.pandas.DataFrame":
        """`score` against the baseline as `corpus` goes from 0 to 100% of the mix."""
        group = group_of(self.engine, corpus)
        return frame(sweep(self.engine, self.policy, self.resolved(recipe), group).records())

    def optimize(
        self,
        recipe: Recipe | None = None,
        *,
        traffic: Mapping[str, float] | None = None,
        max_regression: float | None = None,
        goal: str = "cost",
    ) -> Recipe:
        """`recipe` with the cheapest mix that passes the gates, or with goal "fairness" the
        fairest. `traffic` and `max_regression` are percentages. Where no mix is cheaper than the
        baseline's, that is returned."""
        policy = self.policy.overridden(traffic, max_regression)
        optimum = optimise(self.engine, policy, self.resolved(recipe), goal)
        if not optimum.found:
            raise LabError(about_optimum(optimum, policy))
        return optimum.recipe

    def check(self, tokenizer: Source) -> "lazy.pandas.DataFrame":
        """One row a gate and corpus, with its value, interval, limit and status."""
        return frame([check.record() for check in self.assess(tokenizer).checks])

    def assess(self, source: Source, name: str | None = None) -> Assessment:
        """`name` tells which candidate a recipe stands for, where several have that recipe."""
        subject, policy = self.subject(source), self.policy_for(source)
        known = self.changed_text(self.settings.baseline, of_baseline=True)
        known += about_model(policy, self.policy.budget)
        if recipe := self._exported(source):
            with suppress(LabError):  # An export is judged as its recipe, if that still gives it.
                subject = recipe if self.train(recipe) == subject else subject
            known += [] if subject is recipe else [Caution(Concern.NOT_REPRODUCED)]
        names = self.names_of(subject)
        name = next(
            (n for n in (source, name) if n in names), names[0] if len(names) == 1 else None
        )
        known += [
            caution for each in ([name] if name else names) for caution in self.changed_text(each)
        ]
        engine = self.engine.serving() if policy.origin else self.engine
        return assess(engine, policy, subject, name, known)

    def option_costs(self, recipe: Recipe) -> list[str]:
        """In words: what each limit on tokens costs, and what superwords save."""
        probed = []
        if recipe.traits.crosses_words:
            plain = replace(self.policy_without_baseline, pinned=recipe.as_bpe())
            probed = probe_rows(self.engine, plain, recipe)
        return [about_cost(cost, probed) for cost in option_costs(self.engine, recipe)]

    def report(self, found: Assessment, title: str) -> str:
        from tokenizer_lab.views.report import report_html  # Plotly is slow to load.

        return report_html(self.engine, found, title)

    @cached_property
    def policy(self) -> Policy:
        """With the pinned baseline, which may have to be loaded."""
        if not (self.uses_workspace and (name := self.settings.baseline)):
            return self.policy_without_baseline
        try:
            pinned = self.saved(name)
        except LabError as error:
            raise BaselineError(f"The pinned baseline can't be used. {error}") from None
        return replace(self.policy_without_baseline, pinned=pinned, baseline_name=name)

    @cached_property
    def policy_without_baseline(self) -> Policy:
        """The workspace's traffic and gates belong to the workspace's corpora."""
        if not self.uses_workspace:
            return Policy(probe_runs=self.workspace.probe_runs)
        settings, active = self.settings, self.collection.corpora
        known = [*self.collection.known, *settings.removed, *(c.name for c in catalogue.samples())]
        absent = set(known).difference(active)
        traffic = mix.spread_over_kinds(
            settings.traffic, self.collection.kinds(self.collection.known)
        )
        return Policy(
            traffic=mix.without(traffic, absent, active),
            gates=settings.gates,
            absent=absent,
            absent_traffic=[name for name, share in traffic.items() if share and name in absent],
            probe_runs=self.workspace.probe_runs,
            budget=settings.budget,
            probe=settings.probe,
            downstream=settings.downstream,
        )

    def policy_for(self, source: Source) -> Policy:
        """With no baseline pinned, an export is held against what its manifest tells: equal
        shares of its own recipe, or the tokenizer that it was adapted from."""
        policy = self.policy
        if origin := self.origin(source):
            if policy.pinned:
                return replace(
                    policy.for_model(origin),
                    pinned=policy.pinned,
                    baseline_name=policy.baseline_name,
                )
            return policy.for_model(origin)
        if (recipe := self._exported(source)) and not policy.pinned:
            return replace(policy, pinned=equal_shares(recipe))
        return policy

    def files(self, recipe: Recipe, readme_file: str = README) -> Files:
        """What an export holds. Its manifest says what it takes to train the same again."""
        engine, settled = self.engine, self.engine.settled(recipe)
        rows, tokenizer = engine.rows(recipe), engine.tokenizer(recipe)
        files, notes = engine.trainer(recipe).files(tokenizer)
        size = engine.scores(recipe).vocab_size
        text = readme.of_recipe(settled, size, files, rows, cautions(engine, recipe))
        facts: dict[str, object] = {"recipe": asdict(settled), "roles": recipe.conventions.roles}
        facts |= {"holdout": self.collection.holdout, "corpora": self.collection.facts(), **notes}
        return described(
            files | {readme_file: text.encode()}, pipeline.config(recipe.conventions), facts
        )

    def files_of(self, name: str, readme_file: str = README) -> Files:
        """The export of a saved reference."""
        base = self.frozen(name)
        if base.folder and self.origin(name):
            unchanged = own_files(base.folder)
            if manifest_of(base.folder)["files"].keys() <= set(unchanged):
                files = {each: (base.folder / each).read_bytes() for each in unchanged}
                return with_readme_as(files, readme_file)
        rows = self.engine.serving().rows(self.saved(name), base.origin.tokenizer)
        return readme.adapted_files(Adapted.kept(base), rows, readme_file)


def frame(rows: Sequence[Mapping[str, object]]) -> "lazy.pandas.DataFrame":
    """Rows as a table in which a metric that is empty throughout is still numeric."""
    filled = {column for row in rows for column, value in row.items() if value is not None}
    cells = [{c: v if c in filled else math.nan for c, v in row.items()} for row in rows]
    return lazy.pandas.DataFrame(cells)

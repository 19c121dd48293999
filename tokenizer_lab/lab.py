"""`Lab`: the entry point for notebooks, the command line and the dashboard."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.analysis.option_costs import against_bpe, option_costs
from tokenizer_lab.analysis.sampling import sampling_plan
from tokenizer_lab.candidates import Candidate, Comparison
from tokenizer_lab.candidates.resolve import Resolver, Source
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.survey import HOLDOUT
from tokenizer_lab.decision.evidence import Evidence, ReportOptions
from tokenizer_lab.decision.optimiser import optimise
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.sweep import STEP_PERCENT, group_of, sweep
from tokenizer_lab.decision.trial import trial
from tokenizer_lab.decision.verdict import Verdict, verdict
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError
from tokenizer_lab.probe import results
from tokenizer_lab.probe.runs import longest_stored
from tokenizer_lab.reading import ready_corpora
from tokenizer_lab.reading.corpus_model import Corpus
from tokenizer_lab.recipe import Recipe, migrations, mix
from tokenizer_lab.recipe.selection import is_removed
from tokenizer_lab.runtime import lazy
from tokenizer_lab.runtime.atomic import real_path
from tokenizer_lab.runtime.pool import Pool
from tokenizer_lab.tokenizer import Tokenizer
from tokenizer_lab.tokenizer.exporting.export import MIX, README, READMES, Files, with_readme
from tokenizer_lab.tokenizer.exporting.export_folder import (
    check_folder,
    check_not_into_base,
    readme_name,
    write_folder,
)
from tokenizer_lab.tokenizer.exporting.model_beside import check_model_beside
from tokenizer_lab.views.common.text_table import as_csv
from tokenizer_lab.views.decide.searches import about_optimum
from tokenizer_lab.views.explore.audit_words import about_cost
from tokenizer_lab.views.ship import readme
from tokenizer_lab.workspace.saving import Saver
from tokenizer_lab.workspace.settings import Settings, total_bytes
from tokenizer_lab.workspace.store import Workspace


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
                Corpus(name, path, kind=ready_corpora.guess_kind(path))
                for name, path in paths.items()
            ]
        chosen = self.settings.all_corpora() if corpora is None else list(corpora)
        self.engine = Engine(Collection(chosen, self.workspace.cache, Pool(scheduler), holdout))
        may_store = self.uses_workspace and holdout == HOLDOUT and not self.workspace.read_only
        if may_store and self.settings.has_due_tokenizers:
            self.saver.store_migrated(self.settings)
            del self.settings, self.resolver, self.saver  # They are made anew when needed.

    def train(self, recipe: Recipe | None = None) -> Tokenizer:
        """The tokenizer that the recipe gives on these corpora."""
        return self.resolver.train(recipe or Recipe())

    def score(
        self, tokenizer: Source, *, baseline: Source | None = None
    ) -> "lazy.pandas.DataFrame":
        """A row of held-out metrics for each corpus, with the changes against a `baseline`, if any.

        `tokenizer` and `baseline` can each be a recipe, a tokenizer, a saved name, a path, or a
        Hugging Face model id.
        """
        baseline_candidate = None if baseline is None else self.resolver(baseline)
        return frame(self.resolver(tokenizer).rows(baseline_candidate))

    def export(self, recipe: Source, folder: str | Path, *, overwrite: bool = False) -> None:
        """Writes a recipe's tokenizer, or a saved one, as a folder that `transformers` loads.

        Files that the lab did not write are replaced, or set aside, only with `overwrite`.
        """
        self.write(recipe, Path(folder), overwrite=overwrite)

    def sweep(self, corpus: str, recipe: Recipe | None = None) -> "lazy.pandas.DataFrame":
        """The rows of `score` against the baseline as `corpus` goes from 0 to 100% of the mix."""
        group = group_of(self.engine, corpus)
        start = self.resolver.recipe(recipe or Recipe())
        return frame(sweep(self.engine, self.policy, start, group, STEP_PERCENT).records())

    def optimize(
        self,
        recipe: Recipe | None = None,
        *,
        traffic: Mapping[str, float] | None = None,
        max_regression: float | None = None,
        goal: str = "cost",
        hold: bool = True,
    ) -> Recipe:
        """`recipe` with the cheapest mix that passes the gates, or the fairest for goal "fairness".

        `traffic` and `max_regression` are percentages. Where no mix is cheaper than the baseline's,
        the baseline's mix is returned. With `hold`, the search goes on to look for a mix that is
        also expected to keep the limits with more training text.
        """
        policy = self.policy.overridden(traffic, max_regression)
        start = self.resolver.recipe(recipe or Recipe())
        optimum = optimise(self.engine, policy, start, goal, hold=hold)
        if not optimum.has_answer:
            raise LabError(about_optimum(optimum))
        return optimum.recipe

    def check(self, tokenizer: Source) -> "lazy.pandas.DataFrame":
        """A row for each gate and corpus, with its value, interval, limit and status.

        A row on a change in tokens also has the range to expect with four times the training text.
        """
        checks = trial(self.policy, self.resolver(tokenizer), ahead=True).checks
        return frame([check.record() for check in checks])

    def write(self, source: Source, folder: Path, *, overwrite: bool) -> list[str]:
        """Does `export`, and returns the folder's files that were set aside for it."""
        check_folder(folder, overwrite=overwrite)
        if real_path(folder).is_relative_to(self.workspace.root / "tokenizers"):
            raise LabError(
                f"{folder} is where the lab stores saved tokenizers. Choose another folder."
            )
        # The folder may hold a pinned tokenizer that is not stored yet. Opening a lab stores it.
        with suppress(LabError):
            if folder.exists() and migrations.may_have_tokenizers_to_store(self.workspace.text()):
                Lab(workspace=self.workspace.root)
        candidate = self.resolver(source)
        check_not_into_base(candidate.folder, folder)
        files = self.files(candidate, readme_name(folder))
        check_model_beside(folder, candidate.tokenizer)
        return write_folder(files, folder, overwrite=overwrite)

    def compare(self, source: Source) -> Comparison:
        """A tokenizer against its baseline in this workspace."""
        return self.policy.compare(self.resolver(source))

    def verdict(self, source: Source) -> Verdict:
        return verdict(self.policy, self.resolver(source))

    def report(self, source: Source, options: ReportOptions | None = None) -> str:
        """The report on a tokenizer, as HTML."""
        from tokenizer_lab.views.report.report_page import report_html  # Plotly is slow to load.

        options = options or ReportOptions()
        options.check(self.collection)
        return report_html(Evidence.of(self.verdict(source), options))

    def option_costs(self, candidate: Candidate) -> list[str]:
        """Sentences on what the candidate's algorithm and its limits on tokens cost or save."""
        store = self.policy.probe_runs
        probe_rows = []
        if bpe_comparison := against_bpe(candidate):
            settings = longest_stored(bpe_comparison, self.policy.probe, store)
            probe_rows = results.stored_rows(bpe_comparison, settings, store)
        return [about_cost(cost, probe_rows) for cost in option_costs(candidate)]

    def files(self, candidate: Candidate, readme_file: str = README) -> Files:
        """The files to export. A stored candidate keeps its README unless `mix.csv` changes."""
        stored = candidate.exported() if candidate.files else {}
        plan = sampling_plan(candidate, self.mix_total_bytes) if candidate.live_recipe else []
        mix_file = {MIX: as_csv(plan).encode("utf-8-sig")} if plan else {}
        if mix_file.items() <= stored.items():
            for name in stored.keys() & READMES:
                return with_readme(stored, readme_file, stored[name])
        # Scoring comes first, since it overlaps with the training.
        rows = Comparison.of(candidate).rows() if candidate.origin else candidate.rows()
        files = (stored or candidate.exported()) | mix_file
        size = candidate.scores.vocab_size
        readme_text = readme.readme(candidate, size, files, rows, cautions(candidate), plan)
        return with_readme(files, readme_file, readme_text.encode())

    @cached_property
    def mix_total_bytes(self) -> int:
        return total_bytes((self.settings if self.uses_workspace else Settings()).mix_total)

    @property
    def collection(self) -> Collection:
        return self.engine.collection

    @cached_property
    def settings(self) -> Settings:
        return self.workspace.settings()

    @cached_property
    def resolver(self) -> Resolver:
        """The one way from a name, a path, a model id or a recipe to a candidate."""
        return Resolver(
            self.engine, lambda: self.settings.saved, download=not self.workspace.read_only
        )

    @cached_property
    def saver(self) -> Saver:
        return Saver(self.workspace, self.resolver, self.files)

    @cached_property
    def policy(self) -> Policy:
        """The workspace's baseline, traffic and gates, if the lab uses the workspace's corpora."""
        if not self.uses_workspace:
            return Policy(probe_runs=self.workspace.probe_runs)
        settings = self.settings
        active = self.collection.corpora
        removed = filter(is_removed, settings.mentioned)
        known = [*self.collection.known, *removed, *(c.name for c in ready_corpora.samples())]
        absent = set(known).difference(active)
        traffic = self.collection.roster(self.collection.known).spread(settings.traffic)
        return Policy(
            pinned=settings.baseline,
            traffic=mix.without(traffic, absent, active),
            gates=settings.gates,
            budget=settings.budget,
            probe=settings.probe,
            probe_runs=self.workspace.probe_runs,
            downstream=settings.downstream,
            saved=partial(self.resolver, allow_path=False),
            absent=absent,
            absent_traffic=[name for name, share in traffic.items() if share and name in absent],
        )


def frame(rows: Sequence[Mapping[str, object]]) -> "lazy.pandas.DataFrame":
    """The rows as a table, in which a metric that is empty throughout is still numeric."""
    filled = {column for row in rows for column, value in row.items() if value is not None}
    cells = [
        {column: value if column in filled else math.nan for column, value in row.items()}
        for row in rows
    ]
    return lazy.pandas.DataFrame(cells)

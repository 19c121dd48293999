"""Commands that lead to a decision."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.atomic import replacing
from tokenizer_lab.cli import options as o
from tokenizer_lab.cli.output import say, show, warn
from tokenizer_lab.cli.tokenizers import check_destinations, keep
from tokenizer_lab.corpus.survey import HOLDOUT
from tokenizer_lab.decision import optimiser
from tokenizer_lab.decision.sweep import sweep as run_sweep
from tokenizer_lab.decision.verdict import Outcome
from tokenizer_lab.errors import LabError
from tokenizer_lab.lab import Lab
from tokenizer_lab.metrics.catalogue import METRICS, Metric
from tokenizer_lab.probe import results, runs
from tokenizer_lab.views import searches
from tokenizer_lab.views.columns import PROBE
from tokenizer_lab.views.decision import gate_rows
from tokenizer_lab.views.sentences import PROBE_LIMITS
from tokenizer_lab.views.verdict import verdict_of

Candidate = Annotated[
    str,
    Argument(metavar="CANDIDATE", help="A saved name, a tokenizer file or folder, or a model id."),
]


def sweep(
    vary: Annotated[
        str, Option(metavar="NAME", help="The corpus whose share goes from 0 to 100%.")
    ],
    given: o.Given,
    options: o.RecipeOptions,
    step: Annotated[float, Option(metavar="PERCENT")] = 5,
    traffic: o.Traffic = None,
    max_regression: o.MaxRegression = None,
    holdout: o.Holdout = HOLDOUT,
    format: o.OutputFormat = "table",
    workspace: o.WorkspaceFolder = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Retrain as one corpus's share goes from 0 to 100%, and name the largest that passes."""
    recipe = options.recipe()
    lab = given.lab(workspace, holdout, scheduler)
    policy = lab.policy.overridden(o.percentages(traffic or [], "--traffic"), max_regression)
    found = run_sweep(lab.engine, policy, recipe, [vary], step)
    summary = [
        {
            "share": percent / 100,
            "change": next(row["change"] for row in point.rows if row["corpus"] == vary),
            "worst_corpus": point.worst["corpus"],
            "worst": point.worst["change"],
            "traffic": point.traffic_change,
            "passes": point.passes,
        }
        for percent, point in found.points.items()
    ]
    labels = {"change": "Its change", "worst": "Worst change", "traffic": "Traffic cost"}
    metrics = METRICS | {column: Metric(label, "+.1%", "") for column, label in labels.items()}
    show(summary if format == "table" else found.records(), format, list(summary[0]), metrics)
    warn(found.cautions)
    say(searches.about_sweep(found, vary))


def optimize(
    given: o.Given,
    options: o.RecipeOptions,
    traffic: o.Traffic = None,
    max_regression: o.MaxRegression = None,
    goal: Annotated[str, Option(help="cost | fairness")] = "cost",
    smallest: Annotated[
        bool, Option("--smallest", help="Also name the smallest size that passes.")
    ] = False,
    holdout: o.Holdout = HOLDOUT,
    out: o.Out = None,
    save: o.Save = None,
    format: o.OutputFormat = "table",
    workspace: o.WorkspaceFolder = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Find the cheapest mix within the gates, or the fairest. Exits 1 if no mix passes."""
    recipe = options.recipe()
    lab = given.lab(workspace, holdout, scheduler)
    check_destinations(lab, out, save)
    policy = lab.policy.overridden(o.percentages(traffic or [], "--traffic"), max_regression)
    optimum = optimiser.optimise(lab.engine, policy, recipe, goal.lower())
    show(optimum.unseen.rows, format)
    say(f"{searches.about_optimum(optimum, policy)} ({optimum.retrains} retrains)")
    if not optimum.found:
        raise typer.Exit(1)
    warn(cautions(lab.engine, optimum.recipe))
    if smallest:
        say(searches.about_smallest(optimiser.smallest_size(lab.engine, policy, optimum.recipe)))
    keep(lab, optimum.recipe, out, save)


def check(
    candidate: Candidate, format: o.OutputFormat = "table", workspace: o.WorkspaceFolder = None
) -> None:
    """Hold a candidate or a tokenizer file against lab.toml's gates. Exits 1 unless all pass."""
    lab = Lab(workspace=workspace)
    found = lab.assess(candidate)
    if not (verdict := verdict_of(found)):
        raise LabError(f"{lab.workspace.file} has no gates, so there is nothing to check. Add one.")
    rows = gate_rows(found.checks) if format == "table" else [c.record() for c in found.checks]
    show(rows, format, list(rows[0]))
    warn(found.cautions)
    demonstration = " (a demonstration, on the samples)" if lab.collection.is_demonstration else ""
    say(f"Verdict: {verdict.word}{demonstration}.", *verdict.reasons, verdict.next_step)
    if verdict.word is not Outcome.CONTINUE:
        raise typer.Exit(1)


def report(
    candidate: Candidate,
    out: Annotated[Path | None, Option(metavar="FILE", help="Default: print it.")] = None,
    workspace: o.WorkspaceFolder = None,
) -> None:
    """Write one self-contained HTML report for a stakeholder."""
    if out and out.is_dir():
        out /= "report.html"
    html = Lab(workspace=workspace).report(candidate, Path(candidate).name)
    if not out:
        print(html)
        return
    with replacing(out) as file:
        file.write(html.encode())
    say(f"Wrote {out}.")


def probe(
    candidates: Annotated[
        list[str], Argument(metavar="CANDIDATE...", help="Saved names, files or model ids.")
    ],
    baseline: Annotated[
        str | None, Option(metavar="TOKENIZER", help="Default: the workspace's.")
    ] = None,
    steps: Annotated[int | None, Option(help="Default: lab.toml's, else 900.")] = None,
    seeds: Annotated[int | None, Option(help="Default: lab.toml's, else 3.")] = None,
    format: o.OutputFormat = "table",
    workspace: o.WorkspaceFolder = None,
) -> None:
    """Train a tiny language model under each tokenizer and compare held-out bits per byte."""
    lab = Lab(workspace=workspace)
    given = {"steps": steps, "seeds": seeds}
    settings = replace(lab.policy.probe, **{k: v for k, v in given.items() if v is not None})
    subjects = [lab.subject(name) for name in candidates]
    before = lab.subject(baseline) if baseline else lab.policy.baseline(lab.engine, subjects[0])
    *found, baseline_runs = runs.run_all(lab.engine, [*subjects, before], settings)
    rows = [
        {"candidate": name, **row}
        for name, each in zip(candidates, found, strict=True)
        for row in results.rows(each, baseline_runs)
    ]
    show(rows, format, ("candidate", "corpus", *PROBE, "finding"), PROBE)
    warn(results.cautions(lab.engine, settings))
    say("Token perplexity is not comparable between tokenizers.", PROBE_LIMITS)

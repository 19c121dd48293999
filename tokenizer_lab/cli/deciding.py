"""Commands that lead to a decision."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.analysis.losses import losses
from tokenizer_lab.cli import options as o
from tokenizer_lab.cli.output import say, show, warn
from tokenizer_lab.cli.recipe_options import RecipeOptions
from tokenizer_lab.cli.results import check_destinations, keep, say_read
from tokenizer_lab.corpus.survey import HOLDOUT
from tokenizer_lab.decision import optimiser, sizing
from tokenizer_lab.decision.sweep import group_of
from tokenizer_lab.decision.sweep import sweep as run_sweep
from tokenizer_lab.decision.verdict import Outcome
from tokenizer_lab.errors import LabError
from tokenizer_lab.lab import Lab
from tokenizer_lab.metrics.catalogue import METRICS, Metric
from tokenizer_lab.probe import results, runs
from tokenizer_lab.runtime.atomic import replacing
from tokenizer_lab.views import searches, sizes
from tokenizer_lab.views.checks import if_applied
from tokenizer_lab.views.columns import PROBE
from tokenizer_lab.views.decision import gate_rows
from tokenizer_lab.views.sentences import PROBE_LIMITS
from tokenizer_lab.views.verdict import measured_against, other_cautions, parts, verdict_of
from tokenizer_lab.workspace import references
from tokenizer_lab.workspace.store import Workspace

Candidate = Annotated[
    str,
    Argument(metavar="CANDIDATE", help="A saved name, a tokenizer file or folder, or a model id."),
]


def sweep(
    vary: Annotated[
        str,
        Option(
            metavar="NAME", help="The corpus whose share goes from 0 to 100%, or a kind: kind:code."
        ),
    ],
    given: o.Given,
    options: RecipeOptions,
    step: Annotated[float, Option(metavar="PERCENT")] = 5,
    traffic: o.Traffic = None,
    max_regression: o.MaxRegression = None,
    holdout: o.Holdout = HOLDOUT,
    format: o.OutputFormat = "table",
    workspace: o.WorkspaceFolder = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Retrain as one corpus's share goes from 0 to 100%, and name the largest that passes."""
    lab = given.lab(workspace, holdout, scheduler)
    recipe = options.recipe(lab)
    policy = lab.policy.overridden(o.percentages(traffic or [], "--traffic"), max_regression)
    group = group_of(lab.engine, vary)
    found = run_sweep(lab.engine, policy, recipe, group, step)
    summary = [
        {
            "share": percent / 100,
            "change": point.change_of(group),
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
    say_read(lab)
    warn(found.cautions)
    say(searches.about_sweep(found, vary), *searches.sweep_notes(found, policy))


def optimize(
    given: o.Given,
    options: RecipeOptions,
    traffic: o.Traffic = None,
    max_regression: o.MaxRegression = None,
    goal: Annotated[str, Option(help="cost | fairness")] = "cost",
    smallest: Annotated[
        bool, Option("--smallest", help="Also name the smallest size that passes.")
    ] = False,
    holdout: o.Holdout = HOLDOUT,
    out: o.Out = None,
    overwrite: o.Overwrite = False,
    save: o.Save = None,
    format: o.OutputFormat = "table",
    workspace: o.WorkspaceFolder = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Find the cheapest mix within the gates, or the fairest. Exits 1 if no mix passes."""
    lab = given.lab(workspace, holdout, scheduler)
    recipe = options.recipe(lab)
    check_destinations(lab, out, save, overwrite)
    policy = lab.policy.overridden(o.percentages(traffic or [], "--traffic"), max_regression)
    optimum = optimiser.optimise(lab.engine, policy, recipe, goal.lower())
    show((optimum.unseen or optimum.judged).rows, format)
    say_read(lab)
    say(f"{searches.about_optimum(optimum, policy)} ({optimum.retrains} retrains)")
    if not optimum.found:
        raise typer.Exit(1)
    warn(cautions(lab.engine, optimum.recipe))
    if smallest:
        least = sizing.smallest_size(lab.engine, policy, optimum.recipe)
        say(sizes.about_smallest(least))
        if least.found and least.to_pin:
            say("To pin it, train it with --save NAME and run: tokenizer-lab pin NAME")
    keep(lab, optimum.recipe, out, save, overwrite)


def size(
    given: o.Given,
    options: RecipeOptions,
    traffic: o.Traffic = None,
    holdout: o.Holdout = HOLDOUT,
    format: o.OutputFormat = "table",
    workspace: o.WorkspaceFolder = None,
) -> None:
    """Name the vocabulary size to take for lab.toml's model and budget, and this traffic."""
    lab = given.lab(workspace, holdout)
    policy = lab.policy.overridden(o.percentages(traffic or [], "--traffic"), None)
    policy = replace(policy, budget=lab.settings.budget)
    advice = sizing.size_advice(lab.engine, policy, options.recipe(lab))
    show([row._asdict() for row in advice.rows], format, list(sizes.COLUMNS), sizes.COLUMNS)
    say_read(lab)
    say(sizes.which_size(advice, policy), *sizes.advice_notes(advice))
    if advice.answer:
        say(*filter(None, [if_applied(advice.answer.unmet)]))
        warn(cautions(lab.engine, advice.answer.recipe))
    say(f"FLOPs and memory are estimates. {sizes.FLOPS}")


def pin(
    tokenizer: Annotated[
        str, Argument(help='A saved name, a file or folder, a model id, or "equal" to unpin.')
    ],
    workspace: o.WorkspaceFolder = None,
) -> None:
    """Make a tokenizer the workspace's baseline: usually the one in use today."""
    home = Workspace.find(workspace)
    if tokenizer == "equal" and tokenizer not in home.settings().tokenizer_names:
        home.update(lambda now: replace(now, baseline=None))
        say("The baseline is equal shares again.")
    else:
        name = references.pin(home, tokenizer, allow_path=True)
        say(f'Pinned "{name}" as the baseline in {home.file}.')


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
    say_read(lab)
    say(*(f"Warning: {sentence}" for sentence in other_cautions(found)))
    demonstration = " (a demonstration, on the samples)" if lab.collection.is_demonstration else ""
    say(f"Verdict: {verdict.word}{demonstration}. {measured_against(found)}")
    for part in parts(found):
        say(f"{part.asked} {part.answer}.", *(f"  {line}" for line in part.lines))
    say(f"Next step: {verdict.next_step}")
    if found.trial.is_baseline and verdict.word is not Outcome.CONTINUE:
        say("To pin it, run: tokenizer-lab pin TOKENIZER (a model id, a file or a saved name).")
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
    lab = Lab(workspace=workspace)
    html = lab.report(lab.assess(candidate), Path(candidate).name)
    say_read(lab)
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
    *found, baseline_runs = runs.run_all(
        lab.engine, [*subjects, before], settings, lab.policy.probe_runs
    )
    rows = [
        {"candidate": name, **row}
        for name, subject, each in zip(candidates, subjects, found, strict=True)
        for row in results.rows(each, baseline_runs, results.lossy(lab.engine, subject, before))
    ]
    show(rows, format, ("candidate", "corpus", *PROBE, "finding"), PROBE)
    say_read(lab)
    for name, subject in zip(candidates, subjects, strict=True):
        warn(lab.changed_text(name) + losses(lab.engine, subject), name)
    warn(losses(lab.engine, before, of_baseline=True) + results.cautions(lab.engine, settings))
    say("Token perplexity is not comparable between tokenizers.", PROBE_LIMITS)

"""Commands that lead to a decision."""

import re
import shlex
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tokenizer_lab.analysis.cautions import about_corpora, cautions, losses
from tokenizer_lab.candidates import EQUAL_SHARES
from tokenizer_lab.cli import options as o
from tokenizer_lab.cli.output import Format, say, say_read, show, warn
from tokenizer_lab.cli.recipe_options import RecipeOptions
from tokenizer_lab.corpus.survey import HOLDOUT
from tokenizer_lab.decision import optimiser
from tokenizer_lab.decision.evidence import ReportOptions
from tokenizer_lab.decision.next_step import Action, NextStep, next_step
from tokenizer_lab.decision.size_advice import size_advice
from tokenizer_lab.decision.sweep import STEP_PERCENT, group_of
from tokenizer_lab.decision.sweep import sweep as run_sweep
from tokenizer_lab.decision.trial import trial
from tokenizer_lab.decision.verdict import Outcome
from tokenizer_lab.errors import LabError
from tokenizer_lab.lab import Lab
from tokenizer_lab.metrics.catalogue import METRICS, Metric
from tokenizer_lab.probe import results, runs
from tokenizer_lab.recipe import mix
from tokenizer_lab.runtime.atomic import replacing
from tokenizer_lab.views.common.sentences import MOST_NAMED, PROBE_LIMITS
from tokenizer_lab.views.common.table_columns import PROBE
from tokenizer_lab.views.decide import searches, sizes, verdict_words
from tokenizer_lab.views.decide.next_step_words import step_sentence
from tokenizer_lab.views.decide.policy_tables import gate_rows

Judged = Annotated[
    str,
    Argument(metavar="CANDIDATE", help="A saved name, a tokenizer file or folder, or a model id."),
]


def sweep(
    vary: Annotated[
        str,
        Option(
            metavar="NAME",
            help="The corpus whose share goes from 0 to 100%, or kind:code, or group:Indic.",
        ),
    ],
    given: o.CorpusOptions,
    options: RecipeOptions,
    step: Annotated[float, Option(metavar="PERCENT")] = STEP_PERCENT,
    traffic: o.Traffic = None,
    max_regression: o.MaxRegression = None,
    holdout: o.Holdout = HOLDOUT,
    format: o.OutputFormat = "table",
    scheduler: o.Scheduler = None,
) -> None:
    """Retrain as one corpus's share goes from 0 to 100%, and name the largest that passes."""
    lab = given.lab(holdout, scheduler)
    recipe = options.recipe(lab)
    policy = o.policy(lab, traffic, max_regression)
    group = group_of(lab.engine, vary)
    result = run_sweep(lab.engine, policy, recipe, group, step)
    summary = [
        {
            "share": percent / 100,
            "change": point.change_of(group),
            "worst_corpus": point.worst["corpus"],
            "worst": point.worst["change"],
            "traffic": point.traffic_change,
            "passes": point.passes,
        }
        for percent, point in result.points.items()
    ]
    labels = {"change": "Its change", "worst": "Worst change", "traffic": "Traffic cost"}
    metrics = METRICS | {column: Metric(label, "+.1%", "") for column, label in labels.items()}
    show(summary if format == "table" else result.records(), format, list(summary[0]), metrics)
    say_read(lab)
    warn(result.cautions)
    say(searches.about_sweep(result, vary), *searches.sweep_notes(result, vary, policy))


def optimize(
    given: o.CorpusOptions,
    options: RecipeOptions,
    traffic: o.Traffic = None,
    max_regression: o.MaxRegression = None,
    goal: Annotated[str, Option(help="cost | fairness")] = "cost",
    passes_now: Annotated[
        bool,
        Option(
            "--passes-now",
            help="Accept a mix that passes the gates on the current text, even if it may fail "
            "them with more training text.",
        ),
    ] = False,
    holdout: o.Holdout = HOLDOUT,
    *,
    to: o.Destination,
    scheduler: o.Scheduler = None,
) -> None:
    """Find the cheapest mix within the gates, or the fairest. Exits 1 if no mix passes."""
    lab = given.lab(holdout, scheduler)
    recipe = options.recipe(lab)
    to.check(lab)
    policy = o.policy(lab, traffic, max_regression)
    rounds = optimiser.search(lab.engine, policy, recipe, goal.lower(), hold=not passes_now)
    optimum = _follow(rounds, to.format)
    show(optimum.answer.rows, to.format)
    say_read(lab)
    say(searches.about_optimum(optimum))
    if not optimum.has_answer:
        raise typer.Exit(1)
    warn(cautions(optimum.answer.candidate))
    to.keep(lab, optimum.answer.candidate)
    if traffic or max_regression is not None:
        say(
            "--traffic and --max-regression apply to this search only. Other commands use the "
            "traffic and gates in lab.toml, so set the same values there or on the Verdict page."
        )


def _follow(rounds: Iterator[optimiser.Optimum], format: Format) -> optimiser.Optimum:
    """Prints each round, and returns the last. If it is interrupted, it prints the best so far."""
    best = next(rounds)
    say(searches.about_round(best))
    try:
        for latest in rounds:
            if len(latest.rounds) > len(best.rounds):
                say(searches.about_round(latest))
            best = latest
    except KeyboardInterrupt:
        show(best.answer.rows, format)
        sys.stdout.flush()
        say(searches.about_stopping(best))
        raise
    return best


def size(
    given: o.CorpusOptions,
    options: RecipeOptions,
    traffic: o.Traffic = None,
    holdout: o.Holdout = HOLDOUT,
    format: o.OutputFormat = "table",
) -> None:
    """Recommend a vocabulary size for the model and budget in lab.toml, and for this traffic."""
    lab = given.lab(holdout)
    policy = o.policy(lab, traffic)
    policy = replace(policy, budget=lab.settings.budget)
    candidate = lab.resolver(options.recipe(lab))
    advice = size_advice(trial(policy, candidate, searching=True))
    show([row._asdict() for row in advice.rows], format, list(sizes.COLUMNS), sizes.COLUMNS)
    say_read(lab)
    say(sizes.which_size(advice), *sizes.size_reasons(advice))
    if len(advice.bytes_to_add) > MOST_NAMED:
        rows = sizes.text_to_add_rows(advice, lab.collection)
        say(*("  {}: it has {}, add about {}".format(*row.values()) for row in rows))
    warn(about_corpora(lab.collection, lab.collection.surveys))
    say(f"FLOPs and memory are estimates. {sizes.FLOPS}")


def pin(
    tokenizer: Annotated[
        str, Argument(help='A saved name, a file or folder, a model id, or "equal" to unpin.')
    ],
    name: Annotated[
        str | None,
        Option(help="What verdicts and reports call it. Default: named after its source."),
    ] = None,
    workspace: o.WorkspaceFolder = None,
) -> None:
    """Make a tokenizer the workspace's baseline: usually the one in use today."""
    lab = Lab(workspace=workspace)
    if tokenizer in ("equal", EQUAL_SHARES) and tokenizer not in lab.settings.saved:
        lab.workspace.update(lambda now: replace(now, baseline=None))
        say("The baseline is equal shares again.")
    else:
        warn(lab.resolver(tokenizer).cautions)
        say(f'Pinned "{lab.saver.pin(tokenizer, name)}" as the baseline in {lab.workspace.file}.')


def check(
    candidate: Judged, format: o.OutputFormat = "table", workspace: o.WorkspaceFolder = None
) -> None:
    """Check a candidate or a tokenizer file against lab.toml's gates. Exits 1 unless all pass."""
    lab = Lab(workspace=workspace)
    verdict = lab.verdict(candidate)
    if not verdict.trial.checks:
        raise LabError(f"{lab.workspace.file} has no gates, so there is nothing to check. Add one.")
    checks = verdict.trial.checks
    rows = (
        gate_rows(checks, lab.collection.shown_groups)
        if format == "table"
        else [check.record() for check in checks]
    )
    show(rows, format, list(rows[0]))
    say_read(lab)
    if lab.collection.is_demonstration:
        say("This is a demonstration, on the samples.")
    say(verdict_words.headline(verdict), *(f"  {line}" for line in verdict_words.reasons(verdict)))
    say(verdict_words.measured_against(verdict.trial))
    say(*(f"Advice: {sentence}" for sentence in verdict_words.advice(verdict)))
    step = next_step(verdict)
    say(f"Next step: {step_sentence(step, verdict.trial)}", *_commands_for(step))
    if verdict.outcome is not Outcome.CONTINUE:
        raise typer.Exit(1)


def _commands_for(step: NextStep) -> list[str]:
    if step.action is Action.PIN:
        return ["To pin it, run: tokenizer-lab pin TOKENIZER (a model id, a file or a saved name)."]
    proposal = step.proposal
    if step.action in (Action.USE, Action.LOOSEN) and proposal and proposal.candidate.recipe:
        candidate = proposal.candidate
        arguments = ["--algorithm", proposal.recipe.algorithm, "--vocab-size", str(candidate.size)]
        for name, percent in mix.percentages(candidate.shares).items():
            arguments += ["--mix", f"{name}={percent}"]
        return [
            f"To train it, add your other options to: tokenizer-lab train {shlex.join(arguments)}"
        ]
    return []


def report(
    candidate: Judged,
    out: Annotated[Path | None, Option(metavar="FILE", help="Default: print it.")] = None,
    title: Annotated[str, Option(metavar="TEXT", help="The report's title.")] = "",
    feature: Annotated[
        list[str] | None,
        Option(
            metavar="CORPUS",
            help="A corpus to feature. Repeat it for more. Default: those that gain and lose most.",
        ),
    ] = None,
    sentence: Annotated[
        str, Option(metavar="TEXT", help="A sentence of your own, to show in tokens.")
    ] = "",
    *,
    overwrite: o.Overwrite = False,
    workspace: o.WorkspaceFolder = None,
) -> None:
    """Write one self-contained HTML report for a stakeholder."""
    if out and out.is_dir():
        out /= "report.html"
    if out and not overwrite:
        _check_free_for_a_report(out)
    lab = Lab(workspace=workspace)
    roster = lab.collection.roster(lab.collection.corpora)
    featured = [name for each in feature or () for name in roster.members(each)]
    html = lab.report(candidate, ReportOptions(title, tuple(dict.fromkeys(featured)), sentence))
    say_read(lab)
    if not out:
        print(html)
        return
    with replacing(out) as file:
        file.write(html.encode())
    say(f"Wrote {out}.")


def _check_free_for_a_report(path: Path) -> None:
    if not (path.is_file() and path.stat().st_size):
        return
    with path.open("rb") as file:
        if not re.match(rb"(?s)\s*<!doctype html>.*<title>Tokenizer report: ", file.read(1000)):
            raise LabError(f"{path} is not a report. Choose another file, or add --overwrite.")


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
    overrides = {"steps": steps, "seeds": seeds}
    settings = replace(lab.policy.probe, **{k: v for k, v in overrides.items() if v is not None})
    policy = replace(lab.policy, pinned=lab.resolver(baseline)) if baseline else lab.policy
    comparisons = {name: policy.compare(lab.resolver(name)) for name in candidates}
    runs.run_all(
        [side for each in comparisons.values() for side in each], settings, policy.probe_runs
    )
    rows = [
        {"candidate": name, **row}
        for name, each in comparisons.items()
        for row in results.stored_rows(each, settings, policy.probe_runs)
    ]
    show(rows, format, ("candidate", "corpus", *PROBE, "finding"), PROBE)
    say_read(lab)
    for name, (ours, theirs) in comparisons.items():
        warn([*ours.cautions, *losses(ours), *losses(theirs, of_baseline=True)], name)
    warn(results.cautions(lab.engine, settings))
    say("Token perplexity is not comparable between tokenizers.", PROBE_LIMITS)

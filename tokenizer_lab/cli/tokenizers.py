"""Commands that train, score, audit, compare and export a tokenizer."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tokenizer_lab.analysis import ranking
from tokenizer_lab.analysis.audit import audit as run_audit
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.analysis.losses import losses
from tokenizer_lab.cli import options as o
from tokenizer_lab.cli.output import say, show, warn
from tokenizer_lab.cli.recipe_options import RecipeOptions
from tokenizer_lab.cli.results import check_destinations, keep, say_conventions, say_read
from tokenizer_lab.corpus.survey import HOLDOUT
from tokenizer_lab.engine import equal_shares
from tokenizer_lab.errors import listing, unknown_name
from tokenizer_lab.lab import Lab
from tokenizer_lab.metrics.catalogue import METRICS, Metric
from tokenizer_lab.metrics.table import value
from tokenizer_lab.reading import catalogue
from tokenizer_lab.recipe.algorithms import ALGORITHMS
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.tokenizer import readable
from tokenizer_lab.tokenizer.export_folder import (
    check_apart,
    readme_name,
    write_folder,
)
from tokenizer_lab.views import audit as audit_views
from tokenizer_lab.views.sentences import flag

Baseline = Annotated[
    str | None,
    Option(metavar="TOKENIZER", help='Add the change against this, or against "equal" shares.'),
]


def train(
    given: o.Given,
    options: RecipeOptions,
    holdout: o.Holdout = HOLDOUT,
    baseline: Baseline = None,
    out: o.Out = None,
    overwrite: o.Overwrite = False,
    save: o.Save = None,
    format: o.OutputFormat = "table",
    workspace: o.WorkspaceFolder = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Train a tokenizer and score it on held-out text."""
    lab = given.lab(workspace, holdout, scheduler)
    recipe = options.recipe(lab)
    check_destinations(lab, out, save, overwrite)
    lab.engine.shares(recipe)
    before = equal_shares(recipe) if baseline == "equal" else baseline and lab.subject(baseline)
    rows = lab.engine.rows(recipe, before or None)
    costs = lab.option_costs(recipe)
    keep(lab, recipe, out, save, overwrite)
    show(rows, format)
    say(*costs)
    if not out and recipe.conventions != Recipe(split_rule=recipe.split_rule).conventions:
        say_conventions(recipe)
    warn(cautions(lab.engine, recipe, before or None))
    say_read(lab)


def evaluate(
    tokenizer: o.TokenizerSource,
    given: o.Given,
    baseline: Annotated[
        str | None, Option(metavar="TOKENIZER", help="Add the change against this.")
    ] = None,
    format: o.OutputFormat = "table",
    workspace: o.WorkspaceFolder = None,
) -> None:
    """Score a tokenizer on all of the text given."""
    home = Lab(workspace=workspace)
    subject = home.engine.tokenizer(home.subject(tokenizer))
    before = home.engine.tokenizer(home.subject(baseline)) if baseline else None
    scored = map(catalogue.only_scored, given.parsed() or home.collection.corpora.values())
    lab = Lab(scored, workspace=workspace)
    show(lab.engine.rows(subject, before), format)
    warn([*home.changed_text(tokenizer), *cautions(lab.engine, subject, before)])
    say_read(lab)


def split(
    tokenizer: o.TokenizerSource,
    text: Annotated[str, Argument(help="Put -- before text that starts with a dash.")],
    format: o.OutputFormat = "table",
    workspace: o.WorkspaceFolder = None,
) -> None:
    """Show how a string splits into tokens."""
    lab = Lab(workspace=workspace)
    tokens = readable.split(lab.engine.tokenizer(lab.subject(tokenizer)), text)
    if format == "table":
        tokens = [replace(token, text=readable.visible(token.text)) for token in tokens]
    show([asdict(token) for token in tokens], format, ("id", "text", "start", "end"))
    if lost := [token.text for token in tokens if token.unknown]:
        examples = listing((f"“{text}”" for text in dict.fromkeys(lost)), 3)
        say(
            f"Warning: {len(lost)} of the {len(tokens)} tokens are unknown, which loses {examples}."
        )


def audit(
    tokenizer: o.TokenizerSource,
    given: o.Given,
    format: o.OutputFormat = "table",
    workspace: o.WorkspaceFolder = None,
) -> None:
    """List a vocabulary's doubtful tokens. Give its training text to find unused ones too."""
    lab = Lab(workspace=workspace)
    subject, corpora = lab.subject(tokenizer), given.parsed()
    if corpora:
        subject, lab = lab.engine.tokenizer(subject), Lab(corpora, workspace=workspace)
    found = run_audit(lab.engine, subject, with_text=bool(corpora) or isinstance(subject, Recipe))
    records = found.records()
    if format == "table":
        records = [each | {"text": readable.visible(str(each["text"]))} for each in records]
    show(records, format, ("id", "text", "finding"))
    if found.has_text:
        say_read(lab)
    say(audit_views.summary(found) + ("" if found.has_text else " Give it as CORPUS for that."))
    for finding in filter(found.ids.get, found.ids):
        about = audit_views.FINDINGS[finding]
        option = f" (--{about.option[0].replace('_', '-')})" if about.option else ""
        say(f"{finding}: {about.meaning} {about.cure}{option}")


def compare(
    tokenizers: Annotated[
        list[str],
        Argument(
            metavar="TOKENIZER...", help="Saved names, files, model ids, or algorithms to train."
        ),
    ],
    metric: Annotated[str, Option(help="The column that the table shows.")] = "tokens",
    vocab_size: o.VocabSize = None,
    mix: o.Shares = None,
    format: o.OutputFormat = "table",
    workspace: o.WorkspaceFolder = None,
) -> None:
    """Score several tokenizers on the workspace's held-out text."""
    lab = Lab(workspace=workspace)
    recipe = RecipeOptions(vocab_size=vocab_size, mix=mix).recipe(lab)
    if metric not in METRICS:
        raise unknown_name("metric", metric, METRICS)
    subjects = {
        name: replace(recipe, algorithm=name)
        if name in ALGORITHMS and not Path(name).exists()
        else lab.subject(name)
        for name in tokenizers
    }
    rows = ranking.by_corpus(lab.engine, subjects, lab.policy.baseline(lab.engine, recipe))
    if format == "table":
        wide = {row["corpus"]: {"corpus": row["corpus"]} for row in rows}
        for row in rows:
            found = value(row, metric)
            cell = str(found) if isinstance(found, bool) else METRICS[metric].show(found)
            wide[row["corpus"]][row["tokenizer"]] = cell + flag(row["flattered"])
        headings = {name: Metric(name, "", "") for name in subjects}
        show(list(wide.values()), format, ["corpus", *subjects], headings)
    else:
        show(rows, format)
    for name, subject in subjects.items():
        warn(lab.changed_text(name) + losses(lab.engine, subject), name)
    say_read(lab)


def export_candidate(
    candidate: Annotated[str, Argument(help="A name saved in the workspace.")],
    out: Annotated[Path, Option(metavar="FOLDER")],
    overwrite: o.Overwrite = False,
    workspace: o.WorkspaceFolder = None,
) -> None:
    """Write a saved candidate as a folder that transformers loads."""
    lab = Lab(workspace=workspace)
    if candidate not in lab.settings.tokenizer_names:
        raise unknown_name("candidate", candidate, lab.settings.tokenizer_names)
    check_destinations(lab, out, None, overwrite)
    if not isinstance(recipe := lab.saved(candidate), Recipe):
        check_apart(lab.frozen(candidate).folder, out)
        write_folder(lab.files_of(candidate, readme_name(out)), out, overwrite=overwrite)
        say(f"Wrote {out}.")
        return
    keep(lab, recipe, out, None, overwrite)
    warn(lab.changed_text(candidate) + cautions(lab.engine, recipe), candidate)
    say_read(lab)

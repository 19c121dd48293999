"""Commands that train, score, audit, compare and export a tokenizer."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tokenizer_lab.analysis import ranking
from tokenizer_lab.analysis.audit import audit as run_audit
from tokenizer_lab.analysis.cautions import cautions, losses
from tokenizer_lab.cli import options as o
from tokenizer_lab.cli.output import say, say_conventions, say_read, show, warn
from tokenizer_lab.cli.recipe_options import RecipeOptions
from tokenizer_lab.corpus.survey import HOLDOUT
from tokenizer_lab.errors import listing, unknown_name
from tokenizer_lab.lab import Lab
from tokenizer_lab.metrics.catalogue import METRICS, Metric
from tokenizer_lab.metrics.table import value
from tokenizer_lab.reading import ready_corpora
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.tokenizer import readable
from tokenizer_lab.views.common.sentences import about_retraining, flag
from tokenizer_lab.views.explore import audit_words

Baseline = Annotated[
    str | None,
    Option(
        metavar="TOKENIZER",
        help='Also show the change against this tokenizer, or against "equal" shares.',
    ),
]


def train(
    given: o.CorpusOptions,
    options: RecipeOptions,
    holdout: o.Holdout = HOLDOUT,
    baseline: Baseline = None,
    *,
    to: o.Destination,
    scheduler: o.Scheduler = None,
) -> None:
    """Train a tokenizer and score it on held-out text."""
    lab = given.lab(holdout, scheduler)
    recipe = options.recipe(lab)
    to.check(lab)
    lab.engine.shares(recipe)
    candidate = lab.resolver(recipe)
    resolved_baseline = lab.resolver(baseline, recipe) if baseline else None
    rows = candidate.rows(resolved_baseline)
    costs = lab.option_costs(lab.resolver(recipe))
    to.keep(lab, candidate)
    show(rows, to.format)
    say(*costs)
    if not to.out and recipe.conventions != Recipe(split_rule=recipe.split_rule).conventions:
        say_conventions(recipe)
    warn(cautions(candidate, resolved_baseline))
    say_read(lab)


def evaluate(
    tokenizer: o.TokenizerSource,
    given: o.CorpusOptions,
    baseline: Annotated[
        str | None, Option(metavar="TOKENIZER", help="Also show the change against this tokenizer.")
    ] = None,
    format: o.OutputFormat = "table",
) -> None:
    """Score a tokenizer on all of the text given."""
    home = Lab(workspace=given.workspace)
    candidate = home.resolver(tokenizer)
    resolved_baseline = home.resolver(baseline) if baseline else None
    scored = map(ready_corpora.only_scored, given.parsed() or home.collection.corpora.values())
    lab = Lab(scored, workspace=given.workspace)
    candidate = candidate.scored_on(lab.engine)
    resolved_baseline = resolved_baseline and resolved_baseline.scored_on(lab.engine)
    show(candidate.rows(resolved_baseline), format)
    warn(cautions(candidate, resolved_baseline))
    say_read(lab)


def split(
    tokenizer: o.TokenizerSource,
    text: Annotated[str, Argument(help="Put -- before text that starts with a dash.")],
    format: o.OutputFormat = "table",
    workspace: o.WorkspaceFolder = None,
) -> None:
    """Show how a string splits into tokens."""
    candidate = Lab(workspace=workspace).resolver(tokenizer)
    tokens = readable.split(candidate.tokenizer, text)
    warn(candidate.cautions)
    if format == "table":
        tokens = [replace(token, text=readable.visible(token.text)) for token in tokens]
    show([asdict(token) for token in tokens], format, ("id", "text", "start", "end"))
    if lost := [token.text for token in tokens if token.unknown]:
        examples = listing((f"“{text}”" for text in dict.fromkeys(lost)), 3)
        say(
            f"Warning: {len(lost)} of the {len(tokens)} tokens are unknown, "
            f"so this text is lost: {examples}."
        )


def audit(
    tokenizer: o.TokenizerSource, given: o.CorpusOptions, format: o.OutputFormat = "table"
) -> None:
    """List a vocabulary's doubtful tokens. Give its training text to find unused ones too."""
    lab = Lab(workspace=given.workspace)
    candidate = lab.resolver(tokenizer)
    corpora = given.parsed()
    lab = Lab(corpora, workspace=given.workspace) if corpora else lab
    result = run_audit(
        candidate.scored_on(lab.engine), with_text=bool(corpora or candidate.live_recipe)
    )
    warn(candidate.cautions)
    records = result.records()
    if format == "table":
        records = [each | {"text": readable.visible(str(each["text"]))} for each in records]
    show(records, format, ("id", "text", "finding"))
    if result.has_text:
        say_read(lab)
    hint = "" if result.has_text else " To find unused tokens, give that text as CORPUS."
    say(audit_words.summary(result) + hint)
    for finding in filter(result.doubtful, result.ids):
        about = audit_words.FINDINGS[finding]
        option = f" (--{about.option.replace('_', '-')})" if about.option else ""
        say(f"{finding}: {about.meaning} {about.cure}{option}")


def compare(
    tokenizers: Annotated[
        list[str],
        Argument(
            metavar="TOKENIZER...", help="Saved names, files, model ids, or algorithms to train."
        ),
    ],
    metric: Annotated[str, Option(help="The metric to show for each tokenizer.")] = "tokens",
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
    candidates = {name: lab.resolver(name, recipe) for name in tokenizers}
    comparisons = {name: lab.compare(each) for name, each in candidates.items()}
    rows = ranking.by_corpus(comparisons)
    if format == "table":
        wide = {row["corpus"]: {"corpus": row["corpus"]} for row in rows}
        for row in rows:
            figure = value(row, metric)
            cell = str(figure) if isinstance(figure, bool) else METRICS[metric].show(figure)
            wide[row["corpus"]][row["tokenizer"]] = cell + flag(row["flattered"])
        headings = {name: Metric(name, "", "") for name in candidates}
        show(list(wide.values()), format, ["corpus", *candidates], headings)
    else:
        show(rows, format)
    for name, candidate in candidates.items():
        warn([*candidate.cautions, *losses(candidate)], name)
    say_read(lab)


def export_candidate(
    candidate: Annotated[str, Argument(help="A name saved in the workspace.")],
    out: Annotated[Path, Option(metavar="FOLDER")],
    overwrite: o.Overwrite = False,
    mix_total: o.MixTotal = None,
    workspace: o.WorkspaceFolder = None,
) -> None:
    """Write a saved candidate as a folder that transformers loads."""
    lab = Lab(workspace=workspace)
    resolved = lab.resolver(candidate)
    o.Destination(out, overwrite=overwrite, mix_total=mix_total).keep(lab, resolved)
    warn(resolved.cautions if resolved.files else cautions(resolved), candidate)


def retrain(
    candidate: Annotated[str, Argument(help="A name saved in the workspace.")],
    workspace: o.WorkspaceFolder = None,
) -> None:
    """Retrain a saved candidate on the current text, and store the result under the same name."""
    lab = Lab(workspace=workspace)
    say(about_retraining(candidate, lab.saver.retrain(candidate)))
    say_read(lab)

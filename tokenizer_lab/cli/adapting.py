"""Commands for the tokenizer of a model that exists."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from tokenizer_lab.adapting import steps
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.cli import options as o
from tokenizer_lab.cli.output import say, show, warn
from tokenizer_lab.cli.results import check_destinations, say_read
from tokenizer_lab.corpus.survey import HOLDOUT
from tokenizer_lab.decision.sizing import size_to_shrink_to
from tokenizer_lab.errors import LabError
from tokenizer_lab.lab import Lab
from tokenizer_lab.tokenizer.adapted import Adapted
from tokenizer_lab.tokenizer.export import README, with_readme_as
from tokenizer_lab.tokenizer.export_folder import (
    check_apart,
    readme_name,
    write_folder,
)
from tokenizer_lab.tokenizer.frozen import Frozen
from tokenizer_lab.views import readme, sizes
from tokenizer_lab.views.numbers import amount, percent
from tokenizer_lab.views.text_table import text_table
from tokenizer_lab.workspace import references


@dataclass(frozen=True)
class Destination:
    """Where the tokenizer and its scores go."""

    out: Annotated[Path, Option(metavar="FOLDER", help="Export the adapted tokenizer here.")]
    save: o.Save = None
    overwrite: o.Overwrite = False
    format: o.OutputFormat = "table"


def extend(
    tokenizer: o.TokenizerSource,
    add: Annotated[int, Option(metavar="N", help="How many merges to learn.")],
    to: Destination,
    given: o.Given,
    only_script: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="Such as Telugu. Text in other scripts keeps its ids. Repeats."
        ),
    ] = None,
    holdout: o.Holdout = HOLDOUT,
    workspace: o.WorkspaceFolder = None,
) -> None:
    """Add merges learned from real usage to a byte-level BPE tokenizer, keeping every id."""
    home, usage = Lab(workspace=workspace), given.lab(workspace, holdout)
    base = _base(home, tokenizer, to)
    asked = base, usage.engine, add, only_script or ()
    adapted = steps.extended(*asked)
    change = _finish(home, usage, adapted, to)
    budget, added = home.settings.budget.for_model(base.origin.shape), len(adapted.new_tokens)
    say(
        f"Wrote {to.out}: {added:,} new tokens change held-out usage by {change:+.1%}, for an "
        f"estimated {budget.embedding_mb(added):,.1f} MB "
        f"{sizes.about_width(budget, bool(base.origin.shape))}."
    )
    curve = steps.extension(*asked).held_out_tokens
    for count in sorted({min(int(add * part), len(curve) - 1) for part in (0.5, 1, 2, 4)} - {0}):
        cost = amount(budget.embedding_parameters(count))
        say(f"  {count:,} tokens: {percent(curve[count] / curve[0] - 1)}, for {cost} parameters")


def prune(
    tokenizer: o.TokenizerSource,
    to: Destination,
    given: o.Given,
    vocab_size: Annotated[
        int | None, Option(metavar="N", help="Default: what fits lab.toml's memory limit.")
    ] = None,
    traffic: o.Traffic = None,
    holdout: o.Holdout = HOLDOUT,
    workspace: o.WorkspaceFolder = None,
) -> None:
    """Remove the tokens that these corpora need least from a byte-level BPE tokenizer."""
    home, lab = Lab(workspace=workspace), given.lab(workspace, holdout)
    base = _base(home, tokenizer, to)
    own = home.policy_without_baseline.for_model(base.origin)
    budget = own.budget
    if vocab_size is None:
        vocab_size = size_to_shrink_to(own, base.bpe)
    if vocab_size is None:
        raise LabError(
            "No memory limit in lab.toml tells how far to shrink: there is none, the tokenizer "
            "fits it already, or no size does. Give --vocab-size."
        )
    policy = lab.policy_without_baseline.overridden(o.percentages(traffic or [], "--traffic"), None)
    adapted = steps.pruned(base, lab.engine, policy.traffic_shares(lab.engine), vocab_size)
    change = _finish(home, lab, adapted, to)
    saved = budget.embedding_mb(base.tokenizer.vocab_size - vocab_size)
    say(
        f"Wrote {to.out}: {vocab_size:,} of {base.tokenizer.vocab_size:,} tokens stay, which "
        f"changes the held-out text by {change:+.1%} against {base.name}. That saves an estimated "
        f"{saved:,.1f} MB {sizes.about_width(budget, bool(base.origin.shape))}."
    )


def _base(home: Lab, source: str, to: Destination) -> Frozen:
    """Whatever would be refused is refused here, before the work."""
    base = home.frozen(source)
    check_apart(base.folder, to.out)
    check_destinations(home, to.out, to.save, to.overwrite)
    return base


def _finish(home: Lab, lab: Lab, adapted: Adapted, to: Destination) -> float:
    """Scores, writes and saves it. Returns the change in the tokens of `lab`'s held-out text."""
    engine, pair = lab.engine.serving(), (adapted.tokenizer, adapted.base.tokenizer)
    rows = engine.rows(*pair)
    since_origin = engine.rows(adapted.tokenizer, adapted.base.origin.tokenizer)
    files = readme.adapted_files(adapted, since_origin, readme_name(to.out))
    write_folder(files, to.out, overwrite=to.overwrite)
    if to.save:
        references.add_tokenizer_folder(home.workspace, to.save, with_readme_as(files, README))
        say(f'Saved "{to.save}" in {home.workspace.file}.')
    show(rows, to.format)
    warn([*adapted.cautions, *cautions(engine, adapted.tokenizer)])
    say_read(lab)
    if not lab.uses_workspace:
        _say_other_corpora(home, adapted)
    now, before = (sum(t.tokens for t in engine.scores(each).tallies.values()) for each in pair)
    return now / max(before, 1) - 1


def _say_other_corpora(home: Lab, adapted: Adapted) -> None:
    try:
        rows = home.engine.serving().rows(adapted.tokenizer, adapted.base.tokenizer)
    except LabError as error:
        say(f"Warning: the workspace's corpora were not scored. {error}")
    else:
        say("In the workspace's corpora:", *text_table(rows, ("corpus", "tokens", "change")))

"""Commands for the tokenizer of a model that exists."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tokenizer_lab.adapting import steps
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.candidates import Candidate, Comparison
from tokenizer_lab.cli import options as o
from tokenizer_lab.cli.output import say, say_read, show, warn
from tokenizer_lab.corpus.survey import HOLDOUT
from tokenizer_lab.decision.sizing import size_to_shrink_to
from tokenizer_lab.errors import LabError
from tokenizer_lab.lab import Lab
from tokenizer_lab.probe import runs
from tokenizer_lab.reading import glossaries
from tokenizer_lab.tokenizer.exporting.export_folder import check_not_into_base
from tokenizer_lab.views.common.numbers import amount, percent
from tokenizer_lab.views.common.sentences import more_or_fewer
from tokenizer_lab.views.common.text_table import text_table
from tokenizer_lab.views.decide import sizes
from tokenizer_lab.views.ship.resize_words import RESIZED, about_resizing

Folder = Annotated[Path, Option(metavar="FOLDER", help="Export the adapted tokenizer here.")]


@dataclass(frozen=True)
class Export(o.Destination):
    """A destination whose folder must be given."""

    out: Folder = field()  # Drops the default.


def extend(
    tokenizer: o.TokenizerSource,
    to: Export,
    given: o.CorpusOptions,
    add: Annotated[int, Option(metavar="N", help="How many tokens to learn from the corpora.")] = 0,
    tokens: Annotated[
        Path | None,
        Option(metavar="FILE", help="Terms, language codes or markers to add, one a line."),
    ] = None,
    only_script: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Learn tokens only for this script, such as Telugu. Text in other scripts keeps "
            "its ids. Repeat it for more.",
        ),
    ] = None,
    holdout: o.Holdout = HOLDOUT,
) -> None:
    """Extend a model's tokenizer with tokens that you list or that it learns. Old ids stay."""
    if not (add or tokens):
        raise LabError(
            "Say what to add: --add N learns N tokens, and --tokens FILE adds those in the file."
        )
    names = glossaries.read(tokens) if tokens else ()
    home = Lab(workspace=given.workspace)
    usage = given.lab(holdout)
    base = _base(home, tokenizer, to)
    arguments = base, usage.engine, add, only_script or ()
    adapted = steps.extended(*arguments, names)
    change = _finish(home, usage, adapted, base, to)
    shape = base.model.shape
    budget = home.settings.budget.for_model(shape)
    added = adapted.size - base.tokenizer.vocab_size
    say(
        f"With {added:,} new slots, the held-out text needs {more_or_fewer(change, digits=True)}. "
        "The slots take an "
        f"estimated {budget.embedding_mb(added):,.1f} MB "
        f"{sizes.about_width(budget, bool(shape))}."
    )
    for count, saving in steps.savings(*arguments).items():
        cost = amount(budget.embedding_parameters(count))
        say(f"  {count:,} slots: {percent(-saving)}, for {cost} parameters")


def prune(
    tokenizer: o.TokenizerSource,
    to: Export,
    given: o.CorpusOptions,
    vocab_size: Annotated[
        int | None, Option(metavar="N", help="Default: what fits lab.toml's memory limit.")
    ] = None,
    traffic: o.Traffic = None,
    holdout: o.Holdout = HOLDOUT,
) -> None:
    """Remove the tokens that these corpora need least from a model's tokenizer."""
    home = Lab(workspace=given.workspace)
    lab = given.lab(holdout)
    base = _base(home, tokenizer, to)
    shape = base.model.shape
    model_policy = home.policy.for_model(shape)
    budget = model_policy.budget
    vocab_size = size_to_shrink_to(model_policy, base) if vocab_size is None else vocab_size
    if vocab_size is None:
        raise LabError(
            "Give --vocab-size to say how far to shrink. The lab chooses the size only if lab.toml "
            "has a memory limit, the model's size is known, and the tokenizer is over the limit "
            "but can be shrunk to fit."
        )
    policy = o.policy(lab, traffic)
    adapted = steps.pruned(base, lab.engine, policy.traffic_shares(lab.engine), vocab_size)
    change = _finish(home, lab, adapted, base, to)
    saved = budget.embedding_mb(base.tokenizer.vocab_size - vocab_size)
    say(
        f"Keeping {vocab_size:,} of {base.tokenizer.vocab_size:,} slots saves an estimated "
        f"{saved:,.1f} MB {sizes.about_width(budget, bool(shape))} and {budget.weight_bits:g} "
        f"bits a weight. Compared with {base.name}, the held-out text needs "
        f"{more_or_fewer(change, digits=True)}."
    )


def resize(
    model: Annotated[
        str, Argument(metavar="MODEL", help="A model's folder, or its id on the Hub.")
    ],
    tokenizer: o.TokenizerSource,
    out: Annotated[Path, Option(metavar="FOLDER", help="Write the model here.")],
    given: o.CorpusOptions,
    pad_to: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            max=65_536,
            help="Pad the embedding rows to a multiple of this. Default: the model's own multiple, "
            "up to 128.",
        ),
    ] = None,
    format: o.OutputFormat = "table",
) -> None:
    """Write a model with its new tokenizer, ready for from_pretrained. Needs PyTorch."""
    if not runs.is_installed():
        raise LabError(
            "resize needs PyTorch. In a clone, with the lab's environment active, run "
            'pip install ".[probe]", which installs it.'
        )
    from tokenizer_lab.adapting import resizing

    home = Lab(workspace=given.workspace)
    lab = given.lab()
    candidate = home.resolver(tokenizer).scored_on(lab.engine)
    if lab.uses_workspace and (adapted_on := resizing.corpora_adapted_on(candidate)):
        candidate = candidate.scored_on(lab.engine.only(adapted_on))
    resized = resizing.resize(home.resolver.model_files(model), candidate, out, pad_to)
    show(resized.rows, format, ("corpus", *RESIZED), RESIZED)
    say(f"Wrote {out}.", *about_resizing(resized))


def _base(home: Lab, source: str, to: Export) -> Candidate:
    """The tokenizer to adapt. Whatever would be refused is refused here, before the work."""
    base = home.resolver(source)
    steps.check(base)
    check_not_into_base(base.folder, to.out)
    to.check(home)
    warn(base.cautions)
    return base


def _finish(home: Lab, lab: Lab, adapted: Candidate, base: Candidate, to: Export) -> float:
    """Scores, writes and saves `adapted`. Returns its change in `lab`'s held-out tokens."""
    step = Comparison.of(adapted.scored_on(lab.engine), base)
    rows = step.rows()
    to.keep(lab, step.candidate)
    show(rows, to.format)
    warn(cautions(step.candidate))
    say_read(lab)
    if not lab.uses_workspace:
        _say_other_corpora(home, adapted)
    return steps.tokens_in(step.candidate) / steps.tokens_in(step.baseline) - 1


def _say_other_corpora(home: Lab, adapted: Candidate) -> None:
    try:
        comparison = home.compare(adapted)
        table = text_table(comparison.rows(), ("corpus", "tokens", "change"))
    except LabError as error:
        say(f"Warning: the workspace's corpora were not scored. {error}")
    else:
        say(f"In the workspace's corpora, against {comparison.baseline.name}:", *table)

"""Commands that bring corpora into the workspace."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tokenizer_lab.analysis import cautions
from tokenizer_lab.cli import options as o
from tokenizer_lab.cli.output import say, show, warn
from tokenizer_lab.cli.tokenizers import say_skipped
from tokenizer_lab.corpus import catalogue, ntrex
from tokenizer_lab.corpus.model import Kind
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.errors import LabError, listing, unknown_name
from tokenizer_lab.lab import Lab
from tokenizer_lab.pool import Pool
from tokenizer_lab.views.corpora import COLUMNS, corpus_row
from tokenizer_lab.views.sentences import about_default_size
from tokenizer_lab.workspace import intake
from tokenizer_lab.workspace.store import Workspace


def add(
    options: o.Given,
    kind: Annotated[
        Kind | None, Option(case_sensitive=False, help="Default: guessed from the files.")
    ] = None,
    held_out: Annotated[
        Path | None, Option(metavar="PATH", help="Score on this instead of a part of the corpus.")
    ] = None,
    glossary: Annotated[
        Path | None, Option(metavar="FILE", help="Terms that matter, one a line.")
    ] = None,
    format: o.OutputFormat = "table",
    workspace: o.WorkspaceFolder = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Register local corpora in the workspace without copying them, and count them."""
    given = options.parsed()
    if not given:
        raise LabError("Name a file or folder to add, like: tokenizer-lab add Hindi=hindi.jsonl")
    if (held_out or glossary) and len(given) > 1:
        raise LabError(
            "--held-out and --glossary belong to one corpus. Add the corpora one by one."
        )
    for field, path in (("held_out", held_out), ("glossary", glossary)):
        given = [replace(given[0], **{field: path.absolute()})] if path else given  # type: ignore[arg-type]
    given = [replace(corpus, kind=kind or corpus.kind) for corpus in given]
    home = Workspace.find(workspace)
    with _announcing_default_size(home):
        intake.register(home, given, keep_samples=False, pool=Pool(scheduler))
    lab = Lab(given, workspace=workspace, scheduler=scheduler)
    lab.collection.counts(Splitter())
    rows = [corpus_row(corpus, lab.collection.surveys[corpus.name]) for corpus in given]
    show(rows, format, list(rows[0]), COLUMNS)
    warn(cautions.about_corpora(lab.collection.surveys))
    say_skipped(lab)
    say(f"Added to {home.file}.")


def fetch(
    name: Annotated[str, Argument(help="ntrex, stdlib, or an NTREX language.")],
    languages: Annotated[
        list[str] | None,
        Argument(help='NTREX languages by name or code, or "all". Default: 13 varied ones.'),
    ] = None,
    base_url: Annotated[
        str | None, Option(metavar="URL", help="A mirror of the NTREX repository.")
    ] = None,
    workspace: o.WorkspaceFolder = None,
) -> None:
    """Add real text: NTREX-128 news in many languages, or this Python's standard library."""
    home = Workspace.find(workspace)
    if name.lower() == "stdlib":
        with _announcing_default_size(home):
            added = intake.fetch_standard_library(home, keep_samples=False)
        say(catalogue.STANDARD_LIBRARY_CREDIT)
    else:
        wanted = [part for each in languages or [] for part in each.split(",") if part.strip()]
        if name.lower() not in ("ntrex", "ntrex-128"):
            try:
                wanted.insert(0, ntrex.find(name).name)
            except LabError:
                raise unknown_name(
                    "corpus to fetch", name, ["ntrex", "stdlib", *ntrex.languages()]
                ) from None
        chosen = list(ntrex.languages()) if wanted == ["all"] else wanted or ntrex.USUAL
        with _announcing_default_size(home):
            added = intake.fetch_ntrex(home, chosen, base_url)
        say(ntrex.CREDIT)
    say(f"Added {listing(added)} to {home.file}." if added else "The workspace has them already.")


@contextmanager
def _announcing_default_size(home: Workspace) -> Iterator[None]:
    def default_size() -> int | None:
        with suppress(LabError):
            return Lab(workspace=home.root).engine.default_size
        return None

    before = default_size()
    yield
    if before and (after := default_size()) and after != before:
        say(about_default_size(before, after))

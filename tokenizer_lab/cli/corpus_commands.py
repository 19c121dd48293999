"""Commands that bring corpora into the workspace."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tokenizer_lab.analysis import cautions
from tokenizer_lab.cli import options as o
from tokenizer_lab.cli.output import say, say_read, show, warn
from tokenizer_lab.corpus.joining import Use
from tokenizer_lab.corpus.languages import guessed_kind, script_in
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.downloading import datasets, ntrex
from tokenizer_lab.errors import LabError, listing, unknown_name
from tokenizer_lab.lab import Lab
from tokenizer_lab.reading import ready_corpora
from tokenizer_lab.reading.corpus_model import Corpus, Kind
from tokenizer_lab.runtime.pool import Pool
from tokenizer_lab.views.common.sentences import about_default_size
from tokenizer_lab.views.corpora.corpus_notes import (
    COLUMNS,
    about_all,
    about_bibles,
    about_fetch,
    about_import,
    about_matches,
    corpus_row,
)
from tokenizer_lab.workspace import corpus_table, fetching, intake
from tokenizer_lab.workspace.store import Workspace


def add(
    options: o.CorpusOptions,
    kind: Annotated[
        Kind | None, Option(case_sensitive=False, help="Default: guessed from the files.")
    ] = None,
    held_out: Annotated[
        Path | None,
        Option(metavar="PATH", help="Score on this text instead of a part of the corpus."),
    ] = None,
    glossary: Annotated[
        Path | None, Option(metavar="FILE", help="Terms that matter, one a line.")
    ] = None,
    glossary_column: Annotated[
        str | None, Option(help="The column of a glossary's terms. Default: detected.")
    ] = None,
    append: Annotated[
        bool, Option("--append", help="Add the text to the corpus of that name or language.")
    ] = False,
    is_replacing: Annotated[
        bool, Option("--replace", help="Replace the text of the corpus of that name or language.")
    ] = False,
    table: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="Set groups, full sizes, traffic, kinds and languages from this table.",
        ),
    ] = None,
    format: o.OutputFormat = "table",
    scheduler: o.Scheduler = None,
) -> None:
    """Add local text to the workspace without copying it, as new corpora or to existing ones."""
    home = Workspace.find(options.workspace)
    settings = home.settings()
    if sum([append, is_replacing, bool(options.parallel_as)]) > 1:
        raise LabError("Give only one of --append, --replace and --parallel-as.")
    use: Use | None = "append" if append else "replace" if is_replacing else options.parallel_as
    corpora = options.parsed(() if append or is_replacing else settings.corpora)
    if table and not corpora:
        _import(home, table)
        return
    if not corpora:
        raise LabError("Name a file or folder to add, like: tokenizer-lab add Hindi=hindi.jsonl")
    if glossary_column and not glossary:
        raise LabError(
            "--glossary-column names a column of a glossary. Give the file with --glossary."
        )
    if (held_out or glossary) and len(corpora) > 1:
        raise LabError(
            "--held-out and --glossary belong to one corpus. Add the corpora one by one."
        )
    for field, path in (("held_out", held_out), ("glossary", glossary)):
        corpora = [replace(corpora[0], **{field: path.absolute()})] if path else corpora  # type: ignore[arg-type]
    corpora = [
        replace(c, kind=kind or _guessed_kind(c), glossary_column=glossary_column) for c in corpora
    ]
    corpora = ready_corpora.in_their_own_set(corpora, settings.corpora.values())
    new, matches = intake.plan_addition(corpora, settings, use)
    if (append or is_replacing) and not matches:
        raise unknown_name("corpus", corpora[0].name, settings.corpora)
    if (append or is_replacing) and (kind or held_out or glossary):
        raise LabError(
            "--append and --replace change only a corpus's text. Leave out --kind, --held-out "
            "and --glossary."
        )
    with _announcing_default_size(home):
        new = intake.register(home, new, keep_samples=append or is_replacing, pool=Pool(scheduler))
    say(*about_matches(matches, use))
    if table:
        _import(home, table)
    lab = Lab(workspace=options.workspace, scheduler=scheduler)
    lab.engine = lab.engine.only([corpus.name for corpus in new if corpus.enabled])
    lab.collection.counts(Splitter())
    rows = [corpus_row(lab.collection, n, each) for n, each in lab.collection.surveys.items()]
    show(rows, format, list(rows[0]), COLUMNS)
    warn(cautions.about_corpora(lab.collection, lab.collection.surveys))
    say_read(lab)
    say(f"Added to {home.file}.")


def _guessed_kind(corpus: Corpus) -> Kind:
    if corpus.kind == "code" or corpus.parallel or corpus.language_column:
        return corpus.kind
    return guessed_kind(corpus.name, script_in(corpus))


def _import(home: Workspace, table: Path) -> None:
    say(*about_import(corpus_table.import_table(home, table.read_bytes(), table.name)))


def fetch(
    name: Annotated[
        str,
        Argument(
            help="fineweb, code, hf://datasets/OWNER/NAME/FILE, ntrex or its language, stdlib."
        ),
    ],
    languages: Annotated[
        list[str] | None,
        Argument(
            help='By name or code, for fineweb and ntrex. ntrex also takes "all", and defaults to '
            "13 languages."
        ),
    ] = None,
    megabytes: Annotated[
        float, Option(help="How much text to take for each corpus from the Hub.")
    ] = datasets.MEGABYTES,
    text_column: o.TextColumns = None,
    as_is: o.AsIs = False,
    base_url: Annotated[
        str | None, Option(metavar="URL", help="A mirror of the NTREX repository.")
    ] = None,
    workspace: o.WorkspaceFolder = None,
) -> None:
    """Add real text: web pages or code from the Hub, NTREX-128 news, or Python's own library."""
    home = Workspace.find(workspace)
    wanted = [part for each in languages or [] for part in each.split(",") if part.strip()]
    sources = _sources(name, wanted, tuple(text_column or ()))
    with _announcing_default_size(home):
        if sources:
            say(*(f"Warning: {sentence}" for sentence in about_bibles(sources)))
            fetched = fetching.fetch_datasets(home, sources, megabytes, base_url, as_is=as_is)
            added = list(fetched.notes)
            say(*about_fetch(fetched), *fetched.credits)
        elif name.lower() == "stdlib":
            added = fetching.fetch_standard_library(home, keep_samples=False)
            say(ready_corpora.STANDARD_LIBRARY_CREDIT)
        else:
            news = fetching.fetch_ntrex(home, _ntrex_languages(name, wanted), base_url)
            added = list(news.corpora)
            say(*about_matches(news.matches, news.use), ntrex.CREDIT)
    if not sources:
        say(*about_all(Lab(workspace=workspace).collection.survey(added)))
    say(
        f"Added {listing(added)} to {home.file}."
        if added
        else "The workspace already has this text."
    )


def _sources(name: str, languages: list[str], columns: tuple[str, ...]) -> list[datasets.Dataset]:
    """The datasets on the Hub that `name` stands for. Empty for what comes from elsewhere."""
    if name.lower() in ("fineweb", "fineweb2", "fineweb-2"):
        if not languages:
            raise LabError("Name the languages, like: tokenizer-lab fetch fineweb Hindi English")
        return list(map(datasets.fineweb, languages))
    if name.lower() != "code" and "/" not in name:
        return []
    if languages:
        raise LabError(f'"{languages[0]}" is one argument too many. Fetch one thing at a time.')
    return [datasets.at(name, columns) if "/" in name else datasets.CODE]


def _ntrex_languages(name: str, wanted: list[str]) -> Sequence[str]:
    if name.lower() not in ("ntrex", "ntrex-128"):
        try:
            return [ntrex.find(name).name, *wanted]
        except LabError:
            known = ["fineweb", "code", "ntrex", "stdlib", *ntrex.languages()]
            raise unknown_name("corpus to fetch", name, known) from None
    return ntrex.usable() if wanted == ["all"] else wanted or ntrex.USUAL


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

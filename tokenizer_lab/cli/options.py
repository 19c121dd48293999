"""The arguments that commands share, and what they turn into."""

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tokenizer_lab.cli.output import Format
from tokenizer_lab.corpus import catalogue, files
from tokenizer_lab.corpus.model import Corpus
from tokenizer_lab.corpus.survey import HOLDOUT
from tokenizer_lab.errors import LabError
from tokenizer_lab.lab import Lab

Corpora = Annotated[
    list[str] | None,
    Argument(
        metavar="[CORPUS]...",
        help="[NAME=]PATH of a file or folder. Without any, commands work on the workspace's.",
    ),
]
TokenizerSource = Annotated[
    str,
    Argument(
        metavar="TOKENIZER",
        help="A tokenizer file or folder, a saved name, or a model id or address on the Hub.",
    ),
]
VocabSize = Annotated[
    int | None, Option(help="Special tokens included. Default: to suit the text.")
]
Shares = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=PERCENT",
        help='A corpus, or kind:code. Repeat it; the rest share equally. Or "natural".',
    ),
]
Traffic = Annotated[
    list[str] | None,
    Option(metavar="NAME=PERCENT", help="Share of the bytes to be served. Repeat it."),
]
MaxRegression = Annotated[
    float | None, Option(metavar="PERCENT", help="Limit on each corpus's change. Default: 5.")
]
Holdout = Annotated[float, Option(metavar="FRACTION", help="0 trains and scores on everything.")]
Parallel = Annotated[
    Path | None, Option(metavar="FOLDER", help="Line-by-line translations, as .txt files.")
]
Encoding = Annotated[str | None, Option(help="Such as utf-8 or cp1252. Default: detected.")]
TextColumn = Annotated[str | None, Option(help="For tables and records. Default: the evident one.")]
LanguageColumn = Annotated[str | None, Option(help="Makes a corpus of each value in this column.")]
Out = Annotated[Path | None, Option(metavar="FOLDER", help="Export the tokenizer here.")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Let --out replace files that the lab did not write.")
]
Save = Annotated[
    str | None, Option(metavar="NAME", help="Save it as a candidate in the workspace.")
]
OutputFormat = Annotated[Format, Option("--format", case_sensitive=False)]
WorkspaceFolder = Annotated[
    Path | None, Option(metavar="FOLDER", help="Where lab.toml and the cache are.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Count and sweep on this Dask cluster.")
]


@dataclass(frozen=True)
class Given:
    """The corpora as the command line gives them."""

    corpora: Corpora = None
    parallel: Parallel = None
    encoding: Encoding = None
    text_column: TextColumn = None
    language_column: LanguageColumn = None

    def parsed(self) -> list[Corpus] | None:
        found = [corpus for argument in self.corpora or [] for corpus in self._parsed(argument)]
        if self.parallel:
            found = catalogue.with_parallel_folder(found, self.parallel.absolute())
        return found or None

    def lab(
        self, workspace: Path | None, holdout: float = HOLDOUT, scheduler: str | None = None
    ) -> Lab:
        return Lab(self.parsed(), workspace=workspace, holdout=holdout, scheduler=scheduler)

    def _parsed(self, argument: str) -> list[Corpus]:
        name, equals, rest = argument.partition("=")
        is_named = bool(equals) and not Path(argument).exists()
        if not (rest if is_named else argument):
            raise LabError(f'"{argument}" gives no path. Write NAME=PATH, or just PATH.')
        path = Path(rest if is_named else argument).expanduser().absolute()
        whole_name = path.resolve().name + (".folder" if path.is_dir() else "")
        corpus = Corpus(
            name.strip() if is_named else catalogue.default_name(whole_name),
            path,
            kind=catalogue.guess_kind(path),
            encoding=self.encoding,
            text_column=self.text_column,
        )
        if corpus.name.lower() == "code":
            corpus = replace(corpus, kind="code")
        is_table = corpus.kind != "code" and files.suffix(path.name) != ".txt"
        return (
            catalogue.by_language(corpus, self.language_column)
            if self.language_column and is_table
            else [corpus]
        )


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, with each parameter that is a dataclass spread into an option a field."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}

    @functools.wraps(command, assigned=("__name__", "__doc__"))
    def spread(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
        command(**given)

    spread_out = [
        each.replace(kind=each.KEYWORD_ONLY)
        for p in own
        for each in (
            inspect.signature(p.annotation).parameters.values() if p.name in groups else [p]
        )
    ]
    spread.__signature__ = inspect.Signature(spread_out)  # type: ignore[attr-defined]
    spread.__annotations__ = {each.name: each.annotation for each in spread_out}
    return spread


def percentages(pairs: Sequence[str], option: str) -> dict[str, float]:
    given: dict[str, float] = {}
    for pair in pairs:
        name, _, number = (part.strip() for part in pair.rpartition("="))
        try:
            percent = float(number.removesuffix("%").replace(",", "."))
        except ValueError:
            percent = math.nan
        if not name or not math.isfinite(percent):
            raise LabError(
                f'{option} "{pair}" is not NAME=PERCENT. Write it like {option} code=30.'
            )
        if name in given:
            raise LabError(f'{option} names "{name}" twice. Give it once.')
        given[name] = percent
    return given

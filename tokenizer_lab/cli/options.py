"""The arguments that commands share, and what they turn into."""

import functools
import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from tokenizer_lab.candidates import Candidate
from tokenizer_lab.cli.output import Format, say, say_conventions
from tokenizer_lab.corpus import joining
from tokenizer_lab.corpus.survey import HOLDOUT
from tokenizer_lab.decision.policy import Policy, preset_traffic
from tokenizer_lab.errors import LabError
from tokenizer_lab.lab import Lab
from tokenizer_lab.reading import files, ready_corpora
from tokenizer_lab.reading.corpus_model import Corpus
from tokenizer_lab.recipe import OPTIONS
from tokenizer_lab.recipe.mix import PRESETS, Mix
from tokenizer_lab.runtime.atomic import expanded, real_path
from tokenizer_lab.tokenizer.exporting.export_folder import SET_ASIDE, check_folder
from tokenizer_lab.views.common.recipe_words import about_consumers
from tokenizer_lab.views.corpora.corpus_notes import about_matches
from tokenizer_lab.workspace import edits
from tokenizer_lab.workspace.settings import total_bytes

Corpora = Annotated[
    list[str] | None,
    Argument(
        metavar="[CORPUS]...",
        help="[NAME=]PATH of a file or folder. Default: the workspace's corpora.",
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
        help="The share of a corpus (Hindi=20), a kind (kind:code=30) or a group (group:Indic=40). "
        "Repeat it for more; corpora that you don't name share the rest equally. Or give one of "
        "equal, natural and temperature:0.3.",
    ),
]
Traffic = Annotated[
    list[str] | None,
    Option(metavar="NAME=PERCENT", help="Share of the bytes to be served, written as for --mix."),
]
MaxRegression = Annotated[
    float | None,
    Option(metavar="PERCENT", help="Limit on each corpus's rise in tokens. Default: 5."),
]
Holdout = Annotated[
    float,
    Option(
        metavar="FRACTION",
        help="The part of each corpus to hold out for scoring. 0 trains and scores on everything.",
    ),
]
Parallel = Annotated[
    Path | None, Option(metavar="FOLDER", help="Line-by-line translations, one file per language.")
]
ParallelAs = Annotated[
    joining.SetUse | None,
    Option(help="How to use a parallel set in a language that the workspace already has."),
]
Encoding = Annotated[str | None, Option(help="Such as utf-8 or cp1252. Default: detected.")]
EncodingErrors = Annotated[
    Literal["strict", "replace"],
    Option(help="With replace, damaged bytes are replaced and reading goes on."),
]
TextColumns = Annotated[
    list[str] | None,
    Option(help="The column with the text. Repeat it to join several. Default: detected."),
]
LanguageColumn = Annotated[str | None, Option(help="Makes a corpus of each value in this column.")]
AsIs = Annotated[
    bool,
    Option("--as-is", help="Accept text even if it looks like tags, counts or garbled characters."),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Let --out replace files that the lab did not write.")
]
Save = Annotated[
    str | None, Option(metavar="NAME", help="Store the tokenizer in the workspace under this name.")
]
MixTotal = Annotated[
    str | None,
    Option(
        metavar="SIZE", help="Total text that mix.csv divides among the corpora. Default: 10 GB."
    ),
]
OutputFormat = Annotated[Format, Option("--format", case_sensitive=False)]
WorkspaceFolder = Annotated[
    Path | None, Option(metavar="FOLDER", help="Where lab.toml and the cache are.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Count and sweep on this Dask cluster.")
]


# Options that few people need. They stand last in `--help`.
RARE = {*OPTIONS, "split_rule", "special_token", "role", "holdout", "scheduler", "overwrite"}
RARE |= {
    "encoding",
    "encoding_errors",
    "text_column",
    "language_column",
    "parallel_as",
    "as_is",
    "mix_total",
}
RARE -= {"like"}


@dataclass(frozen=True)
class CorpusOptions:
    """The corpora as the command line gives them, and the workspace."""

    corpora: Corpora = None
    parallel: Parallel = None
    parallel_as: ParallelAs = None
    encoding: Encoding = None
    encoding_errors: EncodingErrors = "strict"
    text_column: TextColumns = None
    language_column: LanguageColumn = None
    as_is: AsIs = False
    workspace: WorkspaceFolder = None

    def parsed(self, taken: Iterable[str] = ()) -> list[Corpus] | None:
        """The corpora given, if any. Those from a language column avoid the names `taken`."""
        named_paths = [_named_path(argument) for argument in self.corpora or []]
        unnamed = [path for name, path in named_paths if name is None]
        names = iter(ready_corpora.default_names([_file_name(path) for path in unnamed]))
        corpora: list[Corpus] = []
        for name, path in named_paths:
            corpus = self._corpus(next(names) if name is None else name, path)
            is_table = corpus.kind != "code" and files.suffix(path.name) != ".txt"
            if self.language_column and is_table:
                used = [*taken, *(each.name for each in corpora)]
                corpora += ready_corpora.by_language(corpus, self.language_column, used)
            else:
                corpora.append(corpus)
        if self.parallel:
            sides = ready_corpora.parallel_set(self.parallel.absolute())
            corpora, matches = joining.with_parallel_set(corpora, sides, self.parallel_as)
            say(*about_matches(matches, "held-out"))
        return [
            replace(corpus, encoding_errors=self._errors, as_is=self.as_is) for corpus in corpora
        ] or None

    def lab(self, holdout: float = HOLDOUT, scheduler: str | None = None) -> Lab:
        return Lab(self.parsed(), workspace=self.workspace, holdout=holdout, scheduler=scheduler)

    @property
    def _errors(self) -> Literal["replace"] | None:
        return None if self.encoding_errors == "strict" else "replace"

    def _corpus(self, name: str, path: Path) -> Corpus:
        by_column = bool(self.text_column or self.language_column)
        return Corpus(
            name,
            path,
            kind="code"
            if name.lower() == "code"
            else ready_corpora.guess_kind(path, by_column=by_column),
            encoding=self.encoding,
            encoding_errors=self._errors,
            text_column=tuple(self.text_column or ()),
        )


@dataclass(frozen=True)
class Destination:
    """Where a tokenizer and its scores go."""

    out: Annotated[Path | None, Option(metavar="FOLDER", help="Export the tokenizer here.")] = None
    save: Save = None
    overwrite: Overwrite = False
    format: OutputFormat = "table"
    mix_total: MixTotal = None

    def check(self, lab: Lab) -> None:
        """Refuses before the work what `keep` would refuse after it."""
        if self.mix_total:
            total_bytes(self.mix_total)
        if self.out:
            check_folder(self.out, overwrite=self.overwrite)
        if self.save:
            edits.check_free(lab.settings, self.save)

    def keep(self, lab: Lab, candidate: Candidate) -> None:
        """Exports the candidate to `out` and saves it as `save`, where those are given."""
        if self.mix_total:
            lab.mix_total_bytes = total_bytes(self.mix_total)
        if self.out:
            for name in lab.write(candidate, self.out, overwrite=self.overwrite):
                say(
                    f"Added {SET_ASIDE} to the name of the existing {name}, because transformers "
                    "would load it in place of the export's own files."
                )
            recipe = candidate.recipe
            say(" ".join([f"Wrote {self.out}.", *(about_consumers(recipe) if recipe else ())]))
            if recipe:
                say_conventions(recipe)
        if self.save:
            lab.saver.save(self.save, candidate)
            say(f'Saved "{self.save}" in {lab.workspace.file}.')


def _named_path(argument: str) -> tuple[str | None, Path]:
    name, equals, rest = argument.partition("=")
    is_named = bool(equals) and not Path(argument).exists()
    if not (rest if is_named else argument):
        raise LabError(f'"{argument}" gives no path. Write NAME=PATH, or just PATH.')
    path = expanded(rest if is_named else argument).absolute()
    real_path(path)
    return name.strip() if is_named else None, path


def _file_name(path: Path) -> str:
    """The name of a file. A folder gets ".txt", so that dropping the suffix keeps its name."""
    return real_path(path).name + (".txt" if path.is_dir() else "")


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, with each dataclass parameter replaced by one option for each of its fields."""
    parameters = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {
        p.name: p.annotation for p in parameters if is_dataclass(p.annotation)
    }

    @functools.wraps(command, assigned=("__name__", "__doc__"))
    def spread(**arguments: Any) -> None:
        for name, group in groups.items():
            arguments[name] = group(
                **{field.name: arguments.pop(field.name) for field in fields(group)}
            )
        command(**arguments)

    spread_out = [
        each.replace(kind=each.KEYWORD_ONLY)
        for p in parameters
        for each in (
            inspect.signature(p.annotation).parameters.values() if p.name in groups else [p]
        )
    ]
    spread_out.sort(key=lambda each: each.name in RARE)
    spread.__signature__ = inspect.Signature(spread_out)  # type: ignore[attr-defined]
    spread.__annotations__ = {each.name: each.annotation for each in spread_out}
    return spread


def mix_in(pairs: Sequence[str], option: str) -> Mix:
    """The percentages that an option gives, or its one preset."""
    match [pair.strip().lower() for pair in pairs]:
        case [preset] if preset.partition(":")[0] in PRESETS and "=" not in preset:
            return preset
    return percentages(pairs, option)


def policy(lab: Lab, traffic: Sequence[str] | None, max_regression: float | None = None) -> Policy:
    """The lab's policy, with what --traffic and --max-regression give."""
    mix = mix_in(traffic or [], "--traffic")
    percents = preset_traffic(lab.collection, mix) if isinstance(mix, str) else mix
    return lab.policy.overridden(percents, max_regression)


def percentages(pairs: Sequence[str], option: str) -> dict[str, float]:
    percents: dict[str, float] = {}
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
        if name in percents:
            raise LabError(f'{option} names "{name}" twice. Give it once.')
        percents[name] = percent
    return percents

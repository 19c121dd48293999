"""A corpus as the user describes it, and the passages that it is read into."""

import hashlib
import uuid
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from enum import StrEnum, auto
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError

Kind = Literal["language", "code", "domain"]
KINDS: tuple[Kind, ...] = ("language", "code", "domain")
NAME_CHARACTERS = 60
NO_LANGUAGE = "(none)"  # The language of a record whose language column is empty.
NOT_LANGUAGES = {NO_LANGUAGE, *"NaN NA N/A n/a null NULL None none und unknown Unknown ? -".split()}


@dataclass(frozen=True)
class AddedText:
    """A further file or folder of a corpus's training text, with its own options for reading."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    path: Path
    encoding: str | None = None
    encoding_errors: Literal["replace"] | None = None
    text_column: str | tuple[str, ...] | None = None
    language_column: str | None = None
    language: str | None = None


@dataclass(frozen=True)
class Corpus:
    """A language, code or a domain: a name, and the file or folder that holds its text.

    `held_out` names text to score on in place of a part of `path`; a corpus without a `path`
    is only scored. Corpora with the same `parallel` label are line-by-line translations of
    each other (their held-out files are, where they have them). `language` picks the records
    of a table whose `language_column` has that value. `docs/workspace.md` describes every field.
    """

    name: str
    path: Path | None = None
    _: KW_ONLY
    id: str = ""  # It never changes. A corpus that has no id uses its name as one.
    kind: Kind = "language"
    language_tag: str | None = None
    group: str | None = None
    full_size: str | int | None = None  # Of the text that this is a sample of, like "5 TB".
    held_out: Path | None = None
    glossary: Path | None = None
    glossary_column: str | None = None
    parallel: str | None = None
    pivot: str | None = None  # The language of its parallel set's pivot, if that was removed.
    encoding: str | None = None
    encoding_errors: Literal["replace"] | None = None
    text_column: str | tuple[str, ...] | None = None  # Several are joined by line ends.
    language_column: str | None = None
    language: str | None = None
    as_is: bool = False  # Whether to accept it even if it is not running text.
    credit: str | None = None
    enabled: bool = True
    added: tuple[AddedText, ...] = ()

    def __post_init__(self) -> None:
        check_name(self.name, "corpus")
        if self.group is not None:
            check_name(self.group, "group")
        if not self.path and (self.added or not self.held_out):
            raise LabError(f'The corpus "{self.name}" has no text. Give it a path.')
        if (self.language is None) != (self.language_column is None):
            raise LabError(
                f'"{self.name}" sets only one of language and language_column. Together they pick '
                "one language's rows from a table, so set both or neither. To say which language "
                "the corpus is in, use language_tag."
            )
        if self.full_size is not None and not self.full_bytes:
            raise LabError(
                f'"{self.full_size}" can\'t be the full size of "{self.name}". Write it like '
                '"5 TB" or "1.5 GB".'
            )
        if self.encoding_errors not in (None, "replace"):
            raise LabError(
                f'Encoding errors can be "replace" or unset, not "{self.encoding_errors}".'
            )
        if not isinstance(self.text_column, str | None):
            several = tuple(dict.fromkeys(self.text_column))
            column = several if len(several) > 1 else ("".join(several) or None)
            object.__setattr__(self, "text_column", column)
        for attribute in ("path", "held_out", "glossary"):
            if value := getattr(self, attribute):
                object.__setattr__(self, attribute, Path(value))
        added = (AddedText(**each) if isinstance(each, Mapping) else each for each in self.added)
        object.__setattr__(self, "added", tuple(added))

    @property
    def full_bytes(self) -> int | None:
        return None if self.full_size is None else limits.size_in_bytes(self.full_size)

    @property
    def text_columns(self) -> tuple[str, ...]:
        columns = self.text_column or ()
        return (columns,) if isinstance(columns, str) else columns

    @property
    def main_text(self) -> AddedText:
        """The corpus's `path`, with the options for reading it."""
        assert self.path
        return AddedText(**{each.name: getattr(self, each.name) for each in fields(AddedText)})

    @property
    def paths(self) -> list[Path]:
        """Every file and folder that it is read from."""
        own = filter(None, (self.path, self.held_out, self.glossary))
        return [*own, *(each.path for each in self.added)]

    def with_text(self, text: AddedText) -> "Corpus":
        """The corpus with this as all of its training text."""
        return replace(self, **vars(text), added=())

    def beside(self, path: Path) -> "Corpus":
        """The corpus to read a held-out file or glossary as, less the main text's options."""
        plain = Corpus(self.name, path, encoding_errors=self.encoding_errors)
        return self if self.path in (None, path) else plain


def new_id(name: str) -> str:
    """An id that no corpus has had. It starts with the name, as corpora train in order of id."""
    return f"{name} #{uuid.uuid4().hex[:6]}"


def check_name(name: str, kind: str) -> None:
    if not name:
        raise LabError(f"Give the {kind} a name.")
    printable = not any(point < 32 or 0xD800 <= point < 0xE000 for point in map(ord, name))
    if not (len(name) <= NAME_CHARACTERS and name == name.strip() and printable):
        raise LabError(
            f"{name[:80]!r} can't name a {kind}. Use 1 to {NAME_CHARACTERS} characters on one "
            "line, with no space at either end."
        )


class Passage(NamedTuple):
    """A piece of text that is held out or trained on as a whole."""

    text: bytes
    rank: int  # The lowest ranks are held out.
    size: int  # What it counts for against a byte cap: the same in every parallel language.
    continues: bool = False  # It follows the passage before without a break.
    language: str | None = None

    @classmethod
    def of(cls, text: bytes, continues: bool = False, language: str | None = None) -> "Passage":
        rank = int.from_bytes(hashlib.blake2b(text, digest_size=8).digest()) >> 1
        return cls(text, rank, len(text), continues, language)


class Skip(StrEnum):
    """Why a record gave no passage."""

    NO_TEXT = auto()
    HALF_A_CHARACTER = auto()


@dataclass
class Notes:
    """What reading found out, shown so that a misread is seen at once."""

    # These six count files: how many had each format, each encoding, each column and so on.
    formats: dict[str, int] = field(default_factory=dict)
    encodings: dict[str, int] = field(default_factory=dict)
    columns: dict[str, int] = field(default_factory=dict)
    text_columns: dict[str, int] = field(default_factory=dict)
    language_columns: dict[str, int] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)  # Other columns that hold words.
    languages: dict[str, int] = field(default_factory=dict)  # Records in each language.
    language_bytes: dict[str, int] = field(default_factory=dict)
    skipped_records: dict[str, int] = field(default_factory=dict)  # By `Skip`.
    replaced_characters: int = 0
    skipped: dict[str, str] = field(default_factory=dict)  # File or folder -> why.

    @staticmethod
    def count(tally: dict[str, int], key: str, number: int = 1) -> None:
        tally[key] = tally.get(key, 0) + number

    def update(self, other: "Notes") -> None:
        self.skipped |= other.skipped
        self.replaced_characters += other.replaced_characters
        for name in vars(self).keys() - {"skipped", "replaced_characters"}:
            for key, number in getattr(other, name).items():
                self.count(getattr(self, name), key, number)

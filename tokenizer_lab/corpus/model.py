"""A corpus as the user describes it, and the passages that it is read into."""

import hashlib
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from tokenizer_lab.errors import LabError

Kind = Literal["language", "code", "domain"]
KINDS: tuple[Kind, ...] = ("language", "code", "domain")
NAME_CHARACTERS = 60


@dataclass(frozen=True)
class Corpus:
    """A language, code or a domain: a name, and the file or folder that holds its text.

    `held_out` names text to score on in place of a part of `path`; a corpus without a `path`
    is only scored. Corpora with the same `parallel` label are line-by-line translations of
    each other (their held-out files are, where they have them). `language` picks the records
    of a table whose `language_column` has that value.
    """

    name: str
    path: Path | None = None
    _: KW_ONLY
    kind: Kind = "language"
    held_out: Path | None = None
    glossary: Path | None = None
    parallel: str | None = None
    encoding: str | None = None
    text_column: str | None = None
    language_column: str | None = None
    language: str | None = None
    credit: str | None = None
    enabled: bool = True

    def __post_init__(self) -> None:
        check_name(self.name, "corpus")
        if not self.path and not self.held_out:
            raise LabError(f'The corpus "{self.name}" has no text. Give it a path.')
        if (self.language is None) != (self.language_column is None):
            raise LabError(f'"{self.name}" needs both language and language_column, or neither.')
        for attribute in ("path", "held_out", "glossary"):
            if value := getattr(self, attribute):
                object.__setattr__(self, attribute, Path(value))

    def beside(self, path: Path) -> "Corpus":
        """How to read a held-out file or glossary: reading options are for the main text only."""
        return self if self.path in (None, path) else Corpus(self.name, path)


def check_name(name: str, kind: str) -> None:
    printable = not any(
        ord(character) < 32 or 0xD800 <= ord(character) < 0xE000 for character in name
    )
    if not (0 < len(name) <= NAME_CHARACTERS and name == name.strip() and printable):
        raise LabError(
            f"{name[:80]!r} can't name a {kind}. Use 1 to {NAME_CHARACTERS} characters on one "
            "line, with no space at either end."
        )


class Passage(NamedTuple):
    """The unit that is held out or trained on."""

    text: bytes
    rank: int  # The lowest ranks are held out.
    size: int  # What it counts for against a byte cap: the same in every parallel language.
    continues: bool = False  # It follows the passage before without a break.
    language: str | None = None

    @classmethod
    def of(cls, text: bytes, continues: bool = False, language: str | None = None) -> "Passage":
        rank = int.from_bytes(hashlib.blake2b(text, digest_size=8).digest()) >> 1
        return cls(text, rank, len(text), continues, language)


@dataclass
class Notes:
    """What reading found out, shown so that a misread is seen at once."""

    encodings: dict[str, int] = field(default_factory=dict)  # Files in each.
    text_columns: dict[str, int] = field(default_factory=dict)
    columns: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # File or folder -> why.

    def update(self, other: "Notes") -> None:
        self.skipped |= other.skipped
        for mine, theirs in zip(self._tallies(), other._tallies(), strict=True):
            for key, count in theirs.items():
                mine[key] = mine.get(key, 0) + count

    def _tallies(self) -> tuple[dict[str, int], ...]:
        return self.encodings, self.text_columns, self.columns

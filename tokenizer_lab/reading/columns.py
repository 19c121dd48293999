"""Chooses which columns hold the text, from a sample of a file's records."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from tokenizer_lab.errors import LabError, listing, unknown_name
from tokenizer_lab.reading.records import Record

TEXT_NAMES = ("text", "content", "body", "document", "sentence", "paragraph", "code")
LANGUAGE_NAMES = ("lang", "language", "lang_code", "language_code", "locale")
TERM_NAMES = tuple(
    "term terms word words phrase keyword glossary text name begriff begriffe fachbegriff wort "
    "terme mot término termo termine термин 术语 用語".split()
)
GLOSSARY_HEADER = (*TERM_NAMES, "definition", "description", "meaning", "translation", "category")
# The longest column is the text, whatever its name, if it has this share of the two longest.
EVIDENT_SHARE = 0.8
LABEL_CHARACTERS = 12
SAMPLE_RECORDS = 200
LOOK_AHEAD_RECORDS = 100_000
_URL = re.compile(r"(https?://\S+)?")  # Or an empty cell.


class AmbiguousColumn(LabError):
    """Several columns hold text, so the user has to choose among `columns`."""

    columns: tuple[str, ...] = ()


def sample_records(
    rows: Iterator[Record], wanted: Sequence[str], most_characters: int
) -> tuple[list[Record], list[Record]]:
    """Returns all the records that were taken from `rows`, and a sample to choose columns by.

    A column can be empty for many rows. So this reads on, within bounds, until each `wanted` column
    has had a value. If none is wanted, it reads on until a column named like text has had one.
    """

    def with_values(records: list[Record]) -> set[str]:
        filled = _filled_columns(records)
        if wanted:
            return {column for column in wanted if _matching(column, filled)}
        return {"text"} if any(map(is_named_like_text, filled - minor)) else set()

    taken = list(islice(rows, SAMPLE_RECORDS))
    # A short column named "code" or "document" holds ids, and is no reason to stop.
    longest = [column for column, _ in characters_by_column(taken).most_common(1)]
    minor = {c for c in _filled_columns(taken) if c not in longest and c.strip().lower() != "text"}
    sample = taken.copy()
    missing = {*(wanted or ["text"])} - with_values(taken)
    characters = 0
    while missing and len(taken) < LOOK_AHEAD_RECORDS and characters < most_characters:
        if not (more := list(islice(rows, SAMPLE_RECORDS))):
            break
        taken += more
        characters += sum(len(text) for record in more for text in record.values())
        if appeared := missing & with_values(more):
            sample = (sample if wanted else []) + more
            missing = missing - appeared
    return taken, sample


def is_named_like_text(column: str) -> bool:
    return column.rpartition(".")[2].strip().lower() in TEXT_NAMES


def language_column(columns: Iterable[str]) -> str | None:
    return next((c for c in columns if c.rpartition(".")[2].lower() in LANGUAGE_NAMES), None)


def find_column(wanted: str, columns: Iterable[str], name: str) -> str:
    columns = list(columns)
    if (column := _matching(wanted, columns)) is None:
        raise LabError(f"In {name}: {unknown_name('column', wanted, columns)}")
    return column


def characters_by_column(sample: list[Record]) -> Counter[str]:
    """The number of characters in each column. Only values that hold a letter count."""
    characters: Counter[str] = Counter()
    for record in sample:
        lettered = {key: len(text) for key, text in record.items() if any(map(str.isalpha, text))}
        characters.update(lettered)
    return characters


def term_column(sample: list[Record], name: str) -> str:
    """A glossary's column of terms: one named like terms, else the first with varied values."""
    columns = list(characters_by_column(sample)) or [evident_text_column(sample, name)]
    named = (c for term in TERM_NAMES for c in columns if c.strip().lower() == term)
    varied = (c for c in columns if 3 * len({row.get(c) for row in sample}) > 2 * len(sample))
    return next((c for c in chain(named, varied) if c.lower() != "id"), columns[0])


def evident_text_column(sample: list[Record], name: str) -> str:
    characters = characters_by_column(sample)
    for column in list(characters):
        if column != "text" and all(_URL.fullmatch(row.get(column, "")) for row in sample):
            del characters[column]
    if not characters:
        raise LabError(f"{name} has no column of text. Check that it is the right file.")
    named = list(filter(is_named_like_text, characters))
    if plain := [column for column in named if column.strip().lower() == "text"]:
        return plain[0]
    longest, longest_size = characters.most_common(1)[0]
    if longest in named and len(named) == 1:
        return longest
    values = {record.get(longest) for record in sample}
    if longest_size <= LABEL_CHARACTERS * len(sample) and 5 * len(values) <= len(sample):
        raise LabError(
            f'{name} has no column of text: "{longest}" holds only short labels. Check that it is '
            "the right file."
        )
    second_size = (characters.most_common(2)[1:] or [("", 0)])[0][1]
    is_far_longest = longest_size >= EVIDENT_SHARE * (longest_size + second_size)
    others_are_labels = second_size <= LABEL_CHARACTERS * len(sample) < longest_size / 2
    if is_far_longest or others_are_labels:
        return longest
    error = AmbiguousColumn(
        f"{name} has text in several columns: {listing(characters)}. "
        "Name one or more with --text-column. To make a corpus of each column, add the file once "
        "for each column."
    )
    error.columns = tuple(dict.fromkeys(chain.from_iterable(sample)))
    raise error


def _filled_columns(records: list[Record]) -> set[str]:
    return {key for record in records for key, text in record.items() if text.strip()}


def _matching(wanted: str, columns: Iterable[str]) -> str | None:
    """The column of this name, in any letter case. "content.text" also finds "content"."""
    columns = list(columns)
    name = wanted.strip().lower()
    spellings = (name, name.replace("content.text", "content"))
    alike = (column for each in spellings for column in columns if column.strip().lower() == each)
    return wanted if wanted in columns else next(alike, None)

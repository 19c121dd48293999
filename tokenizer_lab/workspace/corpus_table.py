"""Sets many corpora's groups, full sizes and traffic from one table."""

import math
import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from tokenizer_lab.corpus import languages
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.errors import LabError, listing, name_key, unknown_name
from tokenizer_lab.reading import ready_corpora
from tokenizer_lab.reading.corpus_model import KINDS, Corpus
from tokenizer_lab.reading.extracting import read_table
from tokenizer_lab.recipe import mix
from tokenizer_lab.recipe.selection import is_several
from tokenizer_lab.runtime.pool import Pool
from tokenizer_lab.workspace import edits
from tokenizer_lab.workspace.settings import Settings
from tokenizer_lab.workspace.store import Workspace

# What each column may be called, the likeliest first.
HEADINGS = {
    "corpus": ("corpus", "name", "language", "subset", "lang", "code"),
    "group": ("group", "family"),
    "full_size": ("full size", "full_size", "utf8_bytes", "size", "bytes"),
    "traffic": ("traffic",),
    "kind": ("kind",),
    "language_tag": ("language_tag", "language tag"),
}
_HEADING = re.compile(r"(?is)(.*?)(?:[\s_,(\[]+(?:in )?(%|percent|[kmgtp]i?b)[)\]]?)?$")
Row = dict[str, str]  # Its cells that are filled, by the keys of `HEADINGS`.


class Imported(NamedTuple):
    """What importing a table did."""

    counts: dict[str, int]  # How many rows gave each column a value.
    matches: dict[str, Corpus]  # By the row's name.
    left_out: list[str]  # Rows that match no corpus in the workspace.
    without_full_size: list[str]


def import_table(
    workspace: Workspace, content: bytes, file_name: str, columns: Container[str] = HEADINGS
) -> Imported:
    """Applies the `columns` as one change. An empty cell changes nothing, except in the traffic."""
    rows = _rows(content, file_name, columns)
    collection = Collection(workspace.settings().all_corpora(), workspace.cache, Pool())
    matches = _matched([name for name in rows if not is_several(name)], collection)
    left_out = [name for name in rows if name not in matches and not is_several(name)]
    if len(left_out) == len(rows):
        raise LabError(f"In {file_name}: {unknown_name('corpus', left_out[0], collection.known)}")
    if unmatched_traffic := [name for name in left_out if _number(rows[name].get("traffic", "0"))]:
        raise LabError(
            f"{file_name} gives traffic to {listing(unmatched_traffic, 4)}, for which the "
            "workspace has no corpus. Add the text, or take that traffic out of the table."
        )
    changes = {corpus.id: _fields(rows[name], name) for name, corpus in matches.items()}
    traffic_cells = {
        matches[name].name if name in matches else name: row["traffic"]
        for name, row in rows.items()
        if "traffic" in row and name not in left_out
    }

    def apply(now: Settings) -> Settings:
        own = {corpus.id: corpus for corpus in now.corpora.values()}
        if samples := [c.name for c in matches.values() if changes[c.id] and c.id not in own]:
            raise LabError(
                f"{file_name} would change {listing(samples, 4)}, but the sample corpora "
                "can't be changed. Add your own text first, or switch the samples off."
            )
        changed = [replace(own[each], **changes[each]) for each in changes if each in own]
        now = edits.change_corpora(now, changed, collection.roster(collection.known))
        if traffic_cells:
            now = replace(now, traffic=_percentages(traffic_cells))
            after = Collection(now.all_corpora(), workspace.cache, Pool())
            spread = after.roster(after.known).spread(now.traffic)
            mix.from_percentages(spread, {*after.corpora, *spread}, "traffic")
        return now

    workspace.update(apply)
    used = [row for name, row in rows.items() if name not in left_out]
    counts = {column: sum(column in row for row in used) for column in HEADINGS}
    trainable = [c for c in workspace.settings().all_corpora() if c.enabled and c.path]
    lacking = [c.name for c in trainable if not c.full_size] if counts["full_size"] else []
    filled = {column: count for column, count in counts.items() if count and column != "corpus"}
    return Imported(filled, matches, left_out, lacking)


def _rows(content: bytes, file_name: str, columns: Container[str]) -> dict[str, Row]:
    """The table's rows by the name in each."""
    known = [heading for headings in HEADINGS.values() for heading in headings]
    rows: dict[str, Row] = {}
    spelled: dict[str, str] = {}
    for record in read_table(content, file_name, known):
        cells = _cells(record)
        name = cells.pop("corpus", "")
        row = {column: cell for column, cell in cells.items() if column in columns}
        if name and row:
            name = spelled.setdefault(name_key(name), ready_corpora.tidy_name(name))
            if rows.setdefault(name, row) != row:
                raise LabError(f'{file_name} has two rows for "{name}" that differ. Keep one.')
    if not rows:
        raise LabError(
            f"{file_name} has nothing to set. It needs a header with the column corpus, and with "
            "at least one of the columns group, full size and traffic."
        )
    return rows


def _cells(record: Mapping[str, str]) -> Row:
    """A record as a `Row`. A heading's unit, as in "Size (GB)", goes to cells that have none."""
    by_heading = {}
    for heading, cell in record.items():
        name, unit = re.findall(_HEADING, heading.strip().lower())[0]
        unit = "%" if unit == "percent" else unit or ""
        value = cell.strip()
        by_heading[name] = f"{value} {unit}".strip() if value[-1:].isdigit() else value
    row = {}
    for column, headings in HEADINGS.items():
        if cell := next((by_heading[each] for each in headings if each in by_heading), ""):
            row[column] = cell
    return row


def _matched(names: Sequence[str], collection: Collection) -> dict[str, Corpus]:
    """Each row's corpus: the one with its name, or else the only unmatched one in its language."""
    by_name = {name_key(name): corpus for name, corpus in collection.known.items()}
    matches = {name: by_name.pop(name_key(name)) for name in names if name_key(name) in by_name}
    for name in [name for name in names if name not in matches]:
        tag = languages.tag_in(name)
        same = [c for c in by_name.values() if tag and collection.language_of(c.name) == tag]
        if len(same) > 1:  # "srp_Cyrl" and "Serbian (Cyrillic)" both begin the script's name.
            same = [c for c in same if str(collection.script_of(c.name))[:3] in name[1:]]
        if len(same) == 1:
            matches[name] = by_name.pop(name_key(same[0].name))
    return matches


def _fields(row: Row, name: str) -> dict[str, Any]:
    fields: dict[str, Any] = {column: cell for column, cell in row.items() if column != "traffic"}
    if "kind" in fields:
        fields["kind"] = fields["kind"].lower()
        if fields["kind"] not in KINDS:
            raise LabError(f'For "{name}": {unknown_name("kind", row["kind"], KINDS)}')
    if "language_tag" in fields:
        fields["language_tag"] = languages.typed_tag(row["language_tag"])
    return fields


def _percentages(cells: Mapping[str, str]) -> dict[str, float]:
    """Bare numbers that add up to 1 are fractions, which is how a workbook stores percentages."""
    numbers = {name: _number(cell) for name, cell in cells.items()}
    total = math.fsum(numbers.values())
    if any("%" in cell for cell in cells.values()) or not 0 < total < 1.005:
        return numbers
    if total < 0.995:
        raise LabError(
            f"The traffic adds up to {total:g}, which could be percent or a fraction. Write % "
            "after the numbers, or in their heading."
        )
    return mix.percentages(numbers)


def _number(cell: str) -> float:
    try:
        return float(cell.removesuffix("%").replace(",", "."))
    except ValueError:
        raise LabError(f'The traffic "{cell}" is not a number. Write it like 12.5%.') from None

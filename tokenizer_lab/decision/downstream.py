"""Users' own results, such as chrF or pass rates, by candidate and corpus."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tokenizer_lab.candidates import EQUAL_SHARES
from tokenizer_lab.errors import LabError, folded, listing, unknown_name
from tokenizer_lab.reading.extracting import read_table

COLUMNS = ("candidate", "corpus", "task", "score", "higher_is_better")
_YES = dict.fromkeys(("true", "yes", "y", "1", "higher"), True)
_ANSWERS = _YES | dict.fromkeys(("false", "no", "n", "0", "lower"), False)


@dataclass(frozen=True)
class Downstream:
    candidate: str
    corpus: str
    task: str
    score: float
    higher_is_better: bool = True

    def __post_init__(self) -> None:
        if not abs(self.score) < 1e100:  # Which "nan" is not, either.
            raise LabError(
                f"The score {self.score} for {self.task} can't be used. Write one like 54.2."
            )

    @property
    def slice(self) -> tuple[str, str, str]:
        """What the score is of: the candidate, the corpus and the task in any letter case."""
        return self.candidate, self.corpus, folded(self.task)


class Slice(NamedTuple):
    """A candidate's score beside the baseline's."""

    corpus: str
    task: str
    score: float | None
    baseline_score: float | None
    gain: float | None  # Positive where the candidate does better.
    change: float | None  # In tokens.


def parse(
    file: bytes, name: str, candidates: Collection[str], corpora: Collection[str]
) -> list[Downstream]:
    rows = [
        {"_".join(key.lower().replace("-", " ").split()): v.strip() for key, v in record.items()}
        for record in read_table(file, name, COLUMNS)
    ]
    found: dict[tuple[str, str, str], Downstream] = {}
    # A workbook can have other sheets beside the scores.
    for number, cells in enumerate((row for row in rows if row.keys() & COLUMNS), 1):
        try:
            result = _result(cells, [*candidates, EQUAL_SHARES], corpora)
            if replace(found.setdefault(result.slice, result), task=result.task) != result:
                raise LabError("It gives another score for the same slice. Keep one.")
        except LabError as error:
            raise LabError(f"Result {number} of {name}: {error}") from None
    if not found:
        raise LabError(f"{name} holds no results. It needs the columns {listing(COLUMNS)}.")
    return list(found.values())


def slices(
    ours: Sequence[Downstream], before: Sequence[Downstream], changes: Mapping[str, float | None]
) -> list[Slice]:
    """A candidate's scores beside the baseline's. Where only the baseline has one, it is None.

    Where one tokenizer has several scores for a slice, the one counts that is hardest to pass.
    """

    def merit(result: Downstream) -> float:
        return result.score if result.higher_is_better else -result.score

    check_directions([*ours, *before])
    worst = {r.slice[1:]: r for r in sorted(ours, key=merit, reverse=True)}
    best = {r.slice[1:]: r for r in sorted(before, key=merit)}
    rows = []
    for key, r in {r.slice[1:]: r for r in (*before, *ours) if ours}.items():
        new = worst.get(key)
        old = best.get(key)
        gain = round(merit(new) - merit(old), 12) if new and old else None
        score, was = (each.score if each else None for each in (new, old))
        rows.append(Slice(r.corpus, r.task, score, was, gain, changes.get(r.corpus)))
    return rows


def check_directions(results: Iterable[Downstream]) -> None:
    first: dict[tuple[str, ...], Downstream] = {}
    for r in results:
        if (other := first.setdefault(r.slice[1:], r)).higher_is_better != r.higher_is_better:
            raise LabError(
                f'The scores of "{other.candidate}" and "{r.candidate}" on {r.task} for {r.corpus} '
                "disagree on higher_is_better. Give both the same."
            )


def _result(
    cells: dict[str, str], candidates: Collection[str], corpora: Collection[str]
) -> Downstream:
    if missing := [column for column in COLUMNS if not cells.get(column)]:
        raise LabError(f"It has no {listing(missing)}. Fill in the columns {listing(COLUMNS)}.")
    if cells["higher_is_better"].lower() not in _ANSWERS:
        raise LabError(f'higher_is_better is "{cells["higher_is_better"]}". Write true or false.')
    return Downstream(
        _matching(cells["candidate"], candidates, "saved candidate"),
        _matching(cells["corpus"], corpora, "corpus"),
        cells["task"],
        _number(cells["score"]),
        _ANSWERS[cells["higher_is_better"].lower()],
    )


def _matching(name: str, known: Collection[str], kind: str) -> str:
    for choice in known:
        if folded(choice) == folded(name):
            return choice
    raise unknown_name(kind, name, known)


def _number(cell: str) -> float:
    whole, comma, fraction = cell.removesuffix("%").strip().replace("−", "-").partition(",")
    if comma and len(fraction) == 3 and whole.lstrip("-+") != "0":
        raise LabError(f'The score "{cell}" could be thousands or decimals. Write it with a point.')
    try:
        number = float(f"{whole}.{fraction}" if comma else whole)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise LabError(f'The score "{cell}" is not a number. Write one, like 54.2.')
    return number

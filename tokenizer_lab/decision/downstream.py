"""Users' own results, such as chrF or pass rates, by candidate and corpus."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tokenizer_lab.candidates import EQUAL_SHARES
from tokenizer_lab.errors import LabError, listing, name_key, unknown_name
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
        if not abs(self.score) < 1e100:  # Written this way so that NaN is refused too.
            raise LabError(
                f"The score {self.score} for {self.task} can't be used. Write a number like 54.2."
            )

    @property
    def slice(self) -> tuple[str, str, str]:
        """What the score is of: the candidate, the corpus and the task in any letter case."""
        return self.candidate, self.corpus, name_key(self.task)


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
        {
            "_".join(key.lower().replace("-", " ").split()): cell.strip()
            for key, cell in record.items()
        }
        for record in read_table(file, name, COLUMNS)
    ]
    results: dict[tuple[str, str, str], Downstream] = {}
    # A workbook can have other sheets beside the scores.
    for number, cells in enumerate((row for row in rows if row.keys() & COLUMNS), 1):
        try:
            result = _result(cells, [*candidates, EQUAL_SHARES], corpora)
            first = results.setdefault(result.slice, result)
            if replace(first, task=result.task) != result:
                raise LabError(
                    "An earlier result gives another score for the same candidate, corpus and "
                    "task. Keep only one of the two."
                )
        except LabError as error:
            raise LabError(f"Result {number} of {name}: {error}") from None
    if not results:
        raise LabError(f"{name} holds no results. It needs the columns {listing(COLUMNS)}.")
    return list(results.values())


def slices(
    ours: Sequence[Downstream], before: Sequence[Downstream], changes: Mapping[str, float | None]
) -> list[Slice]:
    """A candidate's scores beside the baseline's. A score that either side lacks is None.

    Where a slice has several scores, the candidate's worst and the baseline's best are used.
    """

    def merit(result: Downstream) -> float:
        return result.score if result.higher_is_better else -result.score

    check_directions([*ours, *before])
    worst = {result.slice[1:]: result for result in sorted(ours, key=merit, reverse=True)}
    best = {result.slice[1:]: result for result in sorted(before, key=merit)}
    rows = []
    of_either = {result.slice[1:]: result for result in (*before, *ours)} if ours else {}
    for key, result in of_either.items():
        new = worst.get(key)
        old = best.get(key)
        gain = round(merit(new) - merit(old), 12) if new and old else None
        score, baseline_score = (each.score if each else None for each in (new, old))
        change = changes.get(result.corpus)
        rows.append(Slice(result.corpus, result.task, score, baseline_score, gain, change))
    return rows


def check_directions(results: Iterable[Downstream]) -> None:
    first: dict[tuple[str, ...], Downstream] = {}
    for result in results:
        other = first.setdefault(result.slice[1:], result)
        if other.higher_is_better != result.higher_is_better:
            raise LabError(
                f'The scores of "{other.candidate}" and "{result.candidate}" on {result.task} for '
                f"{result.corpus} disagree on higher_is_better. Give both the same value."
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
        if name_key(choice) == name_key(name):
            return choice
    raise unknown_name(kind, name, known)


def _number(cell: str) -> float:
    whole, comma, fraction = cell.removesuffix("%").strip().replace("−", "-").partition(",")
    if comma and len(fraction) == 3 and whole.lstrip("-+") != "0":
        raise LabError(
            f'The comma in the score "{cell}" could mark thousands or decimals. Write decimals '
            "with a point, and thousands without a comma."
        )
    try:
        number = float(f"{whole}.{fraction}" if comma else whole)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise LabError(f'The score "{cell}" is not a number. Write one, like 54.2.')
    return number

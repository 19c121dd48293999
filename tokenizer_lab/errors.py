"""The one error type for what a user can fix."""

import difflib
import unicodedata
from collections.abc import Iterable
from itertools import chain, count


class LabError(Exception):
    """Bad input. The message names the cause and the remedy, on one line."""


class BaselineError(LabError):
    """The pinned baseline can't be loaded."""


def listing(names: Iterable[str], most: int = 12) -> str:
    """["a", "b", "c"] -> "a, b and c". A long list ends in "and 5 more"."""
    shown = list(names)
    if len(shown) > most:
        shown[most:] = [f"{len(shown) - most} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def numbered(name: str, taken: Iterable[str]) -> str:
    """ "a" -> "a", else "a 2", "a 3", ... Letter case makes no difference."""
    used = set(map(str.casefold, taken))
    choices = chain([name], (f"{name} {number}" for number in count(2)))
    return next(each for each in choices if each.casefold() not in used)


def name_key(name: str) -> str:
    """Equal for names that differ only in case, or in how their letters are encoded."""
    return unicodedata.normalize("NFKC", name).casefold()


def unknown_name(kind: str, name: str, known: Iterable[str]) -> LabError:
    known = list(known)
    by_lower_case = {choice.lower(): choice for choice in known}
    close = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    if close:
        remedy = f'Did you mean "{by_lower_case[close[0]]}"?'
    else:
        remedy = f"Choose from {listing(known)}." if known else "There is none yet."
    return LabError(f'No {kind} is named "{name}". {remedy}')


def is_failure(error: BaseException) -> bool:
    """Whether it is an error rather than a request to stop. Rust's panics count as errors."""
    return isinstance(error, Exception) or type(error).__name__ == "PanicException"


def first_line(error: BaseException) -> str:
    """A library's own account of a failure, short enough to quote."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:160].rstrip(".")

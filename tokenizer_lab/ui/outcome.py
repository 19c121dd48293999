"""What adding corpora came to."""

from collections.abc import Sequence
from typing import NamedTuple


class Outcome(NamedTuple):
    added: Sequence[str]
    problems: Sequence[str] = ()  # One for each file that was refused.
    notes: Sequence[str] = ()
    added_files: Sequence[str] = ()

"""A selection names corpora: one by its name, "kind:code" or "group:Indic"."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from tokenizer_lab.errors import LabError, listing, name_key
from tokenizer_lab.recipe.mix import ROUNDING_PERCENT

KIND = "kind:"
GROUP = "group:"


def is_several(selection: str) -> bool:
    """Whether it is a kind or a group."""
    return selection.lower().startswith((KIND, GROUP))


def label_in(selection: str) -> str:
    """ "group:Indic" -> "Indic". Empty for a corpus's name."""
    return selection.partition(":")[2].strip() if is_several(selection) else ""


def as_removed(name: str) -> str:
    """What gates, traffic and recipes call a corpus once it is removed."""
    return f"{name[:46]} (removed)"


def is_removed(name: str) -> bool:
    return bool(re.search(r" \(removed\)( \d+)?$", name))


@dataclass(frozen=True)
class Roster:
    """The corpora that a selection chooses among."""

    kinds: Mapping[str, str]  # By the corpus's name.
    group_of: Callable[[str], str]  # It may read the text, so it is called only for "group:".

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        members: dict[str, list[str]] = {}
        for name in self.kinds:
            members.setdefault(self.group_of(name), []).append(name)
        return members

    def find(self, selection: str) -> list[str]:
        """The corpora of a kind or a group, if any. Any other selection stands for itself."""
        if selection in self.kinds or not is_several(selection):
            return [selection]
        wanted = name_key(label_in(selection))
        label_of = self._labels(selection)
        return [name for name in self.kinds if name_key(label_of(name)) == wanted]

    def members(self, selection: str) -> list[str]:
        """What `find` gives, but a kind or a group with no corpus is an error."""
        if members := self.find(selection):
            return members
        what, _, wanted = selection.partition(":")
        labels = dict.fromkeys(map(self._labels(selection), self.kinds))
        raise LabError(
            f'No corpus has the {what.lower()} "{wanted.strip()}". '
            f"Choose from {listing(f'{what.lower()}:{label}' for label in labels)}."
        )

    def spread(self, percents: Mapping[str, float]) -> dict[str, float]:
        """{"kind:code": 30, "a": 10} -> {"a": 10, "b": 20}, where a and b are code.

        The smaller selections come first, and count toward the larger ones that hold them.
        """
        named = {
            n: percent for n, percent in percents.items() if n in self.kinds or not is_several(n)
        }
        several = {each: self.members(each) for each in sorted(percents.keys() - named.keys())}
        for selection, members in sorted(several.items(), key=lambda item: len(item[1])):
            rest = [name for name in members if name not in named]
            left = percents[selection] - math.fsum(named[name] for name in members if name in named)
            if left < -1e-6 or (not rest and left > ROUNDING_PERCENT):
                raise LabError(
                    f"{selection} is given {percents[selection]:g}%, but its corpora are given "
                    f"{percents[selection] - left:g}%. Make them agree."
                )
            named |= {name: max(left, 0) / len(rest) for name in rest}
        return named

    def _labels(self, selection: str) -> Callable[[str], str]:
        return self.kinds.__getitem__ if selection.lower().startswith(KIND) else self.group_of

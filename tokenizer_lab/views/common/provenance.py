"""A recipe in full, and as the name of a file."""

import unicodedata
from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from tokenizer_lab.candidates import Candidate
from tokenizer_lab.errors import listing
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.views.common import recipe_words
from tokenizer_lab.views.common.numbers import share
from tokenizer_lab.views.common.sentences import describe

_LISTED = 20


class Provenance(NamedTuple):
    """What a downloaded file says of the tokenizer that it comes from."""

    words: str
    stem: str

    @classmethod
    def of(cls, candidate: Candidate) -> "Provenance":
        """The words and the file stem for a candidate. A hash in both tells any two apart."""
        name = candidate.name
        size = candidate.size
        shares = candidate.shares
        mark = candidate.key[:6]
        named_stem = f"{name[:64]}-{mark}"
        if not (recipe := candidate.recipe):
            return cls(f"{name}: {describe(candidate, size)} ({mark})", named_stem)
        options = "".join(f"; {each}" for each in recipe_words.option_labels(recipe))
        words = f"{recipe.traits.label}, {size:,} slots; {whole_mix(shares)}{options} ({mark})"
        if candidate.files and name:  # A saved tokenizer is known by its name.
            return cls(words, named_stem)
        largest = max(shares, key=shares.__getitem__)
        is_equal = len({round(part, 9) for part in shares.values() if part}) == 1
        lead = "equal" if is_equal else f"{100 * shares[largest]:.0f}-{largest[:24]}"
        return cls(words, f"{recipe.algorithm}-{size}-{lead}-{mark}")

    def file(self, what: str, extension: str) -> str:
        """ "scores", "csv" -> "scores-bpe-4000-70-code-1a2b3c.csv"."""
        plain = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in self.stem)
        return "-".join([what, *plain.lower().split()]) + f".{extension}"


def whole_mix(shares: Mapping[str, float]) -> str:
    """{"a": 0.7, "b": 0.15, "c": 0.15} -> "70% a; 15% each b and c"."""
    ordered = sorted(shares, key=lambda name: -round(shares[name], 9))
    parts = []
    for amount, group in groupby(ordered, lambda name: share(shares[name])):
        names = list(group)
        each = "each " if len(names) > 1 else ""
        parts.append(f"{amount} {each}{listing(names, len(names))}")
    return "; ".join(parts)


def whole_recipe(recipe: Recipe, shares: Mapping[str, float]) -> dict[str, str]:
    """All that the one-line description leaves out, by heading."""
    conventions = recipe.conventions
    parts = {
        "Mix": whole_mix(shares),
        "Conventions": " ".join(recipe_words.about_conventions(recipe)),
        "Split pattern": " then ".join(conventions.split_patterns),
        "Special tokens": listing(conventions.special_tokens, _LISTED),
        "Terms to keep whole": listing(recipe.keep_whole, _LISTED),
    }
    return {heading: text for heading, text in parts.items() if text}

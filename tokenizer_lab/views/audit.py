"""An audit in words, with what cures each finding."""

from collections.abc import Sequence
from functools import partial
from statistics import mean
from typing import NamedTuple

from tokenizer_lab.analysis.audit import LONG_BYTES, Audit, Finding
from tokenizer_lab.analysis.characters import RARE_COUNT
from tokenizer_lab.analysis.option_costs import OptionCost
from tokenizer_lab.errors import listing
from tokenizer_lab.views.columns import Record
from tokenizer_lab.views.conventions import LABELS
from tokenizer_lab.views.numbers import percent
from tokenizer_lab.views.sentences import about_probe


class About(NamedTuple):
    label: str
    meaning: str
    cure: str
    option: str | None = None  # The cure, where it is an option of a recipe.


FINDINGS = {
    Finding.UNREACHABLE: About(
        "unreachable",
        "Encoding their own text never gives them, so a model never learns them.",
        "Train a new vocabulary under the split rule and normaliser that it will run with.",
    ),
    Finding.PARTIAL_CHARACTER: About(
        "parts of characters",
        "They are not whole UTF-8.",
        "The option “Whole characters” removes those that reach into another character. The "
        "rest are steps to one character, which byte-level BPE needs.",
        "whole_characters",
    ),
    Finding.LONG: About(
        f"over {LONG_BYTES} bytes",
        "Such tokens are often a whole phrase, and are seldom seen in training.",
        f"A longest token of {LONG_BYTES} bytes removes them.",
        "max_token_bytes",
    ),
    Finding.RARE_CHARACTER: About(
        "rare characters",
        f"The training text has each {RARE_COUNT} times or fewer, so a model can hardly learn it.",
        "A lower character coverage frees their slots. SentencePiece then spells them in bytes, "
        "and WordPiece loses them.",
        "character_coverage",
    ),
    Finding.UNUSED: About(
        "unused in training",
        "They never occur in the training text. Most are only steps to a longer token.",
        "No option removes them all. More text or a smaller vocabulary leaves fewer.",
    ),
    Finding.ONE_SOURCE: About(
        "from one source",
        "Nearly all their uses are in one passage or one repeated line: boilerplate, or a name.",
        "Remove repeated lines from the text, or lower the share of a small corpus.",
    ),
}


def summary(found: Audit) -> str:
    counts = [f"{len(ids):,} {FINDINGS[each].label}" for each, ids in found.ids.items() if ids]
    told = f"Doubtful tokens: {listing(counts)}." if counts else "No token is doubtful."
    if single := found.characters.slots:
        required = len(found.characters.required)
        told += f" {single:,} slots hold a single character beyond ASCII"
        told += f", {required:,} of them required." if required else "."
    return told if found.has_text else f"{told} Its use in the training text was not audited."


def about_cost(cost: OptionCost, probed: Sequence[Record] = ()) -> str:
    """An option's cost in words. `probed` is the probe of its algorithm against BPE, if it ran."""

    signed = partial(percent, digits=2)

    changes = cost.changes
    ends = dict.fromkeys(pick(changes, key=changes.__getitem__) for pick in (min, max))
    spread = " to ".join(f"{signed(changes[name])} for {name}" for name in ends)
    by = f"by {signed(mean(changes.values()))} on average"
    by += f", from {spread}." if len(ends) > 1 else "."
    if cost.option in LABELS:
        return f"The option “{LABELS[cost.option]}” changes held-out tokens {by}"
    quality = (
        f" In the probe, {about_probe(probed)}" if probed else " That says nothing of quality."
    )
    return f"Against BPE on the same mix, {cost.option} changes held-out tokens {by}{quality}"

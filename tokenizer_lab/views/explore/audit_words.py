"""An audit in words, with what cures each finding."""

from collections.abc import Mapping, Sequence
from functools import partial
from statistics import mean
from typing import NamedTuple

from tokenizer_lab.analysis.audit import LONG_BYTES, Audit, Finding
from tokenizer_lab.analysis.option_costs import OptionCost
from tokenizer_lab.analysis.rare_characters import RARE_COUNT
from tokenizer_lab.errors import listing
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.recipe.split_rules import has_single_digits
from tokenizer_lab.views.common.numbers import percent
from tokenizer_lab.views.common.recipe_words import LABELS
from tokenizer_lab.views.common.sentences import about_probe
from tokenizer_lab.views.common.table_columns import Record


class FindingWords(NamedTuple):
    label: str
    meaning: str
    cure: str
    option: str | None = None  # The cure, where it is an option of a recipe.
    button: str = ""


FINDINGS = {
    Finding.UNREACHABLE: FindingWords(
        "unreachable",
        "The text that they spell is encoded as other tokens, so a model never learns them.",
        "Train a new vocabulary under the split rule and normaliser that it will run with.",
    ),
    Finding.PARTIAL_CHARACTER: FindingWords(
        "that straddle characters",
        "Each of these tokens joins some of one character's bytes to a neighbouring character.",
        "The option “Whole characters” removes them.",
        "whole_characters",
        "Keep characters whole",
    ),
    Finding.LONG: FindingWords(
        f"over {LONG_BYTES} bytes",
        "Such tokens are often a whole phrase, and are seldom seen in training.",
        f"Limiting tokens to {LONG_BYTES} bytes removes them.",
        "max_token_bytes",
        f"Limit tokens to {LONG_BYTES} bytes",
    ),
    Finding.UNEVEN_NUMBER: FindingWords(
        "for three-digit numbers",
        "These numbers are one token each, while the rest of the 1,000 three-digit numbers are "
        "cut. So a model sees similar numbers in different forms, which makes arithmetic harder to "
        "learn.",
        "A split rule with single digits cuts every number alike.",
        "split_rule",
        "Split numbers into single digits",
    ),
    Finding.RARE_CHARACTER: FindingWords(
        "rare characters",
        f"Each occurs at most {RARE_COUNT} times in the training text, too seldom for a model to "
        "learn it.",
        "A lower character coverage frees their slots. SentencePiece then spells them in bytes, "
        "and WordPiece loses them.",
        "character_coverage",
        "Lower the character coverage",
    ),
    Finding.UNUSED: FindingWords(
        "unused in training",
        "They never occur in the training text. Most are only steps to a longer token.",
        "No option removes them all. More text or a smaller vocabulary leaves fewer.",
    ),
    Finding.ONE_SOURCE: FindingWords(
        "mostly from one passage or line",
        "Nearly all their uses are in one passage or one repeated line: boilerplate, or a name.",
        "Remove repeated lines from the text, or lower the share of a small corpus.",
    ),
}


def summary(audit: Audit) -> str:
    doubtful = {finding: audit.doubtful(finding) for finding in audit.ids}
    counts = [f"{len(ids):,} {FINDINGS[each].label}" for each, ids in doubtful.items() if ids]
    text = "No token is doubtful."
    if counts:
        text = f"Some tokens in the vocabulary may waste their slots: {listing(counts)}."
    if audit.harmless:
        text += (
            f" Another {len(audit.harmless):,} tokens hold part of just one character, which is "
            "harmless."
        )
    if single := audit.characters.slots:
        required = len(audit.characters.required)
        text += f" {single:,} slots hold a single character beyond ASCII"
        text += f", {required:,} of them required." if required else "."
    if not audit.has_text:
        text += " The tokens' use in the training text was not audited."
    return text


def applied_cures(recipe: Recipe) -> str:
    """A sentence on the cures that the recipe has already. Empty if it has none."""
    options = [about.option for about in FINDINGS.values() if about.option in recipe.options]
    cures = [f"“{LABELS[option]}”" for option in options if option]
    if has_single_digits(recipe.conventions.patterns):
        cures.append("single digits")
    return f"Already applied: {listing(cures)}." if cures else ""


def about_cure(changes: Mapping[str, float]) -> str:
    return f"That changes the held-out token count {_by_how_much(changes)}"


def _by_how_much(changes: Mapping[str, float]) -> str:
    signed = partial(percent, digits=2)
    ends = dict.fromkeys(pick(changes, key=changes.__getitem__) for pick in (min, max))
    spread = " to ".join(f"{signed(changes[name])} for {name}" for name in ends)
    average = f"by {signed(mean(changes.values()))} on average"
    return f"{average}, ranging from {spread}." if len(ends) > 1 else f"{average}."


def about_cost(cost: OptionCost, probed: Sequence[Record] = ()) -> str:
    """An option's cost in words. `probed` is the probe of its algorithm against BPE, if it ran."""
    by = _by_how_much(cost.changes)
    if cost.option in LABELS:
        return f"The option “{LABELS[cost.option]}” changes the held-out token count {by}"
    quality = (
        f" In the probe, {about_probe(probed)}" if probed else " That says nothing of quality."
    )
    return (
        f"Against BPE on the same mix, {cost.option} changes the held-out token count {by}{quality}"
    )

"""What the algorithm, the split rule and each limit on tokens cost or save in held-out tokens."""

from dataclasses import replace
from typing import NamedTuple

from tokenizer_lab.candidates import Candidate, Comparison
from tokenizer_lab.candidates.candidate import train_all
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.recipe.option_table import OPTION_TABLE
from tokenizer_lab.recipe.split_rules import OFFERED_RULES
from tokenizer_lab.runtime import progress


class OptionCost(NamedTuple):
    option: str  # Or the label of an algorithm, which is held against BPE.
    changes: dict[str, float]  # By corpus, against the same recipe without the option.


def against_bpe(candidate: Candidate) -> Comparison | None:
    """The candidate against BPE of its size on its mix. None for BPE, or without a recipe."""
    recipe = candidate.live_recipe
    if not recipe or recipe.as_bpe() is recipe:
        return None
    plain = Candidate(candidate.engine, recipe.as_bpe().at_size(candidate.size), "BPE")
    return Comparison(candidate, plain)


def option_costs(candidate: Candidate) -> list[OptionCost]:
    if not (recipe := candidate.live_recipe):
        return []
    recipe = recipe.at_size(candidate.size)  # The default size can depend on an option.
    others = {
        option: Candidate(candidate.engine, replace(recipe, **{option: getattr(Recipe, option)}))
        for option in recipe.options
        if OPTION_TABLE[option].changes_tokens
    }
    if plain := against_bpe(candidate):
        others[recipe.traits.label] = plain.baseline
    return [
        OptionCost(option, changes_against(candidate, other)) for option, other in others.items()
    ]


def changes_against(candidate: Candidate, other: Candidate) -> dict[str, float]:
    return {row["corpus"]: row["change"] or 0.0 for row in candidate.rows(other)}


def under_each_rule(candidate: Candidate) -> dict[str, Comparison]:
    """The recipe under each split rule, against its own rule. BPE stands in for Unigram."""
    assert candidate.live_recipe
    recipe = candidate.live_recipe.at_size(candidate.size)
    if not recipe.traits.learns_from_counts:
        recipe = recipe.as_bpe()
    own = Candidate(candidate.engine, recipe)
    others = {
        rule: Candidate(candidate.engine, replace(recipe, split_rule=rule, split_pattern=None))
        for rule in OFFERED_RULES
    }
    for done, (rule, other) in enumerate(others.items()):
        with progress.step(done, len(others), f"Retraining under the rule {rule}"):
            train_all([own, other], "Retraining")
    return {rule: Comparison(other, own) for rule, other in others.items()}

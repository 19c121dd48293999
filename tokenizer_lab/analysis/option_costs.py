"""What each option that restricts or adds merges costs, or saves, in held-out tokens."""

from dataclasses import replace
from typing import NamedTuple

from tokenizer_lab.candidates import Candidate
from tokenizer_lab.engine import Engine
from tokenizer_lab.recipe import Recipe

CHANGE_MERGES = ("max_token_bytes", "whole_characters", "keep_whole")
SUPERWORDS = "superwords"  # Not an option, but held against plain BPE in the same way.


class OptionCost(NamedTuple):
    option: str
    changes: dict[str, float]  # By corpus, against the same recipe without the option.


def option_costs(engine: Engine, recipe: Recipe) -> list[OptionCost]:
    def cost(option: str, without: Recipe) -> OptionCost:
        rows = Candidate(engine, recipe).rows(Candidate(engine, without))
        return OptionCost(option, {row["corpus"]: row["change"] or 0.0 for row in rows})

    recipe = recipe.at_size(engine.size_of(recipe))  # The default size can depend on an option.
    options = [option for option in CHANGE_MERGES if option in recipe.options]
    withouts = {option: replace(recipe, **{option: getattr(Recipe, option)}) for option in options}
    withouts |= {SUPERWORDS: recipe.as_bpe()} if recipe.traits.crosses_words else {}
    return [cost(option, without) for option, without in withouts.items()]

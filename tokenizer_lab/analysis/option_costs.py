"""What each option that restricts or adds merges costs, or saves, in held-out tokens."""

from dataclasses import replace
from typing import NamedTuple

from tokenizer_lab.engine import Engine
from tokenizer_lab.recipe import Recipe

CHANGE_MERGES = ("max_token_bytes", "whole_characters", "keep_whole")


class OptionCost(NamedTuple):
    option: str
    changes: dict[str, float]  # By corpus, against the same recipe without the option.


def option_costs(engine: Engine, recipe: Recipe) -> list[OptionCost]:
    def cost(option: str) -> OptionCost:
        rows = engine.rows(recipe, replace(recipe, **{option: getattr(Recipe, option)}))
        return OptionCost(option, {row["corpus"]: row["change"] or 0.0 for row in rows})

    return [cost(option) for option in CHANGE_MERGES if option in recipe.options]

"""What to train: the recipe, its conventions and its mix."""

from tokenizer_lab.recipe.algorithms import ALGORITHMS
from tokenizer_lab.recipe.conventions import Conventions
from tokenizer_lab.recipe.recipe import OPTIONS, Recipe
from tokenizer_lab.recipe.split_rules import DEFAULT_RULE, SPLIT_RULES

__all__ = ["ALGORITHMS", "DEFAULT_RULE", "OPTIONS", "SPLIT_RULES", "Conventions", "Recipe"]

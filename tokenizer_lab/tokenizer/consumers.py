"""Which conventions tiktoken and llama.cpp can follow."""

from enum import Enum, auto
from typing import NamedTuple

from tokenizer_lab.corpus.patterns import leaves_gaps
from tokenizer_lab.recipe.conventions import Conventions
from tokenizer_lab.recipe.split_rules import SPLIT_RULES


class Obstacle(Enum):
    NORMALISER = auto()
    ADDED_TOKENS = auto()
    SEVERAL_PATTERNS = auto()
    UNMATCHED_TEXT = auto()


class LlamaCpp(NamedTuple):
    pre_tokenizer: str | None
    cuts_marks: bool


def beyond_tiktoken(conventions: Conventions) -> Obstacle | None:
    """Why tiktoken would give other ids, if it would."""
    patterns = conventions.split_patterns
    if conventions.normalize:
        return Obstacle.NORMALISER
    if conventions.added_tokens:
        return Obstacle.ADDED_TOKENS
    if len(patterns) > 1:
        return Obstacle.SEVERAL_PATTERNS
    return Obstacle.UNMATCHED_TEXT if patterns and leaves_gaps(*patterns) else None


def llama_cpp(conventions: Conventions) -> LlamaCpp:
    if conventions.split_patterns:
        return LlamaCpp(None, False)
    rule = SPLIT_RULES[conventions.split_rule]
    return LlamaCpp(rule.llama_cpp, rule.llama_cpp_cuts_marks)

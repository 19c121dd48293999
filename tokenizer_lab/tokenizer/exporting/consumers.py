"""Which conventions tiktoken and llama.cpp can follow."""

from typing import NamedTuple

from tokenizer_lab.corpus.patterns import leaves_gaps
from tokenizer_lab.recipe import SPLIT_RULES, Conventions
from tokenizer_lab.tokenizer.backends.hugging_face import JsonTokenizer
from tokenizer_lab.tokenizer.loading.borrowing import split_patterns


class LlamaCpp(NamedTuple):
    pre_tokenizer: str | None
    cuts_marks: bool


def why_not_tiktoken(conventions: Conventions) -> str | None:
    """Why tiktoken would give other ids, if it would."""
    patterns = conventions.split_patterns
    if conventions.normalize:
        return "tiktoken does not normalise"
    if conventions.added_tokens:
        return "tiktoken supports added tokens only if they are special"
    if len(patterns) > 1:
        return "tiktoken splits by one pattern only"
    if patterns and leaves_gaps(*patterns):
        return "tiktoken drops the text that the split pattern doesn't match"
    return None


def llama_cpp(conventions: Conventions) -> LlamaCpp:
    if conventions.split_patterns:
        return LlamaCpp(None, False)
    rule = SPLIT_RULES[conventions.split_rule]
    return LlamaCpp(rule.llama_cpp, rule.llama_cpp_cuts_marks)


def pre_tokenizer_of(tokenizer: JsonTokenizer) -> str | None:
    """llama.cpp's name for the split rule of a byte-level BPE, if it has that rule."""
    return llama_cpp(Conventions().split_by(*split_patterns(tokenizer))).pre_tokenizer

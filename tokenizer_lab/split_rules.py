"""The rules that cut text into pre-tokens. No token ever spans two pre-tokens."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SplitRule:
    label: str
    pattern: str


# Marks stay with their letters, and so do the joiners inside Persian and Sinhala words.
_WORD = r"[^\r\n\p{L}\p{N}]?[\p{L}\p{M}][\p{L}\p{M}\u200c\u200d]*"
_REST = r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
_CONTRACTIONS = "'s|'t|'re|'ve|'m|'ll|'d"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
GPT4O_PATTERN = (
    rf"[^\r\n\p{{L}}\p{{N}}]?{_UPPER}*{_LOWER}+(?i:{_CONTRACTIONS})?"
    rf"|[^\r\n\p{{L}}\p{{N}}]?{_UPPER}+{_LOWER}*(?i:{_CONTRACTIONS})?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)

SPLIT_RULES = {
    "default": SplitRule("Default", _WORD + r"|\p{N}{1,3}|" + _REST),
    "digits": SplitRule("Single digits", _WORD + r"|\p{N}|" + _REST),
    "gpt2": SplitRule(
        "GPT-2", _CONTRACTIONS + r"| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
    ),
    "gpt4": SplitRule(
        "GPT-4", f"(?i:{_CONTRACTIONS})" + r"|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|" + _REST
    ),
}

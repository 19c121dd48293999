"""The rules that cut text into pre-tokens. No token ever spans two pre-tokens."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SplitRule:
    label: str
    pattern: str
    llama_cpp: str | None = None  # Its name there. llama.cpp runs only the rules built into it.
    llama_cpp_cuts_marks: bool = False  # llama.cpp's copy cuts at marks, so its ids differ there.
    in_stages: tuple[str, ...] | None = None  # Patterns that cut the same way, one after another.
    is_offered: bool = True
    with_single_digits: str = "digits"  # The nearest rule that gives each digit a token.


_CONTRACTIONS = "'s|'t|'re|'ve|'m|'ll|'d"
_ANY_CASE = f"(?i:{_CONTRACTIONS})"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_SYMBOLS = r" ?[^\s\p{L}\p{N}]+"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_REST, _REST_WITH_SLASHES = (_SYMBOLS + ends + _SPACES for ends in (r"[\r\n]*|", r"[\r\n/]*|"))
# Marks stay with their letters, and so do the joiners inside Persian and Sinhala words.
_WORD = _LEAD + r"[\p{L}\p{M}][\p{L}\p{M}\u200c\u200d]*"
# A capital begins a new word, as in camelCase. Marks and letters without case count as both.
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_CASED_WORDS = (f"{_LEAD}{_UPPER}*{_LOWER}+", f"{_LEAD}{_UPPER}+{_LOWER}*")

_GPT2 = _CONTRACTIONS + r"| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_GPT4 = [_ANY_CASE, _LEAD + r"\p{L}+", r"\p{N}{1,3}", _REST]
_QWEN2 = [_ANY_CASE, _LEAD + r"\p{L}+", r"\p{N}", _REST]
_SMOLLM = _CONTRACTIONS + r"| ?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+|\s+(?![^\s\p{N}])|\s+"
_GPT4O = [*(f"{word}{_ANY_CASE}?" for word in _CASED_WORDS), r"\p{N}{1,3}", _REST_WITH_SLASHES]
_SYMBOLS_WITHOUT_MARKS = r" ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*"
_QWEN35 = [_ANY_CASE, _LEAD + r"[\p{L}\p{M}]+", r"\p{N}", _SYMBOLS_WITHOUT_MARKS, _SPACES]
_TEKKEN = [*_CASED_WORDS, r"\p{N}", _REST_WITH_SLASHES]
# Tekken's, but only a space leads a word, a line end stands apart, and runs are cut at 16.
_CLEAN = [
    *(f" ?{_UPPER}*{_LOWER}+", f" ?{_UPPER}+{_LOWER}*"),
    *(r"\p{N}", r" ?[^\s\p{L}\p{N}]{1,16}"),
    r"\s{0,15}[\r\n]|\s{1,16}(?!\S)|\s",
]
_FROM_THE_RIGHT = r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))"
_LINES = r"[^\r\n\p{N}]+[\r\n]*|[\r\n]+"

DEFAULT_RULE = "default"
SPLIT_RULES = {
    DEFAULT_RULE: SplitRule("Default", _WORD + r"|\p{N}{1,3}|" + _REST),
    "digits": SplitRule("Single digits", _WORD + r"|\p{N}|" + _REST),
    "right-digits": SplitRule("Digits from the right", f"{_WORD}|{_FROM_THE_RIGHT}|{_REST}"),
    "clean": SplitRule("Clean", "|".join(_CLEAN)),
    "gpt2": SplitRule("GPT-2", _GPT2, "gpt-2", with_single_digits="smollm"),
    "gpt4": SplitRule(
        "GPT-4 and Llama 3", "|".join(_GPT4), "llama-bpe", with_single_digits="qwen2"
    ),
    "gpt4o": SplitRule(
        "GPT-4o", "|".join(_GPT4O), "gpt-4o", llama_cpp_cuts_marks=True, with_single_digits="tekken"
    ),
    "qwen2": SplitRule("Qwen 2 to 3", "|".join(_QWEN2), "qwen2"),
    "qwen35": SplitRule("Qwen 3.5", "|".join(_QWEN35), "qwen35"),
    "tekken": SplitRule("Mistral Tekken", "|".join(_TEKKEN), "tekken", llama_cpp_cuts_marks=True),
    "smollm": SplitRule("SmolLM", _SMOLLM, "smollm", in_stages=(r"\p{N}", _GPT2)),
    # The rules for SuperBPE's later merges. BPE that uses them from the first merge is worse.
    "lines": SplitRule("Whole lines", r"\p{N}{1,3}|" + _LINES, is_offered=False),
    "lines-digits": SplitRule("Whole lines, single digits", r"\p{N}|" + _LINES, is_offered=False),
    "lines-right-digits": SplitRule(
        "Whole lines, digits from the right", f"{_FROM_THE_RIGHT}|{_LINES}", is_offered=False
    ),
}
OFFERED_RULES = [name for name, rule in SPLIT_RULES.items() if rule.is_offered]


def has_single_digits(patterns: tuple[str, ...]) -> bool:
    return bool(_alternatives(patterns) & {r"\p{N}", r"\d", "[0-9]"})


def across_words(patterns: tuple[str, ...]) -> str:
    """The rule that follows these patterns in SuperBPE. Digits are grouped as before."""
    if _FROM_THE_RIGHT in _alternatives(patterns):
        return "lines-right-digits"
    return "lines-digits" if has_single_digits(patterns) else "lines"


def _alternatives(patterns: tuple[str, ...]) -> set[str]:
    return {part for pattern in patterns for part in pattern.split("|")}

"""What to train."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal

from tokenizer_lab import limits
from tokenizer_lab.algorithms import ALGORITHMS, Algorithm
from tokenizer_lab.errors import LabError, unknown_name
from tokenizer_lab.split_rules import SPLIT_RULES

SPECIAL_TOKENS = ("<unk>", "<pad>", "<s>", "</s>")
_ROLE_NAMES = {
    "unk": "unk",
    "pad": "pad",
    "bos": "^<s>$|bos|begin_of_text|cls",
    "eos": "^</s>$|eos|end_?of_?text|sep",
}

Mix = Mapping[str, float] | Literal["natural"]


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a tokenizer, apart from the text.

    `mix` gives percentages of the training bytes by corpus name; corpora not named share the
    rest equally. "natural" takes each corpus at its own size. `vocab_size` counts the special
    tokens too; None chooses a size that suits the amount of text.
    """

    _: KW_ONLY
    algorithm: str = "bpe"
    vocab_size: int | None = None
    mix: Mix = field(default_factory=dict, hash=False)
    split_rule: str = "default"
    special_tokens: tuple[str, ...] = SPECIAL_TOKENS

    def __post_init__(self) -> None:
        object.__setattr__(self, "special_tokens", tuple(self.special_tokens))
        if self.algorithm not in ALGORITHMS:
            raise unknown_name("algorithm", self.algorithm, ALGORITHMS)
        if self.split_rule not in SPLIT_RULES:
            raise unknown_name("split rule", self.split_rule, SPLIT_RULES)
        if isinstance(self.mix, str) and self.mix != "natural":
            raise LabError(f'A mix is "natural" or percentages by corpus, not "{self.mix}".')
        self._check_special_tokens()
        smallest = self.smallest_size
        if self.vocab_size is not None and not smallest <= self.vocab_size <= limits.VOCAB_SIZE:
            raise LabError(
                f"A vocabulary of {self.vocab_size:,} is impossible. Choose from {smallest} "
                f"(the 256 bytes and the special tokens) to {limits.VOCAB_SIZE:,}."
            )

    @property
    def traits(self) -> Algorithm:
        return ALGORITHMS[self.algorithm]

    def as_bpe(self) -> "Recipe":
        """Itself if it gives every size from one run, else the same options under one that does."""
        return (
            self
            if self.traits.every_size_from_one_run
            else replace(self, algorithm=Recipe.algorithm)
        )

    @property
    def smallest_size(self) -> int:
        return 256 + len(self.special_tokens)

    def _check_special_tokens(self) -> None:
        if len(set(self.special_tokens)) < len(self.special_tokens):
            raise LabError("A special token is listed twice. List each once.")
        for token in self.special_tokens:
            if len(token) < 2 or token.split() != [token]:
                raise LabError(
                    f'The special token "{token}" needs two or more characters and no spaces, '
                    "like <eos>."
                )
        if self.traits.needs_unknown_token and "unk" not in special_roles(self.special_tokens):
            raise LabError(
                f"{self.traits.label} needs a special token for unknown text. "
                "Add one, such as <unk>."
            )


def special_roles(special_tokens: Sequence[str]) -> dict[str, str]:
    """("<unk>", "</s>") -> {"unk": "<unk>", "eos": "</s>"}, going by their usual names."""
    roles: dict[str, str] = {}
    for token in special_tokens:
        for role, pattern in _ROLE_NAMES.items():
            if re.search(pattern, token, re.IGNORECASE):
                roles.setdefault(role, token)
                break
    return roles

"""The recipe: every choice that decides a tokenizer, and the checks on those choices."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import count, islice
from typing import Any

import numpy as np

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError, listing, unknown_name
from tokenizer_lab.recipe.algorithms import ALGORITHMS, Algorithm
from tokenizer_lab.recipe.characters import code_points_in, entries_in
from tokenizer_lab.recipe.conventions import Conventions, canonical
from tokenizer_lab.recipe.mix import Mix, exponent_of
from tokenizer_lab.recipe.option_table import OPTION_TABLE
from tokenizer_lab.recipe.roles import guessed_roles, unknown_token
from tokenizer_lab.recipe.split_rules import DEFAULT_RULE, across_words

SPECIAL_TOKENS = ("<unk>", "<pad>", "<s>", "</s>")
OPTIONS = tuple(OPTION_TABLE)  # Each is a field of a recipe, and is off by default.


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Everything that decides a tokenizer, apart from the text.

    `mix` gives percentages of the training bytes by corpus, "kind:code" or "group:Indic"; corpora
    not named share the rest equally. "natural" takes each corpus at its full size, and
    "temperature:0.3" at that size to this power. `vocab_size` counts the special tokens too;
    None chooses a size that suits the amount of text.

    `like` names a tokenizer whose conventions to take. The other options then change those, and
    `special_tokens` adds to them. Left out, the split rule and the special tokens are that
    tokenizer's, or else "default" and <unk> <pad> <s> </s>. `docs/exports.md` describes each
    option.
    """

    algorithm: str = "bpe"
    vocab_size: int | None = None
    mix: Mix = field(default_factory=dict, hash=False)
    split_rule: str | None = None
    special_tokens: tuple[str, ...] | None = None
    like: str | Conventions | None = None  # The resolver turns a name into its conventions.
    split_pattern: str | None = None
    normalize: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict, hash=False)  # "" takes a role away.
    add_bos: bool = False
    add_eos: bool = False
    reserve: int = 0
    chat_template: str | None = None
    max_length: int | None = None
    max_token_bytes: int | None = None
    whole_characters: bool = False
    keep_whole: tuple[str, ...] = ()
    superwords_from: int | None = None  # In percent of the merges.
    max_token_words: int | None = None
    character_coverage: float | None = None  # A fraction of the mix's characters.
    required_characters: tuple[str, ...] = ()  # Characters, names of scripts, or "emoji".

    def __post_init__(self) -> None:
        self._tidy()
        if self.algorithm not in ALGORITHMS:
            raise unknown_name("algorithm", self.algorithm, ALGORITHMS)
        if isinstance(self.mix, str):
            exponent_of(self.mix)
        self._check_options()
        if isinstance(self.like, str):
            return
        smallest = self.smallest_size
        if self.vocab_size is not None and not smallest <= self.vocab_size <= limits.VOCAB_SIZE:
            required = ["the required characters"] if self.required_characters else []
            taken = listing(["the 256 bytes", "the special tokens", *required])
            raise LabError(
                f"A vocabulary of {self.vocab_size:,} is impossible. Choose from {smallest:,} "
                f"({taken}) to {limits.VOCAB_SIZE:,}."
            )

    @property
    def traits(self) -> Algorithm:
        return ALGORITHMS[self.algorithm]

    @property
    def options(self) -> dict[str, Any]:
        """The `OPTIONS` that are on, with their values."""
        return {name: value for name in OPTIONS if (value := getattr(self, name))}

    @property
    def one_run_gives_every_size(self) -> bool:
        """Whether one run gives every size. With terms kept whole, each has its own last merges."""
        return self.traits.every_size_from_one_run and not self.keep_whole

    @property
    def smallest_size(self) -> int:
        required = len(self.required_points) * self.traits.slots_per_character
        return 256 + len(self.conventions.fixed_tokens) + required

    @property
    def required_points(self) -> np.ndarray:
        return code_points_in(self.required_characters)

    @cached_property
    def conventions(self) -> Conventions:
        assert not isinstance(self.like, str), "`like` is still a name. Load that tokenizer first."
        base = self.like or Conventions()
        own = tuple(t for t in self.special_tokens or () if t not in base.fixed_tokens)
        taken = {*base.fixed_tokens, *own}
        spare = (name for n in count() if (name := f"<|reserved_{n}|>") not in taken)
        templates = {"default": self.chat_template} if self.chat_template else None
        conventions = replace(
            base,
            normalize=self.normalize or base.normalize,
            special_tokens=(*base.special_tokens, *own, *islice(spare, self.reserve)),
            roles=self._roles({**guessed_roles(own), **base.roles}),
            chat_templates=templates or base.chat_templates,
            max_length=self.max_length or base.max_length,
        )
        if self.split_pattern:
            conventions = conventions.split_by(self.split_pattern)
        elif self.split_rule:
            conventions = replace(conventions, split_rule=self.split_rule, split_patterns=())
        if self.traits.crosses_words:
            rule = across_words(conventions.patterns)
            conventions = replace(conventions, split_rule=rule, split_patterns=())
        conventions = conventions.adding("bos") if self.add_bos else conventions
        return conventions.adding("eos") if self.add_eos else conventions

    def at_size(self, size: int) -> "Recipe":
        """The same recipe, as near to that size as a vocabulary can be."""
        return replace(self, vocab_size=min(max(size, self.smallest_size), limits.VOCAB_SIZE))

    def with_algorithm(self, algorithm: str) -> "Recipe":
        """The same recipe under another algorithm, without the options that it can't take."""
        off = {name: getattr(Recipe, name) for name in ALGORITHMS[algorithm].lacks}
        if self.like and "like" in off:  # Its tokens stay, since roles and templates name them.
            like = self.as_bpe().conventions
            roles = {"unk": "<unk>", **like.roles}
            specials = tuple(dict.fromkeys([*like.special_tokens, *roles.values()]))
            off |= {"special_tokens": specials, "roles": roles, "reserve": 0}
            off |= {"split_rule": like.split_rule}
        return replace(self, algorithm=algorithm, **off)

    def as_bpe(self) -> "Recipe":
        """The recipe itself if it is for plain BPE, else a copy under plain BPE."""
        return self if self.algorithm == Recipe.algorithm else self.with_algorithm(Recipe.algorithm)

    def as_dict(self) -> dict[str, Any]:
        """The recipe as plain values, without the options that are off."""
        unset = ("split_rule", "special_tokens") if self.like else ()
        return {name: v for name, v in asdict(self).items() if v or name not in OPTIONS + unset}

    def _tidy(self) -> None:
        if isinstance(self.keep_whole, str):
            raise LabError('keep_whole is a list of terms, like ["insulin", "metformin"].')
        like = Conventions(**self.like) if isinstance(self.like, Mapping) else self.like
        rule, specials = (None, ()) if like else (DEFAULT_RULE, SPECIAL_TOKENS)
        tidy = {
            "split_rule": self.split_rule or rule,
            "special_tokens": specials if self.special_tokens is None else (*self.special_tokens,),
            "like": like if isinstance(like, Conventions | None) else str(like),
            "normalize": self.normalize and self.normalize.lower(),
            "roles": canonical({role.lower(): token for role, token in self.roles.items()}),
            "keep_whole": tuple(dict.fromkeys(filter(None, map(str.strip, self.keep_whole)))),
            "required_characters": entries_in(self.required_characters),
        }
        for name, value in tidy.items():
            object.__setattr__(self, name, value)

    def _check_options(self) -> None:
        if lacking := [name for name in self.options if name in self.traits.lacks]:
            alternative = next(each for each in ALGORITHMS.values() if lacking[0] not in each.lacks)
            names = listing(f'"{name}"' for name in lacking)
            raise LabError(
                f"{self.traits.label} can't take {names}. "
                f"Use {alternative.label}, or leave that out."
            )
        for name, option in OPTION_TABLE.items():
            if not option.bounds:
                continue
            least, most = option.bounds
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise LabError(f"{name} can't be {value:,}. Choose from {least} to {most:,}.")
        if self.split_pattern and self.split_rule not in (None, DEFAULT_RULE):
            raise LabError("A split pattern takes the place of the split rule. Give only one.")
        if len(self.keep_whole) > limits.KEPT_TERMS:
            raise LabError(
                f"There are {len(self.keep_whole):,} terms to keep whole, and the limit is "
                f"{limits.KEPT_TERMS:,}. For more, add them as a corpus and give it a share."
            )
        for token in self.special_tokens or ():
            if len(token) < 2 or token.split() != [token]:
                raise LabError(
                    f'The special token "{token}" needs two or more characters and no spaces, '
                    "like <eos>."
                )

    def _roles(self, implied: Mapping[str, str]) -> dict[str, str]:
        roles = {role: token for role, token in {**implied, **self.roles}.items() if token}
        if self.traits.needs_unknown_token and "unk" not in roles:
            if not (token := unknown_token(self.special_tokens or ())):
                raise LabError(
                    f"{self.traits.label} needs a special token for unknown text. "
                    "Add one, such as <unk>, or give a special token the role unk."
                )
            roles["unk"] = token
        return roles

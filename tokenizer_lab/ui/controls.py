"""Where a browser tab's controls stand."""

import statistics
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tokenizer_lab import limits
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError, unknown_name
from tokenizer_lab.reading.model import Corpus
from tokenizer_lab.recipe import ALGORITHMS, DEFAULT_RULE, Conventions, mix
from tokenizer_lab.recipe.recipe import OPTIONS, SPECIAL_TOKENS, Mix, Recipe

Trainable = Mapping[str, Corpus]  # The corpora that are switched on and have training text.
CODE_HEAVY = 0.7
SIZES = [500, 1000, 1500, 2000, 3000, 4000, 6000, 8000, 12_000, 16_000, 24_000, 32_000, 48_000]
SIZES += [64_000, 100_000, 128_000, 200_000, limits.VOCAB_SIZE]


@dataclass(frozen=True)
class Controls:
    """The size, the shares, the locks and the options. None leaves a choice to the recipe."""

    size: int | None = None
    shares: Mapping[str, float] = field(default_factory=dict)
    locked: tuple[str, ...] = ()  # Corpora whose shares stay when others move.
    exponent: float | None = None  # Where the mix was set by temperature sampling.
    algorithm: str = "bpe"
    split: str | None = None
    special: tuple[str, ...] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)  # A recipe's, those that are on.

    @classmethod
    def of(cls, recipe: Recipe, engine: Engine) -> "Controls":
        plain, shares = Recipe(like=recipe.like), engine.shares(recipe)
        return cls(
            recipe.vocab_size,
            {name: shares[name] for name in engine.collection.trainable},
            algorithm=recipe.algorithm,
            split=None if recipe.split_rule == plain.split_rule else recipe.split_rule,
            special=None
            if recipe.special_tokens == plain.special_tokens
            else recipe.special_tokens,
            options=recipe.options,
        )

    def recipe(self, engine: Engine) -> Recipe:
        if not self.shares:
            raise LabError("No corpus has training text. Add one on the Corpora page.")
        return replace(self.without_mix(), mix=_snapped(self.shares, engine))

    def without_mix(self) -> Recipe:
        """Their recipe, without its mix and the options that the algorithm can't take."""
        if self.algorithm not in ALGORITHMS:
            raise unknown_name("algorithm", self.algorithm, ALGORITHMS)
        # It starts as BPE: of conventions that it can't take, `under` keeps the special tokens.
        lacks = set(ALGORITHMS[self.algorithm].lacks) - {"like"}
        options = {name: value for name, value in self.options.items() if name not in lacks}
        own = {n: options.pop(n) for n in ALGORITHMS[Recipe.algorithm].lacks if n in options}
        plain = Recipe(
            vocab_size=self.size, split_rule=self.split, special_tokens=self.special, **options
        )
        return replace(plain.under(self.algorithm), **own)

    def with_shares(self, shares: Mapping[str, float]) -> "Controls":
        return replace(self, shares={name: shares[name] for name in self.shares}, exponent=None)

    def starting_from(self, wanted: Mapping[str, float]) -> "Controls":
        """The controls with these shares, but for those that are locked."""
        return self.with_shares(mix.holding(self.shares, wanted, self.locked))

    def moved(self, group: Collection[str], share: float) -> "Controls":
        return self.with_shares(mix.moved(self.shares, group, share, self.locked))

    def following(self, before: Trainable, now: Trainable) -> "Controls":
        """The controls after the corpora have changed. A new corpus gets the median share."""
        names = {corpus.identity: name for name, corpus in now.items()}
        renamed = {name: names[c.identity] for name, c in before.items() if c.identity in names}
        kept = {renamed[name]: share for name, share in self.shares.items() if name in renamed}
        locked = tuple(renamed[name] for name in self.locked if name in renamed)
        if not any(kept.values()) or mix.are_close(self.shares, code_heavy(before)):
            return replace(self, shares=code_heavy(now), locked=locked)
        usual = statistics.median(filter(None, kept.values()))
        shares = mix.normalised({name: kept.get(name, usual) for name in now})
        return replace(self, shares=shares, locked=locked)

    def with_option(self, name: str, value: Any) -> "Controls":
        options = {**self.options, name: value}
        return replace(self, options={each: options[each] for each in OPTIONS if options.get(each)})

    def split_by(self, rule: str | None, pattern: str | None) -> "Controls":
        is_unset = rule == DEFAULT_RULE and "like" not in self.options
        return replace(self, split=None if is_unset else rule).with_option("split_pattern", pattern)

    def like(self, conventions: Conventions | None) -> "Controls":
        """The controls under other conventions. Chosen roles go, as they name the old tokens."""
        unset = replace(self, special=self.special or None)
        return unset.with_option("like", conventions).with_option("roles", None)

    @property
    def own_special_tokens(self) -> tuple[str, ...]:
        """The special tokens typed, or else the usual four, unless conventions bring their own."""
        usual = () if "like" in self.options else SPECIAL_TOKENS
        return usual if self.special is None else self.special

    def with_special_tokens(self, tokens: Sequence[str]) -> "Controls":
        gone = set(self.own_special_tokens).difference(tokens)
        roles = {role: t for role, t in self.options.get("roles", {}).items() if t not in gone}
        return replace(self, special=tuple(tokens)).with_option("roles", roles)


def code_corpora(corpora: Trainable) -> list[str]:
    """The corpora of code. Empty unless there are others too, and so a share of code to set."""
    code = [name for name, corpus in corpora.items() if corpus.kind == "code"]
    return code if len(code) < len(corpora) else []


def code_heavy(corpora: Trainable) -> mix.Shares:
    """The mix that the dashboard opens on."""
    equal = dict.fromkeys(corpora, 1.0)
    return equal and mix.with_group_share(equal, code_corpora(corpora), CODE_HEAVY)


def _snapped(shares: Mapping[str, float], engine: Engine) -> Mix:
    """The equal and natural mixes by name, so that rounding in a URL can't blur them."""
    named: tuple[Mix, ...] = ({}, "natural")
    for exact in named:
        if mix.are_close(shares, mix.mix_shares(exact, engine.collection.train_bytes)):
            return exact
    return mix.percentages(shares)

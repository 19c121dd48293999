"""The values of a browser tab's controls, and the recipe that they give."""

import math
import statistics
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tokenizer_lab import limits
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError, unknown_name
from tokenizer_lab.reading.corpus_model import Corpus
from tokenizer_lab.reading.ready_corpora import SAMPLE_CREDIT
from tokenizer_lab.recipe import ALGORITHMS, DEFAULT_RULE, Conventions, mix
from tokenizer_lab.recipe.mix import Mix
from tokenizer_lab.recipe.recipe import OPTIONS, SPECIAL_TOKENS, Recipe

Trainable = Mapping[str, Corpus]  # The corpora that are switched on and have training text.
CODE_HEAVY = 0.7
SIZES = [500, 1000, 1500, 2000, 3000, 4000, 6000, 8000, 12_000, 16_000, 24_000, 32_000, 48_000]
SIZES += [64_000, 100_000, 128_000, 200_000, limits.VOCAB_SIZE]


class MixPlace(NamedTuple):
    """A corpus's place in the mix."""

    share: float
    is_locked: bool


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
    options: Mapping[str, Any] = field(default_factory=dict)  # The recipe's options that are on.
    # By id, the places of corpora that have left the mix, in case they come back.
    away: Mapping[str, MixPlace] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, recipe: Recipe, engine: Engine) -> "Controls":
        shares = engine.shares(recipe)
        return cls._at(recipe, {name: shares[name] for name in engine.collection.trainable})

    @classmethod
    def resuming(cls, recipe: Recipe, corpora: Trainable) -> "Controls":
        """The controls for the last recipe. Corpora that its mix does not name come in as new."""
        assert not isinstance(recipe.mix, str)
        known = {name: corpora[name] for name in recipe.mix}
        return cls._at(recipe, mix.normalised(recipe.mix)).following(known, corpora)

    @classmethod
    def _at(cls, recipe: Recipe, shares: mix.Shares) -> "Controls":
        plain = Recipe(like=recipe.like)
        has_usual_tokens = recipe.special_tokens == plain.special_tokens
        return cls(
            recipe.vocab_size,
            shares,
            algorithm=recipe.algorithm,
            split=None if recipe.split_rule == plain.split_rule else recipe.split_rule,
            special=None if has_usual_tokens else recipe.special_tokens,
            options=recipe.options,
        )

    def recipe(self, engine: Engine) -> Recipe:
        if not self.shares:
            raise LabError("No corpus has training text. Add one on the Corpora page.")
        return replace(self.without_mix(), mix=_snapped(self.shares, engine))

    def without_mix(self) -> Recipe:
        """The controls' recipe, without its mix and the options that the algorithm can't take."""
        if self.algorithm not in ALGORITHMS:
            raise unknown_name("algorithm", self.algorithm, ALGORITHMS)
        # Start as BPE, so that `under` keeps the special tokens of conventions that it must drop.
        lacks = set(ALGORITHMS[self.algorithm].lacks) - {"like"}
        options = {name: value for name, value in self.options.items() if name not in lacks}
        beyond_bpe = {n: options.pop(n) for n in ALGORITHMS[Recipe.algorithm].lacks if n in options}
        plain = Recipe(
            vocab_size=self.size, split_rule=self.split, special_tokens=self.special, **options
        )
        return replace(plain.with_algorithm(self.algorithm), **beyond_bpe)

    def with_shares(self, shares: Mapping[str, float]) -> "Controls":
        return replace(self, shares={name: shares[name] for name in self.shares}, exponent=None)

    def starting_from(self, wanted: Mapping[str, float]) -> "Controls":
        """The controls with the `wanted` shares, except that locked corpora keep theirs."""
        return self.with_shares(mix.keeping_locked(self.shares, wanted, self.locked))

    def locks_kept_by(self, shares: Mapping[str, float]) -> tuple[str, ...]:
        return tuple(n for n in self.locked if mix.are_close({n: self.shares[n]}, shares))

    def moved(self, group: Collection[str], share: float) -> "Controls":
        return self.with_shares(mix.moved(self.shares, group, share, self.locked))

    def following(self, before: Trainable, now: Trainable) -> "Controls":
        """The controls after the corpora have changed. Each share and lock stays with its id.

        A new corpus gets the median share, and one that comes back gets the share that it had.
        """
        by_id = {before[n].id: MixPlace(self.shares[n], n in self.locked) for n in self.shares}
        by_id |= self.away
        kept = {name: by_id.pop(corpus.id) for name, corpus in now.items() if corpus.id in by_id}
        is_unmoved = not (self.locked or self.away) and mix.are_close(
            self.shares, opening_mix(before)
        )
        if is_unmoved or not any(place.share for place in kept.values()):
            return replace(self, shares=opening_mix(now), locked=(), away={})
        locked = tuple(name for name, place in kept.items() if place.is_locked)
        positive = [place for place in kept.values() if place.share]
        unlocked = [place for place in positive if not place.is_locked]
        median_share = statistics.median(place.share for place in unlocked or positive)
        weights = {name: kept[name].share if name in kept else median_share for name in now}
        locked_total = math.fsum(weights[name] for name in locked)
        free_total = math.fsum(weights.values()) - locked_total
        can_keep_locks = locked_total < 1 - 1e-9 and free_total > 1e-12
        scale = (
            (1 - locked_total) / free_total if can_keep_locks else 1 / (locked_total + free_total)
        )

        def scaled(share: float, is_locked: bool) -> float:
            return share if is_locked and can_keep_locks else share * scale

        return replace(
            self,
            shares={name: scaled(weight, name in locked) for name, weight in weights.items()},
            locked=locked,
            away={each: place._replace(share=scaled(*place)) for each, place in by_id.items()},
        )

    def with_option(self, name: str, value: Any) -> "Controls":
        options = {**self.options, name: value}
        return replace(self, options={each: options[each] for each in OPTIONS if options.get(each)})

    def split_by(self, rule: str | None, pattern: str | None) -> "Controls":
        is_unset = rule == DEFAULT_RULE and "like" not in self.options
        return replace(self, split=None if is_unset else rule).with_option("split_pattern", pattern)

    def like(self, conventions: Conventions | None) -> "Controls":
        """The controls under other conventions. Roles are cleared, as they name the old tokens."""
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
    """The corpora of code. Empty if all are code, since there is then no share of code to set."""
    code = [name for name, corpus in corpora.items() if corpus.kind == "code"]
    return code if len(code) < len(corpora) else []


def are_samples(corpora: Trainable) -> bool:
    return all(corpus.credit == SAMPLE_CREDIT for corpus in corpora.values())


def opening_mix(corpora: Trainable) -> mix.Shares:
    """The mix before any is chosen: equal shares, or code-heavy on the samples, for a trade-off."""
    return code_heavy(corpora) if are_samples(corpora) else equal_mix(corpora)


def equal_mix(corpora: Trainable) -> mix.Shares:
    return {name: 1 / len(corpora) for name in corpora}


def code_heavy(corpora: Trainable) -> mix.Shares:
    equal = dict.fromkeys(corpora, 1.0)
    return equal and mix.with_group_share(equal, code_corpora(corpora), CODE_HEAVY)


def _snapped(shares: Mapping[str, float], engine: Engine) -> Mix:
    """The shares as a mix: exactly equal or natural if close to that, to undo a URL's rounding."""
    named: tuple[Mix, ...] = ({}, "natural")
    for exact in named:
        if mix.are_close(shares, mix.mix_shares(exact, engine.collection.full_bytes)):
            return exact
    return mix.percentages(shares)

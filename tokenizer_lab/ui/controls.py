"""Where a browser tab's controls stand, and how that is written in its URL."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tokenizer_lab import limits
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError, unknown_name
from tokenizer_lab.recipe import mix
from tokenizer_lab.recipe.algorithms import ALGORITHMS
from tokenizer_lab.recipe.conventions import Conventions
from tokenizer_lab.recipe.recipe import OPTIONS, SPECIAL_TOKENS, Mix, Recipe
from tokenizer_lab.runtime import lazy
from tokenizer_lab.ui import link_options

CODE_HEAVY_PERCENT = 70.0
MOST_WEIGHT = 1e6
SIZES = [500, 1000, 1500, 2000, 3000, 4000, 6000, 8000, 12_000, 16_000, 24_000, 32_000, 48_000]
SIZES += [64_000, 100_000, 128_000, 200_000, limits.VOCAB_SIZE]
URL_KEYS = (
    "size",
    "code",
    "weight",
    "lock",
    "exponent",
    "algorithm",
    "split",
    "special",
    "options",
)


@dataclass(frozen=True)
class Controls:
    """`code` divides the mix between code and the rest; `weights` divide each of the two."""

    size: int | None = None
    code: float = CODE_HEAVY_PERCENT
    weights: Mapping[str, float] = field(default_factory=dict)  # 1 where not given.
    algorithm: str = "bpe"
    split: str = "default"
    special: tuple[str, ...] = SPECIAL_TOKENS
    options: Mapping[str, Any] = field(default_factory=dict)  # A recipe's, those that are on.
    locked: tuple[str, ...] = ()  # Corpora whose shares stay when others move.
    exponent: float | None = None  # Where the mix was set by temperature sampling.

    def recipe(self, engine: Engine) -> Recipe:
        return replace(self.without_mix(), mix=_snapped(self.shares(engine), engine))

    def shares(self, engine: Engine) -> mix.Shares:
        weights = {name: self.weights.get(name, 1.0) for name in engine.collection.trainable}
        if not weights:
            raise LabError("No corpus has training text. Add one on the Corpora page.")
        code = code_corpora(engine)
        share = self.code / 100
        if not any(weights[name] for name in weights if name not in code):
            share = 1.0
        if len(code) > 1 and not any(weights[name] for name in code):
            share = 0.0
        if not any(weights.values()):
            return mix.normalised(weights)
        return mix.normalised(mix.with_group_share(weights, code, share))

    def with_shares(self, shares: Mapping[str, float], engine: Engine) -> "Controls":
        code = code_corpora(engine)
        weights: dict[str, float] = {}
        for group in (code, [name for name in engine.collection.trainable if name not in code]):
            if positive := [shares[name] for name in group if shares[name]]:
                # The commonest share gets the weight 1, which a link leaves out.
                unit = max(statistics.mode(positive), 10 * max(positive) / MOST_WEIGHT)
                weights |= {name: shares[name] / unit for name in group}
        percent = 100 * sum(shares[name] for name in code) if code else self.code
        weights = {name: weight for name, weight in weights.items() if abs(weight - 1) > 1e-9}
        return replace(self, code=min(percent, 100), weights=weights, exponent=None)

    def starting_from(self, wanted: Mapping[str, float], engine: Engine) -> "Controls":
        """Locked shares stay."""
        held = mix.holding(self.shares(engine), wanted, self.locked) if self.locked else wanted
        return self.with_shares(held, engine)

    def with_code_share(self, percent: float, engine: Engine) -> "Controls":
        if not self.locked:  # Then the weights outlive a visit to 0 or 100.
            return replace(self, code=percent, exponent=None)
        moved = mix.moved(self.shares(engine), code_corpora(engine), percent / 100, self.locked)
        return self.with_shares(moved, engine)

    def with_recipe(self, recipe: Recipe, engine: Engine) -> "Controls":
        moved = replace(self, size=recipe.vocab_size, algorithm=recipe.algorithm, locked=())
        moved = replace(moved, split=recipe.split_rule, special=recipe.special_tokens)
        return replace(moved, options=recipe.options).with_shares(engine.shares(recipe), engine)

    def with_option(self, name: str, value: Any) -> "Controls":
        options = {**self.options, name: value}
        return replace(self, options={each: options[each] for each in OPTIONS if options.get(each)})

    def split_by(self, rule: str, pattern: str | None) -> "Controls":
        return replace(self, split=rule).with_option("split_pattern", pattern)

    def like(self, conventions: Conventions | None) -> "Controls":
        """Roles that were chosen go, since they name the tokens that there were."""
        return self.with_option("like", conventions).with_option("roles", None)

    @property
    def own_special_tokens(self) -> tuple[str, ...]:
        """Conventions that are taken from elsewhere bring theirs in place of the usual four."""
        return () if "like" in self.options and self.special == SPECIAL_TOKENS else self.special

    def with_special_tokens(self, tokens: Sequence[str]) -> "Controls":
        gone = set(self.special).difference(tokens)
        roles = {role: t for role, t in self.options.get("roles", {}).items() if t not in gone}
        return replace(self, special=tuple(tokens)).with_option("roles", roles)

    def with_corpus_renamed(self, name: str, new: str) -> "Controls":
        weights = {new if each == name else each: weight for each, weight in self.weights.items()}
        locked = tuple(new if each == name else each for each in self.locked)
        return replace(self, weights=weights, locked=locked)

    def to_url(self) -> dict[str, list[str]]:
        """Only what differs from the defaults."""
        values, defaults = self._written(), Controls()._written()
        return {key: value for key, value in values.items() if value != defaults[key]}

    @classmethod
    def from_url(
        cls, query: Mapping[str, Sequence[str]], look_up: link_options.Lookup = lambda _: None
    ) -> "Controls":
        last = {key: values[-1] for key, values in query.items() if values}
        try:
            pairs = (value.rpartition(":") for value in query.get("weight", ()))
            controls = cls(
                int(last["size"]) if "size" in last else None,
                float(last.get("code", CODE_HEAVY_PERCENT)),
                {name: float(weight) for name, _, weight in pairs},
                last.get("algorithm", "bpe"),
                last.get("split", "default"),
                tuple(last["special"].split()) if "special" in last else SPECIAL_TOKENS,
                locked=tuple(query.get("lock", ())),
                exponent=float(last["exponent"]) if "exponent" in last else None,
            )
        except ValueError:
            raise LabError("Its size, code share, weights and exponent must be numbers.") from None
        if not 0 <= controls.code <= 100 or not all(
            0 <= w < MOST_WEIGHT for w in controls.weights.values()
        ):
            raise LabError("Its code share must be 0 to 100, and its weights 0 or more.")
        if not 0 <= (controls.exponent or 0) <= 1:
            raise LabError("Its exponent must be 0 to 1.")
        if "options" in last:
            given = link_options.unpacked(last["options"], look_up)
            given |= {"split_rule": controls.split, "special_tokens": controls.special}
            controls = replace(controls, options=_checked(given))
        controls.without_mix()
        return controls

    def without_mix(self) -> Recipe:
        """Options that the algorithm can't take wait here for one that can."""
        if self.algorithm not in ALGORITHMS:
            raise unknown_name("algorithm", self.algorithm, ALGORITHMS)
        lacks = set(ALGORITHMS[self.algorithm].lacks)
        # Of conventions that it can't take, `Recipe.under` keeps the special tokens.
        return Recipe(
            algorithm=Recipe.algorithm if "like" in lacks else self.algorithm,
            vocab_size=self.size,
            split_rule=self.split,
            special_tokens=self.special,
            **{name: value for name, value in self.options.items() if name not in lacks - {"like"}},
        ).under(self.algorithm)

    def _written(self) -> dict[str, list[str]]:
        return {
            "size": [str(self.size)],
            "code": [f"{self.code:.11g}"],
            "weight": [
                f"{name}:{weight:.11g}" for name, weight in self.weights.items() if weight != 1
            ],
            "lock": list(self.locked),
            "exponent": [str(self.exponent)],
            "algorithm": [self.algorithm],
            "split": [self.split],
            "special": [" ".join(self.special)],
            "options": [link_options.packed(self.options)],
        }


def code_corpora(engine: Engine) -> list[str]:
    """Empty unless there is both code and something else, and so a share of code to set."""
    names = engine.collection.trainable
    code = [name for name in names if engine.collection.corpora[name].kind == "code"]
    return code if len(code) < len(names) else []


def _checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """No algorithm takes every option, but those with merges do between them."""
    validate, options = lazy.pydantic.TypeAdapter(Recipe).validate_python, dict[str, Any]()
    try:
        for name, algorithm in ALGORITHMS.items():
            if algorithm.has_merges:
                own = {key: value for key, value in given.items() if key not in algorithm.lacks}
                options |= validate(own | {"algorithm": name}).options
    except lazy.pydantic.ValidationError:
        raise LabError("Its options are not those of a recipe.") from None
    return {name: options[name] for name in OPTIONS if name in options}


def _snapped(shares: mix.Shares, engine: Engine) -> Mix:
    """The equal and natural mixes by name, so that rounding in a URL can't blur them."""
    named: tuple[Mix, ...] = ({}, "natural")
    for exact in named:
        wanted = mix.mix_shares(exact, engine.collection.train_bytes)
        if all(math.isclose(share, wanted[name], rel_tol=1e-8) for name, share in shares.items()):
            return exact
    return mix.percentages(shares)

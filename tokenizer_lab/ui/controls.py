"""Where a browser tab's controls stand, and how that is written in its URL."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from tokenizer_lab import mix
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe import SPECIAL_TOKENS, Mix, Recipe

CODE_HEAVY_PERCENT = 70.0
URL_KEYS = ("size", "code", "weight", "algorithm", "split", "special")


@dataclass(frozen=True)
class Controls:
    """`code` divides the mix between code and the rest; `weights` divide each of the two."""

    size: int | None = None
    code: float = CODE_HEAVY_PERCENT
    weights: Mapping[str, float] = field(default_factory=dict)  # 1 where not given.
    algorithm: str = "bpe"
    split: str = "default"
    special: tuple[str, ...] = SPECIAL_TOKENS

    def recipe(self, engine: Engine) -> Recipe:
        return replace(self._without_mix(), mix=_snapped(self.shares(engine), engine))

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
            if total := sum(shares[name] for name in group):
                weights |= {name: shares[name] * len(group) / total for name in group}
        percent = 100 * sum(shares[name] for name in code) if code else self.code
        return replace(
            self, code=percent, weights={n: w for n, w in weights.items() if abs(w - 1) > 1e-9}
        )

    def with_recipe(self, recipe: Recipe, engine: Engine) -> "Controls":
        options = replace(self, size=recipe.vocab_size, algorithm=recipe.algorithm)
        options = replace(options, split=recipe.split_rule, special=recipe.special_tokens)
        return options.with_shares(engine.shares(recipe), engine)

    def with_corpus_renamed(self, name: str, new: str) -> "Controls":
        weights = {new if each == name else each: weight for each, weight in self.weights.items()}
        return replace(self, weights=weights)

    def to_url(self) -> dict[str, list[str]]:
        """Only what differs from the defaults."""
        values, defaults = self._written(), Controls()._written()
        return {key: value for key, value in values.items() if value != defaults[key]}

    @classmethod
    def from_url(cls, query: Mapping[str, Sequence[str]]) -> "Controls":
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
            )
        except ValueError:
            raise LabError("Its size, code share and weights must be numbers.") from None
        if not 0 <= controls.code <= 100 or not all(
            0 <= w < 1e6 for w in controls.weights.values()
        ):
            raise LabError("Its code share must be 0 to 100, and its weights 0 or more.")
        controls._without_mix()
        return controls

    def _without_mix(self) -> Recipe:
        return Recipe(
            algorithm=self.algorithm,
            vocab_size=self.size,
            split_rule=self.split,
            special_tokens=self.special,
        )

    def _written(self) -> dict[str, list[str]]:
        return {
            "size": [str(self.size)],
            "code": [f"{self.code:.11g}"],
            "weight": [
                f"{name}:{weight:.11g}" for name, weight in self.weights.items() if weight != 1
            ],
            "algorithm": [self.algorithm],
            "split": [self.split],
            "special": [" ".join(self.special)],
        }


def code_corpora(engine: Engine) -> list[str]:
    """Empty unless there is both code and something else, and so a share of code to set."""
    names = engine.collection.trainable
    code = [name for name in names if engine.collection.corpora[name].kind == "code"]
    return code if len(code) < len(names) else []


def _snapped(shares: mix.Shares, engine: Engine) -> Mix:
    """The equal and natural mixes by name, so that rounding in a URL can't blur them."""
    named: tuple[Mix, ...] = ({}, "natural")
    for exact in named:
        wanted = mix.mix_shares(exact, engine.collection.train_bytes)
        if all(math.isclose(share, wanted[name], rel_tol=1e-8) for name, share in shares.items()):
            return exact
    return mix.percentages(shares)

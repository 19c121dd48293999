"""The controls as a link's parameters.

A link gives the mix as the share of `code`, and a `weight` within code or within the rest for each
corpus that differs from the others. That keeps it short, and only this module knows that form.
"""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe import ALGORITHMS, OPTIONS, Recipe, mix
from tokenizer_lab.runtime import lazy
from tokenizer_lab.ui import link_options
from tokenizer_lab.ui.controls import CODE_HEAVY, Controls, Trainable, code_corpora
from tokenizer_lab.ui.tab import Query

KEYS = {"size", "code", "weight", "lock", "exponent", "algorithm", "split", "special", "options"}
MOST_WEIGHT = 1e6


def written(controls: Controls, corpora: Trainable) -> Query:
    """The controls as a link's parameters, without those that are at their defaults."""
    shares, code, weights = controls.shares, code_corpora(corpora), dict[str, str]()
    for group in (code, [name for name in shares if name not in code]):
        if positive := [shares[name] for name in group if shares[name]]:
            # The commonest share gets the weight 1, which is left out.
            unit = max(min(statistics.multimode(positive)), 10 * max(positive) / MOST_WEIGHT)
            weights |= {name: f"{shares[name] / unit:.11g}" for name in group}
    percent = f"{100 * min(sum(shares[name] for name in code), 1):.11g}"
    values = {
        "size": controls.size,
        "code": percent if code and percent != f"{100 * CODE_HEAVY:.11g}" else None,
        "weight": [f"{name}:{weight}" for name, weight in weights.items() if weight != "1"],
        "lock": list(controls.locked),
        "exponent": controls.exponent,
        "algorithm": None if controls.algorithm == Controls.algorithm else controls.algorithm,
        "split": controls.split,
        "special": None if controls.special is None else " ".join(controls.special),
        "options": link_options.packed(controls.options) if controls.options else None,
    }
    return {
        k: v if isinstance(v, list) else [str(v)] for k, v in values.items() if v not in (None, [])
    }


def read(
    query: Mapping[str, Sequence[str]],
    corpora: Trainable,
    look_up: link_options.Lookup = lambda _: None,
) -> Controls:
    """The controls that a link holds, without its `unknown_corpora`."""
    last = {key: values[-1] for key, values in query.items() if values}
    try:
        size = int(last["size"]) if "size" in last else None
        exponent = float(last["exponent"]) if "exponent" in last else None
        code = float(last["code"]) / 100 if "code" in last else CODE_HEAVY
        weights = {name: float(weight) for name, weight in _weights(query).items()}
    except ValueError:
        raise LabError("Its size, code share, weights and exponent must be numbers.") from None
    if not 0 <= code <= 1 or not all(0 <= weight < MOST_WEIGHT for weight in weights.values()):
        raise LabError("Its code share must be 0 to 100, and its weights 0 or more.")
    if not 0 <= (exponent or 0) <= 1:
        raise LabError("Its exponent must be 0 to 1.")
    split = last.get("split")
    special = tuple(last["special"].split()) if "special" in last else None
    options = link_options.unpacked(last["options"], look_up) if "options" in last else {}
    controls = Controls(
        size,
        _shares(code, {name: weights.get(name, 1.0) for name in corpora}, code_corpora(corpora)),
        tuple(name for name in query.get("lock", ()) if name in corpora),
        exponent,
        last.get("algorithm", Controls.algorithm),
        split,
        special,
        options and _checked(options | {"split_rule": split, "special_tokens": special}),
    )
    controls.without_mix()
    return controls


def unknown_corpora(query: Mapping[str, Sequence[str]], corpora: Trainable) -> list[str]:
    named = dict.fromkeys([*_weights(query), *query.get("lock", ())])
    return [name for name in named if name not in corpora]


def _weights(query: Mapping[str, Sequence[str]]) -> dict[str, str]:
    return dict(value.rpartition(":")[::2] for value in query.get("weight", ()))


def _shares(share: float, weights: dict[str, float], code: list[str]) -> mix.Shares:
    if not any(weights[name] for name in weights if name not in code):
        share = 1.0
    if len(code) > 1 and not any(weights[name] for name in code):
        share = 0.0
    if not any(weights.values()):
        return weights and mix.normalised(weights)
    return mix.normalised(mix.with_group_share(weights, code, share))


def _checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options, validated. No algorithm takes all, but they do between them."""
    validate, options = lazy.pydantic.TypeAdapter(Recipe).validate_python, dict[str, Any]()
    try:
        for name in ALGORITHMS:
            if not (due := given.keys() - options.keys() - set(ALGORITHMS[name].lacks)):
                continue
            # BPE comes first, and checks those that only hold together.
            options |= validate({key: given[key] for key in due} | {"algorithm": name}).options
    except lazy.pydantic.ValidationError:
        raise LabError("Its options are not those of a recipe.") from None
    return {name: options[name] for name in OPTIONS if name in options}

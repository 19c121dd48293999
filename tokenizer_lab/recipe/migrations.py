"""Turns what earlier releases stored into today's form. Nothing else knows the old forms.

Each function takes the plain values of one file, and leaves today's form as it is.
"""

import math
from typing import Any

from tokenizer_lab.recipe.algorithms import ALGORITHMS
from tokenizer_lab.recipe.recipe import SPECIAL_TOKENS
from tokenizer_lab.recipe.roles import unknown_token
from tokenizer_lab.recipe.split_rules import DEFAULT_RULE

Plain = dict[str, Any]
VERSION = 2  # Of lab.toml, manifest.json and last_recipe.json.
_ALWAYS_SAVED = {"algorithm", "vocab_size", "mix", "split_rule", "special_tokens"}
_FIRST_EXPORTS = ["tokenizer.json", "tokenizer_config.json", "tokenizer.model"]
_FIRST_EXPORTS += ["tokenizer.tiktoken", "new_tokens.json"]


def settings(old: Plain) -> Plain:
    """`lab.toml` in today's form. Version 1 saved only a recipe, and pinned a file by its path.

    Each such entry gets a `trained_on`, which asks the lab to store its tokenizer.
    """
    if type(old.get("version")) is not int or old["version"] != 1:
        return old
    new = {key: value for key, value in old.items() if key != "trained_on"}
    marks, pinned = _tables(old, "trained_on"), str(old.get("baseline"))
    for name, entry in _tables(old, "candidates").items():
        due = {"trained_on": marks.get(name, {})} if name in marks or _was_saved(entry) else {}
        new["candidates"] = new["candidates"] | {name: _recipe(entry) | due}
    if "path" in (entry := _tables(old, "references").get(pinned, {})):
        new["references"] = new["references"] | {pinned: entry | {"trained_on": {}}}
    if isinstance(gates := old.get("gates"), list) and isinstance(old.get("budget", {}), dict):
        metrics = [gate.get("metric") for gate in gates if isinstance(gate, dict)]
        if "training_cost" in metrics:  # Its limit was set at the price that was assumed then.
            new["budget"] = {"gpu_hour_price": 2.5} | old.get("budget", {})
    return new | {"version": VERSION}


def record(old: Plain) -> Plain:
    """`manifest.json` or `last_recipe.json` in today's form. Early manifests hold no hashes."""
    if old.get("version") != 1:
        return old
    recipe = {"recipe": _recipe(old["recipe"])} if "recipe" in old else {}
    return {"files": dict.fromkeys(_FIRST_EXPORTS)} | old | recipe | {"version": VERSION}


def _recipe(old: Plain) -> Plain:
    if old.get("like"):  # The defaults stood for "as in that tokenizer".
        unset = {"split_rule": DEFAULT_RULE, "special_tokens": list(SPECIAL_TOKENS)}
        return {key: value for key, value in old.items() if (key, value) not in unset.items()}
    match old:
        case {"algorithm": str(name), "special_tokens": list(tokens)} if "roles" not in old:
            # Any name that merely held "unk" would do for the unknown token.
            named = [token for token in tokens if isinstance(token, str) and "unk" in token.lower()]
            is_needed = name in ALGORITHMS and ALGORITHMS[name].needs_unknown_token
            if is_needed and named and not unknown_token(named):
                return old | {"roles": {"unk": named[0]}}
    return old


def _was_saved(recipe: Plain) -> bool:
    """Whether the first release wrote it, and not a person: it spelled out every key and share."""
    shares = recipe["mix"].values() if isinstance(recipe.get("mix"), dict) else ()
    total = sum(share for share in shares if isinstance(share, float))
    return recipe.keys() >= _ALWAYS_SAVED and math.isclose(total, 100)


def _tables(plain: Plain, key: str) -> dict[str, Plain]:
    """The tables under `key`. Whatever else stands there is left for validation to report."""
    entries = plain[key].items() if isinstance(plain.get(key), dict) else ()
    return {name: entry for name, entry in entries if isinstance(entry, dict)}

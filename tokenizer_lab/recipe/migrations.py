"""Turns what earlier releases stored into today's form. Nothing else knows the old forms.

Each function takes the plain values of one file, and leaves today's form as it is.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import filterfalse
from typing import Any

from tokenizer_lab.errors import numbered
from tokenizer_lab.recipe.algorithms import ALGORITHMS
from tokenizer_lab.recipe.recipe import SPECIAL_TOKENS
from tokenizer_lab.recipe.roles import unknown_token
from tokenizer_lab.recipe.selection import as_removed, is_removed
from tokenizer_lab.recipe.split_rules import DEFAULT_RULE

Plain = dict[str, Any]
SETTINGS_VERSION = 3  # Of lab.toml.
VERSION = 2  # Of manifest.json and last_recipe.json.
# A version 2 workspace kept removed files in the folders of its steps to undo and to redo.
REMOVED_IN_STEPS = "history/*do/*/*/*"
# Whether a stored run of the probe scored repeated lines. The first release's runs did.
PROBES_WITH_REPEATS = (False, True)

_ALWAYS_SAVED = {"algorithm", "vocab_size", "mix", "split_rule", "special_tokens"}
_FIRST_EXPORTS = ["tokenizer.json", "tokenizer_config.json", "tokenizer.model"]
_FIRST_EXPORTS += ["tokenizer.tiktoken", "new_tokens.json"]


def settings(old: Plain, samples: Sequence[str]) -> Plain:
    """`lab.toml` in today's form. `samples` are the names of the sample corpora."""
    if type(old.get("version")) is not int:
        return old
    second = _to_version_2(old) if old["version"] == 1 else old
    return _to_version_3(second, samples) if second["version"] == 2 else second


def _to_version_3(old: Plain, samples: Sequence[str]) -> Plain:
    """Version 2 had no ids. It noted a renamed corpus's `first_name`, and the names `removed`."""
    new = {key: value for key, value in old.items() if key != "removed"}
    ids: list[str] = []
    for name, entry in _tables(old, "corpora").items():
        ids.append(numbered(str(entry.get("first_name", name)), ids))
        entry = {key: value for key, value in entry.items() if key != "first_name"}
        new["corpora"] = new["corpora"] | {
            name: entry | ({"id": ids[-1]} if ids[-1] != name else {})
        }
    if not any("trained_on" in entry for entry in _tables(old, "candidates").values()):
        # A tokenizer that has yet to be stored needs its text as it was.
        for name, entry in _tables(new, "corpora").items():
            new["corpora"] = new["corpora"] | {name: _without_unfit_ntrex(entry)}
    removed = old["removed"] if isinstance(old.get("removed"), list) else []
    removed = [str(name) for name in removed if name not in _tables(old, "corpora")]
    hidden = set(map(str.casefold, removed))
    shown = [name for name in samples if name.casefold() not in hidden]
    if old.get("samples") is True and len(shown) < len(samples):
        new["samples"] = shown
    names: dict[str, str] = {}
    for name in filterfalse(is_removed, removed):
        names[name] = numbered(as_removed(name), [*removed, *names.values()])
    return _respelled(new, names) | {"version": SETTINGS_VERSION}


def _without_unfit_ntrex(corpus: Plain) -> Plain:
    """Version 2 fetched NTREX's Burmese, which is in Zawgyi, and its decomposed Yoruba."""
    burmese = "corpora/ntrex/mya.txt"
    yoruba = "corpora/ntrex/yor.txt"
    if corpus.get("path") and corpus.get("held_out") in (burmese, yoruba):
        return {key: value for key, value in corpus.items() if key not in ("held_out", "parallel")}
    if (corpus.get("path") or corpus.get("held_out")) == burmese:
        return corpus | {"enabled": False}
    return corpus


def _respelled(old: Plain, names: Mapping[str, str]) -> Plain:
    """`lab.toml` with these corpora under other names wherever it mentions them."""

    def keys(table: Any) -> Any:
        return {names.get(k, k): v for k, v in table.items()} if isinstance(table, dict) else table

    def row(entry: Any) -> Any:
        is_named = isinstance(entry, dict) and str(entry.get("corpus")) in names
        return entry | {"corpus": names[entry["corpus"]]} if is_named else entry

    new = {key: keys(value) if key == "traffic" else value for key, value in old.items()}
    for key in ("gates", "downstream"):
        if isinstance(old.get(key), list):
            new[key] = list(map(row, old[key]))
    for name, entry in _tables(old, "candidates").items():
        if "mix" in entry:
            new["candidates"] = new["candidates"] | {name: entry | {"mix": keys(entry["mix"])}}
    return new


def _to_version_2(old: Plain) -> Plain:
    """Version 1 saved only a recipe, and pinned a file by its path.

    Each such entry gets a `trained_on`, which asks the lab to store its tokenizer.
    """
    new = {key: value for key, value in old.items() if key != "trained_on"}
    marks = _tables(old, "trained_on")
    pinned = str(old.get("baseline"))
    for name, entry in _tables(old, "candidates").items():
        due = {"trained_on": marks.get(name, {})} if name in marks or _was_saved(entry) else {}
        new["candidates"] = new["candidates"] | {name: _recipe(entry) | due}
    if "path" in (entry := _tables(old, "references").get(pinned, {})):
        new["references"] = new["references"] | {pinned: entry | {"trained_on": {}}}
    if isinstance(gates := old.get("gates"), list) and isinstance(old.get("budget", {}), dict):
        metrics = [gate.get("metric") for gate in gates if isinstance(gate, dict)]
        if "training_cost" in metrics:  # Its limit was set at the price that was assumed then.
            new["budget"] = {"gpu_hour_price": 2.5} | old.get("budget", {})
    return new | {"version": 2}


def record(old: Plain) -> Plain:
    """`manifest.json` or `last_recipe.json` in today's form. Early manifests hold no hashes."""
    if old.get("version") != 1:
        return old
    recipe = {"recipe": _recipe(old["recipe"])} if "recipe" in old else {}
    return {"files": dict.fromkeys(_FIRST_EXPORTS)} | old | recipe | {"version": VERSION}


def ids_in_last_recipe(stored: Plain, ids_today: Mapping[str, str]) -> dict[str, str]:
    """Each corpus's id by its name in that recipe. Before there were ids, names served."""
    names = {name: name for name in stored["recipe"]["mix"]}
    return names | dict(stored.get("ids") or ids_today)


def may_have_tokenizers_to_store(text: str) -> bool:
    """Whether the text of an upgraded `lab.toml` may hold an entry that version 1 left unstored."""
    return "trained_on" in text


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

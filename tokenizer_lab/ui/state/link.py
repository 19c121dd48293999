"""The controls as a link's parameters.

A link gives the mix in two steps. `code` is the share of all code corpora together. A `weight` then
sets one corpus against the others on its side, code or not code, and is left out where it is 1.
We write corpora by id, but also read names, which people type. Where the weights and locks would
make the link long, they are packed into one value, `weights`. `away` packs the shares of corpora
that have left the mix, so that a reload does not lose them. Only this module knows these forms.
"""

import base64
import hashlib
import json
import math
import statistics
import struct
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import urlencode

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe import ALGORITHMS, OPTIONS, Recipe, mix
from tokenizer_lab.runtime import lazy
from tokenizer_lab.ui.state import link_options
from tokenizer_lab.ui.state.controls import (
    CODE_HEAVY,
    Controls,
    MixPlace,
    Trainable,
    are_samples,
    code_corpora,
    equal_mix,
    opening_mix,
)
from tokenizer_lab.ui.state.tab import Query

KEYS = {"size", "mix", "code", "weight", "weights", "lock", "away", "exponent"}
KEYS |= {"algorithm", "split", "special", "options"}
MOST_WEIGHT = 1e6
PLAIN_CHARACTERS = 1000  # Weights and locks that take more characters than this are packed.
MOST_CHARACTERS = 5500  # Servers take 8 KB, and a page's own choices need room too.
_DAMAGED = "The weights are cut short or damaged. Copy the whole link."
_ENTRY = struct.Struct(">4sd")  # A hash of the id, and the weight, which is negative if locked.


class Weights(NamedTuple):
    """The weights and locks that a link gives to single corpora."""

    by_name: dict[str, float]
    locked: list[str]
    unknown: list[str]  # Corpora that are not trained on here. A packed one's name is "".


def to_query(controls: Controls, corpora: Trainable) -> Query:
    """The controls as a link's parameters, without those that are at their defaults."""
    values = {
        "size": controls.size,
        "exponent": controls.exponent,
        "algorithm": None if controls.algorithm == Controls.algorithm else controls.algorithm,
        "split": controls.split,
        "special": None if controls.special is None else " ".join(controls.special),
    }
    query = {key: [str(value)] for key, value in values.items() if value is not None}
    query |= _written_mix(controls, corpora)
    if controls.away:
        query["away"] = [_packed_away(controls.away)]
    if controls.options:
        room = MOST_CHARACTERS - len(urlencode(query, doseq=True))
        query["options"] = [link_options.packed(controls.options, room)]
    return query


def from_query(
    query: Mapping[str, Sequence[str]],
    corpora: Trainable,
    look_up: link_options.Lookup = lambda _: None,
) -> Controls:
    """The controls that a link holds, without the corpora that are unknown here."""
    away = _unpacked_away(query["away"][-1]) if query.get("away") else {}
    in_mix = {name: corpus for name, corpus in corpora.items() if corpus.id not in away}
    controls = replace(_controls_in(query, in_mix, look_up), away=away)
    return controls if in_mix == corpora else controls.following(in_mix, corpora)


def _controls_in(
    query: Mapping[str, Sequence[str]], corpora: Trainable, look_up: link_options.Lookup
) -> Controls:
    last = {key: values[-1] for key, values in query.items() if values}
    try:
        size = int(last["size"]) if "size" in last else None
        exponent = float(last["exponent"]) if "exponent" in last else None
        code = float(last["code"]) / 100 if "code" in last else CODE_HEAVY
        weights, locked, _ = weights_in(query, corpora)
    except ValueError:
        raise LabError("The size, code share, weights and exponent must be numbers.") from None
    if not 0 <= code <= 1 or not all(0 <= weight < MOST_WEIGHT for weight in weights.values()):
        raise LabError("The code share must be 0 to 100, and the weights 0 or more.")
    if not 0 <= (exponent or 0) <= 1:
        raise LabError("The exponent must be 0 to 1.")
    if last.get("mix", "equal") != "equal":
        raise LabError('"mix" can only be "equal". Give any other mix with "code" and "weight".')
    shares = equal_mix(corpora) if "mix" in last else opening_mix(corpora)
    if last.keys() & {"code", "weight", "weights"} and "mix" not in last:
        shares = _shares(code, dict.fromkeys(corpora, 1.0) | weights, code_corpora(corpora))
    split = last.get("split")
    special = tuple(last["special"].split()) if "special" in last else None
    options = link_options.unpacked(last["options"], look_up) if "options" in last else {}
    controls = Controls(
        size,
        shares,
        tuple(name for name in corpora if name in locked),
        exponent,
        last.get("algorithm", Controls.algorithm),
        split,
        special,
        options and _checked(options | {"split_rule": split, "special_tokens": special}),
    )
    controls.without_mix()  # Raises if the controls make no valid recipe.
    return controls


def weights_in(query: Mapping[str, Sequence[str]], corpora: Trainable) -> Weights:
    # Ids win over names, so a corpus that takes another's old name does not get its weight.
    names = {name: name for name in corpora} | {c.id: name for name, c in corpora.items()}
    weight_texts = dict(value.rpartition(":")[::2] for value in query.get("weight", ()))
    locks = query.get("lock", ())
    weights = Weights(
        {names[each]: float(weight) for each, weight in weight_texts.items() if each in names},
        [names[each] for each in locks if each in names],
        [each for each in dict.fromkeys([*weight_texts, *locks]) if each not in names],
    )
    for packed in query.get("weights", ())[-1:]:
        by_hash = {_hash(corpus.id): name for name, corpus in corpora.items()}
        for each, weight in _unpacked(packed):
            if each not in by_hash:
                weights.unknown.append("")
                continue
            weights.by_name[by_hash[each]] = abs(weight)
            if math.copysign(1, weight) < 0:
                weights.locked.append(by_hash[each])
    return weights


def _written_mix(controls: Controls, corpora: Trainable) -> Query:
    shares = controls.shares
    code = code_corpora(corpora)
    weights = dict[str, str]()
    for group in (code, [name for name in shares if name not in code]):
        if positive := [shares[name] for name in group if shares[name]]:
            # The commonest share gets the weight 1, which is left out.
            unit_share = max(min(statistics.multimode(positive)), 10 * max(positive) / MOST_WEIGHT)
            weights |= {name: f"{shares[name] / unit_share:.11g}" for name in group}
    weights = {name: weight for name, weight in weights.items() if weight != "1"}
    query = {
        "weight": [f"{corpora[name].id}:{weight}" for name, weight in weights.items()],
        "lock": [corpora[name].id for name in controls.locked],
    }
    if len(urlencode(query, doseq=True)) > PLAIN_CHARACTERS:
        query = {"weights": [_packed(weights, controls.locked, corpora)]}
    percent = f"{100 * min(sum(shares[name] for name in code), 1):.11g}"
    # On the user's own text the mix is always stated, since a bare address opens the last recipe.
    if not are_samples(corpora) and mix.are_close(shares, equal_mix(corpora)):
        query = {"mix": ["equal"], **query}
    elif code and not (are_samples(corpora) and percent == f"{100 * CODE_HEAVY:.11g}"):
        query = {"code": [percent], **query}
    return {key: values for key, values in query.items() if values}


def _packed(weights: Mapping[str, str], locked: Sequence[str], corpora: Trainable) -> str:
    entries = (
        _ENTRY.pack(_hash(corpus.id), float(weights.get(name, 1)) * (-1 if name in locked else 1))
        for name, corpus in corpora.items()
        if name in weights or name in locked
    )
    return link_options.compressed(b"".join(entries))


def _unpacked(packed: str) -> list[tuple[bytes, float]]:
    with suppress(struct.error):
        return list(_ENTRY.iter_unpack(_decompressed(packed)))
    raise LabError(_DAMAGED)


def _packed_away(away: Mapping[str, MixPlace]) -> str:
    places = {each: [float(f"{share:.11g}"), locked] for each, (share, locked) in away.items()}
    return link_options.compressed(json.dumps(places).encode())


def _unpacked_away(packed: str) -> dict[str, MixPlace]:
    with suppress(ValueError):
        places = lazy.pydantic.TypeAdapter(dict[str, MixPlace]).validate_json(_decompressed(packed))
        if all(0 <= place.share < math.inf for place in places.values()):
            return dict(places)
    raise LabError(_DAMAGED)


def _decompressed(packed: str) -> bytes:
    with suppress(ValueError, zlib.error):
        stream = zlib.decompressobj()
        data = stream.decompress(base64.urlsafe_b64decode(packed + "=="), limits.MB)
        if stream.eof:
            return data
    raise LabError(_DAMAGED)


def _hash(corpus_id: str) -> bytes:
    return hashlib.sha256(corpus_id.encode()).digest()[:4]


def _shares(code_share: float, weights: dict[str, float], code: list[str]) -> mix.Shares:
    if not any(weights[name] for name in weights if name not in code):
        code_share = 1.0
    if len(code) > 1 and not any(weights[name] for name in code):
        code_share = 0.0
    if not any(weights.values()):
        return weights and mix.normalised(weights)
    return mix.normalised(mix.with_group_share(weights, code, code_share))


def _checked(unchecked: Mapping[str, Any]) -> dict[str, Any]:
    """The options, validated. No algorithm takes them all, so each checks those that it takes."""
    validate = lazy.pydantic.TypeAdapter(Recipe).validate_python
    options = dict[str, Any]()
    try:
        for name in ALGORITHMS:
            if not (remaining := unchecked.keys() - options.keys() - set(ALGORITHMS[name].lacks)):
                continue
            # BPE comes first, so it checks the options that are only valid together.
            fields = {key: unchecked[key] for key in remaining} | {"algorithm": name}
            options |= validate(fields).options
    except lazy.pydantic.ValidationError:
        raise LabError("The options do not make a valid recipe.") from None
    return {name: options[name] for name in OPTIONS if name in options}

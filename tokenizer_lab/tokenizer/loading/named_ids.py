"""The token ids that a model's `config.json` and `generation_config.json` name."""

import re
from collections.abc import Callable
from typing import Any

CONFIGS = ("config.json", "generation_config.json")
_HOLDS_IDS = re.compile(
    r".*_token_(id|ids|index|idx)|(begin_)?suppress_tokens|(bad|force)_words_ids|sequence_bias"
    r"|(lang|task)_to_id|vocab_offset|(bos|eos|pad|unk|mask)_(index|idx)"
)


def with_ids(config: Any, new_id: Callable[[int], int], key: str = "") -> Any:
    """A config with each id that it names, at any depth, changed by `new_id`."""
    is_inside = bool(_HOLDS_IDS.fullmatch(key))
    if isinstance(config, dict):
        return {k: with_ids(v, new_id, key if is_inside else str(k)) for k, v in config.items()}
    if key == "forced_decoder_ids" and config:
        return [[place, None if index is None else new_id(index)] for place, index in config]
    if key == "sequence_bias" and config:
        return [[list(map(new_id, ids)), bias] for ids, bias in config]
    if isinstance(config, list | tuple):
        return [with_ids(each, new_id, key) for each in config]
    return new_id(config) if is_inside and type(config) is int and config >= 0 else config


def ids_in(config: Any) -> set[int]:
    ids: dict[int, int] = {}
    with_ids(config, lambda index: ids.setdefault(index, index))
    return set(ids)

"""Rewrites a model's files for another vocabulary. Only `resize` imports this."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from tokenizer_lab.tokenizer import named_ids

Sources = Sequence[Sequence[int]]  # For each new row, the old ones whose mean it is.


def rewrite(
    source: Path, target: Path, rows: int, sources: Sources, wanted: Mapping[str, tuple[int, ...]]
) -> int:
    """Copies a file of weights with new rows in each table of tokens. Returns their bytes.

    A table has `rows` along one side, unless the new model's shapes, `wanted`, have it as it is.
    """
    as_they_are = {(_ending(name), shape) for name, shape in wanted.items()}
    with safe_open(source, "pt") as file:
        tensors, metadata = {n: file.get_tensor(n) for n in file.offset_keys()}, file.metadata()
    for name, tensor in tensors.items():
        shape = tuple(tensor.shape)
        if len(shape) <= 2 and rows in shape and (_ending(name), shape) not in as_they_are:
            side = shape.index(rows)
            tensors[name] = _rows(tensor.movedim(side, 0), sources).movedim(0, side).contiguous()
    save_file(tensors, target, metadata)
    target.chmod(target.parent.stat().st_mode & 0o666)  # The library makes it private.
    return sum(tensor.nbytes for tensor in tensors.values())


def renumbered(
    written: Any, in_full: Any, new_id: Callable[[int], int], rows: int, new_rows: int
) -> dict[str, Any]:
    """A config with its new ids and size. `in_full` also has the defaults that it leaves out."""
    changed, config = named_ids.with_ids(in_full, new_id), named_ids.with_ids(written, new_id)
    for key, value in in_full.items():
        if key == "vocab_size" and value == rows:
            config[key] = new_rows
        elif key.endswith(("_config", "encoder", "decoder")) and isinstance(value, dict):
            if inner := renumbered(written.get(key) or {}, value, new_id, rows, new_rows):
                config[key] = inner
        elif changed[key] != value:
            config[key] = changed[key]
    return dict(config)


def _rows(table: Any, sources: Sources) -> Any:
    found = table[torch.tensor([each[0] for each in sources])]
    for index, each in enumerate(sources):
        if len(each) > 1:
            found[index] = table[list(each)].float().mean(0)
    return found


def _ending(name: str) -> str:
    """A checkpoint and its class often differ in how a tensor's name begins."""
    return ".".join(name.split(".")[-2:])

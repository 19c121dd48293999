"""Rewrites a model's files for another vocabulary. Only `resize` imports this."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from tokenizer_lab.tokenizer.loading import named_ids

Sources = Sequence[Sequence[int]]  # For each new row, the old ones whose mean it is.
NEARLY_ALL = 0.9
_SIZE_KEY = re.compile(r"(\w+_)?vocab_size(_\w+)?")


def table_sizes(config: Mapping[str, Any], rows: int) -> set[int]:
    """The rows of each table that has one for every token. Some leave the last few tokens out."""
    sizes = {rows}
    for key, value in config.items():
        if isinstance(value, dict):
            sizes |= table_sizes(value, rows)
        elif (
            _SIZE_KEY.fullmatch(str(key))
            and type(value) is int
            and NEARLY_ALL * rows < value < rows
        ):
            sizes.add(value)
    return sizes


def rewrite(
    source: Path,
    target: Path,
    old_rows: set[int],
    sources: Sources,
    other_shapes: Mapping[str, tuple[int, ...]],
) -> int:
    """Copies a file of weights with new rows in each table of tokens. Returns their bytes.

    A tensor is such a table if one side's length is in `old_rows` and its shape differs in
    `other_shapes`, which describes the same model with another vocabulary size.
    """
    fixed_shapes = {(_ending(name), shape) for name, shape in other_shapes.items()}
    with safe_open(source, "pt") as file:
        tensors = {n: file.get_tensor(n) for n in file.offset_keys()}
        metadata = file.metadata()
    for name, tensor in tensors.items():
        shape = tuple(tensor.shape)
        sides = [side for side, length in enumerate(shape) if length in old_rows]
        if len(shape) <= 2 and sides and (_ending(name), shape) not in fixed_shapes:
            table = _rows(tensor.movedim(sides[0], 0), sources)
            tensors[name] = table.movedim(0, sides[0]).contiguous()
    save_file(tensors, target, metadata)
    target.chmod(target.parent.stat().st_mode & 0o666)  # The library makes it private.
    return sum(tensor.nbytes for tensor in tensors.values())


def renumbered(
    written: Any, in_full: Any, new_id: Callable[[int], int], old_rows: set[int], new_rows: int
) -> dict[str, Any]:
    """A config with its new ids and size. `in_full` also has the defaults that it leaves out."""
    changed = named_ids.with_ids(in_full, new_id)
    config = named_ids.with_ids(written, new_id)
    for key, value in in_full.items():
        if _SIZE_KEY.fullmatch(str(key)) and type(value) is int and value in old_rows:
            config[key] = new_rows
        elif key.endswith(("_config", "encoder", "decoder")) and isinstance(value, dict):
            if inner := renumbered(written.get(key) or {}, value, new_id, old_rows, new_rows):
                config[key] = inner
        elif changed[key] != value:
            config[key] = changed[key]
    return dict(config)


def _rows(table: Any, sources: Sources) -> Any:
    # A model gives the first row to the tokens that a shorter table leaves out.
    sources = [[row if row < len(table) else 0 for row in each] for each in sources]
    new_table = table[torch.tensor([each[0] for each in sources])]
    for index, each in enumerate(sources):
        if len(each) > 1:
            new_table[index] = table[list(each)].float().mean(0)
    return new_table


def _ending(name: str) -> str:
    """A checkpoint and its class often differ in how a tensor's name begins."""
    return ".".join(name.split(".")[-2:])

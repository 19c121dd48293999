"""Which model an adapted tokenizer is for, as its export records it."""

import json
from contextlib import suppress
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from tokenizer_lab.errors import LabError
from tokenizer_lab.tokenizer import loading
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.bpe_formats import MANIFEST
from tokenizer_lab.tokenizer.export import ORIGINAL
from tokenizer_lab.tokenizer.model_shape import ModelShape


class Way(StrEnum):
    KEEP = "keep"
    EXTEND = "extend"
    SHRINK = "shrink"
    REPLACE = "replace"


class Origin(NamedTuple):
    """The tokenizer that the model was trained with, and each step that was taken from it."""

    name: str
    tokenizer: Tokenizer
    shape: ModelShape | None = None
    ways: tuple[Way, ...] = ()

    def then(self, way: Way) -> "Origin":
        return self if way is Way.KEEP else self._replace(ways=(*self.ways, way))

    def written(self) -> dict[str, Any]:
        return {"name": self.name, "ways": self.ways, "model": self.shape and asdict(self.shape)}


def origin_of(path: Path) -> Origin | None:
    """Of an exported folder, or of a file in one."""
    folder = path.parent if path.is_file() else path
    with suppress(OSError, ValueError, KeyError, TypeError, LabError):  # Then it is not ours.
        written = json.loads((folder / MANIFEST).read_bytes())["origin"]
        ways = tuple(map(Way, written["ways"])) if path.name != ORIGINAL else ()
        tokenizer = loading.load_tokenizer(folder / ORIGINAL if ways else path)
        shape = ModelShape(**written["model"]) if written["model"] else None
        return Origin(str(written["name"]), tokenizer, shape, ways)
    return None

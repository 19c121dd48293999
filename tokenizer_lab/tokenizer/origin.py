"""Which model an adapted tokenizer is for, as its export records it."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from tokenizer_lab.errors import LabError
from tokenizer_lab.tokenizer import loading, stored_config
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.bpe_formats import MANIFEST
from tokenizer_lab.tokenizer.export import ID_MAP, NEW_TOKENS, ORIGINAL, manifest_of
from tokenizer_lab.tokenizer.model_shape import ModelShape


class Way(StrEnum):
    KEEP = "keep"
    EXTEND = "extend"
    SHRINK = "shrink"
    REPLACE = "replace"


STEP_FILES = {Way.EXTEND: NEW_TOKENS, Way.SHRINK: ID_MAP}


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
    """Of an exported folder, or of a file in one. The tokenizer in it may have been saved anew."""
    if not (written := manifest_of(path).get("origin")):
        return None
    with stored_config.checked(str(path)):
        ways = tuple(map(Way, written["ways"])) if path.name != ORIGINAL else ()
        shape = ModelShape(**written["model"]) if written["model"] else None
        name = str(written["name"])
    original = (path.parent if path.is_file() else path) / ORIGINAL
    if ways and not original.is_file():
        raise LabError(
            f"{original} is missing, so the lab can't tell what this tokenizer was adapted from. "
            f"Put it back, or delete the {MANIFEST} beside it."
        )
    return Origin(name, loading.load_tokenizer(original if ways else path), shape, ways)

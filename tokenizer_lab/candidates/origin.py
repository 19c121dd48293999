"""The model that a tokenizer was made for, as its export records it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

from tokenizer_lab.errors import LabError
from tokenizer_lab.tokenizer.exporting.export import ID_MAP, NEW_TOKENS, ORIGINALS, Files
from tokenizer_lab.tokenizer.loading import stored_config
from tokenizer_lab.tokenizer.loading.file_formats import MANIFEST
from tokenizer_lab.tokenizer.loading.model_shape import ModelShape
from tokenizer_lab.tokenizer.loading.tokenizer_files import TokenizerFiles, main_name


class Way(StrEnum):
    """What can be done with the tokenizer of a model that exists."""

    KEEP = "keep"
    EXTEND = "extend"
    SHRINK = "shrink"
    REPLACE = "replace"


STEP_FILES = {Way.EXTEND: NEW_TOKENS, Way.SHRINK: ID_MAP}


@dataclass(frozen=True)
class Origin:
    """The tokenizer that a model was trained with, and each step that was taken from it."""

    name: str
    files: TokenizerFiles
    shape: ModelShape | None = None
    named_tokens: tuple[str, ...] = ()  # The tokens that the model's configs name. They must stay.
    has_all_ids: bool = True
    ways: tuple[Way, ...] = ()
    steps: Mapping[Way, bytes] = field(default_factory=dict)  # Each way's latest step file.

    @classmethod
    def of(cls, files: TokenizerFiles) -> "Origin | None":
        """The origin that an export records, if a step was taken from it."""
        with stored_config.reporting_bad_config(files.main):
            recorded = files.manifest.get("origin", {})
            name = str(recorded.get("name"))
            ways = tuple(map(Way, recorded.get("ways", ())))
        if not ways:
            return None
        if not (original := next(filter(files.read, ORIGINALS), None)):
            raise LabError(
                f"{ORIGINALS[-1]} is missing, so the lab can't tell what this tokenizer was "
                f"adapted from. Put that file back, or delete the tokenizer's {MANIFEST}."
            )
        ways_with_files = [way for way in dict.fromkeys(reversed(ways)) if way in STEP_FILES][::-1]
        steps = {way: file for way in ways_with_files if (file := files.read(STEP_FILES[way]))}
        origin = cls.beside(files, name, TokenizerFiles(original, files.read))
        return replace(origin, ways=ways, steps=steps)

    @classmethod
    def beside(cls, files: TokenizerFiles, name: str, original: TokenizerFiles) -> "Origin":
        """The model that `files` describe, with `original` as its tokenizer."""
        return cls(name, original, files.shape, files.named_tokens, files.has_all_ids)

    def then(self, way: Way, file: bytes | None = None) -> "Origin":
        """The origin one step further. A folder has room for only one step file of each way."""
        stored_ways = list(self.steps)
        kept_ways = stored_ways[stored_ways.index(way) + 1 :] if way in stored_ways else stored_ways
        steps = {each: self.steps[each] for each in kept_ways}
        if file:
            steps[way] = file
        ways = tuple(each for each in (*self.ways, way) if each != Way.KEEP)
        if way is Way.REPLACE:
            return replace(self, named_tokens=(), has_all_ids=True, ways=ways, steps={})
        return replace(self, ways=ways or (way,), steps=steps)

    def exported(self) -> tuple[Files, dict[str, Any]]:
        """Its files in an export, and its entry in the manifest."""
        original = self.files.tokenizer
        files = {f"original_{main_name(original)}": original.file} if self.ways else {}
        entry: dict[str, Any] = {"name": self.name, "ways": self.ways}
        entry["model"] = self.shape and asdict(self.shape)
        entry |= {"named_tokens": self.named_tokens, "has_all_ids": self.has_all_ids}
        files |= {STEP_FILES[way]: file for way, file in self.steps.items()}
        return files, {"origin": entry}

"""Reads the files beside a tokenizer, in a folder or on the Hub, by name.

Two names stand for more than a file: the named chat templates, and the headers of the weights.
Each is gathered into one, so that it can be stored with the tokenizer.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tokenizer_lab.errors import LabError
from tokenizer_lab.runtime.cache import Cache
from tokenizer_lab.tokenizer.loading.model_hub import HubPlace, check_size, is_online
from tokenizer_lab.tokenizer.loading.model_shape import TENSORS, tensors_in, weight_files
from tokenizer_lab.tokenizer.loading.stored_config import TEMPLATES

TEMPLATES_FOLDER = "additional_chat_templates"
DEFAULT_TEMPLATE = "chat_template.jinja"


@dataclass(frozen=True)
class InFolder:
    folder: Path

    def __call__(self, name: str) -> bytes | None:
        if (path := self.folder / name).is_file():
            check_size(path.stat().st_size, name)
            return path.read_bytes()
        if name == TEMPLATES:
            paths = sorted((self.folder / TEMPLATES_FOLDER).glob("*.jinja"))
            return gathered_templates({path.name: path.read_bytes() for path in paths})
        if name == TENSORS:
            with suppress(OSError, ValueError):  # There are no weights, or only Git's pointers.
                headers = (tensors_in(self.folder / each) for each in weight_files(self))
                return _as_file({n: tensor for each in headers for n, tensor in each.items()})
        return None


@dataclass(frozen=True)
class OnHub:
    place: HubPlace
    folder: PurePosixPath
    main: str
    download: bool
    cache: Cache  # For what the Hub's own cache does not keep.

    def __call__(self, name: str) -> bytes | None:
        if name not in (TEMPLATES, TENSORS):
            is_main = name == self.main
            return self.place.read(self.folder / name, download=self.download, is_main=is_main)
        key = name, self.place.model, self.place.revision, self.folder
        if not (self.download and is_online()):
            return self.cache.find(key) or None
        if name == TEMPLATES:
            return self.cache.get(key, self._templates) or None
        with suppress(LabError):  # The model's size is then estimated, or asked for.
            return self.cache.get(key, self._tensors)
        return None

    def _templates(self) -> bytes:
        folder = self.folder / TEMPLATES_FOLDER
        names = self.place.names_in(folder) if self(DEFAULT_TEMPLATE) else []
        return gathered_templates({n: self(f"{TEMPLATES_FOLDER}/{n}") for n in names}) or b""

    def _tensors(self) -> bytes | None:
        headers = (self.place.tensors_in(self.folder / each) for each in weight_files(self))
        return _as_file({name: tensor for each in headers for name, tensor in each.items()})


def gathered_templates(files: Mapping[str, bytes | None]) -> bytes | None:
    """The named chat templates among some files, as one JSON file."""
    return _as_file(
        {
            name.removesuffix(".jinja"): file.decode("utf-8-sig")
            for name, file in files.items()
            if file and name.endswith(".jinja") and name != DEFAULT_TEMPLATE
        }
    )


def _as_file(entries: Mapping[str, object]) -> bytes | None:
    return json.dumps(entries).encode() if entries else None

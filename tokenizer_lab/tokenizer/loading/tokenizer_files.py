"""A tokenizer's files: in a folder, on the Hugging Face Hub, or in memory."""

import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.runtime.atomic import real_path
from tokenizer_lab.runtime.cache import Cache
from tokenizer_lab.tokenizer.backends.base import Tokenizer
from tokenizer_lab.tokenizer.backends.hugging_face import JsonTokenizer
from tokenizer_lab.tokenizer.backends.in_python import PythonTokenizer
from tokenizer_lab.tokenizer.backends.sentence_piece import SentencePieceTokenizer
from tokenizer_lab.tokenizer.exporting import export
from tokenizer_lab.tokenizer.exporting.export import FORMATS, SENTENCEPIECE_NAMES, Files
from tokenizer_lab.tokenizer.loading import model_folder, named_ids, stored_config
from tokenizer_lab.tokenizer.loading.file_formats import MANIFEST, RANKS, from_bytes
from tokenizer_lab.tokenizer.loading.model_hub import HubPlace, check_size
from tokenizer_lab.tokenizer.loading.model_shape import TENSORS, ModelShape
from tokenizer_lab.tokenizer.loading.places import InFolder, OnHub, gathered_templates
from tokenizer_lab.tokenizer.loading.stored_config import (
    CONFIG,
    MODEL_CONFIG,
    TEMPLATES,
    Beside,
    Json,
)

# In the order in which they are looked for.
MAIN_NAMES = ["tokenizer.json", *SENTENCEPIECE_NAMES, "tekken.json", "vocab.json", "vocab.txt"]
MAIN_NAMES += ["tokenizer.tiktoken"]
SUFFIXES = (".json", ".model", ".spm", ".tiktoken", ".txt")
ONLY_SCORED = (
    "runs in Python alone, so the lab can score it, but can't adapt or export it. To replace it, "
    "train a new tokenizer."
)
_COMPANIONS = {MANIFEST, "merges.txt", *model_folder.SETTINGS, *named_ids.CONFIGS}


@dataclass(frozen=True, eq=False)
class TokenizerFiles:
    """A tokenizer's main file by name, and a way to read each of its folder's files once."""

    main: str
    beside: Beside
    folder: Path | None = None  # If they are on this machine.
    model: str | None = None  # If they are on the Hub.
    cache: Cache = field(default_factory=Cache, repr=False)
    is_stored: bool = False  # By the lab, in a workspace.
    weights: Beside | None = None  # Reads the model that a stored copy is from.
    _read: dict[str, bytes | None] = field(default_factory=dict, repr=False)

    @classmethod
    def at(cls, path: Path, cache: Cache | None = None) -> "TokenizerFiles":
        """The tokenizer in a file, or in a folder."""
        if not real_path(path).exists():
            raise LabError(f"There is no tokenizer at {path}. Check the path.")
        if path.is_file() and path.suffix.lower() == ".zip":
            check_size(path.stat().st_size, path.name)
            return cls.of({path.name: path.read_bytes()}, cache)
        beside = InFolder(path if path.is_dir() else path.parent)
        main = path.name
        if path.is_dir():
            main = _main_among([p.name for p in path.iterdir() if p.is_file()], beside, str(path))
        main = "vocab.json" if main == "merges.txt" else main
        return cls(main, beside, beside.folder, cache=cache or Cache())

    @classmethod
    def of(cls, files: Mapping[str, bytes], cache: Cache | None = None) -> "TokenizerFiles":
        """The tokenizer among these files. A single file may have any name, or be a zip."""
        for name in [name for name in files if name.lower().endswith(".zip")]:
            others = {each: files[each] for each in files if each != name}
            files = others | export.unzipped(files[name], name)
        own = [name for name in files if name not in _COMPANIONS and not name.endswith(".jinja")]
        main = own[0] if len(own) == 1 else _main_among(files, files.get, "The upload")
        with stored_config.reporting_bad_config(main):
            beside = {TEMPLATES: gathered_templates(files), **files}.get
        return cls(main, beside, cache=cache or Cache())

    @classmethod
    def holding(cls, tokenizer: Tokenizer) -> "TokenizerFiles":
        return cls.of({main_name(tokenizer): tokenizer.file})

    @classmethod
    def on_hub(
        cls, source: str, cache: Cache | None = None, *, download: bool = True
    ) -> "TokenizerFiles":
        """The tokenizer of a model. Files that are on this machine are not asked for again."""
        if not (place := HubPlace.of(source)):
            raise LabError(f'"{source}" is not a model id. One looks like openai-community/gpt2.')
        is_file = place.path.suffix.lower() in SUFFIXES
        cache = cache or Cache()
        for name in [place.path.name] if is_file else [*MAIN_NAMES, CONFIG]:
            main = "vocab.json" if name == "merges.txt" else name
            beside = OnHub(
                place, place.path.parent if is_file else place.path, main, download, cache
            )
            if file := place.fetch(beside.folder / main, download=download):
                # Every other file is then of the same commit, even if the model changes meanwhile.
                beside = replace(beside, place=place.at_commit_of(file))
                return cls(main, beside, model=source, cache=cache)
        raise LabError(
            f'"{source}" has no tokenizer.json or other tokenizer file on the Hugging Face Hub. '
            "Check the spelling, or give the address of its folder or file."
        )

    def copied_from(self, model: str | None, *, download: bool) -> "TokenizerFiles":
        """These files, with the model on the Hub to ask for its weights' headers."""
        if not (model and (place := HubPlace.of(model))):
            return self
        folder = place.path.parent if place.path.suffix.lower() in SUFFIXES else place.path
        return replace(self, weights=OnHub(place, folder, self.main, download, self.cache))

    def read(self, name: str) -> bytes | None:
        if name not in self._read:
            self._read[name] = self.beside(name)
        return self._read[name]

    def path(self, name: str) -> Path | None:
        """Where a file of any size is on this machine, after a download if need be."""
        if isinstance(self.beside, OnHub):
            place = replace(self.beside.place, takes_any_size=True)
            return place.fetch(self.beside.folder / name, download=self.beside.download)
        return self.folder / name if self.folder and (self.folder / name).is_file() else None

    def present(self, names: Iterable[str]) -> Files:
        return {name: file for name in names if (file := self.read(name)) is not None}

    @property
    def tokenizer(self) -> Tokenizer:
        """The tokenizer as its model gets it."""
        return self._loaded[0]

    @property
    def config(self) -> Json:
        """Its configuration, as one `tokenizer_config.json` that stands alone."""
        return self._loaded[1]

    @property
    def formats(self) -> Files:
        """The tokenizer in each format that it came in."""
        own = self.tokenizer
        if isinstance(own, PythonTokenizer):
            raise LabError(f"This tokenizer {ONLY_SCORED}")
        if self.main not in FORMATS or not self.has_all_ids:
            return {main_name(own): own.file}
        files = {n: file for n, file in self.present(FORMATS).items() if not RANKS.match(file)}
        return files | ({"tokenizer.json": own.file} if isinstance(own, JsonTokenizer) else {})

    # An export holds no file of the model, so the next three properties come from its manifest.

    @cached_property
    def shape(self) -> ModelShape | None:
        """Its model's dimensions."""
        with stored_config.reporting_bad_config(self.label):
            if written := self._origin.get("model"):
                return ModelShape(**written)
            config = stored_config.json_file(self.read, MODEL_CONFIG)
            headers = config and (self.read(TENSORS) or (self.weights and self.weights(TENSORS)))
            return ModelShape.of(config, json.loads(headers or "{}"))

    @cached_property
    def named_tokens(self) -> tuple[str, ...]:
        """The tokens whose ids its model's configs name."""
        with stored_config.reporting_bad_config(self.label):
            if "named_tokens" in self._origin:
                return tuple(self._origin["named_tokens"])
            configs = [stored_config.json_file(self.read, name) for name in named_ids.CONFIGS]
            ids = named_ids.ids_in(configs)
        names = self.tokenizer.names if ids else []
        return tuple(names[index] for index in sorted(ids) if index < len(names))

    @property
    def has_all_ids(self) -> bool:
        """False for a tiktoken file, or a `.model` whose config was not read: both lack tokens."""
        if self.manifest:
            return bool(self._origin.get("has_all_ids", True))
        if not isinstance(self.tokenizer, SentencePieceTokenizer):
            return not RANKS.match(self._main_file)
        return not self.present([CONFIG, "added_tokens.json", "tokenizer.json"])

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """The manifest of the export that the main file belongs to. Empty if the lab wrote none."""
        manifest = {} if self.main in export.ORIGINALS else export.manifest_in(self.read(MANIFEST))
        return manifest if self.main in manifest.get("files", ()) else {}

    def is_as_written(self, *names: str) -> bool:
        """Whether these files are as exported. With no names: all are, and none is overridden."""
        if not names and self.present(model_folder.OVERRIDES):
            return False
        names = names or self.manifest.get("files", [self.main])
        return all(export.is_as_written(self.manifest, name, self.read(name)) for name in names)

    def contents(self) -> Files:
        """Every file that is needed to load the same tokenizer again.

        The headers of a Hub model's weights take hundreds of requests, so they are left for later.
        """
        # Asking for each of these fills `_read` with the files that it needs.
        if not isinstance(self.tokenizer, PythonTokenizer):
            _ = self.formats
        _ = (
            self.named_tokens,
            self.model or self.shape,
            self.present(self.manifest.get("files", ())),
        )
        return self.present([name for name in self._read if not (self.model and name == TENSORS)])

    def sizes(self) -> dict[str, int]:
        """The bytes of each file of its model, by the path inside the model's folder."""
        if isinstance(self.beside, OnHub):
            return self.beside.place.sizes_under(self.beside.folder)
        paths = sorted(self.folder.rglob("*")) if self.folder else []
        return {
            path.relative_to(str(self.folder)).as_posix(): path.stat().st_size
            for path in paths
            if path.is_file()
        }

    @property
    def _origin(self) -> Json:
        return self.manifest.get("origin", {})

    @property
    def label(self) -> str:
        return self.model or str(self.folder or self.main)

    @property
    def _main_file(self) -> bytes:
        if (file := self.read(self.main)) is None:
            raise LabError(f"{self.main} is missing. Give it together with its merges.txt.")
        return file

    @cached_property
    def _loaded(self) -> tuple[Tokenizer, Json]:
        with stored_config.reporting_bad_config(self.label):
            if self.main.startswith("vocab.") or self.main == CONFIG:
                return self._as_a_model_gets_it(self._main_file)
            own = from_bytes(self._main_file, self.main, self.read)
            if self.main in export.ORIGINALS:  # The config beside it is the adapted tokenizer's.
                return own, {}
            config = stored_config.json_file(self.read, CONFIG)
            if self.is_as_written(self.main, CONFIG) and not self.present(model_folder.OVERRIDES):
                return own, config
            has_settings = self.main in FORMATS and self.present(model_folder.SETTINGS)
            if has_settings and self.main == "tokenizer.json":
                return self._as_a_model_gets_it(own.file)
            if isinstance(own, JsonTokenizer):
                return own, stored_config.standing_alone(own, {}, {})
            if has_settings and not self.read("tokenizer.json"):
                # A tokenizer stored as its `.model` alone must still open. It gets a caution.
                with suppress(LabError) if self.is_stored else nullcontext():
                    return self._as_a_model_gets_it(own.file)
            return own, {}

    def _as_a_model_gets_it(self, file: bytes) -> tuple[Tokenizer, Json]:
        return model_folder.read(self.read, self.main, file, self.label, self.cache)


def stamp_of(path: Path) -> list[tuple[str, int, int]]:
    """What changes when a file of the tokenizer at this path does. No file is opened."""
    folder = path if path.is_dir() else path.parent
    stamp = []
    for each in sorted(folder.glob("*")):
        if each.name == path.name or each.name in (*MAIN_NAMES, *_COMPANIONS) or path == folder:
            with suppress(OSError):  # The file has just been deleted.
                stamp.append((each.name, each.stat().st_size, each.stat().st_mtime_ns))
    return stamp


def main_name(tokenizer: Tokenizer) -> str:
    return "tokenizer.json" if isinstance(tokenizer, JsonTokenizer) else "tokenizer.model"


def is_path(source: str) -> bool:
    """Whether it is written like a file or folder, rather than a place on the Hub."""
    has_suffix = Path(source).suffix.lower() in SUFFIXES
    return not HubPlace.of(source) or (has_suffix and "://" not in source and "@" not in source)


def _main_among(names: Collection[str], read: Beside, where: str) -> str:
    manifest = export.manifest_in(read(MANIFEST))
    first = manifest.get("main", "tokenizer.model")  # Where both are there, it is the original.
    if first in names and export.is_as_written(manifest, first, read(first)):
        return first
    if usual := [name for name in MAIN_NAMES if name in names]:
        return usual[0]
    if CONFIG in names:  # The class that it names tells which files it needs, if any.
        return CONFIG
    others = sorted(name for name in names if name.endswith((".model", ".spm", ".tiktoken")))
    if len(others) > 1:
        raise LabError(f"{where} holds several tokenizers: {listing(others)}. Name one file.")
    if not others:
        raise LabError(f"{where} holds no tokenizer.json or tokenizer.model. Give one of those.")
    return others[0]

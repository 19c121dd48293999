"""A tokenizer's files: in a folder, on the Hugging Face Hub, or in memory."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.runtime.atomic import real_path
from tokenizer_lab.tokenizer import export, stored_config
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.bpe_formats import MANIFEST, Beside
from tokenizer_lab.tokenizer.hub import Place, check_size
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer
from tokenizer_lab.tokenizer.loading import from_bytes
from tokenizer_lab.tokenizer.model_shape import ModelShape
from tokenizer_lab.tokenizer.stored_config import Json

# In the order in which they are looked for.
MAIN_NAMES = ["tokenizer.json", "tokenizer.model", "spiece.model", "sentencepiece.bpe.model"]
MAIN_NAMES += ["tekken.json", "vocab.json", "tokenizer.tiktoken"]
SUFFIXES = (".json", ".model", ".spm", ".tiktoken", ".txt")
_COMPANIONS = {MANIFEST, "merges.txt", "tokenizer_config.json", "config.json"}


@dataclass(frozen=True, eq=False)
class TokenizerFiles:
    """A tokenizer's main file by name, and a way to read it and those beside it, each once."""

    main: str
    beside: Beside
    folder: Path | None = None  # If they are on this machine.
    model: str | None = None  # If they are on the Hub.
    _read: dict[str, bytes | None] = field(default_factory=dict, repr=False)

    @classmethod
    def at(cls, path: Path) -> "TokenizerFiles":
        """The tokenizer in a file, or in a folder."""
        if not real_path(path).exists():
            raise LabError(f"There is no tokenizer at {path}. Check the path.")
        folder = path if path.is_dir() else path.parent

        def beside(name: str) -> bytes | None:
            if not (folder / name).is_file():
                return None
            check_size((folder / name).stat().st_size, name)
            return (folder / name).read_bytes()

        main = path.name
        if path.is_dir():
            main = _main_among([p.name for p in path.iterdir() if p.is_file()], beside, str(path))
        return cls("vocab.json" if main == "merges.txt" else main, beside, folder)

    @classmethod
    def of(cls, files: Mapping[str, bytes]) -> "TokenizerFiles":
        """The tokenizer among these files. One alone may have any name."""
        own = [name for name in files if name not in _COMPANIONS]
        main = own[0] if len(own) == 1 else _main_among(files, files.get, "The upload")
        return cls(main, files.get)

    @classmethod
    def holding(cls, tokenizer: Tokenizer) -> "TokenizerFiles":
        return cls.of({main_name(tokenizer): tokenizer.file})

    @classmethod
    def on_hub(cls, source: str, *, download: bool = True) -> "TokenizerFiles":
        """The tokenizer of a model. Files that are on this machine are not asked for again."""
        if not (place := Place.of(source)):
            raise LabError(f'"{source}" is not a model id. One looks like openai-community/gpt2.')
        is_file = place.path.suffix.lower() in SUFFIXES
        folder = place.path.parent if is_file else place.path

        def beside(main: str, name: str) -> bytes | None:
            return place.read(folder / name, download=download, is_main=name == main)

        for name in [place.path.name] if is_file else MAIN_NAMES:
            main = "vocab.json" if name == "merges.txt" else name
            if (found := cls(main, partial(beside, main), model=source)).read(main) is not None:
                return found
        raise LabError(
            f'"{source}" has no tokenizer.json or other tokenizer file on the Hugging Face Hub. '
            "Check the spelling, or give the address of its folder or file."
        )

    def read(self, name: str) -> bytes | None:
        if name not in self._read:
            self._read[name] = self.beside(name)
        return self._read[name]

    @property
    def tokenizer(self) -> Tokenizer:
        """The tokenizer as its model gets it, with the tokens that only its config names."""
        return self._loaded[0]

    @property
    def config(self) -> Json:
        """Its configuration, as one `tokenizer_config.json` that stands alone."""
        return self._loaded[1]

    @property
    def shape(self) -> ModelShape | None:
        """Its model's dimensions. An export has no `config.json`, so its manifest holds them."""
        with stored_config.checked(self._label):
            if written := self.manifest.get("origin", {}).get("model"):
                return ModelShape(**written)
            return ModelShape.of(stored_config.json_file(self.read, "config.json"))

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """The manifest of the export that the main file belongs to. Empty if the lab wrote none."""
        manifest = {} if self.main in export.ORIGINALS else export.manifest_in(self.read(MANIFEST))
        return manifest if self.main in manifest.get("files", ()) else {}

    def is_as_written(self, *names: str) -> bool:
        """Whether these files, or else all, are as the lab exported them."""
        names = names or self.manifest.get("files", [self.main])
        return all(export.is_as_written(self.manifest, name, self.read(name)) for name in names)

    def contents(self) -> export.Files:
        """Every file that it takes to read the same again."""
        _ = self._loaded, self.shape, [self.read(name) for name in self.manifest.get("files", ())]
        return {name: file for name, file in dict(self._read).items() if file is not None}

    @property
    def _label(self) -> str:
        return self.model or str(self.folder or self.main)

    @cached_property
    def _loaded(self) -> tuple[Tokenizer, Json]:
        if (file := self.read(self.main)) is None:
            raise LabError(f"{self.main} is missing. Give it together with its merges.txt.")
        tokenizer = from_bytes(file, self.main, self.read)
        if self.main in export.ORIGINALS:  # The config beside it is the adapted tokenizer's.
            return tokenizer, {}
        with stored_config.checked(self._label):
            return stored_config.applied(tokenizer, self.read)


def main_name(tokenizer: Tokenizer) -> str:
    return "tokenizer.json" if isinstance(tokenizer, JsonTokenizer) else "tokenizer.model"


def is_path(source: str) -> bool:
    """Whether it is written like a file or folder, rather than a place on the Hub."""
    has_suffix = Path(source).suffix.lower() in SUFFIXES
    return not Place.of(source) or (has_suffix and "://" not in source and "@" not in source)


def _main_among(names: Collection[str], read: Beside, where: str) -> str:
    first = export.MAINS[0]
    if first in names and export.is_as_written(
        export.manifest_in(read(MANIFEST)), first, read(first)
    ):
        return first
    if usual := [name for name in MAIN_NAMES if name in names]:
        return usual[0]
    others = sorted(name for name in names if name.endswith((".model", ".spm", ".tiktoken")))
    if len(others) > 1:
        raise LabError(f"{where} holds several tokenizers: {listing(others)}. Name one file.")
    if not others:
        raise LabError(f"{where} holds no tokenizer.json or tokenizer.model. Give one of those.")
    return others[0]

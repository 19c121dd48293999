"""The files that a team takes away."""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.runtime.versions import versions
from tokenizer_lab.tokenizer.bpe_formats import MANIFEST

T = TypeVar("T")
MANIFEST_VERSION = 1
README = "README.md"
READMES = (README, "README.tokenizer.md")  # The second stands beside someone else's.
NEW_TOKENS, ID_MAP, ORIGINAL = "new_tokens.json", "id_map.json", "original_tokenizer.json"
Files = dict[str, bytes]


def described(files: Files, config: Mapping[str, Any], facts: Mapping[str, Any]) -> Files:
    """With what `transformers` needs beside them, and a manifest that has each file's hash."""
    files = files | {"tokenizer_config.json": as_json(config)}
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    manifest = {"version": MANIFEST_VERSION, **facts, "files": hashes, "versions": versions()}
    return files | {MANIFEST: as_json(manifest)}


def with_readme_as(files: Files, name: str) -> Files:
    def renamed(entries: Mapping[str, T]) -> dict[str, T]:
        return {name if key in READMES else key: value for key, value in entries.items()}

    manifest = json.loads(files[MANIFEST])
    return renamed(files) | {MANIFEST: as_json(manifest | {"files": renamed(manifest["files"])})}


def manifest_of(path: Path) -> dict[str, Any]:
    """Of an exported folder, or of a file in one. Empty where there is none of ours."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        manifest = json.loads(((path.parent if path.is_file() else path) / MANIFEST).read_bytes())
        if "tokenizer-lab" in manifest["versions"]:
            return dict(manifest)
    return {}


def exported_recipe(path: Path) -> Recipe | None:
    with suppress(KeyError, TypeError, LabError):
        return Recipe(**manifest_of(path)["recipe"])
    return None


def as_json(value: Any) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False).encode() + b"\n"


def zipped(files: Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(f"tokenizer/{name}", content)
    return buffer.getvalue()

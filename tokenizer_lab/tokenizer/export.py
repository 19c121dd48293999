"""The files that a team takes away."""

import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tokenizer_lab.atomic import replacing
from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe import Recipe, special_roles
from tokenizer_lab.tokenizer.loading import MANIFEST
from tokenizer_lab.versions import versions

MANIFEST_VERSION = 1
_OUR_FILES = ("tokenizer.model", "tokenizer.tiktoken", "new_tokens.json")
Files = dict[str, bytes]


def described(special_tokens: Sequence[str], facts: Mapping[str, Any]) -> Files:
    """What `transformers` needs beside a `tokenizer.json`, and the manifest."""
    roles = {f"{role}_token": token for role, token in special_roles(special_tokens).items()}
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "clean_up_tokenization_spaces": False}
    return {
        "tokenizer_config.json": as_json(config | roles),
        MANIFEST: as_json({"version": MANIFEST_VERSION, **facts, "versions": versions()}),
    }


def exported_recipe(path: Path) -> Recipe | None:
    """The recipe of an exported folder, or of a file in one."""
    manifest = (path.parent if path.is_file() else path) / MANIFEST
    with suppress(OSError, ValueError, KeyError, TypeError, LabError):  # Then it is not ours.
        return Recipe(**json.loads(manifest.read_bytes())["recipe"])
    return None


def as_json(value: Any) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False).encode() + b"\n"


def check_folder(folder: Path) -> None:
    """Refuse before the work, not after it."""
    if any(path.is_file() for path in (folder, *folder.parents)):
        raise LabError(f"{folder} can't be a folder: a file is in the way. Choose another.")


def write_folder(files: Files, folder: Path) -> None:
    check_folder(folder)
    replaces_an_export = (folder / MANIFEST).exists() and (folder / "tokenizer.json").exists()
    for name, content in files.items():
        with replacing(folder / name) as file:
            file.write(content)
    for name in _OUR_FILES if replaces_an_export else ():
        if name not in files:  # It would describe the tokenizer that was here before.
            (folder / name).unlink(missing_ok=True)


def zipped(files: Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(f"tokenizer/{name}", content)
    return buffer.getvalue()

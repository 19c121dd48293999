"""Builds an export: a tokenizer's files, with their config and manifest."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError, first_line
from tokenizer_lab.recipe import migrations
from tokenizer_lab.runtime.versions import versions
from tokenizer_lab.tokenizer.backends.hugging_face import JsonTokenizer
from tokenizer_lab.tokenizer.exporting import llama_cpp
from tokenizer_lab.tokenizer.loading.file_formats import MANIFEST

README = "README.md"
READMES = (README, "README.tokenizer.md")  # The second is used if README.md is taken.
NEW_TOKENS = "new_tokens.json"
ID_MAP = "id_map.json"
MIX = "mix.csv"
SENTENCEPIECE_NAMES = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "spm.model")
FORMATS = ("tokenizer.json", *SENTENCEPIECE_NAMES, "vocab.json", "merges.txt", "vocab.txt")
ORIGINALS = ("original_tokenizer.model", "original_tokenizer.json")
NAMES = {*FORMATS, *ORIGINALS, *READMES, NEW_TOKENS, ID_MAP, MIX}
NAMES |= {"tokenizer.tiktoken", "tokenizer_config.json"}
Files = dict[str, bytes]


def with_manifest(files: Files, config: Mapping[str, Any], facts: Mapping[str, Any]) -> Files:
    """`files`, what `transformers` needs beside them, and a manifest with each file's hash."""
    manifest = {"version": migrations.VERSION, **facts, "versions": versions()}
    return _with_manifest(with_config(files, config), manifest)


def with_config(files: Files, config: Mapping[str, Any]) -> Files:
    if file := files.get("tokenizer.json"):
        config = {**config, **llama_cpp.settings(JsonTokenizer(file), config)}
    return files | {"tokenizer_config.json": as_json(config)}


def with_readme(files: Files, name: str, content: bytes) -> Files:
    """The same export with this README, in place of any that it had."""
    return with_updated_manifest(
        {each: files[each] for each in files if each not in READMES} | {name: content}
    )


def with_updated_manifest(files: Files) -> Files:
    """An export whose manifest lists just the files that it has now."""
    others = {name: file for name, file in files.items() if name != MANIFEST}
    return _with_manifest(others, manifest_in(files[MANIFEST]))


def manifest_in(file: bytes | None) -> dict[str, Any]:
    """What a manifest says, brought up to the current version. Empty unless the lab wrote it."""
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        manifest = migrations.record(json.loads(file or b""))
        if "tokenizer-lab" in manifest["versions"]:
            return manifest | {"files": {n: h for n, h in manifest["files"].items() if n in NAMES}}
    return {}


def is_as_written(manifest: Mapping[str, Any], name: str, content: bytes | None) -> bool:
    """Whether the manifest lists the file with this content's hash, or with no hash at all."""
    digest = content and hashlib.sha256(content).hexdigest()
    return manifest.get("files", {}).get(name, "") in (None, digest)


def as_json(value: Any) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False).encode() + b"\n"


def hashes(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files)}


def _with_manifest(files: Files, manifest: Mapping[str, Any]) -> Files:
    return files | {MANIFEST: as_json({**manifest, "files": hashes(files)})}


def zipped(files: Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(f"tokenizer/{name}", content)
    return buffer.getvalue()


def unzipped(data: bytes, name: str) -> Files:
    """The files of an export's zip, by their names alone."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            named = {
                PurePosixPath(each.filename).name: each
                for each in archive.infolist()
                if not each.is_dir()
            }
            named = {key: each for key, each in named.items() if not key.startswith(".")}
            if sum(each.file_size for each in named.values()) > 3 * limits.TOKENIZER_BYTES:
                raise LabError(
                    f"{name} holds more than a tokenizer. Leave the model's weights out."
                )
            return {key: archive.read(each) for key, each in named.items()}
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise LabError(
            f"{name} can't be unpacked ({first_line(error)}). Export it again."
        ) from None

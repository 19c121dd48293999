"""A stored tokenizer's folder is named after its content, so any change to it shows."""

import itertools
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tokenizer_lab.errors import LabError
from tokenizer_lab.runtime.cache import Cache, fingerprint
from tokenizer_lab.tokenizer.exporting import export
from tokenizer_lab.tokenizer.exporting.export import Files, hashes
from tokenizer_lab.tokenizer.loading.file_formats import MANIFEST
from tokenizer_lab.tokenizer.loading.tokenizer_files import TokenizerFiles

HOME = "tokenizers"
FOLDER_NAME = re.compile("[0-9a-f]{12}")
_DESCRIPTIONS = {*export.READMES, export.MIX}
_LITTER = re.compile(r"\..*|Thumbs\.db|desktop\.ini")  # What file managers leave in a folder.


class Damaged(LabError):
    """A stored tokenizer's files are not those that were stored."""


def folder_name(files: Files) -> str:
    return _named_after(hashes(files))


def open_verified(path: Path, cache: Cache) -> TokenizerFiles:
    """The tokenizer at a path. If the lab stored it, only its line ends may have changed."""
    on_disk = TokenizerFiles.at(path, cache)
    folder = path.parent
    if not (folder.parent.name == HOME and FOLDER_NAME.fullmatch(folder.name)):
        return on_disk
    paths = [p for p in sorted(folder.iterdir()) if p.is_file() and not _LITTER.fullmatch(p.name)]
    forms = {each.name: _forms(each.read_bytes()) for each in paths}
    listed = export.manifest_in(on_disk.beside(MANIFEST)).get("files", {})
    # A file that only describes the tokenizer may change, as when a formatter edits the README.
    lost = {
        n: listed[n] for n in _DESCRIPTIONS & listed.keys() if listed[n] not in forms.get(n, ())
    }
    forms = {name: each for name, each in forms.items() if name not in lost}
    for digests in itertools.product(*forms.values()):
        chosen = dict(zip(forms, digests, strict=True))
        if _named_after(chosen | lost) == folder.name:
            files = {name: forms[name][digest] for name, digest in chosen.items()}
            return replace(
                on_disk,
                beside=(export.with_updated_manifest(files) if lost else files).get,
                is_stored=True,
            )
    raise Damaged(
        f"The files in {folder} have changed since the lab stored them. Bring them back as "
        "they were."
    )


def _forms(content: bytes) -> Files:
    """By its hash, the content and what it may have been before git changed its line ends."""
    plain = content.replace(b"\r\n", b"\n")
    forms = {"as it is": content, "unix": plain, "windows": plain.replace(b"\n", b"\r\n")}
    digests = hashes(forms)
    return {digests[name]: forms[name] for name in forms}


def _named_after(digests: Mapping[str, str]) -> str:
    return fingerprint(sorted(digests.items()))[:12]

"""Puts an export in a folder: whole or not at all, and over no file that the lab did not write."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from tokenizer_lab.errors import LabError, listing, numbered
from tokenizer_lab.runtime import lazy
from tokenizer_lab.runtime.atomic import expanded, real_path, replacing
from tokenizer_lab.runtime.cache import fingerprint
from tokenizer_lab.tokenizer.exporting.export import (
    README,
    READMES,
    Files,
    is_as_written,
    manifest_in,
)
from tokenizer_lab.tokenizer.loading.file_formats import MANIFEST

_ALWAYS_WRITTEN = (MANIFEST, "tokenizer_config.json", "tokenizer.json")
# What `transformers` prefers to an export's own files, if it finds them beside it.
_OVERRIDING = (
    *("added_tokens.json", "special_tokens_map.json", "tekken.json", "tokenizer.json"),
    *("chat_template.jinja", "additional_chat_templates"),
)
SET_ASIDE = ".replaced"


def own_files(folder: Path) -> list[str]:
    """The files of an earlier export that are still as the lab wrote them."""

    def read(name: str) -> bytes | None:
        return (folder / name).read_bytes() if (folder / name).is_file() else None

    manifest = manifest_in(read(MANIFEST))
    present = {name: file for name in manifest.get("files", ()) if (file := read(name))}
    unchanged = [name for name, file in present.items() if is_as_written(manifest, name, file)]
    return [MANIFEST, *unchanged] if manifest else []


def readme_name(folder: Path) -> str:
    """The name for our README. A model's card or a project's README stays, and ours goes beside."""
    is_taken = (folder / README).exists() and README not in own_files(folder)
    return READMES[1] if is_taken else README


def check_folder(
    folder: Path, names: Iterable[str] = _ALWAYS_WRITTEN, *, overwrite: bool = False
) -> None:
    """Refuses a folder where a file is in the way. Call it before the work too, to fail early."""
    if any(path.is_file() for path in (real_path(folder), *folder.parents)):
        raise LabError(f"{folder} can't be a folder: a file is in the way. Choose another.")
    if not overwrite and (in_the_way := _foreign_files(folder, [*names, *_OVERRIDING])):
        raise LabError(
            f"{folder} holds {listing(in_the_way)}, which came from outside the lab or was edited. "
            "The export could overwrite such a file, or the file could change how the exported "
            "tokenizer loads. Choose another folder, or allow the export with --overwrite "
            "(overwrite=True in Python)."
        )


def check_not_into_base(base: Path | None, folder: Path) -> None:
    if base and base.exists() and folder.exists() and base.samefile(folder):
        raise LabError(
            f"{folder} is the original tokenizer's own folder. Writing there would replace the "
            "tokenizer and the config that its model needs. Choose another folder."
        )


def write_folder(files: Files, folder: Path, *, overwrite: bool = False) -> list[str]:
    """Writes the export. Returns the files that were set aside because they would override it."""
    user = fingerprint(expanded("~"))[:8]
    with lazy.filelock.FileLock(Path(tempfile.gettempdir(), f"tokenizer-lab-export-{user}.lock")):
        check_folder(folder, files, overwrite=overwrite)
        overriding = _foreign_files(folder, (name for name in _OVERRIDING if name not in files))
        _write(files, real_path(folder), overriding)
        return overriding


def _foreign_files(folder: Path, names: Iterable[str]) -> list[str]:
    ours = own_files(folder)
    return [name for name in dict.fromkeys(names) if (folder / name).exists() and name not in ours]


def _write(files: Files, folder: Path, overriding: Iterable[str]) -> None:
    # The name is always the same, so the next export can clear up after one that was killed.
    hidden = f".{fingerprint(folder.name)}.partial"
    for place in (folder, folder.parent):
        shutil.rmtree(place / hidden, ignore_errors=True)
    present = {path.name for path in folder.iterdir()} if folder.exists() else set()
    outdated = present.intersection([*own_files(folder), *files])
    # The working directory and a mounted volume can't be swapped for another folder.
    is_swapped = present == outdated and folder != Path.cwd() and not os.path.ismount(folder)
    is_beside = is_swapped and (not folder.parent.exists() or os.access(folder.parent, os.W_OK))
    scratch = (folder.parent if is_beside else folder) / hidden
    try:
        for name, content in files.items():
            with replacing(scratch / "new" / name) as file:
                file.write(content)
        for name in overriding:
            (folder / name).rename(folder / numbered(name + SET_ASIDE, present))
        if scratch.parent == folder:
            _move_files(scratch / "new", folder, outdated)
        else:
            _swap(scratch / "new", folder, scratch / "old")
    except OSError as error:
        error.filename = str(folder)  # Not the scratch folder, which the user never named.
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _swap(new: Path, folder: Path, old: Path) -> None:
    if folder.exists():
        shutil.copymode(folder, new)
        folder.rename(old)
    try:
        new.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)


def _move_files(new: Path, folder: Path, outdated: set[str]) -> None:
    """Moves the new files into a folder that can't be swapped whole.

    All the old files are deleted first. `tokenizer.json` is the first to go and the last to
    arrive, so a kill leaves nothing that loads as a mix of old and new.
    """

    def order(name: str) -> int:
        return {MANIFEST: 0, "tokenizer.json": 2}.get(name, 1)

    for name in sorted(outdated, key=order, reverse=True):
        (folder / name).unlink()
    for name in sorted((path.name for path in new.iterdir()), key=order):
        (new / name).rename(folder / name)

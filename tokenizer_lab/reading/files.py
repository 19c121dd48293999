"""Finds the files of a corpus: in folders, in archives and behind compression."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError, first_line
from tokenizer_lab.reading.corpus_model import Notes
from tokenizer_lab.reading.decoding import HEAD_BYTES
from tokenizer_lab.reading.formats import BY_ENDING, Trait
from tokenizer_lab.runtime import progress

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MANY_FILES = 10  # In a folder with this many, each file is one document and not a collection.
# Large dumps are packed with --long=31, a window that zstd takes only when it is told to.
_open_zstd = partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31})
COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".zst": _open_zstd, ".zstd": _open_zstd}
COMPRESSED |= {".xz": lzma.open, ".bz2": bz2.open}
_SHORT_FOR = {".tgz": ".gz", ".txz": ".xz", ".tbz2": ".bz2"}  # A tar with that compression.
_PACKED = (".zip", ".tar", *COMPRESSED, *_SHORT_FOR)
SKIPPED_FOLDERS = {"node_modules", "site-packages", "venv", "vendor", "__pycache__", "__MACOSX"}
SOURCE_SUFFIXES = frozenset(
    ".py .pyi .js .jsx .ts .tsx .java .kt .scala .c .h .cc .cpp .hpp .cs .go .rs .rb .php .swift "
    ".sh .sql .lua .r .jl .pl .hs .ml .ex .dart .css .vue .ipynb".split()
)
POINTER = b"version https://git-lfs.github.com/spec/"
_ABOUT_DATA = re.compile(r"(?i)(readme|licen[cs]e|dataset_infos?)(\.\w+)?")
_DAMAGE = (
    OSError,
    EOFError,
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    zstd.ZstdError,
    lzma.LZMAError,
)


@dataclass(frozen=True)
class FolderProfile:
    """The folder or archive that a file is in, as far as it decides how to read the file."""

    files: int = 1
    repository: bool = False
    is_saved_dataset: bool = False  # By `save_to_disk`, which puts notes beside the data.
    is_tables: bool = False  # It has files of tables or records, at least as many as source files.

    @classmethod
    def of(cls, names: Sequence[str]) -> "FolderProfile":
        sources = sum(suffix(name.removesuffix(".txt")) in SOURCE_SUFFIXES for name in names)
        formats = filter(None, (BY_ENDING.get(suffix(unpacked_name(name))) for name in names))
        is_tables = sum(Trait.COLUMNS in format.traits for format in formats) >= max(sources, 1)
        has_state = any(name.rpartition("/")[2] == "state.json" for name in names)
        is_saved = has_state and any(map(_is_dataset_part, names))
        is_repository = sources * 3 >= len(names) > 0
        return cls(len(names), is_repository, is_saved, is_tables)

    def is_about_data(self, name: str, *, by_column: bool) -> bool:
        """Whether a file only describes or loads the dataset that it stands beside."""
        if self.is_saved_dataset:
            return not _is_dataset_part(name)
        is_note = suffix(name) in SOURCE_SUFFIXES or _ABOUT_DATA.fullmatch(name.rpartition("/")[2])
        return bool(by_column and self.is_tables and self.files > 1 and is_note)


@dataclass(frozen=True)
class Member:
    """One open file, unpacked. Its `name` is never opened as a path."""

    name: str
    stream: io.BufferedReader
    folder: FolderProfile

    @property
    def ending(self) -> str:
        """Its extension, less any for compression."""
        return suffix(unpacked_name(self.name))


def suffix(name: str) -> str:
    stem, dot, last = name.rpartition("/")[2].rpartition(".")
    return f"{dot}{last}".lower() if stem and last else ""


def stem(name: str) -> str:
    """ "wiki.de.jsonl.gz" -> "wiki.de"."""
    return PurePosixPath(unpacked_name(name)).stem


def is_archive(name: str) -> bool:
    return suffix(unpacked_name(name)) in (".zip", ".tar")


def is_packed(name: str) -> bool:
    return name.lower().endswith(_PACKED)


def refuse_pointer(head: bytes, name: str) -> None:
    if head.startswith(POINTER):
        raise LabError(
            f"{name} is only a Git LFS pointer to a file that was never downloaded. Install "
            'Git LFS, and run "git lfs pull" in the clone.'
        )


def _is_dataset_part(name: str) -> bool:
    return suffix(name) == ".arrow" and not name.rpartition("/")[2].startswith("cache-")


def walk(root: Path, notes: Notes) -> list[str]:
    """The files under `root` by their relative paths, in a fixed order. [""] if it is a file."""
    if os.path.isfile(root):  # noqa: PTH113 (unlike `Path`, it never raises)
        return [""]
    if not os.path.isdir(root):  # noqa: PTH112
        raise LabError(f"There is no file or folder at {root}. Check the path.")
    file_paths = []
    waiting = [""]
    while waiting:
        folder = waiting.pop()
        subfolders = []
        try:
            entries = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
        except OSError as error:
            notes.skipped[printable_name(folder or root.name)] = str(error.strerror).lower()
            continue
        for entry in entries:
            is_folder, is_file = _folder_or_file(entry)
            why = _why_skipped(entry.name, is_folder)
            if why or not (is_file or is_folder):
                notes.skipped[printable_name(folder + entry.name)] = why or "not a regular file"
            elif is_file:
                file_paths.append(folder + entry.name)
            elif entry.is_symlink():
                notes.skipped[printable_name(folder + entry.name)] = "a link to a folder"
            else:
                subfolders.append(f"{folder}{entry.name}/")
        waiting += reversed(subfolders)
        _check_count(len(file_paths), root.name)
    return file_paths


def _folder_or_file(entry: os.DirEntry[str]) -> tuple[bool, bool]:
    """Whether it is a folder, and whether a file. A link that leads to itself is neither."""
    try:
        return entry.is_dir(), entry.is_file()
    except OSError:
        return False, False


def printable_name(name: str) -> str:
    """The name with "?" for whatever UTF-8 can't encode, so that it can be printed."""
    return name.encode("utf-8", "replace").decode()


def members(
    stream: io.BufferedReader, name: str, folder: FolderProfile, notes: Notes
) -> Iterator[Member]:
    """Yields the file, or each file of an archive. Read each before asking for the next."""
    with explaining_damage(name), _decompressed(stream, name) as unpacked:
        if not is_archive(name):
            yield Member(name, buffered(unpacked), folder)
            return
        if folder.repository:
            notes.skipped[name] = "archive inside a repository"
            return
        entries = _zip_entries if suffix(unpacked_name(name)) == ".zip" else _tar_entries
        for inner_name, inner, inner_folder in entries(unpacked, name, notes):
            full_name = f"{name}/{printable_name(inner_name)}"
            with explaining_damage(full_name), inner, _decompressed(inner, full_name) as content:
                yield Member(full_name, buffered(content), inner_folder)


def unpacks_past(data: bytes, name: str, most_bytes: int) -> bool:
    """Whether the file unpacks to more than `most_bytes`. It stops there, and keeps nothing."""

    def passes_limit(content: IO[bytes]) -> bool:
        nonlocal most_bytes
        while most_bytes >= 0 and (chunk := content.read(limits.MB)):
            most_bytes -= len(chunk)
            progress.stop_if_cancelled()
        return most_bytes < 0

    with explaining_damage(name):
        limit_bytes = most_bytes
        if is_archive(name) and unpacked_name(name) != name:  # Listing it would unpack it all.
            if passes_limit(_decompressed(in_memory(data), name)):
                return True
            most_bytes = limit_bytes
        unpacked = members(in_memory(data), name, FolderProfile(), Notes())
        return any(passes_limit(each.stream) for each in unpacked)


@contextmanager
def explaining_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise LabError(
            f"{name} can't be read ({first_line(error)}). Check that it is whole, and that its "
            "extension matches its format."
        ) from error


_Entries = Iterator[tuple[str, IO[bytes], FolderProfile]]


def _zip_entries(stream: IO[bytes], name: str, notes: Notes) -> _Entries:
    try:
        with zipfile.ZipFile(stream) as archive:
            files = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
            kept = _names_to_read([entry.filename for entry in files], name, notes)
            folder = FolderProfile.of(list(kept))
            for entry in files:
                if entry.filename in kept:
                    yield entry.filename, archive.open(entry), folder
    except RuntimeError as error:  # A password, or a rare kind of compression.
        raise LabError(f"{name} can't be unpacked here. Unpack it first.") from error
    except (ValueError, OverflowError) as error:  # From a damaged offset or name.
        raise zipfile.BadZipFile(error) from error


def _tar_entries(stream: IO[bytes], name: str, notes: Notes) -> _Entries:
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        files = []
        for index, entry in enumerate(archive):
            _check_count(index // 2, name)  # Folders and skipped files count too, more loosely.
            if entry.isfile():
                files.append(entry)
        kept = _names_to_read([entry.name for entry in files], name, notes)
        folder = FolderProfile.of(list(kept))
        for entry in files:
            if entry.name in kept and (inner := archive.extractfile(entry)):
                yield entry.name, inner, folder


def _names_to_read(names: list[str], archive: str, notes: Notes) -> set[str]:
    """The names of the archive's files that are to be read. The others are noted as skipped."""
    kept = set()
    for name in names:
        parts = [part for part in name.replace("\\", "/").split("/") if part.strip(".")]
        for depth, part in enumerate(parts, 1):
            why = _why_skipped(part, is_folder=depth < len(parts))
            if why or (depth == len(parts) and is_archive(part)):
                notes.skipped[printable_name("/".join(parts[:depth]))] = (
                    why or "archive inside an archive"
                )
                break
        else:
            kept.add(name)
    _check_count(len(kept), archive)
    return kept


def _why_skipped(name: str, is_folder: bool) -> str | None:
    if name.startswith("."):
        return "hidden"
    return "dependencies" if is_folder and name in SKIPPED_FOLDERS else None


def _check_count(files: int, name: str) -> None:
    if files > limits.FILES_PER_CORPUS:
        raise LabError(
            f"{name} holds more files than the limit of {limits.FILES_PER_CORPUS:,}. Add a part "
            "of it, or pack the files into JSON Lines."
        )


def unpacked_name(name: str) -> str:
    if suffix(name) in _SHORT_FOR:
        return name.rpartition(".")[0] + ".tar"
    return name.rpartition(".")[0] if suffix(name) in COMPRESSED else name


def _decompressed(stream: Any, name: str) -> Any:
    if is_packed(name):  # Otherwise a Git LFS pointer would be reported as a damaged file.
        refuse_pointer(stream.peek(len(POINTER)), name)
    opener = COMPRESSED.get(_SHORT_FOR.get(suffix(name), suffix(name)))
    return opener(stream) if opener else stream


def buffered(stream: Any) -> io.BufferedReader:
    """The stream with a buffer so large that one `peek` shows the whole head."""
    return io.BufferedReader(stream, HEAD_BYTES)


def in_memory(data: bytes) -> io.BufferedReader:
    return buffered(io.BytesIO(data))

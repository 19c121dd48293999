"""Results kept in memory and on disk, keyed by their inputs and by the code that made them."""

import dataclasses
import functools
import hashlib
import importlib
import json
import os
import threading
import weakref
import zipfile
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import numpy as np

from tokenizer_lab.limits import GB, MB
from tokenizer_lab.runtime import progress
from tokenizer_lab.runtime.atomic import replacing
from tokenizer_lab.runtime.versions import all_versions

T = TypeVar("T")
Key = tuple[Any, ...]  # A kind, then everything that the result depends on.

DISK_BYTES = 4 * GB
MEMORY_BYTES = 96 * MB
SMALLEST_ENTRY_BYTES = 16_000


class _Turn:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.waiting = set[int]()


class Cache:
    """Results in memory and on disk. Any entry may vanish, the least recently used first."""

    def __init__(
        self,
        folder: Path | None = None,
        *,
        writable: bool = True,
        disk_bytes: int = DISK_BYTES,
        memory_bytes: int | None = None,
    ) -> None:
        self._folder = folder
        self._writable = writable
        self._disk_bytes = disk_bytes
        self._memory: OrderedDict[str, tuple[Any, int]] = OrderedDict()
        self._memory_bytes = 0
        self._most_memory_bytes = memory_bytes or MEMORY_BYTES
        self._written_bytes = disk_bytes  # So the first write of a process trims the folder.
        self._lock = threading.Lock()
        self._computing = weakref.WeakValueDictionary[str, _Turn]()

    def get(self, key: Key, compute: Callable[[], T], *, disk: bool = True) -> T:
        """The stored result, else `compute()`, once however many threads ask."""
        with self.exclusively(key):
            value = self.find(key)
            if value is None:
                value = compute()
                self.put(key, value, disk=disk)
            return cast(T, value)

    @contextmanager
    def exclusively(self, key: Key) -> Iterator[None]:
        """Waits until no other thread computes `key`. Work that is waited for isn't cancelled."""
        with self._lock:
            turn = self._computing.setdefault(_name(key), _Turn())
        turn.waiting.add(threading.get_ident())
        try:
            while not turn.lock.acquire(timeout=0.05):
                progress.stop_if_cancelled()
        finally:
            turn.waiting.remove(threading.get_ident())
        try:
            with progress.shielded_from_cancel(lambda: bool(turn.waiting)):
                yield
        finally:
            turn.lock.release()

    def has(self, key: Key) -> bool:
        name = _name(key)
        return name in self._memory or bool(self._folder and (self._folder / name).exists())

    def find(self, key: Key, *, memory: bool = True) -> Any:
        name = _name(key)
        with self._lock:
            if name in self._memory:
                self._memory.move_to_end(name)
                return self._memory[name][0]
        value = self._load(name)
        if value is not None and memory:
            self._remember(name, value)
        return value

    def put(self, key: Key, value: Any, *, disk: bool = True, memory: bool = True) -> None:
        if memory:
            self._remember(_name(key), value)
        if disk and self._folder and self._writable:
            with suppress(OSError):  # A full disk costs speed, not the result.
                self._save(self._folder / _name(key), value)

    def _remember(self, name: str, value: Any) -> None:
        size = max(_size(value), SMALLEST_ENTRY_BYTES)
        with self._lock:
            self._memory_bytes += size - self._memory.pop(name, (None, 0))[1]
            self._memory[name] = value, size
            while self._memory_bytes > self._most_memory_bytes and len(self._memory) > 1:
                self._memory_bytes -= self._memory.popitem(last=False)[1][1]

    def _load(self, name: str) -> Any:
        if not self._folder:
            return None
        try:
            with zipfile.ZipFile(self._folder / name) as stored:
                value = _unpack(json.loads(stored.read("tree")), stored.read("arrays"))
        except Exception:  # Missing or damaged, in whatever way: the zip's checksum tells.
            return None
        if self._writable:
            with suppress(OSError):
                os.utime(self._folder / name)
        return value

    def _save(self, path: Path, value: Any) -> None:
        with replacing(path, durable=False) as file, zipfile.ZipFile(file, "w") as archive:
            with archive.open("arrays", "w", force_zip64=True) as arrays:
                tree = json.dumps(_Packer(arrays).pack(value))
            archive.writestr("tree", tree)
            self._written_bytes += file.tell()
        if self._written_bytes > self._disk_bytes // 20:
            self._written_bytes = 0
            self._trim(path.parent)

    def _trim(self, folder: Path) -> None:
        entries = [(entry.stat(), entry) for entry in folder.iterdir()]
        room = self._disk_bytes
        for status, entry in sorted(entries, key=lambda pair: -pair[0].st_mtime_ns):
            room -= status.st_size
            if room < 0 and entry.suffix in (".npz", ".partial"):
                entry.unlink(missing_ok=True)


def fingerprint(*parts: Any) -> str:
    """A short stand-in for values with a stable `repr`."""
    return hashlib.blake2b(repr(parts).encode("utf-8", "replace"), digest_size=16).hexdigest()


def _name(key: Key) -> str:
    return f"{key[0]}-{fingerprint(_code_version(), key)}.npz"


@functools.cache
def _code_version() -> str:
    """A hash of the libraries and the code that compute, so no upgrade reads a stale result."""
    package = Path(__file__).parents[1]
    shown_only = ("ui", "views", "cli")
    files = (
        f
        for f in sorted(package.rglob("*.py"))
        if f.relative_to(package).parts[0] not in shown_only
    )
    sources = [file.read_bytes() for file in files]
    return fingerprint(sources, all_versions())


def _size(value: Any) -> int:
    if isinstance(value, np.ndarray | bytes | str):
        return value.nbytes if isinstance(value, np.ndarray) else len(value) + 50
    if isinstance(value, tuple | list | dict):
        return sum(map(_size, value.values() if isinstance(value, dict) else value))
    fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
    derived = int(getattr(value, "memory_bytes", 32))
    return derived + sum(_size(getattr(value, field.name)) for field in fields)


class _Packer:
    """Turns a value into JSON, and writes its bytes and arrays to a stream without a copy."""

    def __init__(self, arrays: IO[bytes]) -> None:
        self._arrays = arrays
        self._size = 0

    def pack(self, value: Any) -> Any:
        if isinstance(value, bytes | np.ndarray):
            data = value if isinstance(value, bytes) else value.ravel().view(np.uint8).data
            start = self._size
            self._size = self._size + self._arrays.write(data)
            layout = None if isinstance(value, bytes) else (value.dtype.str, value.shape)
            return {"span": (start, self._size), "layout": layout}
        if isinstance(value, tuple | list):
            return list(map(self.pack, value))
        if isinstance(value, dict):
            return {"items": self.pack(list(value.items()))}
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            fields = [getattr(value, field.name) for field in dataclasses.fields(value)]
            module = type(value).__module__.removeprefix("tokenizer_lab.")
            return {"class": (module, type(value).__name__), "fields": self.pack(fields)}
        return value


def _unpack(node: Any, arrays: bytes) -> Any:
    match node:
        case list():
            return tuple(_unpack(item, arrays) for item in node)
        case {"span": (start, end), "layout": None}:
            return arrays[start:end]
        case {"span": (start, end), "layout": (dtype, shape)}:
            return np.frombuffer(memoryview(arrays)[start:end], dtype).reshape(shape).copy()
        case {"items": items}:
            return dict(_unpack(items, arrays))
        case {"class": (module, name), "fields": fields}:
            kind = getattr(importlib.import_module(f"tokenizer_lab.{module}"), name)
            if not (isinstance(kind, type) and dataclasses.is_dataclass(kind)):
                raise TypeError(name)
            return kind(*_unpack(fields, arrays))
    return node

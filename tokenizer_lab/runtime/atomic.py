"""Writes that a kill or a full disk cannot leave half done."""

import errno
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tokenizer_lab.errors import LabError


def expanded(path: str | Path) -> Path:
    """The path with its ~ spelled out. The ~ of an unknown user stays, as in a shell."""
    if "\0" in str(path):
        raise LabError(f"{str(path)!r} can't be a path. Take the null character out.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (`Path.expanduser` would raise)


def real_path(path: Path) -> Path:
    """`Path.resolve`, with a clear error for a link that leads to itself."""
    try:
        return path.resolve()
    except RuntimeError:
        raise LabError(f"{path} is a link that leads to itself. Give the real path.") from None


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):  # These name no file.
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)

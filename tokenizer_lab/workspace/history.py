"""A workspace's latest changes, for Undo and Redo."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Literal

from tokenizer_lab.runtime.atomic import replacing
from tokenizer_lab.workspace.settings import upgraded

Direction = Literal["undo", "redo"]
MOST_STEPS = 20
_FILE = "step.json"
_UNRECORDED = "unrecorded"
_action: ContextVar[str] = ContextVar("action", default="")


@contextmanager
def one_step(*, is_recorded: bool = True) -> Iterator[None]:
    """Records all the changes inside the block as one step, or as none if not `is_recorded`."""
    token = _action.set((_action.get() or uuid.uuid4().hex) if is_recorded else _UNRECORDED)
    try:
        yield
    finally:
        _action.reset(token)


@dataclass(frozen=True)
class UndoStep:
    """One change, as the text of `lab.toml` before and after it."""

    folders: tuple[Path, ...]  # Of its records: one for each time that it wrote `lab.toml`.
    before: str
    after: str
    action: str


@dataclass(frozen=True)
class Steps:
    """The steps that can be undone, or those that can be redone. Change them under the lock.

    A step is recorded before it is made, so a killed process never leaves a change without its
    record. It can leave a record of a change that never happened, which `latest` passes over.
    """

    root: Path
    direction: Direction

    def latest(self, text: str) -> UndoStep | None:
        """The step that led to this text. None after an edit by hand, which is never undone."""
        step = None
        for record in self._records():
            if step and not (step.action and record.action == step.action):
                break
            if upgraded(record.after) == (step.before if step else text):
                folders = (*(step.folders if step else ()), *record.folders)
                step = UndoStep(folders, upgraded(record.before), text, record.action)
        return step

    def add(self, before: str, after: str) -> None:
        if (action := _action.get()) == _UNRECORDED:
            return
        last = max((int(folder.name) for folder in self._folders()), default=0)
        with replacing(self._home / f"{last + 1:09}" / _FILE) as file:
            file.write(json.dumps({"before": before, "after": after, "action": action}).encode())
        (self._home.parent / ".gitignore").write_bytes(b"*\n")
        steps = groupby(list(self._records()), lambda record: record.action or record.folders)
        for _, records in islice(steps, MOST_STEPS, None):
            for record in records:
                self.forget(record)

    def forget(self, step: UndoStep) -> None:
        for folder in step.folders:
            shutil.rmtree(folder, ignore_errors=True)

    def clear(self) -> None:
        shutil.rmtree(self._home, ignore_errors=True)

    @property
    def _home(self) -> Path:
        return self.root / "history" / self.direction

    def _folders(self) -> list[Path]:
        return sorted(self._home.glob("[0-9]" * 9))

    def _records(self) -> Iterator[UndoStep]:
        """The newest first."""
        for folder in reversed(self._folders()):
            with suppress(OSError, ValueError, TypeError, KeyError):  # Undo then stops there.
                stored = json.loads((folder / _FILE).read_bytes())
                yield UndoStep((folder,), stored["before"], stored["after"], stored["action"])

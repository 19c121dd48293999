"""A workspace's latest changes, each with the files that it took away, for Undo and Redo."""

import json
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tokenizer_lab.runtime.atomic import replacing
from tokenizer_lab.workspace.settings import upgraded

Direction = Literal["undo", "redo"]
MOST_STEPS = 20
_FILE, _UNRECORDED = "step.json", "unrecorded"
_action: ContextVar[str] = ContextVar("action", default="")


@contextmanager
def one_step(*, is_recorded: bool = True) -> Iterator[None]:
    """Makes all the changes inside it one step, or else none."""
    token = _action.set((_action.get() or uuid.uuid4().hex) if is_recorded else _UNRECORDED)
    try:
        yield
    finally:
        _action.reset(token)


@dataclass(frozen=True)
class Step:
    """One change, as the text of `lab.toml` before and after it."""

    folder: Path  # Holds what the change took away, laid out as in the workspace.
    before: str
    after: str
    action: str


@dataclass(frozen=True)
class Steps:
    """The steps that can be undone, or those that can be redone. Change them under the lock."""

    root: Path
    direction: Direction

    def latest(self, text: str) -> Step | None:
        """The step that led to this text. After an edit by hand there is none, so that stays."""
        for folder in self._folders()[-1:]:
            with suppress(OSError, ValueError, TypeError, KeyError):
                stored = json.loads((folder / _FILE).read_bytes())
                before, after = upgraded(stored["before"]), upgraded(stored["after"])
                return Step(folder, before, after, stored["action"]) if after == text else None
        return None

    def add(self, before: str, after: str, unused: Iterable[Path]) -> None:
        """Records a change that was made, and takes in the folders that it left unused."""
        action, last, folders = _action.get(), self.latest(before), self._folders()
        if action == _UNRECORDED:
            return
        folder = self._home / f"{int(folders[-1].name) + 1 if folders else 1:09}"
        if action and last and last.action == action:
            folder, before = last.folder, last.before
        with suppress(OSError):  # The change is saved. What can't be moved stays where it is.
            with replacing(folder / _FILE) as file:
                file.write(
                    json.dumps({"before": before, "after": after, "action": action}).encode()
                )
            (self._home.parent / ".gitignore").write_bytes(b"*\n")
            _move(unused, folder)
        for old in self._folders()[:-MOST_STEPS]:
            shutil.rmtree(old, ignore_errors=True)

    def bring_back(self, step: Step) -> None:
        """Puts the folders that the step took away where they were."""
        _move(list(step.folder.glob("*/*")), self.root)

    def clear(self) -> None:
        shutil.rmtree(self._home, ignore_errors=True)

    @property
    def _home(self) -> Path:
        return self.root / "history" / self.direction

    def _folders(self) -> list[Path]:
        return sorted(self._home.glob("[0-9]" * 9))


def _move(folders: Iterable[Path], root: Path) -> None:
    for folder in folders:
        target = root / folder.parent.name / folder.name
        if folder.exists() and not target.exists():
            target.parent.mkdir(exist_ok=True)
            folder.rename(target)

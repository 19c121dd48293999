"""The uploads and tokenizers that a workspace no longer names, kept until the user clears them."""

import os
import shutil
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe.migrations import REMOVED_IN_STEPS

OLD_DAYS = 30
_DAY_SECONDS = 24 * 60 * 60


class Item(NamedTuple):
    """One upload, or one tokenizer."""

    folder: Path
    files: list[Path]
    size_bytes: int
    days: int  # Since it was removed.


@dataclass(frozen=True)
class Removed:
    """The removed folders, laid out as they were in the workspace. Change them under the lock."""

    root: Path

    def items(self) -> list[Item]:
        """The latest first."""
        items = []
        for folder in self._folders():
            files = sorted(path for path in folder.rglob("*") if path.is_file())
            days = int((time.time() - folder.stat().st_mtime) // _DAY_SECONDS)
            items.append(Item(folder, files, sum(path.stat().st_size for path in files), days))
        return sorted(items, key=lambda item: -item.folder.stat().st_mtime)

    def take(self, folders: Iterable[Path]) -> None:
        for folder in filter(Path.exists, folders):
            target = _under(self._home, folder)
            shutil.rmtree(target, ignore_errors=True)  # The same tokenizer, removed before.
            target.parent.mkdir(parents=True, exist_ok=True)
            os.utime(folder.rename(target))

    def take_from_steps(self) -> None:
        """Takes over the removed folders that a version 2 workspace kept inside its undo steps."""
        self.take(list(self.root.glob(REMOVED_IN_STEPS)))

    def bring_back(self, folders: Iterable[Path]) -> None:
        """Puts all of the folders back where they were, or none if any is missing."""
        sources = {folder: _under(self._home, folder) for folder in folders if not folder.exists()}
        if not all(map(Path.exists, sources.values())):
            raise LabError(
                "That change can't be undone: the files that it removed are gone. Add them again."
            )
        for folder, source in sources.items():
            folder.parent.mkdir(exist_ok=True)
            source.rename(folder)

    def clear(self, days: int) -> None:
        """Deletes the items that were removed at least `days` days ago."""
        for item in self.items():
            if item.days >= days:
                shutil.rmtree(item.folder)

    @property
    def _home(self) -> Path:
        return self.root / "history" / "removed"

    def _folders(self) -> list[Path]:
        return [*self._home.glob("*/*"), *self.root.glob(REMOVED_IN_STEPS)]


def _under(root: Path, folder: Path) -> Path:
    return root / folder.parent.name / folder.name

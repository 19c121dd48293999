"""The workspace folder. Every write is atomic, and two writers don't undo each other."""

import functools
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from platformdirs import user_data_path

from tokenizer_lab.errors import LabError
from tokenizer_lab.probe.run_store import RunStore
from tokenizer_lab.recipe.migrations import SETTINGS_VERSION
from tokenizer_lab.runtime import lazy
from tokenizer_lab.runtime.atomic import expanded, real_path, replacing
from tokenizer_lab.runtime.cache import Cache
from tokenizer_lab.tokenizer.exporting.export import Files
from tokenizer_lab.tokenizer.loading import stored
from tokenizer_lab.workspace.history import Direction, Steps, UndoStep
from tokenizer_lab.workspace.removed import Removed
from tokenizer_lab.workspace.settings import Settings, parse, rewritten, upgraded

VARIABLE = "TOKENIZER_LAB_WORKSPACE"
READ_ONLY_VARIABLE = "TOKENIZER_LAB_READ_ONLY"
LOCK_SECONDS = 30


@dataclass(frozen=True)
class Workspace:
    root: Path
    read_only: bool = False

    @classmethod
    def find(cls, folder: str | Path | None = None) -> "Workspace":
        folder = folder or os.environ.get(VARIABLE)
        if not folder:
            here = Path("lab.toml").is_file()
            folder = Path.cwd() if here else user_data_path("tokenizer-lab", appauthor=False)
        root = real_path(expanded(folder))
        if any(path.is_file() for path in (root, *root.parents)):
            raise LabError(
                f"The workspace {root} is not a folder. Give the folder that holds lab.toml."
            )
        return cls(root, os.environ.get(READ_ONLY_VARIABLE) == "1")

    @property
    def file(self) -> Path:
        return self.root / "lab.toml"

    @property
    def cache(self) -> Cache:
        return _shared_cache(self.root / "cache", not self.read_only)

    @property
    def probe_runs(self) -> RunStore:
        return RunStore(self.root / "probes", not self.read_only)

    @property
    def removed(self) -> Removed:
        return Removed(self.root)

    def text(self) -> str:
        """What `lab.toml` says, in today's version."""
        try:
            return upgraded(self.file.read_text("utf-8-sig"))
        except FileNotFoundError:
            return f"version = {SETTINGS_VERSION}\n"
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", "it is not UTF-8")
            raise LabError(
                f"{self.file} can't be read ({reason}). Save it again as UTF-8."
            ) from None

    def settings(self) -> Settings:
        return parse(self.text(), self.root)

    def folder_for(self, files: Files) -> Path:
        """Where a tokenizer's files are stored: a folder named after their content."""
        return self.root / stored.HOME / stored.folder_name(files)

    def update(self, change: Callable[[Settings], Settings], files: Files | None = None) -> None:
        """Applies `change` to the settings as they are now, whoever saved them last.

        `files` are stored first, in their `folder_for`. Folders that `lab.toml` then no longer
        names are moved to `removed`, from where `reverse` can bring them back.
        """
        with self._locked():
            before = self.text()
            old = parse(before, self.root)
            new = change(old)
            text = rewritten(before, old, new, self.root)
            if parse(text, self.root) != new:
                raise LabError(
                    f"The lab can't save this change, because of how {self.file} is laid out. "
                    "Make the change in that file by hand."
                )
            folder = self.folder_for(files or {})
            try:
                for name, content in (files or {}).items():
                    with replacing(folder / name) as file:
                        file.write(content)
                self._change(before, text, "undo")
            except OSError:
                if folder not in self._own_folders(self.settings()):
                    shutil.rmtree(folder, ignore_errors=True)
                raise
            if text != before:
                Steps(self.root, "redo").clear()

    def latest_step(self, direction: Direction) -> UndoStep | None:
        """The change that Undo, or Redo, would reverse."""
        return Steps(self.root, direction).latest(self.text())

    def reverse(self, direction: Direction, step: UndoStep) -> None:
        """Undoes or redoes a step, files and all, unless another change has come since."""
        with self._locked():
            if self.latest_step(direction) != step:
                raise LabError(
                    "The workspace has changed meanwhile. Check what the latest change is, and try "
                    "again."
                )
            present = self._own_folders(parse(step.after, self.root))
            needed = self._own_folders(parse(step.before, self.root))
            self.removed.bring_back(needed - present)
            self._change(step.after, step.before, "redo" if direction == "undo" else "undo")
            Steps(self.root, direction).forget(step)

    def clear_removed(self, days: int = 0) -> None:
        with self._locked():
            self.removed.clear(days)

    @contextmanager
    def uploading(self) -> Iterator[Callable[..., Path]]:
        """Gives a function that stores a file.

        When the block ends, whatever was stored that `lab.toml` does not name is deleted.
        """
        folders = []

        def store(name: str, content: IO[bytes], beside: Path | None = None) -> Path:
            folder = beside.parent if beside else self.root / "corpora" / uuid.uuid4().hex[:12]
            folders.append(folder)
            path = folder / safe_file_name(name)
            with replacing(path) as file:
                shutil.copyfileobj(content, file)
            return path

        with self.writing():
            self.settings()  # Refuses a broken file before anything is stored.
            try:
                yield store
            finally:
                for folder in set(folders) - self._own_folders(self.settings()):
                    shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def writing(self) -> Iterator[None]:
        if self.read_only:
            raise LabError(
                "This workspace is read-only. To change it, start the lab without --read-only."
            )
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise LabError(
                f"Nothing was saved in {self.root} ({error.strerror or error}), and nothing was "
                "lost. Free some space or check the folder's permissions, then try again."
            ) from error

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with self.writing(), lazy.filelock.FileLock(self.root / ".lock", timeout=LOCK_SECONDS):
            self.removed.take_from_steps()
            yield

    def _change(self, before: str, after: str, reversed_by: Direction) -> None:
        """Writes `lab.toml`, in an order that is safe if the process is killed at any point."""
        old_folders = self._own_folders(parse(before, self.root))
        new_folders = self._own_folders(parse(after, self.root))
        for attributes_file in {folder.parent / ".gitattributes" for folder in new_folders}:
            if not attributes_file.exists():
                with replacing(attributes_file) as file:
                    file.write(b"* -text\n")  # So that git leaves the line ends alone.
        if after != before:
            Steps(self.root, reversed_by).add(before, after)
        with replacing(self.file) as file:
            file.write(after.encode())
        with suppress(OSError):  # The change is saved. What can't be moved stays where it is.
            self.removed.take(old_folders - new_folders)

    def _own_folders(self, settings: Settings) -> set[Path]:
        """The folders that the lab made. Only they are moved, never a file added by its path."""
        paths = [path for corpus in settings.corpora.values() for path in corpus.paths]
        paths += [entry.path for entry in settings.saved.values() if entry.path]
        return {
            folder
            for path in paths
            for folder in (path, *path.parents)
            if folder.parent in (self.root / "corpora", self.root / stored.HOME)
            and stored.FOLDER_NAME.fullmatch(folder.name)
        }


def safe_file_name(name: str) -> str:
    """ "../../My notes.TXT" -> "My notes.TXT". Keeps the extension, which tells the format."""
    base = re.sub(r'[\x00-\x1f<>:"|?*\ud800-\udfff]', "_", re.split(r"[/\\]", name)[-1])
    short = base.encode()[-120:].decode("utf-8", "ignore").strip(". ") or "upload"
    return f"_{short}" if re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", short) else short


@functools.lru_cache(maxsize=4)
def _shared_cache(folder: Path, writable: bool) -> Cache:
    return Cache(folder, writable=writable)

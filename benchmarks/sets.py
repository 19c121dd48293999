"""The text that the benchmarks run on."""

import argparse
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from platformdirs import user_cache_path

from tokenizer_lab import Corpus, Lab
from tokenizer_lab.downloading import ntrex
from tokenizer_lab.reading import ready_corpora
from tokenizer_lab.workspace import intake
from tokenizer_lab.workspace.store import Workspace

DOWNLOADS = user_cache_path("tokenizer-lab", appauthor=False) / "benchmarks"
LARGE_BYTES = 44_000_000


@dataclass(frozen=True)
class Sets:
    """`ntrex_folder` holds NTREX files named by language or code; `large_folder` any .txt files."""

    scratch: Path
    ntrex_folder: Path | None
    large_folder: Path | None
    public: list[str]  # Tokenizers to stand beside ours.

    def language(self, name: str) -> Path:
        if not self.ntrex_folder:
            return ntrex.download([name], DOWNLOADS)[-1].path
        code = ntrex.find(name).code
        paths = [self.ntrex_folder / f"{stem}.txt" for stem in (name, code, code.split("-")[0])]
        return next(filter(Path.exists, paths), paths[0])

    def training_text(self, name: str) -> Path:
        """The large set's file for a language, if one is named by its code, or else NTREX's."""
        code = ntrex.find(name).code.split("-")[0]
        path = self.large_folder and self.large_folder / f"{code}.txt"
        return path if path and path.exists() else self.language(name)

    def news(self) -> Lab:
        """All the NTREX files that are there, each once, to be scored only."""
        names = {self.language(name): name for name in sorted(ntrex.languages(), key=len)[::-1]}
        names = {path: name for path, name in names.items() if name not in ntrex.UNLIKE_THE_WEB}
        present = [Corpus(name, held_out=path) for path, name in names.items() if path.exists()]
        return self.lab(sorted(present, key=lambda corpus: corpus.name))

    def code(self, most_bytes: int) -> Corpus:
        folder = self.scratch / f"code-{most_bytes}"
        folder.mkdir(exist_ok=True)
        for source in ready_corpora.standard_library_files():
            if most_bytes > 0:
                shutil.copy2(source, folder)
                most_bytes -= source.stat().st_size
        return Corpus("Code", folder, kind="code")

    def small(self) -> list[Corpus]:
        languages = [Corpus(name, self.language(name), parallel="NTREX") for name in ntrex.USUAL]
        return [*languages, self.code(1_000_000)]

    def wide(self, languages: int = 128) -> list[Corpus]:
        """English, other languages from all over NTREX's list, and code."""
        names = [name for name in ntrex.usable() if name != "English" and "second" not in name]
        languages = min(languages, len(names) + 1)
        picked = [names[n * len(names) // (languages - 1)] for n in range(languages - 1)]
        sides = [Corpus(n, self.language(n), parallel="NTREX") for n in ("English", *picked)]
        return [*sides, self.code(4_000_000 if languages > 54 else 2_000_000)]

    def large(self) -> list[Corpus]:
        if self.large_folder:
            files = sorted(self.large_folder.glob("*.txt"))
            return [*(Corpus(file.stem, file) for file in files), self.code(4_000_000)]
        corpora = []
        size = 0
        for name in ntrex.usable():
            if size < LARGE_BYTES and self.language(name).exists():
                corpora.append(Corpus(name, self.language(name)))
                size += corpora[-1].path.stat().st_size
        return [*corpora, self.code(4_000_000)]

    def lab(self, corpora: list[Corpus], **options) -> Lab:
        """With an empty cache."""
        return Lab(corpora, workspace=tempfile.mkdtemp(dir=self.scratch), **options)

    def workspace(self, corpora: list[Corpus]) -> Path:
        """A folder that a server can open."""
        workspace = Workspace.find(tempfile.mkdtemp(dir=self.scratch))
        absolute = [replace(corpus, path=corpus.path.resolve()) for corpus in corpora]
        intake.register(workspace, absolute, keep_samples=False)
        return workspace.root

    def describe(self, corpora: list[Corpus]) -> Path:
        """The corpora in a file, for a process of its own to read."""
        path = Path(tempfile.mkdtemp(dir=self.scratch), "corpora.json")
        path.write_text(json.dumps([(c.name, str(c.path), c.parallel) for c in corpora]))
        return path


@contextmanager
def from_arguments(arguments: argparse.Namespace) -> Iterator[Sets]:
    with tempfile.TemporaryDirectory() as scratch:
        yield Sets(Path(scratch), arguments.ntrex, arguments.large, arguments.public)


def against(label: str, value: float, target: str, met: bool, style: str = ".1f") -> None:
    print(
        f"  {label:<58}{format(value, style):>9}   {target:<14}{'ok' if met else 'MISSED'}",
        flush=True,
    )


def note(label: str, value: float, unit: str, style: str = ".2f") -> None:
    print(f"  {label:<58}{format(value, style):>9}   {unit}", flush=True)

"""Awkward inputs against one ordinary file of text, through the whole `train` command."""

import random
import resource
import string
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.sets import Sets, against, note

FILES = 20_000
FILE_CHARACTERS = 200


def cpu_seconds(sets: Sets, corpus: Path, *, is_refused: bool = False) -> float:
    def so_far() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = so_far()
    workspace = tempfile.mkdtemp(dir=sets.scratch)
    command = [sys.executable, "-m", "tokenizer_lab", "train", corpus, "--workspace", workspace]
    assert subprocess.run(command, capture_output=True).returncode == (2 if is_refused else 0)
    return so_far() - before


def main(sets: Sets) -> None:
    def written(name: str, text: str) -> Path:
        (path := sets.scratch / name).parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")
        return path

    words = sets.language("German").read_text("utf-8").split()
    choose = random.Random(0).choices
    texts = [" ".join(choose(words, k=60))[:FILE_CHARACTERS] + "\n" for _ in range(FILES)]
    whole = written("one.txt", "".join(texts))
    paths = [written(f"many/{number}.txt", text) for number, text in enumerate(texts)]
    one = min(cpu_seconds(sets, whole) for _ in range(2))
    note("4 MB in one file", one, "CPU s")
    ratio = cpu_seconds(sets, paths[0].parent) / one
    against(f"the same in {FILES:,} files", ratio, "≤ 2×", ratio <= 2)
    line = "".join(choose(string.ascii_lowercase, k=15_000_000))
    note("one line of 15 MB, with no space", cpu_seconds(sets, written("a.txt", line)) / one, "×")
    refusal = cpu_seconds(sets, written("b.txt", 3 * line), is_refused=True)
    note("refusing one of 45 MB", refusal / one, "×")

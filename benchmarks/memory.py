"""The peak memory of commands at ten times the text."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.contestants import files_of
from benchmarks.sets import Sets
from benchmarks.speed import within

BASE = "openai-community/gpt2"
_COMMAND = """
import sys
from benchmarks.contestants import peak_mb
from tokenizer_lab import cli
assert cli.run(sys.argv[1:]) == 0
print("peak", peak_mb())
"""


def peak(sets: Sets, *arguments: object) -> float:
    workspace = Path(tempfile.mkdtemp(dir=sets.scratch))
    given = [str(each).replace("OUT", str(workspace / "out")) for each in arguments]
    command = [sys.executable, "-c", _COMMAND, *given, "--workspace", str(workspace)]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return float(re.findall(r"peak (\S+)", printed)[-1])


def main(sets: Sets) -> None:
    lines = [line for file in files_of(sets.large()[:-1]) for line in file.open("rb")]
    whole = sum(map(len, lines))

    def file(megabytes: float, copies: int = 1) -> Path:
        """Lines from all over the large set."""
        step = whole / (megabytes * 1e6)
        path = sets.scratch / f"{megabytes}x{copies}.txt"
        text = b"".join(lines[int(n * step)] for n in range(int(len(lines) / step)))
        path.write_bytes(text * copies)
        return path

    once, tenfold = (peak(sets, "train", file(whole / 1e6, copies)) for copies in (1, 10))
    within(f"train on one file, ten times {whole / 1e6:.0f} MB", tenfold, once, 1.3)
    options = {"evaluate": [], "audit": [], "prune": ["--vocab-size", 30_000, "--out", "OUT"]}
    for command, more in options.items():
        small, large = (peak(sets, command, BASE, file(size), *more) for size in (2, 20))
        within(f"{command} on 20 MB against 2 MB", large, small, 1.3)

"""127 corpora of 10 MB each at 128,000 slots, from files to export, and a quarter of that."""

import math
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.growth import tenfold
from benchmarks.sets import Sets, against, note
from tokenizer_lab import limits


def main(sets: Sets) -> None:
    quarter, whole = (from_files_to_export(sets, megabytes) for megabytes in (2.5, 10))
    for label, small, large in zip(("time", "peak"), quarter, whole, strict=True):
        against(f"four times the text: {label}", large / small, "≤ 4×", large <= 4 * small)


def from_files_to_export(sets: Sets, megabytes: float) -> tuple[float, float]:
    """Each corpus is copies of one NTREX language, with shifted letters for new words."""
    paths = []
    for corpus in sets.wide()[:-1]:
        copies = math.ceil(megabytes * limits.MB / corpus.path.stat().st_size)
        paths.append(tenfold(sets, corpus, new_words=True, copies=copies).path)
    folder = sets.scratch / f"wide-{megabytes}"
    folder.mkdir()
    steps = {
        "add": ["add", *paths],
        "train and export": ["train", "--vocab-size", "128000", "--out", "export"],
        "another mix": ["train", "--vocab-size", "128000", "--mix", f"{paths[0].stem}=20"],
    }
    measured = {label: run(arguments, folder) for label, arguments in steps.items()}
    size = sum(path.stat().st_size for path in paths) / limits.GB
    for label, (seconds, peak) in measured.items():
        note(f"{size:.2f} GB: {label} (peak {peak / limits.MB:,.0f} MB)", seconds, "s", ".0f")
    seconds, peaks = zip(*list(measured.values())[:2], strict=True)
    return sum(seconds), max(peaks)


def run(arguments: list, folder: Path) -> tuple[float, int]:
    """A command's seconds, and the peak of its memory with that of its workers."""
    command = [sys.executable, "-m", "tokenizer_lab", *arguments, "--workspace", folder / "lab"]
    began = time.perf_counter()
    peak = 0
    with (folder / "log.txt").open("w") as log:
        process = psutil.Popen(command, cwd=folder, stdout=log, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.1)
    if process.returncode:
        raise RuntimeError((folder / "log.txt").read_text())
    return time.perf_counter() - began, peak

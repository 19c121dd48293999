"""Time and memory at ten times the text and at the largest vocabulary; the cost of the bound."""

import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.contestants import files_of, measure, timed
from benchmarks.sets import Sets, against, note
from tokenizer_lab import Corpus, Recipe, limits
from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.engine import Engine


def tenfold(sets: Sets, corpus: Corpus, *, new_words: bool, copies: int = 10) -> Corpus:
    """Ten copies. With `new_words`, each copy's letters are shifted, so all its words are new."""
    text = "".join(file.read_text("utf-8") for file in files_of([corpus]))
    letters = sorted(character for character in set(text) if character.isalpha())
    groups = [[c for c in letters if len(c.encode()) == size] for size in (1, 2, 3, 4)]
    path = sets.scratch / f"{corpus.name}-tenfold.txt"
    with path.open("w", encoding="utf-8") as file:
        for copy in range(copies):
            shift = copy * new_words
            shifted = {ord(c): g[(i + shift) % len(g)] for g in groups for i, c in enumerate(g)}
            file.write(text.translate(shifted))
    return Corpus(corpus.name, path)


def superwords(label: str, corpora: Path) -> None:
    measured = measure("superbpe", corpora)
    note(f"{label}, SuperBPE, cold (peak {measured['peak_mb']:.0f} MB)", measured["cold"], "s")


def main(sets: Sets) -> None:
    corpora = sets.large()
    once = measure("ours_cold", sets.describe(corpora))
    note(
        f"large, cold ({once['distinct_mb']:.0f} MB of distinct words, peak {once['peak_mb']:.0f} "
        "MB)",
        once["cold"],
        "s",
    )
    superwords("large", sets.describe(corpora))
    widest = measure("ours_cold", sets.describe(corpora), size=limits.VOCAB_SIZE)
    note(f"large, cold, 262,144 tokens (peak {widest['peak_mb']:.0f} MB)", widest["cold"], "s")
    for new_words, label in ((False, "the same words"), (True, "all words new")):
        measured = measure(
            "ours_cold", sets.describe([tenfold(sets, c, new_words=new_words) for c in corpora])
        )
        ratio = measured["cold"] / once["cold"]
        against(f"ten times, {label}: time ({measured['cold']:.0f} s)", ratio, "≤ 10×", ratio <= 10)
        memory = f"ten times, {label}: memory ({measured['peak_mb']:.0f} MB)"
        ratio = measured["peak_mb"] / once["peak_mb"]
        if new_words:
            note(memory, ratio, "×")
        else:
            against(memory, ratio, "≤ 1.3×", ratio <= 1.3, ".2f")
        grown = sets.describe(
            [Corpus(c.name, sets.scratch / f"{c.name}-tenfold.txt") for c in corpora]
        )
        superwords(f"ten times, {label}", grown)

    lab = sets.lab(corpora)
    recipe = Recipe(vocab_size=32_000)
    exact = lab.resolver(recipe).rows()
    distinct = sum(len(table.data) for table in lab.collection.counts(Splitter()).values())
    for kept in (distinct // 2, distinct // 4, 4 * limits.MB):
        rows = Candidate(Engine(lab.collection, kept), recipe).rows()
        cost = sum(row["tokens"] for row in rows) / sum(row["tokens"] for row in exact) - 1
        worst = max(a["tokens"] / b["tokens"] - 1 for a, b in zip(rows, exact, strict=True))
        label = f"{kept / distinct:.0%} of distinct words kept: tokens (worst {worst:+.1%})"
        if kept == 4 * limits.MB:
            against("4 MB of them kept: the worst corpus", worst, "≤ 1.2%", worst <= 0.012, "+.2%")
        else:
            against(label, cost, "< 0.5%", cost < 0.005, "+.2%")

    peak = [0]
    done = threading.Event()

    def watch() -> None:
        while not done.is_set():
            with suppress(psutil.Error):
                peak.append(sum(p.memory_info().rss for p in psutil.Process().children()))
            time.sleep(0.1)

    threading.Thread(target=watch).start()
    seconds = timed(lambda: lab.train(Recipe(algorithm="unigram", vocab_size=32_000)))
    done.set()
    against(
        f"Unigram's trainer on the large set ({seconds:.0f} s), GB",
        max(peak) / 1e9,
        "< 2",
        max(peak) < 2e9,
        ".2f",
    )

"""One timed run in a process of its own: python -m benchmarks.contestants NAME CORPORA RULE SIZE.

Prints its timings and peak memory as JSON. Imports are not timed, for anyone.
"""

import json
import os
import re
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

from tokenizer_lab import Corpus, Lab, LabError, Recipe
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.recipe.split_rules import SPLIT_RULES


def measure(name: str, corpora: Path, rule: str = "default", size: int = 32_000) -> dict:
    command = [sys.executable, "-m", "benchmarks.contestants", name, str(corpora), rule, str(size)]
    ended = subprocess.run(command, capture_output=True, text=True)
    if ended.returncode:
        raise LabError(f"{name} failed: {ended.stderr[-2000:]}")
    return json.loads(ended.stdout.splitlines()[-1])


def timed(work) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def files_of(corpora: list[Corpus]) -> list[Path]:
    return [f for c in corpora for f in (sorted(c.path.iterdir()) if c.path.is_dir() else [c.path])]


def lines_of(corpora: list[Corpus]):
    for file in files_of(corpora):
        with file.open(encoding="utf-8") as lines:
            yield from lines


def ours(corpora: list[Corpus], rule: str, size: int, workspace: Path) -> dict:
    """Through the public API, disk cache included."""
    import pandas  # noqa: F401

    from tokenizer_lab.metrics.warming import warm_up

    warm_up()
    lab = Lab(corpora, workspace=workspace)
    equal = Recipe(vocab_size=size, split_rule=rule)

    def score(share: int, vocab_size: int) -> float:
        recipe = Recipe(mix={"Code": share}, vocab_size=vocab_size, split_rule=rule)
        return timed(lambda: lab.score(recipe, baseline=equal))

    cold = timed(lambda: lab.export(equal, workspace / "out"))
    lab.score(equal)
    return {
        "cold": cold,
        "mix": statistics.median(score(share, size) for share in (10, 25, 40, 55, 70)),
        "size": statistics.median(score(70, size * eighths // 8) for eighths in range(1, 8)),
    }


def ours_cold(corpora: list[Corpus], rule: str, size: int, workspace: Path) -> dict:
    from tokenizer_lab.metrics.warming import warm_up

    warm_up()
    lab = Lab(corpora, workspace=workspace)
    recipe = Recipe(vocab_size=size, split_rule=rule)
    cold = timed(lambda: lab.export(recipe, workspace / "out"))
    tables = lab.collection.counts(Splitter(rule)).values()
    return {"cold": cold, "distinct_mb": sum(len(table.data) for table in tables) / 1e6}


def superbpe(corpora: list[Corpus], rule: str, size: int, workspace: Path) -> dict:
    lab = Lab(corpora, workspace=workspace)
    recipe = Recipe(algorithm="superbpe", vocab_size=size)
    return {"cold": timed(lambda: lab.export(recipe, workspace / "out"))}


def tokenizers(corpora: list[Corpus], rule: str, size: int, _: Path) -> dict:
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(SPLIT_RULES[rule].pattern), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=size, initial_alphabet=alphabet, show_progress=False)
    return {"cold": timed(lambda: tokenizer.train(list(map(str, files_of(corpora))), trainer))}


def rustbpe(corpora: list[Corpus], rule: str, size: int, _: Path) -> dict:
    from rustbpe import Tokenizer

    pattern = SPLIT_RULES[rule].pattern
    return {
        "cold": timed(
            lambda: Tokenizer().train_from_iterator(lines_of(corpora), size, pattern=pattern)
        )
    }


def gigabpe(corpora: list[Corpus], rule: str, size: int, _: Path) -> dict:
    """It has GPT-2's split rule built in."""
    from gigabpe import train_bpe

    files = list(map(str, files_of(corpora)))
    return {
        "cold": timed(
            lambda: train_bpe(files, size, pretokenizer="bytelevel", threads=os.cpu_count())
        )
    }


def gigatoken(corpora: list[Corpus], rule: str, size: int, _: Path) -> dict:
    """It has GPT-2's split rule built in. The Makefile installs it apart."""
    sys.path.append(f"{sys.prefix}/peers")
    from gigatoken import TextFileSource, train_bpe

    files = TextFileSource(list(map(str, files_of(corpora))))
    return {"cold": timed(lambda: train_bpe(files, size, []))}


def ffbpe(corpora: list[Corpus], rule: str, size: int, _: Path) -> dict:
    """Its default is GPT-2's split rule."""
    from ffbpe import train_bpe

    return {"cold": timed(lambda: train_bpe(lines_of(corpora), vocab_size=size))}


def peak_mb() -> float:
    """On Linux, `ru_maxrss` would start from the peak of the process that started this one."""
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3


if __name__ == "__main__":
    name, listing, rule, size = sys.argv[1:]
    entries = json.loads(Path(listing).read_text())
    corpora = [Corpus(label, Path(path), parallel=parallel) for label, path, parallel in entries]
    result = globals()[name](
        corpora, rule, int(size), Path(listing).parent / f"{name}-{rule}-{size}"
    )
    print(json.dumps(result | {"peak_mb": peak_mb()}))

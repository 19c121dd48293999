"""A report on 64 corpora at 128,000 slots, against the `train` that made its tokenizer."""

from dataclasses import replace
from pathlib import Path

from benchmarks.sets import Sets, against, note
from benchmarks.wide import run
from tokenizer_lab.decision.gates import Gate
from tokenizer_lab.workspace.store import Workspace


def main(sets: Sets) -> None:
    large = [corpus for corpus in sets.large() if corpus.kind != "code"][:20]
    others = [corpus for corpus in sets.wide() if corpus.name not in {c.name for c in large}]
    corpora = [*large, *others[len(large) - 64 :]]
    paths = [f"{corpus.name}={corpus.path.resolve()}" for corpus in corpora]
    # A tokenizer that misses a limit also takes the search for its next step.
    for label, limit in (("that keeps its limits", 9), ("that misses one", 0.005)):
        folder = sets.scratch / f"report-{limit}"
        folder.mkdir()
        run(["add", *paths], folder)
        set_limit(folder, limit)
        recipe = ["--vocab-size", "128000", "--mix", "Code=16"]
        training, _ = run(["train", *recipe, "--save", "A"], folder)
        reporting, _ = run(["report", "A", "--out", "report.html"], folder)
        note(f"train on {len(corpora)} corpora", training, "s", ".1f")
        ratio = reporting / training
        against(f"a report on one {label}, in trains", ratio, "≤ 6", ratio <= 6)


def set_limit(folder: Path, limit: float) -> None:
    gates = (Gate("change", max=limit),)
    traffic = {"Code": 30.0}
    Workspace.find(folder / "lab").update(lambda now: replace(now, gates=gates, traffic=traffic))

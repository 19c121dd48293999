"""Training speed against `tokenizers`, rustbpe and gigabpe, at 32k."""

import subprocess
import sys
from functools import partial

from benchmarks.contestants import measure, timed
from benchmarks.sets import Sets, against, note


def faster(label: str, theirs: float, ours: float, target: float) -> None:
    against(
        f"{label} ({theirs:.3g} s ÷ {ours:.3g} s)",
        theirs / ours,
        f"≥ {target}×",
        theirs / ours >= target,
    )


def main(sets: Sets) -> None:
    small = sets.describe(sets.small())
    ours = measure("ours", small)
    for peer, target in (("tokenizers", 10), ("rustbpe", 4)):
        faster(f"small, new mix: {peer}", measure(peer, small)["cold"], ours["mix"], target)

    corpora = sets.large()
    large = sets.describe(corpora)
    for rule, peers in (
        ("default", {"tokenizers": (18, 6), "rustbpe": (6, 1)}),
        ("gpt2", {"gigabpe": (4, 1)}),
    ):
        ours = measure("ours", large, rule)
        for peer, (new_mix, cold) in peers.items():
            theirs = measure(peer, large, rule)
            faster(f"large, new mix: {peer}", theirs["cold"], ours["mix"], new_mix)
            faster(f"large, cold: {peer}", theirs["cold"], ours["cold"], cold)
            label, ratio = (
                f"large, peak memory: ours ({ours['peak_mb']:.0f} MB) ÷ {peer}",
                ours["peak_mb"] / theirs["peak_mb"],
            )
            if peer == "tokenizers":
                against(label, ratio, "< 1", ratio < 1, ".2f")
            else:
                note(label, ratio, "")
        if rule == "default":
            faster("large, new size: a new mix", ours["mix"], ours["size"], 50)
            train = [
                sys.executable,
                "-m",
                "tokenizer_lab",
                "train",
                *(str(c.path) for c in corpora),
            ]
            train += ["--workspace", str(sets.scratch / "command")]
            run = partial(subprocess.run, train, check=True, capture_output=True)
            times = [timed(run) for _ in range(4)]
            note("large, the train command with nothing cached", times[0], "s")
            note(
                f"large, the train command, all cached ({min(times):.2f} s) ÷ a new mix",
                min(times) / ours["mix"],
                "",
            )

"""Training speed and memory against `tokenizers`, rustbpe, gigabpe, gigatoken and ffbpe, at 32k."""

import statistics
import subprocess
import sys

from benchmarks.contestants import measure, timed
from benchmarks.sets import Sets, against, note
from tokenizer_lab import Corpus

# By split rule and peer: how many times faster a new mix and a cold run should be.
TARGETS = {
    "default": {"tokenizers": (18, 6), "rustbpe": (6, 1)},
    "gpt2": {"gigabpe": (10, 2), "gigatoken": (8, 2), "ffbpe": (8, 2)},
}
MOST_MEMORY = {"tokenizers": 1, "rustbpe": 0.8}


def faster(label: str, theirs: float, ours: float, target: float) -> None:
    label = f"{label} ({theirs:.3g} s ÷ {ours:.3g} s)"
    against(label, theirs / ours, f"≥ {target}×", theirs / ours >= target)


def within(label: str, ours: float, other: float, most: float) -> None:
    label = f"{label} ({ours:.3g} ÷ {other:.3g})"
    against(label, ours / other, f"≤ {most}×", ours <= most * other, ".2f")


def main(sets: Sets) -> None:
    small = sets.describe(sets.small())
    ours = measure("ours", small)
    for peer, target in (("tokenizers", 10), ("rustbpe", 4)):
        faster(f"small, new mix: {peer}", measure(peer, small)["cold"], ours["mix"], target)

    corpora = sets.large()
    large = sets.describe(corpora)
    for rule, peers in TARGETS.items():
        ours = measure("ours", large, rule)
        for peer, (new_mix, cold) in peers.items():
            theirs = measure(peer, large, rule)
            faster(f"large, new mix: {peer}", theirs["cold"], ours["mix"], new_mix)
            faster(f"large, cold: {peer}", theirs["cold"], ours["cold"], cold)
            label = f"large, peak MB: {peer}"
            peaks = (ours["peak_mb"], theirs["peak_mb"])
            if peer in MOST_MEMORY:
                within(label, *peaks, MOST_MEMORY[peer])
            else:
                note(f"{label} ({peaks[0]:.0f} ÷ {peaks[1]:.0f})", peaks[0] / peaks[1], "")
        if rule == "default":
            faster("large, new size: a new mix", ours["mix"], ours["size"], 50)
            the_command(sets, corpora, ours["mix"])


def the_command(sets: Sets, corpora: list[Corpus], new_mix: float) -> None:
    train = [sys.executable, "-m", "tokenizer_lab", "train", "--workspace", sets.workspace(corpora)]

    def seconds(*options: str) -> float:
        return timed(lambda: subprocess.run([*train, *options], check=True, capture_output=True))

    note("large, the train command with nothing cached", seconds(), "s")
    note("large, the train command with everything cached", min(seconds() for _ in range(3)), "s")
    mixes = statistics.median(seconds("--mix", f"Code={share}") for share in (10, 25, 40))
    within("large, the train command for a new mix, s", mixes, new_mix, 1.5)

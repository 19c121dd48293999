"""SuperBPE against BPE of the same size: on held-out text, and on news from another source."""

import statistics

from benchmarks.sets import Sets, against, note
from tokenizer_lab import Recipe

TARGETS = {32_000: -0.04, 128_000: -0.08}
MOST_WORSE = 0.025
OTHER_SETTINGS = [{"superwords_from": percent} for percent in (20, 40, 80, 90)]
OTHER_SETTINGS += [{"max_token_words": words} for words in (2, 3, 100)]


def main(sets: Sets) -> None:
    lab = sets.lab(sets.large())
    for size, target in TARGETS.items():
        ours = Recipe(algorithm="superbpe", vocab_size=size)
        plain = Recipe(vocab_size=size)
        changes = changes_in(lab.score(ours, baseline=plain))
        mean = statistics.mean(changes.values())
        worst = max(changes.values())
        against(f"{size:,}, held out: mean", mean, f"≤ {target:+.0%}", mean <= target, "+.2%")
        against("  the worst corpus", worst, f"≤ {MOST_WORSE:+.1%}", worst <= MOST_WORSE, "+.2%")
        print("   ", listed(changes))
        if sets.ntrex_folder and sets.large_folder:  # Otherwise the large set is that news.
            changes = changes_in(sets.news().score(lab.train(ours), baseline=lab.train(plain)))
            note(f"{size:,}, on NTREX: mean", statistics.mean(changes.values()), "", "+.2%")
            print("   ", listed(changes))
    for setting in OTHER_SETTINGS:
        ours = Recipe(algorithm="superbpe", vocab_size=32_000, **setting)
        changes = lab.score(ours, baseline=Recipe(vocab_size=32_000))["change"]
        note(f"32,000 with {setting}: mean", changes.mean(), f"worst {changes.max():+.2%}", "+.2%")


def changes_in(table) -> dict[str, float]:
    return dict(zip(table["corpus"], table["change"], strict=True))


def listed(changes: dict[str, float]) -> str:
    return ", ".join(f"{name} {changes[name]:+.1%}" for name in sorted(changes, key=changes.get))

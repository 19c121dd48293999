"""MinGram's saving and its settings, and each algorithm's speed."""

import statistics
from functools import partial
from unittest.mock import patch

from benchmarks.contestants import timed
from benchmarks.sets import Sets, against, note
from benchmarks.speed import faster, within
from tokenizer_lab import Lab, Recipe
from tokenizer_lab.training import mingram

SHARES = (10, 40, 70)
SETTINGS = [(1.15, (1.1, 1)), (1.3, (1,)), (1.4, (1.1, 1)), (1.5, (1.2, 1)), (2, (1.3, 1))]


def recipe(algorithm: str, **more) -> Recipe:
    return Recipe(algorithm=algorithm, vocab_size=32_000, **more)


def main(sets: Sets) -> None:
    lab = sets.lab(sets.large())
    seconds = {}
    for name in ("bpe", "mingram", "wordpiece", "superbpe", "sentencepiece-bpe"):
        lab.score(recipe(name))
        mixes = [recipe(name, mix={"Code": share}) for share in SHARES]
        seconds[name] = statistics.median(timed(partial(lab.score, mix)) for mix in mixes)
        note(f"a new mix with {name}", seconds[name], "s")
    unigram = timed(lambda: lab.score(recipe("unigram")))
    faster("a new mix: MinGram against Unigram", unigram, seconds["mingram"], 15)
    within("a new mix: SuperBPE against BPE, s", seconds["superbpe"], seconds["bpe"], 5)
    first = sets.lab(sets.large())
    first.score(recipe("bpe"))
    wordpiece = timed(lambda: first.score(recipe("wordpiece")))
    within("a first WordPiece against a new BPE mix, s", wordpiece, seconds["bpe"], 3)
    savings(sets, lab)


def savings(sets: Sets, lab: Lab) -> None:
    ours = lab.train(recipe("mingram"))
    other = sets.news()
    for name, most in (("bpe", -0.025), ("unigram", -0.05), ("sentencepiece-bpe", 0)):
        changes = lab.score(ours, baseline=recipe(name)).set_index("corpus")["change"]
        mean = changes.mean()
        label = f"MinGram's held-out tokens against {name}"
        against(label, mean, f"≤ {most:.1%}", mean <= most, "+.2%")
        worst = changes.max()
        note(f"  in the worst corpus, {changes.idxmax()}", worst, "≤ 1%" * (name == "bpe"), "+.2%")
        news = other.score(ours, baseline=lab.train(recipe(name))).set_index("corpus")["change"]
        note("  on NTREX, the mean", news.mean(), f"and the median {news.median():+.2%}", "+.2%")
        print("   ", ", ".join(f"{n} {change:+.1%}" for n, change in news.sort_values().items()))
    for seed, steps in SETTINGS:
        with patch.multiple(mingram, SEED=seed, STEPS=steps):
            tried = lab.engine.trainer(recipe("mingram")).train()
        changes = lab.score(tried, baseline=recipe("bpe"))["change"]
        label = f"with a seed of {seed} and steps of {steps}"
        note(label, changes.mean(), f"and {changes.max():+.2%} at worst", "+.2%")

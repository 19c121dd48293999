"""Whether the range from a quarter of the large set covers the result on all of it."""

import random
import time
from dataclasses import replace

import numpy as np

from benchmarks.sets import Sets, against, note
from tokenizer_lab import Corpus, Lab, Recipe
from tokenizer_lab.analysis import more_text
from tokenizer_lab.candidates import Candidate, Comparison
from tokenizer_lab.corpus.folds import Fold
from tokenizer_lab.limits import GB

SIZES = (4000, 8000, 16_000, 32_000)
MIXES = 6
LIMIT = 0.1


def main(sets: Sets) -> None:
    whole = sets.lab(sets.large())
    draw = random.Random(0)
    names = list(whole.collection.corpora)
    results = []
    fixed = []
    ready_made = whole.resolver(sets.public[0]).files
    for index in range(MIXES):
        quarter = quarter_of(whole, sets, index % 4)
        weights = [draw.lognormvariate(0, 1) for _ in names]
        mix = {
            name: 100 * weight / sum(weights) for name, weight in zip(names, weights, strict=True)
        }
        mix = [{"Code": 70}, {"Code": 30}, {draw.choice(names): 82}, mix, mix, mix][index]
        for size in SIZES:
            small, large = (
                lab.compare(Recipe(vocab_size=size, mix=mix)) for lab in (quarter, whole)
            )
            ranges = more_text.ranges(small)
            for row, real in zip(small.rows(), large.rows(), strict=True):
                interval = row["change_low"], row["change_high"]
                results.append((size, real["change"], *ranges[row["corpus"]], *interval))
            small, large = (
                Comparison(side.candidate, Candidate(side.candidate.engine, files=ready_made))
                for side in (small, large)
            )
            ranges = more_text.ranges(small)
            fixed += [(real["change"], *ranges[real["corpus"]]) for real in large.rows()]
    sizes, real, low, high, interval_low, interval_high = np.array(results).T
    covered = (low <= real) & (real <= high)
    widths = 100 * (high - low)
    for size in SIZES:
        width = np.median(widths[sizes == size])
        note(
            f"{size:,} slots: covered (median width {width:.1f})",
            covered[sizes == size].mean(),
            "",
            ".0%",
        )
    against("covered by the range", covered.mean(), "≥ 90%", covered.mean() >= 0.9, ".0%")
    against("its median width, in points", np.median(widths), "< 9", np.median(widths) < 9)
    note(
        "covered by the interval",
        np.mean((interval_low <= real) & (real <= interval_high)),
        "",
        ".0%",
    )
    note(
        "breaches of 10% that the interval passes",
        np.mean(interval_high[real > LIMIT] <= LIMIT),
        "",
        ".0%",
    )
    note("that the range passes", np.mean(high[real > LIMIT] <= LIMIT), "", ".0%")
    real, low, high = np.array(fixed).T
    part = np.mean((low <= real) & (real <= high))
    width = 100 * np.median(high - low)
    against(
        f"against {sets.public[0]} (median width {width:.1f})", part, "≥ 90%", part >= 0.9, ".0%"
    )
    cost = np.median([retrains(whole, percent) for percent in (41, 42, 43, 44)][1:])
    against("a new mix's range, in retrains", cost, "≤ 5", cost <= 5)
    supported = more_text.supported_sizes(whole.engine, Recipe(), 2**18)
    note("slots that every corpus has enough text for", min(supported.values()), "", ",.0f")
    changes = {
        row["corpus"]: row["change"]
        for row in whole.compare(Recipe(vocab_size=32_000, mix={"Code": 70})).rows()
    }
    print("  at 70% code:", *(f"{name} {change:+.1%}" for name, change in changes.items()))


def quarter_of(whole: Lab, sets: Sets, which: int) -> Lab:
    """A lab with a quarter of the training text in files of its own, and the same held-out text."""
    corpora: list[Corpus] = []
    for name, sample in whole.collection.samples(GB, Fold(which, 4)).items():
        paths = [sets.scratch / f"{name}-{part}.txt" for part in (which, "held-out")]
        paths[0].write_bytes(sample.texts.data)
        paths[1].write_bytes(whole.collection.surveys[name].held_out.data)
        corpora.append(replace(whole.collection.corpora[name], path=paths[0], held_out=paths[1]))
    return sets.lab(corpora)


def retrains(lab: Lab, percent: int) -> float:
    """The time of a new mix's ranges, against that of the mix itself."""
    comparison = lab.compare(Recipe(vocab_size=32_000, mix={"Code": percent}))
    times = []
    for work in (comparison.rows, lambda: more_text.ranges(comparison)):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return times[1] / times[0]

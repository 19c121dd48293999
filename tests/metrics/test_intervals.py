import numpy as np
import pytest

from tokenizer_lab.metrics.intervals import Pair, interval, student_t
from tokenizer_lab.metrics.tally import Tally

NOISE_DEVIATIONS = {
    "in proportion": lambda random, before: before * random.normal(1.1, 0.05, before.shape),
    "word by word": lambda random, before: random.normal(1.1 * before, 0.6 * np.sqrt(before)),
    "skewed": lambda random, before: before * (1 + random.gamma(4, 0.025, before.shape)),
}


def pair(now, before, sizes=None, share=1.0):
    sizes = np.asarray(before if sizes is None else sizes)
    tallies = (
        Tally(1, 1, 0, np.asarray(tokens), sizes, 0, 0, np.zeros(0), 0, 0)
        for tokens in (now, before)
    )
    return Pair(*tallies, share)


@pytest.mark.parametrize(("freedom", "table"), [(1, 12.706), (2, 4.303), (7, 2.365), (100, 1.984)])
def test_students_t_agrees_with_the_printed_table(freedom, table):
    assert student_t(freedom) == pytest.approx(table, abs=0.006)


@pytest.mark.parametrize("noise", NOISE_DEVIATIONS)
@pytest.mark.parametrize("passages", [3, 8, 15, 100])
def test_it_covers_the_true_change_on_uneven_passages(noise, passages):
    random = np.random.default_rng(passages)
    befores = 20 + random.lognormal(5.5, 1, (1500, passages))
    ends = np.array(
        [interval([[pair(NOISE_DEVIATIONS[noise](random, b), b, 4 * b)]]) for b in befores]
    )
    assert 0.93 <= np.mean((ends[:, 0] <= 0.1) & (ends[:, 1] >= 0.1)) <= 0.995


def test_traffic_over_two_corpora_is_covered_too():
    random, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        samples = []
        for passages, per_byte, ratio, share in ((5, 0.2, 0.9, 0.7), (40, 0.4, 1.2, 0.3)):
            sizes = 100 + random.lognormal(7, 1, passages)
            before = sizes * per_byte * random.normal(1, 0.1, passages)
            samples.append(
                [pair(before * random.normal(ratio, 0.04, passages), before, sizes, share)]
            )
        low, high = interval(samples)
        covered += low <= (0.14 * 0.9 + 0.12 * 1.2) / 0.26 - 1 <= high
    assert 930 <= covered <= 995


def test_a_corpus_without_an_interval_leaves_the_whole_without_one():
    assert interval([[pair([11, 13, 9], [10, 10, 10])], [pair([5, 6], [5, 5])]]) is None

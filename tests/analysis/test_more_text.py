"""The range for more text, against really training on more text."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
from support import ready_made

from tokenizer_lab import Lab, Recipe
from tokenizer_lab.analysis import more_text
from tokenizer_lab.analysis.exploration import Exploration
from tokenizer_lab.candidates import Candidate, Comparison
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.gates import Gate
from tokenizer_lab.decision.next_step import next_step
from tokenizer_lab.decision.optimiser import optimise
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.verdict import Outcome, verdict
from tokenizer_lab.reading.corpus_model import Corpus
from tokenizer_lab.views.common.sentences import too_little_text
from tokenizer_lab.views.decide import verdict_words as words
from tokenizer_lab.views.decide.checks import may_cross
from tokenizer_lab.views.explore import desk_frames

ALPHABETS = ["abcdefghiklmn", "opqrstuvwxyzj", "абвгдежзиклмн", "αβγδεζηθικλμν"]


def language(letters, count):
    """Lines of made-up words, whose frequencies follow Zipf's law."""
    draw = random.Random(letters)
    lexicon = ["".join(draw.choices(letters, k=draw.randint(3, 8))) for _ in range(6000)]
    drawn = draw.choices(lexicon, [1 / rank for rank in range(2, 6002)], k=12 * count)
    return [" ".join(drawn[start : start + 12]) for start in range(0, len(drawn), 12)]


@pytest.fixture(scope="module")
def labs(tmp_path_factory):
    """A lab with a quarter of the text and one with all of it, which score the same text."""
    folder, labs = tmp_path_factory.mktemp("zipf"), []
    for count in (1200, 4800):
        corpora = []
        for name, letters in zip("ABCD", ALPHABETS, strict=True):
            text, paths = language(letters, 5400), [folder / f"{name}{n}.txt" for n in (count, "")]
            for path, part in zip(paths, (text[:count], text[4800:]), strict=True):
                path.write_text("\n".join(part), "utf-8")
            corpora.append(Corpus(name, paths[0], held_out=paths[1]))
        labs.append(Lab(corpora, workspace=folder))
    return labs


def test_the_range_covers_four_times_the_text_where_the_interval_does_not(labs):
    draw, (quarter, whole), covered, widths = random.Random(0), labs, [], []
    for size in (600, 1000, 2000, 3000) * 2:
        recipe = Recipe(vocab_size=size, mix={draw.choice("ABCD"): draw.choice([5, 40, 55, 70])})
        rows = quarter.check(recipe).query("metric == 'change'").set_index("corpus")
        for row in whole.compare(recipe).rows():
            own, real = rows.loc[row["corpus"]], row["change"]
            ends = (own.more_text_low, own.more_text_high), (own.low, own.high)
            covered.append([low <= real <= high for low, high in ends])
            widths.append(own.more_text_high - own.more_text_low)
    by_range, by_interval = np.mean(covered, axis=0)
    assert by_range >= 0.9 > by_interval + 0.2
    assert np.median(widths) < 0.09


def test_a_mix_that_may_cross_passes_with_a_qualification_and_the_search_finds_one_that_holds(labs):
    lab, heavy = labs[1], Recipe(vocab_size=2048, mix={"A": 50})
    worst = max(row["change_high"] for row in lab.compare(heavy).rows())
    policy = Policy(gates=[Gate("change", max=worst)], budget=Budget(body_millions=1, width=128))
    judged = verdict(policy, lab.resolver(heavy))
    assert judged.outcome is Outcome.CONTINUE
    crossing = judged.trial.may_cross[0]
    assert crossing.measure.corpus in may_cross(crossing)
    assert may_cross(crossing) in words.headline(judged)
    policy = replace(policy, traffic={"A": 90})
    best = optimise(lab.engine, policy, heavy)
    assert best.answer.holds
    assert best.passes_now.traffic_change < best.answer.traffic_change < 0
    assert next_step(verdict(policy, best.passes_now.candidate)).proposal.holds


def test_the_range_against_a_ready_made_baseline_covers_the_change_with_more_text(labs):
    files = ready_made(labs[1], labs[1].train(Recipe(vocab_size=700))).files
    recipe = Recipe(vocab_size=2048, mix={"A": 50})
    small, large = (
        Comparison(lab.resolver(recipe), Candidate(lab.engine, files=files)) for lab in labs
    )
    ranges = more_text.ranges(small)
    for row in large.rows():
        low, high = ranges[row["corpus"]]
        assert low < row["change"] < high < low + 0.2


def test_check_gives_ranges_only_for_what_can_be_retrained(command, samples):
    command("train", "--mix", "Code=30", "--save", "A")
    rows = json.loads(command("check", "A", "--format", "json").out)
    for row in rows:
        if row["metric"] == "unknown_rate":
            assert row["more_text_low"] is None
        else:
            assert row["more_text_low"] < row["value"] < row["more_text_high"]
    same = samples.check(Recipe(mix={"Code": 30}))["more_text_high"].dropna().tolist()
    assert same == pytest.approx([row["more_text_high"] for row in rows if row["more_text_high"]])
    foreign = ready_made(samples, samples.train(Recipe(mix={"Code": 30})))
    assert samples.check(foreign)["more_text_low"].isna().all()


def test_four_times_the_text_is_enough_for_a_larger_size(labs):
    def lacking(lab, size):
        supported = more_text.supported_sizes(lab.engine, Recipe(), size)
        return more_text.bytes_to_add(lab.engine, supported, size)

    quarter, whole = labs
    assert (lacking(quarter, 1000), lacking(whole, 12_000)) == ({}, {})
    assert lacking(quarter, 12_000)
    for name, more in lacking(quarter, 12_000).items():
        assert more < 3 * quarter.collection.surveys[name].text_bytes


def test_too_little_text_is_not_called_harmless(samples):
    comparison = samples.compare(Recipe(vocab_size=100_000, mix={"Hindi": 82}))
    title = desk_frames.frame(Exploration.of(comparison), "change", [])["title"]
    assert title == too_little_text(100_000)
    assert "100,000" in title
    assert more_text.ranges(comparison)["Thai"][1] > 0.05


def test_the_trend_ends_on_the_exact_change(samples):
    comparison = samples.compare(Recipe(mix={"Code": 70}))
    trend = more_text.trend(comparison)
    assert np.divide(trend.text_bytes, trend.text_bytes[0]).tolist() == [1, 4, 8, 16]
    assert [each[-1] for each in trend.changes.values()] == [r["change"] for r in comparison.rows()]

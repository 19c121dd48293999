import json
from dataclasses import replace

import pytest
from support import PARALLEL, SAMPLES, ready_made

from tokenizer_lab import Lab, Recipe
from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.decision import sizing
from tokenizer_lab.decision.budget import PRESETS, Budget
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.limits import readable_size
from tokenizer_lab.views import sizes


@pytest.mark.parametrize(
    ("body", "width", "flops", "published"),
    [(7000, 4096, 7.1e21, 59_547), (70_000, 8192, 7.1e23, 217_961)],
)
def test_the_scaling_law_gives_its_authors_values(body, width, flops, published):
    assert sizing.best_size(body, width, flops) == pytest.approx(published, rel=0.01)


@pytest.mark.parametrize(("billions", "size"), [(2000, 117_000), (15_000, 203_000)])
def test_more_training_raises_the_laws_size(billions, size):
    budget = Budget(training_billions=billions)
    found = sizing.best_size(budget.body_millions, budget.width, budget.training(0, 1).flops)
    assert found == pytest.approx(size, rel=0.01)


@pytest.mark.parametrize("size", [260, 261, 1001, 10_001, 262_144])
def test_a_files_length_is_known_without_building_it(samples, size):
    recipe = Recipe(vocab_size=size, mix={"Code": 40})
    assert Candidate(samples.engine, recipe).file_bytes == len(samples.train(recipe).file)


def test_size_gives_a_record_for_each_usual_size(command, workspace):
    workspace.root.mkdir()
    workspace.file.write_text("version = 1\n[budget]\nbody_millions = 20\nwidth = 512\n")
    paths = {"Hindi": PARALLEL / "Hindi.txt", "Code": SAMPLES / "Code"}
    result = command("size", *paths.values(), "--traffic", "Code=80", "--format", "json")
    rows = {row["vocab_size"]: row for row in json.loads(result.out)}
    assert {32_768, 65_536, 131_072} <= rows.keys()

    def by_encoding(size):
        lab = Lab(paths)
        return lab.score(ready_made(lab, lab.train(Recipe(vocab_size=size))))["tokens_per_byte"] @ [
            0.2,
            0.8,
        ]

    flops = {size: (20e6 + 512 * size) * by_encoding(size) for size in (1024, 2048, 4096, 8192)}
    best = min(flops, key=flops.get)
    assert [size for size in rows if rows[size]["recommended"]] == [best]
    assert rows[2048]["traffic_cost"] == pytest.approx(by_encoding(2048))
    assert rows[2048]["training_flops"] / rows[1024]["training_flops"] == pytest.approx(
        flops[2048] / flops[1024]
    )
    for words in (
        f"{best:,} tokens looks the cheapest",
        f"{2 * best:,} would save",
        "scaling law",
        "attention",
    ):
        assert words in result.err
    assert f"{best:,} tokens (needs {readable_size(150 * best)})" in result.err


def test_the_advice_keeps_to_the_memory_limit(samples):
    free, capped, nothing = (
        sizing.size_advice(
            Policy(budget=Budget(max_memory_mb=limit)), Candidate(samples.engine, Recipe())
        )
        for limit in (None, 15_150, 100)
    )
    assert (free.best.vocab_size > 4096, capped.best.vocab_size, nothing.best) == (True, 4096, None)
    assert "over the limit" in sizes.which_size(capped, Policy(budget=Budget(max_memory_mb=15_150)))


@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece"])
def test_the_size_that_fits_fits_and_the_next_does_not(samples, algorithm):
    for limit in (402, 410.5, 425):
        policy = Policy(budget=replace(PRESETS["Phone"], max_memory_mb=limit))
        size = sizing.largest_fit(
            samples.engine, policy, Recipe(algorithm=algorithm, vocab_size=500)
        ).answer.recipe.vocab_size
        files = (
            samples.train(Recipe(algorithm=algorithm, vocab_size=s)).file for s in (size, size + 1)
        )
        fits, over = (policy.budget.memory_mb(size + n, len(file)) for n, file in enumerate(files))
        assert fits <= limit < over


def test_the_size_that_fits_is_one_that_the_text_reaches(samples):
    policy = Policy(budget=PRESETS["Phone"])
    fit = sizing.largest_fit(samples.engine, policy, Recipe())
    assert fit.answer.recipe.vocab_size == samples.train(Recipe(vocab_size=262_144)).vocab_size
    assert "The text gives no larger one" in sizes.what_fits(policy, fit)


def test_a_stand_ins_figures_are_not_given_as_a_ready_made_tokenizers_own(samples):
    advice = sizing.size_advice(
        Policy(), ready_made(samples, samples.train(Recipe(mix={"Code": 90})))
    )
    assert "a stand-in of that size costs" in sizes.about_current(advice)
    assert "byte-level BPE on equal shares" in sizes.advice_notes(advice)[-1]


def test_where_the_text_is_too_little_the_offered_size_is_one_that_it_can_judge(samples):
    advice = sizing.size_advice(Policy(), Candidate(samples.engine, Recipe()))
    judged = max(row.vocab_size for row in advice.rows if row.enough_text)
    assert advice.answer.recipe.vocab_size == judged < advice.best.vocab_size
    assert f"Add text, or take {judged:,}" in " ".join(sizes.advice_notes(advice))

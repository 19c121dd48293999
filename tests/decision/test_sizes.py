import json
import random
import re
from dataclasses import replace

import pytest
from support import PARALLEL, SAMPLES, lines, ready_made

from tokenizer_lab import Lab, Recipe
from tokenizer_lab.analysis.cautions import memorised
from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.gates import Gate
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.size_advice import best_size, size_advice
from tokenizer_lab.decision.trial import trial
from tokenizer_lab.views.common.numbers import roughly
from tokenizer_lab.views.common.sentences import text_to_add
from tokenizer_lab.views.decide import sizes


@pytest.mark.parametrize(
    ("body", "width", "flops", "published"),
    [(7000, 4096, 7.1e21, 59_547), (70_000, 8192, 7.1e23, 217_961)],
)
def test_the_scaling_law_gives_its_authors_values(body, width, flops, published):
    assert best_size(body, width, flops) == pytest.approx(published, rel=0.01)


@pytest.mark.parametrize(("billions", "size"), [(2000, 117_000), (15_000, 203_000)])
def test_more_training_raises_the_laws_size(billions, size):
    budget = Budget(training_billions=billions)
    predicted = best_size(budget.body_millions, budget.width, budget.training(0, 1).flops)
    assert predicted == pytest.approx(size, rel=0.01)


@pytest.mark.parametrize("size", [260, 261, 1001, 10_001, 262_144])
def test_a_files_length_is_known_without_building_it(samples, size):
    recipe = Recipe(vocab_size=size, mix={"Code": 40})
    assert Candidate(samples.engine, recipe).file_bytes == len(samples.train(recipe).file)


def test_size_gives_a_record_for_each_usual_size(command, workspace):
    workspace.root.mkdir(exist_ok=True)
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
    budget = Budget(body_millions=20, width=512)
    advice = advised(Lab(paths), Policy(traffic={"Code": 80}, budget=budget))
    assert (advice.best.vocab_size, advice.size_to_take) == (best, None)
    assert sizes.which_size(advice) in result.err
    law = round(advice.law_size, -2)
    for fact in (f"{best:,} slots", text_to_add(advice.bytes_to_add), f"{law:,} slots"):
        assert fact in result.err
    assert not rows[best]["enough_text"]


def advised(lab, policy, size=None):
    return size_advice(trial(policy, lab.resolver(Recipe(vocab_size=size))))


def test_the_advice_keeps_to_the_memory_limit(samples):
    free, capped, nothing = (
        advised(samples, Policy(budget=Budget(max_memory_mb=limit)))
        for limit in (None, 15_140, 100)
    )
    assert (free.best.vocab_size > 4096, nothing.best) == (True, None)
    assert 15_138 < capped.best.memory_mb <= 15_140
    assert "100 MB" in sizes.which_size(nothing)


def test_a_device_takes_the_fastest_reply_that_fits_and_not_the_cheapest_training(samples):
    model = Budget(body_millions=1, width=512, context_tokens=1)
    server = advised(samples, Policy(budget=model))
    device = advised(samples, Policy(budget=replace(model, max_memory_mb=10)))
    fitting = [row for row in device.rows if row.fits_memory]
    assert device.best.reply_ms == min(row.reply_ms for row in fitting)
    assert server.best.vocab_size < device.best.vocab_size
    assert (server.policy.is_on_device, device.policy.is_on_device) == (False, True)
    assert re.search("fastest.*limits", sizes.which_size(device))


@pytest.mark.parametrize("seed", range(8))
def test_the_one_size_settles_the_question_or_none_is_given(samples, seed):
    draw = random.Random(seed)
    budget = Budget(
        body_millions=draw.choice([0.3, 1, 3, 7000]),
        width=draw.choice([64, 128]),
        context_tokens=1,
        max_memory_mb=draw.choice([None, None, 8]),
    )
    pinned = draw.choice([None, samples.resolver(Recipe(vocab_size=draw.choice([700, 3000])))])
    policy, recipe = Policy(budget=budget, pinned=pinned), Recipe(vocab_size=280, mix={"Code": 9})
    before = size_advice(trial(policy, samples.resolver(recipe)))
    assert not before.is_right
    if size := before.size_to_take:
        after = size_advice(trial(policy, samples.resolver(recipe.at_size(size))))
        assert f"{size:,} slots" in sizes.which_size(before)
        assert (after.size_to_take, after.is_right) == (
            None,
            not (after.bytes_to_add or after.unmet),
        )
    else:
        assert before.bytes_to_add or not before.best


def test_a_size_is_held_to_the_gates_as_the_verdict_measures_them(samples):
    budget = Budget(body_millions=1, width=128, gpu_hour_price=1)
    policy = Policy(gates=[], budget=budget)
    free = advised(samples, policy, 2048)
    limit = budget.training(1500, 1).money
    capped = replace(policy, gates=[Gate("training_cost", max=limit)])
    size = advised(samples, capped, 2048).size_to_take
    assert (free.is_right, size) == (True, 1024)
    assert trial(capped, samples.resolver(Recipe(vocab_size=size))).passes


def test_a_small_corpus_that_is_memorised_lacks_text_however_large_the_others(write):
    lab = Lab({"Code": SAMPLES / "Code", "Thai": write("t.txt", "\n".join(lines("Thai")[:40]))})
    tried = trial(Policy(), lab.resolver(Recipe(vocab_size=2048)))
    advice = size_advice(tried)
    assert memorised(tried.candidate) == ["Thai"]
    assert (advice.current.enough_text, next(iter(advice.bytes_to_add))) == (False, "Thai")
    assert f"{roughly(advice.bytes_to_add['Thai'])} of Thai" in sizes.which_size(advice)


@pytest.mark.parametrize("memory_mb", [None, 8000])
def test_the_advice_gives_the_margin_by_which_its_size_may_cost_more(samples, memory_mb):
    budget = Budget(body_millions=20, width=512, max_memory_mb=memory_mb)
    advice = advised(samples, Policy(budget=budget), 300)
    assert "within 2%" in " ".join([sizes.which_size(advice), *sizes.size_reasons(advice)])

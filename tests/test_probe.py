import json
import math
import shutil
from itertools import product

import numpy as np
import pytest
from support import PARALLEL, lines, needs

from tokenizer_lab import Lab, LabError, Recipe
from tokenizer_lab.candidates import Comparison
from tokenizer_lab.decision.gates import Gate
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.trial import trial
from tokenizer_lab.probe import results, runs
from tokenizer_lab.probe.run_store import RunStore
from tokenizer_lab.tokenizer import Concern
from tokenizer_lab.views.common.caution_words import caution_sentences


def run(**bits):
    return runs.Run(bits, dict.fromkeys(bits, 50), dict.fromkeys(bits, 100), 1.0, "cpu")


def test_only_a_change_beyond_the_seeds_spread_is_a_finding():
    baseline = [run(a=200, b=200, c=200), run(a=202, b=202, c=202)]
    rows = results.rows([run(a=220, b=201, c=180), run(a=222, b=203, c=182)], baseline)
    assert [row["finding"] for row in rows] == ["worse", "no difference", "better"]
    assert rows[0]["bits_per_byte"] == 2.21
    assert rows[0]["token_perplexity"] == pytest.approx(2 ** (221 / 50))


@pytest.mark.cold
def test_lost_text_gets_no_finding_and_passes_no_gate(samples, monkeypatch):
    lossy, names = Recipe(algorithm="wordpiece", vocab_size=500), samples.collection.corpora

    def stored(*_):
        return ([run(**dict.fromkeys(names, bits + s)) for s in (0, 1)] for bits in (40, 200))

    monkeypatch.setattr(results, "stored_runs", stored)
    policy = Policy(
        gates=[Gate("bits_per_byte_change", corpus="Chinese", max=0)],
        pinned=samples.resolver(Recipe()),
    )
    tried = trial(policy, samples.resolver(lossy))
    chinese = next(row for row in tried.probe_rows() if row["corpus"] == "Chinese")
    assert (chinese["finding"], chinese["bits_per_byte_change"]) == (None, None)
    assert tried.checks[0].status == "not measured"


def test_runs_from_before_repeated_lines_were_left_out_still_open(write, tmp_path):
    lab = Lab({"a": write("a.txt", "\n".join(lines("English") + lines("English")[::7]))})
    store, settings, facts = RunStore(tmp_path), runs.ProbeSettings(), lab.collection.facts()["a"]
    whole = lab.collection.surveys["a"].held_out_digest
    assert whole != facts["held_out_sha256"]
    sides = Comparison(*(lab.resolver(Recipe(vocab_size=size)) for size in (300, 400)))
    for (side, bits), seed in product(zip(sides, (240, 200), strict=True), range(3)):
        text = {"corpora": {"a": [facts["sha256"], facts["train_bytes"], whole]}, "steps": 900}
        store.put({"tokenizer": side.tokenizer.digest, **text, "seed": seed}, run(a=bits + seed))
    assert results.stored_rows(sides, settings, store)[0]["finding"] == "worse"


def test_a_probe_with_other_steps_leaves_a_tokenizers_finding(samples, tmp_path):
    store, names = RunStore(tmp_path), samples.collection.corpora
    sides = Comparison(*(samples.resolver(Recipe(vocab_size=size)) for size in (300, 400)))
    for steps, both in ((900, (240, 200)), (50, (200, 240))):
        for side, bits in zip(sides, both, strict=True):
            for seed, inputs in enumerate(runs._inputs(side, runs.ProbeSettings(steps=steps))):
                store.put(inputs, run(**dict.fromkeys(names, bits + seed)))
    for steps in (50, 123, 900):
        policy = Policy(pinned=sides[1], probe=runs.ProbeSettings(steps=steps), probe_runs=store)
        assert {row["finding"] for row in trial(policy, sides[0]).probe_rows()} == {"worse"}


@pytest.mark.cold
def test_without_pytorch_it_says_how_to_get_it(samples, monkeypatch):
    monkeypatch.setattr(runs, "is_installed", lambda: False)
    with pytest.raises(LabError, match=r"pip install \".\[probe\]\""):
        runs.run_all([samples.resolver(Recipe())], runs.ProbeSettings())


@needs("torch")
def test_the_model_cannot_see_ahead_but_learns_what_can_be_learned():
    import torch

    from tokenizer_lab.probe import tiny_model as net

    torch.set_num_threads(1)

    def bits_per_token(stream):
        model, starts = net.Model(np.arange(9), seed=0), net.window_places(49_000, 40, 0)
        net.train(model, stream[:-1000], starts.astype(int), lambda: None)
        return net.bits(model, stream[-1000:]) / 1000

    assert bits_per_token(np.random.default_rng(0).integers(1, 9, 50_000)) == pytest.approx(
        math.log2(8), abs=0.1
    )
    assert bits_per_token(np.arange(50_000) % 8 + 1) < 0.5


@pytest.mark.cold
@needs("torch")
def test_a_short_probe_finds_a_language_left_out_and_can_be_gated(command, workspace, monkeypatch):
    command("add", PARALLEL / "English.txt", PARALLEL / "Hindi.txt")
    command("train", "--mix", "Hindi=0", "--save", "No Hindi")
    gate = (
        '[probe]\nsteps = 30\nseeds = 2\n[[gates]]\nmetric = "bits_per_byte_change"\nmax = 0.02\n'
    )
    workspace.file.write_text(workspace.text() + gate)
    assert set(Lab().check("No Hindi")["status"]) == {"not measured"}
    result = command("probe", "No Hindi", "--format", "json")
    assert result.rows["Hindi"]["finding"] == "worse"
    [little] = results.cautions(Lab().engine, runs.ProbeSettings())
    assert little.concern is Concern.LITTLE_PROBE_TEXT
    assert caution_sentences([little])[0] in result.err
    monkeypatch.setattr(runs, "_run", None)
    shutil.rmtree(workspace.root / "cache")
    workspace.cache._memory.clear()
    assert json.loads(command("probe", "No Hindi", "--format", "json").out) == json.loads(
        result.out
    )
    assert Lab().check("No Hindi").set_index("corpus").loc["Hindi", "status"] == "fail"
    assert "30 steps" in command("check", "No Hindi").err
    assert "30 steps" in command("report", "No Hindi").out

"""Whatever `lab.toml` or a link holds, the lab gives a result or a `LabError`."""

import base64
import json
import math
import random
import zlib
from contextlib import suppress
from dataclasses import fields

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st
from support import sample

from tokenizer_lab import Corpus, Lab, LabError, Recipe
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.recipe import ALGORITHMS, OPTIONS, Conventions
from tokenizer_lab.ui.state import link
from tokenizer_lab.ui.state.controls import Controls
from tokenizer_lab.views.common.recipe_words import about_conventions
from tokenizer_lab.views.decide.verdict_words import advice

NUMBERS = [math.nan, math.inf, -1, 0, 1e-320, 1e-9, 1, 9.9e14, 1e308, 2**62]
TEXTS = ["", " ", "~nouser/x", "a\0", "x" * 5000, "(", "A", "English", "kind:code", "utf-16"]
VALUES = [*NUMBERS, *TEXTS, True, [], ["a", "a"], [1], {}, {"English": math.nan}, {"bos": "?"}]
GATES = [
    {"metric": "downstream_gain", "min": 0},
    {"metric": "downstream_score", "corpus": "English", "task": "t", "min": 0, "max": 9},
    *({"metric": name, "max": 1} for name in ("memory_mb", "training_cost", "change")),
]
SCORE = {"corpus": "English", "task": "t", "score": 1, "higher_is_better": True}
PLACES = [
    *((key,) for key in ("version", "samples", "baseline", "removed", "traffic", "gates", "probe")),
    *(("budget", each.name) for each in fields(Budget)),
    *(("corpora", "English", each.name) for each in fields(Corpus)),
    *(
        ("candidates", "A", key)
        for key in (*(f.name for f in fields(Recipe)), "path", "trained_on")
    ),
    *(("gates", 1, key) for key in GATES[1]),
    *(("downstream", 0, key) for key in ("candidate", *SCORE)),
    *(("traffic", "English"), ("probe", "steps"), ("candidates", "A", "mix", "English")),
]
REPORTED = [
    (("downstream", 0, "score"), math.nan),
    (("corpora", "English", "glossary"), "~nouser/x"),
    (("budget", "gpu_tflops"), 1e-320),
]
DRAWN = random.Random(0).sample([(place, value) for place in PLACES for value in VALUES], 400)


def try_out(workspace, write, cases, use):
    paths = {n: write(f"{n}.txt", sample(n)[:4000]).as_posix() for n in ("English", "Hindi")}
    results = 0
    for (*tables, key), value in cases:
        table = plain = {
            "version": 2,
            "corpora": {name: {"path": path} for name, path in paths.items()},
            "candidates": {"A": {"vocab_size": 300, "mix": {"English": 30}}},
            "gates": [dict(gate) for gate in GATES],
            "downstream": [{"candidate": name, **SCORE} for name in ("A", "Equal shares")],
            **{name: {} for name in ("budget", "traffic", "probe")},
        }
        for name in tables:
            table = table[name]
        table[key] = value
        write("workspace/lab.toml", tomlkit.dumps(plain))
        try:
            results += bool(use(Lab()))
        except LabError:
            pass
        except Exception as error:
            error.add_note(f"With {(*tables, key)} = {value!r:.40}")
            raise
    return results


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("TOKENIZER_LAB_READ_ONLY", "1")  # So a name is never looked for on the Hub.


def test_any_value_gives_a_verdict_or_a_clear_error(workspace, write):
    assert try_out(workspace, write, DRAWN, lambda lab: advice(lab.verdict("A"))) > 40


def test_the_smallest_and_largest_budgets_give_a_report(workspace, write):
    cases = [(("budget", "gpu_tflops"), 1e-9), (("budget", "body_millions"), 9.9e14), *REPORTED]
    assert try_out(workspace, write, cases, lambda lab: lab.report("A")) == 2


ODD = st.sampled_from([*VALUES, None, "\ud800", ["\udfff"], {"eos": "\ud800"}, {"\ud800": "<s>"}])
LIKE = st.dictionaries(
    st.sampled_from([each.name for each in fields(Conventions)]), ODD, max_size=1
)
TYPED = st.sampled_from([*map(str, NUMBERS), *TEXTS, "a:1e-320", "a:0", "b:nan", "gpt2", "unigram"])


@settings(max_examples=300)
@given(
    st.dictionaries(st.sampled_from(sorted(link.KEYS)), st.lists(TYPED, max_size=2), max_size=2),
    st.dictionaries(st.sampled_from(OPTIONS), ODD | LIKE, max_size=2),
)
def test_any_link_is_refused_or_can_be_written_again(query, options):
    corpora = {"a": Corpus("a", "x"), "b": Corpus("b", "x", kind="code")}
    packed = base64.urlsafe_b64encode(zlib.compress(json.dumps(options).encode())).decode()
    controls = None
    with suppress(LabError):
        controls = link.from_query({"options": [packed]} | query, corpora)
    if controls:
        again = link.from_query(link.to_query(controls, corpora), corpora)
        assert again.without_mix() == controls.without_mix()
        assert again.shares == pytest.approx(controls.shares)
        assert " ".join(about_conventions(again.without_mix())).encode()


OPTIONS_ON = {
    "split_pattern": r"\S+",
    "normalize": "nfc",
    "roles": {"mask": "<pad>"},
    "chat_template": "{{ messages }}",
    "keep_whole": ("insulin",),
    "character_coverage": 0.99,
    "required_characters": ("emoji",),
} | dict.fromkeys(("add_bos", "add_eos", "whole_characters"), True)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_controls_give_back_every_option_that_an_algorithm_takes(samples, algorithm):
    taken = set(OPTIONS) - {"like", *ALGORITHMS[algorithm].lacks}
    recipe = Recipe(algorithm=algorithm, **{name: OPTIONS_ON.get(name, 20) for name in taken})
    corpora = {name: samples.collection.corpora[name] for name in samples.collection.trainable}
    written = link.to_query(Controls.of(recipe, samples.engine), corpora)
    assert link.from_query(written, corpora).recipe(samples.engine) == recipe

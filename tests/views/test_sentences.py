"""Sentences say what their figures say."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenizer_lab.errors import listing
from tokenizer_lab.recipe import mix
from tokenizer_lab.views.common import sentences
from tokenizer_lab.views.explore import desk_frames

NAMES = ["Akan", "Basque", "Czech", "Dutch", "Ewe"]
CHANGES = st.sampled_from([0, 0.0049, 0.005, -0.005]) | st.floats(-0.5, 0.5)


def row(name, change, spread=0.01):
    ends = {"change_low": change - spread, "change_high": change + spread}
    return {
        "corpus": name,
        "change": change,
        "unknown_rate": 0,
        "lossless": True,
        "premium": None,
        **ends,
    }


def test_the_sentence_names_only_clear_gains_and_losses():
    rows = [row("Code", -0.2), row("Thai", 0.31), row("Hindi", 0.1), row("Legal", 0.02, 0.05)]
    assert sentences.who_gains_and_pays(rows) == (
        "Code needs 20% fewer tokens. 2 corpora pay for it, led by Thai with 31% more."
    )
    assert sentences.who_gains_and_pays(rows[3:]) == "No corpus differs clearly from the baseline."


@given(st.lists(st.tuples(CHANGES, st.floats(0, 0.02)), min_size=1, max_size=5))
def test_the_headline_agrees_with_the_figures_and_the_bars(measured):
    rows = [row(name, *each) for name, each in zip(NAMES, measured, strict=False)]
    said, changes = sentences.who_gains_and_pays(rows), {r["corpus"]: r["change"] for r in rows}
    (_, pays_most, _), (_, gains_most, _) = desk_frames.figures(rows, rows, [])
    for figure, word, sign in ((pays_most, "more", 1), (gains_most, "fewer", -1)):
        told = re.search(rf"({'|'.join(NAMES)})[a-z, ]+([\d.]+)% {word}", said)
        assert (told[1] if told else "–") == figure.split()[0]
        if told:
            assert float(told[2]) == pytest.approx(100 * sign * changes[told[1]], abs=0.5)
    assert "No corpus pays" not in said or max(changes.values()) <= 0
    assert "No corpus gains" not in said or min(changes.values()) >= 0
    assert ("same tokens" in said) == (not any(changes.values()))


@given(st.lists(st.sampled_from([0, 1, 1, 2, 7, 9000]), min_size=2, max_size=5).filter(any))
def test_a_mix_in_words_is_the_mix(weights):
    shares = mix.normalised(dict(zip(NAMES, weights, strict=False)))
    trained, _, left_out = sentences.describe_mix(shares).partition(" but none for ")
    named = {name: float(percent) for percent, name in re.findall(r"([\d.]+)% (\w+)", trained)}
    for name, percent in named.items():
        assert percent == pytest.approx(100 * shares[name], abs=0.051)
        assert (percent > 0, percent == 100) == (True, shares[name] == 1)
    if "equal shares" in trained:
        assert len({part for name, part in shares.items() if part and name not in named}) == 1
    none = [name for name in shares if not shares[name]]
    assert 100 in named.values() or left_out.startswith((listing(none), f"{len(none)} other"))
    assert bool(left_out) == bool(none) or 100 in named.values()


def test_a_mix_names_the_corpora_that_it_leaves_out():
    shares = {"eng": 0.4, "deu": 0.3, "code": 0.3, "hin": 0}
    assert sentences.describe_mix(shares) == "40% eng, the rest in equal shares but none for hin"


def test_an_uneven_mix_is_told_by_its_groups():
    shares = {"English": 0.26, "Hindi": 0.25, "Tamil": 0.24, "Code": 0.15, "Thai": 0.1}
    words = sentences.describe_mix(shares, {"Indic": ["Hindi", "Tamil"], "Latin": ["English"]})
    assert words.startswith("49% Indic text, 26% English")

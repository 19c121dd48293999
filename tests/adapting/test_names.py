"""Tokens that are added by name."""

import json

import pytest
from support import PARALLEL, lines, load_tokenizer
from transformers import AutoTokenizer

from tokenizer_lab import Lab, Recipe

ENGLISH = PARALLEL / "English.txt"
TERMS = ["metformin", "pembrolizumab", "தமிழ்நாடு"]
MARKERS = ["<|tool|>", "tam_Taml"]


@pytest.fixture
def names(write):
    return write("names.txt", "\r\n".join([*TERMS, "", *MARKERS, "COVID-19", "the"]))


@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece", "mingram", "sentencepiece-bpe"])
def test_each_name_is_one_token_and_no_old_id_moves(algorithm, command, names, tmp_path):
    base, out = tmp_path / "base", tmp_path / "out"
    Lab({"x": ENGLISH}).export(Recipe(algorithm=algorithm, vocab_size=900), base)
    result = command("extend", base, ENGLISH, "--tokens", names, "--out", out)
    assert result.code == 0, result.err
    old, new = (AutoTokenizer.from_pretrained(folder) for folder in (base, out))
    assert old.get_vocab().items() <= new.get_vocab().items()
    for name in [*TERMS, *MARKERS, "COVID-19"]:
        ids = new.encode(f"the {name}")
        assert [new.decode([index]).strip() for index in ids][-1] == name
        assert ids == load_tokenizer(out).encode(f"the {name}")
    assert new.decode(new.encode("<|tool|>the"), skip_special_tokens=True).strip() == "the"
    listed = json.loads((out / "new_tokens.json").read_bytes())["tokens"]
    assert len(listed) == len(new) - len(old) and all(each["old_ids"] for each in listed)


def test_names_go_with_learned_tokens_and_outlast_shrinking(command, base, names, tmp_path):
    thai, wide, small = PARALLEL / "Thai.txt", tmp_path / "wide", tmp_path / "small"
    command("extend", base, thai, "--tokens", names, "--add", 100, "--out", wide)
    text = lines("Thai")[0]
    assert len(load_tokenizer(wide).encode(text)) < len(load_tokenizer(base).encode(text)) / 2
    command("prune", wide, ENGLISH, "--vocab-size", 600, "--out", small)
    assert load_tokenizer(small).token_counts([" metformin", "metformin", "<|tool|>"]) == [1, 1, 1]


def test_nothing_to_add_is_an_error(command, base, write, tmp_path):
    for more, cause in (([], "--add N"), (["--tokens", write("t.txt", "a")], "already")):
        assert cause in command("extend", base, ENGLISH, *more, "--out", tmp_path / "out").err


def test_the_page_adds_them_too(open_page, command, base):
    command("add", ENGLISH)
    command("pin", base)
    page = open_page("adapt?add=0").fill("Terms, language codes", "<|tool|>\n<|end|>")
    page.shows("3,003")

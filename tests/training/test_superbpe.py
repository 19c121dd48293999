import hashlib
import re
import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import AWKWARD, PARALLEL, ready_made, sample, worded

from tokenizer_lab import Lab, LabError, Recipe
from tokenizer_lab.corpus.word_table import WordTable
from tokenizer_lab.tokenizer import Concern
from tokenizer_lab.training import bpe
from tokenizer_lab.training.merges import BYTE_TOKENS, MergeLimits
from tokenizer_lab.ui.state import link
from tokenizer_lab.ui.state.controls import Controls
from tokenizer_lab.views.common.numbers import percent

SUPER = Recipe(algorithm="superbpe", vocab_size=6000)


def words_in(piece):
    return len(piece.split())


def test_the_first_merges_are_plain_bpes_and_the_rest_cross_spaces(samples):
    ours, plain = samples.train(SUPER).pieces, samples.train(SUPER.as_bpe()).pieces
    switch = 260 + (6000 - 260) * 60 // 100
    assert ours[:switch] == plain[:switch]
    assert max(map(words_in, ours[:switch])) == 1 < max(map(words_in, ours)) <= 4
    assert b" of the" in ours
    assert [piece for piece in ours[260:] if re.search(rb"\d", piece) and not piece.isdigit()] == []
    assert len(set(ours)) == len(ours) == 6000


def test_the_later_merges_are_the_most_frequent_pairs_in_whole_lines(write):
    text = sample("English")[:6000]
    lab = Lab({"English": write("a.txt", text)}, holdout=0)
    pieces = lab.train(Recipe(algorithm="superbpe", vocab_size=400, max_token_words=99)).pieces
    lines = re.findall(r"\d{1,3}|[^\r\n\d]+[\r\n]*|[\r\n]+", text)
    lines = [[bytes([byte]) for byte in line.encode()] for line in lines]
    for index, piece in enumerate(pieces[260:]):
        pairs = [a + b for line in lines for a, b in pairwise(line)]
        if index >= 140 * 60 // 100:
            assert pairs.count(piece) == max(map(pairs.count, set(pairs)))
        for line in lines:
            for at in range(len(line) - 1):
                if at + 1 < len(line) and line[at] + line[at + 1] == piece:
                    line[at : at + 2] = [piece]


@given(
    st.lists(st.text("ab \n", min_size=1, max_size=20), min_size=1, max_size=5), st.integers(1, 3)
)
def test_no_token_has_more_words_than_allowed_and_all_that_fit_are_found(lines, most):
    data = np.frombuffer("".join(lines).encode(), np.uint8)
    table = WordTable(data, np.cumsum(list(map(len, lines))), np.ones(len(lines), np.int64))
    tokens = list(BYTE_TOKENS)
    for left, right in bpe.learn({"": table}, {"": 1}, MergeLimits(most_words=most), 200, None):
        tokens.append(tokens[left] + tokens[right])
    assert max(map(words_in, tokens)) <= most
    assert {line.encode() for line in lines if words_in(line) <= most} <= set(tokens)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {
            "split_rule": "qwen2",
            "whole_characters": True,
            "max_token_bytes": 12,
            "normalize": "nfc",
        },
    ],
)
def test_it_saves_tokens_and_its_counts_are_those_of_real_encoding(samples, options):
    recipe = Recipe(algorithm="superbpe", vocab_size=6000, mix={"Code": 40}, **options)
    tokenizer, table = samples.train(recipe), samples.score(recipe, baseline=recipe.as_bpe())
    columns = ["tokens", "split_word_rate", "tokens_per_rare_term", "broken_character_rate"]
    assert table[columns].equals(samples.score(ready_made(samples, tokenizer))[columns])
    assert table.set_index("corpus").loc["Code", "change"] < -0.02
    assert max(map(len, tokenizer.pieces)) <= options.get("max_token_bytes", 999)
    assert len(tokenizer.encode("1000")) == (4 if options else 2)
    texts = [unicodedata.normalize("NFC", text) for text in AWKWARD]
    assert [tokenizer.decode(tokenizer.encode(text)) for text in texts] == texts


def test_a_stored_recipe_keeps_its_ids(samples):
    digest = hashlib.sha256(b"\n".join(samples.train(SUPER).pieces)).hexdigest()
    assert digest[:16] == "0778c7386131b74e"


def test_its_options_are_its_own_and_wait_under_other_algorithms():
    with pytest.raises(LabError, match=r'"max_token_words".*SuperBPE'):
        Recipe(max_token_words=3)
    controls = Controls(options={"max_token_words": 3, "keep_whole": ("insulin",)})
    assert list(controls.without_mix().options) == ["keep_whole"]
    url = link.to_query(controls, {}) | {"algorithm": ["superbpe"]}
    assert link.from_query(url, {}).without_mix().options == {"max_token_words": 3}


def test_train_stores_the_options_and_gives_the_saving_with_its_risks(command, workspace):
    command("add", PARALLEL / "English.txt")
    line = "--algorithm superbpe --superwords-from 50 --max-token-words 3 --save A"
    said = command("train", *line.split()).err
    recipe = workspace.settings().recipes["A"]
    assert recipe.options == {"superwords_from": 50, "max_token_words": 3}
    change = Lab().score(recipe, baseline=recipe.as_bpe())["change"].item()
    [saving] = [line for line in said.splitlines() if "SuperBPE" in line]
    assert change < 0 and percent(change, 2) in saving and "quality" in saving
    assert worded(Concern.SUPERWORDS) in said

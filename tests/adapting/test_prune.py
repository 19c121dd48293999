import json

import numpy as np
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from support import AWKWARD, PARALLEL, SAMPLES, lines, load_tokenizer

from tokenizer_lab import Lab, LabError, Recipe
from tokenizer_lab.adapting.pruning import removal_order, worth_of
from tokenizer_lab.adapting.steps import pruned
from tokenizer_lab.tokenizer import JsonTokenizer

ENGLISH = PARALLEL / "English.txt"


@pytest.fixture(scope="module")
def bases(samples, tmp_path_factory):
    """One with a merge for each token, and one from tiktoken's ranks, which has several."""
    folder = tmp_path_factory.mktemp("bases")
    samples.export(Recipe(vocab_size=2000), folder)
    return [
        samples.resolver(str(folder / name)) for name in ("tokenizer.json", "tokenizer.tiktoken")
    ]


@settings(max_examples=20)
@given(st.integers(0, 1), st.integers(260, 1999), st.text())
def test_it_stays_lossless_and_every_kept_token_reachable(samples, bases, which, size, text):
    base = bases[which]
    made = pruned(base, samples.engine.only(["Spanish"]), {"Spanish": 1}, size)
    old_ids = json.loads(made.files.read("id_map.json"))["old_ids"]
    old, new = (tokenizers.Tokenizer.from_buffer(each.tokenizer.file) for each in (base, made))
    assert [*map(new.id_to_token, range(size + 1))] == [*map(old.id_to_token, old_ids), None]
    assert old_ids[:260] == list(range(260))
    spec = made.tokenizer.spec
    spec["model"]["ignore_merges"] = False
    merging = tokenizers.Tokenizer.from_str(json.dumps(spec)).model
    for index in range(260, size):
        assert [token.id for token in merging.tokenize(new.id_to_token(index))] == [index]
    for each in [text, *AWKWARD, *lines("Spanish")[:9]]:
        ids, before = made.tokenizer.encode(each), base.tokenizer.encode(each)
        assert made.tokenizer.decode(ids) == each
        if set(before) <= set(old_ids):
            assert [old_ids[index] for index in ids] == before


def test_the_traffic_decides_whose_tokens_stay(command, samples, tmp_path):
    samples.export(Recipe(), tmp_path / "base")

    def changes(traffic):
        given = ENGLISH, PARALLEL / "Thai.txt", "--vocab-size", 500, "--traffic", traffic
        result = command(
            "prune", tmp_path / "base", *given, "--out", tmp_path / "out", "--format", "json"
        )
        return [result.rows[name]["change"] for name in ("English", "Thai")]

    for_english, for_thai = changes("English=99"), changes("Thai=99")
    assert for_english[0] < for_thai[0] and for_thai[1] < for_english[1]


def test_the_chat_templates_tokens_stay_whatever_the_corpora(command, base, tmp_path):
    command("prune", base, PARALLEL / "Thai.txt", "--vocab-size", 300, "--out", tmp_path / "out")
    old_ids = json.loads((tmp_path / "out" / "id_map.json").read_bytes())["old_ids"]
    for role in ("system", "user", "assistant"):
        ids = load_tokenizer(tmp_path / "out").encode(role)
        assert [old_ids[index] for index in ids] == load_tokenizer(base).encode(role)


def test_a_token_that_the_models_configs_name_stays_through_a_chain(command, base, tmp_path):
    named, ids = load_tokenizer(base).names[2990:2993], {"eos_token_id": [2, 2990]}
    (base / "generation_config.json").write_text(
        json.dumps(ids | {"bad_words_ids": [[2991, 2992]]})
    )
    command("prune", base, PARALLEL / "Thai.txt", "--vocab-size", 900, "--out", tmp_path / "a")
    command("prune", tmp_path / "a", ENGLISH, "--vocab-size", 330, "--out", tmp_path / "b")
    kept = load_tokenizer(tmp_path / "b").names
    assert (set(named) <= set(kept), load_tokenizer(base).names[2993] in kept) == (True, False)


@pytest.mark.parametrize(("size", "message"), [(3001, "3,001.*smaller"), (259, r"259\D+\d{3}")])
def test_impossible_sizes_are_refused(base, size, message):
    lab = Lab({"x": ENGLISH})
    with pytest.raises(LabError, match=message):
        pruned(lab.resolver(str(base)), lab.engine, {"x": 1}, size)


@pytest.mark.download
def test_gpt2_at_half_costs_under_5_percent_and_beats_cutting_the_last_merges(download):
    whole, lab = download("openai-community/gpt2"), Lab({"x": SAMPLES / "Legal.txt", "y": ENGLISH})
    half = pruned(lab.resolver("GPT-2"), lab.engine, {"x": 0.5, "y": 0.5}, 25_128).tokenizer
    spec = whole.spec
    spec["model"]["merges"] = spec["model"]["merges"][: 25_128 - 257]
    cut = type(whole).from_spec(spec)
    tokens = [lab.score(each)["tokens"].sum() for each in (whole, half, cut)]
    assert tokens[1] < min(1.05 * tokens[0], tokens[2])


def test_unused_punctuation_outlasts_another_languages_word():
    pieces = ["<unk>", *"▁ab‚дя", "▁a", "▁дя", "▁‚"]
    model = tokenizers.models.Unigram([(piece, -1.0) for piece in pieces], 0)
    base = JsonTokenizer(tokenizers.Tokenizer(model).to_str().encode())
    rates = np.array([piece == "▁a" for piece in pieces], float)
    order = removal_order(base, worth_of(base, rates, 0.01), [])
    assert [pieces[index] for index in order] == ["▁дя", "▁‚", "▁a"]

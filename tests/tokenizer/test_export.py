import json

import pytest
import sentencepiece
import tiktoken
import tokenizers
from support import AWKWARD, load_tokenizer, sample
from tiktoken.load import load_tiktoken_bpe
from transformers import AutoTokenizer

from tokenizer_lab import Recipe
from tokenizer_lab.recipe.recipe import ALGORITHMS
from tokenizer_lab.recipe.split_rules import OFFERED_RULES

TEXTS = [sample("Hindi")[:3000], sample("Japanese")[:2000], *AWKWARD[1:], "if x:\n\t    <0x41>\n"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_transformers_and_tokenizers_give_the_reported_counts(samples, tmp_path, algorithm):
    recipe = Recipe(algorithm=algorithm)
    samples.export(recipe, tmp_path)
    auto = AutoTokenizer.from_pretrained(tmp_path)
    plain = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    reported = samples.score(recipe).set_index("corpus")["tokens"]
    for name, survey in samples.collection.surveys.items():
        passages = survey.held_out.passages()
        assert sum(len(auto.encode(text)) for text in passages) == reported[name]
        assert sum(len(plain.encode(text)) for text in passages) == reported[name]
    ours = samples.train(recipe)
    for text in TEXTS:
        assert auto.decode(auto.encode(text)) == ours.decode(ours.encode(text))
    assert (auto.unk_token_id, auto.pad_token_id, auto.bos_token_id, auto.eos_token_id) == (
        0,
        1,
        2,
        3,
    )
    assert len(auto) == 4000
    assert load_tokenizer(tmp_path).file == ours.file


@pytest.mark.parametrize("algorithm", ["unigram", "sentencepiece-bpe"])
def test_sentencepiece_loads_the_model(samples, tmp_path, algorithm):
    recipe = Recipe(algorithm=algorithm)
    samples.export(recipe, tmp_path)
    loaded = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "tokenizer.model"))
    passages = samples.collection.surveys["Code"].held_out.passages()
    reported = samples.score(recipe).set_index("corpus").loc["Code", "tokens"]
    assert sum(map(len, loaded.encode(passages))) == reported


@pytest.mark.parametrize(
    ("algorithm", "rule"),
    [*(("bpe", rule) for rule in OFFERED_RULES), ("superbpe", "default"), ("superbpe", "smollm")],
)
def test_tiktoken_gives_the_same_ids(samples, tmp_path, monkeypatch, algorithm, rule):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    recipe = Recipe(algorithm=algorithm, split_rule=rule)
    samples.export(recipe, tmp_path)
    options = json.loads((tmp_path / "manifest.json").read_bytes())["tiktoken"]
    ranks = load_tiktoken_bpe(str(tmp_path / "tokenizer.tiktoken"))
    encoding = tiktoken.Encoding("ours", mergeable_ranks=ranks, **options)
    for text in [*TEXTS, *AWKWARD]:
        assert encoding.encode(text, allowed_special="all") == samples.train(recipe).encode(text)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_special_tokens_are_the_users_to_set(samples, tmp_path, algorithm):
    special = ("<|user|>", "<|endoftext|>", "[UNK]")
    samples.export(Recipe(algorithm=algorithm, special_tokens=special, vocab_size=1000), tmp_path)
    auto = AutoTokenizer.from_pretrained(tmp_path)
    assert auto.encode("".join(special)) == [0, 1, 2]
    assert (auto.eos_token, auto.unk_token, len(auto)) == ("<|endoftext|>", "[UNK]", 1000)


@pytest.mark.parametrize(
    ("rule", "name"), [("default", None), ("gpt4", "llama-bpe"), ("tekken", "tekken")]
)
def test_an_export_names_its_pre_tokenizer_in_llama_cpp_or_says_there_is_none(
    command, tmp_path, rule, name
):
    said = command("train", "--split-rule", rule, "--out", tmp_path / "out").err
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_bytes())
    assert manifest["llama_cpp"] == {"pre_tokenizer": name, "cuts_marks": rule == "tekken"}
    [line] = [line for line in said.splitlines() if "llama.cpp" in line]
    assert ("combining marks" in line) is (rule == "tekken")
    assert (name or "gpt4") in line  # Where there is none, it offers a rule that has one.


def test_the_manifest_is_enough_to_train_the_same_tokenizer(samples, tmp_path):
    samples.export(Recipe(mix={"Code": 33}), tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_bytes())
    assert (
        samples.train(Recipe(**manifest["recipe"])).file
        == (tmp_path / "tokenizer.json").read_bytes()
    )
    assert len({corpus["sha256"] for corpus in manifest["corpora"].values()}) == 15
    assert manifest["versions"]["tokenizers"] == tokenizers.__version__


def test_exporting_over_an_older_export_leaves_none_of_it(samples, tmp_path):
    samples.export(Recipe(algorithm="unigram"), tmp_path)
    samples.export(Recipe(), tmp_path)
    assert load_tokenizer(tmp_path).file == samples.train().file

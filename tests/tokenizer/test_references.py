import json
from base64 import b64encode
from itertools import pairwise

import pytest
import tiktoken
from support import AWKWARD, PARALLEL, load_tokenizer, sample
from transformers import AutoTokenizer

from tokenizer_lab import Corpus, Lab, LabError, Recipe
from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.candidates.resolve import WELL_KNOWN
from tokenizer_lab.recipe.recipe import ALGORITHMS
from tokenizer_lab.recipe.split_rules import SPLIT_RULES
from tokenizer_lab.tokenizer import readable
from tokenizer_lab.tokenizer.loading.tokenizer_files import TokenizerFiles

NAMES = ("English", "Amharic", "Thai")


def scored(tokenizer):
    corpora = [Corpus(name, held_out=PARALLEL / f"{name}.txt", parallel="set") for name in NAMES]
    return Lab(corpora).score(tokenizer).set_index("corpus")


def assert_readable(tokenizer):
    for text in AWKWARD:
        tokens = readable.split(tokenizer, text)
        assert [token.id for token in tokens] == tokenizer.encode(text)
        assert "".join(group.text for group in readable.groups(text, tokens)) == text
        assert all(a.end <= b.start for a, b in pairwise(tokens))
        assert "\ufffd" not in "".join(token.text for token in tokens)


@pytest.mark.download
@pytest.mark.parametrize("model", WELL_KNOWN.values())
def test_counts_equal_the_references_own_library(download, model):
    tokenizer, theirs = download(model), AutoTokenizer.from_pretrained(model)
    expected = [len(theirs.encode(sample(name), add_special_tokens=False)) for name in NAMES]
    assert scored(tokenizer)["tokens"].tolist() == expected
    assert_readable(tokenizer)


@pytest.mark.download
def test_lost_text_is_flagged_and_has_no_premium(download):
    bert, xlm = (download(WELL_KNOWN[name]) for name in ("Multilingual BERT", "XLM-R"))
    table = scored(bert)
    assert table.loc["Amharic", "unknown_rate"] > 0.7
    assert table["premium"].isna().tolist() == [False, True, False]
    assert table.loc["English", "split_word_rate"] < 0.3
    assert xlm.encodings(["if x:\n    y"])[0].fidelity.name == "CHANGED"


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_spans_tile_the_text(samples, algorithm):
    assert_readable(samples.train(Recipe(algorithm=algorithm)))


@pytest.mark.parametrize("algorithm", ["bpe", "unigram"])
def test_a_character_in_bytes_is_one_group_with_its_pieces(samples, algorithm):
    tokens = readable.split(samples.train(Recipe(algorithm=algorithm)), "ᚠ")
    assert [(t.text, t.start, t.end) for t in tokens] == [
        ("<E1>", 0, 1),
        ("<9A>", 1, 2),
        ("<A0>", 2, 3),
    ]
    assert [(group.text, len(group.tokens)) for group in readable.groups("ᚠ", tokens)] == [("ᚠ", 3)]


def test_truncation_and_padding_in_a_file_are_ignored(samples, write):
    spec = json.loads(samples.train().file)
    spec["truncation"] = {
        "max_length": 8,
        "stride": 0,
        "strategy": "LongestFirst",
        "direction": "Right",
    }
    path = write("tokenizer.json", json.dumps(spec).encode("utf-16"))
    assert load_tokenizer(path).encode(sample("Thai")) == samples.train().encode(sample("Thai"))


@pytest.mark.parametrize(
    ("name", "content"), [("a.json", "{}"), ("a.json", ""), ("a.model", "junk"), ("a.model", "")]
)
def test_a_damaged_file_gets_a_plain_message(write, name, content):
    with pytest.raises(LabError, match=f"{name}.*damaged"):
        load_tokenizer(write(name, content))


def assert_same_ids(loaded, encode):
    for text in [*(sample(name) for name in NAMES), *AWKWARD]:
        assert loaded.encode(text) == encode(text)


def test_our_tiktoken_file_loads_with_its_manifest_and_says_so_without(samples, tmp_path):
    recipe = Recipe(split_rule="gpt4")
    samples.export(recipe, tmp_path / "out")
    loaded = load_tokenizer(tmp_path / "out" / "tokenizer.tiktoken")
    assert_same_ids(loaded, samples.train(recipe).encode)
    assert (loaded.vocab_size, loaded.special_ids) == (4000, {0, 1, 2, 3})
    (tmp_path / "out" / "manifest.json").unlink()
    with pytest.raises(LabError, match=r"manifest.json.*pat_str"):
        load_tokenizer(tmp_path / "out" / "tokenizer.tiktoken")


def test_a_tekken_file_gives_tiktokens_ids_after_its_special_tokens(samples, write):
    pieces = samples.train().pieces[4:]
    vocab = [{"rank": r, "token_bytes": b64encode(p).decode()} for r, p in enumerate(pieces)]
    config = {
        "pattern": SPLIT_RULES["tekken"].pattern,
        "default_vocab_size": 3000,
        "default_num_special_tokens": 10,
    }
    path = write("model/tekken.json", json.dumps({"config": config, "vocab": vocab}))
    ranks = {piece: rank for rank, piece in enumerate(pieces[:2990])}
    theirs = tiktoken.Encoding(
        "t", pat_str=SPLIT_RULES["tekken"].pattern, mergeable_ranks=ranks, special_tokens={}
    )
    loaded = load_tokenizer(path.parent)
    assert_same_ids(loaded, lambda text: [10 + rank for rank in theirs.encode_ordinary(text)])
    assert loaded.vocab_size == 3000


def test_a_vocab_and_its_merges_load_together(samples, write, workspace):
    ours = samples.train(Recipe(split_rule="gpt2"))
    model = ours.spec["model"]
    vocab = write("pair/vocab.json", json.dumps(model["vocab"]))
    with pytest.raises(LabError, match=r"vocab\.json.*merges\.txt"):
        load_tokenizer(vocab)
    merges = write(
        "pair/merges.txt", "\r\n".join(["#version: 0.2", *map(" ".join, model["merges"]), ""])
    )
    lab, uploaded = Lab(), {"vocab.json": vocab.read_bytes(), "merges.txt": merges.read_bytes()}
    lab.saver.add(Candidate.read(lab.engine, TokenizerFiles.of(uploaded), "Up"))
    for source in (vocab, merges, vocab.parent, "Up"):
        assert_same_ids(load_tokenizer(source), ours.encode)
    write("pair/tokenizer_config.json", '{"tokenizer_class": "Qwen2Tokenizer"}')
    qwen = AutoTokenizer.from_pretrained(vocab.parent)
    assert_same_ids(load_tokenizer(vocab), qwen.encode)
    assert qwen.encode(sample("Thai")) != ours.encode(sample("Thai"))


@pytest.mark.download
def test_gpt2_is_the_same_from_its_vocab_and_from_its_ranks(download, write):
    whole = download("openai-community/gpt2")
    assert_same_ids(
        download("https://huggingface.co/openai-community/gpt2/blob/main/vocab.json"), whole.encode
    )
    ranks = b"".join(b"%s %d\n" % (b64encode(p), r) for r, p in enumerate(whole.pieces[:-1]))
    assert_same_ids(load_tokenizer(write("r50k_base.tiktoken", ranks)), whole.encode)


def test_an_spm_loads_and_two_in_a_folder_are_asked_about(samples, write):
    ours = samples.train(Recipe(algorithm="sentencepiece-bpe"))
    folder = write("marian/source.spm", ours.file).parent
    assert load_tokenizer(folder) == ours
    write("marian/target.spm", ours.file)
    with pytest.raises(LabError, match=r"source\.spm and target\.spm"):
        load_tokenizer(folder)


def test_a_model_id_is_never_taken_for_a_path(samples, tmp_path):
    samples.export(Recipe(), tmp_path)
    with pytest.raises(LabError, match="model id"):
        Lab().resolver(str(tmp_path), allow_path=False)

import json
from itertools import pairwise

import httpx2
import huggingface_hub
import pytest
from huggingface_hub import errors
from support import AWKWARD, PARALLEL, sample
from transformers import AutoTokenizer

from tokenizer_lab import Corpus, Lab, LabError, Recipe
from tokenizer_lab.recipe import ALGORITHMS
from tokenizer_lab.tokenizer import loading, readable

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
@pytest.mark.parametrize("model", loading.WELL_KNOWN.values())
def test_counts_equal_the_references_own_library(download, model):
    tokenizer, theirs = download(model), AutoTokenizer.from_pretrained(model)
    expected = [len(theirs.encode(sample(name), add_special_tokens=False)) for name in NAMES]
    assert scored(tokenizer)["tokens"].tolist() == expected
    assert_readable(tokenizer)


@pytest.mark.download
def test_lost_text_is_flagged_and_has_no_premium(download):
    bert, xlm = (download(loading.WELL_KNOWN[name]) for name in ("Multilingual BERT", "XLM-R"))
    table = scored(bert)
    assert table.loc["Amharic", "unknown_rate"] > 0.7
    assert table["premium"].isna().tolist() == [False, True, False]
    assert table.loc["English", "split_word_rate"] < 0.3
    assert not xlm.encodings(["if x:\n    y"])[0].lossless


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
    assert loading.load_tokenizer(path).encode(sample("Thai")) == samples.train().encode(
        sample("Thai")
    )


@pytest.mark.parametrize(
    ("name", "content"), [("a.json", "{}"), ("a.json", ""), ("a.model", "junk"), ("a.model", "")]
)
def test_a_damaged_file_gets_a_plain_message(write, name, content):
    with pytest.raises(LabError, match="damaged or is not a tokenizer"):
        loading.load_tokenizer(write(name, content))


def refusal(kind, status):
    return kind(
        "no", response=httpx2.Response(status, request=httpx2.Request("GET", "http://hub.test"))
    )


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (refusal(errors.GatedRepoError, 403), "is gated"),
        (refusal(errors.RepositoryNotFoundError, 404), "Check the spelling"),
        (refusal(errors.RemoteEntryNotFoundError, 404), "has no tokenizer.json"),
        (errors.LocalEntryNotFoundError("offline"), "out of reach"),
    ],
)
def test_the_hubs_refusals_get_plain_messages(monkeypatch, error, message):
    def refuse(*_):
        raise error

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(LabError, match=message):
        loading.from_hub("example/model")


def test_a_model_id_is_never_taken_for_a_path(samples, tmp_path):
    samples.export(Recipe(), tmp_path)
    with pytest.raises(LabError, match="not a model id"):
        loading.from_hub(str(tmp_path))

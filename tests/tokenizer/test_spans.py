"""Spans and `lossless` under a normaliser and with added tokens."""

import unicodedata

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import AddedToken, normalizers

from tokenizer_lab import Recipe
from tokenizer_lab.corpus import normalising
from tokenizer_lab.tokenizer import readable
from tokenizer_lab.tokenizer.backends.hugging_face import JsonTokenizer

TRICKY = "ea \n\u0301\u0323é\u1100\u1161\u11a8가\u0958\u093c\u0995\u09c7\u09be\u212b\u0344\u0f73"


def variant(tokenizer, normalizer=None, added=()):
    backend = tokenizers.Tokenizer.from_buffer(tokenizer.file)
    backend.normalizer = normalizer
    backend.add_tokens(list(added))
    return JsonTokenizer(backend.to_str().encode())


def texts(tokenizer, text):
    return [token.text for token in readable.split(tokenizer, text)]


@settings(max_examples=400)
@given(st.text(TRICKY, max_size=10) | st.text(max_size=10))
def test_under_nfc_the_spans_tile_the_text_as_it_was(samples, text):
    tokenizer = samples.train(Recipe(normalize="nfc"))
    [encoded] = tokenizer.encodings([text])
    assert [0, *encoded.ends.tolist()] == [*encoded.starts.tolist(), len(text.encode())]
    assert (encoded.starts <= encoded.ends).all()
    assert (encoded.fidelity.name == "EXACT") is (tokenizer.decode(encoded.ids.tolist()) == text)
    assert normalising.composed(text) == normalizers.NFC().normalize_str(text)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_every_character_has_a_way_back(form):
    text = " ".join(map(chr, [*range(0xD800), *range(0xE000, 0x30000)]))
    other = unicodedata.normalize(form, text)
    origins = normalising.origins(text, other)
    old, new = ([i for i, byte in enumerate(t.encode()) if byte == 0x20] for t in (text, other))
    assert origins[new].tolist() == old


@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece"])
@pytest.mark.parametrize("normalizer", [normalizers.NFC(), normalizers.NFKC()], ids=["C", "KC"])
def test_a_tokens_span_is_the_decomposed_form_of_its_text(samples, algorithm, normalizer):
    plain = samples.train(Recipe(algorithm=algorithm, mix={"Korean": 50, "Spanish": 40}))
    text = "우리 사람 café también"
    expected = [unicodedata.normalize("NFD", each) for each in texts(plain, text)]
    assert texts(variant(plain, normalizer), unicodedata.normalize("NFD", text)) == expected


def test_added_tokens_have_the_span_that_they_took(samples):
    added = ["<think>", "日本 語", AddedToken("<tool>", lstrip=True)]
    tokenizer = variant(samples.train(), normalizers.NFC(), added)
    assert texts(tokenizer, "e\u0301<think>日本 語a") == ["e\u0301", "<think>", "日本 語", "a"]
    assert texts(tokenizer, "a  <tool>b") == ["a", "  <tool>", "b"]
    encoded = tokenizer.encodings(["a<think>日本 語", "a  <tool>b", "e\u0301"])
    assert [each.fidelity.name == "EXACT" for each in encoded] == [True, False, False]

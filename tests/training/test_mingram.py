"""MinGram against the two libraries that run it, and its kernels against obvious versions."""

import functools

import numpy as np
import pytest
import sentencepiece
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from support import AWKWARD, sample

from tokenizer_lab import Recipe
from tokenizer_lab.training.alphabet import Words
from tokenizer_lab.training.mingram import Lattice

MINGRAM = Recipe(algorithm="mingram")


@pytest.fixture(scope="module")
def libraries(samples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mingram")
    samples.export(MINGRAM, folder)
    model = sentencepiece.SentencePieceProcessor(model_file=str(folder / "tokenizer.model"))
    return model, tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))


def test_the_counts_are_those_of_both_libraries(samples, libraries):
    model, as_json = libraries
    table = samples.score(MINGRAM).set_index("corpus")
    for name, survey in samples.collection.surveys.items():
        ids = model.encode(survey.held_out.runs())
        assert ids == [each.ids for each in as_json.encode_batch(survey.held_out.runs())]
        assert table.loc[name, "tokens"] == sum(map(len, ids))
    assert table["lossless"].all()


@given(st.text(sample("Chinese")[:300] + sample("Hindi")[:200] + "<0x41> \n\t=𝕏the") | st.text())
def test_both_libraries_give_the_same_ids_for_any_text(libraries, text):
    model, as_json = libraries
    assert model.encode(text) == as_json.encode(text).ids
    assert model.decode(model.encode(text)) == text.replace("▁", " ")


def test_a_very_long_text_rounds_no_score(libraries):
    model, as_json = libraries
    text = (sample("English") + sample("Thai") + AWKWARD[2]) * 6
    assert model.encode(text) == as_json.encode(text).ids


def test_it_needs_fewer_tokens_than_bpe_and_than_the_librarys_unigram(samples):
    changes = samples.score(MINGRAM, baseline=Recipe()).set_index("corpus")["change"]
    # So few slots leave out characters of the large scripts, which then cost three bytes each.
    assert set(changes[changes > 0.01].index) <= {"Amharic", "Chinese", "Japanese", "Korean"}
    assert samples.score(MINGRAM, baseline=Recipe(algorithm="unigram"))["change"].mean() < -0.05


@pytest.mark.cold
def test_a_word_takes_the_fewest_tokens_that_its_pieces_allow(samples):
    tokenizer = samples.train(MINGRAM)
    pieces = set(tokenizer.pieces)

    @functools.cache
    def fewest(word):
        cuts = (cut for cut in range(1, len(word) + 1) if word[:cut] in pieces)
        return (word and 1 + min(fewest(word[cut:]) for cut in cuts)) or 0

    words = [f" {word}" for word in sample("English").split() if word.isascii()]
    assert tokenizer.token_counts(words) == [fewest(word.encode()) for word in words]


def test_no_piece_is_longer_than_allowed(samples):
    tokenizer = samples.train(Recipe(algorithm="mingram", max_token_bytes=6))
    assert max(map(len, tokenizer.pieces[260:])) == 6


@given(
    st.lists(st.text("abé", min_size=1, max_size=9), min_size=1),
    st.dictionaries(st.text("abé", min_size=2, max_size=4), st.integers(1, 9)),
)
def test_the_paths_that_are_counted_are_the_cheapest(words, costs):
    costs = dict.fromkeys("abé", 5) | costs

    def cheapest(word):
        starts = (piece for piece in costs if word.startswith(piece))
        return min(costs[p] + cheapest(word[len(p) :]) for p in starts) if word else 0

    lattice = Lattice.of(Words.listed(words), Words.listed(list(costs)))
    uses = lattice.uses(np.array(list(costs.values())))
    assert uses @ list(costs.values()) == sum(map(cheapest, words))
    assert uses @ list(map(len, costs)) == sum(map(len, words))


@given(
    st.lists(st.text("abé", min_size=1, max_size=9), min_size=1),
    st.sets(st.text("abé", min_size=1, max_size=4), min_size=1),
)
def test_occurrences_are_counted_wherever_a_piece_starts(words, pieces):
    lattice = Lattice.of(Words.listed(words), Words.listed(pieces := sorted(pieces)))
    ends = [word[start:] for word in words for start in range(len(word))]
    occurrences = lattice.occurrences(np.ones(len(ends)))
    assert occurrences.tolist() == [sum(end.startswith(piece) for end in ends) for piece in pieces]


def test_a_corpus_whose_words_all_get_slots_keeps_the_parts_of_words(samples):
    options = {"vocab_size": 12_000, "mix": {"Tamil": 40}}
    table = samples.score(Recipe(algorithm="mingram", **options), baseline=Recipe(**options))
    assert table.set_index("corpus").loc["Tamil", "change"] < 0.02

import hashlib
import re

import numpy as np
import pytest
import regex
from support import PARALLEL

from tokenizer_lab import Corpus, Lab, Recipe
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.metrics import code, table, vocabulary_metrics
from tokenizer_lab.metrics.tally import Tally
from tokenizer_lab.tokenizer import Caution, Concern
from tokenizer_lab.tokenizer.backends import byte_level
from tokenizer_lab.training.merges import bpe_tokenizer
from tokenizer_lab.views.common.caution_words import caution_sentences


def with_tokens(*words):
    """A byte-level tokenizer that builds just these words, from the left."""
    ids = {bytes([byte]): index for index, byte in enumerate(byte_level.BYTES)}
    merges = []
    for word in map(str.encode, words):
        for end in range(2, len(word) + 1):
            if word[:end] not in ids:
                merges.append((ids[word[: end - 1]], ids[word[end - 1 : end]]))
                ids[word[:end]] = len(ids)
    return bpe_tokenizer(np.array(merges).reshape(-1, 2), Recipe())


def test_a_worked_example(write):
    # the | ␣cat | ␣ | d | o | g | ␣cat | ␣cat | ␣ | <C3> | <A9> | .
    lab = Lab([Corpus("x", held_out=write("x.txt", "the cat dog cat cat é."))])
    row = lab.score(with_tokens("the", " cat")).iloc[0]
    expected = {
        "bytes": 23,
        "characters": 22,
        "tokens": 12,
        "tokens_per_byte": 12 / 23,
        "characters_per_token": 22 / 12,
        "tokens_per_word": 12 / 6,
        "split_word_rate": 2 / 6,
        "rare_split_rate": 1.0,
        "tokens_per_rare_term": (2 + 4 + 3) / 3,  # " the", " dog" and " é"
        "broken_character_rate": 1 / 22,
        "unknown_rate": 0,
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)


def test_words_and_characters_agree_with_a_slow_count(samples):
    tokenizer, row = samples.train(), samples.score(Recipe()).set_index("corpus").loc["Korean"]
    words, split, broken = 0, 0, 0
    for text in samples.collection.surveys["Korean"].held_out.passages():
        cuts = set(np.cumsum([len(tokenizer.pieces[i]) for i in tokenizer.encode(text)]))
        at = [len(text[:index].encode()) for index in range(len(text) + 1)]
        broken += sum(
            bool(cuts.intersection(range(at[i] + 1, at[i + 1]))) for i in range(len(text))
        )
        for word in regex.finditer(r" ?\p{L}+", text):
            words += 1
            split += bool(cuts.intersection(range(at[word.start()] + 1, at[word.end()])))
    assert row["split_word_rate"] == split / words
    assert row["broken_character_rate"] == broken / row["characters"]


def test_what_has_no_meaning_is_empty(samples):
    scores = samples.score(Recipe()).set_index("corpus")
    for column in ("tokens_per_word", "split_word_rate", "rare_split_rate", "tokens_per_rare_term"):
        assert set(scores.index[scores[column].isna()]) == {"Chinese", "Japanese", "Thai"}
    assert set(scores.index[scores["premium"].isna()]) == {"Code", "Medical", "Legal"}
    assert (
        scores.loc["Hindi", "premium"]
        == scores.loc["Hindi", "tokens"] / scores.loc["English", "tokens"]
    )


def test_rare_terms_are_seen_at_most_twice_in_training_or_are_the_glossary(write):
    training = write("train.txt", "Often (often often, often twice twice\n")
    held_out = write("test.txt", "often twice never never\n")
    corpus = Corpus("x", training, held_out=held_out)
    assert sorted(Lab([corpus]).engine.texts["x"].terms) == [" never", " twice"]
    glossary = write("terms.txt", "heart attack\r\n\r\n angina \r\nangina".encode("utf-16"))
    with_glossary = Lab([Corpus("x", training, held_out=held_out, glossary=glossary)])
    assert with_glossary.engine.texts["x"].terms == [" heart attack", " angina"]


def tally(block_tokens, block_bytes):
    return Tally(1, 1, 0, np.array(block_tokens), np.array(block_bytes), 0, 0, np.zeros(0), 0, 0)


def change(now, before):
    return table.rows({"x": tally(now, before)}, {}, {"x": tally(before, before)})[0]


def test_the_interval_is_paired_and_covers_the_truth_about_95_times_in_100():
    random, covered = np.random.default_rng(1), 0
    for _ in range(200):
        before = random.integers(100, 2000, 60)
        row = change(random.normal(1.1, 0.05, 60) * before, before)
        covered += row["change_low"] <= 0.1 <= row["change_high"]
        assert row["change_high"] - row["change_low"] < 0.05
    assert 178 <= covered <= 198


def test_two_passages_give_no_interval():
    assert change([10, 30], [10, 10])["change_low"] is None


def test_gini_and_renyi_efficiency():
    assert table.gini([1, 3]) == 0.25
    assert table.gini([5, 5, 5]) == 0
    assert vocabulary_metrics.renyi_efficiency(np.array([7, 7, 7, 7])) == pytest.approx(1)
    assert vocabulary_metrics.renyi_efficiency(np.array([7, 7, 0, 0])) == pytest.approx(0.5)


def test_an_owner_supplied_two_thirds():
    supply = {"a": np.array([2.0, 1, 0, 0]), "b": np.array([1.0, 1, 5, 0])}
    assert vocabulary_metrics.owners(supply) == ["a", "(shared)", "b", "(unclaimed)"]


def test_code_metrics_on_a_worked_example():
    # if | ␣get | Id | ␣== | ␣my | _ | id | : | \n  and then  ␣ | ␣ | x | y | ␣ | + | = | ␣ | 1 | \n
    lexed = code.Lexed.of(Text.apart([b"if getId == my_id:\n  xy += 1\n"]))
    row = code.code_row(lexed, with_tokens("if", " get", "Id", " ==", " my", "id"))
    assert lexed.distinct_identifiers() == ["getId", "my_id", "xy"]
    assert row == {
        "tokens_per_identifier": 7 / 3,
        "clean_identifier_rate": 2 / 3,
        "whole_operator_rate": 1 / 2,
        "tokens_per_line": 19 / 2,
        "whitespace_token_rate": 6 / 19,
    }


def test_digit_grouping():
    assert vocabulary_metrics.digit_grouping(with_tokens("123", "45")) == ("123|45|6|7|8|9|0", 3)


def test_memorising_is_reported_only_where_it_happens(samples):
    heavy = samples.resolver(Recipe(mix={"Legal": 90}))
    assert Caution(Concern.MEMORISED, ["Legal"]) in cautions(heavy)
    assert cautions(samples.resolver(Recipe())) == []


def test_a_corpus_that_is_only_scored_is_pointed_out_and_has_its_own_hash():
    thai = PARALLEL / "Thai.txt"
    lab = Lab([Corpus("English", PARALLEL / "English.txt"), Corpus("Thai", held_out=thai)])
    untrained = Caution(Concern.UNTRAINED, ["Thai"])
    assert untrained in cautions(lab.resolver(Recipe()))
    assert "Thai" in caution_sentences([untrained])[0]
    facts = lab.collection.facts()["Thai"]
    assert facts["sha256"] is None
    assert facts["held_out_sha256"] == hashlib.sha256(thai.read_bytes()).hexdigest()


def test_a_baseline_of_another_size_is_pointed_out():
    lab = Lab({"x": PARALLEL / "English.txt"})
    raised = cautions(lab.resolver(Recipe(vocab_size=500)), lab.resolver(Recipe(vocab_size=400)))
    other_size = Caution(Concern.OTHER_SIZE, figures=[400, 500])
    assert other_size in raised
    assert {"400", "500"} <= set(re.findall(r"\d+", *caution_sentences([other_size])))

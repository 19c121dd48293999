import re

import pytest
from support import ready_made

from tokenizer_lab import Lab, Recipe
from tokenizer_lab.analysis.word_history import forms, history, longest_word
from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.views.common.recipe_words import LABELS
from tokenizer_lab.views.explore.merge_steps import about_history, about_usual_form

HEAVY = Recipe(mix={"Code": 70})


@pytest.mark.parametrize("word", [" harvest", " सरकार"])
def test_a_words_history_matches_real_encoding_at_each_size(samples, word):
    traced = history(Candidate(samples.engine, HEAVY), word)

    def count(size):
        return len(samples.train(Recipe(mix=HEAVY.mix, vocab_size=size)).encode(word))

    for earlier, step in zip(traced.steps[-4:], traced.steps[-3:], strict=False):
        assert (count(step.vocab_size - 1), count(step.vocab_size)) == (
            len(earlier.pieces),
            len(step.pieces),
        )
    as_reference = history(ready_made(samples, samples.train(HEAVY)), word)
    assert as_reference.steps == [step for step in traced.steps if step.vocab_size <= 4000]


def test_a_word_that_the_split_rule_cuts_is_never_whole(samples):
    traced = history(Candidate(samples.engine, HEAVY), "user_id")
    assert (traced.pre_tokens, traced.whole_at) == (["user", "_id"], None)


@pytest.mark.parametrize(
    ("typed", "traced"),
    [
        ("government", ["government", " government"]),
        (" नहीं।” ", [" नहीं"]),
        ("name_", ["name_", " name_"]),
        ("收成。", ["收成"]),
        ("2031,", ["2031"]),
        ("...", ["..."]),
        ("    ", ["    "]),
        ("append", ["append", ".append"]),
        (" append", [" append", ".append"]),
        (".append", [".append"]),
    ],
)
def test_a_word_is_traced_as_typed_and_in_its_usual_form(samples, typed, traced):
    assert forms(samples.resolver(HEAVY), typed) == traced


def test_a_word_that_is_frequent_after_a_dot_is_not_called_rare(write):
    code = "".join(f"if name{n}.startswith(prefix):\n" for n in range(200))
    candidate = Lab({"Code": write("a.py", code)}).resolver(Recipe(vocab_size=300))
    typed, usual = (history(candidate, form) for form in forms(candidate, " startswith"))
    assert (typed.whole_at, list(usual.holders)) == (None, ["Code"])
    assert LABELS["keep_whole"] not in about_history(typed, usual)  # The remedy for a rare word.
    assert "no vocabulary" in about_history(typed, usual)
    assert "“.startswith”" in about_usual_form(usual)


@pytest.mark.parametrize(
    ("recipe", "word", "advice"),
    [
        (Recipe(mix={"Hindi": 0}), " नहीं", r"Hindi.* 0\b"),
        (HEAVY, " morning", "larger share.*English"),
        (HEAVY, " harvest", "seldom"),
        (HEAVY, " zyzzyva", "Add text"),
        (HEAVY, " mornin", "longer words"),
        (Recipe(max_token_bytes=8), " नहीं", r"13 bytes.* 8\b"),
        (None, " zyzzyva", "ready-made"),
    ],
)
def test_the_advice_fits_the_cause(samples, recipe, word, advice):
    traced = history(samples.resolver(recipe or ready_made(samples, samples.train())), word)
    assert re.search(advice, about_history(traced))


def test_the_word_that_is_traced_first_is_the_longest_as_it_stands():
    assert longest_word("x = parseResponse(raw_bytes)") == " parseResponse"
    assert longest_word("name.startswith('a')") == ".startswith"
    assert longest_word("Tomorrow, wait...") == "Tomorrow"


def test_a_tiktoken_files_sizes_are_those_of_its_ranks(samples, tmp_path):
    samples.export(Recipe(), tmp_path)
    sources = (tmp_path / "tokenizer.tiktoken", Recipe())
    ranks, own = (history(samples.resolver(source), " the") for source in sources)
    assert (ranks.steps[0].vocab_size, ranks.whole_at) == (260, own.whole_at)

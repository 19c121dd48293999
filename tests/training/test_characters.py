"""Which characters get a slot, and what the audit and the verdict say of them."""

from collections import Counter

import pytest
from support import PARALLEL, lines

from tokenizer_lab import Corpus, Lab, LabError, Recipe
from tokenizer_lab.analysis.audit import Finding, audit
from tokenizer_lab.recipe import ALGORITHMS
from tokenizer_lab.tokenizer import Concern

WITH_AN_ALPHABET = [name for name, each in ALGORITHMS.items() if not each.is_byte_level]
CHINESE = PARALLEL / "Chinese.txt"


def characters(tokenizer):
    texts = (piece.decode("utf-8", "ignore") for piece in tokenizer.pieces)
    return {text for text in texts if len(text) == 1 and not text.isascii()}


@pytest.fixture
def lab(write):
    """All of the Chinese sample is trained on."""
    return Lab([Corpus("Chinese", CHINESE, held_out=write("test.txt", "今天天气很好。" * 9))])


@pytest.mark.parametrize("algorithm", WITH_AN_ALPHABET)
def test_the_coverage_and_the_required_characters_decide_the_alphabet(lab, algorithm):
    asked = {"character_coverage": 0.9, "required_characters": ("cherokee, emoji", "€")}
    tokenizer = lab.train(Recipe(algorithm=algorithm, vocab_size=7000, **asked))
    whole, counts = characters(tokenizer), Counter(CHINESE.read_text("utf-8"))
    assert set("ᎠᏜ€🙂🦀\u200d") <= whole
    assert len(tokenizer.encode("Ꭰ🦀")) == 2
    left_out = sum(n for c, n in counts.items() if c not in whole and not c.isascii())
    assert 0.08 < left_out / counts.total() <= 0.1


def test_the_audit_counts_rare_characters_and_the_verdicts_cure_settles_them(lab):
    recipe = Recipe(algorithm="sentencepiece-bpe", vocab_size=4000, required_characters="🙂")
    candidate, counts = lab.resolver(recipe), Counter("".join(lines("Chinese")))
    reported = audit(candidate, with_text=True)
    rare = {reported.pieces[index].decode() for index in reported.ids[Finding.RARE_CHARACTER]}
    assert rare == {c for c in characters(candidate.tokenizer) if 0 < counts[c] <= 3}
    assert len(reported.characters.required) == 1

    def concerns(verdict):
        return [each.concern for each in verdict.cautions]

    verdict = lab.verdict(recipe)
    assert Concern.RARE_CHARACTERS in concerns(verdict)
    cured = Recipe(**recipe.as_dict() | {"character_coverage": reported.characters.coverage})
    assert verdict.recipe_with_coverage == cured
    assert Concern.RARE_CHARACTERS not in concerns(lab.verdict(cured))


def test_required_characters_get_room_in_the_default_size(samples):
    recipe = Recipe(algorithm="mingram", required_characters=["Hangul"])
    assert samples.train(recipe).vocab_size > 11_172 + 3000


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"required_characters": "Tahi"}, '"Tahi".*"emoji"'),
        ({"required_characters": "Han", "vocab_size": 8000}, "8,000.*required characters"),
        ({"character_coverage": 99.95}, "99.95.*0.5 to 1"),
        ({"character_coverage": 0.99, "algorithm": "bpe"}, 'BPE.*"character_coverage"'),
    ],
)
def test_what_is_impossible_is_refused(options, said):
    with pytest.raises(LabError, match=said):
        Recipe(**{"algorithm": "mingram"} | options).smallest_size  # noqa: B018


def test_sentencepiece_bpe_follows_the_split_rule(samples):
    def has_marks_inside(rule):
        pieces = samples.train(Recipe(algorithm="sentencepiece-bpe", split_rule=rule)).pieces
        return " नहीं".encode() in pieces

    assert has_marks_inside("default")
    assert not has_marks_inside("gpt2")

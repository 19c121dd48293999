from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import AWKWARD, sample, splitter

from tokenizer_lab.corpus.passes import Count
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.corpus.word_table import starts_of
from tokenizer_lab.kernels.distinct import distinct
from tokenizer_lab.kernels.scanner import pre_token_ends
from tokenizer_lab.reading.corpus_model import Passage
from tokenizer_lab.recipe.split_rules import SPLIT_RULES

TRICKY = "/ǅʰAaSſtrevlLmd'  \n\r\t\u00a0\u3000\u0085\x1c1²٣.#क\u093f\u200c\u200d中🙂"


def scanned(text, rule):
    data = text.encode()
    text = Text.apart([data])
    ends = pre_token_ends(text.array, text.run_ends, rule).tolist()
    return [data[start:end].decode() for start, end in zip([0, *ends], ends, strict=False)]


def by_pattern(text, rule):
    return [piece for piece, _ in splitter(rule).pre_tokenize_str(text)]


@pytest.mark.parametrize("rule", SPLIT_RULES)
@settings(max_examples=400)
@given(text=st.text(TRICKY, max_size=14) | st.text(max_size=30))
def test_the_scanner_cuts_as_tokenizers_runs_the_pattern(rule, text):
    assert scanned(text, rule) == by_pattern(text, rule)


@pytest.mark.parametrize("rule", SPLIT_RULES)
def test_the_scanner_agrees_on_every_code_point_of_the_first_planes(rule):
    points = [*range(0xD800), *range(0xE000, 0x20000)]
    text = "".join(f"a{chr(point)}1A{chr(point)}A" for point in points) + "".join(AWKWARD)
    assert scanned(text, rule) == by_pattern(text, rule)


@pytest.mark.parametrize("rule", ["clean", "right-digits", "lines-right-digits"])
@settings(max_examples=300)
@given(runs=st.lists(st.tuples(st.sampled_from(" \n\u3000=—1٣a"), st.integers(1, 35)), max_size=5))
def test_the_scanner_agrees_on_long_runs(rule, runs):
    text = "".join(character * count for character, count in runs)
    assert scanned(text, rule) == by_pattern(text, rule)


def test_clean_keeps_punctuation_apart_and_digits_can_be_grouped_from_the_right():
    assert scanned("a.startswith(b):\n", "clean") == ["a", ".", "startswith", "(", "b", "):", "\n"]
    assert scanned("=" * 20, "clean") == ["=" * 16, "===="]
    assert scanned("1234567 12", "right-digits") == ["1", "234", "567", " ", "12"]


def test_the_default_rule_keeps_marks_and_joiners_inside_words():
    assert scanned("नमस्ते می\u200cخواهم", "default") == ["नमस्ते", " می\u200cخواهم"]
    assert len(scanned("नमस्ते", "gpt2")) == 4
    assert scanned("12345", "default") == ["123", "45"]
    assert scanned("123", "digits") == ["1", "2", "3"]


def counted(text):
    return Count(Splitter(), -1).summarise([Passage.of(text.encode())])


def test_tables_count_every_pre_token_and_add_up_when_merged():
    texts = [sample("English"), sample("Spanish")]
    table = Count(Splitter(), -1).merge([counted(text) for text in texts])
    expected = Counter(piece for text in texts for piece in by_pattern(text, "default"))
    assert dict(zip(table.words(), table.counts.tolist(), strict=True)) == expected


def test_thinning_keeps_frequent_words_exact_and_the_weighted_size_about_equal():
    table = counted(sample("Russian"))
    thin = table.thinned(len(table.data) // 3)
    kept = dict(zip(thin.words(), thin.counts, strict=True))
    frequent = {
        w: c for w, c in zip(table.words(), table.counts, strict=True) if c >= thin.exact_from
    }
    assert thin.exact_from > 1
    assert frequent.items() <= kept.items()
    assert len(thin.data) < 0.4 * len(table.data)
    before, after = (t.counts @ np.diff(t.ends, prepend=0) for t in (table, thin))
    assert after == pytest.approx(before, rel=0.08)


@given(st.lists(st.binary(max_size=3).map(lambda part: part * 3) | st.binary(max_size=20)))
def test_equal_strings_and_no_others_get_one_number(strings):
    strings = [*strings, *(b"%d\0" % (n % 900) * (n % 4) for n in range(2000)), *strings]
    ends = np.cumsum(list(map(len, strings)))
    firsts, numbers = distinct(np.frombuffer(b"".join(strings), np.uint8), starts_of(ends), ends)
    assert [strings[index] for index in firsts] == list(dict.fromkeys(strings))
    assert [strings[index] for index in firsts[numbers]] == strings

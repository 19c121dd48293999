import pytest
from support import PARALLEL, sample

from tokenizer_lab import Corpus, LabError
from tokenizer_lab.corpus import joining, languages
from tokenizer_lab.downloading import ntrex


@pytest.mark.parametrize(
    ("tag", "script", "names"),
    [
        ("en", "Latin", ["eng", "en", "English", "ENGLISH", "eng_Latn", "wiki.en", "en (books)"]),
        ("sw", "Latin", ["swh_Latn", "swa", "Swahili", "Kiswahili", "swahili_news"]),
        ("zh", "Han", ["zho_Hans", "cmn_Hani", "zh-CN", "Chinese", "devtest.zho_Hans"]),
        ("zh-Hant", "Han", ["zho_Hant", "zh-TW", "Traditional Chinese"]),
        ("pt-BR", "Latin", ["pt_BR", "por-BR", "Brazilian Portuguese"]),
        (
            None,
            "Latin",
            ["legal", "math_latex", "medical", "law", "med", "my_notes", "java", "new"],
        ),
    ],
)
def test_a_language_has_one_tag_whatever_it_is_called(tag, script, names):
    assert {name: languages.tag_in(name, script) for name in names} == dict.fromkeys(names, tag)


def test_each_name_of_an_ntrex_language_gives_its_tag():
    for each in ntrex.languages().values():
        tags = {languages.tag_in(name) for name in (each.name, each.subset) if name}
        assert None not in tags and len(tags) == 1, each.name


def test_a_typed_language_may_be_rare_but_must_exist():
    assert [languages.typed_tag(t) for t in (" hindi ", "law", "")] == ["hi", "law", "und"]
    with pytest.raises(LabError, match='"legal"'):
        languages.typed_tag("legal")


def test_a_side_finds_the_corpus_of_its_language_script_and_region(write):
    def corpus(name, text):
        return Corpus(name, write(f"{name}.txt", sample(text)))

    there = [corpus("Serbian", "Spanish"), corpus("eng", "English"), corpus("pt", "Spanish")]
    there.append(Corpus("hin", PARALLEL / "Hindi.txt", kind="domain"))
    texts = {"srp_Cyrl": "Russian", "srp_Latn": "Spanish", "British English": "English"}
    texts |= {"English": "English", "por-BR": "Spanish", "hin_Deva": "Hindi"}
    matches = joining.match_corpora([corpus(*each) for each in texts.items()], there)
    assert {side: corpus.name for side, corpus in matches.items()} == {
        "srp_Latn": "Serbian",
        "English": "eng",
        "por-BR": "pt",
    }

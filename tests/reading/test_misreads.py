"""Text that is not what it seems is noticed, and running text never is."""

import json
import re
import unicodedata
from collections import Counter

import pyarrow
import pyarrow.parquet
import pytest
from support import PARALLEL, lines, sample, worded

from tokenizer_lab import Corpus, Lab, LabError, Recipe
from tokenizer_lab.corpus.misreads import Misread
from tokenizer_lab.decision.gates import Gap, Status
from tokenizer_lab.reading.extracting import Reading
from tokenizer_lab.reading.sniffing import sniff
from tokenizer_lab.tokenizer import Caution, Concern
from tokenizer_lab.views.corpora.corpus_notes import about_split
from tokenizer_lab.views.decide.verdict_words import advice

ENGLISH = lines("English")[:60]
COUNTS = Counter(word for word in sample("English").split() if word.isalpha()).most_common()


def each_line(form):
    return "".join(form.format(n=n, line=line) for n, line in enumerate(ENGLISH))


def each_word(form):
    return "".join(form.format(word=word, count=count) for word, count in COUNTS)


NOT_RUNNING_TEXT = {
    "a.conll": (
        each_line("# text = {line}\n1\tThe\tthe\tDET\t_\n2\tend\tend\tNOUN\t_\n\n"),
        "MARKUP",
    ),
    "a.xml": (each_line('<tu>\n  <tuv xml:lang="en"><seg>{line}</seg></tuv>\n</tu>\n'), "MARKUP"),
    "ids.txt": (each_line("{n}\t{line}\n"), "MARKUP"),
    "po.txt": (each_line('#: app.py:{n}\nmsgid "Line {n}"\nmsgstr "{line}"\n\n'), "MARKUP"),
    "wiki.xml": (
        each_line("== Part {n} ==\n{line} See [[Rain|rain]].\n{line}\n{line}\n"),
        "MARKUP",
    ),
    "tags.txt": (each_word("{word} NOUN\n"), "WORD_LIST"),
    "entities.txt": (each_word("{word} NNP B-NP O\n"), "WORD_LIST"),
    "counts.txt": (each_word("{word} {count}\n"), "WORD_LIST"),
    "uniq.txt": (each_word("    {count} {word}\n"), "WORD_LIST"),
    "counts.csv": ("word,count\n" + each_word("{word},{count}\n"), "WORD_LIST"),
    "russian.txt": (sample("Russian").encode().decode("latin-1"), "GARBLED"),
    "hindi.txt": (sample("Hindi").encode().decode("cp1252", "ignore"), "GARBLED"),
    "spanish.txt": (sample("Spanish").encode().decode("cp1252", "ignore"), "GARBLED"),
}


@pytest.mark.parametrize("name", NOT_RUNNING_TEXT)
def test_it_is_refused_with_its_cause_unless_it_is_code_or_meant(write, command, workspace, name):
    text, cause = NOT_RUNNING_TEXT[name]
    path = write(name, text)
    for refused in (command("add", path), command("train", path)):
        assert (refused.code, Misread[cause] in " ".join(refused.err.split())) == (2, True)
    assert not workspace.settings().corpora
    as_code = command("add", path, "--kind", "code")
    assert (as_code.code, [each for each in Misread if each in as_code.err]) == (0, [])
    meant = command("add", f"Meant={path}", "--as-is")
    warning = worded(Concern.NOT_RUNNING_TEXT, ["Meant"], terms=[Misread[cause]])
    assert (meant.code, warning in meant.err, "Meant" in warning) == (0, True, True)


def test_one_that_is_in_a_workspace_stays_with_the_warning(write, command, workspace):
    path = write("counts.txt", NOT_RUNNING_TEXT["counts.txt"][0])
    workspace.root.mkdir(exist_ok=True)
    workspace.file.write_text(f"version = 2\n[corpora.Old]\npath = {json.dumps(str(path))}\n")
    result = command("train")
    warning = worded(Concern.NOT_RUNNING_TEXT, ["Old"], terms=[Misread.WORD_LIST])
    assert (result.code, warning in result.err) == (0, True)


def test_utf8_that_is_set_to_a_code_page_is_refused(write):
    corpus = Corpus("a", write("a.txt", sample("Russian").replace("И", "и")), encoding="cp1251")
    with pytest.raises(LabError, match=re.escape(Misread.GARBLED)):
        Lab([corpus]).train()


def test_running_text_is_taken(samples, write):
    assert not any(map(samples.collection.misread, samples.collection.corpora))
    quotes = sample("English").replace("The ", "â€œThe ", 5)
    table = "id,text\n" + "".join(f"{n},{line[:12]}\n" for n, line in enumerate(lines("Thai")))
    texts = {"a.txt": each_line("{line}\n\tIn {n} words.\n"), "b.txt": quotes, "c.csv": table}
    assert Lab({name: write(name, text) for name, text in texts.items()}).collection.surveys


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_held_out_text_in_another_form_is_named_and_not_judged(write, form):
    korean = lines("Korean")
    training = write("train.txt", "\n".join(korean[::2]))
    held_out = write("test.txt", unicodedata.normalize(form, "\n".join(korean[1::2])))
    lab = Lab(
        [Corpus("Korean", training, held_out=held_out), Corpus("en", PARALLEL / "English.txt")]
    )
    verdict = lab.verdict(Recipe(vocab_size=600, mix={"en": 60}))
    gaps = {c.measure.corpus for c in verdict.trial.checks if c.measure.gap is Gap.UNLIKE_TEXT}
    assert gaps == ({"Korean", None} if form == "NFD" else set())
    if gaps:
        own = [check.status for check in verdict.trial.checks if check.measure.corpus == "Korean"]
        held, trained = lab.collection.surveys["Korean"].unlike
        said = " ".join(advice(verdict))
        assert set(own) == {Status.NOT_MEASURED}
        memorised = [c.corpora for c in verdict.cautions if c.concern is Concern.MEMORISED]
        assert not any("Korean" in corpora for corpora in memorised)
        assert held in held_out.read_text() and trained in training.read_text()
        unlike = Caution(Concern.UNLIKE_TRAINING_TEXT, ["Korean"], example=(held, trained))
        assert unlike in verdict.cautions
        assert said.index(f"“{held}”") < said.index(f"“{trained}”")


def test_a_workspace_that_fetched_unfit_news_no_longer_uses_it(workspace):
    workspace.root.mkdir(exist_ok=True)
    workspace.file.write_text(
        """version = 2
        [corpora]
        Burmese = {path = "a.txt", held_out = "corpora/ntrex/mya.txt", parallel = "News"}
        Yoruba = {path = "b.txt", held_out = "corpora/ntrex/yor.txt", parallel = "News"}
        Hindi = {path = "c.txt", held_out = "corpora/ntrex/hin.txt", parallel = "News"}
        Zawgyi = {path = "corpora/ntrex/mya.txt", parallel = "NTREX"}
        """
    )
    corpora = workspace.settings().corpora.values()
    assert [corpus.name for corpus in corpora if corpus.held_out] == ["Hindi"]
    assert [corpus.name for corpus in corpora if not corpus.enabled] == ["Zawgyi"]


def test_zawgyi_is_not_fetched(command):
    assert "Zawgyi" in command("fetch", "ntrex", "my", "--base-url", "unused").err


@pytest.mark.parametrize(
    "value", ["9" * 5000, "0x" + "f" * 5000, "[" * 2000 + "]" * 2000, "9" * 400]
)
def test_a_monstrous_value_in_the_settings_is_an_error(command, workspace, value):
    workspace.root.mkdir(exist_ok=True)
    workspace.file.write_text(f"version = 2\n[traffic]\nEnglish = {value}\n")
    before, result = workspace.text(), command("train")
    assert (result.code, str(workspace.file) in result.err, workspace.text()) == (2, True, before)


@pytest.mark.parametrize("name", ["a.ipynb", "a.json", "a.parquet"])
def test_a_cell_past_the_limit_is_refused_in_any_format(write, command, name):
    cell = "Слово и дело.\n" * 760_000
    notebook = {"cells": [{"cell_type": "markdown", "metadata": {}, "source": cell}], "nbformat": 4}
    content = notebook | {"metadata": {}} if name == "a.ipynb" else {"text": {"0": cell}}
    path = write(name, json.dumps(content, ensure_ascii=False))
    if name == "a.parquet":
        pyarrow.parquet.write_table(pyarrow.table({"text": [cell]}), path)
    assert " 16 MB" in command("add", path).err


def test_an_opus_folder_has_two_languages(write, command):
    for ending in ("en", "sw", "ids", "xml"):
        path = write(
            f"opus/Books.en-sw.{ending}", sample("Swahili" if ending == "sw" else "English")
        )
    assert list(command("train", "--parallel", path.parent, "--format", "json").rows) == [
        "en",
        "sw",
    ]


def test_a_notebooks_preview_has_its_text_and_a_split_its_sizes():
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": "import this"}]
    notebook = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}).encode()
    seen = sniff(notebook, "a.ipynb", Reading())
    assert (seen.kind, seen.opening) == ("code", "import this\n")
    seen = sniff(b"lang,text\nen,One\nEN,Three\nfr,Un\n", "a.csv", Reading(language_column="lang"))
    assert "“en” (10 bytes) and “fr” (3 bytes)" in about_split(seen.notes, is_whole=True)

"""What other programs write: crawls, dumps, data frames, workbooks, subtitles and clones."""

import gzip
import io
import json
import re
import zipfile

import openpyxl
import pandas
import pytest
from support import lines, sample

from tokenizer_lab import Corpus, Lab, LabError, limits
from tokenizer_lab.decision import downstream
from tokenizer_lab.reading import glossaries, ready_corpora, shards
from tokenizer_lab.reading.corpus_model import Notes
from tokenizer_lab.reading.extracting import Reading
from tokenizer_lab.reading.sniffing import sniff
from tokenizer_lab.views.corpora.corpus_notes import about_split

LINES = lines("Spanish")[:30]
TEXT = "".join(f"{line}\n" for line in LINES)
URLS = [f"https://example.org/{number}" for number in range(len(LINES))]
RECORDS = [{"id": n, "url": URLS[n], "text": line} for n, line in enumerate(LINES)]
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 12345\n"
SAVED = {
    "clean": str.encode,
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "Unicode": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "Mac": lambda text: text.replace("\n", "\r").encode(),
    "ANSI": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
}


def read(path, notes=None, **options):
    notes = notes or Notes()
    planned = shards.plan(path, Corpus("x", path, **options), notes)
    return b"".join(p.text for shard in planned for p in shard.read(notes)).decode()


def each(form):
    return "".join(form.format(n=n, line=line) for n, line in enumerate(LINES, 1))


def workbook(*sheets, hidden=()):
    book = openpyxl.Workbook()
    for index, rows in enumerate(sheets):
        sheet = book.create_sheet() if index else book.active
        sheet.sheet_state = "hidden" if index in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def crawled(text, kind="conversion"):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: https://example.org\r\n"
    head += f"WARC-Identified-Content-Language: spa,eng\r\nContent-Length: {len(text.encode())}"
    return f"{head}\r\n\r\n{text}\r\n\r\n".encode()


def notebook(sources):
    plot = {"output_type": "display_data", "metadata": {}, "data": {"image/png": "iVBO" * 9}}
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [plot], "source": s} for s in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, indent=1)


CRAWL = [crawled("software: ours", "warcinfo"), *map(crawled, LINES)]
SUBTITLES = each("{n}\n00:00:01,000 --> 00:00:02,000\n{{\\an8}}<i>{line}</i>\n\n")
DUMP = each('<doc id="{n}" url="https://example.org" title="A > B">\n{line}\n\n</doc>\n')
UNITS = each('<tu><note>No.</note><tuv xml:lang="es"><seg><ph>{{b}}</ph>{line}</seg></tuv></tu>\n')
TEXT_FORMS = {
    "a.srt": SUBTITLES,
    "subtitles.txt": SUBTITLES,
    "crowded.SRT": SUBTITLES.replace("\n\n", "\n"),
    "a.vtt": "WEBVTT\nKind: captions\n\nSTYLE\n::cue {}\n\nNOTE Not said.\n\n"
    + each("cue {n}\n00:01.000 --> 00:02.000 align:start\n<v Ana><00:01.500>{line}</v>\n\n"),
    "a.conllu": each("# sent_id = {n}\n# text = {line}\n# text_en = No.\n1\tEl\tel\tDET\t_\n\n"),
    "sheet.conllu": each("# text = {line}\t\t\n1\tEl\tel\n\t\t\n"),
    "a.tmx": f'<?xml version="1.0"?><!DOCTYPE tmx SYSTEM "a.dtd"><tmx><body>{UNITS}</body></tmx>',
    "wiki_00": DUMP,
    "wiki.txt": DUMP,
    "a.ipynb": notebook([[line[:9], line[9:]] for line in LINES]),
    "splits.json": json.dumps({"train": RECORDS[:20], "n": 2, "test": RECORDS[20:]}, indent=1),
    "nested.json": json.dumps({"v": "1", "data": {"a": RECORDS[:5], "b": RECORDS[5:]}}),
    "strings.json": json.dumps({"train": LINES[:20], "test": LINES[20:]}),
    "by id.json": json.dumps({f"d{r['id']}": r | {"by": [{"name": "Ana"}]} for r in RECORDS}),
    "lists.json": json.dumps({"url": URLS, "text": LINES}),
    "series.json": pandas.Series(LINES).to_json(),
    "one.json": json.dumps({"text": TEXT, "segments": [{"text": line} for line in LINES]}),
}


@pytest.mark.parametrize("name", TEXT_FORMS)
def test_only_the_running_text_is_read_however_the_file_was_saved(write, name):
    by_saving = {how: read(write(name, save(TEXT_FORMS[name]))) for how, save in SAVED.items()}
    assert by_saving == dict.fromkeys(SAVED, TEXT)


@pytest.mark.cold
@pytest.mark.parametrize("orient", ["columns", "index", "split", "records", "values", "table"])
@pytest.mark.parametrize("column", ["text", "frase"])
@pytest.mark.parametrize("index", [None, URLS], ids=["numbered", "named"])
def test_a_data_frame_gives_its_text_column_in_every_orient(
    write, monkeypatch, orient, column, index
):
    frame = pandas.DataFrame(RECORDS, index).rename(columns={"text": column})
    path, notes = write("a.json", frame.to_json(orient=orient)), Notes()
    assert (read(path, notes), notes.skipped_records) == (TEXT, {})
    monkeypatch.setattr(limits, "MB", 999)  # As if the file were many chunks long.
    assert read(path) == TEXT


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("CC-MAIN-00000.warc.wet.gz", b"".join(map(gzip.compress, CRAWL))),
        ("crawl", b"".join(CRAWL)),
        ("a.xlsx", workbook([["id", "text"], *enumerate(LINES)])),
        ("headless.XLSX", workbook([[line] for line in LINES])),
        (
            "sheets.xlsx",
            workbook(
                [["My export"], [], [None, "No.", "Text"], *([None, 1.5, t] for t in LINES[:9])],
                [["Text"], ["Hidden."]],
                [],
                [["Text", "No."], *([line, 2] for line in LINES[9:])],
                hidden=[1],
            ),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_crawls_and_workbooks_give_their_text(write, name, content):
    assert read(write(name, content)) == TEXT


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nA &amp; B\n1 &lt; 2\n", "A & B\n1 < 2\n"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\n1984\na <x> b\n", "1984\na <x> b\n"),
        ("wiki_00", '<doc id="1">\nTitle\n\nA &amp; B &copy\n</doc>\n', "Title\n\nA & B &copy\n"),
        (
            "a.conllu",
            "1-2\tdel\t_\n1\tde\t_\n2\tel\t_\n3\tmar\tSpaceAfter=No\n4\t.\t_\n",
            "del mar.\n",
        ),
        ("a.ipynb", notebook(["![a](data:image/png;base64,iVBO+/==)"]), "![a]()\n"),
        ("a.xlsx", workbook([["text"], ["NA"], ["=1"], [12], ["a\nb"]]), "NA\n12\na\nb\n"),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_the_corners_of_each_format(write, name, content, text):
    assert read(write(name, content)) == text


def far_apart():
    """A few kilobytes that span 94 million cells."""
    book = openpyxl.Workbook()
    book.active["A1"], book.active["CL1048576"] = "text", "far"
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.cold
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.wet", b"".join(CRAWL)[:-30], "WET"),
        ("b.wet", crawled(TEXT).replace(b".\n", b".\r\n") * 2, "WET"),
        ("c.wet", "Some text.\n", "WET"),
        ("a.warc", crawled("HTTP/1.1 200 OK\r\n\r\n<p>", "response"), r"\.wet"),
        ("a.csv", "url,text\n" + ",\n".join(URLS), "no column"),
        ("a.ipynb", "[1]", "notebook"),
        ("a.conllu", "Some text.\n", "CoNLL-U"),
        ("a.tmx", f"<tmx><body>{UNITS}", "TMX"),
        ("b.tmx", '<!DOCTYPE tmx [<!ENTITY a "b">]><tmx/>', "XML entities"),
        ("a.json", json.dumps({"train": RECORDS})[:-1], "valid JSON"),
        ("b.json", json.dumps({"text": dict(enumerate(LINES * 99))}), "97.7 KB"),
        ("a.xlsx", zipped({"xl/a.xml": " " * 200_000}), "97.7 KB"),
        ("b.xlsx", far_apart(), "2 GB"),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_what_cannot_be_read_rightly_is_refused(write, monkeypatch, name, content, message):
    monkeypatch.setattr(limits, "IN_MEMORY_BYTES", 100_000)
    with pytest.raises(LabError, match=f"{name}.*{message}"):
        read(write(name, content))


@pytest.fixture(params=["folder", "zip"])
def clone(request, write, tmp_path):
    def clone(files):
        if request.param == "zip":
            return write("clone.zip", zipped(files))
        for name, content in files.items():
            write(f"clone/{name}", content)
        return tmp_path / "clone"

    return clone


@pytest.mark.parametrize("scripts", [0, 12])
def test_a_repository_gives_the_source_of_its_notebooks(clone, scripts):
    files = {"a.ipynb": notebook(["plot(x)"]), "broken.ipynb": "<<<<<<<", "logo.png": POINTER}
    notes = Notes()
    path = clone(files | {f"s{number}.py": "x = 1\n" for number in range(scripts)})
    assert read(path, notes) == "plot(x)\n" + "x = 1\n" * scripts
    why = {name.removeprefix("clone.zip/"): why for name, why in notes.skipped.items()}
    assert list(why) == ["broken.ipynb", "logo.png"]
    assert "notebook" in why["broken.ipynb"] and "LFS" in why["logo.png"]


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl.gz", "a.csv", "a.txt"])
@pytest.mark.parametrize("copies", [1, 12])
def test_a_clone_of_pointers_is_refused_with_the_cure(clone, name, copies):
    pointers = {f"{number}{name}": POINTER for number in range(copies)}
    with pytest.raises(LabError, match=f"0{name}.*git lfs pull"):
        read(clone(pointers | {"README.md": "About it.\n", "load.py": "x = 1\n"}))


def test_a_named_column_is_all_that_is_read_of_a_dataset_with_a_script(clone, command):
    path = clone({"train.json": json.dumps(RECORDS), "README.md": "About.\n", "load.py": "x = 1\n"})
    [row] = command("add", path, "--text-column", "text", "--format", "json").rows.values()
    assert (row["text_bytes"], row["kind"]) == (len(TEXT.encode()), "domain")


def test_a_named_column_leaves_the_settings_of_a_repository_as_they_are(clone):
    code = {"a.json": '{"main": "b"}\n', **{f"{name}.py": "x = 1\n" for name in "bcd"}}
    path = clone(code | {"e.json": json.dumps(RECORDS)})
    assert read(path, text_column="text") == "".join(code.values()) + TEXT


ENTRIES = [["Drug", "insulin", "A hormone"], ["Drug", "metformin", "A drug that lowers sugar"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "insulin,A hormone\nmetformin,A drug that lowers sugar\n"),
        ("a.csv", "Term;Definition\ninsulin;A hormone.\nmetformin;A drug; a common one.\n"),
        ("a.csv", "Our glossary,,\n,,\nid,meaning,word\n1,A hormone,insulin\n2,A drug,metformin\n"),
        ("a.csv", "1\tinsulin\tA hormone\n2\tmetformin\tA drug\n"),
        ("a.csv", "insulin\nmetformin\n"),
        ("a.csv", "Category,Name,Definition\n" + "\n".join(map(",".join, ENTRIES))),
        ("a.csv", "Luokka,Termi,Selitys\n" + "\n".join(map(",".join, ENTRIES))),
        ("a.csv", "Begriff;Erklärung\ninsulin;Ein Hormon für den Körper\nmetformin;Ein Mittel\n"),
        (
            "a.txt",
            "Begriff\tErklärung\ninsulin\tEin Hormon für den Körper\nmetformin\tEin Mittel\n",
        ),
        ("a.txt", "insulin\tA hormone\nmetformin\n"),
        ("a.csv", "insulin,metformin\n"),
        ("a.txt", "insulin, metformin,\n"),
        ("a.txt", "insulin; metformin"),
    ],
)
def test_a_glossary_gives_its_terms_however_it_was_saved(write, name, content):
    by_saving = {how: glossaries.read(write(name, save(content))) for how, save in SAVED.items()}
    assert by_saving == dict.fromkeys(SAVED, ("insulin", "metformin"))


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_terms_that_look_like_a_header_or_a_list_stay_terms(write, name):
    terms = ("insulin", "1,2-diol", "heart attack", "name", "Washington, D.C.")
    assert glossaries.read(write(name, "\n".join(terms))) == terms


def test_the_column_of_a_glossary_is_named_and_can_be_chosen(write, command):
    corpus = write("a.txt", sample("English"))
    terms = write("terms.xlsx", workbook([["Category", "Name", "Definition"], *ENTRIES]))
    told = command("add", corpus, "--glossary", terms).err
    assert Lab().collection.surveys["a"].glossary == ("insulin", "metformin")
    assert all(fact in told for fact in ("2 terms", "“insulin”", "“metformin”", "“Name”"))
    command("add", f"b={corpus}", "--glossary", terms, "--glossary-column", "category")
    assert Lab().collection.surveys["b"].glossary == ("Drug",)


def test_scores_in_a_workbook_are_those_of_a_csv():
    header = ["Candidate", "Corpus", "Task", "Score", "Higher is better"]
    book = workbook([["Results"], [], header, [7, "Hindi", "chrF", 1.125, True]], [["a"], ["b"]])
    [score] = downstream.parse(book, "s.xlsx", ["7"], ["Hindi"])
    assert score == downstream.Downstream("7", "Hindi", "chrF", 1.125, True)


MIXED = "lang,text\n" + "en,One more.\n" * 600 + "EN,Two.\nhi,तीन\n,Four.\nNaN,Five.\n"


def test_a_split_is_previewed_with_the_corpora_that_it_makes():
    seen = sniff(MIXED.encode(), "a.csv", Reading(language_column="lang"))
    said = about_split(seen.notes, is_whole=seen.is_whole)
    assert re.findall(r"“(.+?)” \((.+?)\)", said) == [("en", "5.86 KB"), ("hi", "10 bytes")]
    assert "2 corpora" in said


def test_rows_with_no_language_get_no_share(write, command, workspace):
    path = write("a.csv", MIXED)
    assert "--language-column lang" in command("add", f"all={path}").err
    result = command("add", path, "--language-column", "lang", "--format", "json")
    assert (list(result.rows), "2 records" in result.err) == (["en", "hi"], True)
    switched_off = [name for name, c in workspace.settings().corpora.items() if not c.enabled]
    assert switched_off == ["(none)", "NaN"]


def test_a_translation_memory_splits_by_language(write):
    unit = '<tuv xml:lang="en"><seg>A <hi>cat</hi></seg></tuv><tuv lang="fr"><seg>Chat</seg></tuv>'
    path = write("a.tmx", f'<tmx xmlns="urn:tmx"><body><tu>{unit}</tu></body></tmx>')
    surveys = Lab(ready_corpora.by_language(Corpus("x", path), "lang")).collection.surveys
    assert {name: s.held_out.data for name, s in surveys.items()} == {
        "en": b"A cat\n",
        "fr": b"Chat\n",
    }

"""Files as people have them: each is read rightly, and what was read is said."""

import json
import math
import re

import pyarrow
import pyarrow.parquet
import pytest
from support import lines, sample

from tokenizer_lab import Corpus, Lab, LabError
from tokenizer_lab.corpus.misreads import Misread
from tokenizer_lab.reading import ready_corpora, shards
from tokenizer_lab.reading.corpus_model import Notes, Skip
from tokenizer_lab.ui.widgets import with_control_names

ENGLISH = lines("English")[:60]
# Model-written, for encodings that the samples have no language of.
TURKISH = (
    "Dün akşam arkadaşlarımla küçük bir kitapçıya gittik. Sahibi bize eski İstanbul'u anlattı.\n"
)
POLISH = "Wczoraj poszliśmy z przyjaciółmi do małej księgarni, która mieści się obok dworca.\n"
GREEK = "Άνοιξε χθες το βράδυ ένα μικρό βιβλιοπωλείο που βρίσκεται δίπλα στον σταθμό.\n"
LITHUANIAN = "Vakar su draugais nuėjome į mažą knygyną, kuris yra šalia geležinkelio stočių.\n"
HEBREW = "אתמול בערב הלכנו עם חברים לחנות ספרים קטנה שנמצאת ליד תחנת הרכבת.\n"


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read(path, **options):
    notes = Notes()
    planned = shards.plan(path, Corpus("x", path, **options), notes)
    return b"".join(p.text for shard in planned for p in shard.read(notes)).decode(), notes


def joined(texts):
    return "".join(f"{text}\n" for text in texts)


def said(command, *arguments):
    result = command("train", *arguments, "--vocab-size", 300)
    assert result.code == 0, result.err
    return result.err


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "absent.jsonl", "a.csv"])
def test_a_text_column_that_starts_empty_is_still_the_text(write, command, name):
    urls = [f"https://example.org/articles/page-{number}" for number in range(360)]
    records = [{"url": u, "text": t} for u, t in zip(urls, [None] * 300 + ENGLISH, strict=True)]
    path = write(name, json_lines(records))
    if name == "a.parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), path)
    elif name == "absent.jsonl":
        write(name, json_lines(records).replace(', "text": null', ""))
    elif name == "a.csv":
        write(name, "url|text\n" + joined(f"{r['url']}|{r['text'] or ''}" for r in records))
    assert read(path)[0] == read(path, text_column="TEXT")[0] == joined(ENGLISH)
    notes = read(path)[1]
    assert (list(notes.text_columns), list(notes.left_out)) == (["text"], ["url"])
    assert notes.skipped_records == {Skip.NO_TEXT: 300}
    assert re.search("“text”.*“url”.* 300 ", said(command, path))


@pytest.mark.parametrize("column", [None, "messages.content", "messages.content.text"])
def test_a_messages_content_can_be_in_parts(write, column):
    image = {"type": "image_url", "image_url": {"url": "data:" + "A" * 999}}
    chats = [
        [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}],
        [{"role": "user", "content": [image, {"type": "text", "text": "What is it?"}]}],
    ]
    path = write("chat.jsonl", json_lines({"messages": messages} for messages in chats))
    assert read(path, text_column=column)[0] == "Hi\nHello\nWhat is it?\n"


def test_several_columns_can_be_taken_and_the_others_are_named(write, command, workspace):
    records = [{"instruction": "Say it.", "input": "", "output": line} for line in ENGLISH]
    records[1]["input"] = "Politely."
    path = write("alpaca.json", json.dumps(records))
    assert list(read(path)[1].left_out) == ["instruction", "input"]
    assert re.findall("“(.+?)”", said(command, path)) == ["output", "instruction", "input"]
    columns = ["instruction", "input", "output"]
    command("add", path, *(part for column in columns for part in ("--text-column", column)))
    text, notes = read(path, text_column=workspace.settings().corpora["alpaca"].text_column)
    assert text == joined(value for record in records for value in record.values() if value)
    assert (re.findall("“(.+?)”", said(command)), notes.left_out) == (columns, {})


def test_the_other_side_of_a_translation_is_never_dropped_silently(write, command):
    pairs = [{"translation": {"en": line, "zh": "你好"}} for line in ENGLISH]
    path = write("a.jsonl", json_lines(pairs))
    assert list(read(path)[1].left_out) == ["translation.zh"]
    assert "“translation.zh”" in said(command, path)
    pairs = [{"translation": {"en": line, "de": line}} for line in ENGLISH]
    refused = command("train", write("b.jsonl", json_lines(pairs))).err
    assert "translation.en and translation.de" in refused


@pytest.mark.parametrize("header", ["", "id\ttext\r\n"])
@pytest.mark.parametrize("before", [0, 3, 1500])
@pytest.mark.parametrize(
    "quoted",
    [
        ['"It opens here.', "It goes on.", 'It closes here."'],
        ['"It never closes.', "It goes on."],
        ['"All of it is a quotation."', '"Part of it," she said.'],
    ],
)
def test_quotes_in_a_tsv_without_quoting_are_text(write, header, before, quoted):
    texts = ["A plain sentence."] * before + quoted + ["The last one."]
    path = write("a.tsv", header + "".join(f"{n}\t{text}\r\n" for n, text in enumerate(texts)))
    assert read(path)[0] == joined(texts)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_odd_values_spoil_no_other_record(write, command, name):
    records = [{"text": line, "score": math.nan, "id": 10**30, "by": "\ud83d"} for line in ENGLISH]
    records[3:3] = [{"text": math.nan}, {"text": "half \ud83d"}, {"text": -math.inf}]
    path = write(name, json.dumps(records) if name == "a.json" else json_lines(records))
    text, notes = read(path)
    assert text == joined(ENGLISH)
    assert notes.skipped_records == {Skip.NO_TEXT: 2, Skip.HALF_A_CHARACTER: 1}
    assert re.search("2 records.* 1 record .*surrogate", said(command, path))


@pytest.mark.cold
def test_skips_are_counted_in_every_range_of_a_large_file(write, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 1000)
    records = [{"body": line if number % 3 else None} for number, line in enumerate(ENGLISH)]
    notes = read(write("wiki_00", json_lines(records)))[1]
    assert (notes.skipped_records, notes.formats) == ({"no_text": 20}, {"JSON Lines": 1})


@pytest.mark.parametrize("column", [None, "doc.text"])
def test_a_date_that_python_lacks_is_no_obstacle(tmp_path, column):
    when = pyarrow.array([253_402_300_800_000] * 60, pyarrow.timestamp("ms"))  # The year 10000.
    inner = pyarrow.StructArray.from_arrays([pyarrow.array(ENGLISH), when], ["text", "at"])
    pyarrow.parquet.write_table(pyarrow.table({"at": when, "doc": inner}), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet", text_column=column)[0] == joined(ENGLISH)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run.log", "\x1b[32mINFO\x1b[0m step 7 ok\n" * 50),
        ("events.log", json_lines([{"level": "info", "step": 7}] * 50)),
        ("notes", "{braces} are not JSON\n"),
    ],
)
def test_logs_are_text(write, name, text):
    assert read(write(name, text))[0] == text


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["eng_Latn.devtest", "hin_Deva.devtest"], ["eng_Latn", "hin_Deva"]),
        (["news.en", "news.hi"], ["en", "hi"]),
        (["news.en.txt", "news.hi.txt"], ["news.en", "news.hi"]),
    ],
)
def test_parallel_files_are_named_by_language_and_stay_aligned(write, command, files, names):
    english, hindi = lines("English"), lines("Hindi")
    hindi[7] = hindi[7].replace(" ", "\r", 1)
    paths = [
        write(f"set/{f}", "\r\n".join(t)) for f, t in zip(files, (english, hindi), strict=True)
    ]
    assert list(command("train", *paths, "--format", "json").rows) == names
    folder = write("set/README.md", "About this set").parent
    rows = command("train", "--parallel", folder, "--holdout", 0, "--format", "json").rows
    assert [row["bytes"] for row in rows.values()] == [
        len("\n".join(each).encode()) for each in (english, hindi)
    ]
    assert list(rows) == names


def test_sets_in_folders_of_one_name_stay_apart(write, command, workspace):
    for source, names, count in (("a", ("en", "hi"), 30), ("b", ("de", "fr"), 40)):
        paths = [write(f"{source}/dev/{name}.txt", joined(ENGLISH[:count])) for name in names]
        assert command("add", "--parallel", paths[0].parent).code == 0
    labels = [corpus.parallel for corpus in workspace.settings().corpora.values()]
    assert labels == ["dev", "dev", "dev 2", "dev 2"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TURKISH * 9, "cp1254"),
        (POLISH * 9, "cp1250"),
        (GREEK * 9, "cp1253"),
        (LITHUANIAN * 9, "cp1257"),
        (HEBREW * 9, "cp1255"),
        (sample("Russian"), "koi8-r"),
        (sample("Japanese"), "euc_jp"),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_legacy_encodings_are_read_and_named(write, command, text, encoding):
    data = text.encode(encoding, "ignore")
    path = write("old.txt", data.replace(b"\n", b"\r\n"))
    passages, notes = read(path)
    [named], told = notes.encodings, said(command, path)
    assert passages == data.decode(named) == data.decode(encoding)
    assert re.search(f"old.* {named}", told) and Misread.GARBLED not in told


@pytest.mark.parametrize("language", ["Hindi", "Russian", "Thai", "Chinese", "Arabic"])
@pytest.mark.parametrize("line", [3, 5000])
def test_a_stray_byte_is_reported_with_its_line_and_can_be_replaced(write, command, language, line):
    rows = [text.encode() for text in lines(language) * 14]
    rows[line - 1] += b"\xff"
    path = write("a.txt", b"\n".join(rows))
    with pytest.raises(LabError, match=rf"line {line:,}(?!,?\d)") as raised:
        read(path)
    assert "--" not in with_control_names(raised.value)
    text, notes = read(path, encoding_errors="replace")
    assert (text, notes.replaced_characters) == (b"\n".join(rows).decode("utf-8", "replace"), 1)
    assert re.search(r" 1 .*U\+FFFD", said(command, path, "--encoding-errors", "replace"))


@pytest.mark.parametrize("text", [sample("Spanish"), TURKISH * 9, POLISH, "Un café, deux cafés.\n"])
def test_damaged_utf8_in_the_latin_script_does_not_pass_for_a_code_page(write, text):
    path, line = write("a.txt", text.encode() + b"\xff"), text.count("\n") + 1
    with pytest.raises(LabError, match=rf"line {line}\b.*--encoding"):
        read(path)
    assert read(path, encoding_errors="replace")[0] == text + "\ufffd"


@pytest.mark.parametrize("start", ['<meta charset="iso-8859-1">', "a ~{ b ~}", "# coding: koi8-r"])
@pytest.mark.parametrize("filler", [0, 300_000])
def test_valid_utf8_is_utf8_whatever_it_declares(write, start, filler):
    text = f"{start}\n" + "Plain words.\n" * (filler // 13) + sample("Russian")
    assert read(write("a.txt", text))[0] == text


def test_a_windows_file_with_a_late_euro_sign_is_never_misread(write):
    early = re.sub("[^\0-\xff]", "", sample("Spanish")) * 12
    path = write("a.txt", (text := early + "Son 5 €, “sin prisa”.\n").encode("cp1252"))
    assert len(early) > 256 * 1024
    try:
        assert read(path)[0] == text
    except LabError as error:
        assert f"line {text.count(chr(10)):,}" in str(error)
    assert read(path, encoding="cp1252")[0] == text


@pytest.mark.parametrize(
    "line",
    [
        "evaluate A",
        "audit A",
        "compare A",
        "extend A --add 5 --out {out}",
        "sweep --vary notes --step 50",
        "optimize",
        "size",
        "check A",
        "report A",
    ],
)
def test_every_command_says_what_it_read(write, command, tmp_path, line):
    table = write("notes.tsv", ("id\ttext\n" + joined(f"1\t{t}" for t in ENGLISH)).encode("utf-16"))
    command("add", table, write("more.txt", joined(lines("Hindi")[:60])))
    command("train", "--vocab-size", 300, "--save", "A")
    told = command(*line.format(out=tmp_path / "out").split()).err
    assert re.search(r"notes.*TSV.*utf-16.*“text”.*\n.*more.*plain text", told)


def test_small_files_in_several_encodings_are_each_read_in_their_own(write):
    texts = [f"{line}\n" for line in lines("Russian")[:12]]
    for encodings in (["utf-8", "utf-8-sig", "utf-16"], ["utf-8", "cp1251"]):
        for number, text in enumerate(texts):
            saved = text.replace("\n", "\r\n").encode(encodings[number % len(encodings)])
            path = write(f"many/{number:02}.txt", saved)
        assert read(path.parent)[0] == "".join(texts)


def test_a_saved_dataset_is_read_without_its_notes(write, tmp_path):
    table = pyarrow.table({"text": ENGLISH})
    write("saved/state.json", '{"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}')
    with pyarrow.ipc.new_stream(tmp_path / "saved/data-00000-of-00001.arrow", table.schema) as file:
        file.write_table(table)
    survey = Lab({"x": tmp_path / "saved"}).collection.surveys["x"]
    assert (survey.passages, list(survey.notes.skipped)) == (60, ["state.json"])
    assert "dataset" in survey.notes.skipped["state.json"]
    assert ready_corpora.guess_kind(tmp_path / "saved") == "language"


def test_a_short_column_named_like_text_does_not_hide_the_text(write):
    rows = enumerate([None] * 300 + ENGLISH)
    records = [{"code": f"E{n}", "url": f"https://example.org/{n}", "text": t} for n, t in rows]
    assert read(write("a.jsonl", json_lines(records)))[0] == joined(ENGLISH)


def test_a_tsv_of_one_column_can_open_a_quote_and_never_close_it(write):
    texts = ['"It never closes.', "It goes on, and on."]
    assert read(write("a.tsv", "text\n" + joined(texts)))[0] == joined(texts)


def test_a_guess_too_weak_to_trust_is_an_error_that_names_the_line_and_the_option(write):
    path = write("a.csv", "id;text\n1;café\n2;Größe\n".encode("cp1252"))
    with pytest.raises(LabError, match=r"line 2\b.*--encoding(?!-)"):
        read(path)
    assert read(path, encoding="cp1252")[0] == "café\nGröße\n"


def test_a_tsv_from_excel_has_quotes_around_commas(write):
    path = write("a.tsv", 'id\ttext\r\n1\t"Yes, it is."\r\n2\tIt is not.\r\n'.encode("utf-16"))
    assert read(path)[0] == "Yes, it is.\nIt is not.\n"

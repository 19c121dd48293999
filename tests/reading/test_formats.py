import bz2
import csv
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import pyarrow
import pyarrow.parquet
import pytest
from support import lines

from tokenizer_lab import Corpus, Lab, LabError, limits
from tokenizer_lab.reading import ready_corpora, shards
from tokenizer_lab.reading.columns import AmbiguousColumn
from tokenizer_lab.reading.corpus_model import Notes
from tokenizer_lab.reading.files import zstd

LINES = [*lines("Spanish")[:120], "NA", 'Dijo "sí"; no, 5 €.', "null"]
TEXT = "".join(f"{line}\n" for line in LINES)
RECORDS = [{"id": index, "source": "web", "text": line} for index, line in enumerate(LINES)]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def table(delimiter=",", header=("id", "source", "text"), end="\n"):
    text = io.StringIO()
    rows = [header, *(record.values() for record in RECORDS)]
    csv.writer(text, delimiter=delimiter, lineterminator=end).writerows(filter(None, rows))
    return text.getvalue()


def parquet():
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS), file)
    return file.getvalue()


def arrow(writer, records=RECORDS):
    file, table = io.BytesIO(), pyarrow.Table.from_pylist(records)
    with writer(file, table.schema) as output:
        output.write_table(table, 50)
    return file.getvalue()


def with_a_long_window(data):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return packer.compress(data) + packer.flush()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(name, content):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        entry = tarfile.TarInfo(name)
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return file.getvalue()


def read(path, notes=None, **options):
    notes = notes or Notes()
    planned = shards.plan(path, Corpus("x", path, **options), notes)
    return b"".join(p.text for shard in planned for p in shard.read(notes)).decode()


FORMS = {
    "plain.txt": TEXT,
    "WINDOWS.TXT": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "old-mac.txt": TEXT.replace("\n", "\r"),
    "notepad.txt": TEXT.encode("utf-16"),
    "ansi.txt": TEXT.encode("cp1252"),
    "a.jsonl": JSON_LINES,
    "gaps.NDJSON": JSON_LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "list.json": json.dumps(RECORDS, indent=1),
    "strings.json": json.dumps(LINES).encode("utf-16"),
    "wrapped.json": json.dumps({"tags": ["a"], "data": RECORDS}),
    "lines.json": JSON_LINES,
    "nested.jsonl": "\n".join(json.dumps({"n": 1, "doc": {"said": line}}) for line in LINES),
    "a.csv": table(),
    "excel.CSV": table(";", ("ID", "Source", "Text"), "\r\n").encode("cp1252"),
    "spaced.csv": "id, text\n" + "".join('1, "{}"\n'.format(t.replace('"', '""')) for t in LINES),
    "titled.csv": "My export,,\n,,\n" + table(end="\n,,\n"),
    "titled-other-name.csv": "My export\n\n" + table(header=("id", "source", "frase")),
    "headless.csv": table(header=()),
    "one-column.csv": "text\n" + "".join('"{}"\n'.format(t.replace('"', '""')) for t in LINES),
    "unicode.tsv": table("\t").encode("utf-16"),
    "unquoted.tsv": "id\ttext\n" + "".join(f"1\t{line}\n" for line in LINES),
    "a.parquet": parquet(),
    "a.txt.gz": gzip.compress(TEXT.encode()),
    "a.jsonl.zst": zstd.compress(JSON_LINES.encode()),
    "a.parquet.GZ": gzip.compress(parquet()),
    "a.zip": zipped(
        {"d/a.csv": table(), "__MACOSX/d/._a.csv": "junk", "logo.png": bytes(range(256))}
    ),
    "parquet.zip": zipped({"a.parquet": parquet()}),
    "a.tar": tarred("../../a.jsonl", JSON_LINES.encode()),
    "a.tgz": gzip.compress(tarred("./a.txt.gz", gzip.compress(TEXT.encode()))),
    "wiki_00": JSON_LINES,
    "dump.zst": zstd.compress(JSON_LINES.replace("\n", "\r\n").encode("utf-8-sig")),
    "records.txt": JSON_LINES.encode("utf-16"),
    "export": json.dumps(RECORDS, indent=1),
    "one-after-another.json": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "part-0": parquet(),
    "a.jsonl.xz": lzma.compress(JSON_LINES.encode()),
    "a.CSV.BZ2": bz2.compress(table(";", end="\r\n").encode("cp1252")),
    "a.txz": lzma.compress(tarred("a.txt", TEXT.encode())),
    "long.txt.zst": with_a_long_window(TEXT.encode()),
    "a.arrow": arrow(pyarrow.ipc.new_stream),
    "a.feather.gz": gzip.compress(arrow(pyarrow.ipc.new_file)),
    "saved.zip": zipped(
        {
            "train/data-00000-of-00001.arrow": arrow(pyarrow.ipc.new_stream),
            "train/cache-0123.arrow": arrow(pyarrow.ipc.new_stream),
            "train/dataset_info.json": '{"description": "Not the text at all."}',
            "train/state.json": '{"_fingerprint": "abc"}',
        }
    ),
    "a.tar.zst": zstd.compress(tarred("a.txt", TEXT.encode())),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_text_and_counts(write, samples, name):
    path, tokenizer = write(name, FORMS[name]), samples.train()
    assert read(path) == TEXT
    scored = Lab([Corpus("x", held_out=path)]).score(tokenizer)
    assert scored["tokens"].item() == len(tokenizer.encode(TEXT))


def test_a_cell_of_a_megabyte_is_read_whole(write):
    cell = "word, after\nword " * 70_000
    assert read(write("big.csv", f'id,text\n1,"{cell}"\n2,end\n')) == f"{cell}\nend\n"


def test_utf8_that_starts_with_megabytes_of_ascii_stays_utf8(write):
    text = "plain ascii line\n" * 200_000 + "ሰላም é\n"
    assert read(write("late.txt", text)) == text


def test_a_wrong_guess_names_the_encoding_and_can_be_overridden(write):
    path = write("late.txt", ("plain ascii line\n" * 30_000 + "café\n").encode("cp1252"))
    with pytest.raises(LabError, match=r"utf-8.*line 30,001"):
        read(path)
    assert read(path, encoding="cp1252").endswith("café\n")


def test_two_text_columns_are_asked_about_by_name(write):
    rows = zip(lines("English"), lines("Spanish"), strict=True)
    path = write("pairs.jsonl", "\n".join(json.dumps({"en": en, "es": es}) for en, es in rows))
    with pytest.raises(AmbiguousColumn, match=r"\ben\b.*\bes\b"):
        read(path)
    assert read(path, text_column="ES").split("\n")[:-1] == lines("Spanish")
    with pytest.raises(LabError, match='"fr"'):
        read(path, text_column="fr")


def test_labels_are_not_taken_for_the_text_that_is_missing(write):
    with pytest.raises(LabError, match=r'"lang".*labels'):
        read(write("lost.csv", "id,lang,text\n" + "1,en,\n2,es,\n" * 10))


def test_a_language_is_one_corpus_in_any_letter_case(write):
    path = write("cases.csv", "lang,text\nen,one\nEN,two\nEn ,three\nes,uno\n")
    lab = Lab(ready_corpora.by_language(Corpus("x", path), "lang"), holdout=0)
    held_out = {name: survey.held_out.data for name, survey in lab.collection.surveys.items()}
    assert held_out == {"en": b"one\ntwo\nthree\n", "es": b"uno\n"}
    assert lab.collection.train_bytes == {"en": 14, "es": 4}


@pytest.mark.cold
def test_a_language_column_splits_a_file_that_is_read_once(write, monkeypatch):
    names = ("Hindi", "Thai")
    records = [{"lang": name, "text": line} for name in names for line in lines(name)]
    path = write("mixed.jsonl", "\n".join(map(json.dumps, records)))
    corpora = ready_corpora.by_language(Corpus("mixed", path), "lang")
    readings, original = [], shards.Shard.read

    def read(*arguments):
        readings.append(1)
        yield from original(*arguments)

    monkeypatch.setattr(shards.Shard, "read", read)
    sizes = {name: s.text_bytes for name, s in Lab(corpora).collection.surveys.items()}
    assert sizes == {name: len("\n".join(lines(name)).encode()) + 1 for name in names}
    assert len(readings) == 1


def test_a_repository_skips_what_is_not_its_own_text_and_says_so(write, tmp_path):
    kept = {"a.py": "x = 1\n", "package.json": '{"name": "a", "main": "b"}\n', "src/b.js": "f()\n"}
    for name, content in kept.items():
        write(f"repo/{name}", content)
    for name in (".git/config", "node_modules/m/i.js"):
        write(f"repo/{name}", "not ours")
    write("repo/logo.png", bytes(range(256)))
    notes = Notes()
    assert read(tmp_path / "repo", notes) == "".join(kept.values())
    assert notes.skipped == {".git": "hidden", "node_modules": "dependencies", "logo.png": "binary"}
    assert ready_corpora.guess_kind(tmp_path / "repo") == "code"


@pytest.mark.cold
@pytest.mark.parametrize("name", ["plain.txt", "WINDOWS.TXT", "notepad.txt", "a.jsonl", "wiki_00"])
def test_byte_ranges_cover_a_file_exactly_once(write, monkeypatch, name):
    monkeypatch.setattr(shards, "SHARD_BYTES", 1000)
    path = write(name, FORMS[name])
    assert len(shards.plan(path, Corpus("x", path), Notes())) > 5
    assert read(path) == TEXT


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.txt", "", "no text"),
        ("blank.txt", " \n\n", "no text"),
        ("header.csv", "id,text\n", "no text"),
        ("program.txt", bytes(range(256)) * 9, "binary"),
        ("numbers.csv", "a,b\n1,2\n", "no column"),
        ("ragged.csv", "id,text\n" + "1,fine\n" * 30 + "2,one,too many\n", '"2".* cells'),
        ("open.csv", 'id,text\n1,"closed"\n2,"never\nclosed\n', "well-formed"),
        ("bad.jsonl", '{"text": "a"}\n{oops\n', r"[Ll]ine 2\b"),
        ("cut.json", json.dumps(RECORDS)[:-30], "valid JSON"),
        ("cut.txt.gz", gzip.compress(TEXT.encode())[:-20], "extension"),
        ("cut.txt.zst", zstd.compress(TEXT.encode())[:-20], "extension"),
        ("cut.parquet", parquet()[:-20], "whole Parquet"),
        ("fake.zip", "hello", "extension"),
        ("book.xlsx", zipped({"xl/a.xml": "<a/>" * 99}), "workbook"),
        ("book.docx", zipped({"word/a.xml": "<a/>" * 99}), "not a document"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value[-8:] else "",
)
def test_a_bad_file_gets_a_message_that_names_it(write, name, content, message):
    with pytest.raises(LabError, match=message) as raised:
        Lab({"x": write(name, content)}).train()
    assert name in str(raised.value)


@pytest.mark.cold
@pytest.mark.parametrize("name", ["long.txt", "long.jsonl", "long.csv", "long.json"])
def test_a_line_past_the_limit_is_refused(write, monkeypatch, name):
    monkeypatch.setattr(limits, "LINE_BYTES", 100_000)
    with pytest.raises(LabError, match=f"{name}.* 97.7 KB"):
        read(write(name, '["' + "a" * 3_000_000 + '"]'))


@pytest.mark.cold
def test_too_many_files_are_refused(write, monkeypatch):
    monkeypatch.setattr(limits, "FILES_PER_CORPUS", 3)
    files = {f"{number}.txt": "text" for number in range(4)}
    for name, text in files.items():
        folder = write(f"many/{name}", text).parent
    for path in (folder, write("many.zip", zipped(files))):
        with pytest.raises(LabError, match=rf"{path.name}.* 3\b"):
            read(path)

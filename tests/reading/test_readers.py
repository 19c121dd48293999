"""Properties of every reader, and their limits."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import subprocess
import sys
import tarfile
import zipfile
from contextlib import suppress

import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tokenizer_lab import LabError, limits
from tokenizer_lab.kernels import compiling
from tokenizer_lab.reading import files, json_records, passages
from tokenizer_lab.reading.corpus_model import Notes
from tokenizer_lab.reading.extracting import Reading
from tokenizer_lab.reading.records import Source

AWKWARD = st.text('ab "\t\n,;|\\{}[]:é中🙂', max_size=12)
TEXTS = st.lists(
    (AWKWARD | st.text(max_size=12).filter(str.isprintable)).map("{}a".format),
    min_size=1,
    max_size=6,
)


def as_table(delimiter, **dialect):
    def write(records):
        text = io.StringIO()
        writer = csv.DictWriter(text, ["id", "text"], delimiter=delimiter, **dialect)
        writer.writeheader()
        writer.writerows(records)
        return text.getvalue().encode("utf-8-sig")

    return write


def as_columns(writer):
    def write(records):
        writer(pyarrow.Table.from_pylist(records), file := io.BytesIO())
        return file.getvalue()

    return write


def in_a_zip(name, data):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return "all.zip", file.getvalue()


def in_a_tar(name, data):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        entry = tarfile.TarInfo(name)
        entry.size = len(data)
        archive.addfile(entry, io.BytesIO(data))
    return "all.tgz", file.getvalue()


FORMATS = {
    "a.jsonl": lambda records: "\r\n".join(map(json.dumps, records)).encode(),
    "part_00": lambda records: "\n".join(map(json.dumps, records)).encode("utf-16"),
    "a.json": lambda records: json.dumps(records, indent=1, ensure_ascii=False).encode("utf-8-sig"),
    "wrapped.json": lambda records: json.dumps({"v": [], "rows": records, "n": 1}).encode(),
    "a.csv": as_table(","),
    "b.csv": as_table(";", quoting=csv.QUOTE_ALL),
    "a.tsv": as_table("\t"),
    "b.tsv": as_table("\t", quoting=csv.QUOTE_ALL),
    "a.parquet": as_columns(pyarrow.parquet.write_table),
    "a.arrow": as_columns(pyarrow.feather.write_feather),
}
WRAPPERS = [
    lambda name, data: (name, data),
    lambda name, data: (f"{name}.gz", gzip.compress(data, mtime=0)),
    lambda name, data: (f"{name}.xz", lzma.compress(data, preset=0)),
    lambda name, data: (f"{name}.bz2", bz2.compress(data, 1)),
    lambda name, data: (f"{name}.zst", files.zstd.compress(data)),
    in_a_zip,
    in_a_tar,
]


def packed(name, texts, wrap):
    return wrap(name, FORMATS[name]([{"id": n, "text": text} for n, text in enumerate(texts)]))


def read(name, data):
    members = files.members(files.in_memory(data), name, files.FolderProfile(), Notes())
    return [p.text.decode() for member in members for p in Reading().passages(member, Notes())]


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=80)
@given(TEXTS, st.sampled_from(WRAPPERS))
def test_any_records_read_back_as_the_same_text(name, texts, wrap):
    # A cell with a tab in each further line looks just like rows without quoting.
    assume(name != "a.tsv" or not any(re.search("\n.*\t", text) for text in texts))
    assert read(*packed(name, texts, wrap)) == [f"{text}\n" for text in texts]


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=120)
@given(TEXTS, st.sampled_from(WRAPPERS[:1] * 5 + WRAPPERS), st.data())
def test_damaged_bytes_give_an_error_or_text(name, texts, wrap, data):
    name, content = packed(name, texts, wrap)
    start = data.draw(st.integers(0, len(content)))
    lost = data.draw(st.sampled_from([None, 0, 1, 9, 9999]))
    stray = data.draw(st.binary(max_size=4))
    damaged = content[:start] + stray + content[start + (len(stray) if lost is None else lost) :]
    with suppress(LabError):
        assert all(text.strip() for text in read(name, damaged))


@pytest.mark.cold
@settings(max_examples=200)
@given(st.lists(AWKWARD | st.integers() | st.floats(0, 1e9), max_size=9), st.integers(1, 40))
def test_a_json_list_is_the_same_wherever_its_chunks_end(values, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "MB", size)
        read_back = list(
            json_records.read_json(Source("a.json", None, io.StringIO(json.dumps(values))))
        )
    assert read_back == [{"text": str(value)} for value in values]


@pytest.mark.cold
@settings(max_examples=500)
@given(st.text("a \t\n", max_size=30), st.integers(0, 9))
def test_the_last_resort_for_a_cut_is_before_a_word_or_a_line(text, target):
    data = text.encode().replace(b"\n", b"\n\n ") if target % 2 else text.replace("\n", "").encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(passages, "_CUTS", [re.compile(b"(?!)")] * 3)
        expected = re.compile(rb"\S(?= \S)|\n(?=[ \t]*\S)").search(data, target)
        assert passages._next_cut(data, 0, target) == (expected and expected.end())


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a"])
@pytest.mark.parametrize("depth", [limits.NESTING + 5, 40_000])
def test_deep_nesting_is_refused(name, depth):
    with pytest.raises(LabError, match=r" 200\b"):
        read(name, b'{"a":' * depth + b'"text"' + b"}" * depth)


@pytest.mark.parametrize(
    "line", ["train {loop}", "train --workspace {loop}", "train --out {loop}", "pin {loop}.json"]
)
def test_a_link_to_itself_is_a_clear_error(command, tmp_path, line):
    for name in ("loop", "loop.json"):
        (tmp_path / name).symlink_to(name)
    result = command(*line.format(loop=tmp_path / "loop").split())
    assert (result.code, "loop" in result.err, "to itself" in result.err) == (2, True, True)


def test_links_in_a_folder_that_lead_nowhere_are_skipped(write):
    folder, notes = write("text/a.txt", "text").parent, Notes()
    (folder / "loop").symlink_to("loop")
    (folder / "up").symlink_to(".")
    assert (files.walk(folder, notes), list(notes.skipped)) == (["a.txt"], ["loop", "up"])


@pytest.mark.cold
def test_a_full_disk_is_named_by_its_path(command, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    command("train", "--vocab-size", 300, "--save", "A")
    monkeypatch.setattr("os.fsync", full)
    for name in ("export", "report"):
        said = command(name, "A", "--out", tmp_path / name).err
        assert str(tmp_path / name) in said.split() and "No space left" in said


INTERRUPTED = """
import os, signal, sys, threading

class CtrlC:
    def find_spec(self, name, *_):
        if name == "%s":
            os.kill(os.getpid(), signal.SIGINT)
            threading.Event().wait()  # On another thread, it stands for a kernel that goes on.

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, CtrlC())
from tokenizer_lab.__main__ import main
main()
"""


@pytest.mark.cold
@pytest.mark.parametrize("loading", ["numpy", "numba"])
def test_ctrl_c_ends_the_command_quietly_at_its_start_and_in_its_work(loading):
    script = [sys.executable, "-c", INTERRUPTED % loading, "train"]
    done = subprocess.run(script, capture_output=True, text=True, timeout=100)
    assert (done.returncode, "Traceback" in done.stderr) == (130, False)


def test_a_kernel_runs_where_there_is_no_folder_to_keep_it_in():
    exec("def doubled(number): return 2 * number", names := {})  # It has no file either.
    assert compiling.kernel(names["doubled"])(21) == 42

"""Against a Hub of our own, on loopback, laid out as the real one is said to be."""

import gzip
import hashlib
import io
import json
import random
import re
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote

import pyarrow
import pyarrow.parquet
import pytest
from huggingface_hub import constants
from huggingface_hub.utils import _http
from support import change, free_port, id_of, lines

from tokenizer_lab import Lab, limits
from tokenizer_lab.downloading import dataset_file as hub_files
from tokenizer_lab.downloading import datasets, ntrex
from tokenizer_lab.reading.corpus_model import Notes
from tokenizer_lab.runtime import progress
from tokenizer_lab.workspace import changing, intake

FINEWEB = "/datasets/HuggingFaceFW/fineweb-2/resolve/main/data/{}/train/000_00000.parquet"
ENGLISH = "/datasets/HuggingFaceFW/fineweb/resolve/main/sample/10BT/000_00000.parquet"
CODE = "/datasets/codeparrot/github-code-clean/resolve/main/data/train-00000-of-00880.parquet"


def documents(language, count):
    words, choose = " ".join(lines(language)).split(), random.Random(0).choices
    return [" ".join(choose(words, k=60)) for _ in range(count)]


def parquet(texts, column="text", row_group_size=200):
    noise = [random.Random(number).randbytes(400).hex() for number in range(len(texts))]
    table, file = pyarrow.table({"url": noise, column: texts}), io.BytesIO()
    options = {"compression": None, "use_dictionary": False, "data_page_size": 50_000}
    pyarrow.parquet.write_table(table, file, row_group_size, write_batch_size=50, **options)
    return file.getvalue()


HINDI = documents("Hindi", 9000)
FILES = {
    FINEWEB.format("hin_Deva"): parquet(HINDI),
    FINEWEB.format("hat_Latn"): parquet(documents("Spanish", 50)),
    ENGLISH: parquet(documents("English", 900)),
    CODE: parquet([f"def f{n}():\n    return {n}\n" for n in range(900)], "code"),
    "/datasets/lab/notes/resolve/main/one group.parquet": parquet(HINDI, "body", 9000),
    "/datasets/lab/notes/resolve/v2/a.jsonl.gz": gzip.compress(
        "".join(json.dumps({"id": 1, "said": text}) + "\n" for text in HINDI).encode(), 0
    ),
    "/datasets/lab/notes/resolve/main/a.jsonl": "".join(
        json.dumps({"text": text}, ensure_ascii=False) + "\r\n" for text in HINDI
    ).encode("utf-8-sig"),
    "/datasets/lab/notes/resolve/main/two.jsonl": "".join(
        json.dumps({"asked": f"Question {n}?", "said": f"Answer {n} is yes."}) + "\n"
        for n in range(900)
    ).encode(),
    "/datasets/lab/notes/resolve/main/broken.parquet": b"PAR1 and no more",
    "/ntrex/DOCUMENT_IDS.tsv": "\n".join(f"d{n // 5}" for n in range(len(lines("Hindi")))).encode(),
    **{f"/ntrex/{name}": "\n".join(lines(name)).encode() for name in ("English", "Hindi")},
}


SIGN_IN = b"<!DOCTYPE html><p>Please sign in to use this network.</p>\n" * 50


class Hub(BaseHTTPRequestHandler):
    """It answers with each of the server's `faults` in turn, where None is the right answer."""

    def do_GET(self):
        server, path = self.server, unquote(self.path.partition("?")[0])
        fault = server.faults.pop(0) if server.faults and "ntrex" not in path else None
        status, headers, body = self.answer(path)
        if fault == "drop":
            return
        if isinstance(fault, int):
            status, headers, body = (
                fault,
                {"RateLimit": '"api";r=0;t=77'} if fault == 429 else {},
                b"",
            )
            headers |= {"X-Error-Code": "GatedRepo"} if fault == 403 else {}
        elif fault in ("sign-in", "whole"):
            status, body = 200, SIGN_IN if fault == "sign-in" else FILES[path]
        body = body[:-9] if fault == "short" else body
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:-1] if fault == "cut" else body)

    def answer(self, path):
        if path.startswith("/ntrex"):
            return 200, {}, FILES.get(path, b"")
        self.server.tokens.add(self.headers["Authorization"])
        if tree := re.fullmatch(r"/api(/datasets/.+?)/tree(/[^/]+)(.*)", path):
            root = f"{tree[1]}/resolve{tree[2]}"
            listed = [
                {"type": "file", "path": name[len(root) + 1 :], "size": len(content), "oid": "0"}
                for name, content in FILES.items()
                if name.rpartition("/")[0] == root + tree[3].rstrip("/")
            ]
            missing = {} if listed else {"X-Error-Code": "EntryNotFound"}
            return 200 if listed else 404, missing, json.dumps(listed).encode()
        if path.startswith("/api"):
            return 200, {}, b'{"id": "lab/notes"}'
        start, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        body = FILES[path][start : last + 1]
        self.server.sent += len(body)
        return 206, {"Content-Range": f"bytes {start}-{last}/{len(FILES[path])}"}, body

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    def digest(name):
        return hashlib.sha256(FILES[f"/ntrex/{name}"]).hexdigest()

    known = {
        name: replace(ntrex.find(name), path=name, sha256=digest(name.replace("Swahili", "Hindi")))
        for name in ("English", "Hindi", "Swahili")
    } | {"Ewe": ntrex.find("Ewe")}
    monkeypatch.setattr(ntrex, "languages", lambda: known)
    monkeypatch.setattr(ntrex, "DOCUMENT_IDS_SHA256", digest("DOCUMENT_IDS.tsv"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.faults, server.sent, server.tokens, server.waits = [], 0, set(), []
        server.clock = SimpleNamespace(sleep=server.waits.append, monotonic=time.monotonic)
        for module in (_http, hub_files):
            monkeypatch.setattr(module, "time", server.clock)
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setenv(ntrex.URL_VARIABLE, f"{address}/ntrex")
        monkeypatch.setenv("HF_TOKEN", "hf_ours")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def texts_of(corpus):
    return [json.loads(line)["text"][:-1] for line in corpus.path.read_bytes().splitlines()]


def test_fineweb_is_trained_on_and_ntrex_held_out(hub, command, workspace):
    said = command("fetch", "fineweb", "hi", "eng", "hat_Latn", "--megabytes", 0.25).err
    assert "Downloading Hindi" in said
    short = limits.readable_size(Lab().collection.surveys["hat_Latn"].text_bytes)
    assert re.search(f"hat_Latn.* {short}", said)
    assert hub.tokens == {"Bearer hf_ours"}
    hindi = workspace.settings().corpora["Hindi"]
    assert all(part in hindi.credit for part in ("ODC-By", "hin_Deva", "CC BY-SA"))
    assert 0 <= Lab().collection.train_bytes["Hindi"] - 2**18 < 2000
    assert hindi.full_bytes == pytest.approx(129_902_413_849, rel=0.005)  # As published.
    haitian = sum(len(text.encode()) for text in documents("Spanish", 50))
    assert workspace.settings().corpora["hat_Latn"].full_bytes == pytest.approx(haitian, rel=0.1)
    rows = command("train", "--format", "json").rows
    assert (list(rows), rows["hat_Latn"]["premium"]) == (["Hindi", "English", "hat_Latn"], None)
    assert rows["Hindi"]["bytes"] == len(FILES["/ntrex/Hindi"])
    assert rows["Hindi"]["premium"] == rows["Hindi"]["tokens"] / rows["English"]["tokens"]


@pytest.mark.parametrize(
    ("what", "quarters"),
    [
        (["fineweb", "Hindi"], 4),
        (["hf://datasets/lab/notes/a.jsonl"], 4),
        (["hf://datasets/lab/notes/one group.parquet", "--text-column", "body"], 1),
        (["https://huggingface.co/datasets/lab/notes/blob/v2/a.jsonl.gz"], 1),
    ],
)
def test_a_sample_is_spread_and_little_more_is_read(hub, command, workspace, what, quarters):
    assert command("fetch", *what, "--megabytes", 0.5).code == 0
    [corpus] = workspace.settings().corpora.values()
    rows = list(map({text: row for row, text in enumerate(HINDI)}.__getitem__, texts_of(corpus)))
    assert len(set(rows)) == len(rows)
    assert len({(row + 100) * 4 // len(HINDI) for row in rows}) == quarters
    assert 2**19 < hub.sent < 2**21 < len(FILES[FINEWEB.format("hin_Deva")]) / 6


@pytest.mark.parametrize("address", ["lab/notes/a.jsonl", FINEWEB.format("hin_Deva")[10:]])
def test_a_sample_larger_than_the_file_has_each_record_once(hub, address):
    source = datasets.at(f"hf://datasets/{address.replace('/resolve/main', '')}")
    datasets.download(source, 2**25, file := io.BytesIO(), Notes())
    texts = [json.loads(line)["text"][:-1] for line in file.getvalue().splitlines()]
    assert sorted(texts) == sorted(HINDI)


@pytest.mark.parametrize("fault", [503, 429, "drop", "cut"])
@pytest.mark.parametrize("request_number", [0, 1, 3])
def test_one_fault_loses_nothing(hub, fault, request_number):
    datasets.download(datasets.CODE, 9999, sound := io.BytesIO(), Notes())
    hub.faults += [None] * request_number + [fault]
    datasets.download(datasets.CODE, 9999, file := io.BytesIO(), Notes())
    assert (file.getvalue(), hub.faults) == (sound.getvalue(), [])
    assert [wait >= 77 for wait in hub.waits] == [fault == 429]


@pytest.mark.parametrize("request_number", [0, 3])
def test_cancel_answers_while_the_hub_is_waited_for(hub, request_number):
    hub.faults += [None] * request_number + [429]
    is_waiting = threading.Event()
    hub.clock.sleep = lambda _: (is_waiting.set(), threading.Event().wait())

    def listener(_):
        if is_waiting.is_set():
            raise progress.Cancelled

    start = time.monotonic()
    with progress.listening(listener), pytest.raises(progress.Cancelled):
        datasets.download(datasets.CODE, 9999, io.BytesIO(), Notes())
    assert time.monotonic() - start < 5


@pytest.mark.cold
def test_the_hubs_own_switches_are_obeyed(hub, command, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert ("HF_HUB_OFFLINE" in command("fetch", "code").err, hub.tokens) == (True, set())
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    assert (command("fetch", "code", "--megabytes", 0.01).code, hub.tokens) == (0, {None})


def test_bible_text_is_warned_of_before_it_is_fetched(hub, command):
    said = command("fetch", "fineweb", "Ewe", "Hindi").err
    assert re.search("89%.*Ewe.*Bible", said).start() < said.index("Downloading Ewe")
    assert said.count("89%") == 1


def test_a_fetch_takes_the_place_of_one_by_an_earlier_release(hub, command, workspace):
    command("fetch", "code", "--megabytes", 0.01)
    change(workspace, "Code", credit=f"The first text of {datasets.CODE.origin}")
    command("fetch", "code", "--megabytes", 0.01)
    assert list(workspace.settings().corpora) == ["Code"]


def test_a_fetch_takes_the_place_of_the_same_text_and_of_no_other(hub, command, workspace, write):
    command("add", write("Code.txt", "my own\n"))
    command("fetch", "ntrex", "Hindi")
    for megabytes in (0.01, 0.02):
        command("fetch", "fineweb", "Hindi", "--megabytes", megabytes)
        command("fetch", "code", "--megabytes", megabytes)
    before, said = workspace.text(), command("fetch", "ntrex", "Hindi").err
    assert (workspace.text(), "already" in said) == (before, True)
    corpora = workspace.settings().corpora
    assert list(corpora) == ["Code", "English", "Hindi", "Code (Hub)"]
    assert (corpora["Code (Hub)"].kind, Lab().collection.train_bytes["Hindi"] > 20_000) == (
        "code",
        True,
    )
    assert len(list(workspace.root.glob("corpora/*/*.jsonl"))) == 2


def test_without_ntrex_the_text_is_still_added(hub, command, workspace):
    away = f"http://127.0.0.1:{free_port()}"
    said = command("fetch", "fineweb", "Hindi", "--megabytes", 0.1, "--base-url", away).err
    assert (away in said, workspace.settings().corpora["Hindi"].held_out) == (True, None)


@pytest.mark.cold
@pytest.mark.parametrize(
    ("line", "faults", "message"),
    [
        ("fineweb Hindi Swahili", [], "swh_Latn/train/000_00000.parquet"),
        ("code", [429] * 9, "429.*HF_TOKEN"),
        ("code", [401] * 9, "HF_TOKEN"),
        ("code", [403], "terms.*HF_TOKEN"),
        ("code", [None, None, "whole"], r"\d bytes.* \d"),
        ("code", [None, None, "short"], r"\d bytes.* \d"),
        ("code", [None, None, *["cut"] * 9], "cut off"),
        ("code", [None, None, *[503] * 9], "503"),
        ("code", ["sign-in"], "proxy"),
        ("hf://datasets/lab/notes/two.jsonl", [None, None, "sign-in"], "proxy"),
        ("fineweb Hindu", [], '"Hindi"'),
        ("fineweb", [], "tokenizer-lab fetch fineweb "),
        ("code --megabytes nan", [], r"nan.* 0\.01"),
        ("hf://datasets/lab/notes", [], "OWNER/NAME/FILE"),
        ("hf://datasets/lab/notes/../../x", [], "OWNER/NAME/FILE"),
        ("hf://datasets/lab/notes/broken.parquet", [], "broken.parquet.*whole Parquet"),
    ],
)
def test_a_failure_is_named_and_leaves_nothing(hub, command, workspace, line, faults, message):
    hub.faults += faults
    result = command("fetch", "--megabytes", 0.5, *line.split())
    assert result.code == 2
    assert re.search(message, result.err.splitlines()[-1])
    assert {path.name for path in workspace.root.glob("*")} <= {"cache", "corpora"}
    assert list(workspace.root.glob("corpora/*")) == []


@pytest.mark.parametrize(
    ("name", "subset"),
    [
        *[("hi", "hin_Deva"), ("TH", "tha_Thai"), ("zh", "cmn_Hani"), ("zho", "cmn_Hani")],
        *[("sw", "swh_Latn"), ("no", "nob_Latn"), ("srp", "srp_Cyrl"), ("srp_Latn", "srp_Latn")],
        *[("Hmong", "mww_Latn"), ("hmn", "mww_Latn"), ("pt", "por_Latn")],
    ],
)
def test_a_language_is_found_by_any_of_its_codes(name, subset):
    assert (f"/{subset}/" in datasets.fineweb(name).file.path, ntrex.find(name).subset) == (
        True,
        subset,
    )


def test_fetching_again_keeps_all_that_the_user_gave(hub, command, workspace):
    command("fetch", "fineweb", "Hindi", "English", "--megabytes", 0.05)
    changing.detach(workspace, id_of(workspace, "Hindi"), "held_out")
    for role in ("held_out", "glossary"):
        changing.attach(
            workspace,
            id_of(workspace, "Hindi"),
            role,
            intake.Upload("own.txt", "फ़सल\nबारिश\n".encode()),
        )
    change(workspace, "Hindi", name="Mine", enabled=False, kind="domain")
    command("fetch", "ntrex", "Hindi")
    before = workspace.settings().corpora["Mine"]
    assert command("fetch", "fineweb", "Hindi", "--megabytes", 0.1).code == 0
    after = workspace.settings().corpora["Mine"]
    assert replace(after, path=before.path, credit=before.credit) == before
    assert (after.held_out.exists(), after.path.stat().st_size > 100_000) == (True, True)
    assert "NTREX" not in after.credit


def test_each_column_of_a_file_is_a_corpus_of_its_own(hub, command, workspace):
    for column in ("asked", "said", "asked"):
        command("fetch", "hf://datasets/lab/notes/two.jsonl", "--text-column", column)
    first, second = map(texts_of, workspace.settings().corpora.values())
    assert ("Question 1?" in "".join(first), "Answer 1 is yes." in "".join(second)) == (True, True)

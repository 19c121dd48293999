"""Against a Hub of our own, on loopback, laid out as the real one is said to be."""

import gzip
import hashlib
import io
import json
import random
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyarrow
import pyarrow.parquet
import pytest
from huggingface_hub import constants
from support import free_port, lines

from tokenizer_lab import Lab
from tokenizer_lab.reading import datasets, ntrex, remote
from tokenizer_lab.workspace import intake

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
    "/datasets/lab/notes/resolve/main/two.jsonl": "".join(
        json.dumps({"asked": f"Question {n}?", "said": f"Answer {n}."}) + "\n" for n in range(900)
    ).encode(),
    "/datasets/lab/notes/resolve/main/broken.parquet": b"PAR1 and no more",
    "/ntrex/DOCUMENT_IDS.tsv": "\n".join(f"d{n // 5}" for n in range(len(lines("Hindi")))).encode(),
    **{f"/ntrex/{name}": "\n".join(lines(name)).encode() for name in ("English", "Hindi")},
}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.path.replace("%20", " ")
        body, headers = FILES.get(path, b""), {}
        status = server.statuses.pop(0) if server.statuses else 206 if body else 404
        if path.startswith("/ntrex"):
            status = 200
        elif status in (206, "cut"):
            start, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            headers["Content-Range"] = f"bytes {start}-{last}/{len(body)}"
            body = body[start : last + 1]
            server.sent += len(body)
            server.tokens.add(self.headers["Authorization"])
        else:
            body, headers["Retry-After"] = b"", "0"
        self.send_response(206 if status == "cut" else status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:-1] if status == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    def digest(name):
        return hashlib.sha256(FILES[f"/ntrex/{name}"]).hexdigest()

    codes = {"English": "eng", "Hindi": "hin", "Swahili": "swa"}
    known = {
        n: ntrex.Language(n, c, n, digest(n.replace("Swahili", "Hindi"))) for n, c in codes.items()
    }
    monkeypatch.setattr(ntrex, "languages", lambda: known)
    monkeypatch.setattr(ntrex, "DOCUMENT_IDS_SHA256", digest("DOCUMENT_IDS.tsv"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.statuses, server.sent, server.tokens = [], 0, set()
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setenv(ntrex.URL_VARIABLE, f"{address}/ntrex")
        monkeypatch.setenv("HF_TOKEN", "hf_ours")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def texts_of(corpus):
    return [json.loads(line)["text"][:-1] for line in corpus.path.read_bytes().splitlines()]


def test_fineweb_is_trained_on_and_ntrex_held_out(hub, command, workspace):
    hub.statuses += [429, 206, 429, 429]
    said = command("fetch", "fineweb", "hindi", "eng", "hat_Latn", "--megabytes", 0.25).err
    assert "Downloading Hindi" in said
    assert "The file of hat_Latn holds only" in said
    assert (hub.statuses, hub.tokens) == ([], {"Bearer hf_ours"})
    hindi = workspace.settings().corpora["Hindi"]
    assert texts_of(hindi) == HINDI[: len(texts_of(hindi))]
    assert all(part in hindi.credit for part in ("ODC-By", "hin_Deva", "CC BY-SA"))
    assert 0 <= Lab().collection.train_bytes["Hindi"] - 2**18 < 2000
    rows = command("train", "--format", "json").rows
    assert (list(rows), rows["hat_Latn"]["premium"]) == (["Hindi", "English", "hat_Latn"], None)
    assert rows["Hindi"]["bytes"] == len(FILES["/ntrex/Hindi"])
    assert rows["Hindi"]["premium"] == rows["Hindi"]["tokens"] / rows["English"]["tokens"]


@pytest.mark.parametrize(
    "what",
    [
        ["fineweb", "Hindi"],
        ["hf://datasets/lab/notes/one group.parquet", "--text-column", "body"],
        ["https://huggingface.co/datasets/lab/notes/blob/v2/a.jsonl.gz"],
    ],
)
def test_little_more_is_read_than_was_asked_for(hub, command, workspace, what):
    assert command("fetch", *what, "--megabytes", 0.5).code == 0
    [corpus] = workspace.settings().corpora.values()
    assert texts_of(corpus) == HINDI[: len(texts_of(corpus))]
    assert 2**19 < hub.sent < 2**21 < len(FILES[FINEWEB.format("hin_Deva")]) / 6


def test_a_fetch_takes_the_place_of_the_same_text_and_of_no_other(hub, command, workspace, write):
    command("add", write("Code.txt", "my own\n"))
    command("fetch", "ntrex", "Hindi")
    for megabytes in (0.01, 0.02):
        command("fetch", "fineweb", "Hindi", "--megabytes", megabytes)
        command("fetch", "code", "--megabytes", megabytes)
    assert "has them already" in command("fetch", "ntrex", "Hindi").err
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
    assert ("Without NTREX" in said, workspace.settings().corpora["Hindi"].held_out) == (True, None)


@pytest.mark.parametrize(
    ("line", "statuses", "message"),
    [
        ("fineweb Hindi Swahili", [], "swh_Latn/train/000_00000.parquet could not be fetched"),
        ("fineweb Hindi", [429] * (len(remote.WAITS_SECONDS) + 1), "asked too often (429)"),
        ("fineweb Hindi", [401], "HF_TOKEN"),
        ("fineweb Hindi", [200], "does not send parts"),
        ("fineweb Hindi", [206, 206, 206, "cut"], "cut off"),
        ("fineweb Hindi", [206, 206, 206, 503], "error 503"),
        ("fineweb Hindu", [], 'Did you mean "Hindi"'),
        ("fineweb", [], "Name the languages"),
        ("code --megabytes nan", [], "Choose from 0.01"),
        ("hf://datasets/lab/notes", [], "OWNER/NAME/FILE"),
        ("hf://datasets/lab/notes/../../x", [], "OWNER/NAME/FILE"),
        ("hf://datasets/lab/notes/broken.parquet", [], "not a whole Parquet"),
    ],
)
def test_a_failure_is_named_and_leaves_nothing(hub, command, workspace, line, statuses, message):
    hub.statuses += statuses
    result = command("fetch", "--megabytes", 0.5, *line.split())
    assert (result.code, message in result.err) == (2, True), result.err
    assert {path.name for path in workspace.root.glob("*")} <= {"cache", "corpora"}
    assert list(workspace.root.glob("corpora/*")) == []


def test_every_listed_subset_is_a_language_of_ntrex():
    assert sorted(datasets.fineweb_languages().values()) == sorted(datasets._SUBSETS)
    assert "/cmn_Hani/" in datasets.fineweb("zho").file.path


def test_fetching_again_keeps_all_that_the_user_gave(hub, command, workspace):
    command("fetch", "fineweb", "Hindi", "English", "--megabytes", 0.05)
    intake.detach(workspace, "Hindi", "held_out")
    for role in ("held_out", "glossary"):
        intake.attach(workspace, "Hindi", role, intake.Upload("own.txt", "फ़सल\nबारिश\n".encode()))
    intake.change(workspace, "Hindi", name="Mine", enabled=False, kind="domain")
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
    assert ("Question 1?" in "".join(first), "Answer 1." in "".join(second)) == (True, True)

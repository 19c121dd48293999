import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import free_port, lines

from tokenizer_lab.downloading import ntrex

FILES = {f"NTREX-128/{name}": "\r\n".join(lines(name)).encode() for name in ("English", "Hindi")}
FILES["DOCUMENT_IDS.tsv"] = "\n".join(f"d{n // 5}" for n in range(len(lines("Hindi")))).encode()


@pytest.fixture
def mirror(monkeypatch):
    """A server on loopback, with the checksums set to match its files."""
    digests = {path: hashlib.sha256(content).hexdigest() for path, content in FILES.items()}
    known = {
        name: ntrex.Language(name, code, f"NTREX-128/{name}", digests[f"NTREX-128/{name}"])
        for name, code in (("English", "eng"), ("Hindi", "hin"))
    }
    monkeypatch.setattr(ntrex, "languages", lambda: known)
    monkeypatch.setattr(ntrex, "DOCUMENT_IDS_SHA256", digests["DOCUMENT_IDS.tsv"])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            _, fault, path = self.path.split("/", 2)
            body, is_hit = FILES[path], "Hindi" in path
            self.send_response(404 if fault == "missing" else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            faulty = {"cut": body[:500], "corrupt": body[::-1]}
            self.wfile.write(faulty.get(fault, body) if is_hit else body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_fetch_adds_a_parallel_set_with_its_documents_and_credit(mirror, command, workspace):
    result = command("fetch", "ntrex", "HIN", "--base-url", f"{mirror}/sound")
    assert "CC BY-SA 4.0" in result.err
    rows = command("train", "--format", "json").rows
    assert list(rows) == ["English", "Hindi"]
    assert rows["Hindi"]["premium"] == rows["Hindi"]["tokens"] / rows["English"]["tokens"]
    assert "already" in command("fetch", "hindi", "--base-url", f"{mirror}/missing").err


@pytest.mark.cold
@pytest.mark.parametrize(
    ("fault", "message"), [("cut", "cut off"), ("corrupt", "checksum"), ("missing", "(404)")]
)
def test_a_bad_download_is_reported_and_nothing_of_it_is_kept(
    mirror, command, workspace, fault, message
):
    result = command("fetch", "Hindi", "--base-url", f"{mirror}/{fault}")
    assert (result.code, message in result.err) == (2, True)
    assert not workspace.settings().corpora
    assert {path.name for path in workspace.root.rglob("ntrex/*")} <= {
        "eng.txt",
        "DOCUMENT_IDS.tsv",
    }
    assert command("fetch", "Hindi", "--base-url", f"{mirror}/sound").code == 0


def test_offline_gives_a_plain_message(command):
    away = f"http://127.0.0.1:{free_port()}"
    result = command("fetch", "ntrex", "--base-url", away)
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert away in result.err and "connection" in result.err


def test_the_catalogue_finds_languages_by_name_or_code(command):
    assert len(ntrex.languages()) == 129
    assert ntrex.find("chinese") == ntrex.find("zho") == ntrex.find("zho-CN")
    assert '"Telugu"' in command("fetch", "Telgu").err


def test_the_standard_library_needs_no_download(command, workspace):
    assert command("fetch", "stdlib").code == 0
    corpus = workspace.settings().corpora["Python code"]
    assert (corpus.kind, (corpus.path / "argparse.py").is_file()) == ("code", True)

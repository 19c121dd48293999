"""Against a Hub of our own, on loopback."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
from huggingface_hub import constants
from support import free_port, load_tokenizer

from tokenizer_lab import Lab, LabError, Recipe, limits
from tokenizer_lab.candidates.resolve import CURRENT_MODELS
from tokenizer_lab.tokenizer.loading.tokenizer_files import TokenizerFiles
from tokenizer_lab.workspace.saving import Saver

REFUSALS = {
    "gated": (403, "GatedRepo"),
    "busy": (429, ""),
    "broken": (503, ""),
    "typo": (404, "RepoNotFound"),
}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        self.server.asked.append(self.path)
        _, _, model, _, revision, file = self.path.split("/", 5)
        if model == "hangs":
            self.server.closing.wait(60)
            return b""
        revision = self.server.commits.get(revision, revision)
        commit = hashlib.sha1(revision.encode()).hexdigest()
        self.server.commits[commit] = revision
        body = self.server.files.get((revision, file), b"")
        status, code = REFUSALS.get(model, (200, "") if body else (404, "EntryNotFound"))
        code = "" if model == "mirrored" else code
        if revision == "nope":
            status, code = 404, "RevisionNotFound"
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("Content-Length", str(10**9 if model == "huge" else len(body)))
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


def point_at(monkeypatch, port):
    template = "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{port}")
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", constants.ENDPOINT + template)


@pytest.fixture
def hub(samples, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.closing, server.commits = [], threading.Event(), {}
        server.files = {
            ("main", "tokenizer.json"): samples.train(Recipe(vocab_size=300)).file,
            ("main", "tokenizer.model"): samples.train(Recipe(algorithm="sentencepiece-bpe")).file,
            ("main", "text/tokenizer.json"): samples.train(Recipe(vocab_size=400)).file,
            ("v2", "text/tokenizer.json"): samples.train(Recipe(vocab_size=500)).file,
        }
        point_at(monkeypatch, server.server_port)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.mark.parametrize(
    ("source", "size"),
    [
        ("lab/model", 300),
        ("https://huggingface.co/lab/model/", 300),
        ("lab/model/text", 400),
        ("lab/model@v2/text", 500),
        ("hf.co/lab/model/tree/v2/text", 500),
        ("https://huggingface.co/lab/model/resolve/main/tokenizer.model?download=true", 4000),
    ],
)
def test_an_id_or_an_address_names_a_revision_a_folder_or_a_file(hub, source, size):
    assert load_tokenizer(source).vocab_size == size
    hub.asked.clear()
    assert (load_tokenizer(source).vocab_size, hub.asked) == (size, [])


@pytest.mark.cold
def test_what_the_cache_holds_does_not_decide_which_file_is_scored(hub, monkeypatch):
    huggingface_hub.hf_hub_download("lab/model", "tokenizer.model")
    with monkeypatch.context() as offline, pytest.raises(LabError, match="connection"):
        point_at(offline, free_port())
        load_tokenizer("lab/model")
    assert load_tokenizer("lab/model").vocab_size == 300


@pytest.mark.cold
@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("lab/gated", "terms.*HF_TOKEN"),
        ("lab/busy", "429.*HF_TOKEN"),
        ("lab/broken", "503"),
        ("lab/typo", "spelling.*HF_TOKEN"),
        ("lab/model@nope", "revision"),
        ("lab/model/empty", "no tokenizer.json"),
        ("lab/huge", limits.readable_size(limits.TOKENIZER_BYTES)),
        ("lab/hangs", "connection"),
    ],
)
def test_each_failure_is_named(hub, monkeypatch, source, message):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.5 if "hangs" in source else 30)
    with pytest.raises(LabError, match=message):
        load_tokenizer(source)


@pytest.mark.parametrize("model", ["lab/model", "lab/mirrored"])
def test_conventions_are_taken_from_the_files_that_a_model_has(hub, model):
    hub.files["main", "chat_template.jinja"] = b"{{ messages }}"
    conventions = Lab().resolver.conventions(model)
    assert (conventions.roles["eos"], conventions.chat_templates) == (
        "</s>",
        {"default": "{{ messages }}"},
    )


def test_a_revision_is_resolved_once_and_headers_are_read_only_for_memory(hub):
    hub.files["main", "config.json"] = b'{"model_type": "gpt2", "n_embd": 8, "vocab_size": 300}'
    Lab().saver.add(Lab().resolver("lab/model"))
    assert {path for path in hub.asked if "/main/" in path} == {
        "/lab/model/resolve/main/tokenizer.json"
    }
    assert not any("safetensors" in path for path in hub.asked)
    assert Lab().resolver("lab/model").model.shape.width == 8
    assert any("safetensors" in path for path in hub.asked)


@pytest.mark.cold
def test_an_unusable_cache_is_named(hub, write, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(write("a file", "") / "hub"))
    with pytest.raises(LabError, match=r"a file.*HF_HOME"):
        load_tokenizer("lab/model")


def test_a_read_only_lab_uses_what_is_there_and_downloads_nothing(
    hub, write, monkeypatch, tmp_path
):
    write("workspace/lab.toml", 'version = 1\n[references.Theirs]\nmodel = "lab/model"\n')
    monkeypatch.setenv("TOKENIZER_LAB_READ_ONLY", "1")
    with pytest.raises(LabError, match=r"lab/model.*--read-only"):
        Lab().resolver("Theirs")
    assert (hub.asked, (tmp_path / "hub").exists()) == ([], False)
    TokenizerFiles.on_hub("lab/model")
    assert Lab().resolver("Theirs").size == 300


@pytest.mark.cold
def test_well_known_tokenizers_are_added_without_one_that_cannot_be_had(hub, monkeypatch):
    monkeypatch.setitem(REFUSALS, "Qwen3-0.6B", REFUSALS["gated"])
    monkeypatch.setattr(Saver, "add", lambda _, model: model.tokenizer and model.name)
    added, problems = Lab().saver.add_each(list(CURRENT_MODELS))
    assert (added, list(problems)) == (
        [name for name in CURRENT_MODELS if name != "Qwen 3"],
        ["Qwen 3"],
    )
    assert "/deepseek-ai/DeepSeek-V3/resolve/main/tokenizer.json" in hub.asked


def test_a_new_process_can_tell_whether_it_is_online():
    """It is asked before any other use of the Hub's library, when a stored model is opened."""
    code = "from tokenizer_lab.tokenizer.loading.model_hub import is_online; print(is_online())"
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    assert subprocess.check_output([sys.executable, "-c", code], env=offline).strip() == b"False"

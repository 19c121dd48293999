import json
import os
from unittest.mock import patch

import pytest
from hypothesis import settings

from tokenizer_lab import Lab, LabError, cli
from tokenizer_lab.tokenizer import model_folder
from tokenizer_lab.tokenizer.files import TokenizerFiles
from tokenizer_lab.workspace import store

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """No test touches the user's own workspace."""
    monkeypatch.setenv(store.VARIABLE, str(tmp_path / "workspace"))
    monkeypatch.setenv(store.READ_ONLY_VARIABLE, "")
    return store.Workspace.find()


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    return Lab(workspace=tmp_path_factory.mktemp("samples"))


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


class Result:
    def __init__(self, code, out, err):
        self.code, self.out, self.err = code, out, err

    @property
    def rows(self):
        assert self.code == 0, self.err
        return {row["corpus"]: row for row in json.loads(self.out)}


@pytest.fixture
def command(capsys):
    def command(*arguments):
        code = cli.run(list(map(str, arguments)))
        return Result(code, *capsys.readouterr())

    return command


@pytest.fixture(scope="session")
def download():
    def download(model_id):
        try:
            return TokenizerFiles.on_hub(model_id).tokenizer
        except LabError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(f"needs a download: {error}")

    return download


@pytest.fixture(autouse=True, scope="session")
def _each_folder_is_read_once():
    """`transformers` takes seconds to start, and many tests have the same model."""
    answers, ask = {}, model_folder._ask

    def remembering(files, label):
        key = frozenset(files.items())
        if key not in answers:
            answers[key] = ask(files, label)
        return answers[key]

    with patch.object(model_folder, "_ask", remembering):
        yield

import gc
import json
import os
import sys
import threading
import traceback
from unittest.mock import patch

import pytest
import streamlit as st
from dashboard.driver import Page
from hypothesis import settings
from support import PATIENCE_SECONDS

from tokenizer_lab import Lab, LabError, cli
from tokenizer_lab.runtime import child, progress
from tokenizer_lab.runtime.background import Job
from tokenizer_lab.tokenizer.loading import ask_transformers, model_folder
from tokenizer_lab.tokenizer.loading.tokenizer_files import TokenizerFiles
from tokenizer_lab.ui.explore import desk
from tokenizer_lab.ui.frame import server
from tokenizer_lab.workspace import store

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Looking for cycles among the imported libraries' objects would take a tenth of the run."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch, run_cache, request):
    """A new workspace for each test. It has the run's cache, unless the test is marked `cold`."""
    if not request.node.get_closest_marker("cold"):
        (tmp_path / "workspace").mkdir()
        (tmp_path / "workspace" / "cache").symlink_to(run_cache)
    monkeypatch.setenv(store.VARIABLE, str(tmp_path / "workspace"))
    monkeypatch.setenv(store.READ_ONLY_VARIABLE, "")
    return store.Workspace.find()


@pytest.fixture(scope="session")
def run_cache(tmp_path_factory, worker_id):
    """One cache for all workers and servers of a run. Its keys hold all that a result rests on."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "cache"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """A lab on the samples. Its cache is its own, so it can tell whether a page is right."""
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


@pytest.fixture
def open_page(monkeypatch):
    """Opens a link to the dashboard in a new tab, without a browser."""
    pages, started = [], Job(None, str)
    monkeypatch.setattr(server, "start_up", lambda: started)  # It would tune this process.
    monkeypatch.setattr(desk, "feed", lambda *_: None)  # Only JavaScript reads what it works out.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # Streamlit replaces it.

    def open_page(link=""):
        pages.append(Page(link))
        return pages[-1]

    yield open_page
    for page in pages:
        page.jobs.close()
    st.cache_resource.clear()
    st.cache_data.clear()


@pytest.fixture
def hold(monkeypatch):
    """Makes a function wait for the event that is returned, so a test can act while it works."""
    released = threading.Event()

    def hold(owner, name):
        def held(*arguments, **options):
            assert released.wait(PATIENCE_SECONDS)
            progress.stop_if_cancelled()
            return work(*arguments, **options)

        work = getattr(owner, name)
        monkeypatch.setattr(owner, name, held)
        return released

    yield hold
    released.set()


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
def _folders_are_read_in_this_process():
    """A new process takes seconds to import `transformers`. The browser's tests still start one."""

    def describe(*arguments):
        try:
            return child.Ending(json.dumps(ask_transformers.describe(*arguments)).encode(), "")
        except Exception:
            return child.Ending(None, traceback.format_exc())

    with patch.object(model_folder, "_describe_in_child", describe):
        yield

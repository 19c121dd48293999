import os
import shutil
from contextlib import ExitStack

import pytest

from browser.driver import Tab, find_chromium, launched, serving
from tokenizer_lab.workspace import store

# A tab closes before optimising its scripts would pay.
FLAGS = ("--disable-gpu", "--disable-software-rasterizer", "--js-flags=--no-opt")
# Drawn in software, a spinner takes more CPU than the work that it waits for.
NO_ANIMATION = """addEventListener('DOMContentLoaded', () => document.head.insertAdjacentHTML(
    'beforeend', '<style>* { animation: none !important; transition: none !important }</style>'
))"""


@pytest.fixture(scope="session")
def browser():
    """One context for all tabs, so that Streamlit's scripts are fetched and compiled once."""
    if not find_chromium() and not os.environ.get("CI"):
        pytest.skip("browser tests need Chromium: install it, or set CHROMIUM to its path")
    with launched(*FLAGS) as browser:
        context = browser.new_context()
        context.add_init_script(NO_ANIMATION)
        yield context


@pytest.fixture
def visit(browser, serve):
    """Opens tabs. At the end, none may have shown a traceback or called another host.

    It asks for `serve` so that the servers outlive the tabs, which report a lost connection.
    """
    tabs = []

    def visit(server, path="", **options):
        tabs.append(Tab(browser, server.url, **options))
        return tabs[-1].go(path)

    yield visit
    for tab in tabs:
        tab.page.close()
    assert [problem for tab in tabs for problem in tab.problems] == []


@pytest.fixture(scope="session")
def served_folder(tmp_path_factory, run_cache):
    folder = tmp_path_factory.mktemp("served")
    (folder / "cache").symlink_to(run_cache)
    return folder


@pytest.fixture(autouse=True)
def workspace(workspace, served_folder, monkeypatch):
    """Emptied for each test, but for its cache."""
    for name in ("lab.toml", "last_recipe.json"):
        (served_folder / name).unlink(missing_ok=True)
    for folder in ("corpora", "history", "probes", "tokenizers"):
        shutil.rmtree(served_folder / folder, ignore_errors=True)
    monkeypatch.setenv(store.VARIABLE, str(served_folder))
    return store.Workspace.find()


@pytest.fixture(scope="session")
def server(served_folder, browser):
    with serving(served_folder) as server:
        yield server


@pytest.fixture
def serve(browser):
    """Starts a server that the test has to itself."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(serving(*arguments, **options))

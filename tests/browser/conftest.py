import os
from contextlib import ExitStack

import pytest

from browser.driver import Tab, find_chromium, launched, serving


@pytest.fixture(scope="session")
def browser():
    if not find_chromium() and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH, and CHROMIUM does not name it")
    with launched() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens tabs. At the end, none may have shown a traceback or called another host."""
    tabs = []

    def visit(server, path="", **options):
        tabs.append(Tab(browser, server.url, **options))
        return tabs[-1].go(path)

    yield visit
    for tab in tabs:
        tab.page.context.close()
    assert [problem for tab in tabs for problem in tab.problems] == []


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory, browser):
    """On the samples, for tests that save nothing."""
    with serving(tmp_path_factory.mktemp("workspace")) as server:
        yield server


@pytest.fixture
def serve(workspace, browser):
    with ExitStack() as stack:
        yield lambda *options: stack.enter_context(serving(workspace.root, *options))

"""Nothing that the user gave is lost, and what is downloaded is what the page shows."""

import json
import re
import select
import socket
import socketserver
import threading
import zipfile
from contextlib import contextmanager, suppress
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from support import PARALLEL, PATIENCE_SECONDS

from tokenizer_lab.tokenizer import Caution, Concern
from tokenizer_lab.views.common.caution_words import caution_sentences

pytestmark = pytest.mark.xdist_group("working")


def test_a_download_holds_what_was_still_being_typed(server, visit):
    tab = visit(server, "candidates?size=500").click_text("More options")

    def exported(label, text):
        tab.page.get_by_role("textbox", name=label).fill(text)
        with zipfile.ZipFile(tab.download("Export the tokenizer")) as export:
            return json.loads(export.read("tokenizer/manifest.json"))["recipe"]

    for terms in (["insulin"], ["metformin", "type 2"]):
        assert exported("keep whole", "\n".join(terms))["keep_whole"] == terms
    assert exported("Special tokens", "<go>")["special_tokens"] == ["<go>"]
    downloads = []
    tab.page.on("download", lambda file: downloads.append(file))
    tab.page.get_by_role("textbox", name="Special tokens").fill("<a> <a>")
    tab.page.get_by_role("button", name="Export the tokenizer").click()
    tab.shows("listed twice").fill("Special tokens", "<a>")
    assert downloads == []
    [cut] = caution_sentences([Caution(Concern.TERMS_CUT, terms=["type 2"])])
    expect(tab.page.locator(".stSidebar")).to_contain_text(cut)


@pytest.mark.parametrize(
    ("path", "button"),
    [("candidates?size=500", "Export the tokenizer"), ("?present=1", "Download")],
)
def test_a_file_waits_for_a_browser_that_is_slow_to_fetch_it(server, visit, path, button):
    tab = visit(server, path)
    with tab.page.expect_download() as started:
        tab.page.get_by_role("button", name=button).first.click()
    for _ in range(3):  # Streamlit deletes a file after two drawings that don't offer it.
        tab.settle().page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    again = tab.settle().page.request.get(started.value.url)
    assert (again.status, again.body()) == (200, started.value.path().read_bytes())


def test_a_slip_loses_no_share_and_a_removal_no_upload(server, visit, workspace, write):
    tab = visit(server).shows("model-written").shows("sentence of Swahili")
    before = tab.shares()
    tab.fill("Hindi, percent", "300", "Enter").page.keyboard.press("Tab")
    assert (tab.settle().shares(), "weight" in tab.page.url) == (before, False)
    expect(tab.page.get_by_role("button", name="Undo")).to_have_count(0)

    tab.upload(write("empty.txt", ""), PARALLEL / "Thai.txt", PARALLEL / "Hindi.txt")
    tab.click("Add, and replace the samples")
    errors = tab.page.get_by_test_id("stAlertContentError")
    expect(errors).to_contain_text(re.compile(r"empty\.txt.*no text"))
    expect(tab.main).not_to_contain_text(re.compile("Swahili|model-written"))
    assert tab.shares() == {"Thai": 50, "Hindi": 50}
    tab.fill("Thai, percent", "60", "Enter").navigate("Corpora")
    expect(errors).to_have_count(0)
    tab.page.locator(".stDataFrame").hover()
    expect(tab.page.get_by_label("Search", exact=True)).to_be_visible()
    expect(tab.page.get_by_label("Download as CSV")).to_be_hidden()  # It could hold formulas.
    tab.click("Remove…").click("Remove the corpus").click("Undo removing")
    assert all(corpus.path.exists() for corpus in workspace.settings().corpora.values())
    assert tab.navigate("Mix and size").shares() == {"Thai": 60, "Hindi": 40}


@contextmanager
def proxy(server):
    """Forwards to the server, and rewrites Host as nginx does by default."""
    behind = urlsplit(server.url)

    class Forwarding(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection(("localhost", behind.port)) as lab:
                other = {self.request: lab, lab: self.request}
                while ready := select.select(list(other), [], [], PATIENCE_SECONDS)[0]:
                    if not (data := ready[0].recv(2**16)):
                        break
                    asked, passed = f"Host: {front}".encode(), f"Host: {behind.netloc}".encode()
                    other[ready[0]].sendall(data.replace(asked, passed))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forwarding) as running:
        running.daemon_threads, front = True, f"lab.localhost:{running.server_address[1]}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield replace(server, url=f"http://{front}/tools/lab")
        running.shutdown()


def test_it_works_behind_a_proxy_with_a_base_path_and_a_token(serve, visit, workspace, monkeypatch):
    monkeypatch.setenv("TOKENIZER_LAB_TOKEN", "secret")
    server = serve(workspace.root, "--allow-host", "lab.localhost", "--base-path", "tools/lab/")
    with proxy(server) as front:
        tab = visit(front, "corpora?size=300&token=secret").upload(PARALLEL / "Thai.txt")
        tab.click("Add, and replace the samples").navigate("Save and export")
        assert zipfile.is_zipfile(tab.download("Export the tokenizer"))
        assert tab.page.url == f"{front.url}/candidates?size=300&mix=equal"
        tab.page.close()


def test_a_tab_catches_up_with_the_workspace_when_the_user_returns(server, visit, workspace):
    tab = visit(server, "candidates?size=500")
    workspace.update(lambda now: replace(now, mix_total="7 GB"))
    tab.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(tab.page.get_by_role("textbox", name="Total text")).to_have_value("7 GB")

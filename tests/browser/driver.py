"""Drives the real server in Chromium. The benchmarks use it too."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

PATIENCE_SECONDS, POLL_MS = 120, 100
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
# A widget may hold its value back for a moment, so a page with a short timer has more to do.
NOTE_TIMERS = """{
    const [start, stop] = [setTimeout, clearTimeout], due = (window.shortTimers = new Set());
    window.setTimeout = (work, delay = 0, ...rest) => {
        const id = start(() => (due.delete(id), work(...rest)), delay);
        return delay <= 300 && due.add(id), id;
    };
    window.clearTimeout = (id) => (due.delete(id), stop(id));
}"""
IS_IDLE = """() => [...shortTimers].every((id) => id === window.deskFeed?.timer)
    && document.querySelector('[data-test-script-state=notRunning]')
    && document.querySelector('.stMainBlockContainer .stElementContainer:not(:has(.stHtml:empty))')
    && !document.querySelector('.stProgress, [data-testid*=Skeleton], [data-stale=true],' +
        '[data-testid=stFileChipIconSpinner], .desk[aria-busy=true], .typing[aria-busy=true]')"""
IS_IDLE_ONCE_DRAWN = f"""() => new Promise((answer) => requestAnimationFrame(
    () => requestIdleCallback(() => answer(!!({IS_IDLE})()), {{ timeout: 2000 }})
))"""
expect.set_options(timeout=1000 * PATIENCE_SECONDS / 2)


def find_chromium():
    """The headless shell comes first, since it draws no window around each tab."""
    paths = map(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser"))
    return os.environ.get("CHROMIUM") or next(filter(None, paths), None)


@contextmanager
def launched(*flags):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=[*QUIET, *flags])


@dataclass
class Server:
    url: str
    process: subprocess.Popen
    log: Path

    def output(self):
        return self.log.read_text("utf-8", "replace")

    def stop(self):
        self.process.kill()
        self.process.wait(PATIENCE_SECONDS)

    def answers(self):
        address = "localhost", urlsplit(self.url).port
        with suppress(OSError), socket.create_connection(address, PATIENCE_SECONDS) as trial:
            trial.sendall(b"GET / HTTP/1.0\r\n\r\n")
            return bool(trial.recv(1))  # Else it was only checking that the port is free.
        return False


@contextmanager
def serving(workspace, *options, command=(sys.executable, "-m", "tokenizer_lab", "--port")):
    """`command` takes the port as its next argument."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"STREAMLIT_SERVER_HEADLESS": "true", "TOKENIZER_LAB_WORKSPACE": str(workspace)}
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        process = subprocess.Popen(
            [*command, str(port), *options],
            env=os.environ | settings,
            cwd=folder,
            stdout=log,
            stderr=log,
        )
        server = Server(f"http://localhost:{port}", process, Path(log.name))
        deadline = time.monotonic() + PATIENCE_SECONDS
        try:
            while not server.answers():
                assert process.poll() is None and time.monotonic() < deadline, server.output()
                time.sleep(POLL_MS / 1000)
            yield server
        finally:
            server.stop()
        assert "Traceback" not in server.output(), server.output()


class Runs:
    """Follows a tab's WebSocket, to tell whether the server still owes it a drawing of the page."""

    def __init__(self):
        self.is_due = self._has_begun = False

    def follow(self, socket):
        socket.on("framesent", self._sent)
        socket.on("framereceived", self._received)

    def _sent(self, frame):
        asked = BackMsg.FromString(frame)
        if asked.HasField("rerun_script") and not asked.rerun_script.fragment_id:
            self.is_due, self._has_begun = True, False

    def _received(self, frame):
        told = ForwardMsg.FromString(frame)
        if told.HasField("new_session"):
            self._has_begun = True
        elif told.HasField("script_finished") and self._has_begun:
            self.is_due &= told.script_finished != ForwardMsg.FINISHED_SUCCESSFULLY


class Tab:
    def __init__(self, browser, url, width=1440, height=1000, color_scheme="light"):
        self.url, self.problems, self._runs = url, [], Runs()
        self.page = browser.new_page()
        self.page.add_init_script(NOTE_TIMERS)
        self.page.on("websocket", self._runs.follow)
        self.page.set_viewport_size({"width": width, "height": height})
        self.page.emulate_media(color_scheme=color_scheme)
        self.page.set_default_timeout(1000 * PATIENCE_SECONDS / 2)
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("console", self._check_console)
        self.page.on("request", self._check_request)
        self.main = self.page.locator(".stMain")

    def go(self, path):
        self.page.goto(f"{self.url}/{path}")
        return self.settle()

    def settle(self):
        """Waits until the page has sent all, has its answer, and shows no work under way."""
        deadline, runs = time.monotonic() + PATIENCE_SECONDS, self._runs
        # Asked again at the end, since the page may send a rerun while it is being checked.
        while runs.is_due or not self.page.evaluate(IS_IDLE_ONCE_DRAWN) or runs.is_due:
            assert time.monotonic() < deadline, "The page is still working"
            self.page.wait_for_function(IS_IDLE, polling=POLL_MS, timeout=1000 * PATIENCE_SECONDS)
            if runs.is_due:
                self.page.wait_for_timeout(POLL_MS)
        self.problems += self.page.locator(".stException").all_inner_texts()
        return self

    def navigate(self, title):
        self.page.locator(".st-key-path").get_by_role("link", name=title).click()
        return self.settle()

    def click(self, name, role="button"):
        starting = re.compile(rf"(^|\s){re.escape(name)}")
        self.page.get_by_role(role, name=starting).locator("visible=true").first.click()
        return self.settle()

    def click_text(self, text):
        self.page.get_by_text(text, exact=True).locator("visible=true").first.click()
        return self.settle()

    def fill(self, label, text, key="Tab"):
        field = self.page.get_by_label(label, exact=True).and_(self.page.locator("input, textarea"))
        field.fill(text)
        field.press(key)
        return self.settle()

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label)
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        return self.settle()

    def upload(self, *paths, index=0):
        with self.page.expect_response(re.compile("/upload_file/")):
            self.page.locator("input[type=file]").nth(index).set_input_files(paths)
        return self.settle()

    def grab(self, label):
        """Presses a slider's thumb, on the desk or off it."""
        named = re.compile(rf"(^|\s){re.escape(label)}($|\s)", re.I)
        slider = self.page.get_by_role("slider", name=named)
        if slider.evaluate("input => !!input.closest('.desk')"):
            slider.scroll_into_view_if_needed()
            self._track = slider.bounding_box()
            part = slider.evaluate("input => input.value / input.max")
        else:
            slider = self.page.locator(".stSlider", has_text=label)
            thumb = slider.locator("div:has(> div > input)").bounding_box()
            self._track = slider.bounding_box() | {"y": thumb["y"], "height": thumb["height"]}
            part = (thumb["x"] + thumb["width"] / 2 - self._track["x"] - 7) / (
                self._track["width"] - 14
            )
        self.move_to(part, steps=1).page.mouse.down()
        return self

    def move_to(self, fraction, steps=2):
        """Along the slider last grabbed."""
        x, y, width, height = (self._track[side] for side in ("x", "y", "width", "height"))
        self.page.mouse.move(x + 7 + fraction * (width - 14), y + height / 2, steps=steps)
        return self

    def drag(self, label, fraction):
        """Releases a slider at a fraction of its track, and does not wait."""
        self.grab(label).move_to(fraction).page.mouse.up()
        return self

    def wait_for_frames(self, slider, count):
        """Until the desk has that many positions of a slider, by its id, and nothing is due."""
        self.page.wait_for_function(
            "([id, count]) => !window.deskFeed?.isBusy"
            " && Object.keys(window.deskFeed?.frames[id] ?? {}).length >= count",
            arg=[slider, count],
            polling=POLL_MS,
        )
        return self

    def wait_for_frame(self, slider, position):
        arrived = "([id, position]) => window.deskFeed?.frames[id]?.[position]"
        self.page.wait_for_function(arrived, arg=[slider, position], polling=POLL_MS)
        return self

    def download(self, name, index=0):
        with self.page.expect_download(timeout=1000 * PATIENCE_SECONDS) as started:
            self.page.get_by_role("button", name=name).nth(index).click()
        self.downloaded = started.value.suggested_filename
        return started.value.path()

    def changes(self):
        """The desk's bars, by corpus."""
        return self._strips("output[data-value]:not([data-value=''])", "dataset.value")

    def shares(self):
        return self._strips(".strips input[type=number]", "value")

    def _strips(self, selector, value):
        pairs = self.page.locator(f".desk {selector}").evaluate_all(
            f"all => all.map(e => [e.closest('.strip').firstElementChild.textContent, +e.{value}])"
        )
        return dict(pairs)

    def shows(self, text):
        expect(self.main).to_contain_text(text)
        return self

    def _check_console(self, message):
        # On a deep link, Streamlit's client first asks whether the app is mounted under that path.
        is_streamlits_probe = "/_stcore/" in message.location["url"]
        if message.type == "error" and not is_streamlits_probe:
            self.problems.append(message.text)

    def _check_request(self, request):
        if not request.url.removeprefix("blob:").startswith((self.url, "data:")):
            self.problems.append(f"Called {request.url}")

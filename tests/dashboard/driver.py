"""Drives the dashboard in this process, at a fraction of a browser's cost. No JavaScript runs."""

import html
import json
import re
import time
from contextlib import contextmanager
from unittest.mock import patch
from urllib.parse import parse_qs, urlencode

import streamlit as st
from streamlit.testing.v1 import AppTest
from support import PATIENCE_SECONDS

from tokenizer_lab.reading.ready_corpora import DASHBOARD
from tokenizer_lab.runtime.background import TabJobs
from tokenizer_lab.ui.frame.navigation import HOME
from tokenizer_lab.ui.state import jobs

CHOICES = ("selectbox", "multiselect")
FIELDS = ("text_input", "text_area", "number_input", "slider")


def plain(marked):
    """What a reader sees of Markdown or HTML."""
    text = re.sub(r"(?s)<style>.*?</style>|(?<!\\)<[^<>]*>|\*\*|\u2060", "", marked)
    text = re.sub(r":[a-z-]+\[(.*?)(?<!\\)\]", r"\1", text)  # Badges and colours.
    return " ".join(html.unescape(re.sub(r"\\(\W|_)", r"\1", text)).split())


def label_of(node):
    return plain(getattr(node, "label", ""))


class Page:
    """One tab. Each action returns when the page has no more work under way."""

    def __init__(self, link):
        self.app = AppTest.from_file(DASHBOARD / "app.py", default_timeout=PATIENCE_SECONDS)
        self.jobs, self.files, self._waits = TabJobs(), {}, True
        self._downloaded = set()
        self._open(*link.partition("?")[::2])

    @property
    def url(self):
        return f"{self._name}?{urlencode(self.app.query_params, doseq=True)}"

    @property
    def text(self):
        """What the page says beside the sidebar, in its tables and popovers too."""
        main, parts = self.app.main, ("body", "label", "text", "code_text")
        said = [getattr(node.proto, part, "") for node in main for part in parts]
        said += [node.proto.popover.label for node in main.get("popover")]
        tables = [table.value.to_csv() for table in main.dataframe]
        return "\n".join([*(plain(each) for each in said if isinstance(each, str)), *tables])

    @property
    def errors(self):
        return "\n".join(plain(error.value) for error in self.app.error)

    @property
    def charts(self):
        return "".join(chart.proto.spec for chart in self.app.get("plotly_chart"))

    @property
    def desk(self):
        """What `desk.js` is given."""
        return json.loads(self.app.get("bidi_component")[0].proto.json)

    def changes(self):
        return {name: value for name, value, *_ in self.desk["frame"]["bars"]}

    def grid(self):
        """The first grid's headings, and the names of its rows."""
        grid = next(each.value for each in self.app.main.html if 'class="grid' in each.value)
        cell = re.compile(r"<t[hd]\b[^>]*>(?:<(?!/t[hd])[^>]*>)*([^<]*)")
        top, *rows = map(cell.findall, grid.split("<tr")[1:])
        return top[1:], [row[0] for row in rows]

    def shows(self, text):
        assert text in self.text, self.text
        return self

    def find(self, label, *kinds):
        """The first element of these kinds whose label has words that start so."""
        starting = re.compile(rf"(^|\W){re.escape(label)}")
        nodes = [node for kind in kinds for node in self.app.get(kind)]
        labelled = [node for node in nodes if starting.search(label_of(node))]
        assert labelled, f"{label} is not among {[*map(label_of, nodes)]}\n{self.text}"
        return min(labelled, key=lambda node: label_of(node) != label)

    def click(self, label):
        return self._set(self.find(label, "button"), True)

    def toggle(self, label):
        box = self.find(label, "checkbox", "toggle")
        return self._set(box, not box.value)

    def fill(self, label, value):
        return self._set(self.find(label, *FIELDS), value)

    def choose(self, label, value):
        return self._set(self.find(label, *CHOICES, "button_group", "radio"), value)

    def upload(self, *paths, to=""):
        files = [(path.name, path.read_bytes(), "application/octet-stream") for path in paths]
        place = self.find(to, "file_uploader")
        return self._set(place, files if place.accept_multiple_files else files[0])

    def expand(self, label):
        self.app.session_state[self.find(label, "expander").key] = True
        return self.settle()

    def tab(self, label):
        [tabs] = [
            node
            for node in self.app.main
            if node.type == "tab_container" and label in map(label_of, node.tabs)
        ]
        self.app.session_state[tabs.key] = label
        return self.settle()

    def follow(self, label):
        link = self.find(label, "page_link").proto
        return self._open(link.page, link.query_string)

    def download(self, label):
        """The name and the content of the file that the button gives."""
        self.files.clear()
        return self.click(label).files.popitem()

    @contextmanager
    def not_waiting(self):
        """Actions return while work is under way."""
        self._waits = False
        yield
        self._waits = True

    def settle(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (under_way := self._draw()) and self._waits:
            for job in under_way:
                job.thread.join(deadline - time.monotonic())
            assert time.monotonic() < deadline, "The page is still working"
        return self

    def _draw(self):
        """Draws the page once, and returns the jobs whose progress it shows."""
        with (
            patch.object(jobs, "of_tab", lambda: self.jobs),
            patch.object(jobs, "_progress", wraps=jobs._progress) as progress,
            patch.object(st, "download_button", wraps=st.download_button) as offer,
        ):
            self.app.run()
        assert [each.value for each in self.app.exception] == []
        for call in offer.call_args_list:
            if call.kwargs["key"] not in self._downloaded:  # A browser clicks each button once.
                self._downloaded.add(call.kwargs["key"])
                name, content = call.args[:2]
                self.files[name] = content
        return [call.args[1] for call in progress.call_args_list]

    def _open(self, name, query):
        self._name = name
        self.app.switch_page(f"pages/{name or HOME}.py")
        self.app.query_params = parse_qs(query, keep_blank_values=True)
        return self.settle()

    def _set(self, widget, value):
        assert not widget.disabled, widget.label
        widget.set_value(value)
        is_unsent = widget.proto.form_id and widget.type != "button"
        return self if is_unsent else self.settle()

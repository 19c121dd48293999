import re
import shlex
import shutil

import pytest
from support import SAMPLES

import tokenizer_lab
from tokenizer_lab import limits
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.gate_table import GATES
from tokenizer_lab.workspace.settings import parse

ROOT = SAMPLES.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def text(name):
    return (ROOT / name).read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, command, tmp_path, monkeypatch):
    shutil.copytree(SAMPLES, tmp_path / SAMPLES.name)
    monkeypatch.chdir(tmp_path)
    content, names = page.read_text("utf-8"), {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", content, re.DOTALL):
        if language == "python":
            exec(code, names)
        elif language == "toml":
            assert parse(code, tmp_path).budget == Budget()
        for line in re.findall(r"^tokenizer-lab (.*)", code, re.MULTILINE):
            result = command(*shlex.split(line), *["--help"] * (language == "console"))
            assert result.code == 0, result.err
    for target in re.findall(r"\]\(([^)#:]+)[)#]", content):
        assert (page.parent / target).exists()


def is_named(name, text):
    """As a whole: "1 GB" is not in "11 GB", nor "250" in "250,000", nor `Lab` in `LabError`."""
    return bool(re.search(rf"(?<![\w,.]){re.escape(name)}(?!\w|[,.]\d)", text))


def test_the_docs_name_every_metric_and_export():
    described = text("docs/metrics.md") + text("docs/workspace.md")
    assert [name for name in GATES if f"`{name}`" not in described] == []
    listed = re.findall(r"^\| `(\w+)", text("docs/python.md"), re.MULTILINE)
    assert [name for name in tokenizer_lab.__all__ if name not in listed] == []


def test_the_stated_limits_are_the_real_ones():
    stated = text("docs/inputs.md")
    for name, value in vars(limits).items():
        if name.isupper() and name not in ("MB", "GB") and not name.startswith("_"):
            figure = limits.readable_size(value) if name.endswith("BYTES") else f"{value:,}"
            assert is_named(figure, stated), name
    upload_limit = f"maxUploadSize = {limits.UPLOAD_BYTES // limits.MB}"
    assert is_named(upload_limit, text(".streamlit/config.toml"))

"""From `make run` in a new clone to the first chart, against installing the same with pip."""

import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.sets import Sets, against, note
from tests.browser.driver import Tab, launched, serving

ROOT = Path(__file__).parent.parent
WITH_PIP = "python3 -m venv .venv && .venv/bin/pip install -q -e ."
WITH_MAKE = "make -s .venv/installed"


def seconds(sets: Sets, browser, script: str) -> float:
    """Neither installer may use what it downloaded before."""
    folder = Path(tempfile.mkdtemp(dir=sets.scratch))
    subprocess.run(["git", "clone", "--quiet", ROOT, folder / "clone"], check=True)
    cold = f"PIP_NO_CACHE_DIR=1 UV_CACHE_DIR={folder / 'uv'}"
    steps = f"cd {folder / 'clone'} && {script} && exec .venv/bin/tokenizer-lab --port $0"
    command = ["sh", "-c", f"export {cold}; {steps}"]
    began = time.monotonic()
    with serving(folder / "workspace", command=command) as server:
        tab = Tab(browser, server.url)
        tab.page.goto(server.url)
        tab.page.locator(".desk.exact .bar.worse").first.wait_for(timeout=120_000)
        took = time.monotonic() - began
        tab.page.close()
    return took


def main(sets: Sets) -> None:
    with launched() as browser:
        with_pip, ours = (seconds(sets, browser, script) for script in (WITH_PIP, WITH_MAKE))
    note("to the first chart, with pip", with_pip, "s", ".0f")
    against(
        f"with make run ({ours:.0f} s)", ours / with_pip, "≤ 0.4×", ours <= 0.4 * with_pip, ".2f"
    )

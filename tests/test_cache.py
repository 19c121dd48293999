import re
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

from tokenizer_lab.corpus.text import Text
from tokenizer_lab.runtime import cache
from tokenizer_lab.runtime.cache import Cache
from tokenizer_lab.runtime.versions import all_versions

pytestmark = pytest.mark.cold


def test_a_result_survives_a_restart(tmp_path):
    Cache(tmp_path).put(("k", 1), {"é": (Text.apart([b"ab", b"c"]), None, np.eye(2))})
    text, nothing, matrix = Cache(tmp_path).find(("k", 1))["é"]
    assert (text.passages(), nothing, matrix.tolist()) == (["ab", "c"], None, [[1, 0], [0, 1]])
    assert Cache(tmp_path).find(("k", 2)) is None


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-40], lambda data: data.replace(b"right", b"wrong")],
)
def test_a_damaged_entry_is_computed_again(tmp_path, damage):
    Cache(tmp_path).put(("k",), b"right")
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert Cache(tmp_path).get(("k",), lambda: b"again") == b"again"


def test_disk_and_memory_stay_within_their_bounds(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MEMORY_BYTES", 250_000)
    on_disk, in_memory = Cache(tmp_path, disk_bytes=500_000), Cache()
    for number in range(20):
        on_disk.put(("k", number), bytes(100_000))
        in_memory.put(("k", number), bytes(100_000))
    assert 300_000 < sum(entry.stat().st_size for entry in tmp_path.iterdir()) <= 500_000
    assert [number for number in range(20) if in_memory.has(("k", number))] == [18, 19]


def test_threads_that_ask_at_once_share_one_computation():
    shared, calls, together = Cache(), [], threading.Barrier(4)

    def compute():
        calls.append(np.sort(np.random.default_rng(0).random(500_000)))
        return "result"

    def ask(_):
        together.wait(60)
        return shared.get(("k",), compute)

    with ThreadPoolExecutor(4) as pool:
        assert (list(pool.map(ask, range(4))), len(calls)) == (["result"] * 4, 1)


def test_the_key_has_every_library_that_the_computing_code_imports():
    """The code is searched, with the scripts for child processes, so a new import fails this."""
    package = Path(cache.__file__).parents[1]
    computing = [
        p
        for p in package.rglob("*.py")
        if p.relative_to(package).parts[0] not in ("ui", "views", "cli")
    ]
    source = "\n".join(path.read_text("utf-8") for path in computing)
    lines = re.findall(r"(?m)^\s*(?:from (\w+)[\w.]* import |import ([\w., ]+)$)", source)
    modules = {
        name.strip().partition(".")[0] for line in lines for name in ",".join(line).split(",")
    }
    known = metadata.packages_distributions()
    libraries = {known[name][0].lower().replace("_", "-") for name in modules & known.keys()}
    moving_bytes = {"backports.zstd", "filelock", "pooch", "requests", "tomlkit", "platformdirs"}
    never_cached = {"torch", "distributed", "dask", "tokenizer-lab"}
    assert {"kreuzberg", "numba", "python-calamine"} <= libraries
    assert libraries - moving_bytes - never_cached <= all_versions().keys()

"""Trains each algorithm on the lowest versions that `requirements.txt` allows.

It installs them, so it runs only by name: pytest tests/lowest_versions.py
"""

import subprocess
import sys
from pathlib import Path

import pytest
from support import PARALLEL

from tokenizer_lab.recipe import ALGORITHMS

ROOT, UV = Path(__file__).parents[1], Path(sys.executable).with_name("uv")


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lowest")
    subprocess.run([UV, "venv", "--python", sys.executable, folder], check=True)
    [python] = folder.glob("*/python") if sys.platform != "win32" else folder.glob("*/python.exe")
    install = [UV, "pip", "install", "--python", python, "--resolution", "lowest-direct"]
    subprocess.run([*install, "-r", ROOT / "requirements.txt"], check=True)
    return python


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_it_trains_and_exports(python, algorithm, tmp_path):
    train = [
        python,
        "-m",
        "tokenizer_lab",
        "train",
        PARALLEL / "English.txt",
        "--vocab-size",
        "900",
    ]
    subprocess.run(
        [*train, "--algorithm", algorithm, "--out", tmp_path / "out"], cwd=ROOT, check=True
    )
    assert (tmp_path / "out" / "tokenizer.json").is_file()

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from support import PATIENCE_SECONDS, SAMPLES

from tokenizer_lab import kernels


def run(*command, **options):
    return subprocess.run(
        command, check=True, capture_output=True, text=True, timeout=5 * PATIENCE_SECONDS, **options
    ).stdout


def lend_compiled_kernels(installed):
    """Numba reuses them for files of the same size and time, and compiling takes half a minute."""
    for source in (ours := Path(kernels.__file__).parent).glob("*.py"):
        shutil.copystat(source, installed / source.name)
    (installed / "__pycache__").mkdir(exist_ok=True)
    for compiled in ours.glob("__pycache__/*.nb?"):
        shutil.copy(compiled, installed / "__pycache__")


@pytest.mark.download
@pytest.mark.xdist_group("exploring")
def test_the_wheel_serves_the_dashboard_and_the_commands_outside_the_checkout(
    tmp_path, serve, visit, monkeypatch
):
    """A new environment that borrows this one's dependencies, but not its checkout."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    try:
        run(sys.executable, "-m", "build", "--outdir", tmp_path, SAMPLES.parent)
    except subprocess.CalledProcessError:
        if os.environ.get("CI"):
            raise
        pytest.skip("The build tools could not be downloaded")
    home = tmp_path / "environment"
    run(sys.executable, "-m", "venv", "--without-pip", home)
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    python, program = (Path(paths["scripts"], name) for name in ("python", "tokenizer-lab"))
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        *tmp_path.glob("*.whl"),
    )
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert str(home) in run(python, "-c", "import tokenizer_lab as t; print(t.__file__)", cwd=home)
    lend_compiled_kernels(Path(paths["purelib"], "tokenizer_lab", "kernels"))

    assert "Amharic" in run(program, "train", "--save", "A", "--vocab-size", "500", cwd=home)
    assert 'data-bars="all"' in run(program, "report", "A", cwd=home)
    server = serve(tmp_path / "workspace", command=(program, "--port"))
    tab = visit(server, "corpora").shows("Use the model-written samples")
    assert tab.navigate("Mix and size").changes()["Code"] < 0
    assert tab.page.get_by_role("button", name="Deploy").count() == 0  # Its config came along.

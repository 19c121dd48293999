"""What the user gave or stored stays as it was."""

import os
import random
import shutil
import subprocess
import time
from dataclasses import replace

import pytest
from support import remove, sample

from tokenizer_lab import Lab, LabError, Recipe
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.runtime import atomic
from tokenizer_lab.workspace import history, intake, store

TEMPLATE = "{% for m in messages %}\n{{ m.content }}\r\n{% endfor %}"


class Killed(BaseException):
    pass


def upload(workspace, name):
    intake.add_uploads(workspace, [intake.Upload(f"{name}.txt", sample("Thai")[:3000].encode())])


def widen(workspace, width):
    workspace.update(lambda now: replace(now, budget=Budget(width=width)))


def undo(workspace, direction="undo"):
    workspace.reverse(direction, workspace.latest_step(direction))


def exported(root=None):
    lab = Lab(workspace=root)
    return lab.files(lab.resolver("A"))


@pytest.fixture
def folder(samples, workspace):
    lab = Lab()
    lab.saver.save("A", lab.resolver(Recipe(vocab_size=500, chat_template=TEMPLATE)))
    return workspace.settings().saved["A"].path.parent


@pytest.mark.skipif(not shutil.which("git"), reason="It needs git.")
@pytest.mark.parametrize("has_rules", [True, False])
def test_a_clone_with_windows_line_ends_exports_the_same(workspace, folder, tmp_path, has_rules):
    def git(*arguments):
        person = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
        subprocess.run(["git", *person, *arguments], cwd=workspace.root, check=True)

    if not has_rules:
        (folder.parent / ".gitattributes").unlink()
    git("init", "-q")
    git("add", "lab.toml", "tokenizers")
    git("commit", "-qm", "Save A")
    git("clone", "-q", "-c", "core.autocrlf=true", ".", tmp_path / "clone")
    cloned = tmp_path / "clone" / "tokenizers" / folder.name / "manifest.json"
    assert (b"\r\n" in cloned.read_bytes()) != has_rules
    assert exported(tmp_path / "clone") == exported()


@pytest.mark.parametrize("seed", range(12))
def test_a_stored_tokenizer_comes_back_whole_or_is_refused(folder, seed):
    draw, whole = random.Random(seed), exported()
    paths = sorted(folder.iterdir())
    for path in draw.sample(paths, 3):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    (folder / ".DS_Store").write_bytes(b"litter")
    assert exported() == whole
    path = paths[seed % len(paths)]
    content, place = path.read_bytes(), draw.randrange(path.stat().st_size)
    path.unlink() if seed % 3 else path.write_bytes(content[:place] + b"~~" + content[place:])
    if path.name not in ("README.md", "mix.csv"):
        with pytest.raises(LabError, match=r'"A".*retrain'):
            exported()
        Lab().saver.retrain("A")
    assert exported() == whole


@pytest.mark.cold
def test_an_upload_outlives_its_undo_and_any_number_of_changes(workspace, monkeypatch):
    monkeypatch.setattr(history, "MOST_STEPS", 2)
    upload(workspace, "undone")
    undo(workspace)
    upload(workspace, "removed")
    remove(workspace, "removed")
    for width in range(1, 5):
        widen(workspace, width)
    kept = {item.files[0].name: item for item in workspace.removed.items()}
    assert kept["undone.txt"].files[0].read_text("utf-8") == sample("Thai")[:3000]
    os.utime(kept["undone.txt"].folder, (0, time.time() - 31 * 24 * 3600))
    workspace.clear_removed(30)
    assert [item.files[0].name for item in workspace.removed.items()] == ["removed.txt"]
    undo(workspace), undo(workspace)
    assert workspace.latest_step("undo") is None


def test_an_undo_whose_files_are_gone_refuses(workspace):
    upload(workspace, "a")
    remove(workspace, "a")
    workspace.clear_removed()
    text = workspace.text()
    with pytest.raises(LabError, match="undone"):
        undo(workspace)
    assert workspace.text() == text


@pytest.mark.cold
@pytest.mark.parametrize("seed", range(10))
def test_a_kill_at_any_write_leaves_undo_its_way_back(workspace, monkeypatch, seed):
    draw, first, writes_left = random.Random(seed), workspace.text(), [99]

    def mortal(path):
        writes_left[0] -= 1
        if writes_left[0] < 0:
            raise Killed
        return atomic.replacing(path)

    @history.one_step()
    def two_writes(number):
        widen(workspace, 100 + number)
        widen(workspace, 200 + number)

    for module in (history, store):
        monkeypatch.setattr(module, "replacing", mortal)
    for number in range(6):
        writes_left[0], names = draw.randrange(6), list(workspace.settings().corpora)
        try:
            match draw.randrange(4):
                case 0 if names:
                    remove(workspace, names[0])
                case 1 if workspace.latest_step("undo"):
                    undo(workspace)
                case 2:
                    two_writes(number)
                case _:
                    upload(workspace, f"c{number}")
        except Killed:
            pass
    writes_left[0] = 999
    for _ in range(20):
        if workspace.text() != first:
            undo(workspace)
        assert all(corpus.path.exists() for corpus in workspace.settings().corpora.values())
    assert workspace.text() == first


def test_two_recipes_that_differ_in_their_chat_template_export_as_themselves(samples, tmp_path):
    templates = ["{{ one }}", "{{ other }}"]
    trained = [samples.train(Recipe(vocab_size=400, chat_template=each)) for each in templates]
    for tokenizer, template in zip(trained, templates, strict=True):
        samples.export(tokenizer, tmp_path / "out")
        assert template in (tmp_path / "out" / "tokenizer_config.json").read_text("utf-8")

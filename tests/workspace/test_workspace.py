import errno
import gzip
import io
import os
import re
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pytest
from support import PARALLEL, change, remove, sample

from tokenizer_lab import Lab, LabError, Recipe, limits
from tokenizer_lab.candidates.resolve import Saved
from tokenizer_lab.decision.budget import PRESETS
from tokenizer_lab.decision.gates import Gate
from tokenizer_lab.workspace import edits, intake, last_recipe
from tokenizer_lab.workspace.intake import Upload
from tokenizer_lab.workspace.store import Workspace, safe_file_name

NOTES = Upload("notes.txt", sample("Swahili").encode(), "Notes")


def save(workspace, name, recipe=None):
    workspace.update(
        lambda now: edits.add_tokenizer(now, name, Saved(recipe or Recipe(vocab_size=500)))
    )


def stored_files(workspace):
    return sorted(
        path.name for path in (workspace.root / "corpora").rglob("[!.]*") if path.is_file()
    )


def test_a_version_1_workspace_opens_whole(tmp_path):
    root = shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "old")
    lab = Lab(workspace=root)
    settings = lab.settings
    assert list(settings.corpora) == ["English", "Swahili", "Notes", "Code", "Off"]
    assert settings.recipes["More code"] == Recipe(
        vocab_size=400, mix={"Code": 50}, split_rule="digits", special_tokens=("<unk>", "<eos>")
    )
    assert settings.gates[-1] == Gate("downstream_gain", corpus="Swahili", task="chrF", min=-1)
    assert (settings.budget.width, settings.probe.steps, settings.traffic) == (
        512,
        50,
        {"English": 60},
    )
    assert lab.engine.texts["Notes"].terms == [" tide table", " harbour"]
    assert lab.resolver("Bytes").size == 260
    checks = lab.check("More code").set_index("metric")
    assert checks.loc["downstream_gain", "value"] == -0.5
    assert checks.loc["memory_mb", "status"] == "pass"
    save(lab.workspace, "New")
    assert replace(lab.workspace.settings(), saved=settings.saved) == settings


def test_a_workspace_with_the_later_keys_opens_whole(tmp_path):
    root = shutil.copytree(Path(__file__).with_name("version_1_extended"), tmp_path / "old")
    lab = Lab(workspace=root)
    pieces = {n: lab.resolver(n).tokenizer.pieces for n in lab.settings.saved}
    assert {name: sha256(b"\n".join(each)).hexdigest()[:12] for name, each in pieces.items()} == {
        "Options": "590c7b959a25",
        "Superwords": "f051d5838158",
        "Small": "025133e8acc4",
    }
    assert lab.resolver("Options").lost_corpora == []
    assert (
        last_recipe.load(lab.workspace, lab.collection.corpora)
        == lab.settings.recipes["Superwords"]
    )
    assert len(lab.verdict("Superwords").probe_rows) == 3
    assert lab.resolver("Small").origin.ways == ("extend", "shrink")
    assert {"new_tokens.json", "id_map.json"} <= lab.files(lab.resolver("Small")).keys()


def test_an_upload_joins_the_samples_and_a_moved_workspace_still_has_it(workspace, tmp_path):
    intake.add_uploads(workspace, [NOTES])
    moved = workspace.root.rename(tmp_path / "moved")
    assert len(Lab(workspace=moved).score(Recipe())) == 16


def test_removing_deletes_an_upload_but_never_a_file_added_by_path(workspace, command, write):
    own = write("own.txt", sample("Thai"))
    command("add", own)
    intake.add_uploads(workspace, [NOTES])
    assert stored_files(workspace) == ["notes.txt"]
    for name in ("own", "Notes"):
        remove(workspace, name)
    assert (own.exists(), stored_files(workspace)) == (True, [])


@pytest.mark.cold
@pytest.mark.parametrize(
    ("upload", "message"),
    [
        (replace(NOTES, name="NOTES"), "Notes.*--append"),
        (replace(NOTES, name="a\nb"), r"'a\\nb'"),
        (Upload("empty.txt", b""), "empty.txt.*no text"),
        (Upload("bomb.txt.gz", gzip.compress(b"a " * 3_000_000)), "bomb.txt.gz.*unpacks"),
    ],
)
def test_a_refused_upload_leaves_nothing_behind(workspace, monkeypatch, upload, message):
    monkeypatch.setattr(intake, "ALWAYS_UNPACKED_BYTES", limits.MB)
    intake.add_uploads(workspace, [NOTES])
    assert re.search(message, intake.add_uploads(workspace, [upload]).problems[0])
    assert (list(workspace.settings().corpora), stored_files(workspace)) == (
        ["Notes"],
        ["notes.txt"],
    )


@pytest.mark.cold
def test_no_name_reaches_outside_the_workspace(workspace, tmp_path):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("../../../escaped.txt", sample("Thai"))
    intake.add_uploads(workspace, [Upload("..\\../../up.zip", archive.getvalue(), "../../name")])
    assert (list(tmp_path.iterdir()), stored_files(workspace)) == ([workspace.root], ["up.zip"])
    assert [safe_file_name(name) for name in ("..", "CON.txt", "a:b.CSV")] == [
        "upload",
        "_CON.txt",
        "a_b.CSV",
    ]


def test_a_rename_follows_the_corpus_everywhere(workspace):
    intake.add_uploads(workspace, [NOTES])
    save(workspace, "A", Recipe(mix={"Notes": 50}))
    gates = (Gate("tokens_per_byte", corpus="Notes", max=1),)
    workspace.update(lambda now: replace(now, traffic={"Notes": 30}, gates=gates, baseline="A"))
    change(workspace, "Notes", name='New "name".x')
    workspace.update(lambda now: edits.rename_tokenizer(now, "A", "B"))
    checks = Lab().check("B")
    assert checks[["corpus", "status"]].values.tolist() == [['New "name".x', "pass"]]


def test_a_corpus_that_is_switched_off_leaves_traffic_and_gates_usable(workspace):
    intake.add_uploads(workspace, [NOTES])
    save(workspace, "A", Recipe(mix={"Notes": 50}))
    workspace.update(lambda now: replace(now, traffic={"Notes": 75, "Thai": 25}))
    change(workspace, "Notes", enabled=False)
    assert Lab().policy.traffic == {"Thai": 100}
    with pytest.raises(LabError, match=r'"A".*Notes.*switched off'):
        Lab().resolver("A")


def test_saving_keeps_peoples_comments(workspace, write):
    write(
        "workspace/lab.toml", "\ufeff# Ours\r\nversion = 1\r\n[budget]\r\nwidth = 64  # small\r\n"
    )
    save(workspace, "A")
    for gates in ((), (Gate("premium", max=2),), ()):
        workspace.update(lambda now, gates=gates: replace(now, gates=gates, baseline="A"))
        assert workspace.settings().gates == gates
    assert all(part in workspace.text() for part in ("# Ours", "width = 64  # small"))
    workspace.update(lambda now: replace(now, budget=PRESETS["Phone"]))
    assert workspace.settings().budget == PRESETS["Phone"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 1\n[corpora", "TOML"),
        ("version = 4\nnew_key = 1", "version 4.*newer"),
        ("samples = true", r"version = \d"),
        ("version = 1\n[budget]\nwidht = 3", '"budget.widht".*spelling'),
        ("version = 1\n[candidates.a]\nvocab_size = 'big'", "candidates.a.vocab_size"),
        ("version = 1\n[[gates]]\nmetric = 'chnage'\nmax = 1", '"change"'),
        ("version = 1\nbaseline = 'gone'", '"gone"'),
    ],
)
def test_a_bad_lab_toml_is_reported_and_left_untouched(workspace, write, text, message):
    path = write("workspace/lab.toml", text)
    for action in (lambda: save(workspace, "A"), lambda: intake.add_uploads(workspace, [NOTES])):
        with pytest.raises(LabError, match=message):
            action()
    assert (path.read_text(), stored_files(workspace)) == (text, [])


def test_writers_at_once_lose_nothing(workspace):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: save(Workspace.find(), f"c{number}"), range(24)))
    assert len(workspace.settings().saved) == 24


@pytest.mark.cold
def test_a_full_disk_loses_nothing(workspace, monkeypatch):
    save(workspace, "A")

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    monkeypatch.setattr(Path, "replace", full)
    for action in (lambda: save(workspace, "B"), lambda: intake.add_uploads(workspace, [NOTES])):
        with pytest.raises(LabError, match="No space left on device"):
            action()
    assert (list(workspace.settings().saved), stored_files(workspace)) == (["A"], [])
    assert len(Lab({"x": PARALLEL / "Thai.txt"}).score(Recipe())) == 1


def test_a_kill_in_the_middle_of_a_write_loses_nothing(workspace):
    save(workspace, "A")
    script = (
        "import os, dataclasses; from tokenizer_lab.workspace.store import Workspace;"
        "os.fsync = lambda _: os._exit(9);"
        "Workspace.find().update(lambda now: dataclasses.replace(now, saved={}))"
    )
    assert subprocess.run([sys.executable, "-c", script], timeout=120).returncode == 9
    save(workspace, "B")
    assert list(workspace.settings().saved) == ["A", "B"]


@pytest.mark.cold
def test_read_only_changes_nothing_on_disk(workspace, monkeypatch):
    monkeypatch.setenv("TOKENIZER_LAB_READ_ONLY", "1")
    lab = Lab()
    assert len(lab.score(Recipe())) == 15
    for action in (
        lambda: save(lab.workspace, "A"),
        lambda: intake.add_uploads(lab.workspace, [NOTES]),
    ):
        with pytest.raises(LabError, match="read-only"):
            action()
    assert not workspace.root.exists()


def test_the_current_folder_is_the_workspace_only_if_it_has_a_lab_toml(
    monkeypatch, tmp_path, write
):
    monkeypatch.delenv("TOKENIZER_LAB_WORKSPACE")
    monkeypatch.chdir(tmp_path)
    assert Workspace.find().root != tmp_path
    write("lab.toml", "version = 1")
    assert Workspace.find().root == tmp_path


@pytest.mark.parametrize(("keep_samples", "count"), [(True, 15), (False, 1)])
def test_an_upload_replaces_the_sample_of_its_name_or_all_of_them(workspace, keep_samples, count):
    intake.add_uploads(workspace, [replace(NOTES, name="hindi")], keep_samples=keep_samples)
    surveys = Lab().collection.surveys
    assert (len(surveys), surveys["hindi"].text_bytes) == (count, len(NOTES.content))


def test_two_tables_can_have_the_same_language(workspace, command, write):
    table = "lang,text\nen,one two\nen,three four\n"
    for name in ("web.csv", "books.csv"):
        intake.add_uploads(workspace, [Upload(name, table.encode(), language_column="lang")])
    command("add", write("law.csv", table), write("news.csv", table), "--language-column", "lang")
    assert list(workspace.settings().corpora) == ["en", "en (books)", "en (law)", "en (news)"]


def sides(names, part=slice(60)):
    texts = {name: "\n".join(sample(name).split("\n")[part]) for name in names}
    return [intake.Upload(f"{name}.txt", text.encode()) for name, text in texts.items()]


@pytest.mark.parametrize("is_uploaded", [True, False])
@pytest.mark.parametrize(
    ("use", "trained", "scored"),
    [
        ("held-out", ["English"], ["English", "Thai"]),
        ("training", ["English", "English (News)", "Thai"], ["English (News)", "Thai"]),
    ],
)
def test_the_user_says_what_a_set_named_like_a_corpus_is_for(
    workspace, command, write, is_uploaded, use, trained, scored
):
    intake.add_uploads(workspace, sides(["English"], slice(60, None)), keep_samples=False)
    uploads = sides(["English", "Thai"])
    [folder] = {write(f"News/{each.file_name}", each.content).parent for each in uploads}
    assert "--parallel-as training" in command("add", "--parallel", folder).err
    if is_uploaded:
        intake.add_uploads(workspace, uploads, "News", keep_samples=False, use=use)
    else:
        command("add", "--parallel", folder, "--parallel-as", use)
    collection = Lab().collection
    assert (collection.trainable, collection.pivots) == (trained, dict.fromkeys(scored, scored[0]))

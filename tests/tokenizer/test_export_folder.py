import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import sample
from transformers import AutoTokenizer

from tokenizer_lab import LabError, Recipe
from tokenizer_lab.tokenizer.exporting.export_folder import write_folder
from tokenizer_lab.tokenizer.exporting.model_beside import IMPOSED

OLD, NEW = Recipe(algorithm="sentencepiece-bpe"), Recipe(special_tokens=("<eos>",))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*") if path.is_file()}


@pytest.mark.cold
@pytest.mark.parametrize("shared", [False, True])
def test_a_kill_at_any_step_leaves_no_mix_of_two_tokenizers(samples, tmp_path, monkeypatch, shared):
    folder, seen = tmp_path / "out", []
    samples.export(OLD, folder)
    theirs = {"weights.bin": b"theirs"} if shared else {}
    for name, content in theirs.items():
        (folder / name).write_bytes(content)
    old, new = contents(folder), samples.files(samples.resolver(NEW)) | theirs

    def watched(call):
        def watch(*arguments, **options):
            seen.append(contents(folder))  # What a kill at this moment would leave.
            return call(*arguments, **options)

        return watch

    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(os, name, watched(getattr(os, name)))
    samples.export(NEW, folder)
    assert (contents(folder), list(tmp_path.rglob("*.partial"))) == (new, [])
    partial = [state for state in seen if state not in (old, new, theirs)]
    assert bool(partial) is shared
    for state in partial:
        assert "tokenizer.json" not in state
        assert state.items() <= old.items() or state.items() <= new.items()


@pytest.mark.cold
def test_a_full_disk_leaves_the_old_export(samples, tmp_path, monkeypatch):
    samples.export(OLD, tmp_path / "out")
    before, _ = contents(tmp_path / "out"), samples.files(samples.resolver(NEW))

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        samples.export(NEW, tmp_path / "out")
    assert (contents(tmp_path / "out"), list(tmp_path.rglob("*.partial"))) == (before, [])


@pytest.mark.parametrize("edited", [False, True])
def test_someone_elses_file_is_replaced_only_when_asked(samples, command, write, edited):
    folder = write("model/weights.bin", "theirs").parent
    if edited:
        samples.export(OLD, folder)
    config = write("model/tokenizer_config.json", "{}")
    refused = command("train", "--out", folder)
    assert (refused.code, "tokenizer_config.json" in refused.err, config.read_text()) == (
        2,
        True,
        "{}",
    )
    assert command("train", "--out", folder, "--overwrite").code == 0
    assert contents(folder) == samples.files(samples.resolver(Recipe())) | {
        "weights.bin": b"theirs"
    }


def test_an_export_without_hashes_is_still_the_labs_own(samples, tmp_path):
    samples.export(OLD, tmp_path / "out")
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_bytes())
    del manifest["files"]
    manifest["version"] = 1
    for name in ("README.md", "mix.csv"):  # Such an export had neither.
        (tmp_path / "out" / name).unlink()
    (tmp_path / "out" / "manifest.json").write_text(json.dumps(manifest))
    samples.export(NEW, tmp_path / "out")
    assert contents(tmp_path / "out") == samples.files(samples.resolver(NEW))


def test_the_current_folder_stays_the_current_folder(samples, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    samples.export(NEW, ".")
    assert "tokenizer.json" in os.listdir()  # noqa: PTH208


OVERRIDING = {
    "chat_template.jinja": "theirs",
    "additional_chat_templates/tools.jinja": "theirs",
    "special_tokens_map.json": '{"eos_token": "<theirs>"}',
    "added_tokens.json": '{"<theirs>": 4000}',
}


def loaded(folder):
    auto = AutoTokenizer.from_pretrained(folder)
    ids = auto.encode(sample("Hindi") + "12345 e\u0301")
    return ids, len(auto), auto.special_tokens_map, auto.chat_template


@pytest.mark.parametrize("name", OVERRIDING)
def test_an_export_loads_as_itself_or_is_refused(samples, command, write, tmp_path, name):
    recipe, theirs = (
        Recipe(chat_template="{{ messages }}"),
        write(f"model/{name}", OVERRIDING[name]),
    )
    samples.export(recipe, tmp_path / "alone")
    with pytest.raises(LabError, match=name.partition("/")[0]):
        samples.export(recipe, tmp_path / "model")
    assert theirs.exists()
    samples.export(recipe, tmp_path / "model", overwrite=True)
    assert loaded(tmp_path / "model") == loaded(tmp_path / "alone")
    assert OVERRIDING[name] in [
        p.read_text("utf-8") for p in tmp_path.glob("model/**/*") if p.is_file()
    ]


@pytest.mark.parametrize("model_type", [*IMPOSED, "llama", "qwen3"])
def test_a_models_config_never_changes_the_split_rule(samples, write, tmp_path, model_type):
    folder = write("model/config.json", json.dumps({"model_type": model_type})).parent
    rule, normalize = IMPOSED.get(model_type, (None, None))
    if rule:
        with pytest.raises(LabError, match=f"--split-rule {rule}"):
            samples.export(Recipe(), folder, overwrite=True)
    samples.export(recipe := Recipe(split_rule=rule, normalize=normalize), folder)
    samples.export(recipe, tmp_path / "alone")
    assert loaded(folder) == loaded(tmp_path / "alone")


def test_exports_at_once_leave_one_of_them_whole(samples, write):
    folder = write("model/weights.bin", "theirs").parent
    exports = [samples.files(samples.resolver(each)) for each in (OLD, NEW)]
    for _ in range(5):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda files: write_folder(files, folder), exports * 2))
        assert contents(folder) in [files | {"weights.bin": b"theirs"} for files in exports]


@pytest.mark.parametrize("shared", [False, True])
def test_the_next_export_clears_what_a_killed_one_left(samples, write, tmp_path, shared):
    folder = write("model/weights.bin", "").parent if shared else tmp_path / "model"
    script = (
        "import os, sys, pathlib;"
        "from tokenizer_lab.tokenizer.exporting.export_folder import write_folder;"
        "os.fsync = lambda _: os._exit(9); write_folder({'a': b''}, pathlib.Path(sys.argv[1]))"
    )
    subprocess.run([sys.executable, "-c", script, folder], check=False)
    assert list(tmp_path.rglob("*.partial"))
    samples.export(NEW, folder)
    assert not list(tmp_path.rglob("*.partial"))


def test_an_export_needs_no_call_that_windows_lacks(samples, tmp_path, monkeypatch):
    monkeypatch.delattr(Path, "is_mount")
    for recipe in (OLD, NEW):
        samples.export(recipe, tmp_path / "out")
    assert contents(tmp_path / "out") == samples.files(samples.resolver(NEW))

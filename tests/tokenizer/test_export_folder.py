import json
import os

import pytest

from tokenizer_lab import Recipe

OLD, NEW = Recipe(algorithm="sentencepiece-bpe"), Recipe(special_tokens=("<eos>",))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*") if path.is_file()}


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
    (tmp_path / "out" / "README.md").unlink()  # Such an export had none.
    (tmp_path / "out" / "manifest.json").write_text(json.dumps(manifest))
    samples.export(NEW, tmp_path / "out")
    assert contents(tmp_path / "out") == samples.files(samples.resolver(NEW))


def test_the_current_folder_stays_the_current_folder(samples, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    samples.export(NEW, ".")
    assert "tokenizer.json" in os.listdir()  # noqa: PTH208

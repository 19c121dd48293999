"""Every change can be undone, and none takes what the user gave."""

import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support import change, id_of, remove, sample

from tokenizer_lab import Lab, LabError, Recipe
from tokenizer_lab.decision.budget import PRESETS
from tokenizer_lab.runtime import progress
from tokenizer_lab.views.corpora.change_names import about_change
from tokenizer_lab.workspace import changing, edits, intake
from tokenizer_lab.workspace.settings import parse


def upload(name, language="Thai"):
    return intake.Upload(f"{name}.txt", sample(language)[:3000].encode())


def state(workspace):
    paths = [*workspace.root.glob("corpora/*/*"), *workspace.root.glob("tokenizers/*/*")]
    return workspace.text(), {path: path.read_bytes() for path in paths}


def reverse(workspace, direction="undo"):
    workspace.reverse(direction, workspace.latest_step(direction))


def candidate(lab, size):
    return replace(lab.resolver(Recipe(vocab_size=size)), name=f"Size {size}")


CHANGES = {
    "adding a, b and 1 more": lambda w: intake.add_uploads(w, [*map(upload, "abc")]),
    "the change to a": lambda w: changing.attach(
        w, id_of(w, "a"), "held_out", upload("held", "Hindi")
    ),
    "adding A": lambda _: (lab := Lab()).saver.save("A", candidate(lab, 300)),
    "pinning Size 310": lambda _: (lab := Lab()).saver.pin(candidate(lab, 310)),
    "switching off c": lambda w: change(w, "c", enabled=False),
    "renaming b": lambda w: change(w, "b", name="d"),
    "removing a": lambda w: remove(w, "a"),
    "renaming Size 310": lambda w: w.update(lambda s: edits.rename_tokenizer(s, "Size 310", "P")),
    "unpinning P": lambda w: w.update(lambda now: replace(now, baseline=None)),
    "removing A": lambda w: w.update(lambda now: edits.remove_tokenizer(now, "A")),
    "the change to the gates": lambda w: w.update(lambda now: replace(now, gates=())),
    "the change to the samples": lambda w: w.update(lambda now: replace(now, samples=False)),
}


def test_any_walk_through_undo_and_redo_gives_back_every_byte(workspace, write):
    write("workspace/lab.toml", "version = 3  # Mine.\n")
    states = [state(workspace)]
    for words, make in CHANGES.items():
        make(workspace)
        states.append(state(workspace))
        step = workspace.latest_step("undo")
        assert about_change(*(parse(t, workspace.root) for t in (step.before, step.after))) == words
    draw, place = random.Random(0), len(CHANGES)
    for goal in [0, place, *(draw.randrange(place) for _ in range(6))]:
        while place != goal:
            reverse(workspace, "undo" if goal < place else "redo")
            place += 1 if goal > place else -1
            assert state(workspace) == states[place]


@pytest.mark.parametrize(("direction", "name"), [("undo", "Swahili"), ("redo", "Spanish")])
def test_a_stored_history_still_brings_its_upload_back(workspace, direction, name):
    shutil.copytree(
        Path(__file__).with_name("version_2_history"), workspace.root, dirs_exist_ok=True
    )
    assert list(workspace.settings().corpora) == ["English"]
    reverse(workspace, direction)
    assert workspace.settings().corpora[name].path.read_text("utf-8")[:200] == sample(name)[:200]


def test_undo_never_takes_a_later_change_with_it(workspace):
    intake.add_uploads(workspace, [upload("a")])
    seen = workspace.latest_step("undo")
    intake.add_uploads(workspace, [upload("b")])
    with pytest.raises(LabError, match="changed meanwhile"):
        workspace.reverse("undo", seen)
    reverse(workspace)
    intake.add_uploads(workspace, [upload("c")])
    assert workspace.latest_step("redo") is None
    workspace.file.write_text(workspace.text() + "[traffic]\na = 10\n")
    assert workspace.latest_step("undo") is None


def test_adding_many_files_is_never_left_half_done(workspace):
    def cancel(news):
        if news and news.done > 0.9:
            raise progress.Cancelled

    uploads, before = [upload(f"file {n}") for n in range(11)], state(workspace)
    with pytest.raises(progress.Cancelled), progress.listening(cancel):
        intake.add_uploads(workspace, uploads, keep_samples=False)
    assert state(workspace) == before
    added = intake.add_uploads(workspace, [intake.Upload("empty.txt", b""), *uploads])
    assert (len(workspace.settings().corpora), len(added.problems)) == (11, 1)


@pytest.mark.parametrize("start", PRESETS)
def test_a_preset_keeps_what_was_typed_and_nothing_of_the_last_preset(start):
    typed = {"max_memory_mb": 15_400, "max_reply_ms": 900, "gpu_tflops": 150, "weight_bits": 4}
    for preset in PRESETS.values():
        assert PRESETS[start].with_preset(preset) == preset
        mine = replace(PRESETS[start], width=64, **typed)
        assert mine.with_preset(preset) == replace(preset, **typed)

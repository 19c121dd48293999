"""What is saved stays what it was, whatever happens to the text, the folders and the trainer."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support import PARALLEL, change, remove, sample, worded

from tokenizer_lab import Lab, LabError, Recipe
from tokenizer_lab.decision.downstream import Downstream
from tokenizer_lab.decision.verdict import Outcome
from tokenizer_lab.recipe import migrations
from tokenizer_lab.tokenizer import Concern
from tokenizer_lab.training.bpe import Bpe
from tokenizer_lab.views.common.caution_words import caution_sentences
from tokenizer_lab.views.common.sentences import about_retraining
from tokenizer_lab.workspace import edits, last_recipe


@pytest.fixture
def own(command, write):
    command("add", *(write(f"{n}.txt", sample(n)) for n in ("English", "Hindi", "Thai")))
    command("train", "--mix", "English=60", "--save", "A")


def exported(command, name, folder):
    assert command("export", name, "--out", folder).code == 0
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def old_workspace(name, tmp_path):
    return shutil.copytree(Path(__file__).with_name(name), tmp_path / "old")


@pytest.mark.cold
@pytest.mark.parametrize("what", ["text", "name", "off", "removed", "all removed", "trainer"])
def test_a_saved_tokenizer_is_the_same_after(
    own, command, workspace, write, tmp_path, monkeypatch, what
):
    before, tokens = exported(command, "A", tmp_path / "before"), Lab().score("A")["tokens"][0]
    if what == "text":
        write("Hindi.txt", sample("Tamil"))
    elif what in ("name", "off"):
        change(workspace, "Hindi", **{"name": "Hin"} if what == "name" else {"enabled": False})
    elif what == "trainer":
        shutil.rmtree(workspace.root / "cache")
        workspace.cache._memory.clear()
        monkeypatch.setattr(Bpe, "merge_slots", 50)
    else:
        remove(workspace, *["Hindi"] if what == "removed" else ["Hindi", "Thai", "English"])
    after = exported(command, "A", tmp_path / "after")
    differing = {name for name in before | after if before[name] != after[name]}
    assert differing == ({"mix.csv", "README.md", "manifest.json"} if what == "name" else set())
    if what != "all removed":
        assert Lab().score("A")["tokens"][0] == tokens
        said, cautions = command("check", "A").err, Lab().verdict("A").cautions
        corpora = {caution.concern: caution.corpora for caution in cautions}
        assert (Concern.OTHER_TEXT in corpora) is (what in ("text", "removed"))
        assert corpora.get(Concern.TRAINED_ON_OFF) == (["Hindi"] if what == "off" else None)
        assert all(sentence in said for sentence in caution_sentences(cautions))


def test_writing_over_a_pinned_folder_leaves_the_baseline(own, command, tmp_path):
    command("train", "--vocab-size", 3000, "--out", tmp_path / "today")
    command("pin", tmp_path / "today")
    before = command("check", "A")
    command("train", "--vocab-size", 300, "--out", tmp_path / "today")
    after = command("check", "A")
    assert (before.code, after.code, after.out) == (1, 1, before.out)
    assert '"today 2"' in command("pin", tmp_path / "today").err
    assert Lab().settings.baseline == "today 2"
    assert command("check", "A").code == 0


def test_retraining_keeps_the_earlier_tokenizer_with_its_scores_and_pin(
    own, command, workspace, write
):
    score, old = Downstream("A", "Hindi", "chrF", 41), Lab().resolver("A").tokenizer
    workspace.update(lambda now: replace(now, downstream=(score,), baseline="A"))
    assert about_retraining("A", None) in command("retrain", "A").err
    assert list(workspace.settings().saved) == ["A"]
    write("Hindi.txt", sample("Tamil"))
    assert '"A (earlier)"' in command("retrain", "A").err
    lab = Lab()
    assert lab.resolver("A").tokenizer == lab.train(lab.settings.recipes["A"]) != old
    assert (lab.resolver("A (earlier)").tokenizer, lab.settings.baseline) == (old, "A (earlier)")
    assert lab.settings.downstream == (replace(score, candidate="A (earlier)"),)


def test_a_recipe_written_by_hand_follows_the_text_until_it_is_pinned(
    own, command, workspace, write
):
    workspace.file.write_text(workspace.text() + "\n[candidates.Mine]  # Ours\nvocab_size = 500\n")
    first = Lab().resolver("Mine").tokenizer
    write("Hindi.txt", sample("Tamil"))
    second = Lab().resolver("Mine").tokenizer
    command("pin", "Mine")
    write("Hindi.txt", sample("Korean"))
    assert first != second == Lab().resolver("Mine").tokenizer
    assert "# Ours" in workspace.text()


def test_an_edited_recipe_and_missing_files_are_said_and_cured_by_retraining(
    own, command, workspace
):
    workspace.file.write_text(workspace.text().replace("vocab_size = 1000", "vocab_size = 600"))
    assert Lab().resolver("A").size == 1000
    assert worded(Concern.RECIPE_EDITED, terms=["A"]) in command("check", "A").err
    shutil.rmtree(workspace.root / "tokenizers")
    refused = command("check", "A")
    assert (refused.code, str(workspace.settings().saved["A"].path) in refused.err) == (2, True)
    command("retrain", "A")
    assert (Lab().resolver("A").size, list(workspace.settings().saved)) == (600, ["A"])


def test_stored_files_go_with_the_last_entry_that_names_them(own, command, workspace):
    command("train", "--mix", "English=60", "--save", "B")
    for name, left in (("A", 1), ("B", 0)):
        workspace.update(lambda now, name=name: edits.remove_tokenizer(now, name))
        assert len(list((workspace.root / "tokenizers").glob("*/"))) == left


@pytest.mark.parametrize("is_off", [False, True])
def test_opening_version_1_stores_what_it_had_saved(tmp_path, is_off):
    root = old_workspace("version_1_extended", tmp_path)
    file = root / "lab.toml"
    if is_off:
        file.write_text(file.read_text().replace('"replace"', '"replace"\nenabled = false'))
    settings = Lab(workspace=root).settings
    assert (settings.has_due_tokenizers, file.read_text().count("# The keys and files")) == (
        False,
        1,
    )
    (root / "corpora" / "English.txt").write_text(sample("Thai"))
    old = Lab(workspace=old_workspace("version_1_extended", tmp_path / "other"))
    for name in ("Options", "Superwords"):
        assert Lab(workspace=root).resolver(name).tokenizer == old.train(old.settings.recipes[name])


def test_a_version_1_candidate_whose_text_has_changed_waits_for_it(tmp_path, command):
    root = old_workspace("version_1_extended", tmp_path)
    english = root / "corpora" / "English.txt"
    text = english.read_bytes()
    english.write_text(sample("Thai"))
    warning = worded(Concern.NEVER_STORED, ["English"], terms=["Options"])
    assert warning in command("check", "Options", "--workspace", root).err and "Options" in warning
    with pytest.raises(LabError, match=r'"Options".*[Rr]etrain'):
        Lab(workspace=root).saver.pin("Options")
    english.write_bytes(text)
    assert Lab(workspace=root).resolver("Options").files


def test_the_first_releases_candidates_and_pin_are_stored_but_no_one_elses(
    own, workspace, tmp_path
):
    Lab().export(Recipe(), tmp_path / "today")
    corpora = workspace.text().partition("[candidates")[0].replace("version = 3", "")
    workspace.file.write_text(
        f'version = 1\nbaseline = "Today"\n'
        f'references.Today.path = "{(tmp_path / "today").as_posix()}"\n'
        f"{corpora}[candidates.Typed]\nvocab_size = 500\nmix = {{ Hindi = 100 }}\n"
        '[candidates.Saved]\nalgorithm = "bpe"\nvocab_size = 500\nsplit_rule = "default"\n'
        'special_tokens = ["<unk>"]\n[candidates.Saved.mix]\nHindi = 25.0\nThai = 75.0\n'
    )
    folders = {
        name: entry.path and entry.path.parents[1].name
        for name, entry in Lab().settings.saved.items()
    }
    assert folders == {"Typed": None, "Saved": "tokenizers", "Today": "tokenizers"}


def test_version_1_took_the_defaults_beside_like_for_unset(workspace, write):
    like = {"split_rule": "gpt2", "special_tokens": ["<go>"]}
    recipe = {"like": like, "split_rule": "default", "special_tokens": Recipe().special_tokens}
    recipe["mix"] = {"Hindi": 100.0}
    write("workspace/last_recipe.json", json.dumps({"version": 1, "recipe": recipe}))
    conventions = last_recipe.load(workspace, Lab().collection.corpora).conventions
    assert (conventions.split_rule, conventions.special_tokens) == ("gpt2", ("<go>",))
    today = {"version": 2, "recipe": recipe}
    assert migrations.record(today) == today


def test_a_version_2_workspace_opens_whole(tmp_path):
    root = old_workspace("version_2", tmp_path)
    lab, text = Lab(workspace=root), (root / "lab.toml").read_text()
    assert {name: lab.resolver(name).size for name in lab.settings.saved} == {
        "Small": 300,
        "Longer": 310,
    }
    assert lab.resolver("Small").live_recipe.mix == {"UK English": 70, "Swahili": 30}
    assert lab.resolver("Longer").origin.ways == ("extend",)
    assert (lab.collection.pivots["Swahili"], lab.compare("Longer").baseline.name) == (
        "UK English",
        "Small",
    )
    assert (root / "lab.toml").read_text() == text


def test_no_export_replaces_a_pin_that_is_stored_or_still_to_be(own, command, workspace, tmp_path):
    Lab().export(Recipe(vocab_size=400), today := tmp_path / "today")
    corpora = workspace.text().partition("[candidates")[0].replace("version = 3", "")
    pin = f'baseline = "Today"\nreferences.Today.path = "{today.as_posix()}"'
    workspace.file.write_text(f"version = 1\n{pin}\n{corpora}")
    assert command("train", PARALLEL / "Thai.txt", "--vocab-size", 300, "--out", today).code == 0
    stored = workspace.settings().saved["Today"].path.parent
    assert command("train", "--out", stored, "--overwrite").code == 2
    assert Lab().resolver("Today").tokenizer.vocab_size == 400


def test_one_trained_on_the_held_out_text_is_told_so_and_is_not_ready(own, command):
    command("train", "--vocab-size", 400, "--holdout", 0, "--save", "All")
    told, verdict = command("check", "All").err, Lab().verdict("All")
    assert worded(Concern.SAW_HELD_OUT, ["English", "Hindi", "Thai"]) in told
    assert Concern.OTHER_TEXT not in [caution.concern for caution in verdict.cautions]
    assert verdict.outcome is Outcome.UNKNOWN


def test_a_trained_tokenizer_is_the_same_to_another_lab_and_equal_can_be_unpinned(own, command):
    recipe = Recipe(vocab_size=400, mix={"Hindi": 70}, split_rule="gpt2")
    assert Lab().check(Lab().train(recipe)).equals(Lab().check(recipe))
    command("train", "--vocab-size", 300, "--save", "equal")
    for name, baseline in (("equal", "equal"), ("Equal shares", None)):
        command("pin", name)
        assert Lab().settings.baseline == baseline

import io
import json
import re
import zipfile
from dataclasses import replace

import pytest

from tokenizer_lab import Lab, Recipe
from tokenizer_lab.analysis.audit import Finding
from tokenizer_lab.candidates.resolve import Resolver
from tokenizer_lab.tokenizer import Caution, Concern
from tokenizer_lab.ui.frame.navigation import STEPS
from tokenizer_lab.ui.state import link_options, session
from tokenizer_lab.views.common.caution_words import caution_sentences
from tokenizer_lab.views.common.recipe_words import pitfalls
from tokenizer_lab.views.explore.audit_words import FINDINGS, applied_cures
from tokenizer_lab.workspace import store

THEIRS = Recipe(
    special_tokens=("<|im_start|>", "<|im_end|>"), chat_template="{{ messages }}", vocab_size=300
)


def test_options_reach_the_export_through_a_reload_and_a_cure(open_page, tmp_path):
    Lab().export(THEIRS, tmp_path / "Theirs")
    (tmp_path / "Theirs" / "manifest.json").unlink()
    Lab().saver.pin(str(tmp_path / "Theirs"))
    page = open_page("candidates?size=2000").expand("More options")
    page.choose("Take conventions from", "Theirs")
    [no_pad] = pitfalls(THEIRS.conventions)
    page.shows(no_pad).choose("pad", "<|im_end|>")
    assert "compile" in page.fill("Your own split pattern", "(").errors
    page.fill("Your own split pattern", "").fill("Terms to keep whole", "metformin\n\nNew York")
    page = open_page(page.url).follow("Vocabulary").tab("Doubtful")
    partial, cost = FINDINGS[Finding.PARTIAL_CHARACTER], r"\d\.\d\d%"
    assert re.search(cost, page.shows(partial.label).text)
    page.click(partial.button).shows(applied_cures(Recipe(whole_characters=True)))
    assert re.search(f"“Whole characters”[^“\n]*{cost}", page.text)
    assert partial.label not in page.shows("harmless").text
    cut = Caution(Concern.TERMS_CUT, terms=["New York"])
    page.follow("Verdict").shows(*caution_sentences([cut]))
    with zipfile.ZipFile(io.BytesIO(page.download("Export the tokenizer")[1])) as export:
        config, manifest = (
            json.loads(export.read(f"tokenizer/{name}.json"))
            for name in ("tokenizer_config", "manifest")
        )
    assert (config["pad_token"], config["chat_template"]) == ("<|im_end|>", "{{ messages }}")
    recipe = Recipe(**manifest["recipe"])
    assert (recipe.whole_characters, recipe.keep_whole) == (True, ("metformin", "New York"))


def test_a_reference_file_can_be_the_baseline(open_page, samples, write):
    model = samples.train(Recipe(algorithm="sentencepiece-bpe", vocab_size=1000))
    page = open_page("candidates").upload(write("broken.json", "{")).click("Add the tokenizer")
    assert re.search("broken.*damaged", page.errors)
    page.upload(write("theirs.model", model.file)).click("Add the tokenizer")
    smaller = Caution(Concern.OTHER_SIZE, figures=[1000, 4000])
    page.click("Pin as baseline").follow("Mix and size").shows(*caution_sentences([smaller]))
    assert Lab().resolver(Lab().settings.baseline).tokenizer == model


def test_a_read_only_lab_takes_only_its_own_patterns_and_knows_its_long_links(
    open_page, monkeypatch
):
    terms = tuple(f"w{n**5:x}" for n in range(900))
    saved = Recipe(split_pattern=r"\s*\S+", keep_whole=terms, vocab_size=1000)
    Lab().saver.save("Ours", Lab().resolver(saved))
    monkeypatch.setenv(store.READ_ONLY_VARIABLE, "1")
    link = link_options.packed(saved.options, 3000)
    assert link.startswith(link_options.BY_HASH)
    assert re.search("900 terms.*11,000 slots", open_page(f"candidates?options={link}").text)
    visitors = link_options.packed({"split_pattern": "(a+)+$", "normalize": "nfc"}, 3000)
    page = open_page(f"candidates?options={visitors}").shows("ignored")
    page.shows("BPE (NFC), 4,000 slots").expand("More options")
    assert page.find("Your own split pattern", "text_input").disabled


def test_read_only_visitors_change_nothing(open_page, monkeypatch, tmp_path):
    monkeypatch.setenv(store.VARIABLE, str(tmp_path / "shown"))
    monkeypatch.setenv(store.READ_ONLY_VARIABLE, "1")
    page = open_page("inspect?size=500").fill("Share of code", 20.0)
    for step in STEPS.values():
        assert all(place.disabled for place in page.follow(step.title).app.file_uploader)
    assert "code=20" in page.url and not (tmp_path / "shown").exists()


def test_a_form_sent_empty_says_what_it_lacks(open_page):
    page = open_page("candidates")
    assert "No tokenizer" in page.click("Add the tokenizer").errors
    assert "a name" in page.click("Save as a candidate").errors


def test_saved_tokenizers_are_there_with_no_corpus(open_page, command, workspace):
    command("train", "--vocab-size", 400, "--save", "Kept")
    whole = Lab().files(Lab().resolver("Kept"))
    workspace.update(lambda now: replace(now, samples=False))
    page = open_page("candidates").shows("no text").shows("Kept")
    with zipfile.ZipFile(io.BytesIO(page.download("Export")[1])) as export:
        assert {name: export.read(f"tokenizer/{name}") for name in whole} == whole


def test_a_reference_written_by_hand_follows_its_file(open_page, samples, write, monkeypatch):
    path = write("mine/tokenizer.json", samples.train(Recipe(vocab_size=400)).file)
    write("workspace/lab.toml", f"version = 3\n[references.Mine]\npath = '{path}'\n")
    page = open_page("decide?judge=Mine").shows("400 slots")
    path.write_bytes(samples.train(Recipe(vocab_size=500)).file)
    session._stamps.clear()  # As a few seconds would.
    page.settle().shows("500 slots")


def test_an_export_waits_for_the_conventions(open_page, command, hold, tmp_path):
    Lab().export(Recipe(vocab_size=400, chat_template="{{ theirs }}"), tmp_path / "model")
    command("pin", tmp_path / "model" / "tokenizer.json", "--name", "Model")
    Lab().workspace.update(
        lambda now: replace(now, saved={"Model": replace(now.saved["Model"], recipe=None)})
    )
    page, released = open_page("candidates").expand("More options"), hold(Resolver, "conventions")
    with page.not_waiting():
        page.choose("Take conventions from", "Model")
        assert "Export the tokenizer" not in page.text
    released.set()
    with zipfile.ZipFile(io.BytesIO(page.settle().download("Export the tokenizer")[1])) as export:
        assert b"{{ theirs }}" in export.read("tokenizer/tokenizer_config.json")


def test_exploring_the_traffic_writes_nothing_until_it_is_saved(open_page, workspace):
    workspace.file.parent.mkdir(exist_ok=True)
    workspace.file.write_text(text := "version = 3\n[traffic]\nEnglish = 45\nCode = 25\n")
    page = open_page("tradeoffs?size=500").fill("Code in the traffic", 100).shows("Not saved")
    page.fill("Code in the traffic", 50)
    assert (workspace.text(), workspace.latest_step("undo")) == (text, None)
    page.click("Save this traffic")
    assert workspace.settings().traffic["English"] == pytest.approx(30)


def test_a_saved_tokenizer_gives_its_own_mix_file_whatever_the_controls(open_page, command):
    command("train", "--vocab-size", 500, "--mix", "Thai=40", "--save", "Mine")
    _, content = open_page("candidates?size=500&code=10").download("Download its mix.csv")
    corpus, _, share, *_ = content.decode("utf-8-sig").splitlines()[1].split(",")
    assert (corpus, share) == ("Thai", "0.4")

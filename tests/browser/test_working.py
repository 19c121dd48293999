import json
import zipfile

import pytest
from playwright.sync_api import expect
from support import PARALLEL, SAMPLES, lines, needs, sample

from tokenizer_lab import Lab, Recipe
from tokenizer_lab.ui.navigation import STEPS

pytestmark = pytest.mark.xdist_group("working")
MARKUP = "![a](http://a.test/a) <s>*b* :red[c] $d$"
EVERY_PAGE = [step.title for step in STEPS.values()]


def test_an_uploaded_zip_and_a_candidate_are_there_after_a_restart(
    serve, visit, workspace, tmp_path
):
    with zipfile.ZipFile(tmp_path / "Repository.zip", "w") as archive:
        archive.writestr("repo/.git/HEAD", "ref")
        for path in (SAMPLES / "Code").iterdir():
            archive.write(path, f"repo/{path.stem}")
    server = serve(workspace.root)
    tab = visit(server, "corpora").upload(tmp_path / "Repository.zip").click("Add the file")
    tab.shows("repo/.git (hidden)").navigate("Save and export")
    tab.fill("Candidate name", "First try").click("Save as a candidate").click("Pin as baseline")
    before = tab.navigate("Mix and size").click_text("Equal").changes()
    assert before["Repository"] > 0.1
    url = tab.page.url.removeprefix(f"{server.url}/")
    tab.page.goto("about:blank")
    server.stop()

    tab = visit(serve(workspace.root), url).shows("First try")
    assert tab.changes() == before
    tab.navigate("Save and export").click("Load")
    with zipfile.ZipFile(tab.download("Export the tokenizer")) as export:
        assert export.read("tokenizer/tokenizer.json") == Lab().resolver("First try").tokenizer.file
    tab.click("More").click("Delete")
    assert not Lab().settings.saved


def test_corpora_are_asked_about_changed_and_removed(server, visit, write, workspace):
    pairs = zip(lines("English"), lines("Spanish"), strict=True)
    table = write("pairs.jsonl", "\n".join(json.dumps({"en": en, "es": es}) for en, es in pairs))
    tab = (
        visit(server, "corpora").click_text("Use the model-written samples").shows("no corpus yet")
    )
    tab.upload(table).click("Add the file").shows("text in several columns: en and es")
    tab.choose("Text column", "es").page.keyboard.press("Escape")
    tab.click("Add the file").shows(lines("Spanish")[0])
    tab.fill("Rename", "Español").choose("Mark as", "domain").click("Save changes")
    tab.upload(write("terms.txt", "lentejas\n"), index=2).shows("Glossary: terms.txt")
    tab.upload(PARALLEL / "Spanish.txt", index=1).shows("Nothing is held out")
    assert workspace.settings().corpora["Español"].kind == "domain"
    tab.page.locator(".stDataFrame").hover()
    expect(tab.page.get_by_label("Search", exact=True)).to_be_visible()
    expect(tab.page.get_by_label("Download as CSV")).to_be_hidden()  # It could hold formulas.

    tab.upload(write("a.txt", "one\ntwo\n"), write("b.txt", "un\n"))
    tab.click_text("These are line-by-line translations of each other").click("Add 2 files")
    tab.shows("b.txt has 1 lines but a.txt has 2")
    tab.click("Switch off").click("Switch on").click("Remove…").click("Remove the corpus")
    tab.shows("no corpus yet").navigate("Mix and size").shows("There is no corpus")


def test_every_page_works_with_one_corpus_whose_name_is_markup(server, visit, command):
    command("add", f"{MARKUP}={PARALLEL / 'Hindi.txt'}")
    command("train", "--save", MARKUP)
    tab = visit(server, color_scheme="dark").shows(MARKUP)
    for title in EVERY_PAGE:
        tab.navigate(title)
        expect(tab.main.locator("img, s, .katex, [data-testid=stAlertContentError]")).to_have_count(
            0
        )


def test_a_hundred_corpora_stay_usable(server, visit, command, write):
    text = sample("English").split("\n\n")
    paths = [write(f"c{n:03}.txt", "\n\n".join(text[n % 60 :][:15])) for n in range(100)]
    command("add", *paths)
    tab = visit(server).fill("Find a corpus", "c042")
    expect(tab.page.get_by_role("slider")).to_have_count(2)
    assert len(tab.fill("c042, percent", "50").shows("50% c042, the rest").changes()) == 100
    assert tab.page.url.endswith("?weight=c042%3A99")


def test_from_a_rejected_mix_to_continue_and_a_report(server, visit, write):
    tab = visit(server, "decide").shows("Do not use it").shows("On the samples")
    tab.click("Edit traffic and gates", "tab").fill("Code, %", "125").click("Save traffic")
    tab.shows("Use 0 to 100").fill("Code, %", "25").fill("English, %", "45").click("Save traffic")
    tab.click("Find the best mix").shows("it passes now, but")
    tab.click("Budget", "tab").click("Phone").shows("The largest vocabulary that fits 500 MB")
    tab.click("Latency", "tab").shows("Encoding, p95 (measured)")
    report = tab.download("Download the report").read_text("utf-8")
    assert "Who gains and who pays" in report

    tab.navigate("Save and export").fill("Candidate name", "Best")
    tab.click("Save as a candidate").navigate("Verdict")
    scores = write("s.csv", "candidate,corpus,task,score,higher_is_better\nBest,Thai,chrF,41.5,yes")
    tab.click("Downstream scores", "tab").upload(scores).click("Import the scores").shows("41.5")
    tab.click_text("All 1 imported scores").choose("Scores to delete", "Best")
    tab.page.keyboard.press("Escape")
    tab.click("Delete the scores")
    assert Lab().settings.downstream == ()


def test_a_reference_file_can_be_the_baseline(server, visit, samples, write):
    model = samples.train(Recipe(algorithm="sentencepiece-bpe", vocab_size=1000))
    tab = visit(server, "candidates").upload(write("broken.json", "{")).click("Add the tokenizer")
    tab.shows("damaged").go("candidates").upload(write("theirs.model", model.file))
    tab.click("Add the tokenizer")
    tab.click("Pin as baseline").navigate("Mix and size")
    tab.shows("The baseline has 1,000 slots")


@needs("torch")
def test_the_probe_runs_and_offers_its_time_to_the_budget(server, visit, workspace):
    tab = visit(server, "probe?size=500").shows("Too little text to trust")
    tab.fill("Steps", "5").fill("Seeds", "2").click("Run the probe").shows(
        "packs worse, yet models better"
    )
    tab.click("Use that in the budget").fill("Steps", "90000")
    tab.page.get_by_role("button", name="Run the probe").click()
    tab.click("Cancel")
    assert workspace.settings().probe.steps == 5
    assert workspace.settings().budget.reply_token_ms != 15


@needs("torch")
def test_the_probe_survives_a_reload_and_its_end_updates_the_verdict(server, visit, workspace):
    gate = '[[gates]]\nmetric = "bits_per_byte_change"\nmax = 9\n'
    workspace.file.write_text(f"version = 1\n[probe]\nsteps = 100000\nseeds = 2\n{gate}")
    tab = visit(server, "probe?size=500")
    tab.page.get_by_role("button", name="Run the probe").click()
    tab.shows("Training the probe").page.reload()
    tab.shows("Training the probe").click("Cancel").fill("Steps", "45")
    tab.page.get_by_role("button", name="Run the probe").click()
    tab.shows("Training the probe").go("decide?size=500").shows("In the probe,").shows(
        "Does a model"
    )


def test_read_only_visitors_change_nothing(serve, visit, tmp_path):
    tab = (
        visit(serve(tmp_path / "shown", "--read-only"))
        .drag("Share of code", 0.2)
        .settle()
        .shows("20% Code")
    )
    for title in EVERY_PAGE:
        tab.navigate(title)
        expect(tab.page.locator("input[type=file]:enabled")).to_have_count(0)
    assert not (tmp_path / "shown").exists()


def test_a_broken_lab_toml_is_explained(server, visit, workspace):
    workspace.file.write_text("version = 9")
    visit(server, "decide").shows("from a newer Tokenizer Lab")


def test_an_upload_shows_how_it_reads_and_errors_name_controls_and_go(server, visit, write):
    damaged = write("Hindi.txt", sample("Hindi").encode().replace(b"\n", b"\n\xff", 1))
    tab = visit(server, "corpora").upload(damaged).shows("go on with “Replace damaged characters”")
    errors = tab.click("Add the file").main.get_by_test_id("stAlertContentError")
    expect(errors).to_contain_text("see line 2")
    records = [{"ask": "Say it.", "said": line} for line in lines("Spanish")] + [{"ask": "No"}]
    tab.upload(write("chat_00", "\n".join(map(json.dumps, records))))
    expect(errors).to_have_count(0)
    tab.shows("JSON Lines, from the column “said”. Left out: “ask”. Skipped 1 record with no text")
    tab.choose("Text column", "ask").shows("the columns “said” and “ask”").page.keyboard.press(
        "Escape"
    )
    tab.click("Add, and replace the samples").click_text("Replace damaged characters")
    tab.click("Add the file").shows("Replaced 1 damaged character")
    assert list(Lab().collection.surveys) == ["chat_00", "Hindi"]

    for stem, count in (("news", 30), ("talks", 40)):
        sides = {"news": ("en", "es"), "talks": ("eng", "spa")}[stem]
        texts = ("\n".join(lines(name)[:count]) for name in ("English", "Spanish"))
        tab.upload(
            *(write(f"{stem}.{code}", text) for code, text in zip(sides, texts, strict=True))
        )
        tab.click_text("These are line-by-line translations of each other").click("Add 2 files")
    assert Lab().collection.pivots == {"en": "en", "es": "en", "eng": "eng", "spa": "eng"}

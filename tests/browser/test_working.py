import re
import zipfile

import pytest
from playwright.sync_api import expect
from support import PARALLEL, SAMPLES, sample

from tokenizer_lab import Lab
from tokenizer_lab.ui.frame.navigation import STEPS

pytestmark = pytest.mark.xdist_group("exploring")
MARKUP = "![a](http://a.test/a) <s>*b* :red[c] $d$"
EVERY_PAGE = [step.title for step in STEPS.values()]


def test_an_uploaded_zip_and_a_candidate_are_there_for_another_process(
    open_page, server, visit, tmp_path
):
    with zipfile.ZipFile(tmp_path / "Repository.zip", "w") as archive:
        archive.writestr("repo/.git/HEAD", "ref")
        for path in (SAMPLES / "Code").iterdir():
            archive.write(path, f"repo/{path.stem}")
    page = open_page("corpora").upload(tmp_path / "Repository.zip").click("Add the file")
    page.shows("repo/.git (hidden)").choose("Start from", "Code-heavy").follow("Save and export")
    page.fill("Candidate name", "First try").click("Save as a candidate").click("Pin as baseline")
    before = page.follow("Mix and size").choose("Start from", "Equal").changes()
    assert before["Repository"] > 0.1

    tab = visit(server, page.url).shows("First try")
    assert tab.changes() == pytest.approx(before)
    tab.navigate("Save and export").click("Load")
    with zipfile.ZipFile(tab.download("Export the tokenizer")) as export:
        assert export.read("tokenizer/tokenizer.json") == Lab().resolver("First try").tokenizer.file
    tab.click("More").click("Delete")
    assert not Lab().settings.saved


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
    expect(tab.page.get_by_role("slider")).to_have_count(3)  # The size, its group and it.
    assert len(tab.fill("c042, percent", "50").shows("50% c042").changes()) == 101
    assert re.search(r"\?weight=c042.*%3A99$", tab.page.url)

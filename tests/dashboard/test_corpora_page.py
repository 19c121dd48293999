import csv
import json
import re

import pytest
from support import PARALLEL, SAMPLES, change, lines, sample

from tokenizer_lab import Lab, limits
from tokenizer_lab.tokenizer import Caution, Concern
from tokenizer_lab.views.common.caution_words import caution_sentences

TRANSLATIONS = "These are line-by-line translations of each other"


def test_corpora_are_asked_about_changed_and_removed(open_page, write, workspace):
    pairs = zip(lines("English"), lines("Spanish"), strict=True)
    table = write("pairs.jsonl", "\n".join(json.dumps({"en": en, "es": es}) for en, es in pairs))
    page = open_page("corpora").toggle("Use the model-written samples").shows("no corpus")
    assert "en and es" in page.upload(table).click("Add the file").errors
    page.choose("Text column", ["es"]).click("Add the file").shows(lines("Spanish")[0])
    page.fill("Rename", "Español").choose("Mark as", "domain").click("Save changes")
    page.upload(write("terms.txt", "lentejas\n"), to="Glossary").shows("Glossary: terms.txt")
    page.upload(PARALLEL / "Spanish.txt", to="Own held-out file")
    page.shows(*caution_sentences([Caution(Concern.NOTHING_HELD_OUT, ["Español"])]))
    assert workspace.settings().corpora["Español"].kind == "domain"

    page.upload(write("a.txt", "one\ntwo\n"), write("b.txt", "un\n"))
    page.toggle(TRANSLATIONS).click("Add 2 files")
    assert re.search(r"b\.txt\D+1\D+a\.txt\D+2", page.errors)
    page.click("Switch off").click("Switch on").click("Remove the corpus")
    page.shows("no corpus").follow("Mix and size").shows("no corpus")


def test_document_ids_mark_an_upload_as_a_parallel_set_and_make_no_corpus(open_page, write):
    ids = write("DOCUMENT_IDS.tsv", "".join(f"{n // 5}\n" for n in range(len(lines("Thai")))))
    files = (write(f"{name[:3]}.txt", "\n".join(lines(name))) for name in ("English", "Thai"))
    open_page("corpora").upload(*files, ids).click("Add 2 files")
    added = Lab().settings.corpora
    assert {name: added[name].parallel for name in added} == dict.fromkeys(
        ("Eng", "Tha"), "Parallel set"
    )


def test_an_upload_shows_how_it_reads_and_errors_name_controls_and_go(open_page, write):
    damaged = write("Hindi.txt", sample("Hindi").encode().replace(b"\n", b"\n\xff", 1))
    page = open_page("corpora").upload(damaged).shows("“Replace damaged characters”")
    assert "line 2" in page.click("Add the file").errors
    records = [{"ask": "Say it.", "said": line} for line in lines("Spanish")] + [{"ask": "No"}]
    assert not page.upload(damaged, write("chat_00", "\n".join(map(json.dumps, records)))).app.error
    assert re.search("JSON Lines.*“said”.*“ask”.* 1 record", page.text)
    page.choose("Text column", ["said", "ask"]).shows("“said” and “ask”")
    page.click("Add, and replace the samples").toggle("Replace damaged characters")
    page.click("Add the file").shows(" 1 damaged")
    assert list(Lab().collection.surveys) == ["chat_00", "Hindi"]
    assert Lab().collection.surveys["Hindi"].notes.replaced_characters == 1


def test_each_parallel_upload_is_a_set_of_its_own(open_page, write):
    page = open_page("corpora").toggle("Use the model-written samples")
    for names, count in ((("news.en", "news.es"), 30), (("talks.eng", "talks.spa"), 40)):
        texts = ("\n".join(lines(name)[:count]) for name in ("English", "Spanish"))
        page.upload(*map(write, names, texts)).toggle(TRANSLATIONS)
        if count == 40:
            page.choose("You have en ← eng; es ← spa already", "training")
        page.click("Add 2 files")
    assert Lab().collection.pivots == {"en": "en", "es": "en", "eng": "eng", "spa": "eng"}


def test_a_rename_keeps_the_weight_in_the_url(open_page, command):
    command("add", PARALLEL / "English.txt", PARALLEL / "Hindi.txt")
    page = open_page("corpora?weight=English:3").fill("Rename", "Eng").click("Save changes")
    assert dict(open_page(page.url.replace("corpora", "")).desk["shares"]) == {
        "Eng": 75,
        "Hindi": 25,
    }
    news = page.toggle("Use the model-written samples").app.sidebar.info[0].value
    assert re.search("1,000.*4,000", news)  # The default size.


def test_new_text_is_asked_about_and_goes_to_its_corpus(open_page, command, write):
    command("add", PARALLEL / "English.txt")
    size, legal = Lab().collection.surveys["English"].text_bytes, SAMPLES / "Legal.txt"
    page = open_page().upload(write("eng.txt", legal.read_bytes()))
    page.choose("You have English ← eng already", "append").click("Add the file")
    assert Lab().collection.surveys["English"].text_bytes == size + legal.stat().st_size
    page.follow("Corpora").shows("eng.txt").upload(legal, to="New text")
    page.choose("What is the new text for", "replace").click("Add the file")
    assert [s.text_bytes for s in Lab().collection.surveys.values()] == [legal.stat().st_size]


def test_files_of_one_name_are_settled_first(open_page, write):
    page = open_page("corpora").upload(write("a.txt", sample("Thai")), write("a.md", "Two.\n"))
    page.app.text_input(
        key=[each.key for each in page.app.text_input if each.label == "Name"][1]
    ).set_value("A")
    assert re.search('2 files.*"a"', page.settle().errors)
    assert "Add 2 files" not in page.text


def test_a_locked_share_stays_with_a_renamed_corpus_in_a_tab_and_in_a_link(open_page, command):
    command("add", f"eng={PARALLEL / 'English.txt'}", PARALLEL / "Hindi.txt")
    page = open_page("?weight=Hindi:1.5&lock=eng&example=eng").follow("Corpora")
    old_link = page.follow("Mix and size").url
    page.follow("Corpora").fill("Rename", "Old").click("Save changes")
    command("add", f"eng={SAMPLES / 'Legal.txt'}")
    desk = page.settle().follow("Mix and size").desk
    assert dict(desk["shares"]) == pytest.approx({"Old": 40, "Hindi": 30, "eng": 30})
    linked = open_page(open_page("?example=Old").url).desk
    assert (desk["locked"], open_page(old_link).desk["locked"]) == (["Old"], ["Old"])
    assert linked["example"] == "Old"


def test_a_pasted_table_groups_every_page(open_page, command):
    command("add", *(PARALLEL / f"{n}.txt" for n in ("English", "Hindi", "Tamil", "Thai")))
    page = open_page("corpora?size=600&weight=Hindi:4")
    page.fill("Paste the table", "code\tgroup\nhi\tSouth\nta\tSouth\nzu\tBantu").click(
        "Apply the table"
    )
    assert re.search(r"2 corpora.*Hindi ← hi.*\bzu\b", page.text, re.DOTALL)
    changes = page.follow("Mix and size").changes()
    [bar] = [bar for bar in page.desk["frame"]["groupBars"] if bar[0] == "South"]
    low, high = changes["Hindi"], changes["Tamil"]
    assert [bar[1], *bar[4:6]] == pytest.approx([(low + high) / 2, low, high], abs=1e-4)
    assert bar[6][0] == "Tamil"
    assert "South" in page.follow("Vocabulary").app.main.header[0].value
    page.follow("Compare").shows(f"worst: Tamil {high:+.1%}")
    assert "South text" in page.follow("Trade-offs").app.main.header[0].value
    assert '"name":"South"' in page.charts
    page.follow("Verdict").shows("3 groups")


def test_a_folders_worth_of_source_files_becomes_one_corpus(open_page, write, workspace):
    body = "import os\n\n\ndef part_{0}(x):\n    return os.path.join(x, '{0}')\n"
    files = [write(f"module_{n}.py", body.format(n)) for n in range(21)]
    open_page("corpora").upload(*files).click("Add, and replace the samples")
    [(name, corpus)] = workspace.settings().corpora.items()
    assert (name, corpus.kind) == ("Code", "code")
    written = sum(file.stat().st_size for file in files)
    assert Lab().collection.surveys["Code"].text_bytes == pytest.approx(written, rel=0.05)


def test_a_table_gives_only_the_chosen_columns_and_mix_csv_uses_them(open_page, command):
    command("add", PARALLEL / "Hindi.txt", PARALLEL / "Tamil.txt")
    table = "language,family,size\nhi,Indo-European,20 GB\nta,Dravidian,1 GB"
    page = open_page("corpora?size=600").fill("Paste the table", table)
    page.choose("Columns to take", ["full_size"]).click("Apply the table")
    _, content = page.follow("Save and export").download("Download mix.csv")
    rows = csv.DictReader(content.decode("utf-8-sig").splitlines())
    assert {row["corpus"]: (row["group"], float(row["epochs"])) for row in rows} == {
        "Hindi": ("Indic", 0.25),
        "Tamil": ("Indic", 5),
    }


def test_an_upload_on_another_page_is_not_taken_for_usage_to_adapt_for(open_page, write):
    files = (write(f"{name}.txt", sample(name)) for name in ("English", "Spanish"))
    page = open_page("").upload(*files).click("Add, and replace the samples")
    page.follow("Adapt")
    assert "usage=" not in page.url and "weight=" not in page.url


def test_a_total_that_repeats_a_corpus_names_it_and_the_total_that_does_not(
    open_page, command, workspace
):
    command("add", PARALLEL / "English.txt", PARALLEL / "Swahili.txt")
    change(workspace, "English", full_size="1 TB")
    change(workspace, "Swahili", full_size="100 MB")
    page = open_page("candidates?mix=equal")
    epochs = Lab().mix_total_bytes / 2 / (100 * limits.MB)
    assert re.search(rf"Swahili\D+{epochs:.3g} .* 200 MB", page.text)

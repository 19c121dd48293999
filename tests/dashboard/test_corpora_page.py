import json

from support import PARALLEL, lines, sample

from tokenizer_lab import Lab

TRANSLATIONS = "These are line-by-line translations of each other"


def test_corpora_are_asked_about_changed_and_removed(open_page, write, workspace):
    pairs = zip(lines("English"), lines("Spanish"), strict=True)
    table = write("pairs.jsonl", "\n".join(json.dumps({"en": en, "es": es}) for en, es in pairs))
    page = open_page("corpora").toggle("Use the model-written samples").shows("no corpus yet")
    page.upload(table).click("Add the file").shows("text in several columns: en and es")
    page.choose("Text column", ["es"]).click("Add the file").shows(lines("Spanish")[0])
    page.fill("Rename", "Español").choose("Mark as", "domain").click("Save changes")
    page.upload(write("terms.txt", "lentejas\n"), to="Glossary").shows("Glossary: terms.txt")
    page.upload(PARALLEL / "Spanish.txt", to="Own held-out file").shows("Nothing is held out")
    assert workspace.settings().corpora["Español"].kind == "domain"

    page.upload(write("a.txt", "one\ntwo\n"), write("b.txt", "un\n"))
    page.toggle(TRANSLATIONS).click("Add 2 files").shows("b.txt has 1 lines but a.txt has 2")
    page.click("Switch off").click("Switch on").click("Remove the corpus")
    page.shows("no corpus yet").follow("Mix and size").shows("There is no corpus")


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
    page = open_page("corpora").upload(damaged).shows("go on with “Replace damaged characters”")
    assert "see line 2" in page.click("Add the file").app.error[0].value
    records = [{"ask": "Say it.", "said": line} for line in lines("Spanish")] + [{"ask": "No"}]
    assert not page.upload(damaged, write("chat_00", "\n".join(map(json.dumps, records)))).app.error
    page.shows("JSON Lines, from the column “said”. Left out: “ask”. Skipped 1 record with no text")
    page.choose("Text column", ["said", "ask"]).shows("the columns “said” and “ask”")
    page.click("Add, and replace the samples").toggle("Replace damaged characters")
    page.click("Add the file").shows("Replaced 1 damaged character")
    assert list(Lab().collection.surveys) == ["chat_00", "Hindi"]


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
    assert "default vocabulary size went from 1,000 to 4,000" in news

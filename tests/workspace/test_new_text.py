"""Text that is added to a corpus, takes the place of its text, or is a set in its language."""

import json
import re

import pytest
from support import PARALLEL, SAMPLES, change, lines, remove, sample

from tokenizer_lab import Lab, LabError, Recipe
from tokenizer_lab.views.corpora.corpus_notes import about_matches
from tokenizer_lab.workspace import intake
from tokenizer_lab.workspace.intake import Upload

LEGAL, MEDICAL = SAMPLES / "Legal.txt", SAMPLES / "Medical.txt"


def survey(name):
    return Lab().collection.surveys[name]


def test_a_name_that_is_taken_is_asked_about_and_then_gets_the_text(command, workspace, write):
    command("add", f"English={PARALLEL / 'English.txt'}")
    before, size = workspace.settings().corpora["English"], survey("English").text_bytes
    assert re.search("English.*--append", command("add", f"english={LEGAL}").err)
    [told] = about_matches({"eng": before}, "append")
    assert told in command("add", f"eng={LEGAL}", "--append").err and "English ← eng" in told
    assert survey("English").text_bytes == size + LEGAL.stat().st_size
    assert "already" in command("add", f"English={LEGAL}", "--append").err
    assert '"English"' in command("add", f"Englsh={MEDICAL}", "--append").err

    assert command("add", f"English={MEDICAL}", "--replace").code == 0
    [after] = workspace.settings().corpora.values()
    assert (after.id, after.name, survey("English").text_bytes) == (
        before.id,
        "English",
        MEDICAL.stat().st_size,
    )


def test_added_text_is_read_by_its_own_options(command, workspace, write):
    rows = [
        {"lang": code, "text": line}
        for code, n in (("es", "Spanish"), ("sw", "Swahili"))
        for line in lines(n)
    ]
    command(
        "add", write("both.jsonl", "\n".join(map(json.dumps, rows))), "--language-column", "lang"
    )
    size, more = survey("es").text_bytes, "Año tras año, más señales.\n"
    upload = Upload("more.txt", more.encode("cp1252"), "es", encoding="cp1252")
    assert not intake.add_uploads(workspace, [upload], use="append").problems
    assert survey("es").text_bytes == size + len(more.encode())
    remove(workspace, "es")
    assert not list((workspace.root / "corpora").rglob("more.txt"))
    workspace.reverse("undo", workspace.latest_step("undo"))
    assert survey("es").text_bytes == size + len(more.encode())


@pytest.mark.parametrize("name", ["English", "Swahili"])
def test_a_side_with_added_text_is_still_scored_on_its_sets_lines(command, workspace, name):
    sides = [Upload(f"{n}.txt", sample(n).encode()) for n in ("English", "Swahili", "Thai")]
    intake.add_uploads(workspace, sides, "Set", keep_samples=False)
    before = Lab().collection.surveys
    command("add", f"{name}={LEGAL}", "--append")
    lab = Lab()
    for each, now in lab.collection.surveys.items():
        assert now.held_out.data == before[each].held_out.data
        assert now.train_bytes == before[each].train_bytes + LEGAL.stat().st_size * (each == name)
    assert lab.score(Recipe(vocab_size=500))["premium"].notna().all()


def test_a_replaced_pivot_keeps_the_documents_of_its_set(workspace):
    ids = "".join(f"{n // 7}\n" for n in range(len(lines("Thai"))))
    sides = [Upload(f"{n}.txt", "\n".join(lines(n)).encode()) for n in ("English", "Thai")]
    intake.add_uploads(workspace, [*sides, Upload("DOCUMENT_IDS.tsv", ids.encode())], "Set")
    held_out = survey("Thai").held_out.data
    assert not intake.add_uploads(workspace, sides[:1], use="replace").problems
    assert survey("Thai").held_out.data == held_out
    short = Upload("English.txt", b"One line.\n")
    [problem] = intake.add_uploads(workspace, [short], use="replace").problems
    assert {"1", str(len(lines("Thai")))} <= set(re.findall(r"\d+", problem))
    assert "English.txt" in problem and "DOCUMENT_IDS.tsv" in problem


def test_files_of_one_name_are_refused_before_any_is_added(workspace):
    uploads = [Upload(name, sample("Thai").encode()) for name in ("a.txt", "tha.txt", "THA.md")]
    with pytest.raises(LabError, match=r'2 .*"tha"'):
        intake.add_uploads(workspace, uploads)
    assert not workspace.settings().corpora


def test_a_set_finds_its_corpora_by_language_and_says_so(command, workspace, write):
    names = {"eng_Latn": "English", "swh_Latn": "Swahili", "tha_Thai": "Thai"}
    [folder] = {write(f"flores/{n}.devtest", sample(text)).parent for n, text in names.items()}
    corpora = f"eng={LEGAL}", f"Kiswahili={write('sw.txt', sample('Spanish'))}"
    told = "held-out.* eng ← eng_Latn.* Kiswahili ← swh_Latn"
    trained = command("train", *corpora, "--parallel", folder, "--format", "json")
    assert re.search(told, trained.err) and list(trained.rows) == ["eng", "Kiswahili", "tha_Thai"]

    command("add", *corpora)
    change(workspace, "eng", name="Web")
    assert re.search("Web and Kiswahili.*--parallel-as", command("add", "--parallel", folder).err)
    assert "Web ← eng_Latn" in command("add", "--parallel", folder, "--parallel-as", "held-out").err
    assert Lab().collection.pivots == dict.fromkeys(["Web", "Kiswahili", "tha_Thai"], "Web")


def test_text_that_is_named_after_no_language_is_a_domain_until_corrected(command, workspace):
    added = command(
        "add", LEGAL, f"sample={PARALLEL / 'Thai.txt'}", f"swa={MEDICAL}", "--format", "json"
    )
    assert [(r["kind"], r["language"], r["group"]) for r in added.rows.values()] == [
        ("domain", None, "Domains"),
        ("language", None, "Southeast Asian"),
        ("language", "Swahili", "Latin"),
    ]
    change(workspace, "Legal", kind="language", language_tag="en")
    assert Lab().collection.language_of("Legal") == "en"

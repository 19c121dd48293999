"""Groups, full sizes, and the table that sets them."""

import csv
import io
import json
import re
from dataclasses import replace

import openpyxl
import pytest
from support import PARALLEL, SAMPLES, cautions_about, change, remove, worded

from tokenizer_lab import Corpus, Lab, LabError, Recipe, limits
from tokenizer_lab.decision.gates import Gate
from tokenizer_lab.tokenizer import Concern
from tokenizer_lab.workspace import corpus_table, intake

TABLE = (
    "corpus,group,full size,traffic\nHindi,South,1.5 TB,20%\ntam,South,3 GB,\nEnglish,,6 TB,50%\n"
)
SAME_TABLE = [
    TABLE.replace(",", "\t").replace("\n", "\r\n"),
    "Our languages\n\nName;Family;Size (GB);Traffic, %\n"
    "hindi;South;1536,0;20\nta;south;3;\nen;;6144;50\n",
    "language,traffic,utf8_bytes,group\nhin_Deva,20,1649267441664,South\nTamil,,3221225472,South\n"
    "eng_Latn,50,6597069766656,\n",
]


@pytest.fixture
def own(workspace):
    sides = [
        Corpus(n, PARALLEL / f"{n}.txt", parallel="Set")
        for n in ("English", "Hindi", "Tamil", "Thai")
    ]
    code = Corpus("Code", SAMPLES / "Code", kind="code")
    intake.register(workspace, [*sides, code], keep_samples=False)


def update(workspace, **fields):
    workspace.update(lambda now: replace(now, **fields))


def percents(mix):
    return {
        name: round(100 * share, 6) for name, share in Lab().engine.shares(Recipe(mix=mix)).items()
    }


def test_a_group_takes_a_share_inside_a_kind_and_around_a_member(own, workspace, command):
    assert percents({"group:indic": 40, "Hindi": 10, "kind:language": 90}) == {
        **{"English": 25, "Hindi": 10, "Tamil": 30, "Thai": 25, "Code": 10}
    }
    change(workspace, "Thai", group="INDIC")
    assert percents({"group:Indic": 60})["Thai"] == 20
    update(workspace, traffic={"group:Indic": 90})
    assert Lab().policy.traffic == dict.fromkeys(["Hindi", "Tamil", "Thai"], 30)
    rows = json.loads(
        command("sweep", "--vary", "group:Indic", "--step", 50, "--format", "json").out
    )
    assert {r["share"] for r in rows if (r["varied_share"], r["corpus"]) == (1, "Thai")} == {
        0.3333333333
    }
    assert (
        "group:Latin, group:Indic and group:Code" in command("train", "--mix", "group:Indo=5").err
    )


def test_a_gate_on_a_group_holds_for_each_member_also_one_that_is_off(own, workspace):
    recipe = Recipe(vocab_size=1000, mix={"Hindi": 40, "Tamil": 2})
    premiums = Lab().score(recipe).set_index("corpus")["premium"]
    limit = (premiums["Hindi"] + premiums["Tamil"]) / 2
    update(workspace, gates=(Gate("premium", corpus="group:Indic", max=limit),))

    def statuses():
        return Lab().check(Recipe(vocab_size=1000, mix=mix)).set_index("corpus")["status"].to_dict()

    mix = recipe.mix
    assert statuses() == {"Tamil": "fail", "Hindi": "pass"}
    change(workspace, "Tamil", enabled=False)
    mix = {"Hindi": 40}
    assert statuses() == {"Tamil": "not measured", "Hindi": "pass"}
    remove(workspace, "Hindi", "Tamil")
    with pytest.raises(LabError, match=r'gates.*"Indic"'):
        Lab().check(Recipe())


def test_removing_members_leaves_the_others_their_traffic_and_is_one_step(own, workspace):
    update(workspace, traffic={"group:Indic": 60})
    before = workspace.text()
    remove(workspace, "Tamil", "Thai")
    assert workspace.settings().traffic == pytest.approx(
        {"group:Indic": 30, "Tamil (removed)": 30, "Thai (removed)": 40 / 3}
    )
    workspace.reverse("undo", workspace.latest_step("undo"))
    assert workspace.text() == before


@pytest.mark.parametrize(
    ("typed", "size"),
    [
        *[("5 TB", 5 * 2**40), ("1,5gb", 1.5 * 2**30), ("2 GiB", 2**31), ("1,234,567", 1234567)],
        *[
            (4096, 4096),
            ("1.2e+12", 1.2e12),
            ("1.234.567 bytes", 1234567),
            ("3 000 MB", 3000 * 2**20),
        ],
        *[("1,500 GB", None), ("0", None), ("-1 GB", None), ("5B tokens", None), ("1e99", None)],
    ],
)
def test_a_size_is_read_as_people_type_it_or_not_at_all(typed, size):
    assert limits.size_in_bytes(typed) == size


def test_natural_temperature_repetition_and_traffic_follow_the_full_sizes(own, workspace, command):
    sizes = {"English": "64 GB", "Hindi": "16 GB", "Tamil": "4 GB", "Thai": "1 GB", "Code": "1 GB"}
    for name, size in sizes.items():
        change(workspace, name, full_size=size)
    assert percents("natural")["English"] == pytest.approx(6400 / 86)
    rows = command(
        "train", "--mix", "Temperature:0.5", "--vocab-size", 500, "--format", "json"
    ).rows
    assert [16 * row["share"] for row in rows.values()] == [8, 4, 2, 1, 1]
    assert rows["Thai"]["repetition"] == pytest.approx(86 / 16)
    by_preset = command("size", "--traffic", "temperature:0.5", "--format", "json")
    typed = (f"--traffic={name}={100 * row['share']}" for name, row in rows.items())
    assert (by_preset.code, by_preset.out) == (0, command("size", *typed, "--format", "json").out)
    assert re.search("temperature:3.* 0 to 1", command("train", "--mix", "temperature:3").err)


def test_a_corpus_without_a_full_size_is_not_starved_in_silence(own, workspace, command):
    change(workspace, "Hindi", full_size="5 TB")
    warning = worded(Concern.NO_FULL_SIZE, ["English", "Tamil", "Thai", "Code"])
    assert warning in command("train", "--mix", "natural").err and "English, Tamil" in warning
    assert Concern.NO_FULL_SIZE not in cautions_about(Lab().engine, Recipe())


def test_an_export_tells_the_data_team_what_to_sample(own, workspace, command, tmp_path):
    command("train", "--mix", "Hindi=50", "--mix", "Thai=0", "--vocab-size", 500, "--save", "A")
    change(workspace, "Hindi", name="=Hin", full_size="2 GB")
    command("export", "A", "--out", tmp_path / "out", "--mix-total", "8 GB")
    first, *others = csv.DictReader(
        (tmp_path / "out" / "mix.csv").read_text("utf-8-sig").splitlines()
    )
    assert [first[key] for key in ("corpus", "share", "bytes_to_sample", "epochs")] == [
        *("'=Hin", "0.5", str(4 * 2**30), "2.0")
    ]
    assert sum(int(row["bytes_to_sample"]) for row in others) == pytest.approx(4 * 2**30, abs=2)
    readme = (tmp_path / "out" / "README.md").read_text("utf-8")
    assert "pretraining" in readme and " 8 GB" in readme


def as_workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    rows = [("Corpus", "Group", "Full size", "Traffic"), ("Hindi", "South", "1.5 TB", 20)]
    for row in (*rows, ("Tamil", "South", 3 * 2**30), ("English", None, "6 TB", 50)):
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("table", [TABLE, *SAME_TABLE, None])
def test_a_table_sets_groups_sizes_and_traffic_however_it_is_saved(own, workspace, table):
    before, file = (
        workspace.text(),
        (table.encode(), "a.csv") if table else (as_workbook(), "a.xlsx"),
    )
    assert corpus_table.import_table(workspace, *file).without_full_size == ["Thai", "Code"]
    lab = Lab()
    assert lab.collection.shown_groups["South"] == ["Hindi", "Tamil"]
    assert [c.full_bytes for c in lab.settings.corpora.values()] == [
        6 * 2**40,
        3 * 2**39,
        3 * 2**30,
        None,
        None,
    ]
    assert lab.settings.traffic == {"Hindi": 20, "English": 50}
    assert workspace.latest_step("undo").before == before


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("corpus,size\nHindi,lots", '"lots".*"Hindi"'),
        ("corpus,traffic\nHindi,70\nThai,70", "140%"),
        ("corpus,traffic\nHindi,0.2\nThai,0.3", "0.5.*fraction"),
        ("corpus,traffic\nHindi,20\nZulu,30", "traffic.*Zulu"),
        ("corpus,group\nHindi,a\nhindi,b", "two rows"),
        ("corpus,group\nHindu,a", '"Hindi"'),
        ("corpus,kind\nHindi,poetry", 'kind.*"poetry"'),
        ("Hindi,Indic\nTamil,Indic", "header"),
        ("", "header"),
    ],
)
def test_a_bad_table_says_why_and_changes_nothing(own, workspace, command, write, table, message):
    before, result = workspace.text(), command("add", "--table", write("table.csv", table))
    assert (result.code, workspace.text()) == (2, before), result.err
    assert re.search(message, result.err)


def test_pin_takes_a_name(own, workspace, command, tmp_path):
    command("train", "--vocab-size", 400, "--out", tmp_path / "v1")
    for _ in range(2):
        assert command("pin", tmp_path / "v1", "--name", "In production").code == 0
    assert (workspace.settings().baseline, len(workspace.settings().saved)) == ("In production", 1)

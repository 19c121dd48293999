import csv
import io
import json
import random
import re
import socket
import string
import subprocess
import sys

import pytest
import tokenizers
from support import PARALLEL, SAMPLES, free_port, sample, worded

from tokenizer_lab import Lab, Recipe
from tokenizer_lab.decision.sweep import group_of, sweep
from tokenizer_lab.tokenizer import Concern
from tokenizer_lab.views.decide.searches import about_sweep

ENGLISH, HINDI, CODE = PARALLEL / "English.txt", PARALLEL / "Hindi.txt", SAMPLES / "Code"
JSON = ("--format", "json")


def test_train_then_evaluate_and_split_with_the_export(command, tmp_path):
    out = tmp_path / "out"
    trained = command(
        "train", f"hi={HINDI}", ENGLISH, CODE, "--mix", "Code=50%", "--out", out, *JSON
    ).rows
    assert {name: row["share"] for name, row in trained.items()} == {
        "hi": 0.25,
        "English": 0.25,
        "Code": 0.5,
    }
    theirs = tokenizers.Tokenizer.from_file(str(out / "tokenizer.json"))
    scored = command("evaluate", out, HINDI, *JSON).rows["Hindi"]
    assert (scored["bytes"], scored["tokens"]) == (
        HINDI.stat().st_size,
        len(theirs.encode(sample("Hindi"))),
    )
    tokens = json.loads(command("split", out / "tokenizer.json", "the ᚠ", *JSON).out)
    assert [token["id"] for token in tokens] == theirs.encode("the ᚠ").ids
    assert (tokens[0]["start"], tokens[-1]["end"], tokens[-1]["text"]) == (0, 7, "<A0>")


def test_a_parallel_folder_is_corpora_unless_a_file_is_named_like_one(command):
    as_corpora = command("train", CODE, "--parallel", PARALLEL, *JSON).rows
    assert as_corpora["Thai"]["share"] == pytest.approx(1 / 13)
    as_held_out = command(
        "train", f"English={SAMPLES / 'Legal.txt'}", "--parallel", PARALLEL, *JSON
    ).rows
    assert as_held_out["English"]["bytes"] == ENGLISH.stat().st_size
    assert (as_held_out["Thai"]["share"], as_held_out["English"]["premium"]) == (0, 1)


def test_holdout_zero_scores_everything_and_says_so(command):
    result = command("train", ENGLISH, "--holdout", 0, *JSON)
    assert result.rows["English"]["bytes"] == ENGLISH.stat().st_size
    assert worded(Concern.NOTHING_HELD_OUT, ["English"]) in result.err


def test_a_name_never_becomes_a_formula(command, write):
    path = write("@SUM(A1).txt", sample("Thai"))
    (row,) = csv.DictReader(command("train", path, "--format", "csv").out.splitlines())
    assert (row["corpus"], row["tokens_per_word"]) == ("'@SUM(A1)", "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "missing.txt"], "no file.*missing.txt"),
        (["train", ENGLISH, ENGLISH], '"English".*name'),
        (["train", "--vocab-size", 100], " 100 .* 260"),
        (["train", "--vocab-size", 300_000], "262,144"),
        (["train", "--vocab-size", "many"], "--vocab-size"),
        (["train", "--mix", "Code=170"], "170%.* 0 to 100"),
        (["train", "--mix", "Code"], "NAME=PERCENT"),
        (["train", "--algorithm", "bpee"], '"bpe"'),
        (["train", "--holdout", 1], r"hold-out.* 1\b"),
        (["train", "--out", ENGLISH], "English.txt.*folder"),
        (["train", ENGLISH, "--encoding", "klingon"], '"klingon".*utf-8'),
        (["train", ENGLISH, "--save", "equal shares"], '"equal shares".*taken'),
        (["train", "--workspace", ENGLISH], "English.txt.*folder.*lab.toml"),
        (["evaluate", "missing/tokenizer.json", ENGLISH], "no tokenizer.*missing/tokenizer.json"),
        (["sweep", "--vary", "Klingon"], '"Klingon"'),
        (["sweep", ENGLISH, "--vary", "English"], "second corpus"),
        (["optimize", "--traffic", "Klingon=5"], 'traffic.*"Klingon"'),
        (["optimize", ENGLISH, CODE, "--goal", "fairness"], "parallel set"),
        (["add"], "tokenizer-lab add "),
    ],
)
def test_bad_input_exits_2_with_one_line(command, arguments, message):
    result = command(*arguments)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert re.search(message, result.err)


def test_a_port_in_use_is_reported(command):
    with socket.create_server(("127.0.0.1", free_port())) as taken:
        port = taken.getsockname()[1]
        assert re.search(f"{port}.*--port", command("--port", port).err)


def test_check_exits_1_unless_every_gate_passes(command, tmp_path):
    command("train", "--mix", "Code=70", "--save", "Heavy")
    best = command("optimize", "--traffic", "Code=40", "--out", tmp_path / "best", *JSON).rows
    assert best["Code"]["share"] > 1 / 15 and best["Code"]["change"] < 0
    command("train", "--algorithm", "sentencepiece-bpe", "--out", tmp_path / "even")
    heavy = command("check", "Heavy")
    assert (heavy.code, "Verdict: do not use" in heavy.err, "✗ fail" in heavy.out) == (
        1,
        True,
        True,
    )
    assert command("check", tmp_path / "even").code == 1  # It is its own baseline.
    command("train", "--vocab-size", 2000, "--out", tmp_path / "today")
    command("pin", tmp_path / "today")
    assert command("check", tmp_path / "even").code == 0


def test_compare_trains_algorithms_by_name_and_flags_lost_text(command):
    rows = json.loads(command("compare", "bpe", "wordpiece", "--mix", "Code=70", *JSON).out)
    chinese = {row["tokenizer"]: row for row in rows if row["corpus"] == "Chinese"}
    assert (
        chinese["bpe"]["tokens"]
        == command("train", "--mix", "Code=70", *JSON).rows["Chinese"]["tokens"]
    )
    assert [row["flattered"] for row in chinese.values()] == [False, True]


def test_sweep_gives_a_record_for_each_share_and_corpus(command):
    result = command(
        "sweep", ENGLISH, HINDI, "--vary", "Hindi", "--step", 50, "--traffic", "Hindi=90", *JSON
    )
    hindi = [row for row in json.loads(result.out) if row["corpus"] == "Hindi"]
    assert (hindi[0]["share"], hindi[-1]["share"]) == (0, 1)
    assert hindi[0]["change"] > 0 > hindi[-1]["change"]
    lab = Lab({"English": ENGLISH, "Hindi": HINDI})
    policy = lab.policy.overridden({"Hindi": 90}, None)
    swept = sweep(lab.engine, policy, Recipe(), group_of(lab.engine, "Hindi"), 50)
    answer = about_sweep(swept, "Hindi")
    assert answer in result.err and "Hindi" in answer and f"{swept.largest.percent:.3g}%" in answer


@pytest.mark.cold
def test_a_cached_train_imports_nothing_heavy_and_litters_nothing(command, tmp_path):
    command("train", ENGLISH)
    script = (
        f"import sys; from tokenizer_lab import cli; cli.run(['train', {str(ENGLISH)!r}]);"
        "print({'numba', 'pandas', 'streamlit', 'tokenizers', 'plotly'} & set(sys.modules))"
    )
    (tmp_path / "empty").mkdir()
    ran = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path / "empty",
        capture_output=True,
        text=True,
        check=True,
        timeout=300,
    )
    assert "English" in ran.stdout
    assert (ran.stdout.splitlines()[-1], list((tmp_path / "empty").iterdir())) == ("set()", [])


def test_help_lists_the_usual_options_before_the_rare_ones(command):
    options = re.findall(r"^  (--[\w-]+)", command("train", "--help").out, re.MULTILINE)
    assert {"--vocab-size", "--mix", "--like", "--out", "--save"} <= set(options[:10])


def test_a_report_replaces_only_a_report(command, write):
    command("add", write("a.txt", sample("English")[:3000]))
    command("train", "--vocab-size", 300, "--save", "A")
    thesis = write("thesis.html", "<!doctype html><title>Mine</title>")
    refused = command("report", "A", "--out", thesis)
    assert (refused.code, "Mine" in thesis.read_text("utf-8")) == (2, True)
    for options in (["--overwrite"], []):
        assert command("report", "A", "--out", thesis, *options).code == 0


@pytest.mark.parametrize("text", ["a\r\nb", "a\rb", 'a\n"b,\r'])
def test_csv_has_a_row_for_each_token_whatever_it_holds(command, tmp_path, text):
    command("train", "--vocab-size", 300, "--out", tmp_path / "x")
    table, rows = (
        command("split", tmp_path / "x", text, "--format", f).out for f in ("csv", "json")
    )
    read = list(csv.DictReader(io.StringIO(table, newline="")))
    assert read == [{key: str(value) for key, value in row.items()} for row in json.loads(rows)]


def test_the_default_size_makes_room_for_the_terms(command, write, tmp_path):
    draw, text = random.Random(0), write("a.txt", sample("English"))
    terms = sorted({"".join(draw.choices(string.ascii_lowercase, k=9)) for _ in range(1000)})
    plain = command("train", text, "--format", "json").rows["a"]["tokens"]
    options = "--keep-whole", write("terms.txt", "\n".join(terms)), "--out", tmp_path / "out"
    assert command("train", text, *options, "--format", "json").rows["a"]["tokens"] <= plain
    tokenizer = tokenizers.Tokenizer.from_file(str(tmp_path / "out" / "tokenizer.json"))
    assert {len(tokenizer.encode(form).ids) for t in terms for form in (t, f" {t}")} == {1}

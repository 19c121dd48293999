"""One tokenizer gets the same figures on every page and from every command, by any name."""

import json
import random
from dataclasses import replace
from functools import partial

import pytest
from support import PARALLEL, SAMPLES, lines
from transformers import AutoTokenizer

from tokenizer_lab import Corpus, Lab, Recipe
from tokenizer_lab.adapting.ways import AdaptRequest, adaptations
from tokenizer_lab.analysis.exploration import explore
from tokenizer_lab.analysis.ranking import rank
from tokenizer_lab.analysis.slots import SlotTables
from tokenizer_lab.candidates import CURRENT, Way
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.recipe import Conventions
from tokenizer_lab.views.decide.verdict_words import advice, headline

NAMES = ["English", "Hindi", "Thai"]


@pytest.fixture
def own(command):
    command("add", *(PARALLEL / f"{name}.txt" for name in NAMES), SAMPLES / "Code")


def records(result):
    return json.loads(result.out)


def changes(rows):
    return {row["corpus"]: (row["tokens"], row["change"], row.get("share")) for row in rows}


def page_figures(lab, source):
    """What the pages draw from. Each page must agree with the others."""
    comparison, verdict = lab.compare(source), lab.verdict(source)
    rows = explore(comparison, partial(Policy().traffic_shares, comparison.candidate.engine)).rows
    ranked = rank({"x": comparison, "other": lab.compare(Recipe(vocab_size=300))}).by_corpus
    ranked = ranked[ranked["tokenizer"] == "x"]
    assert changes(rows) == changes(verdict.trial.rows)
    assert ranked["change"].tolist() == [row["change"] for row in rows]
    slots = SlotTables.of(comparison)
    checks = [check.record() for check in verdict.trial.checks]
    return (
        rows,
        checks,
        headline(verdict),
        advice(verdict),
        slots.now.to_dict(),
        slots.before.to_dict(),
    )


def command_figures(command, source):
    checked = command("check", source, "--format", "json")
    compared = records(command("compare", source, "--format", "json"))
    others = [["evaluate", source], ["audit", source], ["split", source, "फ़सल <s>12345"]]
    outputs = [records(command(*each, "--format", "json")) for each in others]
    return changes(compared), records(checked), checked.code, outputs


def made(kind, seed, command, folder):
    """Saves a tokenizer as "It", and returns the other ways to name it."""
    draw, out = random.Random(seed), folder / "out"
    recipe = Recipe(
        algorithm=kind if kind == "wordpiece" else "bpe",
        vocab_size=draw.randrange(500, 1200),
        mix={draw.choice(NAMES): draw.randrange(5, 60)},
        split_rule=draw.choice(["gpt2", "digits", "gpt4o"]),
    )
    lab = Lab()
    if kind in ("bpe", "wordpiece"):
        lab.saver.save("It", lab.resolver(recipe))
        lab.export(recipe, out)
        return [recipe, out]
    lab.export(recipe, folder / "model")
    (folder / "model" / "manifest.json").unlink()
    if kind == "reference":
        lab.saver.save("It", lab.resolver(folder / "model"))
        return [folder / "model"]
    step = ["--add", draw.randrange(20, 200)] if kind == "extend" else ["--vocab-size", 450]
    command(kind, folder / "model", *step, "--out", out, "--save", "It")
    return [out]


@pytest.mark.parametrize("is_pinned", [False, True])
@pytest.mark.parametrize("kind", ["bpe", "wordpiece", "reference", "extend", "prune"])
def test_pages_and_commands_agree_by_name_and_by_path(own, command, tmp_path, kind, is_pinned):
    sources = made(kind, len(kind) + is_pinned, command, tmp_path)
    if is_pinned:
        command("train", "--vocab-size", 700, "--mix", "Code=50", "--out", tmp_path / "today")
        command("pin", tmp_path / "today")
    command("export", "It", "--out", tmp_path / "again")
    lab = Lab()
    shown, printed = page_figures(lab, "It"), command_figures(command, "It")
    assert printed[:2] == (changes(shown[0]), shown[1])
    for source in [*sources, tmp_path / "again"]:
        assert page_figures(lab, source) == shown
        if isinstance(source, Recipe):
            assert lab.check(lab.train(source)).equals(lab.check("It"))
        else:
            assert command_figures(command, source) == printed


def test_pinning_and_unpinning_an_export_leaves_its_verdict(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command(
        "train", "--split-rule", "gpt2", "--vocab-size", 3000, "--mix", "Code=10", "--out", "exp"
    )
    before = command("check", "./exp")
    command("pin", "./exp")
    command("pin", "equal")
    after = command("check", "exp")
    assert (after.out, "Verdict: retune" in after.err) == (before.out, True)


@pytest.mark.parametrize("is_pinned", [False, True])
def test_each_way_to_adapt_reads_the_same_once_it_is_saved(own, is_pinned):
    if is_pinned:
        Lab().saver.pin(replace(Lab().resolver(Recipe(vocab_size=600)), name="Today"))
    lab = Lab()
    base = lab.resolver(CURRENT, Recipe(mix={"Code": 70}, vocab_size=900))
    for way, adapted in adaptations(lab.policy, base, AdaptRequest(["Hindi"], 200)).items():
        lab.saver.save(way, adapted.trial.candidate)
        assert changes(page_figures(Lab(), way)[0]) == changes(adapted.trial.rows)
        assert Lab().verdict(way).trial.memory_mb == adapted.memory_mb
    if not is_pinned:
        tokens = (
            lab.score(each).set_index("corpus")["tokens"]
            for each in (Lab().resolver(Way.EXTEND), base)
        )
        extended = changes(Lab().compare(Way.EXTEND).rows())["Hindi"][1]
        assert extended == next(tokens)["Hindi"] / next(tokens)["Hindi"] - 1


def test_a_saved_name_comes_before_an_algorithm_and_a_path(own, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved = command("train", "--vocab-size", 400, "--save", "bpe", "--format", "json").rows
    for has_folder in (False, True):
        compared = command("compare", "bpe", "--format", "json")
        assert compared.rows["Thai"]["tokens"] == saved["Thai"]["tokens"]
        assert ("./bpe" in compared.err) is has_folder
        command("train", "--vocab-size", 500, "--out", "bpe")


def test_a_default_that_is_asked_for_overrides_what_like_brings(command, tmp_path):
    command("train", "--split-rule", "gpt2", "--special-token", "<go>", "--out", tmp_path / "x")

    def conventions(*options):
        command("train", "--like", tmp_path / "x", *options, "--out", tmp_path / "y")
        read = Lab().resolver(tmp_path / "y").recipe.conventions
        return read.split_rule, read.special_tokens

    usual = Recipe().special_tokens
    assert conventions() == ("gpt2", ("<go>",))
    assert conventions("--split-rule", "default") == ("default", ("<go>",))
    assert conventions(*(f"--special-token={t}" for t in usual)) == ("gpt2", ("<go>", *usual))


def test_tokens_that_only_the_config_names_count_everywhere(own, command, tmp_path):
    folder = tmp_path / "model"
    command("train", "--vocab-size", 3000, "--out", folder)
    config = json.loads((folder / "tokenizer_config.json").read_bytes())
    config["additional_special_tokens"] = ["<|tool|>", "<|call|>"]
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    command("pin", folder)
    lab = Lab()
    assert len(AutoTokenizer.from_pretrained(folder)) == 3002
    for source in (folder, "model"):
        assert (
            lab.verdict(source).trial.candidate.scores.vocab_size
            == lab.resolver(source).tokenizer.vocab_size
            == 3002
        )
        assert [
            t["id"] for t in records(command("split", source, "<|call|>", "--format", "json"))
        ] == [3001]


MARKERS = ("<unk>", "<|im_start|>", "<|im_end|>", "#7#", "<｜tool｜>")
SWALLOWING = Conventions(special_tokens=MARKERS[:3], flags={"lstrip": ("<|im_end|>",)})


@pytest.mark.parametrize(
    "options",
    [
        {"special_tokens": MARKERS[:4]},
        {"special_tokens": MARKERS[:4], "normalize": "nfc", "split_rule": "gpt2"},
        {"special_tokens": MARKERS[:4], "algorithm": "superbpe"},
        {"special_tokens": MARKERS, "algorithm": "wordpiece"},
        {"special_tokens": MARKERS},
        {"like": SWALLOWING},
    ],
)
def test_a_chat_log_counts_as_transformers_counts_it(write, tmp_path, options):
    draw = random.Random(0)
    chat = "".join(
        f"<|im_start|>{draw.choice(MARKERS)}e\u0301 {line}"
        f"{draw.choice(['', ' ', '##7#'])}<|im_end|>\n"
        for line in lines("English")
    )
    path, recipe = write("chat.txt", chat), Recipe(vocab_size=700, **options)
    lab = Lab([Corpus("Chat", path)], holdout=0)
    lab.export(recipe, tmp_path / "out")
    ids = AutoTokenizer.from_pretrained(tmp_path / "out").encode(chat, add_special_tokens=False)
    assert ids.count(2) >= len(lines("English"))
    assert lab.train(recipe).encode(chat) == ids
    for source in (recipe, tmp_path / "out"):
        assert lab.score(source)[["tokens", "unknown_rate"]].values.tolist() == [[len(ids), 0]]
    assert lab.resolver(recipe).token_uses()[2] == ids.count(2)

import json
from collections import Counter

import pytest
import tokenizers
from support import lines, ready_made, sample

from tokenizer_lab import Lab, Recipe
from tokenizer_lab.analysis.audit import Finding, audit, quick_audit
from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.corpus import reader
from tokenizer_lab.recipe.algorithms import ALGORITHMS
from tokenizer_lab.tokenizer.backends import byte_level
from tokenizer_lab.tokenizer.backends.hugging_face import JsonTokenizer
from tokenizer_lab.views.explore.audit_words import FINDINGS, summary

NOTICE = "Copyright Zyxwvuts, all rights reserved.\n"


def findings(result):
    assert result.code == 0, result.err
    return [(row["id"], row["text"], row["finding"]) for row in json.loads(result.out)]


def test_a_worked_example(command, write):
    merges = [("a", "b"), ("b", "c"), ("a", "bc"), ("Ã", "©"), ("a", "Ã")]
    merges += [(unit * 2**n, unit * 2**n) for unit in ("=", "Ġ") for n in range(6)]
    tokens = [*byte_level.CHARACTERS, *map("".join, merges)]
    model = {"vocab": {token: index for index, token in enumerate(tokens)}, "merges": merges}
    file = JsonTokenizer.byte_level_bpe(model, Recipe(special_tokens=()).conventions).file
    result = command("audit", write("tokenizer.json", file), "--format", "json")
    assert findings(result) == [
        (258, "abc", "unreachable"),
        (260, "a<C3>", "partial_character"),
        (266, "=" * 64, "long"),
    ]
    assert "(--whole-characters)" in result.err
    assert "not audited" in result.err


@pytest.mark.download
def test_gpt2_has_the_published_counts(download, command):
    """Land and Bartolo (2024), "Fishing for Magikarp"."""
    download("openai-community/gpt2")
    reported = findings(command("audit", "openai-community/gpt2", "--format", "json"))
    counts = Counter(finding for *_, finding in reported)
    assert (counts["partial_character"], counts["unreachable"]) == (216, 0)


@pytest.mark.cold
@pytest.mark.parametrize("batch_bytes", [reader.BATCH_BYTES, 5000])
def test_unused_tokens_and_those_of_one_source(command, write, tmp_path, monkeypatch, batch_bytes):
    monkeypatch.setattr(reader, "BATCH_BYTES", batch_bytes)
    records = [f"{line}\n{NOTICE}" for line in lines("English")] + ["Mr Qwertyuiop met" * 30]
    corpus = write("a.jsonl", "\n".join(json.dumps({"text": text}) for text in records))
    command("train", corpus, "--holdout", 0, "--vocab-size", 2000, "--out", tmp_path / "out")
    reported = findings(command("audit", tmp_path / "out", corpus, "--format", "json"))
    exported = tokenizers.Tokenizer.from_file(str(tmp_path / "out" / "tokenizer.json"))
    used = {i for text in records for i in exported.encode(text.rstrip("\n") + "\n").ids}
    assert {i for i, _, finding in reported if finding == "unused"} == set(range(260, 2000)) - used
    owed = {text for _, text, finding in reported if finding == "one_source"}
    assert {" Zyxwvuts", " Qwertyuiop", " reserved"} <= owed
    assert not owed & {" the", " and", " water"}


def test_a_recipe_is_audited_as_real_encoding_finds_it(write):
    texts = {"Hindi": sample("Hindi") + "\u0958ा\n" * 9, "English": sample("English") + NOTICE * 9}
    lab = Lab({name: write(f"{name}.txt", text) for name, text in texts.items()}, holdout=0)
    recipe = Recipe(mix="natural", normalize="nfc", vocab_size=3000)
    replayed, encoded = (
        audit(each, with_text=True)
        for each in (lab.resolver(recipe), ready_made(lab, lab.train(recipe)))
    )
    assert replayed == encoded
    assert all(replayed.ids[each] for each in (Finding.UNUSED, Finding.ONE_SOURCE))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_tokens_that_only_follow_others_are_not_unreachable(samples, algorithm):
    recipe = Recipe(algorithm=algorithm, split_rule="gpt4o" if algorithm == "bpe" else "default")
    reported = audit(Candidate(samples.engine, recipe), with_text=True)
    assert set(reported.ids[Finding.UNREACHABLE]) <= set(reported.ids[Finding.UNUSED])


def test_the_summary_counts_them_and_the_cure_cures(samples):
    recipe = Recipe(mix={"Thai": 90})
    long = sum(len(p) > 32 and not p.isspace() for p in samples.train(recipe).pieces)
    label = FINDINGS[Finding.LONG].label
    assert f"{long} {label}" in summary(quick_audit(samples.resolver(recipe)))
    cured = Recipe(mix={"Thai": 90}, max_token_bytes=32)
    assert label not in summary(quick_audit(samples.resolver(cured)))

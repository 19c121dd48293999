"""A recipe's options: what they do to the vocabulary, and that the figures stay the export's."""

import json
import re
import unicodedata
from dataclasses import fields, replace

import numpy as np
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    PARALLEL,
    cautions_about,
    lines,
    obvious_bpe,
    ready_made,
    rows,
    sample,
    warnings_about,
    worded,
)

from tokenizer_lab import Lab, LabError, Recipe
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.cli.recipe_options import RecipeOptions
from tokenizer_lab.corpus import patterns
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.corpus.word_table import WordTable, starts_of
from tokenizer_lab.kernels import merging
from tokenizer_lab.recipe.algorithms import ALGORITHMS
from tokenizer_lab.recipe.recipe import OPTIONS
from tokenizer_lab.recipe.roles import guessed_roles
from tokenizer_lab.tokenizer import Concern
from tokenizer_lab.tokenizer.backends import byte_level
from tokenizer_lab.training import bpe, whole_terms
from tokenizer_lab.training.merges import ID_OF_BYTE, MergeLimits
from tokenizer_lab.views.common.recipe_words import LABELS

TERMS = ("acetaminophen", "Kubernetes", "हाइड्रोजन", "量子计算", "aaaaaa")
WORDS = st.lists(st.text("ab éक中🙂", min_size=1, max_size=7), min_size=1, max_size=6)


def keeps_characters_whole(piece):
    """It is whole characters, or lies inside one."""
    is_whole = piece.decode("utf-8", "ignore").encode() == piece
    return is_whole or (piece[0] >= 0x80 and all(0x80 <= byte < 0xC0 for byte in piece[1:]))


def learned(words, limits, wanted):
    text = Text.apart(word.encode() for word in words)
    table = WordTable.counted(text.array, starts_of(text.run_ends), text.run_ends)
    return bpe.learn({"": table}, {"": 1}, limits, wanted, None)


def spelled(merges):
    pieces = [bytes([byte]) for byte in byte_level.BYTES]
    for left, right in merges.tolist():
        pieces.append(pieces[left] + pieces[right])
    return pieces


@settings(max_examples=200)
@given(WORDS, st.sampled_from([None, 2, 3, 5, 8]), st.booleans())
def test_the_kernel_agrees_with_obvious_bpe_under_limits(words, most_bytes, whole):
    def allowed(symbols):
        piece = bytes(byte_level.BYTES[symbol] for symbol in symbols)
        return len(piece) <= (most_bytes or 99) and (not whole or keeps_characters_whole(piece))

    symbols = [(list(word.encode().translate(ID_OF_BYTE)), 1) for word in words]
    expected, _ = obvious_bpe(symbols, 256, 40, allowed)
    assert list(map(tuple, learned(words, MergeLimits(most_bytes, whole), 40).tolist())) == expected


@settings(max_examples=300)
@given(WORDS, WORDS, st.integers(0, 60))
def test_terms_take_the_last_slots_and_leave_none_empty(words, terms, room):
    natural, terms = learned(words, MergeLimits(None, True), 99), [term.encode() for term in terms]
    merges = whole_terms.with_terms(natural, terms, room)
    pieces = spelled(merges)
    assert min(room, len(natural)) <= len(merges) <= room
    assert len(set(pieces)) == len(pieces)
    assert all(map(keeps_characters_whole, pieces))
    assert whole_terms.still_split(merges, terms) == [term for term in terms if term not in pieces]
    if room >= sum(map(len, terms)):
        assert set(terms) <= set(pieces)


@pytest.mark.parametrize("size", [300, 2000, 262_144])
@pytest.mark.parametrize(
    "options",
    [
        {"max_token_bytes": 6, "whole_characters": True, "reserve": 5, "add_bos": True},
        {"keep_whole": TERMS, "normalize": "nfc"},
        {"split_pattern": r"\p{L}*|\d\d"},
    ],
    ids=["limits", "terms", "pattern"],
)
def test_scores_equal_real_encoding(samples, options, size):
    if "split_pattern" in options:  # Each corpus then takes processes of its own.
        names = ("Hindi", "Chinese", "Code")
        samples = Lab(
            [samples.collection.corpora[n] for n in names], workspace=samples.workspace.root
        )
    recipe, engine = Recipe(vocab_size=size, **options), samples.engine
    tokenizer = samples.train(recipe)
    encoded = samples.score(ready_made(samples, tokenizer))
    assert samples.score(recipe)[encoded.columns].equals(encoded)
    curves = engine.token_curves(replace(recipe, vocab_size=1000), [size])
    assert [tokens for (tokens,) in curves.values()] == encoded["tokens"].tolist()
    assert Candidate(engine, recipe).file_bytes == len(tokenizer.file)


@pytest.mark.cold
def test_limits_hold_for_every_token_and_keep_every_size_free(samples, monkeypatch):
    recipe = Recipe(max_token_bytes=9, whole_characters=True)
    plain, pieces = samples.train().pieces[4:], samples.train(recipe).pieces[4:]
    assert (max(map(len, plain)) > 9, all(map(keeps_characters_whole, plain))) == (True, False)
    assert (max(map(len, pieces)), all(map(keeps_characters_whole, pieces))) == (9, True)
    monkeypatch.setattr(merging, "learn", None)
    assert samples.train(replace(recipe, vocab_size=1000)).pieces[4:] == pieces[:996]


def test_train_says_what_each_limit_costs(samples, command):
    limited = Recipe(max_token_bytes=6, whole_characters=True)
    change = samples.score(limited, baseline=Recipe(whole_characters=True))["change"].mean()
    said = command("train", "--max-token-bytes", 6, "--whole-characters").err
    [cost] = [line for line in said.splitlines() if LABELS["max_token_bytes"] in line]
    assert f"{change:+.2%}" in cost
    assert re.search(rf"{LABELS['whole_characters']}.*\d%", said)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_terms_become_single_tokens_and_those_that_are_cut_are_named(
    samples, command, write, tmp_path, encoding
):
    listed = "\r\n".join(["New York", " ", *TERMS, "COVID-19 ", "42"])
    terms = write("terms.txt", listed.encode(encoding))
    said = command("train", "--keep-whole", terms, "--out", tmp_path / "out").err
    warning = worded(Concern.TERMS_CUT, terms=["New York", "COVID-19"])
    assert warning in said and "“New York” and “COVID-19”" in warning
    exported = tokenizers.Tokenizer.from_file(str(tmp_path / "out" / "tokenizer.json"))
    for text in (*TERMS, "42", " acetaminophen", " हाइड्रोजन"):
        assert len(exported.encode(text).ids) == 1, text
    assert (exported.get_vocab_size(), len(exported.get_added_tokens_decoder())) == (4000, 4)
    assert [exported.id_to_token(i) for i in range(4, 3900)] == [
        byte_level.from_bytes(piece) for piece in samples.train().pieces[4:3900]
    ]


def test_terms_without_room_or_over_the_longest_token_are_named(samples):
    for options, concern in (
        ({"vocab_size": 265}, Concern.TERMS_WITHOUT_ROOM),
        ({"max_token_bytes": 4}, Concern.TERMS_TOO_LONG),
    ):
        recipe = Recipe(keep_whole=("abc", "defghi"), **options)
        assert cautions_about(samples.engine, recipe)[concern].terms == ("defghi",)
        assert any("“defghi”" in line for line in warnings_about(samples.engine, recipe))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_nothing_is_learned_from_a_special_tokens_spelling(write, algorithm):
    text = "".join(f"<|жж_жж|>{line}<|жж|> ЖЖ \n" for line in lines("English"))
    recipe = Recipe(algorithm=algorithm, special_tokens=("<unk>", "<|жж|>", "<|жж_жж|>", "ЖЖ"))
    lab = Lab({"Chat": write("chat.txt", text)})
    pieces = lab.train(recipe).pieces[4:]
    assert [p for p in pieces if len(p) > 1 and re.search(b"[|\xd0]", p)] == []


def test_a_special_token_is_a_boundary_like_the_end_of_a_document(write):
    documents = [line + " " for line in lines("English")]
    lab = Lab({"a": write("a.txt", "</s>".join(documents))}, holdout=0)
    theirs = tokenizers.Tokenizer.from_buffer(lab.train(Recipe(vocab_size=260)).file)
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=996, initial_alphabet=alphabet)
    theirs.train_from_iterator(documents, trainer)
    merges = json.loads(theirs.to_str())["model"]["merges"]
    assert lab.train(Recipe(vocab_size=1000)).spec["model"]["merges"] == merges


def test_an_own_pattern_gives_the_merges_of_tokenizers():
    lab = Lab({"a": PARALLEL / "Hindi.txt"}, holdout=0)
    ours = lab.train(Recipe(split_pattern=r"\h+|\s?\p{Devanagari}{1,5}", vocab_size=1000))
    theirs = tokenizers.Tokenizer.from_buffer(ours.file)
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=996, initial_alphabet=alphabet)
    theirs.train_from_iterator([sample("Hindi")], trainer)
    assert ours.spec["model"]["merges"] == json.loads(theirs.to_str())["model"]["merges"]


@pytest.mark.cold
def test_a_pattern_that_stalls_only_on_the_users_text_is_an_error_too(write, monkeypatch):
    recipe, stalls = Recipe(split_pattern="(ж+)+$"), "ж" * 50 + "!"
    with pytest.raises(LabError, match="never ends"):
        Lab({"a": write("a.txt", sample("English") + stalls)}, holdout=0).train(recipe)
    with pytest.raises(LabError, match="never ends"):
        Lab({"b": PARALLEL / "English.txt"}).train(recipe).encode(stalls)
    monkeypatch.setattr(patterns, "SECONDS", -1)
    with pytest.raises(LabError, match="never ends"):
        patterns.pre_token_ends(["a"], ["a"])


@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece"])
def test_decomposed_text_is_warned_of_and_costs_no_more_once_normalised(write, algorithm):
    composed, recipe = sample("Korean"), Recipe(algorithm=algorithm, vocab_size=3000)
    decomposed = unicodedata.normalize("NFD", composed)
    lab, usual = (
        Lab({"Korean": write(f"{i}.txt", text)}, holdout=0)
        for i, text in enumerate((decomposed, composed))
    )
    assert cautions_about(lab.engine, recipe)[Concern.DECOMPOSED].corpora == ["Korean"]
    assert Concern.DECOMPOSED not in cautions_about(usual.engine, recipe)
    normalising = replace(recipe, normalize="nfc")
    assert lab.train(normalising).encode(decomposed) == usual.train(recipe).encode(composed)
    [row] = rows(lab.engine, normalising)
    assert (row["bytes"], row["lossless"]) == (len(decomposed.encode()), False)
    assert row["tokens"] == rows(usual.engine, recipe)[0]["tokens"]
    for source in (normalising, ready_made(lab, lab.train(normalising))):
        concerns = {caution.concern for caution in cautions(lab.resolver(source))}
        assert Concern.RECOMPOSED in concerns
        assert not concerns & {Concern.UNKNOWN_TOKENS, Concern.LOST_TEXT, Concern.DECOMPOSED}
    assert all("Korean" in worded(c, ["Korean"]) for c in (Concern.DECOMPOSED, Concern.RECOMPOSED))


@pytest.mark.parametrize(
    ("tokens", "roles"),
    [
        ("<|file_sep|> <|chunk|> <|fim_pad|> <bosun> <|im_start|>", {}),
        ("<|im_end|> [MASK] <|endoftext|>", {"eos": "<|im_end|>", "mask": "[MASK]"}),
        ("<|begin_of_text|> <PAD_TOKEN>", {"bos": "<|begin_of_text|>", "pad": "<PAD_TOKEN>"}),
        ("[SEP] [CLS] </s>", {"bos": "[CLS]", "cls": "[CLS]", "sep": "[SEP]", "eos": "</s>"}),
    ],
)
def test_roles_are_guessed_from_whole_names(tokens, roles):
    assert guessed_roles(tokens.split()) == roles


def test_roles_can_be_given_and_taken_away_and_are_shown(command):
    said = command("train", "--role", "PAD=</s>", "--role", "unk=").err
    assert "bos <s>, eos </s>, pad </s>" in said and "<unk>" not in said


def test_a_stored_recipe_keeps_an_unknown_token_that_would_no_longer_be_guessed(workspace):
    workspace.root.mkdir(exist_ok=True)
    workspace.file.write_text(
        'version = 1\n[candidates.A]\nalgorithm = "wordpiece"\n'
        'special_tokens = ["<s>", "<|chunk|>"]\n'
    )
    lab = Lab()
    lab.saver.save("B", lab.resolver(Recipe()))
    assert lab.train(workspace.settings().recipes["A"]).unknown_id == 1
    with pytest.raises(LabError, match=r"WordPiece.*<unk>"):
        Recipe(algorithm="wordpiece", special_tokens=("<|chunk|>",))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--split-pattern (a", "compile"),
        ("--split-pattern (a+)+$", "never ends"),
        (r"--split-pattern (\s*)*x", "never ends"),
        ("--split-pattern a --split-rule gpt2", "only one"),
        ("--normalize nfkc", '"nfc"'),
        ("--normalize nfc --algorithm unigram", 'Unigram.*"normalize"'),
        ("--role eos=<end>", '"<end>".*special tokens'),
        ("--role end=</s>", 'role.*"end"'),
        ("--role eos", "eos=</s>"),
        ("--special-token <a> --add-bos", "bos=<token>"),
        ("--reserve -1", "reserve.* 0 to 10,000"),
        ("--reserve 100 --vocab-size 300", "300.* 360"),
        ("--max-length 0", "max_length.* 1 to "),
        ("--max-token-bytes 1", "max_token_bytes.* 2 to "),
        ("--chat-template {broken}", "Jinja.*line 2"),
        ("--chat-template {empty}", "empty.txt.*chat template"),
        ("--chat-template nowhere", "nowhere.*not exist"),
        ("--keep-whole {empty}", "is empty"),
        ("--keep-whole {long}", "5,001.* 5,000"),
    ],
)
def test_a_bad_option_is_a_clear_error(command, write, line, message):
    contents = {"broken": "{{ a }}\n{% for %}", "empty": "\n"}
    contents["long"] = "\n".join(map(str, range(5001)))
    files = {name: write(f"{name}.txt", content) for name, content in contents.items()}
    result = command("train", *line.format(**files).split())
    assert (result.code, result.err.count("\n")) == (2, 1), result.err
    assert re.search(message, result.err)


@pytest.mark.parametrize("saved", ["utf-8-sig", "utf-16", "config"])
def test_every_option_reaches_lab_toml_and_the_manifest(command, write, workspace, tmp_path, saved):
    template = "{% generation %}<|user|>é\n{{ messages }}{% endgeneration %}"
    file = json.dumps({"chat_template": template})
    file = file if saved == "config" else template.replace("\n", "\r\n").encode(saved)
    line = r"--split-pattern \s*\S+ --normalize nfc --role pad=</s> --add-bos --add-eos --reserve 2"
    line += " --max-length 9 --max-token-bytes 8 --whole-characters --save A"
    files = ["--chat-template", write("t", file), "--keep-whole", write("k.txt", "abc")]
    command("add", PARALLEL / "English.txt")
    said = command("train", *line.split(), *files, "--out", tmp_path / "out").err
    assert re.search(r"Warning: .*<\|user\|>", said)
    stored = workspace.settings().recipes["A"]
    taken = [option for option in OPTIONS[1:] if option not in stored.traits.lacks]
    assert (list(stored.options), stored.chat_template) == (taken, template)
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_bytes())
    assert Recipe(**manifest["recipe"]) == stored


def test_every_option_is_off_by_default_and_has_a_flag_and_a_label():
    flags = {each.name for each in fields(RecipeOptions)} | {"roles"}
    assert (Recipe().options, set(OPTIONS) - flags, tuple(LABELS)) == ({}, set(), OPTIONS)


def test_sizes_and_searches_keep_the_options(samples):
    recipe = Recipe(vocab_size=1000, keep_whole=TERMS, whole_characters=True, normalize="nfc")
    lab = Lab([samples.collection.corpora[name] for name in ("Hindi", "Code")])
    best = lab.optimize(recipe, traffic={"Code": 90}, max_regression=10)
    assert (best.options, best.mix["Code"] > 50) == (recipe.options, True)
    for each in (recipe, replace(recipe, keep_whole=())):
        swept = lab.sweep("Code", each).query("varied_share == 0.25")["tokens"]
        encoded = lab.score(ready_made(lab, lab.train(replace(each, mix={"Code": 25}))))["tokens"]
        assert np.array_equal(swept, encoded)

import json
import re

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from support import AWKWARD, PARALLEL, lines, obvious_bpe, sample
from transformers import AutoTokenizer

from tokenizer_lab import Lab, Recipe
from tokenizer_lab.adapting.editing import Edit
from tokenizer_lab.adapting.extension import learn
from tokenizer_lab.corpus.scripts import implies_script, script_of
from tokenizer_lab.corpus.text import Text

TAMIL, JSON = PARALLEL / "Tamil.txt", ("--format", "json")
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHAT = [{"role": "user", "content": "Hello"}]


def backend(folder):
    return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))


def new_tokens(folder):
    return json.loads((folder / "new_tokens.json").read_bytes())["tokens"]


def configuration(source):
    auto = AutoTokenizer.from_pretrained(source)
    return {
        "roles": auto.special_tokens_map,
        "length": auto.model_max_length,
        "side": auto.padding_side,
        "chat": auto.chat_template and auto.apply_chat_template(CHAT, tokenize=False),
        "encoded": auto.convert_ids_to_tokens(auto("The one", "is the one")["input_ids"]),
        "inputs": auto.model_input_names,
    }


def test_every_id_keeps_its_meaning_and_a_new_one_is_its_old_ones(command, base, tmp_path):
    rows = command("extend", base, TAMIL, "--add", 300, "--out", tmp_path / "new", *JSON).rows
    old, new = backend(base), backend(tmp_path / "new")
    assert old.get_vocab().items() <= new.get_vocab().items()
    listed = new_tokens(tmp_path / "new")
    assert [token["id"] for token in listed] == list(range(3001, 3301))
    for token in listed:
        assert new.id_to_token(token["id"]) == "".join(map(old.id_to_token, token["old_ids"]))
    assert rows["Tamil"]["change"] < -0.7
    auto = AutoTokenizer.from_pretrained(tmp_path / "new")
    for text in [sample("Tamil")[:2000], *AWKWARD]:
        assert auto.encode(text) == new.encode(text).ids
        assert auto.decode(auto.encode(text, add_special_tokens=False)) == text


@pytest.mark.parametrize(
    "source",
    [
        None,
        *(
            pytest.param(model, marks=pytest.mark.download)
            for model in (SMOLLM, "FacebookAI/roberta-base")
        ),
    ],
)
def test_the_whole_configuration_carries_over(source, command, base, download, tmp_path):
    size = download(source).vocab_size if source else 3001
    source, out = source or base, tmp_path / "out"
    expected = configuration(source)
    command("extend", source, TAMIL, "--add", 50, "--only-script", "Tamil", "--out", out)
    assert configuration(out) == expected
    command("prune", source, PARALLEL / "English.txt", "--vocab-size", size // 2, "--out", out)
    assert configuration(out) == expected
    assert len(AutoTokenizer.from_pretrained(out)) == size // 2
    assert not (out / "new_tokens.json").exists()
    if source is base:
        assert json.loads((out / "tokenizer_config.json").read_bytes())["their_own_key"] == [1, 2]


def test_a_token_that_only_the_config_lists_keeps_its_id(command, base, tmp_path):
    config = json.loads((base / "tokenizer_config.json").read_bytes())
    config["added_tokens_decoder"]["3001"] = {"content": "<image>", "special": True}
    (base / "tokenizer_config.json").write_text(json.dumps(config))
    command("extend", base, TAMIL, "--add", 5, "--out", tmp_path / "new")
    assert new_tokens(tmp_path / "new")[0]["id"] == 3002
    for folder in (base, tmp_path / "new"):
        assert AutoTokenizer.from_pretrained(folder).convert_tokens_to_ids("<image>") == 3001


@pytest.mark.parametrize(
    "line", ["extend {0} --add 5", "prune {0}/tokenizer.json --vocab-size 900"]
)
def test_the_bases_own_folder_is_refused(command, base, line, tmp_path):
    (tmp_path / "link").symlink_to(base)
    before = {path: path.read_bytes() for path in base.iterdir()}
    result = command(*line.format(base).split(), "--out", tmp_path / "link", "--overwrite")
    assert (result.code, str(tmp_path / "link") in result.err) == (2, True)
    assert "own folder" in result.err
    assert {path: path.read_bytes() for path in base.iterdir()} == before


def test_chat_markers_are_neither_learned_nor_counted_as_savings(command, base, write, tmp_path):
    text = "".join(f"<|im_start|>user\n{line}<|im_end|>\n" for line in lines("Swahili"))
    path, out = write("chat.txt", text), tmp_path / "new"
    row = command("extend", base, path, "--add", 200, "--holdout", 0, "--out", out, *JSON).rows
    before, after = (len(backend(f).encode(text, add_special_tokens=False)) for f in (base, out))
    assert (row["chat"]["tokens"], row["chat"]["change"]) == (after, after / before - 1)
    assert [t["text"] for t in new_tokens(out) if set("<|_>") & set(t["text"])] == []


def test_only_script_leaves_the_ids_of_all_other_text(command, base, write, tmp_path):
    usage, out = write("usage.txt", sample("Tamil") + sample("Swahili")), tmp_path / "new"
    others = [sample(path.stem) for path in PARALLEL.glob("*.txt") if path != TAMIL]
    old = [each.ids for each in backend(base).encode_batch(others)]

    result = command("extend", base, usage, "--add", 900, "--out", out)
    assert [each.ids for each in backend(out).encode_batch(others)] != old
    assert all(name in result.err for name in Lab().collection.corpora)
    assert next(line for line in result.err.splitlines() if "Swahili" in line).count("−") == 1

    command("extend", base, usage, "--add", 900, "--only-script", "tamil", "--out", out)
    assert [each.ids for each in backend(out).encode_batch(others)] == old
    assert (
        len(backend(out).encode(sample("Tamil"))) < len(backend(base).encode(sample("Tamil"))) / 4
    )


@given(st.text(st.characters(max_codepoint=0x3200, exclude_categories=["Cs", "Cn"])), st.data())
def test_no_stretch_of_other_text_gives_a_script_away(text, data):
    script = data.draw(st.sampled_from(["Telugu", "Devanagari", "Cyrillic", "Latin", "Hiragana"]))
    other = "".join(c for c in text if script_of(c) != script).encode()
    assert not any(implies_script(other[:end], (script,)) for end in range(len(other) + 1))


def test_the_start_of_a_letter_gives_its_script_away_unless_others_share_it():
    assert implies_script("క".encode()[:2], ("Telugu",))
    assert not implies_script(
        "्".encode()[:2], ("Devanagari",)
    )  # Bengali's full stop begins so too.


@pytest.mark.parametrize(("script", "message"), [("Tamul", '"Tamil"'), ("Thai", "Thai.*Tamil")])
def test_a_wrong_script_is_named(command, base, tmp_path, script, message):
    result = command("extend", base, TAMIL, "--add", 9, "--only-script", script, "--out", tmp_path)
    assert result.code == 2
    assert re.search(message, result.err)


def test_a_split_rule_that_cuts_at_marks_says_how_far_extending_can_go(command, tmp_path):
    english, arguments = Lab({"x": PARALLEL / "English.txt"}), ("--holdout", 0, "--out")
    english.export(Recipe(split_rule="gpt2"), tmp_path / "gpt2")
    result = command("extend", tmp_path / "gpt2", TAMIL, "--add", 5, *arguments, tmp_path / "out")
    old = backend(tmp_path / "gpt2")
    pieces = len(old.pre_tokenizer.pre_tokenize_str(sample("Tamil")))
    best = 1 - pieces / len(old.encode(sample("Tamil")))
    assert f" {best:.0%} " in result.err


def test_each_step_is_priced_at_the_models_own_width(command, base, tmp_path):
    said = command("extend", base, TAMIL, "--add", 100, "--out", tmp_path / "new").err
    assert re.search(r"width of 64\b.*model's files.*untied", said)
    assert f" {2 * 64 * 200:,} parameters" in said


@pytest.mark.parametrize("line", ["extend --add 5", "prune --vocab-size 900"])
def test_ranks_alone_are_scored_but_not_adapted(command, samples, line, tmp_path):
    samples.export(Recipe(), folder := tmp_path / "base")
    options = json.loads((folder / "manifest.json").read_bytes())["tiktoken"]
    (folder / "manifest.json").write_text(json.dumps({"tiktoken": options}))
    ranks = folder / "tokenizer.tiktoken"
    assert command("evaluate", ranks, TAMIL).code == 0
    result = command(*line.split(), ranks, TAMIL, "--out", tmp_path / "out")
    assert (result.code, Lab().resolver(ranks).why_not_adaptable in result.err) == (2, True)


def test_roles_in_the_older_file_carry_over(command, base, tmp_path):
    (base / "tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')
    (base / "special_tokens_map.json").write_text('{"eos_token": {"content": "<|last|>"}}')
    command("extend", base, TAMIL, "--add", 5, "--out", tmp_path / "new")
    assert configuration(tmp_path / "new")["roles"] == {"eos_token": "<|last|>"}


def test_the_new_merges_are_those_of_the_obvious_algorithm(base):
    bpe, text = Lab().resolver(base).tokenizer, Text.apart([sample("Russian")[:3000].encode()])
    pieces = bpe.backend.pre_tokenizer.pre_tokenize_str(text.data.decode())
    words = [([token.id for token in bpe.backend.model.tokenize(p)], 1) for p, _ in pieces]
    merges, after = obvious_bpe(words, bpe.vocab_size, 150)
    new = Edit(learned := learn(bpe, text, 150)).of(bpe)
    assert [tuple(map(new.backend.token_to_id, pair)) for pair in learned] == merges
    assert len(new.encode(text.data.decode())) == sum(map(len, after))

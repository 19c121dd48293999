import json
import re
import shutil
import unicodedata

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from support import AWKWARD, PARALLEL, ready_made, sample, splitter
from tokenizers import AddedToken, Regex, normalizers, processors
from tokenizers import pre_tokenizers as pre
from transformers import AutoTokenizer

from tokenizer_lab import Lab, LabError, Recipe

BYTES = pre.ByteLevel(add_prefix_space=False, use_regex=False)
GPT2 = pre.ByteLevel(add_prefix_space=False)
TEXTS = [*AWKWARD, "a  12 x<think>\n\n 3 <mask>", unicodedata.normalize("NFD", "한국어 café")]


@pytest.fixture
def model(tmp_path):
    """Writes a small byte-level BPE with these parts, as `tokenizers` itself does."""

    def model(config=None, added=(), **parts):
        tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
        tokenizer.pre_tokenizer, tokenizer.decoder = GPT2, tokenizers.decoders.ByteLevel()
        alphabet = pre.ByteLevel.alphabet()
        trainer = tokenizers.trainers.BpeTrainer(vocab_size=300, initial_alphabet=alphabet)
        tokenizer.train_from_iterator([sample("English")], trainer)
        tokenizer.add_special_tokens(["<go>", "<stop>", AddedToken("<mask>", lstrip=True)])
        tokenizer.add_tokens(list(added))
        for name, part in parts.items():
            setattr(tokenizer, name, part)
        (folder := tmp_path / "model").mkdir()
        tokenizer.save(str(folder / "tokenizer.json"))
        config = {"tokenizer_class": "PreTrainedTokenizerFast", **(config or {})}
        (folder / "tokenizer_config.json").write_text(json.dumps(config))
        return folder

    return model


def conventions_seen(tokenizer, file=None):
    """Whatever of its behaviour does not depend on its vocabulary."""
    backend = tokenizer.backend_tokenizer
    normalise = backend.normalizer.normalize_str if backend.normalizer else str
    # The class that transformers 5 has for GPT-2 ignores how a model's own file splits.
    cut = (file.backend if file else backend).pre_tokenizer.pre_tokenize_str
    pair = backend.encode("a", " b")
    added = backend.get_added_tokens_decoder().values()
    return {
        "pieces": [cut(normalise(text)) for text in TEXTS],
        "added": sorted(map(repr, added)),
        "roles": {k: v for k, v in tokenizer.special_tokens_map.items() if isinstance(v, str)},
        "single": tokenizer.decode(tokenizer.encode("a <mask>")),
        "pair": ([t for t in pair.tokens if len(t) > 2], pair.type_ids[0], pair.type_ids[-1]),
        "config": (tokenizer.chat_template, tokenizer.model_max_length, tokenizer.padding_side),
    }


@pytest.mark.download
@pytest.mark.parametrize(
    "name",
    ["HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2", "FacebookAI/roberta-base"],
)
def test_a_public_models_conventions_carry_over(samples, download, tmp_path, name):
    file = download(name)
    samples.export(Recipe(like=name), tmp_path / "out")
    ours, theirs = (AutoTokenizer.from_pretrained(each) for each in (tmp_path / "out", name))
    assert conventions_seen(ours) == conventions_seen(theirs, file)
    assert len(ours) == 4000


def test_a_normaliser_several_patterns_added_tokens_and_templates_carry_over(
    model, write, tmp_path
):
    cuts = [pre.Digits(), pre.Split(Regex(r" ?\p{L}+"), "isolated"), BYTES]
    around = processors.TemplateProcessing(
        "<go> <go> $A", "<go> $A <stop> $B:1 <stop>:1", [("<go>", 300), ("<stop>", 301)]
    )
    templates = [
        {"name": name, "template": "{{ messages }}" + name} for name in ("default", "tools")
    ]
    config = {"eos_token": {"content": "<stop>", "__type": "AddedToken"}, "padding_side": "left"}
    folder = model(
        config | {"chat_template": templates, "model_max_length": 99},
        ["<think>", "    ", "  "],
        normalizer=normalizers.Sequence([normalizers.NFC()]),
        pre_tokenizer=pre.Sequence(cuts),
        post_processor=around,
    )
    text = unicodedata.normalize("NFD", sample("Korean")).replace(".", ".<think>     ")
    lab, recipe = Lab({"Korean": write("ko.txt", text)}), Recipe(like=str(folder), vocab_size=900)
    lab.export(recipe, tmp_path / "out")
    ours, theirs = (AutoTokenizer.from_pretrained(each) for each in (tmp_path / "out", folder))
    assert conventions_seen(ours) == conventions_seen(theirs)
    trained, recipe = lab.train(recipe), lab.resolver.recipe(recipe)
    encoded = lab.score(ready_made(lab, trained))
    assert lab.score(recipe)[encoded.columns].equals(encoded)
    assert (
        lab.resolver(recipe).token_uses().tolist() == ready_made(lab, trained).token_uses().tolist()
    )
    assert lab.engine.token_curves(recipe, [900]) == {"Korean": encoded["tokens"].tolist()}
    assert [piece for piece in trained.pieces if b"thi" in piece] == [b"<think>"]


@settings(max_examples=500)
@given(st.text("a's 1²\n\t.é", max_size=12))
def test_smollms_rule_cuts_as_its_two_steps_do(text):
    theirs = pre.Sequence([pre.Digits(individual_digits=True), GPT2]).pre_tokenize_str(text)
    assert theirs == pre.Sequence([splitter("smollm"), BYTES]).pre_tokenize_str(text)


@pytest.mark.parametrize(
    ("parts", "named"),
    [
        ({"normalizer": normalizers.Lowercase()}, "Lowercase"),
        ({"pre_tokenizer": pre.ByteLevel(add_prefix_space=True)}, "add_prefix_space"),
        ({"pre_tokenizer": pre.Sequence([pre.Punctuation(), GPT2])}, "Punctuation"),
        ({"pre_tokenizer": pre.Sequence([GPT2, pre.Digits()])}, "after .*ByteLevel"),
        ({"added": [AddedToken("<tool>", rstrip=True)]}, "rstrip.*<tool>"),
        ({"config": {"extra_special_tokens": {"image_token": "<go>"}}}, "image_token"),
        ({"config": {"eos_token": 7}}, "eos_token"),
    ],
)
def test_what_cannot_be_carried_over_is_refused_by_name(model, command, parts, named):
    result = command("train", "--like", model(**parts))
    assert result.code == 2
    assert re.search(named, result.err)


@pytest.mark.parametrize(("algorithm", "kind"), [("wordpiece", "WordPiece"), ("unigram", "Uni")])
def test_other_kinds_of_tokenizer_are_refused(tmp_path, algorithm, kind):
    lab = Lab({"English": PARALLEL / "English.txt"})
    lab.export(Recipe(algorithm=algorithm), tmp_path / "out")
    with pytest.raises(LabError, match=f"{kind}.*byte-level BPE"):
        lab.train(Recipe(like=tmp_path / "out"))


def test_other_options_change_the_conventions_and_special_tokens_add_to_them(samples, model):
    folder = model({"eos_token": "<stop>", "bos_token": "<go>", "add_bos_token": True})
    options = {"special_tokens": ("<pad>", "<go>"), "split_rule": "gpt4", "reserve": 1}
    recipe = Recipe(like=str(folder), add_bos=True, add_eos=True, **options)
    conventions = samples.resolver.recipe(recipe).conventions
    assert conventions.special_tokens == ("<go>", "<stop>", "<mask>", "<pad>", "<|reserved_0|>")
    assert conventions.roles == {"bos": "<go>", "eos": "<stop>", "pad": "<pad>"}
    assert (conventions.split_rule, conventions.single) == ("gpt4", ("<go>:0", "$A:0", "<stop>:0"))


def test_a_saved_recipe_and_a_manifest_outlive_the_tokenizer_that_they_are_like(
    samples, model, command, tmp_path
):
    folder = model({"eos_token": "<stop>", "chat_template": "{{ '\"\\n' }}\n"}, ["  "])
    assert command("train", "--like", folder, "--save", "A", "--out", tmp_path / "a").code == 0
    shutil.rmtree(folder)
    assert command("export", "A", "--out", tmp_path / "b").code == 0
    for name in ("tokenizer.json", "tokenizer_config.json"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    recipe = Recipe(**json.loads((tmp_path / "a" / "manifest.json").read_bytes())["recipe"])
    assert samples.train(recipe).file == (tmp_path / "a" / "tokenizer.json").read_bytes()


def test_lab_toml_can_name_a_reference_to_be_like(model, workspace):
    workspace.root.mkdir(exist_ok=True)
    workspace.file.write_text(
        f'version = 1\nreferences.Old.path = "{model().as_posix()}"\ncandidates.New.like = "Old"\n'
    )
    lab = Lab()
    assert lab.train(lab.settings.recipes["New"]).pieces[:2] == [b"<go>", b"<stop>"]
    assert len(lab.check("New")) > 0

"""Exports in the libraries that they go to."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import tokenizers
from support import PARALLEL, needs, sample

from tokenizer_lab import Lab, Recipe
from tokenizer_lab.recipe.algorithms import ALGORITHMS
from tokenizer_lab.tokenizer.exporting.consumers import why_not_tiktoken

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
OLDER = Path(sys.prefix, "transformers-4")
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
CHAT = "<|im_start|>user\nHabari, dunia?<|im_end|>\n<|im_start|>assistant\n"
OPTIONS = {
    "vocab_size": 1500,
    "special_tokens": ("<|file_sep|>", "<unk>", "<s>", "<|im_start|>", "<|im_end|>", "[MASK]"),
    "roles": {"pad": "<|reserved_1|>"},
    "add_bos": True,
    "add_eos": True,
    "reserve": 2,
    "chat_template": TEMPLATE,
    "max_length": 64,
}
BOTH_VERSIONS = [
    "5",
    pytest.param(
        "4",
        marks=pytest.mark.skipif(
            not OLDER.exists() and not os.environ.get("CI"),
            reason=f'needs transformers 4: pip install --target {OLDER} "transformers<5"',
        ),
    ),
]


def consumed(version, folders, texts):
    """What `consumer.py` finds. Only the older version needs a process of its own."""
    if version == "5":
        from tokenizer import consumer

        assert consumer.transformers.__version__.startswith("5.")
        return [consumer.use(folder, texts) for folder in folders]
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("consumer.py"), *folders],
        input=json.dumps(texts),
        env=os.environ | {"PYTHONPATH": str(OLDER)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    loaded = json.loads(done.stdout)
    assert loaded["version"].startswith(f"{version}.")
    return loaded["exports"]


def held_out(lab):
    return [text for survey in lab.collection.surveys.values() for text in survey.held_out.runs()]


@needs("torch")
@pytest.mark.parametrize("version", BOTH_VERSIONS)
def test_each_algorithms_export_pads_chats_and_trains_in_transformers(samples, tmp_path, version):
    lab = Lab([samples.collection.corpora[name] for name in ("English", "Swahili", "Code")])
    recipes = {name: Recipe(algorithm=name, **OPTIONS) for name in ALGORITHMS}
    for name, recipe in recipes.items():
        lab.export(recipe, tmp_path / name)
    exports = consumed(version, [tmp_path / name for name in recipes], held_out(lab))
    for recipe, loaded in zip(recipes.values(), exports, strict=True):
        roles = {"bos": "<s>", "eos": "<|im_end|>", "pad": "<|reserved_1|>", "unk": "<unk>"}
        assert loaded["roles"] == roles | {"mask": "[MASK]", "cls": None, "sep": None}
        assert re.fullmatch(r"<s>H(##)?i<\|im_end\|>(<\|reserved_1\|>)+", "".join(loaded["padded"]))
        assert (loaded["size"], loaded["truncated"], loaded["chat"]) == (1500, 64, CHAT)
        assert [index for index in loaded["chat_ids"] if index < 8] == [3, 4, 3]
        assert sum(map(len, loaded["ids"])) == lab.score(recipe)["tokens"].sum()
        assert loaded["losses"][1] < loaded["losses"][0]


@needs("torch")
@pytest.mark.download
@pytest.mark.parametrize("version", BOTH_VERSIONS)
def test_a_vocabulary_like_smollms_chats_with_no_edit(
    samples, download, command, tmp_path, version
):
    download(SMOLLM)
    rows = command("train", "--like", SMOLLM, "--out", tmp_path / "out", "--format", "json").rows
    [loaded] = consumed(version, [tmp_path / "out"], held_out(samples))
    system = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"
    assert loaded["chat"] == f"<|im_start|>system\n{system}<|im_end|>\n{CHAT}"
    assert [index for index in loaded["chat_ids"] if index < 17] == [1, 2, 1, 2, 1]
    assert (loaded["roles"]["eos"], loaded["roles"]["pad"]) == ("<|im_end|>", "<|im_end|>")
    assert (loaded["size"], loaded["truncated"]) == (4000, 8192)
    assert sum(map(len, loaded["ids"])) == sum(row["tokens"] for row in rows.values())
    assert loaded["losses"][1] < loaded["losses"][0]


@needs("torch")
@pytest.mark.download
@pytest.mark.parametrize("version", BOTH_VERSIONS)
def test_an_adapted_export_keeps_the_split_rule_that_was_scored(
    download, command, tmp_path, version
):
    download(SMOLLM)
    command(
        "prune", SMOLLM, PARALLEL / "English.txt", "--vocab-size", 40_000, "--out", tmp_path / "out"
    )
    texts = ["   12    345\n    6   7890\n", sample("English")]
    [loaded] = consumed(version, [tmp_path / "out"], texts)
    assert loaded["ids"] == Lab().resolver(tmp_path / "out").tokenizer.encode_all(texts)


@pytest.mark.parametrize(
    "recipe",
    [
        Recipe(algorithm="sentencepiece-bpe", vocab_size=1000),
        Recipe(split_pattern=r"\s*\S+|\s+", reserve=3),
        Recipe(whole_characters=True, max_token_bytes=7, keep_whole=("Hello", "world")),
    ],
)
def test_each_way_to_load_it_in_the_readme_gives_the_labs_ids(
    samples, tmp_path, monkeypatch, recipe
):
    samples = Lab([samples.collection.corpora[name] for name in ("English", "Hindi")])
    samples.export(recipe, tmp_path / "out")
    monkeypatch.chdir(tmp_path / "out")
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "tiktoken"))
    readme, ours = Path("README.md").read_text("utf-8"), samples.train(recipe)
    blocks = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    assert len(blocks) == 2
    for code in blocks:
        exec(code, names := {})
        assert names["ids"] == ours.encode("Hello, world")
        assert names["tokenizer"].encode(sample("Hindi")) == ours.encode(sample("Hindi"))
    hindi = samples.score(recipe).set_index("corpus").loc["Hindi"]
    assert re.search(rf"Hindi .* {hindi['tokens']:,} ", readme)


@pytest.mark.parametrize(
    ("options", "recipe", "why"),
    [
        (["--normalize", "NFC"], Recipe(normalize="nfc"), "normalise"),
        (["--split-pattern", r"\w+"], Recipe(split_pattern=r"\w+"), "drops"),
    ],
)
def test_there_is_no_tiktoken_file_where_its_ids_would_differ(
    command, tmp_path, options, recipe, why
):
    said = command("train", PARALLEL / "English.txt", *options, "--out", tmp_path / "out").err
    reason = why_not_tiktoken(recipe.conventions)
    assert why in reason and reason in said
    assert not (tmp_path / "out" / "tokenizer.tiktoken").exists()


@pytest.mark.parametrize("language", ["English", "Thai"])
def test_unigrams_json_keeps_text_that_spells_a_byte(samples, tmp_path, language):
    lab, recipe = Lab([samples.collection.corpora[language]]), Recipe(algorithm="unigram")
    lab.export(recipe, tmp_path / "out")
    exported = tokenizers.Tokenizer.from_file(str(tmp_path / "out" / "tokenizer.json"))
    for text in ("<0x41>", "a <0x41><0xFF> b"):
        ids = exported.encode(text).ids
        assert (exported.decode(ids), ids) == (text, lab.train(recipe).encode(text))


def test_someone_elses_readme_stays_and_ours_goes_beside_it(samples, write):
    theirs = write("model/README.md", "A model card")
    for _ in range(2):
        samples.export(Recipe(), theirs.parent, overwrite=True)
        assert theirs.read_text() == "A model card"
        assert "4,000 slots" in theirs.with_name("README.tokenizer.md").read_text("utf-8")


def test_users_text_stays_inside_the_readmes_code_blocks(write, tmp_path):
    name = "``` ![x](y) <b>"
    Lab({name: write("a.txt", sample("English"))}).export(Recipe(), tmp_path / "out")
    readme = (tmp_path / "out" / "README.md").read_text("utf-8")
    prose = re.sub(r"(?ms)^(`{3,})\w+\n.*?^\1$", "", readme)
    assert (name in readme, "![x]" in prose) == (True, False)

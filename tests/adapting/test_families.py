"""Every family of tokenizer, extended and shrunk, against the library that its model uses."""

import json
import shutil

import pytest
import sentencepiece
from support import AWKWARD, PARALLEL, lines, load_tokenizer, sample
from transformers import AutoTokenizer

from tokenizer_lab import Lab, Recipe
from tokenizer_lab.tokenizer import TokenizerFiles
from tokenizer_lab.tokenizer.exporting import llama_cpp

ENGLISH, AMHARIC = PARALLEL / "English.txt", PARALLEL / "Amharic.txt"
OTHERS = [*lines("English")[:30], *lines("Russian")[:10], *lines("Thai")[:10]]
TEXTS = [*OTHERS, *lines("Amharic")[:30], *AWKWARD]
ONLY = ("--only-script", "Ethiopic")
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


def assert_as_in_transformers(source, texts=TEXTS):
    ours, theirs = load_tokenizer(source), AutoTokenizer.from_pretrained(source)
    before, after = ours.around
    assert [[*before, *ids, *after] for ids in ours.encode_all(texts)] == theirs(texts)["input_ids"]
    return ours


def unknowns(tokenizer):
    return [ids.count(tokenizer.unknown_id) for ids in tokenizer.encode_all(TEXTS)]


@pytest.mark.download
@pytest.mark.parametrize(
    ("model", "size"),
    [
        ("FacebookAI/roberta-base", 20_000),
        ("google-t5/t5-small", 10_000),
        ("google-bert/bert-base-uncased", 10_000),
    ],
)
def test_a_real_model_gives_transformers_ids_before_and_after(
    model, size, command, download, tmp_path
):
    download(model)
    base, wide, small = assert_as_in_transformers(model), tmp_path / "wide", tmp_path / "small"
    command("add", ENGLISH, AMHARIC)
    assert command("extend", model, AMHARIC, "--add", 600, *ONLY, "--out", wide).code == 0
    extended = assert_as_in_transformers(wide)
    assert extended.names[: base.vocab_size] == base.names
    assert extended.encode_all(OTHERS) == base.encode_all(OTHERS)
    assert sum(unknowns(extended)) <= sum(unknowns(base)) / 2
    assert command("prune", wide, "--vocab-size", size, "--out", small).code == 0
    shrunk = assert_as_in_transformers(small)
    assert shrunk.vocab_size == size
    assert all(a <= b for a, b in zip(unknowns(shrunk), unknowns(extended), strict=True))
    formats = TokenizerFiles.at(small).formats
    assert formats.keys() == TokenizerFiles.on_hub(model).formats.keys()
    (small / "tokenizer.json").unlink()  # The older formats must say the same.
    older = type(AutoTokenizer.from_pretrained(model)).from_pretrained(small)
    assert older(OTHERS, add_special_tokens=False)["input_ids"] == shrunk.encode_all(OTHERS)


@pytest.mark.parametrize("algorithm", ["sentencepiece-bpe", "mingram"])
def test_a_sentencepiece_model_and_its_json_stay_alike(algorithm, command, tmp_path):
    base, wide, small = (tmp_path / name for name in ("base", "wide", "small"))
    Lab({"x": ENGLISH}).export(Recipe(algorithm=algorithm, vocab_size=900), base)
    command("add", ENGLISH, AMHARIC)
    rows = command("extend", base, "--add", 600, *ONLY, "--out", wide, "--format", "json").rows
    assert (rows["English"]["change"], rows["Amharic"]["change"] < -0.6) == (0, True)
    command("prune", wide, "--vocab-size", 1000, "--out", small)
    assert load_tokenizer(wide).names[:900] == load_tokenizer(base).names
    for folder, size in ((wide, 1500), (small, 1000)):
        library = sentencepiece.SentencePieceProcessor(model_file=str(folder / "tokenizer.model"))
        texts = [*OTHERS, *lines("Amharic")]
        ids = library.encode(texts)
        assert ids == AutoTokenizer.from_pretrained(folder)(texts)["input_ids"]
        assert (library.decode(ids), library.vocab_size()) == (texts, size)
        assert load_tokenizer(folder).encode_all(texts) == ids


def test_a_model_file_alone_is_exported_as_one(command, write, tmp_path):
    base = Lab({"x": ENGLISH}).train(Recipe(algorithm="sentencepiece-bpe", vocab_size=900))
    command(
        "extend",
        write("tokenizer.model.v1", base.file),
        AMHARIC,
        "--add",
        300,
        "--out",
        tmp_path / "out",
    )
    loaded = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "out/tokenizer.model"))
    assert len(loaded.encode(sample("Amharic"))) < len(base.encode(sample("Amharic"))) / 3
    assert not (tmp_path / "out" / "tokenizer.json").exists()


@pytest.mark.download
def test_a_token_in_added_tokens_json_keeps_its_id(command, download, tmp_path):
    download("openai-community/gpt2")
    (base := tmp_path / "base").mkdir()
    for name in ("vocab.json", "merges.txt", "config.json"):
        shutil.copy(TokenizerFiles.on_hub("openai-community/gpt2").path(name), base)
    (base / "added_tokens.json").write_text('{"<tool>": 50257}')
    assert assert_as_in_transformers(base).encode("<tool>" * 40) == [50257] * 40
    command("extend", base, AMHARIC, "--add", 5, "--out", tmp_path / "out")
    assert json.loads((tmp_path / "out/new_tokens.json").read_bytes())["tokens"][0]["id"] == 50258
    assert assert_as_in_transformers(tmp_path / "out").encode("<tool>") == [50257]


def test_named_chat_templates_carry_over(command, base, write, tmp_path):
    write("base/chat_template.jinja", "{{ plain }}")
    write("base/additional_chat_templates/tools.jinja", "{{ tools }}")
    command("extend", base, AMHARIC, "--add", 5, "--out", tmp_path / "wide")
    command("pin", base)
    like = command("train", ENGLISH, "--like", base, "--out", tmp_path / "new")
    assert like.code == 0, like.err
    for folder in ("wide", "new"):
        template = AutoTokenizer.from_pretrained(tmp_path / folder).chat_template
        assert template == {"default": "{{ plain }}", "tools": "{{ tools }}"}


def test_a_models_code_never_runs(base, write, tmp_path):
    write("base/custom.py", f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"tokenizer_class": "Own", "auto_map": {"AutoTokenizer": ["custom.Own", "custom.Own"]}}
    write("base/tokenizer_config.json", json.dumps(config))
    assert (load_tokenizer(base).vocab_size, (tmp_path / "ran").exists()) == (3001, False)


@pytest.mark.download
def test_the_converters_hash_is_the_one_that_llama_cpp_lists(command, download, tmp_path):
    listed = "855059429035d75a914d1eda9f10a876752e281a054a7a3d421ef0533e5b6249"
    assert llama_cpp.converter_hash(download(SMOLLM)) == listed
    command("prune", SMOLLM, ENGLISH, "--vocab-size", 9000, "--out", out := tmp_path / "out")
    own = llama_cpp.converter_hash(assert_as_in_transformers(out, OTHERS[:20]))
    assert f'if chkhsh == "{own}":\n    res = "smollm"' in (out / "README.md").read_text("utf-8")
    assert json.loads((out / "tokenizer_config.json").read_bytes())["add_bos_token"] is False

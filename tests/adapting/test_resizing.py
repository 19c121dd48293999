"""`resize` on tiny models, against what `transformers` makes of the result."""

import json
import math
import re

import pytest
from support import PARALLEL, load_tokenizer, needs

from tokenizer_lab.tokenizer.exporting.export import zipped

pytestmark = needs("torch")
ENGLISH, THAI, JSON = PARALLEL / "English.txt", PARALLEL / "Thai.txt", ("--format", "json")
TEXT = "in the and of the"
IDS = {"vocab_size": 3008, "bos_token_id": 3000, "eos_token_id": 2, "pad_token_id": 0}
LAYERS = {
    "hidden_size": 16,
    "num_attention_heads": 2,
    "num_hidden_layers": 1,
    "intermediate_size": 16,
}
BART = {
    f"{side}_{name}": n
    for side in ("encoder", "decoder")
    for name, n in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 16))
}
MODELS = {
    "LlamaForCausalLM": IDS | LAYERS,
    "PhiForCausalLM": IDS | LAYERS,  # Its head has a bias.
    "BertForMaskedLM": IDS | LAYERS,
    "BertModel": IDS | LAYERS,
    "BartForConditionalGeneration": IDS | BART | {"d_model": 16},
    "LlavaForConditionalGeneration": {
        "text_config": IDS | LAYERS,
        "vision_config": LAYERS | {"image_size": 8, "patch_size": 4},
        "image_token_index": 3004,  # A row that no token has.
    },
}


def saved(name, folder, config=None, **options):
    import torch
    import transformers

    torch.manual_seed(0)
    kind = getattr(transformers, name)
    model = kind(kind.config_class(**config or MODELS[name])).eval()
    for key, tensor in model.state_dict().items():
        if key.endswith("bias"):
            tensor.normal_()
    if model.can_generate():
        model.generation_config.update(suppress_tokens=[2990], bad_words_ids=[[2991, 2992]])
    model.save_pretrained(folder, **options)
    return model


def output(model, folder):
    import torch

    return model(input_ids=torch.tensor([load_tokenizer(folder).encode(TEXT)]))[0][0]


@pytest.mark.parametrize("name", MODELS)
def test_each_token_keeps_its_row_through_a_chain(name, command, base, tmp_path):
    from transformers import AutoTokenizer

    model, out = saved(name, base, max_shard_size="100KB"), tmp_path / "out"
    command("add", ENGLISH, THAI)
    command("prune", base, "--vocab-size", 2000, "--out", tmp_path / "a")
    command("extend", tmp_path / "a", "--add", 40, "--only-script", "Thai", "--out", tmp_path / "b")
    command("prune", tmp_path / "b", "--vocab-size", 900, "--out", tmp_path / "c")
    rows = command("resize", base, tmp_path / "c", "--out", out, *JSON).rows
    old, new = load_tokenizer(base), load_tokenizer(tmp_path / "c")
    assert AutoTokenizer.from_pretrained(out).get_vocab() == new.backend.get_vocab()
    resized = type(model).from_pretrained(out)
    before, after = output(model, base), output(resized, tmp_path / "c")
    if name == "BertModel":
        assert (after.allclose(before), rows["Thai"]["bits_per_byte_after"]) == (True, None)
        return
    for index, token in enumerate(new.names):
        spelled = [old.backend.token_to_id(token)]
        if spelled == [None]:
            spelled = [each.id for each in old.backend.model.tokenize(token)]
        assert after[:, index].allclose(before[:, spelled].mean(1), atol=1e-5)
    assert set(new.names) - set(old.names)
    assert resized.config.get_text_config().bos_token_id == new.names.index("<|last|>")
    if model.can_generate():
        ids = [new.names.index(token) for token in old.names[2990:2993]]
        generation = resized.generation_config
        assert (generation.suppress_tokens, generation.bad_words_ids) == (ids[:1], [ids[1:]])
    assert getattr(resized.config, "image_token_index", 900) == 900


@pytest.mark.parametrize(
    "name", ["LlamaForCausalLM", "BertForMaskedLM", "BartForConditionalGeneration"]
)
def test_bits_per_byte_of_a_model_that_guesses_evenly(name, command, base, write, tmp_path):
    model, text = saved(name, base), "The mayor said that the bridge would open."
    for tensor in model.state_dict().values():
        tensor.zero_()
    model.save_pretrained(base)
    config = base / "tokenizer_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"mask_token": "<|last|>"}))
    command("prune", base, ENGLISH, "--vocab-size", 500, "--out", small := tmp_path / "small")
    row = command(
        "resize", base, small, write("x.txt", text), "--out", tmp_path / "out", *JSON
    ).rows["x"]
    text = text[len(text) // 2 :] if model.config.is_encoder_decoder else text
    for side, folder, size in (("before", base, 3008), ("after", small, 512)):
        bits = len(load_tokenizer(folder).encode(text)) * math.log2(size)
        assert row[f"bits_per_byte_{side}"] == pytest.approx(bits / len(text))


@pytest.mark.cold
def test_nothing_is_written_if_the_logits_differ(command, base, monkeypatch, tmp_path):
    from tokenizer_lab.adapting import weights

    saved("LlamaForCausalLM", base)
    command("prune", base, ENGLISH, "--vocab-size", 500, "--out", tmp_path / "small")
    before = set(tmp_path.iterdir())
    monkeypatch.setattr(weights, "_rows", lambda table, sources: table[: len(sources)].clone())
    result = command("resize", base, tmp_path / "small", ENGLISH, "--out", tmp_path / "out")
    assert (result.code, "logits" in result.err) == (2, True)
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            {"model_type": "whisper", "architectures": ["WhisperForConditionalGeneration"]},
            "timestamps",
        ),
        ({"model_type": "vit", "architectures": ["ViTModel"]}, "ViTModel.*text"),
        ({"model_type": "llama", "architectures": ["Own"]}, "Own.*code"),
        (
            {"model_type": "llama", "architectures": ["LlamaForCausalLM"], "vocab_size": 3008},
            "model.safetensors",
        ),
    ],
)
def test_what_it_cannot_take_is_refused_by_name(command, base, config, message, tmp_path):
    (base / "config.json").write_text(json.dumps(config))
    result = command("resize", base, base, ENGLISH, "--out", tmp_path / "out")
    assert (result.code, (tmp_path / "out").exists()) == (2, False)
    assert re.search(message, result.err)
    assert "empty folder" in command("resize", base, base, ENGLISH, "--out", base).err


def shrunk(command, base, *options):
    """Prunes and resizes the model. Returns its new folder, and what `resize` said."""
    small, out = base.with_name("small"), base.with_name("out")
    command("prune", base, ENGLISH, "--vocab-size", 1500, "--out", small)
    result = command("resize", base, small, "--out", out, *options)
    assert result.code == 0, result.err
    return out, " ".join(result.err.split())


@needs("sentence_transformers")
def test_an_embedding_model_keeps_its_pooling_dense_layer_prompts_and_length(command, base, write):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    saved("BertModel", base)
    layers = [modules.Transformer(str(base), max_seq_length=24), modules.Pooling(16, "cls")]
    whole = base.with_name("whole")
    original = SentenceTransformer(
        modules=[*layers, modules.Dense(16, 4)], prompts={"query": "the "}
    )
    original.save(str(whole), safe_serialization=True)
    for name in (
        "onnx/model.onnx",
        "model.Q8.gguf",
        "adapter_config.json.bak",
        ".git/HEAD",
        "NOTICE",
    ):
        write(f"whole/{name}", "x")
    write("whole/README.md", "---\nlanguage: de\n---\n# The card\n")
    out, said = shrunk(command, whole)
    card = (out / "README.md").read_text("utf-8").strip().splitlines()
    assert (card[:3], card[-1]) == (["---", "language: de", "---"], "# The card")
    assert "1,500" in card[4]
    text, resized = f"{TEXT} " * 40, SentenceTransformer(str(out))
    assert (resized.max_seq_length, resized.prompts["query"]) == (24, "the ")
    assert resized.encode_query(text) == pytest.approx(original.encode_query(text), abs=1e-6)
    assert "model.Q8.gguf and onnx/model.onnx" in said and "samples" in said
    names = {path.name for path in out.iterdir()}
    assert "NOTICE" in names and names.isdisjoint(["onnx", "model.Q8.gguf", ".git"])


def test_a_processor_keeps_its_chat_template(command, base):
    import transformers

    saved("LlavaForConditionalGeneration", base)
    parts = transformers.CLIPImageProcessorPil(), transformers.AutoTokenizer.from_pretrained(base)
    transformers.LlavaProcessor(*parts, patch_size=4, chat_template="{{ 'Mine' }}").save_pretrained(
        base
    )
    processor = transformers.AutoProcessor.from_pretrained(out := shrunk(command, base)[0])
    assert (processor.chat_template, processor.patch_size) == ("{{ 'Mine' }}", 4)
    assert processor.tokenizer.get_vocab() == load_tokenizer(out).backend.get_vocab()


def test_a_table_for_each_layer_is_resized_too(command, base):
    config = IDS | LAYERS | {"num_key_value_heads": 1, "head_dim": 8, "num_kv_shared_layers": 0}
    config |= {"vocab_size_per_layer_input": 3002, "hidden_size_per_layer_input": 4}
    model = saved("Gemma3nForCausalLM", base, config | {"activation_sparsity_pattern": [0.0]})
    resized = type(model).from_pretrained(out := shrunk(command, base, "--pad-to", 100)[0])
    assert len(resized.model.embed_tokens_per_layer.weight) == resized.config.vocab_size == 1500
    assert output(resized, out)[:, :200].allclose(output(model, base)[:, :200], atol=1e-5)


def test_new_tokens_that_fit_into_the_padding_get_their_rows(command, base, write, tmp_path):
    model, out = saved("LlamaForCausalLM", base), tmp_path / "out"
    command("add", ENGLISH, THAI)
    command("extend", base, THAI, "--tokens", write("t.txt", "<|tool|>"), "--out", tmp_path / "a")
    archive = write("a.zip", zipped({p.name: p.read_bytes() for p in (tmp_path / "a").iterdir()}))
    leftover = write("out.unfinished-resize/model.safetensors", "of a killed run")
    rows = command("resize", base, archive, "--out", out, *JSON).rows
    assert {name: row["same_split_rate"] for name, row in rows.items()} == {"Thai": 1}
    before, after = (m.get_input_embeddings().weight for m in (model, model.from_pretrained(out)))
    assert after.shape == before.shape and not leftover.parent.exists()
    assert after[3001].allclose(before[load_tokenizer(base).encode("<|tool|>")].mean(0))


def test_a_lora_adapter_is_refused_by_name(command, base, tmp_path):
    (base / "config.json").rename(base / "adapter_config.json")
    assert "LoRA" in command("resize", base, base, "--out", tmp_path / "out").err

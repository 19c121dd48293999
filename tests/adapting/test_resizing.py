"""`resize` on tiny models, against what `transformers` makes of the result."""

import json
import math

import pytest
from support import PARALLEL, load_tokenizer, needs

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


def saved(name, folder, **options):
    import torch
    import transformers

    torch.manual_seed(0)
    kind = getattr(transformers, name)
    model = kind(kind.config_class(**MODELS[name])).eval()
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
    for side, folder, size in (("before", base, 3008), ("after", small, 500)):
        bits = len(load_tokenizer(folder).encode(text)) * math.log2(size)
        assert row[f"bits_per_byte_{side}"] == pytest.approx(bits / len(text))


def test_nothing_is_written_if_the_logits_differ(command, base, monkeypatch, tmp_path):
    from tokenizer_lab.adapting import weights

    saved("LlamaForCausalLM", base)
    command("prune", base, ENGLISH, "--vocab-size", 500, "--out", tmp_path / "small")
    before = set(tmp_path.iterdir())
    monkeypatch.setattr(weights, "_rows", lambda table, sources: table[: len(sources)].clone())
    result = command("resize", base, tmp_path / "small", ENGLISH, "--out", tmp_path / "out")
    assert (result.code, "gives other logits" in result.err) == (2, True)
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            {"model_type": "whisper", "architectures": ["WhisperForConditionalGeneration"]},
            "timestamps",
        ),
        ({"model_type": "vit", "architectures": ["ViTModel"]}, "ViTModel can't be resized"),
        ({"model_type": "llama", "architectures": ["Own"]}, "own code is never run"),
        (
            {"model_type": "llama", "architectures": ["LlamaForCausalLM"], "vocab_size": 3008},
            "has no model.safetensors",
        ),
    ],
)
def test_what_it_cannot_take_is_refused_by_name(command, base, config, message, tmp_path):
    (base / "config.json").write_text(json.dumps(config))
    result = command("resize", base, base, ENGLISH, "--out", tmp_path / "out")
    assert (result.code, message in result.err, (tmp_path / "out").exists()) == (2, True, False)
    assert "there already" in command("resize", base, base, ENGLISH, "--out", base).err

import json

import pytest
from support import PARALLEL

from tokenizer_lab import Lab
from tokenizer_lab.decision.budget import PRESETS
from tokenizer_lab.tokenizer import TokenizerFiles
from tokenizer_lab.tokenizer.model_shape import ModelShape

LLAMA_3 = {"model_type": "llama", "hidden_size": 4096, "num_hidden_layers": 32}
LLAMA_3 |= {"num_attention_heads": 32, "num_key_value_heads": 8, "intermediate_size": 14_336}


def millions(shape, rows):
    return shape.body_millions + rows * shape.width * (1 if shape.tied_embeddings else 2) / 1e6


def test_a_dense_models_config_gives_its_published_size():
    shape = ModelShape.of(LLAMA_3 | {"tie_word_embeddings": False})
    assert (millions(shape, 128_256), shape.kv_bytes_per_token) == (
        pytest.approx(8030, abs=1),
        2**17,
    )


@pytest.mark.download
@pytest.mark.parametrize(
    ("model", "rows", "published", "kv_bytes", "context"),
    [
        ("openai-community/gpt2", 50_257, 124.4, 2 * 12 * 768 * 2, 1024),
        ("google-bert/bert-base-uncased", 30_522, 110.1, 0, 512),
    ],
)
def test_the_headers_give_the_published_size(download, model, rows, published, kv_bytes, context):
    download(model)
    shape = TokenizerFiles.on_hub(model).shape
    budget = PRESETS["Phone"].for_model(shape)
    assert millions(shape, rows) == pytest.approx(published, abs=0.05)
    assert (budget.kv_bytes_per_token, budget.context_tokens) == (kv_bytes, context)


def test_packed_experts_count_as_the_parameters_that_they_hold():
    config = LLAMA_3 | {
        "model_type": "gpt_oss",
        "vocab_size": 1000,
        "quantization_config": {"a": 1},
    }
    tensors = {
        "embed_tokens.weight": ("BF16", [1000, 4096]),
        "experts.down_proj_blocks": ("U8", [32, 2880, 90, 16]),
        "experts.down_proj_scales": ("U8", [32, 2880, 90]),
    }
    assert ModelShape.of(config, tensors).body_millions == 32 * 2880 * 2880 / 1e6


def test_an_unknown_architecture_is_asked_for(command, base, workspace):
    config = json.loads((base / "config.json").read_bytes()) | {"model_type": "gpt_oss"}
    (base / "config.json").write_text(json.dumps(config))
    command("add", PARALLEL / "English.txt")
    command("prune", base, "--vocab-size", 900, "--out", out := base.parent / "out")
    workspace.file.write_text(f"{workspace.text()}[budget]\nmax_memory_mb = 500\n")
    assert Lab().check(out).set_index("metric").loc["memory_mb", "status"] == "not measured"
    assert "don't tell its size" in command("check", out).err
    workspace.file.write_text(f"{workspace.text()}width = 64\nbody_millions = 20000\n")
    assert Lab().check(out).set_index("metric").loc["memory_mb", "value"] == pytest.approx(
        40_000, rel=0.001
    )

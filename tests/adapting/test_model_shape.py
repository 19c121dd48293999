import json

import pytest
from support import PARALLEL

from tokenizer_lab import Lab
from tokenizer_lab.decision.budget import PRESETS
from tokenizer_lab.decision.gates import Gap
from tokenizer_lab.tokenizer import TokenizerFiles
from tokenizer_lab.tokenizer.loading.model_shape import ModelShape
from tokenizer_lab.views.decide.checks import to_measure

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


@pytest.mark.cold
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
    [memory] = [
        check for check in Lab().verdict(out).trial.unmet if check.gate.metric == "memory_mb"
    ]
    assert memory.measure.gap is Gap.UNKNOWN_MODEL
    assert "width" in to_measure(memory)
    assert to_measure(memory) in command("check", out).err
    workspace.file.write_text(f"{workspace.text()}width = 64\nbody_millions = 20000\n")
    assert Lab().check(out).set_index("metric").loc["memory_mb", "value"] == pytest.approx(
        40_000, rel=0.001
    )


GEMMA_3 = {
    "model_type": "gemma3_text",
    "hidden_size": 640,
    "num_hidden_layers": 18,
    "head_dim": 256,
}
GEMMA_3 |= {"num_attention_heads": 4, "num_key_value_heads": 1, "sliding_window": 512}
DEEPSEEK_V3 = {"hidden_size": 7168, "num_hidden_layers": 61, "num_attention_heads": 128}
DEEPSEEK_V3 |= {"kv_lora_rank": 512, "qk_rope_head_dim": 64}


@pytest.mark.cold
@pytest.mark.parametrize(
    ("config", "kv_bytes"),
    [
        (GEMMA_3, 1024 * (3 * 8192 + 15 * 512)),
        (GEMMA_3 | {"layer_types": ["sliding_attention", "full_attention"] * 9}, 1024 * 9 * 8704),
        (DEEPSEEK_V3, 8192 * 70_272),  # As its makers publish: 70.272 KB a token.
        (LLAMA_3 | {"full_attention_interval": 4}, 8192 * 2**17 / 4),
        (LLAMA_3 | {"sliding_window": 4096}, 4096 * 2**17),
        (LLAMA_3 | {"sliding_window": 4096, "use_sliding_window": False}, 8192 * 2**17),
    ],
)
def test_the_kv_cache_follows_windows_linear_layers_and_latent_attention(config, kv_bytes):
    budget = PRESETS["8B model"].for_model(ModelShape.of(config))
    assert budget.memory_parts_mb(0, 0).kv_cache == pytest.approx(kv_bytes / 1e6)


def test_a_quantised_table_has_the_models_width():
    config = {"hidden_size": 1024, "vocab_size": 1000, "quantization": {"bits": 4}}
    tensors = {f"embed_tokens.{part}": ("BF16", [1000, 16]) for part in ("biases", "scales")}
    shape = ModelShape.of(config, tensors | {"embed_tokens.weight": ("U32", [1000, 128])})
    assert (shape.width, shape.tied_embeddings, shape.body_millions) == (1024, True, 0)

"""A model's dimensions, from the headers of its weights and from its `config.json`."""

import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokenizer_lab import limits

KV_BYTES = 2  # For each number in the cache.
WEIGHTS = "model.safetensors"
WEIGHTS_INDEX = "model.safetensors.index.json"
TENSORS = "tensor_shapes.json"  # The headers as one file, which is stored with a tokenizer.
Tensors = Mapping[str, tuple[str, list[int]]]  # The type and the shape, by name.
# Model types whose layers are attention and one feed-forward block, so the config gives their size.
_DENSE = {"gpt2", "opt", "gpt_neox", "llama", "mistral", "qwen2", "qwen3", "phi3", "smollm3"}
_DENSE |= {"gemma", "gemma2", "gemma3_text", "bert", "roberta", "xlm-roberta"}
_FULL = "full"
_SLIDING = "sliding"
_LINEAR = "linear"
_KINDS = dict.fromkeys(("sliding_attention", "chunked_attention"), _SLIDING)
_KINDS |= dict.fromkeys(("linear_attention", "mamba", "conv", "recurrent", "mlp", "moe"), _LINEAR)
# One layer in this many has full attention. These models' configs do not say so.
_USUAL_PERIODS = {"gemma2": 2, "gemma3_text": 6, "cohere2": 4}
_GENERATES = re.compile("CausalLM|LMHead|ConditionalGeneration")
_OF_QUANTISING = re.compile(r"scales?(_inv)?$|biases$|zeros$|g_idx$|absmax$|quant_(map|state)|SCB$")


@dataclass(frozen=True)
class ModelShape:
    """A model's dimensions, named as in a `Budget`. Those that its files don't tell are None."""

    width: int
    tied_embeddings: bool
    body_millions: float | None = None
    kv_bytes_per_token: float | None = None
    positions: int | None = None  # The longest context that it takes.
    window: int | None = None  # The tokens that a sliding layer keeps.
    sliding_part: float = 0  # The fraction of `kv_bytes_per_token` that is in sliding layers.

    def kv_bytes_at(self, context: int) -> float | None:
        """The KV cache for each token of a full context."""
        forgotten = self.sliding_part * max(1 - (self.window or context) / context, 0)
        return self.kv_bytes_per_token and self.kv_bytes_per_token * (1 - forgotten)

    @classmethod
    def of(cls, config: Mapping[str, Any], tensors: Tensors | None = None) -> "ModelShape | None":
        config = {**config, **(config.get("text_config") or {})}

        def number(*names: str) -> int:
            return next((n for n in map(config.get, names) if type(n) is int and n > 0), 0)

        rows = number("vocab_size")
        counts = _parameters(tensors or {}, config)
        table_widths = [
            counts[n] // rows for n in counts if tensors and tensors[n][1][:-1] == [rows]
        ]
        if not (hidden := number("hidden_size", "n_embd", "d_model", "dim")):
            return None
        # Tables of the hidden width are the embeddings. Any others belong to the layers.
        table_widths = [each for each in table_widths if each == hidden] or table_widths
        width = table_widths[0] if table_widths else hidden
        tables = len(table_widths)
        tied = bool(config.get("tie_word_embeddings", tables != 2)) or tables == 1
        layers = number("decoder_layers", "num_decoder_layers", "num_hidden_layers", "num_layers")
        layers = layers or number("n_layer")
        heads = number("num_attention_heads", "n_head", "decoder_attention_heads", "num_heads")
        head_width = number("head_dim", "d_kv") or hidden // (heads or 1)
        kv_heads = number("num_key_value_heads")
        key_width = (kv_heads or (1 if config.get("multi_query") else heads)) * head_width
        body: float | None = None
        if tensors:
            body = (sum(counts.values()) - rows * sum(table_widths)) / 1e6
        elif layers and heads and config.get("model_type") in _DENSE:
            matrices = 3 if kv_heads or config.get("hidden_act") == "silu" else 2
            inner = number("intermediate_size", "n_inner", "ffn_dim") or 4 * hidden
            body = layers * hidden * (2 * (heads * head_width + key_width) + matrices * inner) / 1e6
        # Latent attention keeps one compressed vector in place of the keys and the values.
        latent = number("kv_lora_rank")
        numbers = latent + number("qk_rope_head_dim") if latent else 2 * key_width
        kinds = _layer_kinds(config, layers)[: layers - number("num_kv_shared_layers")]
        sliding = kinds.count(_SLIDING)
        cached = sliding + kinds.count(_FULL)
        caches = _caches(config)
        is_kv_known = layers * key_width or not caches
        kv = float(caches * cached * numbers * KV_BYTES) if is_kv_known else None
        positions = number("max_position_embeddings", "n_positions") or None
        window = number("sliding_window", "attention_chunk_size") or None
        return cls(width, tied, body, kv, positions, window, sliding / max(cached, 1))


def weight_files(read: Callable[[str], bytes | None]) -> list[str]:
    """The names under which a model keeps its weights."""
    shards = json.loads(read(WEIGHTS_INDEX) or "{}").get("weight_map", {}).values()
    return sorted({Path(name).name for name in shards}) or [WEIGHTS]


def tensors_in(path: Path) -> Tensors:
    """A safetensors file begins with the length of its header, which is JSON."""
    with path.open("rb") as file:
        size = min(int.from_bytes(file.read(8), "little"), limits.TOKENIZER_BYTES)
        header = json.loads(file.read(size))
    return {n: (each["dtype"], each["shape"]) for n, each in header.items() if n != "__metadata__"}


def _caches(config: Mapping[str, Any]) -> int:
    """How many KV caches a layer has: none in an encoder, one in a decoder, two with both."""
    if config.get("is_encoder_decoder"):
        return 2
    if names := config.get("architectures"):
        return int(bool(config.get("is_decoder") or _GENERATES.search(" ".join(names))))
    return int("type_vocab_size" not in config)


def _layer_kinds(config: Mapping[str, Any], layers: int) -> list[str]:
    """Whether each layer keeps keys and values for all tokens, for a window, or not at all."""
    if named := config.get("layer_types") or config.get("layers_block_type"):
        return [_KINDS.get(name, _FULL) for name in named]
    if pattern := config.get("hybrid_override_pattern"):
        return [_FULL if sign == "*" else _LINEAR for sign in pattern]

    def one_full_in(period: int, others: str) -> list[str]:
        return [others if number % period else _FULL for number in range(1, layers + 1)]

    if period := config.get("full_attention_interval") or config.get("attn_layer_period"):
        return one_full_in(period, _LINEAR)
    if not config.get("sliding_window") or config.get("use_sliding_window") is False:
        return [_FULL] * layers
    model_type = config.get("model_type", "")
    period = config.get("sliding_window_pattern") or _USUAL_PERIODS.get(model_type)
    return one_full_in(period, _SLIDING) if isinstance(period, int) else [_SLIDING] * layers


def _parameters(tensors: Tensors, config: Mapping[str, Any]) -> dict[str, int]:
    """Each tensor's parameters, without masks and the like. A quantised integer holds several."""
    quantising = config.get("quantization_config") or config.get("quantization") or {}
    bits = quantising.get("bits") or (8 if quantising.get("load_in_8bit") else 4)
    counts = {}
    for name, (dtype, shape) in tensors.items():
        is_mask = len(shape) == 4 and shape[:2] == [1, 1]
        if is_mask or name.endswith("position_ids") or (quantising and _OF_QUANTISING.search(name)):
            continue
        is_packed = quantising and dtype in ("U8", "I32", "U32")
        counts[name] = math.prod(shape) * (int(dtype[1:]) if is_packed else bits) // bits
    return counts

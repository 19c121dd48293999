"""A model's dimensions, as its `config.json` gives them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

KV_BYTES = 2  # For each number in the cache.


@dataclass(frozen=True)
class ModelShape:
    """A model's dimensions, named as in a `Budget`. Those that its config doesn't tell are None."""

    width: int
    tied_embeddings: bool
    body_millions: float | None = None  # Estimated from the layers' matrices.
    kv_bytes_per_token: float | None = None

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "ModelShape | None":
        def number(*names: str) -> int:
            return next((n for n in map(config.get, names) if type(n) is int and n > 0), 0)

        if not (width := number("hidden_size", "n_embd", "d_model")):
            inner = config.get("text_config")
            return cls.of({**config, "text_config": None, **inner}) if inner else None
        tied = bool(config.get("tie_word_embeddings", True))
        layers = number("num_hidden_layers", "n_layer")
        heads = number("num_attention_heads", "n_head")
        has_experts = any("experts" in name and config[name] for name in config)
        if not (layers and heads) or has_experts or config.get("is_encoder_decoder"):
            return cls(width, tied)
        head = number("head_dim") or width // heads
        shared = number("num_key_value_heads")
        keys = (shared or (1 if config.get("multi_query") else heads)) * head
        attention = 2 * width * (heads * head + keys)
        is_gated = shared or config.get("hidden_act") == "silu"
        inner = number("intermediate_size", "n_inner", "ffn_dim") or 4 * width
        body = layers * (attention + (3 if is_gated else 2) * width * inner)
        return cls(width, tied, body / 1e6, float(2 * layers * keys * KV_BYTES))

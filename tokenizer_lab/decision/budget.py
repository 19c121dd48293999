"""What a vocabulary costs a model in memory, training and context. All of it is estimated."""

import math
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any, NamedTuple

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError
from tokenizer_lab.tokenizer.loading.model_shape import ModelShape

MEGABYTE = 1e6
CURRENCY_LETTERS = 12
_SHAPE = ("body_millions", "width", "tied_embeddings", "kv_bytes_per_token")


class Memory(NamedTuple):
    body: float
    embeddings: float
    kv_cache: float
    tokenizer_file: float


class Training(NamedTuple):
    tokens: float
    flops: float
    gpu_hours: float
    money: float | None  # None without a price.


def _setting(default: Any, group: str, label: str) -> Any:
    return field(default=default, metadata={"group": group, "label": label})


@dataclass(frozen=True, kw_only=True)
class Budget:
    """A model, its training run, its serving and its limits. By default, 7B on 1T tokens."""

    body_millions: float = _setting(7000.0, "Model", "Parameters outside embeddings, millions")
    width: int = _setting(4096, "Model", "Width")
    tied_embeddings: bool = _setting(False, "Model", "Tied embeddings")
    weight_bits: float = _setting(16.0, "Model", "Bits per weight")
    context_tokens: int = _setting(8192, "Model", "Context window, tokens")
    kv_bytes_per_token: float = _setting(131_072.0, "Model", "KV cache per token, bytes")
    training_billions: float = _setting(1000.0, "Training", "Baseline's tokens, billions")
    gpu_tflops: float = _setting(400.0, "Training", "Sustained TFLOP/s per GPU")
    gpu_hour_price: float | None = _setting(None, "Training", "Price of a GPU hour")
    served_billions: float | None = _setting(None, "Serving", "Baseline's tokens a year, billions")
    price_per_million: float | None = _setting(None, "Serving", "Price of a million tokens")
    currency: str | None = _setting(None, "Serving", "Currency")
    prompt_bytes: int = _setting(2000, "Serving", "Prompt, bytes of English")
    reply_bytes: int = _setting(1000, "Serving", "Reply, bytes of English")
    prompt_token_ms: float = _setting(0.1, "Serving", "Time per prompt token, ms")
    reply_token_ms: float = _setting(15.0, "Serving", "Time per generated token, ms")
    cached_words: int = _setting(10_000, "Serving", "Cache of frequent words, entries")
    max_memory_mb: float | None = _setting(None, "Limits", "Memory, MB")
    max_first_token_ms: float | None = _setting(None, "Limits", "First token, ms")
    max_reply_ms: float | None = _setting(None, "Limits", "Whole reply, ms")

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            is_encoder = (each.name, value) == ("kv_bytes_per_token", 0)
            if type(value) in (int, float) and not (1e-9 <= value < 1e15 or is_encoder):
                raise LabError(f"The budget's {each.name} is {value}. Choose from 1e-9 to 1e15.")
        if len(self.currency or "") > CURRENCY_LETTERS:
            raise LabError(f"A currency has at most {CURRENCY_LETTERS} letters. Write it like EUR.")

    @property
    def caps(self) -> dict[str, float]:
        """The limits that are set, by the name of the metric that each one limits."""
        by_metric = {
            name.removeprefix("max_"): value for name, value in vars(self).items() if "max_" in name
        }
        return {metric: cap for metric, cap in by_metric.items() if cap is not None}

    def embedding_parameters(self, vocab_size: int) -> int:
        return vocab_size * self.width * (1 if self.tied_embeddings else 2)

    def embedding_mb(self, vocab_size: int) -> float:
        return self.embedding_parameters(vocab_size) * self.weight_bits / 8 / MEGABYTE

    def memory_parts_mb(self, vocab_size: int, file_bytes: float) -> Memory:
        body = self.body_millions * 1e6 * self.weight_bits / 8 / MEGABYTE
        kv_cache = self.context_tokens * self.kv_bytes_per_token / MEGABYTE
        return Memory(body, self.embedding_mb(vocab_size), kv_cache, file_bytes / MEGABYTE)

    def memory_mb(self, vocab_size: int, file_bytes: float) -> float:
        return sum(self.memory_parts_mb(vocab_size, file_bytes))

    def largest_size(self, file_bytes_per_token: float) -> int | None:
        """About the largest vocabulary under the memory limit, if any. Below 256, none fits."""
        if self.max_memory_mb is None:
            return None
        fixed = self.memory_mb(0, 0)
        per_token = self.embedding_mb(1) + file_bytes_per_token / MEGABYTE
        return min(math.floor((self.max_memory_mb - fixed) / per_token), limits.VOCAB_SIZE)

    def waits_ms(self, tokens_per_byte: float) -> tuple[float, float]:
        """The model's time to the first and the last token, given tokens per byte of English."""
        prompt_tokens = self.prompt_bytes * tokens_per_byte
        later_tokens = max(self.reply_bytes * tokens_per_byte - 1, 0)
        first_ms = prompt_tokens * self.prompt_token_ms + self.reply_token_ms
        return first_ms, first_ms + later_tokens * self.reply_token_ms

    def with_preset(self, preset: "Budget") -> "Budget":
        """The preset's budget, but with every value that is the user's own."""
        return replace(preset, **self.own_values)

    @property
    def own_values(self) -> dict[str, Any]:
        """The values that differ from the nearest preset, apart from the model's shape."""

        def changed(preset: Budget) -> list[Field[Any]]:
            return [f for f in fields(self) if getattr(self, f.name) != getattr(preset, f.name)]

        differing = min(map(changed, PRESETS.values()), key=len)
        return {f.name: getattr(self, f.name) for f in differing if f.name not in _SHAPE}

    def for_model(self, shape: ModelShape | None) -> "Budget":
        """The budget with what the model's files tell, and a context that the model can take."""
        if not shape:
            return self
        context = min(self.context_tokens, shape.positions or self.context_tokens)
        from_files = {name: getattr(shape, name) for name in _SHAPE}
        from_files["kv_bytes_per_token"] = shape.kv_bytes_at(context)
        known = {name: value for name, value in from_files.items() if value is not None}
        return replace(self, **known, context_tokens=context)

    def missing_values(self, shape: ModelShape | None) -> list[str]:
        """The values that the model's files don't tell, and that the user has not given for it."""

        def is_given(name: str) -> bool:
            return all(getattr(self, name) != getattr(each, name) for each in PRESETS.values())

        not_in_files = [name for name in _SHAPE if shape and getattr(shape, name) is None]
        is_for_this_model = shape and shape.width == self.width
        return [name for name in not_in_files if not (is_for_this_model and is_given(name))]

    def training(self, vocab_size: int, token_ratio: float) -> Training:
        """The cost of training on the text that the baseline encodes in `training_billions`.

        The FLOPs of attention are left out.
        """
        tokens = self.training_billions * 1e9 * token_ratio
        flops = 6 * (self.body_millions * 1e6 + vocab_size * self.width) * tokens
        hours = flops / (self.gpu_tflops * 1e12) / 3600
        return Training(tokens, flops, hours, self.gpu_hour_price and hours * self.gpu_hour_price)


PRESETS = {
    "Large pretraining run": Budget(),
    "1B model": Budget(
        body_millions=970.0,
        width=2048,
        tied_embeddings=True,
        kv_bytes_per_token=32_768.0,
        prompt_token_ms=0.02,
        reply_token_ms=4.0,
    ),
    "8B model": Budget(body_millions=6980.0, training_billions=4000.0),
    "70B model": Budget(
        body_millions=68_450.0,
        width=8192,
        kv_bytes_per_token=327_680.0,
        training_billions=15_000.0,
        prompt_token_ms=0.5,
        reply_token_ms=40.0,
    ),
    "Phone": Budget(
        body_millions=350.0,
        width=1024,
        tied_embeddings=True,
        weight_bits=8.0,
        context_tokens=2048,
        kv_bytes_per_token=24_576.0,
        prompt_bytes=200,
        reply_bytes=200,
        prompt_token_ms=0.6,
        reply_token_ms=15.0,
        max_memory_mb=500.0,
        max_first_token_ms=100.0,
        max_reply_ms=3000.0,
    ),
}

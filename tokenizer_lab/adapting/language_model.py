"""A `transformers` model, loaded to see what it predicts. Only `resize` imports this."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers

from tokenizer_lab.errors import LabError, first_line
from tokenizer_lab.runtime import progress
from tokenizer_lab.tokenizer import JsonTokenizer

MASKING_PASSES = 4  # Each hides every fourth token.


@contextmanager
def failing_as(problem: str) -> Iterator[None]:
    """The library raises errors of every kind for a model that it can't build or run."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (LabError, progress.Cancelled):
        raise
    except Exception as error:
        raise LabError(f"{problem} ({first_line(error)}). Nothing was written.") from None


def config_in(folder: Path) -> Any:
    return transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)


def class_of(config: Any) -> Any:
    """The model's class, if `resize` can take it."""
    [name, *_] = config.architectures or [config.model_type]
    if not (model_class := getattr(transformers, name, None)):
        raise LabError(
            f"{name} can't be resized: transformers has no model class of that name, and the lab "
            "never runs a model's own code."
        )
    if config.model_type == "whisper":
        raise LabError("Whisper can't be resized: it would read the new ids as timestamps.")
    if model_class.main_input_name != "input_ids":
        raise LabError(f"{name} can't be resized: it does not read text. Give a text model.")
    if getattr(config, "quantization_config", None):
        raise LabError(f"This {name} is quantised. Resize the full model, and quantise the result.")
    return model_class


def shapes_of(folder: Path) -> dict[str, tuple[int, ...]]:
    """The shape of each tensor that the folder's config asks for. No tensor is allocated."""
    config = config_in(folder)
    with torch.device("meta"):
        return {
            name: tuple(each.shape) for name, each in class_of(config)(config).state_dict().items()
        }


def ids_in_transformers(folder: Path, texts: list[str]) -> list[list[int]]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    return list(tokenizer(texts, add_special_tokens=False)["input_ids"])


class LanguageModel:
    def __init__(self, folder: Path, tokenizer: JsonTokenizer, mask_id: int | None) -> None:
        self.tokenizer = tokenizer
        self.mask_id = mask_id
        config = config_in(folder)
        self.model = class_of(config).from_pretrained(folder, use_safetensors=True).eval()
        self.has_logits = self.model.get_output_embeddings() is not None
        self.is_masked = "MaskedLM" in type(self.model).__name__
        self.has_decoder = bool(getattr(config, "is_encoder_decoder", False))

    def outputs(self, ids: Sequence[int], tokens: Sequence[int]) -> Any:
        """Its logits for `tokens` after each of `ids`, or its first output if it has no logits."""
        more = {"decoder_input_ids": ids} if self.has_decoder and self.has_logits else {}
        outputs = self._run(input_ids=ids, **more)
        tensor = outputs.get("logits", next(iter(outputs.values())))
        return tensor[..., list(tokens)] if self.has_logits else tensor

    def bits_per_byte(self, texts: Sequence[str]) -> float | None:
        """None if it predicts no tokens, or if some text is unknown and so would cost nothing."""
        is_lost = any(self.tokenizer.unknown_id in ids for ids in self.tokenizer.encode_all(texts))
        if is_lost or not self.has_logits or (self.is_masked and self.mask_id is None):
            return None
        nats = 0.0
        size = 0
        for text in texts:
            cut = len(text) // 2 if self.has_decoder else 0  # The encoder reads the first half.
            nats += sum(self._nats(*self.tokenizer.encode_all([text[:cut], text[cut:]])))
            size += len(text[cut:].encode())
        return nats / math.log(2) / max(size, 1)

    def _nats(self, encoder_ids: list[int], ids: list[int]) -> Iterator[float]:
        before, after = self.tokenizer.around
        if self.has_decoder:
            logits = self._run(input_ids=[*before, *encoder_ids, *after], labels=ids).logits[0]
            yield _loss(logits, ids)
        elif self.is_masked:
            for first in range(min(MASKING_PASSES, len(ids))):
                hidden = slice(first, len(ids), MASKING_PASSES)
                masked = list(ids)
                masked[hidden] = [self.mask_id or 0] * len(ids[hidden])
                logits = self._run(input_ids=[*before, *masked, *after]).logits[0]
                yield _loss(logits[len(before) :][hidden], ids[hidden])
        else:
            start = before or self.tokenizer.encode("\n")
            yield _loss(self._run(input_ids=[*start, *ids]).logits[0, len(start) - 1 : -1], ids)

    def _run(self, **ids: Sequence[int]) -> Any:
        with torch.inference_mode():
            return self.model(**{name: torch.tensor([each]) for name, each in ids.items()})


def are_alike(ours: Any, theirs: Any) -> bool:
    """Whether two outputs are equal, apart from rounding."""
    tolerance = max(2 * torch.finfo(ours.dtype).eps, 1e-4) * ours.abs().max()
    return ours.shape == theirs.shape and bool((ours - theirs).abs().max() <= tolerance)


def _loss(logits: Any, ids: list[int]) -> float:
    return float(
        torch.nn.functional.cross_entropy(logits.float(), torch.tensor(ids), reduction="sum")
    )

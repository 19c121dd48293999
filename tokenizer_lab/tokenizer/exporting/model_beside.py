"""Refuses a model's folder in which `transformers` would split text by another rule."""

import json
from contextlib import suppress
from pathlib import Path

from tokenizer_lab.errors import LabError
from tokenizer_lab.tokenizer.backends.base import Tokenizer
from tokenizer_lab.tokenizer.loading.borrowing import conventions_of

# By the model type in config.json, the split rule and the normaliser that transformers 5 imposes.
IMPOSED: dict[str, tuple[str, str | None]] = {
    "qwen2": ("qwen2", "nfc"),
    **dict.fromkeys(("qwen3_5", "qwen3_5_moe", "qwen3_5_moe_text", "qwen4_exp"), ("qwen35", "nfc")),
    "hyperclovax_vision_v2": ("gpt2", None),
}


def check_model_beside(folder: Path, tokenizer: Tokenizer) -> None:
    """`overwrite` does not lift this refusal, since an export can't change the model's config."""
    try:
        model_type = json.loads((folder / "config.json").read_bytes())["model_type"]
        rule, normalize = IMPOSED[model_type]
    except (OSError, ValueError, KeyError, TypeError):
        return
    with suppress(LabError):  # Raised for a tokenizer that is not a byte-level BPE.
        own = conventions_of(tokenizer, {}, "")
        if (own.split_rule, own.normalize) == (rule, normalize):
            return
    options = f"--split-rule {rule}"
    if normalize:
        options += f" --normalize {normalize}"
    raise LabError(
        f"{folder} holds the config.json of a {model_type} model. In that folder, "
        "transformers splits text by that model's rule, and so would give different tokens. "
        f"Choose another folder, or train a BPE with {options}."
    )

"""Refuses a model's folder in which `transformers` would split text by another rule."""

import json
from contextlib import suppress
from pathlib import Path

from tokenizer_lab.errors import LabError
from tokenizer_lab.tokenizer.backends.base import Tokenizer
from tokenizer_lab.tokenizer.loading.borrowing import conventions_of

# Beside such a config.json, version 5 imposes a split rule and a normaliser, whatever we write.
IMPOSED: dict[str, tuple[str, str | None]] = {
    "qwen2": ("qwen2", "nfc"),
    **dict.fromkeys(("qwen3_5", "qwen3_5_moe", "qwen3_5_moe_text", "qwen4_exp"), ("qwen35", "nfc")),
    "hyperclovax_vision_v2": ("gpt2", None),
}


def check_model_beside(folder: Path, tokenizer: Tokenizer) -> None:
    """Not even `overwrite` gets past this: the config is the model's, and can't be put right."""
    try:
        model_type = json.loads((folder / "config.json").read_bytes())["model_type"]
        rule, normalize = IMPOSED[model_type]
    except (OSError, ValueError, KeyError, TypeError):
        return
    with suppress(LabError):  # It is no byte-level BPE.
        own = conventions_of(tokenizer, {}, "")
        if (own.split_rule, own.normalize) == (rule, normalize):
            return
    options = f"--split-rule {rule}" + f" --normalize {normalize}" * bool(normalize)
    raise LabError(
        f"{folder} holds the config.json of a {model_type} model. Beside it, transformers splits "
        f"text by that model's rule, and gives other tokens. Choose another folder, or train a BPE "
        f"with {options}."
    )

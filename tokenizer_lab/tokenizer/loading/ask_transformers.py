"""What `transformers` makes of a model's folder. This file is run in a process of its own."""

import json
import sys
from typing import Any


def describe(folder: str, class_name: str | None, model_type: str | None) -> dict[str, Any]:
    """The tokenizer's class, config and file or, if it runs in Python, the files that it needs."""
    import transformers
    from transformers.models.auto import tokenization_auto as auto

    class_name = class_name or auto.TOKENIZER_MAPPING_NAMES.get(model_type)
    kind = auto.tokenizer_class_from_name(class_name) if class_name else None
    if kind and issubclass(kind, transformers.PythonBackend):
        return {"python_files": list(kind.vocab_files_names.values())}
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        folder, trust_remote_code=False, local_files_only=True
    )
    if not tokenizer.is_fast:
        return {"python_files": list(type(tokenizer).vocab_files_names.values())}
    config: dict[str, Any] = {
        role: str(token) for role, token in tokenizer.special_tokens_map.items()
    }
    config["additional_special_tokens"] = list(map(str, tokenizer.extra_special_tokens))
    for name in ("chat_template", "model_max_length", "padding_side", "model_input_names"):
        config[name] = getattr(tokenizer, name)
    return {
        "class": type(tokenizer).__name__,
        "translates": hasattr(tokenizer, "src_lang"),
        "config": config,
        "file": tokenizer.backend_tokenizer.to_str(),
    }


if __name__ == "__main__":
    sys.modules["torch"] = None  # type: ignore[assignment]  # Importing it would treble the time.
    json.dump(describe(*json.load(sys.stdin.buffer)), sys.stdout)

"""A model's folder as `transformers` reads it. That library is asked, and is not imitated."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tokenizer_lab.errors import LabError
from tokenizer_lab.runtime import child, lazy, progress
from tokenizer_lab.tokenizer import stored_config
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer
from tokenizer_lab.tokenizer.stored_config import CONFIG, MODEL_CONFIG, TEMPLATES, Json

# What can change a tokenizer from beside its vocabulary. No code is among them, so none can run.
OVERRIDES = ("special_tokens_map.json", "added_tokens.json", "chat_template.jinja", TEMPLATES)
SETTINGS = (CONFIG, MODEL_CONFIG, *OVERRIDES)
_SWITCHES = ("add_prefix_space", "do_lower_case", "strip_accents", "tokenize_chinese_chars")
_PLAIN_TEXT = "Ça va, Zoë? 你好"
_SCRIPT = """
import json, sys
sys.modules["torch"] = None  # It would treble the time.
from transformers import AutoTokenizer
found = AutoTokenizer.from_pretrained(input(), trust_remote_code=False, local_files_only=True)
if not found.is_fast:
    sys.exit(f"{type(found).__name__} runs in Python alone")
config = {name: str(token) for name, token in found.special_tokens_map.items()}
config["additional_special_tokens"] = list(map(str, found.extra_special_tokens))
for name in ("chat_template", "model_max_length", "padding_side", "model_input_names"):
    config[name] = getattr(found, name)
file = found.backend_tokenizer.to_str()
json.dump({"class": type(found).__name__, "config": config, "file": file}, sys.stdout)
"""


def read(files: Mapping[str, bytes], main: str, label: str) -> tuple[bytes, bytes]:
    """The `tokenizer.json` that these files mean, and a config that stands alone beside it."""
    given = stored_config.json_file(files.get, CONFIG)
    if "auto_map" in given and main != "tokenizer.json":
        raise LabError(f"{label} needs code of its own, and none is run. Give its tokenizer.json.")
    own = stored_config.without_paths(given)
    found = json.loads(_ask(_laid_out(files, own, main), label))
    if main.startswith("vocab.") and found["class"] == stored_config.PLAIN_CLASSES[1]:
        raise LabError(f"{label} does not say how text is split. Give its tokenizer.json.")
    theirs = JsonTokenizer(found["file"].encode())
    if main == "tokenizer.json":
        theirs = _with_own_steps(JsonTokenizer(files[main]), theirs, own)
    config = stored_config.standing_alone(theirs, given, found["config"])
    return theirs.file, json.dumps(config).encode()


def _laid_out(files: Mapping[str, bytes], config: Json, main: str) -> dict[str, bytes]:
    """The files under the names that `transformers` looks for, with a class if none is named."""
    is_named = "model_type" in stored_config.json_file(files.get, MODEL_CONFIG)
    if main == "vocab.json" and not (is_named or "tokenizer_class" in config):
        config = stored_config.as_gpt2(json.loads(files[main])) | dict(config)
    elif not is_named:
        config = {"tokenizer_class": stored_config.PLAIN_CLASSES[0], **config}
    named = enumerate(stored_config.json_file(files.get, TEMPLATES).items())
    templates = {
        f"additional_chat_templates/{Path(name).name or number}.jinja": text.encode()
        for number, (name, text) in named
    }
    return {**files, **templates, CONFIG: json.dumps(config).encode()}


def _ask(files: Mapping[str, bytes], label: str) -> bytes:
    """In another process, which keeps the library's import and its memory out of this one."""
    with tempfile.TemporaryDirectory() as folder, progress.routine():
        for name, file in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_bytes(file)
        ending = child.run(_SCRIPT, folder.encode(), lambda _: progress.report(0, "Reading"))
    if ending.output is None:
        raise LabError(
            f"transformers can't read {label} ({ending.reason.replace(folder, '.')[:200]}). "
            "Give an unchanged copy, or its tokenizer file alone."
        )
    return ending.output


def _with_own_steps(own: JsonTokenizer, theirs: JsonTokenizer, config: Json) -> JsonTokenizer:
    """The file with the library's added tokens, and with those that it puts around a text.

    Some classes of version 5 put their own steps in place of those that the model was trained
    with. So the file's stay, unless the config switches one that plain text then shows.
    """
    is_switched = any(config.get(name) is not None for name in _SWITCHES)
    if is_switched and own.encode(_PLAIN_TEXT) != theirs.encode(_PLAIN_TEXT):
        return theirs
    spec, changes = theirs.spec, dict[str, Any]()
    if _added(own) != _added(theirs):
        changes["added_tokens"] = spec["added_tokens"]
    if own.around != theirs.around:
        changes["post_processor"] = spec["post_processor"]
    if not changes:
        return own
    return JsonTokenizer(
        lazy.tokenizers.Tokenizer.from_str(json.dumps(own.spec | changes)).to_str().encode()
    )


def _added(tokenizer: JsonTokenizer) -> dict[int, object]:
    tokens = tokenizer.backend.get_added_tokens_decoder().items()
    return {i: (t.content, t.special, t.lstrip, t.rstrip, t.single_word) for i, t in tokens}

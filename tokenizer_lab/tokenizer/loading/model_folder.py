"""A model's folder as `transformers` reads it, found by running that library on the folder."""

import json
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tokenizer_lab.errors import LabError
from tokenizer_lab.runtime import child, lazy, progress
from tokenizer_lab.runtime.cache import Cache
from tokenizer_lab.tokenizer.backends.base import Family, Tokenizer
from tokenizer_lab.tokenizer.backends.hugging_face import JsonTokenizer
from tokenizer_lab.tokenizer.backends.in_python import PythonTokenizer
from tokenizer_lab.tokenizer.backends.sentence_piece import SentencePieceTokenizer
from tokenizer_lab.tokenizer.exporting.export import SENTENCEPIECE_NAMES, hashes
from tokenizer_lab.tokenizer.loading import ask_transformers, stored_config
from tokenizer_lab.tokenizer.loading.stored_config import (
    CONFIG,
    MODEL_CONFIG,
    TEMPLATES,
    Beside,
    Json,
)

# The files beside a vocabulary that can change the tokenizer. None is code, so no code can run.
OVERRIDES = ("special_tokens_map.json", "added_tokens.json", "chat_template.jinja", TEMPLATES)
SETTINGS = (CONFIG, MODEL_CONFIG, *OVERRIDES)
_SWITCHES = ("add_prefix_space", "do_lower_case", "strip_accents", "tokenize_chinese_chars")
_NO_MERGES = "vocab.json needs its merges.txt. Give the two files together."
_PLAIN_TEXT = "Ça va, Zoë? 你好"
# Text on which split rules and normalisers differ.
TEST_TEXT = (
    " Ça va,  Zoë?\n\tx = [  1,   250]; I'LL pay 12345 ｆｕｌｌ e\u0301 नमस्ते 你好 🙂 \r\n\n end "
)


def read(
    beside: Beside, main: str, file: bytes, label: str, cache: Cache
) -> tuple[Tokenizer, Json]:
    """The tokenizer that a folder loads as, and one config that holds all of its settings."""
    names = (*SETTINGS, "merges.txt") if main == "vocab.json" else SETTINGS
    files = _present(beside, names) | {main: file}
    written_config = stored_config.json_file(files.get, CONFIG)
    if "auto_map" in written_config and main != "tokenizer.json":
        raise LabError(
            f"{label} needs code of its own, which the lab never runs. Give its tokenizer.json. "
            f"If you only want to count tokens, copy {main} alone to an empty folder and give "
            "that folder. The ids may then differ from the model's."
        )
    if main == "vocab.json" and files.keys().isdisjoint(["merges.txt", CONFIG, MODEL_CONFIG]):
        raise LabError(_NO_MERGES)
    if main == "vocab.txt" and CONFIG not in files and not beside("bpe.codes"):
        raise LabError(f"vocab.txt does not say whether to lowercase text. Give its {CONFIG} too.")
    laid_out = _laid_out(files, stored_config.without_paths(written_config), main)

    def convert() -> tuple[bytes, bytes]:
        answer = json.loads(_ask(laid_out, label))
        if "python_files" in answer:
            return b"", json.dumps(answer["python_files"]).encode()
        tokenizer, config = _as_json(answer, files, main, label)
        return tokenizer.file, json.dumps(config).encode()

    converted, rest = cache.get(("folder", hashes(files)), convert)
    if converted:
        return JsonTokenizer(converted), json.loads(rest)
    in_python = PythonTokenizer.of(_present(beside, json.loads(rest)) | laid_out, label)
    return in_python, stored_config.without_paths(written_config)


def _present(beside: Beside, names: Iterable[str]) -> dict[str, bytes]:
    return {name: file for name in names if (file := beside(name)) is not None}


def _as_json(
    answer: Json, files: Mapping[str, bytes], main: str, label: str
) -> tuple[JsonTokenizer, Json]:
    """The `tokenizer.json` to score, and a config under which `transformers` 4 and 5 load it."""
    if main == CONFIG:
        raise LabError(
            f"{label} holds no tokenizer.json or tokenizer.model. Name its tokenizer's file."
        )
    if main == "vocab.json" and "merges.txt" not in files:
        raise LabError(_NO_MERGES)
    if main.startswith("vocab.") and answer["class"] == stored_config.PLAIN_CLASSES[1]:
        raise LabError(f"{label} does not say how text is split. Give its tokenizer.json.")
    written_config = stored_config.json_file(files.get, CONFIG)
    theirs = JsonTokenizer(answer["file"].encode())
    ours = theirs
    if main in SENTENCEPIECE_NAMES and theirs.family is Family.BPE:
        # `transformers` 5 orders the merges by id, where `sentencepiece` goes by score.
        spec = theirs.spec
        known = set(theirs.names)
        merges = SentencePieceTokenizer(files[main]).merges
        spec["model"]["merges"] = [(a, b) for a, b in merges if known.issuperset((a, b, a + b))]
        ours = JsonTokenizer.from_spec(spec)
    elif main == "tokenizer.json" and not answer["translates"]:  # A translator needs its class.
        ours = _keeping_file_steps(JsonTokenizer(files[main]), theirs, written_config)
        if ours.encode(TEST_TEXT) != theirs.encode(TEST_TEXT):
            written_config = {**written_config, "tokenizer_class": stored_config.PLAIN_CLASSES[0]}
    return ours, stored_config.standing_alone(ours, written_config, answer["config"])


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
    """Asks `transformers` in another process, to keep its import and memory out of this one."""
    config, model = (stored_config.json_file(files.get, each) for each in (CONFIG, MODEL_CONFIG))
    name = config.get("tokenizer_class") or model.get("tokenizer_class")
    with tempfile.TemporaryDirectory() as folder, progress.as_routine():
        for each, file in files.items():
            Path(folder, each).parent.mkdir(exist_ok=True)
            Path(folder, each).write_bytes(file)
        ending = _describe_in_child(folder, name, model.get("model_type"))
    if ending.output is None:
        raise LabError(
            f"transformers can't read {label} ({ending.reason.replace(folder, '.')[:200]}). "
            "Give an unchanged copy, or copy its tokenizer file alone to an empty folder."
        )
    return ending.output


def _describe_in_child(*arguments: str | None) -> child.Ending:
    script = Path(ask_transformers.__file__).read_text("utf-8")
    request = json.dumps(arguments).encode()
    return child.run(script, request, lambda _: progress.report(0, "Reading"))


def _keeping_file_steps(own: JsonTokenizer, theirs: JsonTokenizer, config: Json) -> JsonTokenizer:
    """The file's tokenizer, with the added tokens and the post-processor of `transformers`.

    Some classes of `transformers` 5 replace the steps that the model was trained with. So the
    file's steps stay, unless the config sets a switch and the two then differ on plain text.
    """
    is_switched = any(config.get(name) is not None for name in _SWITCHES)
    if is_switched and own.encode(_PLAIN_TEXT) != theirs.encode(_PLAIN_TEXT):
        return theirs
    spec = theirs.spec
    changes = dict[str, Any]()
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

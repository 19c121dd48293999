"""The `tokenizer_config.json`, in which `transformers` keeps what a vocabulary doesn't say."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from tokenizer_lab.errors import LabError, first_line
from tokenizer_lab.recipe.roles import ROLES, guessed_roles
from tokenizer_lab.tokenizer.backends import pipeline
from tokenizer_lab.tokenizer.backends.base import Tokenizer
from tokenizer_lab.tokenizer.backends.hugging_face import JsonTokenizer

Json = Mapping[str, Any]
Beside = Callable[[str], bytes | None]  # Reads another file of the same folder, if it is there.
CONFIG = "tokenizer_config.json"
MODEL_CONFIG = "config.json"
TEMPLATES = "additional_chat_templates.json"  # That folder's templates by name, as one file.
DECLARED = "added_tokens_decoder"  # The config's list of added tokens, by id.
PLAIN_CLASSES = (pipeline.PLAIN_CLASS, "TokenizersBackend")  # Version 4 lacks the second.


def standing_alone(tokenizer: JsonTokenizer, written: Json, loaded: Json) -> Json:
    """The `written` config plus the values that `transformers` `loaded`, for versions 4 and 5."""
    config = without_paths(written) | {key: value for key, value in loaded.items() if value}
    if isinstance(templates := config.get("chat_template"), Mapping):
        config["chat_template"] = [{"name": n, "template": t} for n, t in templates.items()]
    if not isinstance(config.get("extra_special_tokens"), Mapping):
        config.pop("extra_special_tokens", None)
    if "auto_map" in written or written.get("tokenizer_class") in (None, *PLAIN_CLASSES):
        config["tokenizer_class"] = pipeline.PLAIN_CLASS
        config.setdefault("model_input_names", pipeline.MODEL_INPUTS)
    guessed = roles(config, tokenizer.special_tokens)
    return {f"{role}_token": token for role, token in guessed.items()} | config


def without_paths(config: Json) -> dict[str, Any]:
    """The config without the names of other files and of code, which an export doesn't hold."""
    return {k: v for k, v in config.items() if not k.endswith(("_file", "_files", "auto_map"))}


def as_gpt2(vocab: Collection[str]) -> dict[str, Any]:
    """The config for a `vocab.json` that comes without one."""
    if "Ġ" not in vocab or "a</w>" in vocab:
        raise LabError(
            "vocab.json is not in GPT-2's format, so it needs its config. Give its whole folder."
        )
    bracketed = [t for t in vocab if t[0] + t[-1] in ("<>", "[]")]
    tokens = dict.fromkeys(("bos", "eos", "unk")) | guessed_roles(bracketed)
    return {"tokenizer_class": "GPT2Tokenizer"} | {f"{r}_token": t for r, t in tokens.items()}


def renumbered(config: Json, tokenizer: Tokenizer) -> Json:
    """The config for a tokenizer that was changed, with each added token under its new id."""
    config = dict(config)
    if isinstance(tokenizer, JsonTokenizer) and config:
        added = sorted(tokenizer.backend.get_added_tokens_decoder().items())
        config[DECLARED] = {str(index): token.__getstate__() for index, token in added}
    if "vocab_size" in config:
        config["vocab_size"] = tokenizer.vocab_size
    return config


def json_file(beside: Beside, name: str) -> Json:
    return dict(json.loads(beside(name) or "{}"))


@contextmanager
def reporting_bad_config(source: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise LabError(
            f"The config of {source} is damaged ({first_line(error)}). Give an unchanged copy."
        ) from None


def roles(config: Json, specials: Sequence[str]) -> dict[str, str]:
    """The token of each role, declared or else guessed."""
    declared = {role: config[f"{role}_token"] for role in ROLES if f"{role}_token" in config}
    tokens = (declared or guessed_roles(specials)).items()
    return {role: t if isinstance(t, str) else t["content"] for role, t in tokens if t}


def chat_templates(config: Json) -> dict[str, str]:
    written = config.get("chat_template") or []
    if isinstance(written, str):
        return {"default": written}
    return {each["name"]: each["template"] for each in written}

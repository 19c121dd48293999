"""The files in which `transformers` keeps what a `tokenizer.json` doesn't say."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from tokenizer_lab.errors import LabError, first_line
from tokenizer_lab.recipe.conventions import FLAGS
from tokenizer_lab.recipe.roles import ROLES, guessed_roles
from tokenizer_lab.runtime import lazy
from tokenizer_lab.tokenizer import pipeline
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.bpe_formats import Beside
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer

Json = Mapping[str, Any]
DECLARED = "added_tokens_decoder"  # The config's list of added tokens, by id.
# They name files and code that an export doesn't hold.
_LEFT_BEHIND = {"tokenizer_file", "vocab_file", "merges_file", "special_tokens_map_file"}
_LEFT_BEHIND |= {"fast_tokenizer_files", "auto_map"}
# Roles that a model's tokenizer class supplies, so that its files don't say them.
_CLASS_ROLES = {
    "gpt2": dict.fromkeys(("bos", "eos", "unk"), "<|endoftext|>"),
    "roberta": {"cls": "<s>", "sep": "</s>"},
}


def applied(tokenizer: Tokenizer, beside: Beside) -> tuple[Tokenizer, Json]:
    """The tokenizer as `transformers` loads it, and its config files as one."""
    config = dict(json_file(beside, "tokenizer_config.json"))
    if DECLARED not in config:  # Only then does `transformers` read the older file.
        config |= json_file(beside, "special_tokens_map.json")
    if file := beside("chat_template.jinja"):
        config["chat_template"] = file.decode("utf-8-sig")
    if not isinstance(tokenizer, JsonTokenizer):
        return tokenizer, config
    whole = _standing_alone(tokenizer, config, json_file(beside, "config.json"))
    return _with_tokens_of(whole, tokenizer), whole


def renumbered(config: Json, tokenizer: Tokenizer) -> Json:
    """The config for a tokenizer that was changed, with each added token under its new id."""
    config = dict(config)
    if isinstance(tokenizer, JsonTokenizer) and config.get(DECLARED):
        id_of, tokens = tokenizer.backend.token_to_id, config[DECLARED].values()
        config[DECLARED] = {str(id_of(token["content"])): token for token in tokens}
    if "vocab_size" in config:
        config["vocab_size"] = tokenizer.vocab_size
    return config


def json_file(beside: Beside, name: str) -> Json:
    return dict(json.loads(beside(name) or "{}"))


@contextmanager
def checked(source: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise LabError(
            f"The config of {source} is damaged ({first_line(error)}). Give an unchanged copy."
        ) from None


def roles(config: Json, specials: Sequence[str], model: Json) -> dict[str, str]:
    """The token of each role, declared or else guessed. `model` is the model's `config.json`."""
    declared = {role: config[f"{role}_token"] for role in ROLES if f"{role}_token" in config}
    of_class = _CLASS_ROLES.get(model.get("model_type", ""), {})
    usual = {role: token for role, token in of_class.items() if token in specials}
    found = (usual | declared) if declared else (guessed_roles(specials) | usual)
    return {role: _content(token) for role, token in found.items() if token}


def special_tokens(config: Json) -> list[str]:
    """The tokens that a config names as special, even if `tokenizer.json` has them as ordinary."""
    extra = config.get("additional_special_tokens") or config.get("extra_special_tokens") or ()
    named = [config.get(f"{role}_token") for role in ROLES]
    named += extra.values() if isinstance(extra, Mapping) else extra
    return list(dict.fromkeys(map(_content, filter(None, named))))


def chat_templates(config: Json) -> dict[str, str]:
    given = config.get("chat_template") or []
    if isinstance(given, str):
        return {"default": given}
    return {each["name"]: each["template"] for each in given}


def _standing_alone(tokenizer: JsonTokenizer, config: Json, model: Json) -> Json:
    """The config with what the model's class supplies, since an export has no `config.json`."""
    found = roles(config, tokenizer.special_tokens, model)
    supplied: dict[str, Any] = {f"{role}_token": token for role, token in found.items()}
    if "auto_map" in config or not config.get("tokenizer_class"):
        config = {**config, "tokenizer_class": pipeline.PLAIN_CLASS}
        supplied |= {"model_input_names": pipeline.MODEL_INPUTS} if tokenizer.is_byte_level else {}
    return supplied | {key: _typed(config[key]) for key in config if key not in _LEFT_BEHIND}


def _typed(value: Any) -> Any:
    """A config's value, with the type on each token that `special_tokens_map.json` leaves out."""
    if isinstance(value, list):
        return [_typed(each) for each in value]
    is_token = isinstance(value, Mapping) and "content" in value
    return {**value, "__type": "AddedToken"} if is_token else value


def _with_tokens_of(config: Json, tokenizer: JsonTokenizer) -> JsonTokenizer:
    """The tokenizer with the tokens that only the config names, as `transformers` adds them."""
    present = {tokenizer.pieces[index].decode() for index in tokenizer.fixed_ids}
    missing = [token for token in _named_tokens(config) if token["content"] not in present]
    if not missing:
        return tokenizer
    backend = lazy.tokenizers.Tokenizer.from_buffer(tokenizer.file)
    for token in missing:
        flags = {flag: bool(token.get(flag)) for flag in (*FLAGS, "special")}
        backend.add_tokens([lazy.tokenizers.AddedToken(token["content"], **flags)])
    return JsonTokenizer(backend.to_str().encode())


def _named_tokens(config: Json) -> Iterator[Json]:
    declared = config.get(DECLARED) or {}
    yield from (declared[index] for index in sorted(declared, key=int))
    for token in special_tokens(config):
        yield {"content": token, "special": True}


def _content(token: str | Json) -> str:
    return token if isinstance(token, str) else token["content"]

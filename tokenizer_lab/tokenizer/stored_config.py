"""The files in which `transformers` keeps what a `tokenizer.json` doesn't say."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from tokenizer_lab.errors import LabError, first_line
from tokenizer_lab.recipe.roles import ROLES, guessed_roles
from tokenizer_lab.tokenizer.bpe_formats import Beside

Json = Mapping[str, Any]
DECLARED = "added_tokens_decoder"  # The config's list of added tokens, by id.
# Roles that a model's tokenizer class supplies, so that its files don't say them.
_CLASS_ROLES = {
    "gpt2": dict.fromkeys(("bos", "eos", "unk"), "<|endoftext|>"),
    "roberta": {"cls": "<s>", "sep": "</s>"},
}


def read(beside: Beside) -> Json:
    """All of them as one `tokenizer_config.json`."""
    found = dict(json_file(beside, "tokenizer_config.json"))
    if DECLARED not in found:  # Only then does `transformers` read the older file.
        found |= json_file(beside, "special_tokens_map.json")
    file = beside("chat_template.jinja")
    return found | {"chat_template": file.decode("utf-8-sig")} if file else found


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
    """`model` is the model's own `config.json`."""
    declared = {role: config[f"{role}_token"] for role in ROLES if f"{role}_token" in config}
    of_class = _CLASS_ROLES.get(model.get("model_type", ""), {})
    usual = {role: token for role, token in of_class.items() if token in specials}
    found = (usual | declared) if declared else (guessed_roles(specials) | usual)
    return {role: _content(token) for role, token in found.items() if token}


def special_tokens(config: Json) -> list[str]:
    """A config can make a token special that `tokenizer.json` has as an ordinary one."""
    extra = config.get("additional_special_tokens") or config.get("extra_special_tokens") or ()
    named = [config.get(f"{role}_token") for role in ROLES]
    named += extra.values() if isinstance(extra, Mapping) else extra
    return list(dict.fromkeys(map(_content, filter(None, named))))


def chat_templates(config: Json) -> dict[str, str]:
    given = config.get("chat_template") or []
    if isinstance(given, str):
        return {"default": given}
    return {each["name"]: each["template"] for each in given}


def _content(token: str | Json) -> str:
    return token if isinstance(token, str) else token["content"]

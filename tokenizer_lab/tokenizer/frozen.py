"""The tokenizer of a model that exists, with all that its files say about it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe.conventions import FLAGS, Conventions, parsed_template
from tokenizer_lab.runtime import lazy
from tokenizer_lab.tokenizer import borrowing, pipeline, stored_config
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer, is_byte_level_bpe, kind_of
from tokenizer_lab.tokenizer.loading import Found
from tokenizer_lab.tokenizer.model_shape import ModelShape
from tokenizer_lab.tokenizer.origin import STEP_FILES, Origin, Way, origin_of
from tokenizer_lab.tokenizer.stored_config import DECLARED, Json

# They name files and code that an export doesn't hold.
_LEFT_BEHIND = {"tokenizer_file", "vocab_file", "merges_file", "special_tokens_map_file"}
_LEFT_BEHIND |= {"fast_tokenizer_files", "auto_map"}


@dataclass(frozen=True)
class Frozen:
    name: str
    tokenizer: Tokenizer
    config: Json  # A `tokenizer_config.json` that stands alone.
    origin: Origin  # Itself, unless it was adapted here.
    folder: Path | None = None  # Where its files are, if on this machine.
    step_files: Mapping[Way, bytes] = field(default_factory=dict)  # Of how it was adapted.

    @classmethod
    def of(cls, found: Found, name: str) -> "Frozen":
        tokenizer = found.load()
        with stored_config.checked(name):
            config = stored_config.read(found.beside)
            model = stored_config.json_file(found.beside, "config.json")
            shape = ModelShape.of(model)
            if isinstance(tokenizer, JsonTokenizer):
                config = _standing_alone(tokenizer, config, model)
                tokenizer = _with_tokens_of(config, tokenizer)
        origin = origin_of(found.folder / found.name) if found.folder else None
        if not origin:
            return cls(name, tokenizer, config, Origin(name, tokenizer, shape), found.folder)
        steps = {way: file for way in origin.ways if (file := found.beside(STEP_FILES[way]))}
        return cls(name, tokenizer, config, origin, found.folder, steps)

    @property
    def bpe(self) -> JsonTokenizer:
        """In other kinds, adding or removing a token changes how other text is split."""
        if is_byte_level_bpe(self.tokenizer):
            return self.tokenizer
        raise LabError(
            f"{self.name} is {kind_of(self.tokenizer)}. Only byte-level BPE can be extended or "
            "shrunk, such as GPT-2 or SmolLM2. You can still keep it, pin it as the baseline, and "
            "train a new tokenizer to replace it."
        )

    @property
    def conventions(self) -> Conventions:
        return borrowing.conventions_of(self.tokenizer, self.config, self.name)

    @property
    def chat_texts(self) -> list[str]:
        """What its chat templates put around the messages."""
        templates = stored_config.chat_templates(self.config).values()
        nodes = lazy.jinja2.nodes
        trees = list(map(parsed_template, templates))
        found = [node.data for tree in trees for node in tree.find_all(nodes.TemplateData)]
        found += [node.value for tree in trees for node in tree.find_all(nodes.Const)]
        roles = ["system", "user", "assistant"] if found else []
        return [text for text in (*found, *roles) if isinstance(text, str)]

    def config_for(self, changed: Tokenizer) -> Json:
        """With each added token under the id that it has there."""
        config = dict(self.config)
        if isinstance(changed, JsonTokenizer) and config.get(DECLARED):
            id_of, tokens = changed.backend.token_to_id, config[DECLARED].values()
            config[DECLARED] = {str(id_of(token["content"])): token for token in tokens}
        if "vocab_size" in config:
            config["vocab_size"] = changed.vocab_size
        return config


def _standing_alone(tokenizer: JsonTokenizer, config: Json, model: Json) -> Json:
    """With what the model's class supplied spelled out, as an export has no `config.json`."""
    roles = stored_config.roles(config, tokenizer.special_tokens, model)
    supplied: dict[str, Any] = {f"{role}_token": token for role, token in roles.items()}
    if "auto_map" in config or not config.get("tokenizer_class"):
        config = {**config, "tokenizer_class": pipeline.PLAIN_CLASS}
        supplied |= {"model_input_names": pipeline.MODEL_INPUTS} if tokenizer.is_byte_level else {}
    return supplied | {key: _typed(config[key]) for key in config if key not in _LEFT_BEHIND}


def _typed(value: Any) -> Any:
    """`special_tokens_map.json` writes a token with its flags, but not the type that says so."""
    if isinstance(value, list):
        return [_typed(each) for each in value]
    is_token = isinstance(value, Mapping) and "content" in value
    return {**value, "__type": "AddedToken"} if is_token else value


def _with_tokens_of(config: Json, tokenizer: JsonTokenizer) -> JsonTokenizer:
    """`transformers` adds the tokens that only the config names, so their ids are taken too."""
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
    for token in stored_config.special_tokens(config):
        yield {"content": token, "special": True}

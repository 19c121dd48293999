"""Reads an existing byte-level BPE's conventions, to learn a new vocabulary under them."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from tokenizer_lab import lazy
from tokenizer_lab.conventions import FIRST, FLAGS, SECOND, Conventions
from tokenizer_lab.errors import LabError, first_line, listing
from tokenizer_lab.roles import ROLES, guessed_roles
from tokenizer_lab.split_rules import SPLIT_RULES
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.bpe_formats import Beside
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer

Json = Mapping[str, Any]
NO_LIMIT = 2**40  # `transformers` writes 1e30 for a length without a limit.
# Roles that a model's tokenizer class supplies, so that its files don't say them.
_CLASS_ROLES = {
    "gpt2": dict.fromkeys(("bos", "eos", "unk"), "<|endoftext|>"),
    "roberta": {"cls": "<s>", "sep": "</s>"},
}


def conventions_of(tokenizer: Tokenizer, beside: Beside, source: str) -> Conventions:
    if not isinstance(tokenizer, JsonTokenizer) or not tokenizer.is_byte_level_bpe:
        kind = "SentencePiece"
        if isinstance(tokenizer, JsonTokenizer):
            kind = type(tokenizer.backend.model).__name__.replace("BPE", "another kind of BPE")
        raise LabError(
            f"{source} is {kind}, not a byte-level BPE, so its conventions can't be taken. "
            "Name one such as openai-community/gpt2, or set the options one by one."
        )
    try:
        files = ("special_tokens_map.json", "tokenizer_config.json")
        config = {key: value for name in files for key, value in _json(beside, name).items()}
        return _conventions(tokenizer, config, beside, source)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise LabError(
            f"The config of {source} is damaged ({first_line(error)}). Give an unchanged copy."
        ) from None


def _conventions(
    tokenizer: JsonTokenizer, config: Json, beside: Beside, source: str
) -> Conventions:
    spec = tokenizer.spec
    normalisers = [step["type"] for step in _steps(spec.get("normalizer"))]
    cuts = list(_steps(spec.get("pre_tokenizer")))
    if refused := list(_beyond_reach(spec, normalisers, cuts, config)):
        raise LabError(
            f"The lab can't carry over from {source}: {listing(refused)}. Name another tokenizer, "
            "or set the options one by one."
        )
    added = sorted(spec.get("added_tokens", ()), key=lambda token: token["id"])
    specials = [token["content"] for token in added if token["special"]]
    plain = [token["content"] for token in added if not token["special"]]
    roles = _roles(config, specials, _json(beside, "config.json").get("model_type", ""))
    single, pair = _templates(tokenizer)
    # Its config can make a token special that `tokenizer.json` has as an ordinary one.
    named = [*roles.values(), *map(_content, config.get("additional_special_tokens") or ())]
    specials += [token for token in dict.fromkeys(named) if token not in (*specials, *plain)]
    flagged = {flag: [token["content"] for token in added if token.get(flag)] for flag in FLAGS}
    length = config.get("model_max_length") or NO_LIMIT
    found = Conventions(
        source=source,
        normalize="nfc" if normalisers else None,
        special_tokens=tuple(specials),
        added_tokens=tuple(plain),
        flags={flag: tuple(tokens) for flag, tokens in flagged.items() if tokens},
        roles=roles,
        single=single,
        pair=pair,
        trim_offsets=any(step.get("trim_offsets") for step in _steps(spec.get("post_processor"))),
        chat_templates=_chat_templates(config, beside),
        max_length=int(length) if length < NO_LIMIT else None,
        padding_side=config.get("padding_side"),
        truncation_side=config.get("truncation_side"),
    )
    for role in ("bos", "eos"):
        found = found.adding(role) if config.get(f"add_{role}_token") and role in roles else found
    patterns = [pattern for step in cuts if (pattern := _pattern(step))]
    return found.split_by(*patterns) if patterns else replace(found, split_patterns=(r"[\s\S]+",))


def _beyond_reach(
    spec: Json, normalisers: list[str], cuts: list[Json], config: Json
) -> Iterator[str]:
    yield from (f"its normaliser {name}" for name in normalisers if name != "NFC")
    for step in cuts[:-1]:
        if step["type"] == "ByteLevel":
            yield "splitting after its ByteLevel step"
        elif not _pattern(step):
            yield f"its pre-tokenizer {step['type']} {step.get('behavior', '')}".strip()
    if [step["type"] for step in cuts[-1:]] != ["ByteLevel"]:
        yield "a pre-tokenizer that does not end in ByteLevel"
    if any(each.get("add_prefix_space") for each in (*cuts, config)):
        yield "the space that it puts before each text (add_prefix_space)"
    decoders = (step["type"] for step in _steps(spec.get("decoder")))
    yield from (f"its decoder {name}" for name in decoders if name != "ByteLevel")
    for flag in ("single_word", "lstrip", "rstrip"):
        added = spec.get("added_tokens", ())
        if tokens := [each["content"] for each in added if each.get(flag) and not each["special"]]:
            yield f"{flag} on the added token {tokens[0]}"
    if isinstance(extra := config.get("extra_special_tokens"), Mapping) and extra:
        yield f"its extra roles ({listing(extra, 3)})"


def _steps(step: Json | None) -> Iterator[Json]:
    """A step, or those inside a sequence of them."""
    if step and step["type"] == "Sequence":
        for inner in next(value for value in step.values() if isinstance(value, list)):
            yield from _steps(inner)
    elif step:
        yield step


def _pattern(step: Json) -> str | None:
    """The pattern that cuts as a step does, if there is one."""
    match step:
        case {"type": "ByteLevel"}:
            return SPLIT_RULES["gpt2"].pattern if step.get("use_regex", True) else None
        case {"type": "Digits"}:
            return r"\p{N}" if step["individual_digits"] else r"\p{N}+"
        case {"type": "Split", "behavior": "Isolated", "pattern": {"Regex": pattern}}:
            return str(pattern)
        case {
            "type": "Split",
            "behavior": "Removed",
            "invert": True,
            "pattern": {"Regex": pattern},
        }:
            # It drops what doesn't match, and the known rules match everything.
            return None if Conventions().split_by(pattern).split_patterns else str(pattern)
    return None


def _roles(config: Json, specials: list[str], model_type: str) -> dict[str, str]:
    declared = {role: config[f"{role}_token"] for role in ROLES if f"{role}_token" in config}
    usual = {role: t for role, t in _CLASS_ROLES.get(model_type, {}).items() if t in specials}
    roles = (usual | declared) if declared else (guessed_roles(specials) | usual)
    return {role: _content(token) for role, token in roles.items() if token}


def _content(token: str | Json) -> str:
    return token if isinstance(token, str) else token["content"]


def _templates(tokenizer: JsonTokenizer) -> Iterator[tuple[str, ...]]:
    """For one text and for two. They are found by trying, so any post-processor will do."""
    backend = lazy.tokenizers.Tokenizer.from_buffer(tokenizer.file)
    backend.no_padding()
    backend.no_truncation()
    for found in (backend.encode("a"), backend.encode("a", "b")):
        names = iter((FIRST, SECOND))
        tokens = zip(found.ids, found.type_ids, found.special_tokens_mask, strict=True)
        yield tuple(
            f"{backend.id_to_token(index) if is_added else next(names)}:{kind}"
            for index, kind, is_added in tokens
        )


def _chat_templates(config: Json, beside: Beside) -> dict[str, str]:
    file = beside("chat_template.jinja")
    given = file.decode("utf-8-sig") if file else config.get("chat_template") or []
    if isinstance(given, str):
        return {"default": given}
    return {each["name"]: each["template"] for each in given}


def _json(beside: Beside, name: str) -> Json:
    return dict(json.loads(beside(name) or "{}"))

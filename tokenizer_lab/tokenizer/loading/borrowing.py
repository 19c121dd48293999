"""Reads an existing tokenizer's conventions, to learn a new vocabulary under them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.recipe import SPLIT_RULES
from tokenizer_lab.recipe.conventions import FIRST, FLAGS, SECOND, Conventions
from tokenizer_lab.runtime import lazy
from tokenizer_lab.tokenizer.backends.base import Family, Tokenizer
from tokenizer_lab.tokenizer.backends.hugging_face import JsonTokenizer
from tokenizer_lab.tokenizer.loading import stored_config
from tokenizer_lab.tokenizer.loading.stored_config import Json

NO_LIMIT = 2**40  # `transformers` writes 1e30 for a length without a limit.


def conventions_of(tokenizer: Tokenizer, config: Json, source: str) -> Conventions:
    """The conventions of a tokenizer and its whole config. `source` is its name."""
    if not isinstance(tokenizer, JsonTokenizer) or tokenizer.family is not Family.BYTE_LEVEL:
        raise LabError(
            f"{source} is {tokenizer.family}, not a byte-level BPE, so the lab can't copy its "
            "split rule, special tokens and chat template. Name a byte-level BPE such as "
            "openai-community/gpt2, or set the options one by one."
        )
    with stored_config.reporting_bad_config(source):
        return _conventions(tokenizer, config, source)


def _conventions(tokenizer: JsonTokenizer, config: Json, source: str) -> Conventions:
    spec = tokenizer.spec
    normalisers = [step["type"] for step in _steps(spec.get("normalizer"))]
    cuts = list(_steps(spec.get("pre_tokenizer")))
    if refused := list(_unsupported_parts(spec, normalisers, cuts, config)):
        raise LabError(
            f"The lab can't carry over from {source}: {listing(refused)}. Name another tokenizer, "
            "or set the options one by one."
        )
    return tokens_and_chat_of(tokenizer, config, source).split_by(*split_patterns(tokenizer))


def tokens_and_chat_of(tokenizer: Tokenizer, config: Json, source: str) -> Conventions:
    """The conventions that any family has: fixed tokens, their roles and the chat template."""
    with stored_config.reporting_bad_config(source):
        conventions = Conventions(source=source, special_tokens=tokenizer.special_tokens)
        if isinstance(tokenizer, JsonTokenizer):
            conventions = _of_file(tokenizer, source)
        length = config.get("model_max_length") or NO_LIMIT
        conventions = replace(
            conventions,
            roles=stored_config.roles(config, conventions.special_tokens),
            chat_templates=stored_config.chat_templates(config),
            max_length=int(length) if length < NO_LIMIT else None,
            padding_side=config.get("padding_side"),
            truncation_side=config.get("truncation_side"),
        )
    for role in ("bos", "eos"):
        if config.get(f"add_{role}_token") and role in conventions.roles:
            conventions = conventions.adding(role)
    return conventions


def _of_file(tokenizer: JsonTokenizer, source: str) -> Conventions:
    spec = tokenizer.spec
    added = sorted(spec.get("added_tokens", ()), key=lambda token: token["id"])
    flagged = {flag: [token["content"] for token in added if token.get(flag)] for flag in FLAGS}
    normalisers = {step["type"] for step in _steps(spec.get("normalizer"))}
    single, pair = _templates(tokenizer)
    return Conventions(
        source=source,
        normalize="nfc" if normalisers == {"NFC"} else None,
        special_tokens=tuple(token["content"] for token in added if token["special"]),
        added_tokens=tuple(token["content"] for token in added if not token["special"]),
        flags={flag: tuple(tokens) for flag, tokens in flagged.items() if tokens},
        single=single,
        pair=pair,
        trim_offsets=any(step.get("trim_offsets") for step in _steps(spec.get("post_processor"))),
    )


def split_patterns(tokenizer: JsonTokenizer) -> list[str]:
    """The patterns that cut its text, one after another."""
    cuts = _steps(tokenizer.spec.get("pre_tokenizer")) if tokenizer.is_byte_level else ()
    return [pattern for step in cuts if (pattern := _pattern(step))] or [r"[\s\S]+"]


def _unsupported_parts(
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


def _templates(tokenizer: JsonTokenizer) -> Iterator[tuple[str, ...]]:
    """The templates for one text and for two, found by encoding, for any post-processor."""
    backend = lazy.tokenizers.Tokenizer.from_buffer(tokenizer.file)
    backend.no_padding()
    backend.no_truncation()
    for encoding in (backend.encode("a"), backend.encode("a", "b")):
        pieces: list[str] = []
        for index, kind, text in zip(
            encoding.ids, encoding.type_ids, encoding.sequence_ids, strict=True
        ):
            name = backend.id_to_token(index) if text is None else (FIRST, SECOND)[text]
            piece = f"{name}:{kind}"
            if text is None or piece not in pieces:  # A text may take several tokens.
                pieces.append(piece)
        yield tuple(pieces)

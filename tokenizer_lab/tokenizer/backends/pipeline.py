"""Conventions as `tokenizer.json` and `tokenizer_config.json` write them."""

from typing import Any

from tokenizer_lab.recipe.conventions import FIRST, FLAGS, SECOND, Conventions, with_type_ids

PLAIN_CLASS = "PreTrainedTokenizerFast"  # It runs a `tokenizer.json` as it is.
# Without this list, transformers 4 adds token_type_ids, which causal models reject.
MODEL_INPUTS = ["input_ids", "attention_mask"]
BYTE_LEVEL = {
    "type": "ByteLevel",
    "add_prefix_space": False,
    "trim_offsets": False,
    "use_regex": False,
}


def steps(conventions: Conventions, ids: dict[str, int]) -> dict[str, Any]:
    """The steps around the model, except splitting and decoding. `ids` has the fixed tokens."""
    flagged = {flag: set(conventions.flags.get(flag, ())) for flag in FLAGS}
    plain = set(conventions.added_tokens)
    added = [
        {"id": ids[token], "content": token}
        | {flag: token in flagged[flag] for flag in FLAGS}
        | {"special": token not in plain}
        for token in conventions.fixed_tokens
    ]
    return {
        "added_tokens": added,
        "truncation": None,
        "padding": None,
        "normalizer": {"type": "NFC"} if conventions.normalize else None,
        "pre_tokenizer": None,
        "post_processor": _post_processor(conventions, ids),
    }


def splits(*patterns: str) -> list[dict[str, Any]]:
    return [
        {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
        for pattern in patterns
    ]


def config(conventions: Conventions) -> dict[str, Any]:
    templates = conventions.chat_templates
    named = [{"name": name, "template": template} for name, template in templates.items()]
    optional = {
        "model_max_length": conventions.max_length,
        "padding_side": conventions.padding_side,
        "truncation_side": conventions.truncation_side,
        "chat_template": templates["default"] if list(templates) == ["default"] else named,
    }
    return {
        "tokenizer_class": PLAIN_CLASS,
        "clean_up_tokenization_spaces": False,
        "model_input_names": MODEL_INPUTS,
        **{f"{role}_token": token for role, token in conventions.roles.items()},
        **{key: value for key, value in optional.items() if value},
    }


def _post_processor(conventions: Conventions, ids: dict[str, int]) -> dict[str, Any] | None:
    def template(pieces: tuple[str, ...]) -> list[dict[str, Any]]:
        return [
            {"Sequence": {"id": piece[1], "type_id": kind}}
            if piece in (FIRST, SECOND)
            else {"SpecialToken": {"id": piece, "type_id": kind}}
            for piece, kind in with_type_ids(pieces)
        ]

    processors = [BYTE_LEVEL | {"trim_offsets": True}] if conventions.trim_offsets else []
    if around := conventions.around:
        processors.append(
            {
                "type": "TemplateProcessing",
                "single": template(conventions.single),
                "pair": template(conventions.pair),
                "special_tokens": {t: {"id": t, "ids": [ids[t]], "tokens": [t]} for t in around},
            }
        )
    if len(processors) > 1:
        return {"type": "Sequence", "processors": processors}
    return processors[0] if processors else None

"""Loads a tokenizer from its main file, whatever the format. No code is run."""

import base64
import json
import re
from collections.abc import Mapping
from typing import Any

from tokenizer_lab.errors import LabError, first_line, is_failure
from tokenizer_lab.recipe import SPLIT_RULES, Conventions
from tokenizer_lab.tokenizer.backends import byte_level
from tokenizer_lab.tokenizer.backends.base import Tokenizer
from tokenizer_lab.tokenizer.backends.hugging_face import JsonTokenizer, every_merge
from tokenizer_lab.tokenizer.backends.sentence_piece import SentencePieceTokenizer
from tokenizer_lab.tokenizer.loading.model_hub import check_size
from tokenizer_lab.tokenizer.loading.stored_config import Beside

MANIFEST = "manifest.json"
RANKS = re.compile(rb"(?:\xef\xbb\xbf)?\s*[A-Za-z0-9+/]+={0,2} \d+\r?\n")
# A ranks file does not hold its split rule. The public ones are told apart by their length.
_PATTERN_BY_LENGTH = {
    50_256: SPLIT_RULES["gpt2"].pattern,  # r50k_base
    50_280: SPLIT_RULES["gpt2"].pattern,  # p50k_base
    100_256: SPLIT_RULES["gpt4"].pattern,  # cl100k_base
    128_000: SPLIT_RULES["gpt4"].pattern,  # Llama 3
    151_643: SPLIT_RULES["qwen2"].pattern,  # Qwen
    199_998: SPLIT_RULES["gpt4o"].pattern,  # o200k_base
    200_000: SPLIT_RULES["gpt4o"].pattern,  # Llama 4
}


def from_bytes(file: bytes, name: str, beside: Beside = lambda _: None) -> Tokenizer:
    """The tokenizer in a file.

    The content decides before the name does: Llama 3's `tokenizer.model` is a tiktoken file.
    """
    check_size(len(file), name)
    try:
        if RANKS.match(file):
            tokenizer: Tokenizer = from_tiktoken(file, name, beside)
        elif re.search(r"\.(model|spm)(\.\w+)?$", name.lower()) and not name.endswith(".json"):
            tokenizer = SentencePieceTokenizer(file)
        else:
            tokenizer = _from_json(file.decode(json.detect_encoding(file)))
        tokenizer.encodings(["A first try: ሰላም 🙂"])
    except LabError:
        raise
    except BaseException as error:  # `tokenizers` raises bare exceptions, or panics.
        if not is_failure(error):
            raise
        raise LabError(
            f"{name} is damaged or is not a tokenizer ({first_line(error)}). Give a whole "
            "tokenizer.json, SentencePiece model, tiktoken file, tekken.json or vocab.json."
        ) from None
    return tokenizer


def _from_json(text: str) -> Tokenizer:
    # The text is searched first, since parsing a large vocabulary takes half a second.
    if '"default_vocab_size"' in text and "config" in (spec := json.loads(text)):
        return from_tekken(spec)
    return JsonTokenizer(text.encode())


def from_tiktoken(file: bytes, name: str, beside: Beside) -> JsonTokenizer:
    lines = (line.split() for line in file.decode("utf-8-sig").splitlines() if line.strip())
    ranks = {base64.b64decode(piece): int(rank) for piece, rank in lines}
    options = json.loads(beside(MANIFEST) or "{}").get("tiktoken", {})
    public = _PATTERN_BY_LENGTH.get(len(ranks)) if min(ranks.values()) == 0 else None
    if not (pattern := options.get("pat_str", public)):
        raise LabError(
            f"{name} does not say how text is split into pre-tokens. If the lab exported it, give "
            f"the {MANIFEST} from that export too. Otherwise write a {MANIFEST} that holds "
            '{"tiktoken": {"pat_str": "YOUR PATTERN"}}.'
        )
    return _from_ranks(ranks, options.get("special_tokens", {}), pattern)


def from_tekken(spec: Mapping[str, Any]) -> JsonTokenizer:
    """Reads a `tekken.json`. Its special tokens come first, and its last ranks go unused."""
    config = spec["config"]
    reserved = config["default_num_special_tokens"]
    size = config["default_vocab_size"]
    names = {each["rank"]: each["token_str"] for each in spec.get("special_tokens") or ()}
    specials = {names.get(index, f"<SPECIAL_{index}>"): index for index in range(reserved)}
    used = spec["vocab"][: size - reserved]
    ranks = {base64.b64decode(each["token_bytes"]): reserved + each["rank"] for each in used}
    return _from_ranks(ranks, specials, config["pattern"])


def _from_ranks(
    ranks: Mapping[bytes, int], specials: Mapping[str, int], pattern: str
) -> JsonTokenizer:
    """The tokenizer of tiktoken's ranks, where any two tokens that spell a third are a merge."""
    in_order = sorted(ranks, key=ranks.__getitem__)
    vocab = {byte_level.from_bytes(piece): ranks[piece] for piece in in_order}
    merges = every_merge(vocab, vocab)
    model = {"vocab": {**specials, **vocab}, "merges": merges, "ignore_merges": True}
    conventions = Conventions(special_tokens=tuple(specials), split_patterns=(pattern,))
    return JsonTokenizer.byte_level_bpe(model, conventions)

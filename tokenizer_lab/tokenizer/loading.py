"""Loads a tokenizer from its main file, whatever the format. No code is run."""

import json
import re

from tokenizer_lab.errors import LabError, first_line, is_failure
from tokenizer_lab.tokenizer import bpe_formats
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.hub import check_size
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer
from tokenizer_lab.tokenizer.sentence_piece import SentencePieceTokenizer
from tokenizer_lab.tokenizer.stored_config import Beside


def from_bytes(file: bytes, name: str, beside: Beside = lambda _: None) -> Tokenizer:
    """The tokenizer in a file. Content beats name: Llama 3's `tokenizer.model` is tiktoken's."""
    check_size(len(file), name)
    try:
        if bpe_formats.RANKS.match(file):
            tokenizer: Tokenizer = bpe_formats.from_tiktoken(file, name, beside)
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
    spec = json.loads(text)
    return bpe_formats.from_tekken(spec) if "config" in spec else JsonTokenizer(text.encode())

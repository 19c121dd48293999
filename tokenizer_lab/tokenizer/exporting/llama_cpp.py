"""What llama.cpp's converter needs in order to take a tokenizer."""

import hashlib
from collections.abc import Mapping
from typing import Any

from tokenizer_lab.tokenizer.backends.base import Family
from tokenizer_lab.tokenizer.backends.hugging_face import JsonTokenizer

# The converter knows a tokenizer by its ids for this text, which is llama.cpp's (MIT licence).
_CONVERTER_TEXT = (
    "\n \n\n \n\n\n \t \t\t \t\n  \n   \n    \n     \n"
    "🚀 (normal) 😶\u200d🌫️ (multiple emojis concatenated) ✅ 🦙🦙"
    " 3 33 333 3333 33333 333333 3333333 33333333 3.3 3..3 3...3 "
    "កាន់តែពិសេសអាច😁 ?我想在apple工作1314151天～"
    " ------======= нещо на Български ''''''```````\"\"\"\"......!!!!!!??????"
    " I've been 'told he's there, 'RE you sure? 'M not sure I'll make it, 'D you like some tea?"
    " We'Ve a'lL"
)


def converter_hash(tokenizer: JsonTokenizer) -> str:
    before, after = tokenizer.around
    ids = [*before, *tokenizer.encode(_CONVERTER_TEXT), *after]
    return hashlib.sha256(str(ids).encode()).hexdigest()


def settings(tokenizer: JsonTokenizer, config: Mapping[str, Any]) -> dict[str, bool]:
    """The config entries that keep llama.cpp from adding a start token or a space."""
    before, _ = tokenizer.around
    switches = {} if before else {"add_bos_token": False}
    is_spaced = tokenizer.family in (Family.BPE, Family.UNIGRAM)
    if is_spaced and not tokenizer.pieces[tokenizer.encode("a")[0]].startswith(b" "):
        switches["add_prefix_space"] = False
    return {name: value for name, value in switches.items() if config.get(name) is None}

"""One interface over trained and loaded tokenizers."""

from tokenizer_lab.tokenizer.base import Family, Fidelity, Tokenizer
from tokenizer_lab.tokenizer.caution import Caution, Concern
from tokenizer_lab.tokenizer.files import TokenizerFiles
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer

__all__ = [
    "Caution",
    "Concern",
    "Family",
    "Fidelity",
    "JsonTokenizer",
    "Tokenizer",
    "TokenizerFiles",
]

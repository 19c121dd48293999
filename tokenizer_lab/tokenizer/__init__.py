"""One interface over trained and loaded tokenizers."""

from tokenizer_lab.tokenizer.backends.base import Family, Fidelity, Tokenizer
from tokenizer_lab.tokenizer.backends.hugging_face import JsonTokenizer
from tokenizer_lab.tokenizer.caution import Caution, Concern
from tokenizer_lab.tokenizer.loading.tokenizer_files import TokenizerFiles

__all__ = [
    "Caution",
    "Concern",
    "Family",
    "Fidelity",
    "JsonTokenizer",
    "Tokenizer",
    "TokenizerFiles",
]

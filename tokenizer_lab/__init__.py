"""See what a tokenizer's training mix costs each language.

The names below are the public API. Every submodule is internal and may change.
"""

from tokenizer_lab.corpus.model import Corpus
from tokenizer_lab.errors import LabError
from tokenizer_lab.lab import Lab
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.versions import __version__

__all__ = ["Corpus", "Lab", "LabError", "Recipe", "Tokenizer", "__version__"]

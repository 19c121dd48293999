"""See what a tokenizer's training mix costs each language.

The names below are the public API. Every submodule is internal and may change.
"""

# Importing `typing` takes time, and the command can't handle Ctrl-C until this module has loaded.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokenizer_lab.errors import LabError
    from tokenizer_lab.lab import Lab
    from tokenizer_lab.reading.corpus_model import Corpus
    from tokenizer_lab.recipe.recipe import Recipe
    from tokenizer_lab.runtime.versions import __version__
    from tokenizer_lab.tokenizer.backends.base import Tokenizer

__all__ = ["Corpus", "Lab", "LabError", "Recipe", "Tokenizer", "__version__"]
# The module of each name in `__all__`, in the same order.
_MODULES = [
    "reading.corpus_model",
    "lab",
    "errors",
    "recipe.recipe",
    "tokenizer.backends.base",
    "runtime.versions",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        for public_name, module in zip(__all__, _MODULES, strict=True):
            globals()[public_name] = getattr(import_module(f"{__name__}.{module}"), public_name)
        return globals()[name]

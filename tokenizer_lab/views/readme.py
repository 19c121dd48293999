"""The README in an export. Users' text stands only in code blocks, where Markdown leaves it."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from tokenizer_lab import lazy
from tokenizer_lab.caution import Caution
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.tokenizer.export import README, Files
from tokenizer_lab.views import conventions
from tokenizer_lab.views.cautions import worded
from tokenizer_lab.views.text_table import text_table

LONGEST_VALUE = 200  # Characters of an option. The manifest has the rest.
_COLUMNS = ("corpus", "share", "bytes", "tokens", "bytes_per_token", "tokens_per_word", "change")
_LOADING = {
    "tokenizer.json": """from transformers import AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(".")
ids = tokenizer("Hello, world")["input_ids"]""",
    "tokenizer.model": """import sentencepiece

tokenizer = sentencepiece.SentencePieceProcessor(model_file="tokenizer.model")
ids = tokenizer.encode("Hello, world")""",
    "tokenizer.tiktoken": """import json, pathlib
import tiktoken, tiktoken.load

options = json.loads(pathlib.Path("manifest.json").read_bytes())["tiktoken"]
path = pathlib.Path("tokenizer.tiktoken").resolve()
ranks = tiktoken.load.load_tiktoken_bpe(str(path), expected_hash="{digest}")
tokenizer = tiktoken.Encoding("ours", mergeable_ranks=ranks, **options)
ids = tokenizer.encode_ordinary("Hello, world")""",
}


def of_recipe(
    recipe: Recipe,
    size: int,
    files: Mapping[str, bytes],
    rows: Sequence[Row],
    cautions: Sequence[Caution],
) -> str:
    found = recipe.conventions
    notes = conventions.about_conventions(recipe) + conventions.pitfalls(found)
    if found.around and len(files) > 1:
        notes.append("Only tokenizer.json adds tokens around a text. Elsewhere, add them yourself.")
    options = [f"{name}: {_short(value)}" for name, value in recipe.written().items()]
    return _joined(
        f"# A {recipe.traits.label} tokenizer of {size:,} tokens",
        "It was trained with Tokenizer Lab.",
        *_loading(files),
        "## Its conventions",
        _block(notes + conventions.about_consumers(recipe)),
        *_figures(rows, cautions),
        "## The recipe",
        "`manifest.json` holds it in full, with each corpus's hash and credit.",
        _block(options),
    )


def extension_files(adapted: "lazy.adaptation.Adaptation", name: str = README) -> Files:
    """The export of an extended tokenizer, with its README under `name`."""
    text = _joined(
        f"# A tokenizer with {adapted.added:,} more tokens",
        "It was extended with Tokenizer Lab, and every old id keeps its meaning. "
        "`new_tokens.json` lists each new id with the old ids that it stands for.",
        *_loading({"tokenizer.json": adapted.extension.tokenizer.file}),
        *_figures(adapted.usage_rows, adapted.cautions),
    )
    return adapted.files({name: text.encode()})


def _loading(files: Mapping[str, bytes]) -> list[str]:
    # tiktoken keeps a copy of each path that it has read, which only the hash tells from this one.
    blocks = [
        _block([code.format(digest=hashlib.sha256(files[name]).hexdigest())], "python")
        for name, code in _LOADING.items()
        if name in files
    ]
    return ["## How to load it", "Run this in the folder, or give the folder's path.", *blocks]


def _figures(rows: Sequence[Row], cautions: Sequence[Caution]) -> list[str]:
    return [
        "## Figures",
        "These are counted on held-out text, with no special tokens added or recognised.",
        _block(text_table(rows, _COLUMNS)),
        *([_block(worded(cautions))] if cautions else []),
    ]


def _short(value: Any) -> str:
    if isinstance(value, dict):
        value = value.get("source") or {
            key: round(each, 2) if isinstance(each, float) else each for key, each in value.items()
        }
        return json.dumps(value, ensure_ascii=False)
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}…"


def _block(lines: Sequence[str], language: str = "text") -> str:
    text = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _joined(*paragraphs: str) -> str:
    return "\n\n".join(paragraphs) + "\n"

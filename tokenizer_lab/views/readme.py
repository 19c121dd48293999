"""The README in an export. Users' text stands only in code blocks, where Markdown leaves it."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from tokenizer_lab.adapting import resizing
from tokenizer_lab.candidates import Candidate, Origin, Way
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.tokenizer import Caution
from tokenizer_lab.tokenizer.bpe_formats import MANIFEST
from tokenizer_lab.tokenizer.export import MAINS, Files, manifest_in
from tokenizer_lab.views import conventions
from tokenizer_lab.views.cautions import worded
from tokenizer_lab.views.text_table import text_table

LONGEST_VALUE = 200  # Characters of an option. The manifest has the rest.
_COLUMNS = ("corpus", "share", "bytes", "tokens", "bytes_per_token", "tokens_per_word", "change")
_STEPS = {
    Way.EXTEND: "It was extended: `new_tokens.json` lists each new id with the old ids that it "
    "stands for. The model needs further training before it can use the new tokens.",
    Way.SHRINK: "It was shrunk, so its ids have changed: `id_map.json` gives the old id of each "
    "new one.",
}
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


def readme(
    candidate: Candidate, size: int, files: Files, rows: Sequence[Row], cautions: Sequence[Caution]
) -> str:
    """The README beside `files`. `size` is the size that was reached."""
    against = " A change is against the tokenizer that the model was trained with."
    figures = [
        "## Figures",
        f"These are counted on held-out text.{against if candidate.origin else ''}",
        _block(text_table(rows, _COLUMNS)),
        *([_block(worded(cautions))] if cautions else []),
    ]
    if recipe := manifest_in(files[MANIFEST]).get("recipe"):
        return _of_recipe(Recipe(**recipe), size, files, figures)
    origin = candidate.origin or candidate.model
    main = next(name for name in MAINS if name in files)
    return _joined(
        f"# A tokenizer of {size:,} slots",
        "It was exported from Tokenizer Lab, for the model that was trained with this tokenizer:",
        _block([f"{origin.name}, with {origin.files.tokenizer.vocab_size:,} slots"]),
        *(_STEPS[way] for way in dict.fromkeys(origin.ways) if way in _STEPS),
        *_loading({main: b""}),
        *_resizing(origin),
        *figures,
    )


def _of_recipe(recipe: Recipe, size: int, files: Files, figures: list[str]) -> str:
    found = recipe.conventions
    notes = conventions.about_conventions(recipe) + conventions.pitfalls(found)
    if found.around and len(files.keys() & _LOADING.keys()) > 1:
        notes.append("Only tokenizer.json adds tokens around a text. Elsewhere, add them yourself.")
    options = [f"{name}: {_short(value)}" for name, value in recipe.written().items()]
    return _joined(
        f"# A {recipe.traits.label} tokenizer of {size:,} slots",
        "It was trained with Tokenizer Lab.",
        *_loading(files),
        "## Its conventions",
        _block(notes + conventions.about_consumers(recipe)),
        *figures,
        "## The recipe",
        "`manifest.json` holds it in full, with each corpus's hash and credit.",
        _block(options),
    )


def _resizing(origin: Origin) -> list[str]:
    if not (steps := tuple(origin.steps)):
        return []
    calls = " and then ".join(f'`{resizing.FUNCTIONS[way][0]}(model, ".")`' for way in steps)
    said = f"Load the model with `transformers`, and call {calls}."
    if steps != origin.ways:
        said += " Before that, take it through the earlier steps, as their own exports say."
    elif len(steps) > 1:
        said += " Leave out the first call if the model has been through that step already."
    return ["## How to fit the model to it", said, _block([resizing.code(*steps)], "python")]


def _loading(files: Mapping[str, bytes]) -> list[str]:
    # tiktoken keeps a copy of each path that it has read, which only the hash tells from this one.
    blocks = [
        _block([code.format(digest=hashlib.sha256(files[name]).hexdigest())], "python")
        for name, code in _LOADING.items()
        if name in files
    ]
    return ["## How to load it", "Run this in the folder, or give the folder's path.", *blocks]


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

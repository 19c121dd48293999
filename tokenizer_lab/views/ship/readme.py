"""The README in an export. Users' text stands only in code blocks, where Markdown leaves it."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from tokenizer_lab.analysis.sampling import Sampling, repeating
from tokenizer_lab.candidates import Candidate, Origin, Way
from tokenizer_lab.errors import listing
from tokenizer_lab.limits import readable_size
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.tokenizer import Caution, JsonTokenizer, Tokenizer
from tokenizer_lab.tokenizer.backends.sentence_piece import SentencePieceTokenizer
from tokenizer_lab.tokenizer.exporting import llama_cpp
from tokenizer_lab.tokenizer.exporting.consumers import pre_tokenizer_of
from tokenizer_lab.tokenizer.exporting.export import SENTENCEPIECE_NAMES, Files, manifest_in
from tokenizer_lab.tokenizer.loading.file_formats import MANIFEST
from tokenizer_lab.views.common import recipe_words
from tokenizer_lab.views.common.caution_words import caution_sentences
from tokenizer_lab.views.common.direction import without_overrides
from tokenizer_lab.views.common.text_table import text_table

LONGEST_VALUE = 200  # Characters of an option. The manifest has the rest.
_COLUMNS = ("corpus", "share", "bytes", "tokens", "bytes_per_token", "tokens_per_word", "change")
_STEPS = {
    Way.EXTEND: "It was extended, and `new_tokens.json` lists the new tokens. The model needs "
    "further training before it can use the new tokens.",
    Way.SHRINK: "It was shrunk, so its ids have changed: `id_map.json` gives the old id of each "
    "new one.",
}
_LOADING = {
    "tokenizer.json": """from transformers import AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(".")
ids = tokenizer("Hello, world")["input_ids"]""",
    "tokenizer.model": """import sentencepiece

tokenizer = sentencepiece.SentencePieceProcessor(model_file="{name}")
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
    candidate: Candidate,
    size: int,
    files: Files,
    rows: Sequence[Row],
    cautions: Sequence[Caution],
    plan: Sequence[Sampling],
) -> str:
    """The README beside `files`. `size` is the size that was reached."""
    against = " Each change is measured against the tokenizer that the model was trained with."
    figures = [
        "## Figures",
        f"These are counted on held-out text.{against if candidate.origin else ''}",
        _block(text_table(rows, _COLUMNS)),
        *([_block(caution_sentences(cautions))] if cautions else []),
    ]
    if recipe := manifest_in(files[MANIFEST]).get("recipe"):
        return _of_recipe(
            Recipe(**recipe),
            size,
            files,
            [*_llama_cpp(candidate.tokenizer), *_about_the_mix(plan), *figures],
        )
    origin = candidate.origin or candidate.model
    return _joined(
        f"# A tokenizer of {size:,} slots",
        "It was exported from Tokenizer Lab, for the model that was trained with this tokenizer:",
        _block([f"{origin.name}, with {origin.files.tokenizer.vocab_size:,} slots"]),
        *(_STEPS[way] for way in dict.fromkeys(origin.ways) if way in _STEPS),
        *_loading(_with_its_ids(files, candidate.tokenizer)),
        *_resizing(origin),
        *_llama_cpp(candidate.tokenizer),
        *figures,
    )


def _of_recipe(recipe: Recipe, size: int, files: Files, figures: list[str]) -> str:
    conventions = recipe.conventions
    notes = recipe_words.about_conventions(recipe) + recipe_words.pitfalls(conventions)
    if conventions.around and len(files.keys() & _LOADING.keys()) > 1:
        notes.append(
            "Only tokenizer.json adds the special tokens around a text. If you load one of the "
            "other files, add those tokens yourself."
        )
    options = [f"{name}: {_short(value)}" for name, value in recipe.as_dict().items()]
    return _joined(
        f"# A {recipe.traits.label} tokenizer of {size:,} slots",
        "It was trained with Tokenizer Lab.",
        *_loading(files),
        "## Its conventions",
        _block(notes + recipe_words.about_consumers(recipe)),
        *figures,
        "## The recipe",
        "`manifest.json` holds it in full, with each corpus's hash and credit.",
        _block(options),
    )


def about_repeats(plan: Sequence[Sampling]) -> str:
    """A warning if the total asks for more of a corpus than its full size. Empty otherwise."""
    if not (rows := repeating(plan)):
        return ""
    worst = rows[0]
    names = listing((row["corpus"] for row in rows[1:]), 2)
    others = f", and {names} would repeat too" if names else ""
    total = worst["total_bytes"]
    largest_total = (worst["full_bytes"] or 0) / worst["share"]
    return (
        f"To reach {readable_size(total)}, {worst['corpus']} would be read {worst['epochs']:,g} "
        f"times over{others}. Repeated text teaches a tokenizer nothing new. To repeat none of "
        f"these, lower the total to about {readable_size(largest_total)}."
    )


def about_missing_full_sizes(corpora: Sequence[str]) -> str:
    return (
        f"No full size is given for {listing(corpora, 3)}, so mix.csv can't say whether that text "
        "would have to be repeated."
    )


def _about_the_mix(plan: Sequence[Sampling]) -> list[str]:
    if not plan:
        return []
    lacking = [row["corpus"] for row in plan if not row["full_bytes"]]
    notes = [about_repeats(plan)] if repeating(plan) else []
    if lacking:
        notes.append(about_missing_full_sizes(lacking))
    return [
        "## The mix, for the data team",
        "**This mix is for training the tokenizer, and not for pretraining a model.** The mix "
        "decides which texts get the vocabulary's slots, not what a model should read.",
        "`mix.csv` has each corpus's share, and the bytes to sample from it for a total of "
        f"{readable_size(plan[0]['total_bytes'])}. The column `epochs` is the bytes to sample ÷ "
        "the corpus's full size. Above 1, some of the text has to be repeated.",
        *([_block(notes)] if notes else []),
    ]


def _resizing(origin: Origin) -> list[str]:
    instruction = (
        "Run this in the export's folder, with the model's folder or id in place of MODEL. "
        "It needs PyTorch."
    )
    command = _block(["tokenizer-lab resize MODEL . --out ../resized"], "console")
    return ["## How to fit the model to it", instruction, command] if origin.steps else []


def _llama_cpp(tokenizer: Tokenizer) -> list[str]:
    """The section on the edit that llama.cpp's converter needs for a new byte-level BPE."""
    if not isinstance(tokenizer, JsonTokenizer) or not (name := pre_tokenizer_of(tokenizer)):
        return []
    lines = [f'if chkhsh == "{llama_cpp.converter_hash(tokenizer)}":', f'    res = "{name}"']
    return [
        "## How to convert its model for llama.cpp",
        "llama.cpp's converter refuses a vocabulary that it has not met. Add these lines to "
        "`get_vocab_base_pre` in its `conversion/base.py`, beside the others like them.",
        _block(lines, "python"),
        "Then run `python convert_hf_to_gguf.py MODEL` on the folder that has the weights.",
    ]


def _with_its_ids(files: Files, tokenizer: Tokenizer) -> Files:
    """The files, without any `.model` whose ids differ from the model's, as XLM-R's do."""

    def has_its_ids(file: bytes) -> bool:
        names = SentencePieceTokenizer(file).names
        return names == tokenizer.names[: len(names)]

    return {
        n: file for n, file in files.items() if n not in SENTENCEPIECE_NAMES or has_its_ids(file)
    }


def _loading(files: Mapping[str, bytes]) -> list[str]:
    # tiktoken caches files by path. Without the hash it could load an earlier export's ranks.
    blocks = [
        _block([code.format(name=name, digest=hashlib.sha256(files[name]).hexdigest())], "python")
        for kind, code in _LOADING.items()
        for name in (SENTENCEPIECE_NAMES if kind in SENTENCEPIECE_NAMES else [kind])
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
    text = without_overrides("\n".join(lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _joined(*paragraphs: str) -> str:
    return "\n\n".join(paragraphs) + "\n"

"""Which files to copy when a model is resized: all that do not hold the old vocabulary."""

import re
import shutil
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from tokenizer_lab.runtime import progress
from tokenizer_lab.tokenizer import TokenizerFiles
from tokenizer_lab.tokenizer.exporting import export
from tokenizer_lab.tokenizer.loading import named_ids
from tokenizer_lab.tokenizer.loading.model_shape import WEIGHTS_INDEX, weight_files

_OF_THE_TOKENIZER = {*export.NAMES, "added_tokens.json", "special_tokens_map.json", "tekken.json"}
_OF_THE_TOKENIZER -= {export.README}  # That is the model's card.
_CONVERTED = re.compile(
    r"(^|/)(onnx|openvino|coreml|original|checkpoint-\d+)/|^adapter_|^tokenizer\.model\.|^unigram\.json$"
    r"|\.(onnx(_data)?|gguf|ggml|tflite|mlmodel|engine|index\.json)$|\.mlpackage/"
)
_CARD_METADATA = re.compile(rb"(?s)---\r?\n.*?\n---\r?\n")
_WEIGHTS = (".bin", ".pt", ".pth", ".ckpt", ".h5", ".msgpack", ".ot", ".npz", ".safetensors")


def to_copy_and_to_leave(model: TokenizerFiles, table_numbers: int) -> tuple[list[str], list[str]]:
    """The files to copy, and those to leave out since they hold the old vocabulary.

    The others are written anew. `table_numbers` is the size of the model's embedding table.
    """
    rewritten = {*weight_files(model.read), WEIGHTS_INDEX, *named_ids.CONFIGS, *_OF_THE_TOKENIZER}
    if model.manifest:
        rewritten.add("manifest.json")
    copied: list[str] = []
    left_out: list[str] = []
    for name, size in model.sizes().items():
        path = PurePosixPath(name)
        if name in rewritten or any(part.startswith(".") for part in path.parts):
            continue
        # A smaller file of weights, such as a dense layer, has no room for the table.
        holds_the_table = path.suffix in _WEIGHTS and size >= table_numbers / 2
        is_old = holds_the_table or _CONVERTED.search(name) or path.name in export.FORMATS
        (left_out if is_old else copied).append(name)
    return copied, left_out


def add_note_to_card(folder: Path, note: str) -> None:
    """Puts a note at the top of the model's card, if it has one, under the card's metadata."""
    card = folder / export.README
    if card.is_file():
        text = card.read_bytes()
        metadata = _CARD_METADATA.match(text)
        place = metadata.end() if metadata else 0
        card.write_bytes(text[:place] + f"\n> {note}\n\n".encode() + text[place:])


def copy(model: TokenizerFiles, names: Collection[str], folder: Path) -> None:
    for done, name in enumerate(names):
        progress.report(done / len(names), "Copying the model's other files")
        if source := model.path(name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)

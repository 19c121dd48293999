"""Other people's tokenizers, from a file, a folder or the Hugging Face Hub. No code is run."""

import json
import re
from contextlib import suppress
from pathlib import Path

from tokenizer_lab import lazy, limits
from tokenizer_lab.errors import LabError, first_line
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer
from tokenizer_lab.tokenizer.sentence_piece import SentencePieceTokenizer

WELL_KNOWN = {
    "GPT-2": "openai-community/gpt2",
    "XLM-R": "FacebookAI/xlm-roberta-base",
    "Multilingual BERT": "google-bert/bert-base-multilingual-cased",
}
FILE_NAMES = ("tokenizer.json", "tokenizer.model", "spiece.model", "sentencepiece.bpe.model")
MANIFEST = "manifest.json"
_MODEL_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


def load_tokenizer(source: str | Path) -> Tokenizer:
    """From a `tokenizer.json`, a SentencePiece `.model`, a folder with one, or a model id."""
    path = Path(source)
    if path.is_dir():
        # Our own exports hold both files for SentencePiece, and the `.model` is the original.
        names = FILE_NAMES[1::-1] if (path / MANIFEST).exists() else FILE_NAMES
        for name in names:
            if (path / name).is_file():
                return from_file(path / name)
        raise LabError(f"{source} holds no tokenizer.json or tokenizer.model. Check the folder.")
    if path.is_file():
        return from_file(path)
    if is_path(source):
        raise LabError(f"There is no tokenizer at {source}. Check the path.")
    return from_hub(str(source))


def is_path(source: str | Path) -> bool:
    """Whether it names a file or folder, be that there or not, rather than a model on the Hub."""
    path = Path(source)
    return path.exists() or path.suffix.lower() in (".json", ".model") or not is_model_id(source)


def is_model_id(source: str | Path) -> bool:
    return isinstance(source, str) and bool(_MODEL_ID.fullmatch(source))


def from_file(path: Path) -> Tokenizer:
    with path.open("rb") as file:
        return from_bytes(file.read(limits.TOKENIZER_BYTES + 1), path.name)


def from_bytes(file: bytes, name: str) -> Tokenizer:
    if len(file) > limits.TOKENIZER_BYTES:
        raise LabError(
            f"{name} is over the limit of {limits.readable_size(limits.TOKENIZER_BYTES)} for a "
            "tokenizer. Give the tokenizer's file, not the model's weights."
        )
    try:
        if name.lower().endswith(".model"):
            tokenizer: Tokenizer = SentencePieceTokenizer(file)
        else:
            tokenizer = JsonTokenizer(file.decode(json.detect_encoding(file)).encode())
        tokenizer.encodings(["A first try: ሰላም 🙂"])
    except Exception as error:  # `tokenizers` raises bare exceptions.
        raise LabError(
            f"{name} is damaged or is not a tokenizer ({first_line(error)}). "
            "Give a whole tokenizer.json or SentencePiece .model."
        ) from None
    return tokenizer


def from_hub(model_id: str) -> Tokenizer:
    """A copy already on this machine is used as it is, so nothing is asked of the Hub twice."""
    hub = lazy.huggingface_hub
    try:
        if not is_model_id(model_id):
            raise hub.errors.HFValidationError
        for name in FILE_NAMES:
            if isinstance(stored := hub.try_to_load_from_cache(model_id, name), str):
                return from_bytes(Path(stored).read_bytes(), name)
        for name in FILE_NAMES:
            with suppress(hub.errors.RemoteEntryNotFoundError):
                return from_bytes(Path(hub.hf_hub_download(model_id, name)).read_bytes(), name)
        problem = "has no tokenizer.json or SentencePiece model. Choose a model that has one"
    except LabError:
        raise
    except hub.errors.HFValidationError:
        problem = "is not a model id. One looks like openai-community/gpt2"
    except Exception as error:
        status = getattr(getattr(error.__cause__ or error, "response", None), "status_code", None)
        status = status or getattr(getattr(error, "response", None), "status_code", None)
        if isinstance(error, hub.errors.GatedRepoError):
            problem = "is gated. Accept its terms on the Hugging Face Hub and set HF_TOKEN"
        elif status in (401, 403, 404):
            problem = (
                "is neither a file here nor a model that the Hugging Face Hub will serve. "
                "Check the spelling; for a private one, set HF_TOKEN"
            )
        else:
            problem = (
                "could not be downloaded: the Hugging Face Hub is out of reach. "
                "Check the connection, or use a tokenizer.json that you have"
            )
    raise LabError(f'"{model_id}" {problem}.')

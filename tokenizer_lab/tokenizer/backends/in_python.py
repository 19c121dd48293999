"""A tokenizer that `transformers` runs in Python, such as M2M100's, opus-mt's or ByT5's."""

import functools
import json
import re
import tempfile
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tokenizer_lab.corpus.word_table import starts_of
from tokenizer_lab.errors import LabError, first_line
from tokenizer_lab.runtime import lazy
from tokenizer_lab.tokenizer.backends.base import LOADED, Encoding, Family, Fidelity, Tokenizer

REACH_BYTES = 16  # How far ahead a token is looked for, past spaces or signs that were dropped.
_MARKS = re.compile("^##|@@$|</w>$")  # Of a token that is inside a word, or ends one.


@dataclass(frozen=True, repr=False, eq=False)
class PythonTokenizer(Tokenizer):
    """Its `file` holds all the files of its folder. It can be scored, but not changed."""

    @classmethod
    def of(cls, files: Mapping[str, bytes], label: str) -> "PythonTokenizer":
        packed = {name: b64encode(files[name]).decode() for name in sorted(files)}
        tokenizer = cls(json.dumps(packed).encode())
        try:
            tokenizer.encodings(["A first try"])
        except Exception as error:  # The library raises errors of every kind.
            raise LabError(
                f"transformers can't read {label} ({first_line(error)}). Give the whole folder."
            ) from None
        return tokenizer

    @property
    def pieces(self) -> list[bytes]:
        return _loaded(self).pieces

    @property
    def names(self) -> list[str]:
        return _loaded(self).names

    @property
    def family(self) -> Family:
        return Family.OTHER

    @property
    def merges(self) -> list[tuple[str, str]]:
        return []

    def normalised(self, text: str) -> str:
        return text

    @property
    def special_ids(self) -> set[int]:
        return set(_loaded(self).backend.all_special_ids)

    @property
    def unknown_id(self) -> int | None:
        return _loaded(self).backend.unk_token_id

    def encode(self, text: str) -> list[int]:
        backend = _loaded(self).backend
        return list(backend.convert_tokens_to_ids(backend.tokenize(text)))

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        return list(map(self.encode, texts))

    def decode(self, ids: Sequence[int]) -> str:
        return str(_loaded(self).backend.decode(list(ids), clean_up_tokenization_spaces=False))

    def _id_arrays(self, texts: Sequence[str]) -> list[np.ndarray]:
        return [np.array(ids, np.int32) for ids in self.encode_all(texts)]

    def _aligned(self, texts: Sequence[str], is_lossy: bool) -> list[Encoding]:
        loaded = _loaded(self)
        encodings = []
        for text in texts:
            names = loaded.backend.tokenize(text)  # An unknown token still has its spelling here.
            ids = loaded.backend.convert_tokens_to_ids(names)
            ends = _ends(text.encode(), list(map(loaded.piece, names)))
            fidelity = Fidelity.of(text, "" if is_lossy else self.decode(ids))
            encodings.append(Encoding(np.array(ids, np.int32), starts_of(ends), ends, fidelity))
        return encodings


class _Loaded:
    def __init__(self, tokenizer: PythonTokenizer) -> None:
        lazy.transformers.logging.set_verbosity_error()
        with tempfile.TemporaryDirectory() as folder:
            for name, content in json.loads(tokenizer.file).items():
                Path(folder, name).parent.mkdir(exist_ok=True)
                Path(folder, name).write_bytes(b64decode(content))
            self.backend: Any = lazy.transformers.AutoTokenizer.from_pretrained(
                folder, trust_remote_code=False, local_files_only=True
            )
        self._is_bytes = self.backend.tokenize("é") == ["Ã", "©"]
        by_id = {index: name for name, index in self.backend.get_vocab().items()}
        size = max(*by_id, *self.backend.all_special_ids) + 1
        self.names = [by_id.get(index, "") for index in range(size)]
        self.pieces = list(map(self.piece, self.names))

    def piece(self, name: str) -> bytes:
        if self._is_bytes and len(name) == 1:
            return name.encode("latin-1")
        if re.fullmatch("<0x[0-9A-F]{2}>", name):
            return bytes.fromhex(name[3:5])
        return _MARKS.sub("", name).replace("▁", " ").encode()


_loaded = functools.lru_cache(maxsize=LOADED)(_Loaded)


def _ends(data: bytes, pieces: list[bytes]) -> np.ndarray:
    """Where each token ends. The library gives no offsets, so each is looked for in the text.

    A token that was normalised can't be found, so it takes the text up to the next one found.
    """
    ends: list[int] = []
    position = 0
    unplaced = 0
    for piece in pieces:
        if not data.startswith(piece, position):
            piece = piece.strip()
        limit = position + len(piece) + REACH_BYTES * (1 + min(unplaced, 64))
        start = data.find(piece, position + unplaced // 8, limit)
        if start < 0 or (unplaced and not piece):
            unplaced += 1
            continue
        if unplaced:
            ends += np.linspace(position, start, unplaced + 1, dtype=int)[1:].tolist()
        position = start + len(piece)
        unplaced = 0
        ends.append(position)
    ends += np.linspace(position, len(data), unplaced + 1, dtype=int)[1:].tolist()
    return np.array(ends, np.int64)

"""A `tokenizer.json`, run by `tokenizers`."""

import functools
import json
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any

import numpy as np

from tokenizer_lab.corpus import normalising, patterns
from tokenizer_lab.corpus.word_table import starts_of
from tokenizer_lab.errors import LabError, first_line, is_failure
from tokenizer_lab.recipe import Conventions
from tokenizer_lab.runtime import lazy
from tokenizer_lab.tokenizer.backends import byte_level, pipeline
from tokenizer_lab.tokenizer.backends.base import LOADED, Encoding, Family, Fidelity, Tokenizer


@dataclass(frozen=True, repr=False, eq=False)
class JsonTokenizer(Tokenizer):
    @classmethod
    def of(cls, model: dict[str, Any], conventions: Conventions, **steps: Any) -> "JsonTokenizer":
        """The tokenizer of a model and its `steps`. The vocabulary must hold the fixed tokens."""
        vocab = model["vocab"] if isinstance(model["vocab"], dict) else {}
        ids = {token: vocab.get(token, i) for i, token in enumerate(conventions.fixed_tokens)}
        return cls.from_spec(
            {"version": "1.0", **pipeline.steps(conventions, ids), **steps, "model": model}
        )

    @classmethod
    def from_spec(cls, spec: dict[str, Any]) -> "JsonTokenizer":
        return cls(json.dumps(spec, ensure_ascii=False).encode())

    @classmethod
    def byte_level_bpe(cls, model: dict[str, Any], conventions: Conventions) -> "JsonTokenizer":
        steps = [*pipeline.splits(*conventions.patterns), pipeline.BYTE_LEVEL]
        return cls.of(
            {"type": "BPE", **model},
            conventions,
            pre_tokenizer={"type": "Sequence", "pretokenizers": steps},
            decoder=pipeline.BYTE_LEVEL,
        )

    @property
    def spec(self) -> dict[str, Any]:
        return dict(json.loads(self.file))

    @property
    def backend(self) -> Any:
        return _loaded(self).backend

    @property
    def pieces(self) -> list[bytes]:
        return _loaded(self).pieces

    @property
    def names(self) -> list[str]:
        return [name or "" for name in map(self.backend.id_to_token, range(self.vocab_size))]

    @property
    def family(self) -> Family:
        kind = type(self.backend.model).__name__
        model = self.backend.model
        if kind == "BPE" and not (model.continuing_subword_prefix or model.end_of_word_suffix):
            return Family.BYTE_LEVEL if self.is_byte_level else Family.BPE
        is_usual = kind in (Family.UNIGRAM, Family.WORDPIECE) and not self.is_byte_level
        return Family(kind) if is_usual else Family.OTHER

    @property
    def merges(self) -> list[tuple[str, str]]:
        written = self.spec["model"].get("merges", ())
        pairs = (pair.split(" ") if isinstance(pair, str) else pair for pair in written)
        return [(left, right) for left, right in pairs]

    @property
    def around(self) -> tuple[list[int], list[int]]:
        """The ids that it puts before a text and after it, when encoding for a model."""
        return _loaded(self).around

    def normalised(self, text: str) -> str:
        normalizer = self.backend.normalizer
        return normalizer.normalize_str(text) if normalizer else text

    @property
    def special_ids(self) -> set[int]:
        added = self.backend.get_added_tokens_decoder()
        return {index for index, token in added.items() if token.special}

    @property
    def fixed_ids(self) -> set[int]:
        return set(self.backend.get_added_tokens_decoder())

    @property
    def inner_mark(self) -> str:
        return getattr(self.backend.model, "continuing_subword_prefix", None) or ""

    @property
    def unknown_id(self) -> int | None:
        return _loaded(self).unknown_id

    @property
    def is_byte_level(self) -> bool:
        return _loaded(self).is_byte_level

    def encode(self, text: str) -> list[int]:
        with _running_patterns():
            return list(self.backend.encode(text, add_special_tokens=False).ids)

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        return [each.ids for each in self._without_offsets(texts)]

    def decode(self, ids: Sequence[int]) -> str:
        return str(self.backend.decode(list(ids), skip_special_tokens=False))

    def _id_arrays(self, texts: Sequence[str]) -> list[np.ndarray]:
        return [np.fromiter(each.ids, np.int32) for each in self._without_offsets(texts)]

    def _without_offsets(self, texts: Sequence[str]) -> list[Any]:
        with _running_patterns():
            return self.backend.encode_batch_fast(list(texts), add_special_tokens=False)

    def _aligned(self, texts: Sequence[str], is_lossy: bool) -> list[Encoding]:
        loaded = _loaded(self)
        with _running_patterns():
            batch = loaded.backend.encode_batch(list(texts), add_special_tokens=False)
        result = []
        for text, each in zip(texts, batch, strict=True):
            ids = np.fromiter(each.ids, np.int32)
            decoded = "" if is_lossy else self.decode(each.ids)
            fidelity = Fidelity.of(text, decoded)
            is_recomposed = loaded.is_byte_level and fidelity is Fidelity.RECOMPOSED
            if is_recomposed and loaded.lengths[ids].sum() == len(decoded.encode()):
                ends = loaded.lengths[ids].cumsum()
                ends = normalising.origins(text, decoded)[ends - 1] + 1
                starts = starts_of(ends)
            else:
                starts, ends = _byte_spans(text, each.offsets, ids, loaded.pieces)
            result.append(Encoding(ids, starts, ends, fidelity))
        return result


def every_merge(tokens: Iterable[str], vocab: Container[str]) -> list[tuple[str, str]]:
    """Each way to spell one of `tokens` from two of `vocab`, for formats that store no merges."""
    cuts = ((token[:cut], token[cut:]) for token in tokens for cut in range(1, len(token)))
    return [(left, right) for left, right in cuts if left in vocab and right in vocab]


@contextmanager
def _running_patterns() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if "retry-limit" in str(error):
            raise patterns.backtracking_error() from None
        if is_failure(error) and not isinstance(error, Exception):
            raise LabError(
                f"The tokenizers library failed on this tokenizer ({first_line(error)}). Check "
                "that the tokenizer's file is whole."
            ) from None
        raise


class _Loaded:
    def __init__(self, tokenizer: JsonTokenizer) -> None:
        self.backend = backend = lazy.tokenizers.Tokenizer.from_buffer(tokenizer.file)
        backend.no_truncation()
        backend.no_padding()
        sample = backend.encode("a")
        first = [*sample.special_tokens_mask, 0].index(0)
        self.around = (
            sample.ids[:first],
            list(compress(sample.ids, sample.special_tokens_mask))[first:],
        )
        backend.post_processor = None  # It could trim the spaces from offsets.
        if getattr(backend.model, "dropout", None):
            backend.model.dropout = None
        spec = tokenizer.spec
        model = spec["model"]
        steps = json.dumps([spec.get("decoder"), spec.get("pre_tokenizer")])
        self.is_byte_level = '"ByteLevel"' in steps
        vocab = backend.get_vocab()
        self.unknown_id = model.get("unk_id", vocab.get(model.get("unk_token")))
        added = backend.get_added_tokens_decoder()
        self.pieces = [b""] * (max(vocab.values(), default=-1) + 1)
        for token, index in vocab.items():
            self.pieces[index] = token.encode() if index in added else self._piece(token, model)
        self.lengths = np.array([len(piece) for piece in self.pieces], np.int64)

    def _piece(self, token: str, model: dict[str, Any]) -> bytes:
        if self.is_byte_level:
            return byte_level.to_bytes(token)
        if model.get("byte_fallback") and re.fullmatch(r"<0x[0-9A-F]{2}>", token):
            return bytes.fromhex(token[3:5])
        return token.replace("▁", " ").encode()


_loaded = functools.lru_cache(maxsize=LOADED)(_Loaded)


def _byte_spans(
    text: str, offsets: list[tuple[int, int]], ids: np.ndarray, pieces: list[bytes]
) -> tuple[np.ndarray, np.ndarray]:
    """Each token's span in bytes, from offsets, which count characters and can overlap."""
    data = np.frombuffer(text.encode() + b" ", np.uint8)
    character_starts = np.flatnonzero(data & 0xC0 != 0x80)
    spans = np.fromiter(chain.from_iterable(offsets), np.int64, 2 * len(offsets)).reshape(-1, 2)
    # Offsets skip the marks that a normaliser composed or dropped. They go with their letter.
    next_starts = np.append(spans[1:, 0], len(text))[: len(spans)]
    may_be_marks = (spans[:, 1] < next_starts) & (data[character_starts[spans[:, 1]]] >= 0x80)
    for index in np.flatnonzero(may_be_marks).tolist():
        while spans[index, 1] < next_starts[index] and normalising.combines(text[spans[index, 1]]):
            spans[index, 1] += 1
    starts, ends = character_starts[spans].T.copy()
    for index in np.flatnonzero(starts[1:] < ends[:-1]).tolist():
        piece = pieces[ids[index]]
        start = starts[index]
        length = len(piece) if data[start] == 0x20 else len(piece.lstrip(b" "))
        ends[index] = max(min(ends[index], start + length), starts[index + 1], start)
        starts[index + 1] = ends[index]
    return starts, np.maximum(starts, ends)

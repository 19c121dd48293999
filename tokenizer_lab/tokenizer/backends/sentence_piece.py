"""A SentencePiece `.model`, run by `sentencepiece`."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from tokenizer_lab.recipe import Conventions
from tokenizer_lab.runtime import lazy
from tokenizer_lab.tokenizer.backends.base import LOADED, Encoding, Family, Fidelity, Tokenizer
from tokenizer_lab.tokenizer.backends.hugging_face import JsonTokenizer, every_merge

NEVER_CHOSEN = -1e4  # As a score: keeps text that spells "<0x41>" or "<s>" from matching them.
# Where "x" has no piece, "<0x41>" would match at any score, so such text is cut after "<0".
# The cut changes nothing else, since no piece joins a digit to a letter.
_INSIDE_A_BYTES_NAME = {
    "type": "Split",
    "pattern": {"Regex": "<0(?=x[0-9A-F]{2}>)"},
    "behavior": "MergedWithPrevious",
    "invert": False,
}


@dataclass(frozen=True, repr=False, eq=False)
class SentencePieceTokenizer(Tokenizer):
    @property
    def backend(self) -> Any:
        return _loaded(self)[0]

    @property
    def pieces(self) -> list[bytes]:
        return _loaded(self)[1]

    @property
    def names(self) -> list[str]:
        return list(self.backend.id_to_piece(list(range(self.vocab_size))))

    @functools.cached_property
    def family(self) -> Family:
        spec = self.proto.trainer_spec
        kinds = {spec.BPE: Family.BPE, spec.UNIGRAM: Family.UNIGRAM}
        return kinds.get(spec.model_type, Family.OTHER)

    @property
    def merges(self) -> list[tuple[str, str]]:
        """Any two pieces that spell a third, in order of the third piece's score."""
        scores = {each.piece: each.score for each in self.proto.pieces if each.type == each.NORMAL}
        by_score = sorted(scores, key=scores.__getitem__, reverse=True)
        return every_merge(by_score, set(self.names)) if self.family is Family.BPE else []

    def normalised(self, text: str) -> str:
        return str(self.backend.normalize(text))

    @property
    def special_ids(self) -> set[int]:
        backend = self.backend
        return {i for i in range(self.vocab_size) if backend.is_control(i) or backend.is_unknown(i)}

    @property
    def unknown_id(self) -> int:
        return int(self.backend.unk_id())

    def encode(self, text: str) -> list[int]:
        return list(self.backend.encode(text))

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        return list(self.backend.encode(list(texts)))

    def decode(self, ids: Sequence[int]) -> str:
        return str(self.backend.decode(list(ids)))

    def _id_arrays(self, texts: Sequence[str]) -> list[np.ndarray]:
        return self.backend.encode(list(texts), return_type="numpy")

    def _aligned(self, texts: Sequence[str], is_lossy: bool) -> list[Encoding]:
        backend, _, is_byte = _loaded(self)
        batch = backend.encode(list(texts), return_type="offset_mapping", return_bytes=True)
        result = []
        for text, each in zip(texts, batch, strict=True):
            ids = np.array(each["ids"], np.int32)
            offsets = np.fromiter(chain.from_iterable(each["offsets"]), np.int64, 2 * len(ids))
            starts = offsets[::2]
            ends = offsets[1::2]
            # Of a character's fallback bytes, all but the last come with no width.
            for index in np.flatnonzero((is_byte[ids] & (starts == ends))[:-1]).tolist():
                ends[index] = starts[index + 1] = starts[index] + 1
            ends = np.minimum(np.maximum.accumulate(ends), len(text.encode()))
            decoded = backend.decode(each["ids"]) if len(ids) and not is_lossy else ""
            result.append(Encoding(ids, np.minimum(starts, ends), ends, Fidelity.of(text, decoded)))
        return result

    @property
    def proto(self) -> Any:
        return lazy.sentencepiece_model_pb2.ModelProto.FromString(self.file)

    def as_json(self, conventions: Conventions) -> JsonTokenizer:
        """The same tokenizer for `tokenizers`. Holds for models trained here, not for all."""
        return (self._bpe_json if self.family is Family.BPE else self._unigram_json)(conventions)

    def _unigram_json(self, conventions: Conventions) -> JsonTokenizer:
        backend, _, is_byte = _loaded(self)
        specials = self.special_ids
        vocab = [
            (name, NEVER_CHOSEN if is_byte[i] or i in specials else backend.get_score(i))
            for i, name in enumerate(self.names)
        ]
        model = {"type": "Unigram", "unk_id": self.unknown_id, "vocab": vocab}
        return _as_json(model, conventions, pre_tokenizer=_INSIDE_A_BYTES_NAME)

    def _bpe_json(self, conventions: Conventions) -> JsonTokenizer:
        names = self.names
        ids = {name: index for index, name in enumerate(names)}
        unknown = names[self.unknown_id]
        model = {"type": "BPE", "unk_token": unknown, "vocab": ids, "merges": self.merges}
        return _as_json(model, conventions)


def _as_json(model: dict[str, Any], conventions: Conventions, **steps: Any) -> JsonTokenizer:
    restore = {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}
    decoders = [restore, {"type": "ByteFallback"}, {"type": "Fuse"}]
    return JsonTokenizer.of(
        model | {"byte_fallback": True},
        conventions,
        normalizer={"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
        decoder={"type": "Sequence", "decoders": decoders},
        **steps,
    )


@functools.lru_cache(maxsize=LOADED)
def _loaded(tokenizer: SentencePieceTokenizer) -> tuple[Any, list[bytes], np.ndarray]:
    backend = lazy.sentencepiece.SentencePieceProcessor(model_proto=tokenizer.file)
    ids = list(range(backend.get_piece_size()))
    is_byte = np.array([backend.is_byte(index) for index in ids], bool)
    pieces = [
        bytes.fromhex(name[3:5]) if is_byte[index] else name.replace("▁", " ").encode()
        for index, name in enumerate(backend.id_to_piece(ids))
    ]
    return backend, pieces, is_byte

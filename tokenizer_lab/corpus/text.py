"""Many passages packed into one buffer, which is how the kernels take them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tokenizer_lab.limits import MB
from tokenizer_lab.reading.corpus_model import Passage

RUN_BYTES = 4 * MB  # `tokenizers` needs about a hundred times a string's size to split it.


@dataclass(frozen=True)
class Text:
    """UTF-8 `data`, with where each passage ends and where each run ends.

    A run is passages that follow each other in their file. It is split and encoded as one
    string, so the count for a file equals what a tokenizer gives on that file.
    """

    data: bytes
    passage_ends: np.ndarray
    run_ends: np.ndarray

    @classmethod
    def of(cls, passages: Iterable[Passage], run_bytes: int = RUN_BYTES) -> "Text":
        texts = []
        run_starts = [0]
        position = 0
        for passage in passages:
            if position and (not passage.continues or position - run_starts[-1] > run_bytes):
                run_starts.append(position)
            texts.append(passage.text)
            position += len(passage.text)
        ends = np.cumsum([len(text) for text in texts], dtype=np.int64)
        return cls(b"".join(texts), ends, np.array([*run_starts[1:], position][: len(texts)], "i8"))

    @classmethod
    def apart(cls, texts: Iterable[bytes]) -> "Text":
        """Each text as a run of its own."""
        texts = list(texts)
        ends = np.cumsum(list(map(len, texts)), dtype=np.int64)
        return cls(b"".join(texts), ends, ends)

    @classmethod
    def joined(cls, *parts: "Text") -> "Text":
        starts = np.cumsum([0] + [len(part.data) for part in parts])
        return cls(
            b"".join(part.data for part in parts),
            np.concatenate([part.passage_ends + starts[i] for i, part in enumerate(parts)]),
            np.concatenate([part.run_ends + starts[i] for i, part in enumerate(parts)]),
        )

    @property
    def array(self) -> np.ndarray:
        return np.frombuffer(self.data, np.uint8)

    def head(self, most_bytes: int) -> "Text":
        """The first passages, each as its own run. The last is cut short if it is very long."""
        count = max(1, int(np.searchsorted(self.passage_ends, most_bytes, "right")))
        texts = self._slices(self.passage_ends[:count])
        return Text.apart(text[:most_bytes].encode() for text in texts)

    def parts(self, about_bytes: int) -> Iterator[tuple[int, "Text"]]:
        """Stretches of whole passages, each with the place where it starts."""
        ends = self.passage_ends
        runs = self.run_ends
        for part in np.split(ends, np.flatnonzero(np.diff(ends // about_bytes)) + 1)[: len(ends)]:
            start = int(ends[ends < part[0]].max(initial=0))
            inside = runs[(runs > start) & (runs < part[-1])]
            run_ends = np.append(inside, part[-1]) - start
            yield start, Text(self.data[start : part[-1]], part - start, run_ends)

    def passages(self) -> list[str]:
        return self._slices(self.passage_ends)

    def runs(self) -> list[str]:
        return self._slices(self.run_ends)

    def _slices(self, ends: np.ndarray) -> list[str]:
        return [self.data[start:end].decode() for start, end in pairwise([0, *ends.tolist()])]

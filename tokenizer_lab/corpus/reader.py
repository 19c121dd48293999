"""Runs passes over shards, side by side, and puts each corpus's summary together."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from tokenizer_lab import limits
from tokenizer_lab.corpus.passes import Pass
from tokenizer_lab.reading.corpus_model import Notes, Passage
from tokenizer_lab.reading.shards import SHARD_BYTES, Readable, language_key
from tokenizer_lab.runtime import progress
from tokenizer_lab.runtime.cache import Cache
from tokenizer_lab.runtime.pool import Pool

BATCH_BYTES = SHARD_BYTES + 2 * limits.MB  # So a byte range, with its overhang, is one batch.
MERGED_AT_ONCE = 4
KEPT_BYTES = 64 * limits.MB
Batches = dict[str | None, list[Passage]]  # By language.
Via = Callable[[Readable, Iterator[Batches]], Iterable[Batches]]


@dataclass(frozen=True)
class ReadRequest:
    shards: Sequence[Readable]
    language: str | None
    work: Pass


@dataclass(frozen=True)
class ShardReading:
    """A shard and the passes to run over it, so that one reading serves every corpus in it."""

    shard: Readable
    passes: tuple[tuple[str | None, Pass], ...]

    def run(self, via: Via | None = None) -> tuple[tuple[Any, ...], Notes]:
        notes = Notes()
        mergers = [Merger(work) for _, work in self.passes]
        read = _batches(self.shard.read(notes))
        for batches in via(self.shard, read) if via else read:
            for (language, work), merger in zip(self.passes, mergers, strict=True):
                if batch := batches.get(language_key(language)):
                    merger.add(work.summarise(batch))
        return tuple(merger.result() for merger in mergers), notes


class Recent:
    """The passages of the first pass, kept so that the counts need not cut them again."""

    def __init__(self) -> None:
        self._kept: dict[Readable, list[Batches]] = {}
        self._room_bytes = KEPT_BYTES

    def keeping(self, shard: Readable, read: Iterator[Batches]) -> Iterator[Batches]:
        kept: list[Batches] = []
        for batches in read:
            self._room_bytes -= sum(len(p.text) + 150 for each in batches.values() for p in each)
            kept = [*kept, batches] if self._room_bytes > 0 else []
            yield batches
        if kept:
            self._kept[shard] = kept

    def using(self, shard: Readable, read: Iterator[Batches]) -> Iterable[Batches]:
        """The shard's kept batches, which leave no notes, or else `read`."""
        return self._kept.get(shard) or read

    def clear(self) -> None:
        self._kept.clear()


class Merger:
    """Merges summaries as they come, a few at a time, so memory stays bounded."""

    def __init__(self, work: Pass) -> None:
        self._work = work
        self._parts: list[Any] = []

    def add(self, part: Any) -> None:
        self._parts.append(part)
        if len(self._parts) == MERGED_AT_ONCE:
            self._parts = [self._work.merge(self._parts)]

    def result(self) -> Any:
        if len(self._parts) > 1:
            return self._work.merge(self._parts)
        return self._parts[0] if self._parts else self._work.summarise([])


def read(
    requests: Mapping[str, ReadRequest], cache: Cache, pool: Pool, doing: str, via: Via
) -> Iterator[tuple[str, Any, Notes]]:
    """Each request's name, summary and notes, as soon as its last shard is done.

    The shards of a large corpus are stored as they finish, so an interrupted pass resumes.
    """
    readers: dict[Readable, list[str]] = {}
    for name, request in requests.items():
        for shard in request.shards:
            readers.setdefault(shard, []).append(name)
        if not request.shards:
            yield name, request.work.summarise([]), Notes()
    jobs = [
        ShardReading(shard, tuple((requests[name].language, requests[name].work) for name in names))
        for shard, names in readers.items()
    ]
    stored = {job for job in jobs if cache.has(("shard", job))}
    run = ShardReading.run if pool.scheduler else partial(ShardReading.run, via=via)
    fresh = pool.map(run, [job for job in jobs if job not in stored], doing)
    unfinished = {name: (Merger(request.work), Notes()) for name, request in requests.items()}
    shards_left = {name: len(request.shards) for name, request in requests.items()}
    for job, names in zip(jobs, readers.values(), strict=True):
        if job in stored:
            summaries, shard_notes = cache.find(("shard", job)) or job.run()
        else:
            summaries, shard_notes = next(fresh)
            if any(len(requests[name].shards) > 1 for name in names):
                cache.put(("shard", job), (summaries, shard_notes), memory=False)
        for name, summary in zip(names, summaries, strict=True):
            merger, notes = unfinished[name]
            merger.add(summary)
            notes.update(shard_notes)
            shards_left[name] -= 1
            if not shards_left[name]:
                del unfinished[name]
                yield name, merger.result(), notes
    next(fresh, None)  # Lets the pool close.


def _batches(passages: Iterator[Passage]) -> Iterator[Batches]:
    by_language: Batches = {}
    size = 0
    for passage in passages:
        by_language.setdefault(language_key(passage.language), []).append(passage)
        size += max(len(passage.text), 64)
        if size > BATCH_BYTES:
            yield by_language
            progress.stop_if_cancelled()
            by_language = {}
            size = 0
    yield by_language

"""Encoding time as measured here, and a reply's time as estimated from it."""

import time
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import TypedDict

import numpy as np

from tokenizer_lab.candidates import Candidate
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.runtime import progress
from tokenizer_lab.tokenizer import JsonTokenizer, Tokenizer

PROMPTS = 200
TIMED_BYTES = 200_000  # A corpus; long prompts are timed fewer times.
PERCENTILES = (50, 95, 99)
WORD_SAMPLE_BYTES = 2_000_000  # In all, to find the frequent words.


class Latency(TypedDict):
    """One corpus's times in milliseconds. The percentiles are of encoding, and are measured."""

    corpus: str
    p50: float
    p95: float
    p99: float
    first_token_ms: float
    reply_ms: float


def latency_rows(candidate: Candidate, budget: Budget) -> list[Latency]:
    tallies, collection, rows = candidate.scores.tallies, candidate.engine.collection, []
    for name, tally in tallies.items():
        # The same content takes more bytes in some languages, which parallel text tells us.
        scale = tally.bytes / tallies[collection.pivots.get(name, name)].bytes
        survey, size = collection.surveys[name], round(budget.prompt_bytes * scale)
        key = "latency", candidate.tokenizer.digest, survey.scoring_key, size
        timed = partial(_percentiles, candidate.tokenizer, survey.held_out.data, size)
        p50, p95, p99 = collection.cache.get(key, timed, disk=False)
        tokens_per_byte = scale * tally.tokens / tally.bytes
        reading = budget.prompt_bytes * tokens_per_byte * budget.prompt_token_ms
        writing = max(budget.reply_bytes * tokens_per_byte - 1, 0) * budget.reply_token_ms
        first = p95 + reading + budget.reply_token_ms
        reply = first + writing
        rows.append(
            Latency(corpus=name, p50=p50, p95=p95, p99=p99, first_token_ms=first, reply_ms=reply)
        )
    return rows


def cache_hit_rate(
    candidate: Candidate, entries: int, traffic: Mapping[str, float]
) -> float | None:
    """The share of the traffic's held-out words that a cache of the most frequent ones holds.

    Those need no merging. None for a tokenizer that does not cut text into words first.
    """
    tokenizer, collection = candidate.tokenizer, candidate.engine.collection
    if not (isinstance(tokenizer, JsonTokenizer) and (splitter := tokenizer.backend.pre_tokenizer)):
        return None

    def per_byte_served(texts: Mapping[str, Text]) -> Counter[str]:
        found = Counter[str]()
        for name, text in texts.items():
            cut = Counter(w for each in text.passages() for w, _ in splitter.pre_tokenize_str(each))
            found.update({word: n * traffic[name] / len(text.data) for word, n in cut.items()})
        return found

    samples = collection.samples(WORD_SAMPLE_BYTES // len(traffic))
    trained = per_byte_served({name: sample.texts for name, sample in samples.items()})
    served = per_byte_served(
        {n: s.held_out.head(TIMED_BYTES // 4) for n, s in collection.surveys.items()}
    )
    return sum(served[word] for word, _ in trained.most_common(entries)) / (served.total() or 1)


def _percentiles(tokenizer: Tokenizer, data: bytes, size: int) -> list[float]:
    """The percentiles of the time to encode prompts of `size` bytes from all over `data`."""
    progress.stop_if_cancelled()
    tokenizer.encode("")  # Loads it.
    count, times = min(max(TIMED_BYTES // max(size, 1), 20), PROMPTS), []
    for start in np.linspace(0, max(len(data) - size, 0), count).astype(int).tolist():
        prompt, began = data[start : start + size].decode("utf-8", "ignore"), time.perf_counter()
        tokenizer.encode(prompt)
        times.append(1000 * (time.perf_counter() - began))
    return list(np.percentile(times, PERCENTILES).tolist())

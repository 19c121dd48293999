"""Encoding time as measured here, and a reply's time as estimated from it."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, TypedDict, cast

import numpy as np

from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.engine import Engine, Subject
from tokenizer_lab.runtime import lazy, progress
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer

PROMPTS = 200
TIMED_BYTES = 200_000  # A corpus; long prompts are timed fewer times.
PERCENTILES = (50, 95, 99)
CACHE_SIZES = (100, 300, 1000, 3000, 10_000, 30_000, 100_000)
WORD_SAMPLE_BYTES = 2_000_000  # In all, to find the frequent words.


class Latency(TypedDict):
    """In milliseconds. Percentiles are measured, without and with a cache of frequent words."""

    corpus: str
    p50: float
    p95: float
    p99: float
    cached_p50: float | None
    cached_p95: float | None
    cached_p99: float | None
    first_token_ms: float
    reply_ms: float


def latency_rows(
    engine: Engine, subject: Subject, budget: Budget, traffic: Mapping[str, float]
) -> list[Latency]:
    tallies, collection = engine.scores(subject).tallies, engine.collection
    # The same content takes more bytes in some languages, which parallel text tells us.
    scale = {n: tallies[n].bytes / tallies[collection.pivots.get(n, n)].bytes for n in tallies}

    def measure() -> dict[str, dict[str, float | None]]:
        plain, cached = _encoders(engine, subject, budget.cached_words, traffic)
        found: dict[str, dict[str, float | None]] = {}
        for name, survey in collection.surveys.items():
            progress.report(len(found) / len(tallies), "Timing the encoder")
            prompts = _prompts(survey.held_out.data, round(budget.prompt_bytes * scale[name]))
            found[name] = _percentiles(plain, prompts, "p") | _percentiles(
                cached, prompts, "cached_p"
            )
        return found

    options = budget.prompt_bytes, budget.cached_words, sorted(traffic.items()), scale
    key = ("latency", engine.key(subject), collection.scoring_key, options)
    rows = []
    for name, timings in engine.cache.get(key, measure, disk=False).items():
        row = cast(Latency, {"corpus": name, **timings})
        tokens_per_byte = scale[name] * tallies[name].tokens / tallies[name].bytes
        reading = budget.prompt_bytes * tokens_per_byte * budget.prompt_token_ms
        writing = max(budget.reply_bytes * tokens_per_byte - 1, 0) * budget.reply_token_ms
        row["first_token_ms"] = row["p95"] + reading + budget.reply_token_ms
        row["reply_ms"] = row["first_token_ms"] + writing
        rows.append(row)
    return rows


def hit_rates(
    engine: Engine, subject: Subject, traffic: Mapping[str, float]
) -> dict[str, list[float]]:
    """By corpus: the share of held-out pre-tokens in a cache of each of `CACHE_SIZES`."""
    tokenizer = engine.tokenizer(subject)
    if not _has_cache(tokenizer):
        return {}
    ranks = {word: rank for rank, word in enumerate(_frequent_words(engine, subject, traffic))}
    rates = {}
    for name, survey in engine.collection.surveys.items():
        words = _pre_tokens(tokenizer, survey.held_out.head(TIMED_BYTES // 4).passages())
        found = np.sort([ranks.get(word, CACHE_SIZES[-1]) for word in words])
        rates[name] = (np.searchsorted(found, CACHE_SIZES) / max(len(found), 1)).tolist()
    return rates


def _has_cache(tokenizer: Tokenizer) -> bool:
    """`tokenizers` keeps one for BPE and Unigram; WordPiece and `sentencepiece` have none."""
    if not isinstance(tokenizer, JsonTokenizer):
        return False
    return hasattr(tokenizer.backend.model, "_resize_cache") and bool(
        tokenizer.backend.pre_tokenizer
    )


def _pre_tokens(tokenizer: Any, texts: list[str]) -> list[str]:
    cut = tokenizer.backend.pre_tokenizer.pre_tokenize_str
    return [word for text in texts for word, _ in cut(text)]


def _frequent_words(engine: Engine, subject: Subject, traffic: Mapping[str, float]) -> list[str]:
    """From training text, as often as the traffic would bring them."""

    def rank() -> list[str]:
        weights: dict[str, float] = {}
        for name, sample in engine.collection.samples(WORD_SAMPLE_BYTES // len(traffic)).items():
            words = Counter(_pre_tokens(engine.tokenizer(subject), sample.texts.passages()))
            for word, count in words.items():
                weights[word] = weights.get(word, 0) + count * traffic[name] / len(
                    sample.texts.data
                )
        return sorted(weights, key=weights.__getitem__, reverse=True)[: CACHE_SIZES[-1]]

    key = ("frequent", engine.key(subject), engine.collection.scoring_key, sorted(traffic.items()))
    return engine.cache.get(key, rank, disk=False)


Encoder = Callable[[str], Any]


def _encoders(
    engine: Engine, subject: Subject, cached_words: int, traffic: Mapping[str, float]
) -> tuple[Encoder, Encoder | None]:
    """Without a cache, and with one that is full of the frequent words."""
    tokenizer = engine.tokenizer(subject)
    if not _has_cache(tokenizer):
        return tokenizer.encode, None

    def with_cache(words: list[str]) -> Encoder:
        backend = lazy.tokenizers.Tokenizer.from_buffer(tokenizer.file)
        backend.no_padding()
        backend.no_truncation()
        backend.model._resize_cache(len(words))
        for word in words:
            backend.model.tokenize(word)
        return lambda text: backend.encode(text, add_special_tokens=False)

    return with_cache([]), with_cache(_frequent_words(engine, subject, traffic)[:cached_words])


def _prompts(data: bytes, size: int) -> list[str]:
    count = min(max(TIMED_BYTES // max(size, 1), 20), PROMPTS)
    starts = np.linspace(0, max(len(data) - size, 0), count).astype(int).tolist()
    return [data[start : start + size].decode("utf-8", "ignore") for start in starts]


def _percentiles(
    encode: Encoder | None, prompts: list[str], prefix: str
) -> dict[str, float | None]:
    if not encode:
        return {f"{prefix}{percent}": None for percent in PERCENTILES}
    times = []
    for prompt in prompts:
        began = time.perf_counter()
        encode(prompt)
        times.append(1000 * (time.perf_counter() - began))
    return {f"{prefix}{percent}": float(np.percentile(times, percent)) for percent in PERCENTILES}

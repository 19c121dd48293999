"""Encoding time as measured here, and a reply's time as estimated from it."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TypedDict

import numpy as np

from tokenizer_lab.candidates import Candidate
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.survey import Survey
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.metrics import table
from tokenizer_lab.runtime import progress
from tokenizer_lab.tokenizer import JsonTokenizer, Tokenizer

PROMPTS = 200
TIMED_BYTES = 200_000  # For each corpus, so long prompts are timed fewer times.
PERCENTILES = (50, 95, 99)
ENCODING_SPREAD = 10  # No corpus encodes this much more slowly than the one with the most tokens.
# How many characters a language takes for the content of one English character. Rounded up from
# NTREX in 22 languages, of which Tamil takes most, 1.25.
MOST_CHARACTERS = 1.3
CHARACTERS = {"Han": 0.4, "Hiragana": 0.6, "Katakana": 0.6, "Hangul": 0.6, "Ethiopic": 0.8}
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
    """A row for each corpus, for the same content in each."""
    scales = content_scales(candidate.engine.collection)
    return [_latency(candidate, budget, name, scale) for name, scale in scales.items()]


def slowest(candidate: Candidate, budget: Budget, among: Sequence[str], wait: str) -> Latency:
    """The row with the longest `wait`. Corpora that can't be the slowest are not timed."""
    scales = content_scales(candidate.engine.collection)
    tokens = content_tokens(candidate)
    wait_index = 1 if wait == "reply_ms" else 0
    model_ms = {name: budget.waits_ms(tokens[name])[wait_index] for name in among}
    likeliest = max(among, key=tokens.__getitem__)
    encoding_ms = _latency(candidate, budget, likeliest, scales[likeliest])["p95"]
    contenders = [
        name
        for name in among
        if model_ms[name] + ENCODING_SPREAD * encoding_ms >= model_ms[likeliest]
    ]
    rows = [_latency(candidate, budget, name, scales[name]) for name in contenders]
    return max(rows, key=lambda row: table.value(row, wait) or 0)


def content_tokens(candidate: Candidate) -> dict[str, float]:
    """The tokens that each corpus takes for the content of one byte of English."""
    scales = content_scales(candidate.engine.collection)
    return {
        name: scales[name] * tally.tokens / tally.bytes
        for name, tally in candidate.scores.tallies.items()
    }


def _latency(candidate: Candidate, budget: Budget, name: str, scale: float) -> Latency:
    collection = candidate.engine.collection
    tally = candidate.scores.tallies[name]
    survey = collection.surveys[name]
    size = round(budget.prompt_bytes * scale)
    key = "latency", candidate.tokenizer.digest, survey.scoring_key, size
    timed = partial(_percentiles, candidate.tokenizer, survey.held_out.data, size)
    p50, p95, p99 = collection.cache.get(key, timed, disk=False)
    first, reply = (p95 + ms for ms in budget.waits_ms(scale * tally.tokens / tally.bytes))
    return Latency(corpus=name, p50=p50, p95=p95, p99=p99, first_token_ms=first, reply_ms=reply)


def content_scales(collection: Collection) -> dict[str, float]:
    """The bytes that each corpus takes for the content of one byte of English."""
    scales = {}
    assumed = assumed_lengths(collection)
    for name, survey in collection.surveys.items():
        pivot = collection.survey_of_pivots.get(collection.pivots.get(name, ""), survey)
        scale = len(survey.held_out.data) / len(pivot.held_out.data)
        scales[name] = scale * (_most_bytes_per_english_byte(pivot) if name in assumed else 1)
    return scales


def assumed_lengths(collection: Collection) -> list[str]:
    """The prose corpora whose length against English is assumed, for lack of parallel text."""
    prose = [name for name, corpus in collection.corpora.items() if corpus.kind != "code"]
    return [n for n in prose if not collection.is_in_english(collection.pivots.get(n, n))]


def _most_bytes_per_english_byte(survey: Survey) -> float:
    text = survey.held_out.data[:TIMED_BYTES].decode("utf-8", "ignore")
    # The least content that a character of this corpus carries, in English characters.
    english_per_character = sum(
        share / CHARACTERS.get(script, MOST_CHARACTERS) for script, share in survey.scripts.items()
    )
    return len(text.encode()) / len(text) / (english_per_character or 1)


def cache_hit_rate(
    candidate: Candidate, entries: int, traffic: Mapping[str, float]
) -> float | None:
    """The share of the traffic's held-out words that a cache of the most frequent ones holds.

    Cached words need no merging. None for a tokenizer that does not cut text into words first.
    """
    tokenizer = candidate.tokenizer
    collection = candidate.engine.collection
    if not (isinstance(tokenizer, JsonTokenizer) and (splitter := tokenizer.backend.pre_tokenizer)):
        return None

    def per_byte_served(texts: Mapping[str, Text]) -> Counter[str]:
        rates = Counter[str]()
        for name, text in texts.items():
            counts = Counter(
                w for each in text.passages() for w, _ in splitter.pre_tokenize_str(each)
            )
            rates.update({word: n * traffic[name] / len(text.data) for word, n in counts.items()})
        return rates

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
    count = min(max(TIMED_BYTES // max(size, 1), 20), PROMPTS)
    times = []
    for start in np.linspace(0, max(len(data) - size, 0), count).astype(int).tolist():
        prompt = data[start : start + size].decode("utf-8", "ignore")
        began = time.perf_counter()
        tokenizer.encode(prompt)
        times.append(1000 * (time.perf_counter() - began))
    return list(np.percentile(times, PERCENTILES).tolist())

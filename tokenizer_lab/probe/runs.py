"""Trains the probe's model under each tokenizer: the same text, steps and seeds for all."""

import importlib.util
import itertools
import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np

from tokenizer_lab import limits
from tokenizer_lab.candidates import Candidate, Comparison
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError
from tokenizer_lab.metrics.encoded import Encoded
from tokenizer_lab.probe.run_store import Run, RunStore
from tokenizer_lab.recipe import migrations
from tokenizer_lab.runtime import progress
from tokenizer_lab.runtime.pool import Pool

TEXT_BYTES = 7 * limits.MB
TRUSTED_TEXT_BYTES = 2 * limits.MB
SCORED_BYTES = 48 * 1024  # For each corpus.
HOW_TO_INSTALL = (
    'The probe needs PyTorch. Run pip install ".[probe]" in a clone of the repository, then '
    "restart the lab."
)


@dataclass(frozen=True, kw_only=True)
class ProbeSettings:
    steps: int = 900
    seeds: int = 3

    def __post_init__(self) -> None:
        if not (1 <= self.steps <= 100_000 and 2 <= self.seeds <= 20):
            raise LabError(
                "The probe takes 1 to 100,000 steps and 2 to 20 seeds. Choose within those ranges."
            )


def is_installed() -> bool:
    return importlib.util.find_spec("torch") is not None


def text_bytes(engine: Engine) -> int:
    quota = _bytes_per_corpus(engine)
    return sum(min(size, quota) for size in engine.collection.train_bytes.values())


def stored_runs(
    comparison: Comparison, settings: ProbeSettings, store: RunStore
) -> tuple[list[Run], list[Run]] | None:
    """The runs of both sides, if all were made on the same text."""
    for with_repeats in migrations.PROBES_WITH_REPEATS:
        ours, theirs = (
            [_find(side.engine, inputs, store) for inputs in _inputs(side, settings, with_repeats)]
            for side in comparison
        )
        if all(ours) and all(theirs):
            return cast(tuple[list[Run], list[Run]], (ours, theirs))
    return None


def longest_stored(comparison: Comparison, usual: ProbeSettings, store: RunStore) -> ProbeSettings:
    """The settings of the longest probe that has run on both sides, or else the `usual` ones."""
    stored = store.steps_and_seeds(comparison.candidate.tokenizer.digest) if store.stamp else ()
    for steps, seed in sorted(stored, reverse=True):
        if not seed:  # Seeds count from 0, and a probe needs at least two.
            continue
        settings = ProbeSettings(steps=steps, seeds=seed + 1)
        if stored_runs(comparison, settings, store):
            return settings
    return usual


def run_all(
    candidates: Sequence[Candidate], settings: ProbeSettings, store: RunStore | None = None
) -> list[list[Run]]:
    """For each candidate, a run for each seed. Finished runs are kept, even after a cancel."""
    engine = candidates[0].engine
    run_store = store or RunStore()
    inputs_by_candidate = [_inputs(each, settings) for each in candidates]
    jobs = {
        repr(inputs): (inputs, candidate, seed)
        for candidate, seeds in zip(candidates, inputs_by_candidate, strict=True)
        for seed, inputs in enumerate(seeds)
    }
    runs = {key: _find(engine, inputs, run_store) for key, (inputs, *_) in jobs.items()}
    missing = [key for key in jobs if not runs[key]]
    if missing and not is_installed():
        raise LabError(HOW_TO_INSTALL)
    steps_done = itertools.count(1)
    report = progress.reporter()

    def on_step() -> None:
        report(next(steps_done) / (len(missing) * settings.steps), "Training the probe's models")

    def run(key: str) -> Run:
        inputs, candidate, seed = jobs[key]
        train = partial(_run, candidate, seed, settings.steps, on_step)
        result = engine.cache.get(("probe", inputs), train, disk=False)
        run_store.put(inputs, result)
        return result

    with progress.muted():
        runs |= dict(zip(missing, Pool().map(run, missing, ""), strict=True))
    return [[cast(Run, runs[repr(inputs)]) for inputs in seeds] for seeds in inputs_by_candidate]


def _inputs(
    candidate: Candidate, settings: ProbeSettings, with_repeats: bool = False
) -> list[dict[str, object]]:
    """What each seed's run is made on. Runs are filed under these, so they must never change."""
    collection = candidate.engine.collection
    corpora = {}
    for name, facts in collection.facts().items():
        whole = collection.surveys[name].held_out_digest
        scored = whole if with_repeats else facts["held_out_sha256"]
        corpora[name] = [facts["sha256"], facts["train_bytes"], scored]
    shared = {"tokenizer": candidate.tokenizer.digest, "corpora": corpora}
    return [{**shared, "steps": settings.steps, "seed": seed} for seed in range(settings.seeds)]


def _find(engine: Engine, inputs: dict[str, object], store: RunStore) -> Run | None:
    return store.find(inputs) or engine.cache.find(("probe", inputs))


def _bytes_per_corpus(engine: Engine) -> int:
    return TEXT_BYTES // max(1, len(engine.collection.trainable))


def _run(candidate: Candidate, seed: int, steps: int, on_step: Callable[[], None]) -> Run:
    import torch

    from tokenizer_lab.probe import tiny_model as net

    torch.set_num_threads(1)  # So small a model gains more from running seeds side by side.
    engine = candidate.engine
    tokenizer = candidate.tokenizer
    collection = engine.collection
    samples = collection.samples(_bytes_per_corpus(engine))
    texts = Text.joined(*(samples[name].texts for name in engine.training_text.names))
    training = Encoded.of(texts, tokenizer)
    if not len(training.ids):
        raise LabError("The probe has no training text. Add a corpus to train on.")
    classes, rare_class, rare_tokens = _classes(training.ids, tokenizer.vocab_size)
    hashes = np.arange(rare_class + 2)
    hashes[classes] = [zlib.crc32(piece) for piece in tokenizer.pieces]
    model = net.Model(hashes, seed)
    starts = np.searchsorted(training.ends, net.window_places(len(texts.data), steps, seed))
    net.train(model, classes[training.ids], starts, on_step)
    run = Run({}, {}, {}, net.milliseconds_per_token(model), model.device)
    for name, survey in collection.surveys.items():
        text = survey.held_out.head(SCORED_BYTES)
        stream = classes[Encoded.of(text, tokenizer).ids]
        rare_bits = np.count_nonzero(stream == rare_class) * math.log2(max(rare_tokens, 1))
        run.bits[name] = net.bits(model, stream) + float(rare_bits)
        run.tokens[name] = len(stream)
        run.bytes[name] = len(text.data)
    return run


def _classes(ids: np.ndarray, vocab_size: int) -> tuple[np.ndarray, int, int]:
    """Each id's class by frequency, from 1. Tokens seen at most once share the last class.

    That keeps a vocabulary of 250,000 affordable. The score adds the bits that it takes to say
    which of the rare tokens came. Also returns the rare class, and how many tokens share it.
    """
    counts = np.bincount(ids, minlength=vocab_size)
    frequent = int(np.count_nonzero(counts > 1))
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return 1 + np.minimum(ranks, frequent), 1 + frequent, vocab_size - frequent

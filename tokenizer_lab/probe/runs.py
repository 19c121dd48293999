"""Trains the probe's model under each tokenizer: the same text, steps and seeds for all."""

import importlib.util
import itertools
import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tokenizer_lab import limits, progress
from tokenizer_lab.cache import Key
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.engine import Engine, Subject
from tokenizer_lab.errors import LabError
from tokenizer_lab.metrics.encoded import Encoded
from tokenizer_lab.pool import Pool

TEXT_BYTES = 7 * limits.MB
TRUSTED_TEXT_BYTES = 2 * limits.MB
SCORED_BYTES = 48 * 1024  # A corpus.
HOW_TO_INSTALL = 'The probe needs PyTorch. Run pip install ".[probe]" in a clone, then restart.'


@dataclass(frozen=True, kw_only=True)
class ProbeSettings:
    steps: int = 900
    seeds: int = 3

    def __post_init__(self) -> None:
        if not (1 <= self.steps <= 100_000 and 2 <= self.seeds <= 20):
            raise LabError(
                "The probe takes 1 to 100,000 steps and 2 to 20 seeds. Choose within those."
            )


@dataclass(frozen=True)
class Run:
    """One model. Bits, tokens and bytes are of each corpus's held-out text."""

    bits: dict[str, float]
    tokens: dict[str, int]
    bytes: dict[str, int]
    milliseconds_per_token: float
    device: str


def is_installed() -> bool:
    return importlib.util.find_spec("torch") is not None


def text_bytes(engine: Engine) -> int:
    quota = _quota(engine)
    return sum(min(size, quota) for size in engine.collection.train_bytes.values())


def stored_runs(engine: Engine, subject: Subject, settings: ProbeSettings) -> list[Run] | None:
    runs = [
        engine.cache.find(_key(engine, subject, settings, seed)) for seed in range(settings.seeds)
    ]
    return runs if all(runs) else None


def run_all(
    engine: Engine, subjects: Sequence[Subject], settings: ProbeSettings
) -> list[list[Run]]:
    """For each subject, a run for each seed. Finished runs are kept, even after a cancel."""
    jobs = {
        _key(engine, subject, settings, seed): (subject, seed)
        for subject in subjects
        for seed in range(settings.seeds)
    }
    runs = {key: engine.cache.find(key) for key in jobs}
    missing = [key for key in jobs if not runs[key]]
    if missing and not is_installed():
        raise LabError(HOW_TO_INSTALL)
    steps_done, report = itertools.count(1), progress.reporter()

    def on_step() -> None:
        report(next(steps_done) / (len(missing) * settings.steps), "Training the probe's models")

    def run(key: Key) -> Run:
        return engine.cache.get(key, lambda: _run(engine, *jobs[key], settings.steps, on_step))

    with progress.muted():
        runs |= dict(zip(missing, Pool().map(run, missing, ""), strict=True))
    seeds = range(settings.seeds)
    return [[runs[_key(engine, subject, settings, seed)] for seed in seeds] for subject in subjects]


def _key(engine: Engine, subject: Subject, settings: ProbeSettings, seed: int) -> Key:
    return "probe", engine.key(subject), engine.collection.scoring_key, settings.steps, seed


def _quota(engine: Engine) -> int:
    return TEXT_BYTES // max(1, len(engine.collection.trainable))


def _run(
    engine: Engine, subject: Subject, seed: int, steps: int, on_step: Callable[[], None]
) -> Run:
    import torch

    from tokenizer_lab.probe import model as net

    torch.set_num_threads(1)  # So small a model gains more from running seeds side by side.
    tokenizer, collection = engine.tokenizer(subject), engine.collection
    samples = collection.samples(_quota(engine))
    training = Encoded.of(Text.joined(*(samples[n].texts for n in sorted(samples))), tokenizer)
    if not len(training.ids):
        raise LabError("The probe has no training text. Add a corpus that is not only scored.")
    classes, rare_class, rare_tokens = _classes(training.ids, tokenizer.vocab_size)
    hashes = np.arange(rare_class + 2)
    hashes[classes] = [zlib.crc32(piece) for piece in tokenizer.pieces]
    model = net.Model(hashes, seed)
    starts = np.searchsorted(training.ends, net.window_places(training.text_bytes, steps, seed))
    net.train(model, classes[training.ids], starts, on_step)
    run = Run({}, {}, {}, net.milliseconds_per_token(model), model.device)
    for name, survey in collection.surveys.items():
        text = survey.held_out.head(SCORED_BYTES)
        stream = classes[Encoded.of(text, tokenizer).ids]
        which_rare = np.count_nonzero(stream == rare_class) * math.log2(max(rare_tokens, 1))
        run.bits[name] = net.bits(model, stream) + float(which_rare)
        run.tokens[name], run.bytes[name] = len(stream), len(text.data)
    return run


def _classes(ids: np.ndarray, vocab_size: int) -> tuple[np.ndarray, int, int]:
    """Each id's class by frequency, from 1. Tokens seen at most once share the last class.

    That keeps a vocabulary of 250,000 affordable; saying which rare token is paid for in bits.
    """
    counts = np.bincount(ids, minlength=vocab_size)
    frequent = int(np.count_nonzero(counts > 1))
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return 1 + np.minimum(ranks, frequent), 1 + frequent, vocab_size - frequent

"""Unigram and BPE through `sentencepiece`, set up to lose nothing of code."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import compress, cycle
from typing import Any

import numpy as np

from tokenizer_lab import limits
from tokenizer_lab.corpus.passes import RankedSample
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe import Conventions, mix
from tokenizer_lab.recipe.characters import code_points
from tokenizer_lab.runtime import child, progress
from tokenizer_lab.tokenizer import Caution, Concern, Tokenizer
from tokenizer_lab.tokenizer.backends.sentence_piece import SentencePieceTokenizer
from tokenizer_lab.tokenizer.exporting.export import Files
from tokenizer_lab.training.alphabet import Words, alphabet_of, spelled
from tokenizer_lab.training.trainer import Trainer, TrainingInputs
from tokenizer_lab.training.weighted import mixed

UNIGRAM_BYTES = 16 * limits.MB  # Its memory grows with the text, to about 1 GB here.
ALPHABET_SHARE = 1 / 2  # Of the slots, at most. Rarer characters fall back to their bytes.
SENTENCE_CHARACTERS = 4000
_UNTRAINABLE = set("\t\0▅")  # The trainer fails on these.
_OPTIONS = {
    "normalization_rule_name": "identity",
    "remove_extra_whitespaces": False,
    "add_dummy_prefix": False,
    "byte_fallback": True,
    "allow_whitespace_only_pieces": True,
    "character_coverage": 1.0,
    "hard_vocab_limit": False,
    "max_sentence_length": 4 * SENTENCE_CHARACTERS + 100,  # Longer ones are skipped silently.
    "num_threads": 2,  # Fixed, since the result depends on it.
}
_SCRIPT = """
import json, sys
from sentencepiece import SentencePieceTrainer
rows = map(json.loads, sys.stdin.buffer)
SentencePieceTrainer.train(**next(rows), sentence_iterator=rows, model_writer=sys.stdout.buffer)
"""


class SentencePieceTrainer(Trainer):
    """Trains a `tokenizer.model`, which is exported with the same tokenizer as JSON."""

    def files(self, tokenizer: Tokenizer) -> tuple[Files, dict[str, object]]:
        as_json = SentencePieceTokenizer(tokenizer.file).as_json(self.inputs.options.conventions)
        return {"tokenizer.json": as_json.file, "tokenizer.model": tokenizer.file}, {}


class Unigram(SentencePieceTrainer):
    """Trains Unigram. It can't take scaled counts, so its weights are quotas of bytes of text."""

    @staticmethod
    def weights(shares: mix.Shares, train_bytes: Mapping[str, int]) -> dict[str, int]:
        budget = min(UNIGRAM_BYTES, sum(train_bytes.values()))
        return {name: round(share * budget) for name, share in shares.items()}

    def train(self) -> Tokenizer:
        samples = self.inputs.text.samples(UNIGRAM_BYTES)
        quotas = self.inputs.weights
        drawn = (text for name in quotas for text in _drawn(samples[name], quotas[name]))
        runs = self.splitter.for_training(Text.apart(text.encode() for text in drawn))
        texts = list(compress(runs.normal.runs(), runs.tokens < 0))
        known_runs = _known_runs(np.bincount(code_points("".join(texts))), self.inputs)
        rows = [run for text in texts for run in known_runs.findall(text)]
        return _train(rows, self.inputs, model_type="unigram")

    def left_out(self) -> list[Caution]:
        sampled = Caution(Concern.SAMPLED, figures=[UNIGRAM_BYTES / limits.MB])
        return [sampled] if self.inputs.text.total_bytes > UNIGRAM_BYTES else []


class SentencePieceBpe(SentencePieceTrainer):
    table_bytes = 16 * limits.MB

    def train(self) -> Tokenizer:
        table = mixed(self.tables, self.inputs.weights)
        words = table.words()
        weights = table.counts
        # Scaled down until the lightest word has four digits, or further if a sum could overflow.
        counts = np.maximum(weights // max(weights.min() // 1000, weights.sum() >> 50, 1), 1)
        known_runs = _known_runs(Words.of(replace(table, counts=counts)).totals(), self.inputs)
        rows = [
            f"{run}\t{count}"
            for word, count in zip(words, counts.tolist(), strict=True)
            for run in known_runs.findall(word)
        ]
        return _train(rows, self.inputs, model_type="bpe", input_format="tsv")


def _drawn(sample: RankedSample, quota_bytes: int) -> Iterator[str]:
    """Passages in their seeded order, going round again if the corpus is too small."""
    for text in cycle(sample.texts.passages()):
        if quota_bytes <= 0:
            return
        data = text.encode()[:quota_bytes]
        quota_bytes -= len(data)
        yield data.decode("utf-8", "ignore")


def slots_for_characters(inputs: TrainingInputs) -> int:
    """The most characters that get a slot, beside the required ones."""
    smallest = inputs.options.smallest_size
    if (most := int((inputs.size - smallest) * ALPHABET_SHARE)) < 2:
        raise LabError(f"SentencePiece needs a vocabulary of {smallest + 4:,} or more.")
    return most


def special_options(conventions: Conventions) -> dict[str, Any]:
    """The special tokens, as the library's `TrainerSpec` names them."""
    specials = conventions.special_tokens
    roles = conventions.roles
    options: dict[str, Any] = {}
    others = list(specials)
    for role in ("unk", "eos", "bos", "pad"):  # Here a token has one role at most.
        token = roles[role] if roles.get(role) in others else None
        options[f"{role}_id"] = specials.index(token) if token else -1
        options[f"{role}_piece"] = token or f"<no {role}>"
        others = [other for other in others if other != token]
    return options | ({"control_symbols": others} if others else {})


def _known_runs(totals: np.ndarray, inputs: TrainingInputs) -> re.Pattern[str]:
    """Matches stretches of the characters that get a slot."""
    alphabet = alphabet_of(totals, slots_for_characters(inputs), inputs.options)
    known = {*spelled(alphabet), " "} - _UNTRAINABLE
    return re.compile(f"[{re.escape(''.join(known))}]{{1,{SENTENCE_CHARACTERS}}}")


def _train(rows: list[str], inputs: TrainingInputs, **options: Any) -> Tokenizer:
    recipe = inputs.options
    vocab_size = inputs.size
    options |= _OPTIONS | {"vocab_size": vocab_size, "split_digits": recipe.split_rule == "digits"}
    options |= special_options(recipe.conventions)
    if required := sorted(set(spelled(recipe.required_points)) - _UNTRAINABLE):
        options["required_chars"] = "".join(required)

    def watch(log: str) -> None:
        progress.report(_share_done(log, vocab_size), f"Training {recipe.traits.label}")

    ending = child.run(_SCRIPT, "\n".join(map(json.dumps, [options, *rows])).encode(), watch)
    if ending.output is None:
        reason = ending.reason.rpartition("] ")[2][:160]
        raise LabError(
            f"SentencePiece could not train on this text ({reason}). "
            "Try more text, or another vocabulary size."
        )
    return SentencePieceTokenizer(ending.output)


def _share_done(log: str, vocab_size: int) -> float:
    """Progress, read from the log. Unigram prunes down to the size, and BPE grows up to it."""
    sizes = [int(size) for size in re.findall(r"(?:sub_iter=\d+|freq=\d+) size=(\d+)", log)]
    if not sizes:
        return 0.05
    if sizes[0] > vocab_size:
        return 0.1 + 0.9 * math.log(sizes[0] / sizes[-1]) / math.log(sizes[0] / vocab_size)
    return 0.1 + 0.9 * sizes[-1] / vocab_size

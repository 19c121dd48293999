"""Unigram and BPE through `sentencepiece`, set up to lose nothing of code."""

import json
import math
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from tokenizer_lab import limits, mix, progress
from tokenizer_lab.caution import Caution, Concern
from tokenizer_lab.corpus.passes import RankedSample
from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe import special_roles
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.export import Files
from tokenizer_lab.tokenizer.sentence_piece import SentencePieceTokenizer
from tokenizer_lab.training.trainer import Trainer, TrainingInputs
from tokenizer_lab.training.weighted import Weighted, code_points, frequent_characters

UNIGRAM_BYTES = 16 * limits.MB  # Its memory grows with the text, to about 1 GB here.
ALPHABET_SHARE = 1 / 2  # Of the slots, at most. Rarer characters fall back to their bytes.
SENTENCE_CHARACTERS = 4000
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
# In a process of its own, so that it can be cancelled and gives its memory back.
_SCRIPT = """
import json, sys
from sentencepiece import SentencePieceTrainer
rows = map(json.loads, open(sys.argv[1], encoding="utf-8"))
with open(sys.argv[2], "wb") as model:
    SentencePieceTrainer.train(**next(rows), sentence_iterator=rows, model_writer=model)
"""


class Unigram(Trainer):
    """It can't take scaled counts, so its weights are each corpus's quota of bytes of text."""

    @staticmethod
    def weights(shares: mix.Shares, train_bytes: Mapping[str, int]) -> dict[str, int]:
        budget = min(UNIGRAM_BYTES, sum(train_bytes.values()))
        return {name: round(share * budget) for name, share in shares.items()}

    def train(self) -> Tokenizer:
        samples, quotas = self.inputs.text.samples(UNIGRAM_BYTES), self.inputs.weights
        texts = [text for name in quotas for text in _drawn(samples[name], quotas[name])]
        known_runs = _known_runs(code_points("".join(texts)), None, self.inputs)
        rows = [run for text in texts for run in known_runs.findall(text)]
        return _train(rows, self.inputs, model_type="unigram")

    def files(self, tokenizer: Tokenizer) -> tuple[Files, dict[str, object]]:
        as_json = SentencePieceTokenizer(tokenizer.file).unigram_json()
        return {"tokenizer.json": as_json.file, "tokenizer.model": tokenizer.file}, {}

    def left_out(self) -> list[Caution]:
        sampled = Caution(Concern.SAMPLED, figures=[UNIGRAM_BYTES / limits.MB])
        return [sampled] if self.inputs.text.total_bytes > UNIGRAM_BYTES else []


class SentencePieceBpe(Trainer):
    table_bytes = 16 * limits.MB

    def train(self) -> Tokenizer:
        table = Weighted.of(self.tables, self.inputs.weights).table
        words, weights = table.words(), table.counts
        # Scaled down as far as keeps four digits of the lightest word, and its sums from overflow.
        counts = np.maximum(weights // max(weights.min() // 1000, weights.sum() >> 50, 1), 1)
        by_character = np.repeat(counts, [len(word) for word in words])
        known_runs = _known_runs(code_points("".join(words)), by_character, self.inputs)
        rows = [
            f"{run}\t{count}"
            for word, count in zip(words, counts.tolist(), strict=True)
            for run in known_runs.findall(word)
        ]
        return _train(rows, self.inputs, model_type="bpe", input_format="tsv")

    def files(self, tokenizer: Tokenizer) -> tuple[Files, dict[str, object]]:
        as_json = SentencePieceTokenizer(tokenizer.file).bpe_json()
        return {"tokenizer.json": as_json.file, "tokenizer.model": tokenizer.file}, {}


def _drawn(sample: RankedSample, quota_bytes: int) -> Iterator[str]:
    """Passages in their seeded order, going round again if the corpus is too small."""
    for text in cycle(sample.texts.passages()):
        if quota_bytes <= 0:
            return
        data = text.encode()[:quota_bytes]
        quota_bytes -= len(data)
        yield data.decode("utf-8", "ignore")


def _known_runs(
    points: np.ndarray, weights: np.ndarray | None, inputs: TrainingInputs
) -> re.Pattern[str]:
    """Matches stretches of the characters that get a slot. Tabs and "▅" upset the trainer."""
    smallest = inputs.options.smallest_size
    most = int((inputs.size - smallest) * ALPHABET_SHARE)
    if most < 2:
        raise LabError(f"SentencePiece needs a vocabulary of {smallest + 4} or more.")
    known = {*map(chr, frequent_characters(points, weights, most).tolist()), " "} - set("\t\0▅")
    return re.compile(f"[{re.escape(''.join(known))}]{{1,{SENTENCE_CHARACTERS}}}")


def _train(rows: list[str], inputs: TrainingInputs, **options: Any) -> Tokenizer:
    recipe, vocab_size = inputs.options, inputs.size
    specials, roles = recipe.special_tokens, special_roles(recipe.special_tokens)
    options |= _OPTIONS | {"vocab_size": vocab_size, "split_digits": recipe.split_rule == "digits"}
    for role in ("unk", "pad", "bos", "eos"):
        options[f"{role}_id"] = specials.index(roles[role]) if role in roles else -1
        options[f"{role}_piece"] = roles.get(role, f"<no {role}>")
    if others := [token for token in specials if token not in roles.values()]:
        options["control_symbols"] = others
    with tempfile.TemporaryDirectory() as folder:
        source, model, log = (Path(folder, name) for name in ("rows", "model", "log"))
        source.write_text("\n".join(map(json.dumps, [options, *rows])), "utf-8")
        command = [sys.executable, "-P", "-c", _SCRIPT, str(source), str(model)]
        with log.open("wb") as output, subprocess.Popen(command, stderr=output) as process:
            try:
                while process.poll() is None:
                    done = _share_done(log.read_text("utf-8", "replace"), vocab_size)
                    progress.report(done, f"Training {recipe.traits.label}")
                    time.sleep(0.1)
            finally:
                process.kill()
        if process.returncode:
            reason = ["it was stopped", *log.read_text("utf-8", "replace").splitlines()][-1]
            raise LabError(
                f"SentencePiece could not train on this text ({reason.rpartition('] ')[2][:160]}). "
                "Try more text, or another vocabulary size."
            )
        return SentencePieceTokenizer(model.read_bytes())


def _share_done(log: str, vocab_size: int) -> float:
    """Unigram prunes from many pieces down to the size asked for; BPE grows up to it."""
    sizes = [int(size) for size in re.findall(r"(?:sub_iter=\d+|freq=\d+) size=(\d+)", log)]
    if not sizes:
        return 0.05
    if sizes[0] > vocab_size:
        return 0.1 + 0.9 * math.log(sizes[0] / sizes[-1]) / math.log(sizes[0] / vocab_size)
    return 0.1 + 0.9 * sizes[-1] / vocab_size

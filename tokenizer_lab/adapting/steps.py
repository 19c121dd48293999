"""Extends or shrinks a model's tokenizer for the text at hand."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tokenizer_lab import kernels, limits
from tokenizer_lab.adapting import pruning
from tokenizer_lab.adapting.extension import Extension, extend, with_merges
from tokenizer_lab.analysis.audit import unreachable
from tokenizer_lab.candidates import Way
from tokenizer_lab.candidates.candidate import Candidate, exported_as
from tokenizer_lab.corpus.scripts import script_named
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.metrics.encoded import BATCH_BYTES
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.recipe.conventions import parsed_template
from tokenizer_lab.runtime import lazy, progress
from tokenizer_lab.tokenizer import (
    Caution,
    Concern,
    Tokenizer,
    TokenizerFiles,
    readable,
    stored_config,
)
from tokenizer_lab.tokenizer.export import as_json
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer, is_byte_level_bpe, kind_of
from tokenizer_lab.tokenizer.stored_config import Json

USAGE_BYTES = 16 * limits.MB  # Of all the corpora together; a seeded sample beyond that.
LEAST_MERGES = 16_000  # Learned in any case, so that the curve goes on past the chosen number.
NEAR_THE_CAP = 1.25
DISCOUNT = 1.5  # With less, pruning for one English text does no better on another than a cut.
EARLY_IDS = 1000  # Among about this many first ids, the order says little.
TEXT_BYTES = bytes(byte for byte in range(0xF5) if byte not in (0xC0, 0xC1))  # Those of UTF-8.


def neglected(engine: Engine, recipe: Recipe) -> str:
    """The corpus with the least share. Among equals, the largest outside the Latin script."""
    shares, surveys = engine.shares(recipe), engine.collection.surveys

    def attention(name: str) -> tuple[float, bool, int]:
        is_latin = surveys[name].scripts.get("Latin", 0) > 0.5
        return round(shares[name], 6), is_latin, -surveys[name].train_bytes

    return min(engine.collection.trainable, key=attention)


def bpe_of(base: Candidate) -> JsonTokenizer:
    """The base's tokenizer, if byte-level BPE. In other kinds, an edit changes other text too."""
    if is_byte_level_bpe(tokenizer := base.tokenizer):
        return tokenizer
    raise LabError(
        f"{base.name} is {kind_of(tokenizer)}. Only byte-level BPE can be extended or "
        "shrunk, such as GPT-2 or SmolLM2. You can still keep it, pin it as the baseline, and "
        "train a new tokenizer to replace it."
    )


def kept(base: Candidate) -> Candidate:
    """The base as it is, but judged for its own model."""
    return _made(base, Way.KEEP, base.tokenizer, {}, {})


def extension(base: Candidate, usage: Engine, count: int, scripts: Sequence[str] = ()) -> Extension:
    """The merges learned from the usage: `count` or more, if the usage has that many."""
    bpe, collection = bpe_of(base), usage.collection
    if not 0 < count <= limits.VOCAB_SIZE:
        raise LabError(f"Can't add {count:,} merges. Choose from 1 to {limits.VOCAB_SIZE:,}.")
    only, wanted = _scripts_in(usage, scripts), max(count, LEAST_MERGES)

    def learn() -> Extension:
        sample = Text.joined(*_samples(usage).values())
        return extend(bpe, sample, _held_out(usage), wanted, only)

    key = "extension", bpe.digest, collection.scoring_key, wanted, only
    return usage.cache.get(key, learn)


def extended(base: Candidate, usage: Engine, count: int, scripts: Sequence[str] = ()) -> Candidate:
    """The base with `count` more merges, learned from the usage."""
    bpe, learned = bpe_of(base), extension(base, usage, count, scripts)
    tokenizer, parts = with_merges(bpe, learned.merges[:count])
    curve, floor, found = learned.held_out_tokens, learned.held_out_pre_tokens, _lacks(bpe)
    if len(learned.merges) < count:
        found.append(Caution(Concern.EXTENSION_RAN_OUT, figures=[len(learned.merges)]))
    text = _held_out(usage)
    ours = len(kernels.scanner.pre_token_ends(text.array, text.run_ends, "default"))
    is_held_back = ours * NEAR_THE_CAP < floor
    if is_held_back or curve[: count + 1][-1] < NEAR_THE_CAP * floor:
        found.append(Caution(Concern.EXTENSION_CAPPED, figures=[floor, 1 - floor / curve[0]]))
    if is_held_back:
        found.append(Caution(Concern.BETTER_SPLIT_RULE, figures=[ours]))
    facts = {
        "added_tokens": len(parts),
        "only_scripts": _scripts_in(usage, scripts),
        "corpora": usage.collection.facts(),
    }
    tokens = [
        {"id": index, "text": readable.spelled(tokenizer.pieces[index]), "old_ids": old_ids}
        for index, old_ids in parts.items()
    ]
    return replace(_made(base, Way.EXTEND, tokenizer, {"tokens": tokens}, facts), cautions=found)


def pruned(base: Candidate, engine: Engine, shares: Mapping[str, float], size: int) -> Candidate:
    """The base shrunk to `size`. `shares` say how much each of the engine's corpora counts."""
    bpe, chat_texts = bpe_of(base), _chat_texts(base.config)

    def order() -> np.ndarray:
        worth = _worth(bpe, _samples(engine), shares)
        worth[unreachable(engine, bpe)] = 0
        chat = bpe.encode_all(chat_texts)
        return pruning.removal_order(bpe, worth, [index for ids in chat for index in ids])

    if size >= bpe.vocab_size:
        raise LabError(
            f"{base.name} has {bpe.vocab_size:,} slots, so it can't be shrunk to {size:,}. "
            "Choose a smaller size."
        )
    key = "pruning", bpe.digest, chat_texts, engine.collection.scoring_key, shares
    removable = engine.cache.get(key, order)
    if size < (least := bpe.vocab_size - len(removable)):
        raise LabError(
            f"{base.name} can't be shrunk to {size:,} slots. Its bytes, its added tokens and the "
            f"tokens of its chat template stay, so choose {least:,} or more."
        )
    tokenizer, old_ids = pruning.without(bpe, removable[: bpe.vocab_size - size])
    facts = {
        "removed_tokens": bpe.vocab_size - size,
        "shares": dict(shares),
        "corpora": engine.collection.facts(),
    }
    made = _made(base, Way.SHRINK, tokenizer, {"old_ids": old_ids}, facts)
    return replace(made, cautions=_lacks(bpe))


def _made(base: Candidate, way: Way, tokenizer: Tokenizer, step: Json, facts: Json) -> Candidate:
    origin = base.model.then(way, as_json({"version": 1, **step}) if step else None)
    files = exported_as(tokenizer, stored_config.renumbered(base.config, tokenizer), origin, facts)
    return Candidate.read(base.engine, TokenizerFiles.of(files))


def _chat_texts(config: Json) -> list[str]:
    """What the chat templates put around the messages."""
    trees = list(map(parsed_template, stored_config.chat_templates(config).values()))
    nodes = lazy.jinja2.nodes
    found = [node.data for tree in trees for node in tree.find_all(nodes.TemplateData)]
    found += [node.value for tree in trees for node in tree.find_all(nodes.Const)]
    roles = ["system", "user", "assistant"] if found else []
    return [text for text in (*found, *roles) if isinstance(text, str)]


def _worth(bpe: Tokenizer, samples: Mapping[str, Text], shares: Mapping[str, float]) -> np.ndarray:
    """Each token's worth: the passages that hold it, per byte, less for one learned late.

    A sample overrates the words of its own topics. The order of the ids rests on far more text.
    """
    rates = np.full(bpe.vocab_size, 1 / sum(len(text.data) for text in samples.values()))
    for done, (name, text) in enumerate(samples.items()):
        progress.report(done / len(samples), "Counting the uses of each token")
        passages = np.zeros(bpe.vocab_size, int)
        for _, part in text.parts(BATCH_BYTES):
            for ids in bpe.encode_all(part.runs()):
                passages[ids] += 1  # Once, however often an id stands there.
        rates += shares[name] * passages / len(text.data)
    return rates / (np.arange(bpe.vocab_size) + EARLY_IDS) ** DISCOUNT


def _lacks(bpe: JsonTokenizer) -> list[Caution]:
    present = set(bpe.pieces)
    missing = [f"0x{byte:02X}" for byte in TEXT_BYTES if bytes([byte]) not in present]
    return [Caution(Concern.BYTES_MISSING, figures=[len(missing)], terms=missing)] * bool(missing)


def _scripts_in(usage: Engine, names: Sequence[str]) -> tuple[str, ...]:
    scripts = tuple(sorted(set(map(script_named, names))))
    present = usage.collection.scripts
    if scripts and not set(scripts) & set(present):
        raise LabError(
            f"The usage has no {listing(scripts)} letters. Its scripts are: {listing(present, 5)}."
        )
    return scripts


def _samples(engine: Engine) -> dict[str, Text]:
    if not (names := engine.collection.trainable):
        raise LabError("The corpora have held-out text only. Give text to learn from.")
    samples = engine.collection.samples(USAGE_BYTES // len(names))
    return {name: samples[name].texts for name in names}


def _held_out(engine: Engine) -> Text:
    return Text.joined(*(survey.held_out for survey in engine.collection.surveys.values()))

"""Extends or shrinks a frozen tokenizer for the text at hand."""

from collections.abc import Mapping, Sequence

import numpy as np

from tokenizer_lab import kernels, limits
from tokenizer_lab.adapting import pruning
from tokenizer_lab.adapting.extension import Extension, extend, with_merges
from tokenizer_lab.analysis.audit import unreachable
from tokenizer_lab.corpus.scripts import script_named
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.runtime import progress
from tokenizer_lab.tokenizer.adapted import Adapted
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.caution import Caution, Concern
from tokenizer_lab.tokenizer.frozen import Frozen
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer, as_served
from tokenizer_lab.tokenizer.origin import Way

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


def extension(base: Frozen, usage: Engine, count: int, scripts: Sequence[str] = ()) -> Extension:
    """With `count` merges or more, if the usage has that many."""
    bpe, collection = base.bpe, usage.collection
    if not 0 < count <= limits.VOCAB_SIZE:
        raise LabError(f"Can't add {count:,} merges. Choose from 1 to {limits.VOCAB_SIZE:,}.")
    only, wanted = _scripts_in(usage, scripts), max(count, LEAST_MERGES)

    def learn() -> Extension:
        sample = Text.joined(*_samples(usage).values())
        return extend(bpe, sample, _held_out(usage), wanted, only)

    key = "extension", bpe.digest, collection.scoring_key, wanted, only
    return usage.cache.get(key, learn)


def extended(base: Frozen, usage: Engine, count: int, scripts: Sequence[str] = ()) -> Adapted:
    learned = extension(base, usage, count, scripts)
    tokenizer, parts = with_merges(base.bpe, learned.merges[:count])
    curve, floor, found = learned.held_out_tokens, learned.held_out_pre_tokens, _lacks(base.bpe)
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
    return Adapted(Way.EXTEND, base, tokenizer, parts, facts=facts, cautions=found)


def pruned(base: Frozen, engine: Engine, shares: Mapping[str, float], size: int) -> Adapted:
    """`shares` say how much each of the engine's corpora counts."""
    bpe = base.bpe

    def order() -> np.ndarray:
        worth = _worth(as_served(bpe), _samples(engine), shares)
        worth[unreachable(engine, bpe)] = 0
        chat = as_served(bpe).encode_all(base.chat_texts)
        return pruning.removal_order(bpe, worth, [index for ids in chat for index in ids])

    if size >= bpe.vocab_size:
        raise LabError(
            f"{base.name} has {bpe.vocab_size:,} tokens, so it can't be shrunk to {size:,}. "
            "Choose a smaller size."
        )
    key = "pruning", bpe.digest, base.chat_texts, engine.collection.scoring_key, shares
    removable = engine.cache.get(key, order)
    if size < (least := bpe.vocab_size - len(removable)):
        raise LabError(
            f"{base.name} can't be shrunk to {size:,} tokens. Its bytes, its added tokens and the "
            f"tokens of its chat template stay, so choose {least:,} or more."
        )
    tokenizer, old_ids = pruning.without(bpe, removable[: bpe.vocab_size - size])
    facts = {
        "removed_tokens": bpe.vocab_size - size,
        "shares": dict(shares),
        "corpora": engine.collection.facts(),
    }
    return Adapted(Way.SHRINK, base, tokenizer, old_ids=old_ids, facts=facts, cautions=_lacks(bpe))


def _worth(bpe: Tokenizer, samples: Mapping[str, Text], shares: Mapping[str, float]) -> np.ndarray:
    """Of each token: the passages that hold it, per byte, discounted by how late it was learned.

    A sample overrates the words of its own topics. The order of the ids rests on far more text.
    """
    rates = np.full(bpe.vocab_size, 1 / sum(len(text.data) for text in samples.values()))
    for done, (name, text) in enumerate(samples.items()):
        progress.report(done / len(samples), "Counting the uses of each token")
        held = [np.unique(np.array(ids, int)) for ids in bpe.encode_all(text.runs())]
        passages = np.bincount(np.concatenate(held), minlength=bpe.vocab_size)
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

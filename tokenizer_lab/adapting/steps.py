"""Extends or shrinks a model's tokenizer for the text at hand."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tokenizer_lab import kernels, limits
from tokenizer_lab.adapting import extension, pruning
from tokenizer_lab.adapting.editing import Edit, Parts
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
    Family,
    JsonTokenizer,
    Tokenizer,
    TokenizerFiles,
    readable,
)
from tokenizer_lab.tokenizer.backends import byte_level
from tokenizer_lab.tokenizer.backends.sentence_piece import SentencePieceTokenizer
from tokenizer_lab.tokenizer.exporting.export import SENTENCEPIECE_NAMES, Files, as_json, hashes
from tokenizer_lab.tokenizer.loading import stored_config
from tokenizer_lab.tokenizer.loading.stored_config import Json

USAGE_BYTES = 16 * limits.MB  # Of all the corpora together; a seeded sample beyond that.
LEAST_MERGES = 16_000  # Always learned, so the curve of savings goes past the chosen number.
NEAR_THE_CAP = 1.25
TEXT_BYTES = bytes(byte for byte in range(0xF5) if byte not in (0xC0, 0xC1))  # Those of UTF-8.


def least_trained_corpus(engine: Engine, recipe: Recipe) -> str:
    """The corpus with the least share. Among equals, the largest outside the Latin script."""
    shares = engine.shares(recipe)
    surveys = engine.collection.surveys

    def attention(name: str) -> tuple[float, bool, int]:
        is_latin = surveys[name].scripts.get("Latin", 0) > 0.5
        return round(shares[name], 6), is_latin, -surveys[name].train_bytes

    return min(engine.collection.trainable, key=attention)


def check(base: Candidate) -> Tokenizer:
    """The base's tokenizer, if it can be extended and shrunk."""
    if base.why_not_adaptable:
        raise LabError(base.why_not_adaptable)
    return base.tokenizer


def unchanged(base: Candidate) -> Candidate:
    """The base as it is, but judged for its own model."""
    return _after_step(base, Way.KEEP, Edit(), {}, {})


def extended(
    base: Candidate,
    usage: Engine,
    count: int,
    scripts: Sequence[str] = (),
    names: Sequence[str] = (),
) -> Candidate:
    """The base with a token for each of the `names`, and `count` more, learned from the usage."""
    old = check(base)
    if len(names) > limits.KEPT_TERMS:
        raise LabError(
            f"You named {len(names):,} tokens to add, and the limit is {limits.KEPT_TERMS:,}. "
            "Give fewer."
        )
    named = extension.edit_for_names(old, names) if names else Edit()
    if names and not (count or named.new_names(old)):
        raise LabError(
            "The tokenizer already has every token that you named, so there is nothing to add."
        )
    with_names = named.of(old) if names else old
    learned = _learned(with_names, usage, count, scripts)[:count] if count or not names else []
    edit = replace(named, added=[*named.added, *learned])
    old_ids = extension.old_ids(old, list(edit.added)) | {n: old.encode(n) for n in edit.literal}

    def spelled(name: str) -> str:
        if name in edit.literal:
            return name
        is_byte_level = old.family is Family.BYTE_LEVEL
        return readable.spelled(byte_level.to_bytes(name) if is_byte_level else _as_text(name))

    tokens = [
        {"id": index, "text": spelled(name), "old_ids": old_ids[name]}
        for index, name in enumerate(edit.new_names(old), old.vocab_size)
    ]
    facts = {
        "added_tokens": len(tokens),
        "only_scripts": _scripts_in(usage, scripts),
        "corpora": usage.collection.facts(),
    }
    candidate = _after_step(base, Way.EXTEND, edit, {"tokens": tokens}, facts, named.new_names(old))
    cautions = _missing_byte_cautions(old)
    if len(learned) < count:
        cautions.append(Caution(Concern.EXTENSION_RAN_OUT, figures=[len(learned)]))
    if count:
        cautions += _split_rule_cautions(old, candidate.tokenizer, usage)
    return replace(candidate, cautions=cautions)


def savings(
    base: Candidate, usage: Engine, count: int, scripts: Sequence[str] = ()
) -> dict[int, float]:
    """The share of the usage's held-out tokens saved, by number of new tokens around `count`."""
    if not count:
        return {}
    added = _learned(check(base), usage, count, scripts)
    before = _tokens(usage, base.tokenizer)
    counts = [int(count * times) for times in (1 / 16, 1 / 4, 1 / 2, 1, 2, 4)]
    saving_by_slots: dict[int, float] = {}
    for slots in sorted({min(each, len(added)) for each in counts} - {0}):
        progress.report(len(saving_by_slots) / len(counts), "Trying other numbers of slots")
        with progress.muted():
            after = _tokens(usage, Edit(added[:slots]).of(base.tokenizer))
            saving_by_slots[slots] = 1 - after / before
    return saving_by_slots


def pruned(base: Candidate, engine: Engine, shares: Mapping[str, float], size: int) -> Candidate:
    """The base shrunk to `size`. `shares` say how much each of the engine's corpora counts."""
    old = check(base)
    if size >= old.vocab_size:
        raise LabError(
            f"{base.name} has {old.vocab_size:,} slots, so it can't be shrunk to {size:,}. "
            "Choose a smaller size."
        )
    names = old.names
    needed = _needed_ids(base)

    def order() -> np.ndarray:
        samples = _samples(engine)
        least = 1 / sum(len(text.data) for text in samples.values())
        worth = pruning.worth_of(old, _rates(old, samples, shares), least)
        worth[unreachable(engine, old)] = 0
        return pruning.removal_order(old, worth, needed)

    removable = engine.cache.get(
        ("pruning", old.digest, needed, engine.collection.scoring_key, shares), order
    )
    if size < (least := old.vocab_size - len(removable)):
        raise LabError(
            f"{base.name} can't be shrunk to {size:,} slots. It must keep its bytes and "
            "characters, its added tokens and the tokens that its configs name, so choose "
            f"{least:,} or more."
        )
    removed = removable[: old.vocab_size - size]
    facts = {
        "removed_tokens": len(removed),
        "shares": dict(shares),
        "corpora": engine.collection.facts(),
    }
    edit = Edit(removed={names[index] for index in removed.tolist()})
    old_ids = [index for index, name in enumerate(names) if name not in edit.removed]
    candidate = _after_step(base, Way.SHRINK, edit, {"old_ids": old_ids}, facts)
    return replace(candidate, cautions=_missing_byte_cautions(old))


def _after_step(
    base: Candidate, way: Way, edit: Edit, step: Json, facts: Json, staying: Sequence[str] = ()
) -> Candidate:
    """The base after one step. The tokens that are `staying` outlast a later shrinking."""
    origin = base.model.then(way, as_json({"version": 1, **step}) if step else None)
    origin = replace(origin, named_tokens=(*origin.named_tokens, *staying))
    formats = base.formats

    def edited() -> Files:
        return exported_as(*edit.of_formats(formats, base.tokenizer), base.config, origin, facts)

    # Editing a large vocabulary takes seconds, and the Adapt page asks again for every card.
    origin_files, origin_facts = origin.exported()
    inputs = hashes(formats | origin_files), base.config, origin_facts, facts
    key = "adapted", base.tokenizer.digest, inputs, edit.added, edit.literal
    files = base.engine.cache.get(key, edited, disk=False)
    return Candidate.read(base.engine, TokenizerFiles.of(files, base.engine.cache))


def _learned(old: Tokenizer, usage: Engine, count: int, scripts: Sequence[str]) -> Sequence[Parts]:
    """The tokens learned from the usage: `count` or more, if the usage has that many."""
    if not 0 < count <= limits.VOCAB_SIZE:
        raise LabError(f"Can't add {count:,} tokens. Choose from 1 to {limits.VOCAB_SIZE:,}.")
    only = _scripts_in(usage, scripts)
    wanted = max(count, LEAST_MERGES)

    def learn() -> list[Parts]:
        return extension.learn(old, Text.joined(*_samples(usage).values()), wanted, only)

    key = "extension", old.digest, usage.collection.scoring_key, wanted, only
    return usage.cache.get(key, learn)


def tokens_in(candidate: Candidate) -> int:
    """The tokens of all its held-out text."""
    return max(sum(tally.tokens for tally in candidate.scores.tallies.values()), 1)


def _tokens(usage: Engine, tokenizer: Tokenizer) -> int:
    return max(sum(tally.tokens for tally in usage.encoded(tokenizer).tallies.values()), 1)


def _as_text(name: str) -> bytes:
    return name.replace("▁", " ").encode()


def _split_rule_cautions(old: Tokenizer, new: Tokenizer, usage: Engine) -> list[Caution]:
    """Whether a byte-level BPE's split rule holds the gain back."""
    if old.family is not Family.BYTE_LEVEL:
        return []
    text = Text.joined(*(survey.held_out for survey in usage.collection.surveys.values()))
    floor = len(extension.words_in(old, text)[1])
    ours = len(kernels.scanner.pre_token_ends(text.array, text.run_ends, "default"))
    capped = Caution(Concern.EXTENSION_CAPPED, figures=[floor, 1 - floor / _tokens(usage, old)])
    if ours * NEAR_THE_CAP < floor:
        return [capped, Caution(Concern.BETTER_SPLIT_RULE, figures=[ours])]
    return [capped] if _tokens(usage, new) < NEAR_THE_CAP * floor else []


def _needed_ids(base: Candidate) -> list[int]:
    """The ids that the model's configs, its chat templates and a `.model`'s own rules rest on."""
    names = set(base.model.named_tokens)
    tokenizer = base.tokenizer
    for name, file in base.formats.items():
        pieces = SentencePieceTokenizer(file).proto.pieces if name in SENTENCEPIECE_NAMES else ()
        names.update(each.piece for each in pieces if each.type != each.NORMAL)
    around = tokenizer.around if isinstance(tokenizer, JsonTokenizer) else ()
    used = [*around, *map(tokenizer.encode, _chat_texts(base.config))]
    return sorted({i for i, name in enumerate(tokenizer.names) if name in names}.union(*used))


def _chat_texts(config: Json) -> list[str]:
    """What the chat templates put around the messages."""
    trees = list(map(parsed_template, stored_config.chat_templates(config).values()))
    nodes = lazy.jinja2.nodes
    literals = [node.data for tree in trees for node in tree.find_all(nodes.TemplateData)]
    literals += [node.value for tree in trees for node in tree.find_all(nodes.Const)]
    roles = ["system", "user", "assistant"] if literals else []
    return [text for text in (*literals, *roles) if isinstance(text, str)]


def _rates(base: Tokenizer, samples: Mapping[str, Text], shares: Mapping[str, float]) -> np.ndarray:
    """The passages that hold each token, per byte."""
    rates = np.zeros(base.vocab_size)
    for done, (name, text) in enumerate(samples.items()):
        progress.report(done / len(samples), "Counting the uses of each token")
        passages = np.zeros(base.vocab_size, int)
        for _, part in text.parts(BATCH_BYTES):
            for ids in base.encode_all(part.runs()):
                passages[ids] += 1  # Once, however often an id stands there.
        rates += shares[name] * passages / len(text.data)
    return rates


def _missing_byte_cautions(base: Tokenizer) -> list[Caution]:
    present = set(base.pieces)
    needed = TEXT_BYTES if base.family is Family.BYTE_LEVEL else b""
    missing = [f"0x{byte:02X}" for byte in needed if bytes([byte]) not in present]
    if not missing:
        return []
    return [Caution(Concern.BYTES_MISSING, figures=[len(missing)], terms=missing)]


def _scripts_in(usage: Engine, names: Sequence[str]) -> tuple[str, ...]:
    scripts = tuple(sorted(set(map(script_named, names))))
    present = usage.collection.scripts
    if scripts and not set(scripts) & set(present):
        raise LabError(
            f"The text to learn from has no {listing(scripts)} letters. Its scripts are: "
            f"{listing(present, 5)}. Choose one of those, or give other text."
        )
    return scripts


def _samples(engine: Engine) -> dict[str, Text]:
    if not (names := engine.collection.trainable):
        raise LabError("The corpora have held-out text only. Give text to learn from.")
    samples = engine.collection.samples(USAGE_BYTES // len(names))
    return {name: samples[name].texts for name in names}

"""Fits a model's weights to a new tokenizer, and checks the result. It needs PyTorch."""

import json
import math
import random
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from tokenizer_lab.adapting import language_model, model_files, weights
from tokenizer_lab.adapting.language_model import LanguageModel, failing_as
from tokenizer_lab.analysis.same_splits import same_split_rate
from tokenizer_lab.candidates import Candidate
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.errors import LabError
from tokenizer_lab.runtime import progress
from tokenizer_lab.runtime.atomic import real_path
from tokenizer_lab.tokenizer import JsonTokenizer, Tokenizer, TokenizerFiles
from tokenizer_lab.tokenizer.exporting import export
from tokenizer_lab.tokenizer.exporting.model_beside import check_model_beside
from tokenizer_lab.tokenizer.loading import named_ids, stored_config
from tokenizer_lab.tokenizer.loading.model_shape import WEIGHTS_INDEX, weight_files
from tokenizer_lab.tokenizer.loading.stored_config import CONFIG, MODEL_CONFIG

WINDOWS = 16  # Of all the corpora together, since a large model reads slowly on a CPU.
WINDOW_BYTES = 400  # These fit a model with 512 positions.
TEST_TOKENS = 128
MOST_PADDING = 128
UNFINISHED = ".unfinished-resize"  # Ends the folder's name until the model has been checked.


class ResizedRow(TypedDict):
    corpus: str
    same_split_rate: float
    bits_per_byte_before: float | None
    bits_per_byte_after: float | None


class Resized(NamedTuple):
    kept: int  # Tokens, as are the next two.
    added: int
    removed: int
    rows: list[ResizedRow]
    table_rows: int
    left_out: list[str]  # The files that hold the old vocabulary.
    is_on_samples: bool


class Vocabularies:
    """The model's tokenizer and the new one, matched by token."""

    def __init__(self, old: JsonTokenizer, new: JsonTokenizer, rows: int) -> None:
        self.old = old
        self.new = new
        self.rows = rows
        old_ids = {name: index for index, name in enumerate(old.names[:rows]) if name}
        self.kept = {old_ids[name]: i for i, name in enumerate(new.names) if name in old_ids}
        self._literal = {new.pieces[index].decode() for index in new.fixed_ids}
        self.sources = [
            [old_ids[name]] if name in old_ids else self._spelling(name) for name in new.names
        ]

    def pad(self, multiple: int) -> None:
        """Adds rows that no token has. Each averages many rows, so it is never predicted."""
        many = list(self.kept)[:: max(len(self.kept) // 1000, 1)]
        self.sources += [many] * (-len(self.sources) % multiple)

    def new_id(self, index: int) -> int:
        """The new id for one that a config names. If it is a row without a token, that is kept."""
        if self.old.vocab_size <= index < self.rows and index not in self.kept:
            self.kept[index] = len(self.sources)
            self.sources.append([index])
        if index < self.rows and index not in self.kept:
            raise LabError(
                f"The model's config names the token {self.old.names[index]}, which the new "
                "tokenizer lacks. To keep that token, adapt the tokenizer from the model's folder "
                "or id, or train a new one with --like."
            )
        return self.kept.get(index, index)

    def _spelling(self, name: str) -> list[int]:
        if name in self._literal:
            ids = self.old.encode(name)
        else:
            ids = [token.id for token in self.old.backend.model.tokenize(name)]
        return [index for index in ids if index < self.rows] or list(self.kept)[:TEST_TOKENS]


def corpora_adapted_on(candidate: Candidate) -> list[str]:
    """The corpora whose text the candidate's last step was made for."""
    recorded = candidate.files.manifest.get("corpora", {}) if candidate.files else {}
    digests = {facts.get("sha256") for facts in recorded.values()}
    return [n for n, each in candidate.engine.collection.surveys.items() if each.digest in digests]


def resize(
    model: TokenizerFiles, candidate: Candidate, out: Path, pad_to: int | None = None
) -> Resized:
    """Writes the model with the candidate as its tokenizer to `out`, which is new or empty."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise LabError(f"{out} is there already. Choose a new or empty folder.")
    source = _folder_of(model)
    with failing_as(f"transformers can't read {model.label}"):
        config = language_model.config_in(source)
        language_model.class_of(config)  # Refuses a model that can't be resized.
        rows = config.get_text_config().vocab_size
        width = config.get_text_config().hidden_size
    files = _as_the_model_gets_it(model, candidate, source)
    vocabularies = _matched(model.tokenizer, files.tokenizer, candidate.name, rows)
    old = vocabularies.old
    new = vocabularies.new
    configs = {}
    for name, file in model.present(named_ids.CONFIGS).items():
        with stored_config.reporting_bad_config(model.label):
            configs[name] = json.loads(file), config.to_dict() if name == MODEL_CONFIG else {}
    if len(vocabularies.kept) < new.vocab_size and '"vocab_offset"' in config.to_json_string(False):
        raise LabError(
            f"A {config.model_type} model reads every id past its text tokens as image or sound, "
            "so it can be shrunk but not extended. Extend its text-only version."
        )
    named = named_ids.ids_in(list(configs.values()))
    for index in sorted(named):
        vocabularies.new_id(index)
    vocabularies.pad(pad_to or math.gcd(rows, MOST_PADDING))
    _fetch_weights(model)
    copied, left_out = model_files.to_copy_and_to_leave(model, rows * width)
    if not candidate.is_adapted and candidate.config.get("chat_template"):
        copied = [name for name in copied if "chat_template" not in name]  # The candidate has one.

    size = min(WINDOW_BYTES, getattr(config, "max_position_embeddings", 512) - 8)
    collection = candidate.engine.collection
    count = max(WINDOWS // len(collection.surveys), 1)
    texts = {n: _windows(each.held_out, count, size) for n, each in collection.surveys.items()}
    ordinary = sorted(set(vocabularies.kept) - named - old.special_ids)
    test_ids = random.Random(0).sample(ordinary, min(TEST_TOKENS, size, len(ordinary)))
    test_ids = [
        index for index in (*old.around[0], *test_ids, *old.around[1]) if index in vocabularies.kept
    ]
    with progress.step(0, 3, "The original"), failing_as(f"{model.label} does not run"):
        original = _loaded(source, old, model)
        expected = original.outputs(test_ids, list(vocabularies.kept))
        before = _bits_per_byte(original, texts)
        del original

    with _finished_or_not_at_all(out) as folder:
        model_files.copy(model, copied, folder)
        model_files.add_note_to_card(
            folder,
            f"Tokenizer Lab changed this model's vocabulary from {old.vocab_size:,} tokens to "
            f"{new.vocab_size:,}. The rest of this card describes the original model, so its "
            "languages and results may no longer apply.",
        )
        for name, file in export.with_config(files.formats, files.config).items():
            (folder / name).write_bytes(file)
        with progress.step(1, 3, "Writing the weights"), failing_as("The weights can't be copied"):
            _write_weights(model, configs, source, folder, vocabularies)
        with progress.step(2, 3, "The result"), failing_as("The resized model does not run"):
            _check_ids(folder, new, [text for windows in texts.values() for text in windows])
            result = _loaded(folder, new, files)
            actual = result.outputs(
                [vocabularies.kept[index] for index in test_ids], list(vocabularies.kept.values())
            )
            if not language_model.are_alike(expected, actual):
                raise LabError(
                    "The resized model gives other logits for the tokens that it kept, so nothing "
                    f"was written. A {config.model_type} model can't take this tokenizer."
                )
            after = _bits_per_byte(result, texts)
            del result
    kept = sum(index < old.vocab_size for index in vocabularies.kept)
    scores = [
        ResizedRow(
            corpus=n,
            same_split_rate=same_split_rate(
                vocabularies.old, vocabularies.new, collection.surveys[n].held_out
            ),
            bits_per_byte_before=before[n],
            bits_per_byte_after=after[n],
        )
        for n in texts
    ]
    counts = kept, new.vocab_size - kept, old.vocab_size - kept
    return Resized(
        *counts, scores, len(vocabularies.sources), left_out, collection.is_demonstration
    )


def _folder_of(model: TokenizerFiles) -> Path:
    if path := model.path(MODEL_CONFIG):
        return path.parent
    if model.read("adapter_config.json"):
        raise LabError(
            f"{model.label} is a LoRA adapter. Merge it into its model first, because an adapter "
            "with embedding rows does not fit a resized model. Then resize the merged model."
        )
    raise LabError(f"{model.label} has no {MODEL_CONFIG}. Give the model's folder or its id.")


def _matched(old: Tokenizer, new: Tokenizer, name: str, rows: int) -> Vocabularies:
    if (
        isinstance(old, JsonTokenizer)
        and isinstance(new, JsonTokenizer)
        and old.family == new.family
    ):
        return Vocabularies(old, new, rows)
    raise LabError(
        f"The model's tokenizer is {old.family}, and {name} is {new.family}, so their tokens "
        "can't be matched. Give a tokenizer that was extended or shrunk from the model's."
    )


@contextmanager
def _finished_or_not_at_all(out: Path) -> Iterator[Path]:
    """A folder that becomes `out`. After a kill it is left, visible, until the next run."""
    out = real_path(out)
    folder = out.with_name(out.name + UNFINISHED)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder
        if out.exists():
            for path in folder.iterdir():
                shutil.move(path, out)
        else:
            folder.rename(out)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _check_ids(folder: Path, tokenizer: JsonTokenizer, texts: list[str]) -> None:
    """The model's own loader must give the ids that the lab scored."""
    if language_model.ids_in_transformers(folder, texts) != tokenizer.encode_all(texts):
        raise LabError(
            "The new tokenizer gives different tokens when transformers loads it with this model's "
            "config, so nothing was written. Adapt the tokenizer from the model's own folder."
        )


def _as_the_model_gets_it(model: TokenizerFiles, new: Candidate, source: Path) -> TokenizerFiles:
    """The new tokenizer beside the model's config. An adapted one keeps the model's settings."""
    if not new.is_adapted:
        check_model_beside(source, new.tokenizer)
    config = stored_config.renumbered(model.config if new.is_adapted else new.config, new.tokenizer)
    if processor := model.config.get("processor_class"):
        config = {**config, "processor_class": processor}
    files = new.formats | {CONFIG: export.as_json(config)} | model.present([MODEL_CONFIG])
    return TokenizerFiles.of(files, model.cache)


def _fetch_weights(model: TokenizerFiles) -> None:
    names = weight_files(model.read)
    for done, name in enumerate(names):
        progress.report(done / len(names), "Finding the weights")
        if not model.path(name):
            raise LabError(
                f"{model.label} has no {name}. Only safetensors are read, since other formats can "
                "hold code. Load the model in transformers, and save it with save_pretrained."
            )


def _write_weights(
    model: TokenizerFiles,
    configs: Mapping[str, tuple[Any, Any]],
    source: Path,
    folder: Path,
    vocabularies: Vocabularies,
) -> None:
    """Writes the weights and the `configs`, each of which is given as written and in full."""
    old_rows = weights.table_sizes(configs[MODEL_CONFIG][1], vocabularies.rows)

    def write_configs(rows: int) -> None:
        for name, (written, in_full) in configs.items():
            changed = weights.renumbered(written, in_full, vocabularies.new_id, old_rows, rows)
            (folder / name).write_bytes(export.as_json(changed))

    # The token tables are the tensors whose shape follows the vocabulary size. The new size may
    # equal the old, so a config with a made-up size is written first to find them.
    write_configs(vocabularies.rows + len(vocabularies.sources))
    other_shapes = language_model.shapes_of(folder)
    write_configs(len(vocabularies.sources))
    names = weight_files(model.read)
    size = 0
    for done, name in enumerate(names):
        progress.report(done / len(names), name)
        size += weights.rewrite(
            source / name, folder / name, old_rows, vocabularies.sources, other_shapes
        )
    if index := stored_config.json_file(model.read, WEIGHTS_INDEX):
        (folder / WEIGHTS_INDEX).write_bytes(
            export.as_json({**index, "metadata": {"total_size": size}})
        )


def _loaded(folder: Path, tokenizer: JsonTokenizer, files: TokenizerFiles) -> LanguageModel:
    mask = stored_config.roles(files.config, tokenizer.special_tokens).get("mask", "")
    return LanguageModel(folder, tokenizer, tokenizer.backend.token_to_id(mask))


def _bits_per_byte(model: LanguageModel, texts: Mapping[str, list[str]]) -> dict[str, float | None]:
    by_corpus: dict[str, float | None] = {}
    for name, windows in texts.items():
        progress.report(len(by_corpus) / len(texts), "Reading held-out text")
        by_corpus[name] = model.bits_per_byte(windows)
    return by_corpus


def _windows(text: Text, count: int, size: int) -> list[str]:
    """The beginnings of passages from all over the text."""
    starts = [0, *text.passage_ends[:-1].tolist()]
    spread = sorted({starts[len(starts) * number // count] for number in range(count)})
    return [text.data[start : start + size].decode(errors="ignore") for start in spread]

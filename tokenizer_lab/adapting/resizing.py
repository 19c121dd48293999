"""Fits a model's weights to a new tokenizer, and checks the result. It needs PyTorch."""

import json
import random
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, TypedDict

from tokenizer_lab.adapting import language_model, weights
from tokenizer_lab.adapting.language_model import LanguageModel, failing_as
from tokenizer_lab.candidates import Candidate
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.errors import LabError
from tokenizer_lab.runtime import progress
from tokenizer_lab.tokenizer import JsonTokenizer, TokenizerFiles, export, named_ids, stored_config
from tokenizer_lab.tokenizer.model_beside import check_model_beside
from tokenizer_lab.tokenizer.model_shape import WEIGHTS_INDEX, weight_files
from tokenizer_lab.tokenizer.stored_config import CONFIG, MODEL_CONFIG

WINDOWS = 16  # Of all the corpora together, since a large model reads slowly on a CPU.
WINDOW_BYTES = 400  # These fit a model with 512 positions.
TRIED_TOKENS = 128
_COPIED = ("preprocessor_config.json", "processor_config.json", "chat_template.json", "LICENSE")


class Row(TypedDict):
    corpus: str
    bits_per_byte_before: float | None
    bits_per_byte_after: float | None


class Resized(NamedTuple):
    kept: int  # Tokens, as are the next two.
    added: int
    removed: int
    rows: list[Row]


class Vocabularies:
    """The model's tokenizer and the new one, matched by token."""

    def __init__(self, old: JsonTokenizer, new: JsonTokenizer, rows: int) -> None:
        self.old, self.new, self.rows = old, new, rows
        old_ids = {name: index for index, name in enumerate(old.names[:rows]) if name}
        self.kept = {old_ids[name]: i for i, name in enumerate(new.names) if name in old_ids}
        self.sources = [
            [old_ids[name]] if name in old_ids else self._spelling(name) for name in new.names
        ]

    def new_id(self, index: int) -> int:
        """The id in place of one that a config names. A row that no token has is kept for it."""
        if self.old.vocab_size <= index < self.rows and index not in self.kept:
            self.kept[index] = len(self.sources)
            self.sources.append([index])
        if index < self.rows and index not in self.kept:
            raise LabError(
                f"The model's config names the token {self.old.names[index]}, which the new "
                "tokenizer lacks. Make that from the model's folder or id, or with --like."
            )
        return self.kept.get(index, index)

    def _spelling(self, name: str) -> list[int]:
        found = [token.id for token in self.old.backend.model.tokenize(name)]
        return [index for index in found if index < self.rows] or list(self.kept)[:TRIED_TOKENS]


def resize(model: TokenizerFiles, candidate: Candidate, out: Path) -> Resized:
    """Writes the model with the candidate as its tokenizer to `out`, which is new or empty."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise LabError(f"{out} is there already. Choose a new or empty folder.")
    if not (path := model.path(MODEL_CONFIG)):
        raise LabError(f"{model.label} has no {MODEL_CONFIG}. Give the model's folder or its id.")
    with failing_as(f"transformers can't read {model.label}"):
        language_model.class_of(config := language_model.config_in(source := path.parent))
        rows = config.get_text_config().vocab_size
    files = _as_the_model_gets_it(model, candidate, source)
    old, new = model.tokenizer, files.tokenizer
    if (
        not (isinstance(old, JsonTokenizer) and isinstance(new, JsonTokenizer))
        or old.family != new.family
    ):
        raise LabError(
            f"The model's tokenizer is {old.family}, and {candidate.name} is {new.family}, so "
            "their tokens can't be matched. Give one that was extended or shrunk from the model's."
        )
    both, configs = Vocabularies(old, new, rows), {}
    for name, file in model.present(named_ids.CONFIGS).items():
        with stored_config.checked(model.label):
            configs[name] = json.loads(file), config.to_dict() if name == MODEL_CONFIG else {}
    named = named_ids.ids_in(list(configs.values()))
    for index in sorted(named):
        both.new_id(index)
    _fetch_weights(model)
    size = min(WINDOW_BYTES, getattr(config, "max_position_embeddings", 512) - 8)
    surveys = candidate.engine.collection.surveys
    count = max(WINDOWS // len(surveys), 1)
    texts = {name: _windows(survey.held_out, count, size) for name, survey in surveys.items()}
    ordinary = sorted(set(both.kept) - named - old.special_ids)
    tried = random.Random(0).sample(ordinary, min(TRIED_TOKENS, size, len(ordinary)))
    tried = [index for index in (*old.around[0], *tried, *old.around[1]) if index in both.kept]
    with progress.step(0, 3, "The original"), failing_as(f"{model.label} does not run"):
        original = _loaded(source, old, model)
        expected, before = original.outputs(tried, list(both.kept)), _bits(original, texts)
        del original
    out.absolute().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", ".", out.absolute().parent) as scratch:
        (folder := Path(scratch, "model")).mkdir()
        for name, file in (
            model.present(_COPIED) | export.with_config(files.formats, files.config)
        ).items():
            (folder / name).write_bytes(file)
        for name, (written, in_full) in configs.items():
            changed = weights.renumbered(written, in_full, both.new_id, rows, len(both.sources))
            (folder / name).write_bytes(export.as_json(changed))
        with progress.step(1, 3, "Writing the weights"), failing_as("The weights can't be copied"):
            _write_weights(model, source, folder, both)
        with progress.step(2, 3, "The result"), failing_as("The resized model does not run"):
            result = _loaded(folder, new, files)
            found = result.outputs([both.kept[index] for index in tried], list(both.kept.values()))
            if not language_model.are_alike(expected, found):
                raise LabError(
                    "The resized model gives other logits for the tokens that it kept, so nothing "
                    f"was written. A {config.model_type} model can't take this tokenizer."
                )
            after = _bits(result, texts)
            del result
        if out.exists():
            for path in folder.iterdir():
                shutil.move(path, out)
        else:
            folder.rename(out)
    kept = sum(index < old.vocab_size for index in both.kept)
    scores = [
        Row(corpus=n, bits_per_byte_before=before[n], bits_per_byte_after=after[n]) for n in texts
    ]
    return Resized(kept, new.vocab_size - kept, old.vocab_size - kept, scores)


def _as_the_model_gets_it(model: TokenizerFiles, new: Candidate, source: Path) -> TokenizerFiles:
    """The new tokenizer beside the model's config. An adapted one keeps the model's settings."""
    if not new.is_adapted:
        check_model_beside(source, new.tokenizer)
    config = stored_config.renumbered(model.config if new.is_adapted else new.config, new.tokenizer)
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


def _write_weights(model: TokenizerFiles, source: Path, folder: Path, both: Vocabularies) -> None:
    names, wanted, size = weight_files(model.read), language_model.shapes_of(folder), 0
    for done, name in enumerate(names):
        progress.report(done / len(names), name)
        size += weights.rewrite(source / name, folder / name, both.rows, both.sources, wanted)
    if index := stored_config.json_file(model.read, WEIGHTS_INDEX):
        (folder / WEIGHTS_INDEX).write_bytes(
            export.as_json({**index, "metadata": {"total_size": size}})
        )


def _loaded(folder: Path, tokenizer: JsonTokenizer, files: TokenizerFiles) -> LanguageModel:
    mask = stored_config.roles(files.config, tokenizer.special_tokens).get("mask", "")
    return LanguageModel(folder, tokenizer, tokenizer.backend.token_to_id(mask))


def _bits(model: LanguageModel, texts: Mapping[str, list[str]]) -> dict[str, float | None]:
    found: dict[str, float | None] = {}
    for name, windows in texts.items():
        progress.report(len(found) / len(texts), "Reading held-out text")
        found[name] = model.bits_per_byte(windows)
    return found


def _windows(text: Text, count: int, size: int) -> list[str]:
    """The beginnings of passages from all over the text."""
    starts = [0, *text.passage_ends[:-1].tolist()]
    spread = sorted({starts[len(starts) * number // count] for number in range(count)})
    return [text.data[start : start + size].decode(errors="ignore") for start in spread]

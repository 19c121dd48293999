"""Turns a name, a path, a model id or a recipe into a candidate. No other code does that."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.candidates.comparison import EQUAL_SHARES
from tokenizer_lab.corpus import patterns
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError, listing, unknown_name
from tokenizer_lab.recipe import ALGORITHMS, Conventions, Recipe
from tokenizer_lab.recipe.mix import Mix
from tokenizer_lab.recipe.selection import is_several
from tokenizer_lab.tokenizer import Caution, Concern, Tokenizer
from tokenizer_lab.tokenizer.loading import borrowing, stored
from tokenizer_lab.tokenizer.loading.tokenizer_files import TokenizerFiles, is_path

Source = Candidate | Recipe | Tokenizer | str | Path
CURRENT = "Current recipe"
NATURAL = "Natural mix"
TEMPERATURE = "Temperature mix"
ON_CURRENT_MIX = {f"{each.label}, current mix": name for name, each in ALGORITHMS.items()}
VARIATIONS = (CURRENT, EQUAL_SHARES, NATURAL, TEMPERATURE, *ON_CURRENT_MIX)
WELL_KNOWN = {
    "GPT-2": "openai-community/gpt2",
    "XLM-R": "FacebookAI/xlm-roberta-base",
    "Multilingual BERT": "google-bert/bert-base-multilingual-cased",
}
# Where to get well-known tokenizers without signing in.
CURRENT_MODELS = {
    "GPT-4o (gpt-oss)": "openai/gpt-oss-20b",
    "Llama 3 (SmolLM3)": "HuggingFaceTB/SmolLM3-3B",
    "Qwen 3": "Qwen/Qwen3-0.6B",
    "Mistral Tekken": "mistralai/Mistral-Nemo-Base-2407",
    "DeepSeek V3": "deepseek-ai/DeepSeek-V3",
}


@dataclass(frozen=True)
class Saved:
    """A workspace's entry for a tokenizer. It comes from `path`, or else `model` or `recipe`."""

    recipe: Recipe | None = None
    model: str | None = None
    path: Path | None = None
    trained_on: dict[str, str] | None = None  # Set while its tokenizer has yet to be stored.

    def __post_init__(self) -> None:
        if not (self.recipe or self.model or self.path):
            raise LabError("A reference needs a model or a path.")


class Resolver:
    """Finds candidates for one engine, among saved entries, on disk and on the Hub."""

    def __init__(
        self, engine: Engine, saved: Callable[[], Mapping[str, Saved]], *, download: bool
    ) -> None:
        """`saved` is called only to look up a name, so a recipe needs no `lab.toml`."""
        self.engine = engine
        self._saved = saved
        self._download = download
        self._files: dict[Path | str, TokenizerFiles] = {}

    def __call__(
        self, source: Source, current: Recipe | None = None, *, allow_path: bool = True
    ) -> Candidate:
        """The candidate that `source` stands for.

        A string is tried as a saved name, a path, a variation on `current` and a model on the Hub,
        in that order. For a string from a browser, `allow_path` must be false.
        """
        match source:
            case Candidate():
                return source
            case Recipe():
                return Candidate(self.engine, self.recipe(source))
            case Tokenizer(trained_as=(text, recipe)) if text == repr(self.engine.training_text):
                return self(recipe)
            case Tokenizer():
                return Candidate(self.engine, files=TokenizerFiles.holding(source))
            case Path():
                name = source.absolute().name
                return Candidate.read(
                    self.engine, TokenizerFiles.at(source, self.engine.cache), name
                )
        if not source:
            raise LabError(
                "No tokenizer was given. Give a saved name, a model id or a tokenizer's files."
            )
        if source in self._saved():
            candidate = self._from_entry(source, self._saved()[source])
            return self._cautioned_if_hiding_a_path(candidate) if allow_path else candidate
        if allow_path and os.path.lexists(source):
            return self(Path(source))
        if current and (recipe := self._variation(source, current)):
            return Candidate(self.engine, recipe, source)
        return self._from_hub(source, allow_path)

    def train(self, recipe: Recipe) -> Tokenizer:
        """The recipe's tokenizer, marked so that any lab with the same text knows its recipe."""
        candidate = self(recipe)
        return replace(
            candidate.tokenizer, trained_as=(repr(self.engine.training_text), candidate.recipe)
        )

    def recipe(self, recipe: Recipe) -> Recipe:
        """The recipe with the conventions that its `like` names. Refuses a bad split pattern."""
        if isinstance(recipe.like, str):
            recipe = replace(recipe, like=self.conventions(recipe.like))
        if own_patterns := recipe.as_bpe().conventions.split_patterns:
            patterns.check(own_patterns)
        return recipe

    def conventions(self, source: str, *, allow_path: bool = True) -> Conventions:
        entry = self._saved().get(source)
        if entry and entry.recipe and not entry.path:
            raise LabError(f'"{source}" is only a recipe. Export it, and give the exported folder.')
        candidate = self(source, allow_path=allow_path)
        return borrowing.conventions_of(candidate.tokenizer, candidate.config, source)

    def model_files(self, source: str) -> TokenizerFiles:
        """A model's own folder or place on the Hub, since a saved copy has no weights."""
        if os.path.lexists(source) or is_path(source):
            return self._files_of(Path(source))
        entry = self._saved().get(source)
        return self._files_of((entry and entry.model) or WELL_KNOWN.get(source, source))

    def on_todays_text(self, name: str, recipe: Recipe) -> Candidate:
        """What a saved recipe gives on today's text."""
        percentages: Mapping[str, float] = {} if isinstance(recipe.mix, str) else recipe.mix
        in_mix = [corpus for corpus, percent in percentages.items() if percent]
        corpora = self.engine.collection.corpora
        if missing := [n for n in in_mix if n not in corpora and not is_several(n)]:
            raise LabError(
                f'"{name}" is trained on {listing(missing, 4)}, now removed or switched off. '
                "Bring that text back, or use another candidate."
            )
        return Candidate(self.engine, self.recipe(recipe), name)

    def _from_entry(self, name: str, entry: Saved) -> Candidate:
        if entry.recipe and not entry.path:
            candidate = replace(
                self.on_todays_text(name, entry.recipe), trained_on=entry.trained_on or {}
            )
            lost = candidate.lost_corpora
            return _cautioned(candidate, Concern.NEVER_STORED, lost) if lost else candidate
        or_retrain = ", or retrain it" if entry.recipe else ""
        if entry.path and not os.path.lexists(entry.path):
            raise LabError(
                f'The files of "{name}" are missing: there is nothing at {entry.path}. Bring them '
                f"back{or_retrain}."
            )
        try:
            files = self._files_of(entry.path or str(entry.model), entry.model)
        except stored.Damaged:
            raise LabError(
                f'The files of "{name}" have changed since it was saved, or some are missing. '
                f"Bring them back as they were{or_retrain}."
            ) from None
        candidate = Candidate.read(self.engine, files, name)
        if (
            entry.recipe
            and candidate.recipe
            and _without_corpus_names(entry.recipe) != _without_corpus_names(candidate.recipe)
        ):
            return _cautioned(candidate, Concern.RECIPE_EDITED)
        return _with_corpus_names_of(entry.recipe, candidate) if entry.recipe else candidate

    def _cautioned_if_hiding_a_path(self, saved: Candidate) -> Candidate:
        with suppress(LabError, OSError):
            if Path(saved.name).exists() and not self(Path(saved.name)).is_same(saved):
                return _cautioned(saved, Concern.HIDES_A_PATH)
        return saved

    def _variation(self, name: str, current: Recipe) -> Recipe | None:
        if (algorithm := ON_CURRENT_MIX.get(name, name)) in ALGORITHMS:
            return current.with_algorithm(algorithm)
        mixes: dict[str, Mix] = {
            CURRENT: current.mix,
            EQUAL_SHARES: {},
            "equal": {},
            NATURAL: "natural",
            TEMPERATURE: "temperature",
        }
        return replace(current, mix=mixes[name]) if name in mixes else None

    def _from_hub(self, source: str, allow_path: bool) -> Candidate:
        model = (WELL_KNOWN | CURRENT_MODELS).get(source, source)
        name = next((name for name, known in WELL_KNOWN.items() if known == model), source)
        try:
            if allow_path and is_path(model):
                raise LabError(f"There is no tokenizer at {source}. Check the path.")
            return Candidate.read(self.engine, self._files_of(model), name)
        except LabError:
            if self._saved() and not set("/\\.") & set(model):
                raise unknown_name("candidate", source, self._saved()) from None
            raise

    def _files_of(self, place: Path | str, copy_of: str | None = None) -> TokenizerFiles:
        if place not in self._files:
            self._files[place] = (
                stored.open_verified(place, self.engine.cache).copied_from(
                    copy_of, download=self._download
                )
                if isinstance(place, Path)
                else TokenizerFiles.on_hub(place, self.engine.cache, download=self._download)
            )
        return self._files[place]


def _cautioned(candidate: Candidate, concern: Concern, corpora: Sequence[str] = ()) -> Candidate:
    caution = Caution(concern, corpora, terms=[candidate.name])
    return replace(candidate, cautions=[*candidate.cautions, caution])


def _with_corpus_names_of(entry: Recipe, frozen: Candidate) -> Candidate:
    """The frozen candidate, with the corpus names of its saved entry.

    A manifest keeps the names from when it was written. The entry's mix follows each rename.
    """
    if not frozen.recipe:
        return frozen
    manifest_mix = frozen.recipe.mix
    entry_mix = entry.mix
    if (
        isinstance(manifest_mix, str)
        or isinstance(entry_mix, str)
        or [*manifest_mix.values()] != [*entry_mix.values()]
    ):
        return frozen
    marks = dict(zip(entry_mix, frozen.trained_on.values(), strict=True))
    return replace(frozen, recipe=replace(frozen.recipe, mix=entry_mix), trained_on=marks)


def _without_corpus_names(recipe: Recipe) -> object:
    """The parts of a recipe that stay the same when its corpora are renamed."""
    shares = () if isinstance(recipe.mix, str) else recipe.mix.values()
    return replace(recipe, mix={}), sorted(round(share, 6) for share in shares)

"""Finds a vocabulary's doubtful tokens."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import Any
from unicodedata import category

import numpy as np

from tokenizer_lab import limits
from tokenizer_lab.analysis.rare_characters import CharacterSlots, character_slots
from tokenizer_lab.analysis.token_sources import ByEncoding, ByReplay, FindUsage
from tokenizer_lab.candidates import Candidate
from tokenizer_lab.corpus.scripts import UNSPACED, script_of
from tokenizer_lab.engine import Engine
from tokenizer_lab.recipe import SPLIT_RULES, Recipe
from tokenizer_lab.runtime import progress
from tokenizer_lab.tokenizer import JsonTokenizer, Tokenizer, readable
from tokenizer_lab.tokenizer.backends import byte_level

LONG_BYTES = 32
NEARLY_ALL = 0.9
TELLING_USES = 5  # Fewer uses than this often come from one passage by chance.
TRIED_AT_ONCE = 20_000
NUMBERS = [f"{number:03}" for number in range(1000)]


class Finding(StrEnum):
    UNREACHABLE = auto()
    PARTIAL_CHARACTER = auto()
    LONG = auto()
    UNEVEN_NUMBER = auto()
    RARE_CHARACTER = auto()
    UNUSED = auto()
    ONE_SOURCE = auto()


@dataclass(frozen=True)
class Audit:
    """The doubtful ids, by finding. Findings that need text are absent where there was none."""

    ids: Mapping[Finding, list[int]]
    pieces: list[bytes]
    characters: CharacterSlots
    harmless: frozenset[int] = frozenset()  # Partial tokens that lie inside a single character.

    @property
    def has_text(self) -> bool:
        return Finding.UNUSED in self.ids

    def doubtful(self, finding: Finding) -> list[int]:
        """The finding's ids, without the harmless ones."""
        harmless = self.harmless if finding is Finding.PARTIAL_CHARACTER else ()
        return [index for index in self.ids.get(finding, ()) if index not in harmless]

    def recipe_without(self, recipe: Recipe, finding: Finding) -> Recipe | None:
        """The recipe with the option that removes a finding. None if no option would."""
        rule = SPLIT_RULES[recipe.as_bpe().conventions.split_rule]
        cures: dict[Finding, dict[str, Any]] = {
            Finding.PARTIAL_CHARACTER: {"whole_characters": True},
            Finding.LONG: {"max_token_bytes": LONG_BYTES},
            Finding.RARE_CHARACTER: {"character_coverage": self.characters.coverage},
            Finding.UNEVEN_NUMBER: {"split_rule": rule.with_single_digits},
        }
        options = cures.get(finding, {})
        if not options or not all(options.values()) or options.keys() & recipe.traits.lacks:
            return None
        if finding is Finding.UNEVEN_NUMBER and recipe.as_bpe().conventions.split_patterns:
            return None  # A rule would replace the user's own pattern.
        if finding is Finding.UNEVEN_NUMBER and not recipe.traits.learns_from_counts:
            options = {"split_rule": "digits"}  # The only rule that this algorithm follows.
        cured = replace(recipe, **options)
        return None if cured == recipe else cured

    def records(self) -> list[dict[str, int | str]]:
        return [
            {"id": index, "text": readable.spelled(self.pieces[index]), "finding": str(finding)}
            for finding, ids in self.ids.items()
            for index in ids
        ]


def audit(candidate: Candidate, *, with_text: bool) -> Audit:
    """Finds a candidate's doubtful tokens. The text is its training text, or else all corpora."""
    engine = candidate.engine
    tokenizer = candidate.tokenizer
    pieces = tokenizer.pieces
    learned = _learned_ids(tokenizer)
    ids = {
        Finding.UNREACHABLE: unreachable(engine, tokenizer).tolist(),
        Finding.PARTIAL_CHARACTER: [i for i in learned if not _is_whole(pieces[i])],
        Finding.LONG: [i for i in learned if _is_long(pieces[i])],
        Finding.UNEVEN_NUMBER: _uneven_numbers(tokenizer),
    }
    characters = character_slots(candidate) if with_text else CharacterSlots()
    if with_text:
        text_key = "usage", candidate.key, engine.collection.scoring_key
        uses, main_share = engine.cache.get(text_key, lambda: _usage(candidate))
        has_one_source = (uses >= TELLING_USES) & (main_share.round(9) >= NEARLY_ALL)
        ids[Finding.RARE_CHARACTER] = list(characters.rare)
        already_listed = {*characters.rare, *characters.required}
        ids[Finding.UNUSED] = [i for i in learned if not uses[i] and i not in already_listed]
        # Empty lines are all copies of one line, but they are not boilerplate.
        ids[Finding.ONE_SOURCE] = [i for i in learned if has_one_source[i] and pieces[i].strip()]
    harmless = (i for i in ids[Finding.PARTIAL_CHARACTER] if _is_inside_one_character(pieces[i]))
    return Audit(ids, pieces, characters, frozenset(harmless))


def unreachable(engine: Engine, tokenizer: Tokenizer) -> np.ndarray:
    """The ids that encoding never produces, whatever the text."""
    key = "unreachable", tokenizer.digest
    return engine.cache.get(key, lambda: np.array(_unreachable(tokenizer), int))


def _learned_ids(tokenizer: Tokenizer) -> list[int]:
    """The ids that are neither fixed nor a single byte, which has its slot even if unused."""
    fixed = tokenizer.fixed_ids
    return [i for i, piece in enumerate(tokenizer.pieces) if len(piece) > 1 and i not in fixed]


def _is_whole(piece: bytes) -> bool:
    return piece.decode("utf-8", "ignore").encode() == piece


def _is_inside_one_character(piece: bytes) -> bool:
    return piece[0] >= 0x80 and all(byte & 0xC0 == 0x80 for byte in piece[1:])


def _uneven_numbers(tokenizer: Tokenizer) -> list[int]:
    """The three-digit numbers that are one token, unless all of them are."""
    pieces = tokenizer.pieces
    whole = []
    for number, ids in zip(NUMBERS, tokenizer.encode_all(NUMBERS), strict=True):
        whole += [index for index in ids if pieces[index].strip() == number.encode()]
    return whole if len(whole) < len(NUMBERS) else []


def _is_long(piece: bytes) -> bool:
    return len(piece) > LONG_BYTES and not piece.decode("utf-8", "replace").isspace()


def _unreachable(tokenizer: Tokenizer) -> list[int]:
    pieces = tokenizer.pieces
    ids = _learned_ids(tokenizer)
    unreached = [index for index in ids if _is_whole(pieces[index])]
    for before in _contexts(tokenizer):
        unreached = list(_ids_not_produced(tokenizer, unreached, before))
    if isinstance(tokenizer, JsonTokenizer) and tokenizer.is_byte_level:
        # Part of a character can't be encoded as text, so it goes to the merges directly.
        merge = tokenizer.backend.model.tokenize
        partial = (index for index in ids if not _is_whole(pieces[index]))
        unreached += [i for i in partial if merge(byte_level.from_bytes(pieces[i]))[0].id != i]
    return sorted(unreached)


def _contexts(tokenizer: Tokenizer) -> list[str]:
    """What to put before a token's text, since some tokens only ever follow another.

    For a token inside a word, we use rare characters of each class, as few tokens begin with them.
    """
    classes: dict[str, list[str]] = {}
    for text in (piece.decode("utf-8", "ignore") for piece in tokenizer.pieces):
        if len(text) == 1 and script_of(text) not in UNSPACED:
            classes.setdefault(" " if text.isspace() else category(text)[0], []).append(text)
    return ["", ".", *(text for members in classes.values() for text in members[-3:])]


def _ids_not_produced(tokenizer: Tokenizer, ids: list[int], before: str) -> Iterator[int]:
    pieces = tokenizer.pieces
    mark = tokenizer.inner_mark
    for first in range(0, len(ids), TRIED_AT_ONCE):
        progress.report(first / len(ids), "Encoding each token")
        batch = ids[first : first + TRIED_AT_ONCE]
        texts = [before + pieces[i].decode().removeprefix(mark) for i in batch]
        encodings = tokenizer.encode_all(texts)
        yield from (
            index for index, encoding in zip(batch, encodings, strict=True) if index not in encoding
        )


def _usage(candidate: Candidate) -> tuple[np.ndarray, np.ndarray]:
    """Each token's uses, and the share of its weighted uses that its main source has."""
    collection = candidate.engine.collection
    tokenizer = candidate.tokenizer
    weights = dict.fromkeys(collection.trainable, 1.0)
    encoder: ByEncoding | ByReplay = ByEncoding(tokenizer)
    if shares := candidate.live_recipe and candidate.shares:
        weights = {name: shares[name] / collection.train_bytes[name] for name in weights}
    if replay := candidate.replay:
        bpe = replay.trainer
        encoder = ByReplay(bpe.splitter, bpe.merges()[: bpe.merge_slots], replay.size[0] - 256)

    def find(rank: int) -> FindUsage:
        return FindUsage(tokenizer.digest, tokenizer.vocab_size, encoder, rank if shares else -1)

    uses, weighted, from_main_source = np.zeros((3, tokenizer.vocab_size))
    for name, usage in collection.summaries(find, [n for n in weights if weights[n]], "Auditing"):
        uses += usage.uses
        weighted += weights[name] * usage.uses
        for main in (usage.passages, usage.lines):
            from_main_source[main.ids] = np.maximum(
                from_main_source[main.ids], weights[name] * main.counts
            )
    return uses, from_main_source / np.where(uses, weighted, 1)


def quick_audit(candidate: Candidate) -> Audit:
    """The audit, with the training text if it is here and is quick to read."""
    is_quick = candidate.engine.training_text.total_bytes <= limits.AUDITED_BYTES
    return audit(candidate, with_text=bool(candidate.live_recipe) and is_quick)

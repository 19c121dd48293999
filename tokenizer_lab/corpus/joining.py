"""Matches new text with existing corpora, and adds it to them, replaces them or scores them."""

import functools
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from tokenizer_lab.corpus import languages
from tokenizer_lab.errors import LabError, listing, name_key
from tokenizer_lab.reading import ready_corpora
from tokenizer_lab.reading.corpus_model import Corpus

SetUse = Literal["training", "held-out"]
Use = SetUse | Literal["append", "replace"]
Matches = Mapping[str, Corpus]  # By the name of the new text: the corpus that it is for.


def match_corpora(
    new: Sequence[Corpus],
    existing: Iterable[Corpus],
    script_of: Callable[[Corpus], str | None] = languages.script_in,
) -> Matches:
    """Pairs new with existing corpora: by name, then language and script, then ignoring region."""
    script_of = functools.cache(script_of)

    def by_name(corpus: Corpus) -> Hashable:
        return name_key(corpus.name)

    def by_language(corpus: Corpus) -> tuple[str, str | None] | None:
        if not languages.language_of(corpus, None):  # Then its text need not be opened.
            return None
        tag = languages.language_of(corpus, script_of(corpus))
        return (tag, script_of(corpus)) if tag else None

    def by_any_region(corpus: Corpus) -> Hashable:
        key = by_language(corpus)
        return key and (re.sub("-[A-Z]{2}$", "", key[0]), key[1])

    matches: dict[str, Corpus] = {}
    free = list(existing)
    for key in (by_name, by_language, by_any_region):
        unmatched = [corpus for corpus in new if corpus.name not in matches]
        offered = {key(corpus): corpus for corpus in reversed(free)} if unmatched else {}
        if not any(offered):
            continue
        for corpus in unmatched:
            if (wanted := key(corpus)) and wanted in offered:
                matches[corpus.name] = offered.pop(wanted)
                free.remove(matches[corpus.name])
    return {corpus.name: matches[corpus.name] for corpus in new if corpus.name in matches}


def corpora_after_joining(
    new: Sequence[Corpus], matches: Matches, use: Use, taken: Iterable[str]
) -> list[Corpus]:
    """The corpora that the new text makes or changes. `taken` are the names in use."""
    if use == "training":
        return ready_corpora.with_unique_names(new, taken, new[0].parallel or "new")
    if use == "held-out":
        return _scored_on(new, matches)
    join = _appended if use == "append" else _replaced
    return [
        replace(join(matches[each.name], each), as_is=each.as_is) if each.name in matches else each
        for each in new
    ]


def with_parallel_set(
    corpora: Sequence[Corpus], sides: Sequence[Corpus], use: SetUse | None
) -> tuple[list[Corpus], Matches]:
    """The corpora with a parallel set added, and the corpora that the set's sides matched.

    A set that shares a language with the corpora is held out, unless `use` is "training".
    """
    matches = {} if use == "training" else match_corpora(sides, corpora)
    taken = (corpus.name for corpus in corpora)
    changed = corpora_after_joining(sides, matches, "held-out" if matches else "training", taken)
    return list({corpus.name: corpus for corpus in (*corpora, *changed)}.values()), matches


def _scored_on(sides: Sequence[Corpus], matches: Matches) -> list[Corpus]:
    if already_scored := [c.name for c in matches.values() if c.parallel or c.held_out]:
        raise LabError(
            f"The new parallel set can't be used to score {listing(already_scored, 4)}. Each "
            "already has text to score on, from a held-out file or another parallel set. "
            "Train on the new set instead."
        )
    return [
        replace(matches[side.name], held_out=side.path, parallel=side.parallel)
        if side.name in matches
        else ready_corpora.only_scored(side)
        for side in sides
    ]


def _appended(corpus: Corpus, new: Corpus) -> Corpus:
    if new.path in corpus.paths:
        raise LabError(f'{new.path} is already part of "{corpus.name}". Add other text.')
    if not corpus.path:
        return corpus.with_text(new.main_text)
    return replace(corpus, added=(*corpus.added, new.main_text))


def _replaced(corpus: Corpus, new: Corpus) -> Corpus:
    """Where the new text is a side of a set, the corpus moves to that set."""
    changed = replace(corpus.with_text(new.main_text), credit=new.credit)
    return replace(changed, parallel=new.parallel, held_out=None) if new.parallel else changed

"""Changes to the settings that must keep names consistent. Each maps old settings to new."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from tokenizer_lab.candidates import EQUAL_SHARES
from tokenizer_lab.candidates.resolve import CURRENT, Saved
from tokenizer_lab.corpus.collection import check_names
from tokenizer_lab.decision.downstream import Downstream, check_directions
from tokenizer_lab.errors import LabError, numbered, unknown_name
from tokenizer_lab.reading import catalogue
from tokenizer_lab.reading.model import Corpus, check_name
from tokenizer_lab.recipe import mix
from tokenizer_lab.workspace.settings import Settings

T = TypeVar("T")


def add_corpora(
    settings: Settings, corpora: Sequence[Corpus], *, keep_samples: bool, replacing: bool = False
) -> Settings:
    """Adds the corpora. One that is named like a sample takes that sample's place."""
    samples = settings.shows_samples if keep_samples else settings.samples and None
    check_names(corpora if replacing else [*settings.corpora.values(), *corpora])
    added = replace(
        settings, samples=samples, corpora=settings.corpora | {c.name: c for c in corpora}
    )
    check_names(added.all_corpora())
    return replace(added, removed=tuple(n for n in added.removed if n not in added.corpora))


def change_corpus(settings: Settings, name: str, changed: Corpus) -> Settings:
    """Replaces a corpus. A new name follows it into the recipes, traffic, gates and scores."""
    if name not in settings.corpora:
        raise unknown_name("corpus", name, settings.corpora)
    check_names([changed if corpus.name == name else corpus for corpus in settings.all_corpora()])
    old, new = settings.corpora[name], changed.name
    if old.enabled and not changed.enabled:
        settings = _with_share_written(settings, name)
    if new != name:
        if mix.is_kind(new):
            raise LabError(f'"{new}" would stand for a kind of corpora. Choose another name.')
        changed = replace(changed, first_name=old.identity if new != old.identity else None)
        if new in settings.mentioned:  # What names a corpus that is gone must not fall to this one.
            gone = numbered(f"{new[:46]} (removed)", {*settings.mentioned, *settings.corpora})
            settings = _retired(_mentions_renamed(settings, new, gone), gone)
        settings = _retired(_mentions_renamed(settings, name, new), name)
    corpora = _renamed(settings.corpora | {name: changed}, name, new)
    return replace(
        settings, corpora=corpora, removed=tuple(n for n in settings.removed if n != new)
    )


def remove_corpus(settings: Settings, name: str) -> Settings:
    """Removes a corpus. Its gates and traffic stay, as not measured."""
    settings = _with_share_written(settings, name)
    return _retired(replace(settings, corpora=_without(settings.corpora, name)), name)


def show_samples(settings: Settings, are_shown: bool) -> Settings:
    """Switches the samples, which brings back each one whose name nothing else needs."""
    removed = tuple(name for name in settings.removed if name in settings.mentioned)
    return replace(settings, samples=are_shown, removed=removed)


def add_tokenizer(settings: Settings, name: str, entry: Saved) -> Settings:
    check_free(settings, name)
    return replace(settings, saved=settings.saved | {name: entry})


def set_tokenizer(settings: Settings, name: str, entry: Saved) -> Settings:
    return replace(settings, saved=settings.saved | {name: entry})


def check_free(settings: Settings, name: str) -> None:
    check_name(name, "candidate or reference")
    if free_name(settings, name, len(name)) != name:
        raise LabError(f'The name "{name}" is taken. Choose another.')


def free_name(settings: Settings, wanted: str, most_characters: int = 56) -> str:
    return numbered(wanted[:most_characters].strip(), [*settings.saved, EQUAL_SHARES, CURRENT])


def rename_tokenizer(settings: Settings, name: str, new: str) -> Settings:
    """Renames a saved tokenizer. The pin and the downstream scores follow it."""
    if new.casefold() != name.casefold():
        check_free(settings, new)
    return replace(
        settings,
        saved=_renamed(settings.saved, name, new),
        baseline=new if settings.baseline == name else settings.baseline,
        downstream=tuple(
            replace(each, candidate=new) if each.candidate == name else each
            for each in settings.downstream
        ),
    )


def remove_tokenizer(settings: Settings, name: str) -> Settings:
    return replace(
        settings,
        saved=_without(settings.saved, name),
        baseline=None if settings.baseline == name else settings.baseline,
        downstream=tuple(each for each in settings.downstream if each.candidate != name),
    )


def add_downstream(settings: Settings, results: Sequence[Downstream]) -> Settings:
    """Adds scores. A new one for a slice replaces the old one."""
    latest = {r.slice: r for r in (*settings.downstream, *results)}
    check_directions(latest.values())
    return replace(settings, downstream=tuple(latest.values()))


def remove_downstream(settings: Settings, results: Sequence[Downstream]) -> Settings:
    return replace(settings, downstream=tuple(r for r in settings.downstream if r not in results))


def _with_share_written(settings: Settings, name: str) -> Settings:
    """Before a corpus goes: traffic that it has as part of a kind or of the rest stays its own."""
    kinds = {corpus.name: corpus.kind for corpus in settings.all_corpora() if corpus.enabled}
    if settings.traffic and name in kinds and name not in settings.traffic:
        with suppress(LabError):  # Traffic that is wrong already is reported by the verdict.
            given = mix.spread_over_kinds(settings.traffic, kinds)
            if share := mix.from_percentages(given, {*kinds, *given}, "traffic")[name]:
                return replace(settings, traffic=given | mix.percentages({name: share}))
    return settings


def _mentions_renamed(settings: Settings, name: str, new: str) -> Settings:
    mixes = {
        label: replace(settings.saved[label], recipe=replace(r, mix=_renamed(r.mix, name, new)))
        for label, r in settings.recipes.items()
        if not isinstance(r.mix, str)
    }
    return replace(
        settings,
        traffic=_renamed(settings.traffic, name, new),
        saved=settings.saved | mixes,
        gates=tuple(replace(g, corpus=new) if g.corpus == name else g for g in settings.gates),
        downstream=tuple(
            replace(d, corpus=new) if d.corpus == name else d for d in settings.downstream
        ),
    )


def _retired(settings: Settings, name: str) -> Settings:
    """Notes a name that its corpus has left, if it is still mentioned or a sample would take it."""
    shown = catalogue.samples() if settings.samples else []
    is_needed = name in settings.mentioned or any(
        c.name.casefold() == name.casefold() for c in shown
    )
    return replace(settings, removed=(*settings.removed, name)) if is_needed else settings


def _without(entries: Mapping[str, T], name: str) -> dict[str, T]:
    return {key: value for key, value in entries.items() if key != name}


def _renamed(entries: Mapping[str, T], name: str, new: str) -> dict[str, T]:
    return {new if key == name else key: value for key, value in entries.items()}

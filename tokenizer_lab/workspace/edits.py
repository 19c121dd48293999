"""Changes to the settings that must keep names consistent. Each maps old settings to new."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from tokenizer_lab.candidates import EQUAL_SHARES
from tokenizer_lab.candidates.resolve import CURRENT, Saved
from tokenizer_lab.corpus.collection import check_names
from tokenizer_lab.decision.downstream import Downstream, check_directions
from tokenizer_lab.errors import LabError, numbered
from tokenizer_lab.reading import ready_corpora
from tokenizer_lab.reading.corpus_model import Corpus, check_name
from tokenizer_lab.reading.parallel import surviving_pivot
from tokenizer_lab.recipe import mix
from tokenizer_lab.recipe.selection import Roster, as_removed, is_removed, is_several
from tokenizer_lab.workspace.settings import Settings

T = TypeVar("T")

MOST_CHARACTERS = 56  # Of a name that the lab proposes, which leaves room for a number.


def add_corpora(settings: Settings, corpora: Sequence[Corpus], *, keep_samples: bool) -> Settings:
    """Adds the corpora. Each replaces any corpus with its id, and any sample with its name."""
    by_id = {corpus.id: corpus for corpus in (*settings.corpora.values(), *corpora)}
    check_names(list(by_id.values()))
    for corpus in corpora:
        if corpus.name not in settings.corpora:
            _check_unreserved(corpus.name)
    samples: bool | tuple[str, ...] | None = settings.samples or settings.shows_samples
    if not keep_samples:
        samples = False if settings.samples is False else None
    added = replace(settings, samples=samples, corpora={c.name: c for c in by_id.values()})
    check_names(added.all_corpora())
    return _without_samples(added, ()) if samples else added


def change_corpora(settings: Settings, changed: Sequence[Corpus], roster: Roster) -> Settings:
    """Replaces the corpora with the same ids. Every mention of a renamed corpus is renamed too."""
    by_id = {corpus.id: corpus for corpus in settings.corpora.values()}
    switched_off = [by_id[c.id].name for c in changed if by_id[c.id].enabled and not c.enabled]
    settings = _with_traffic_written_out(settings, switched_off, roster)
    new_names = {by_id[c.id].name: c.name for c in changed if c.name != by_id[c.id].name}
    for name in new_names.values():
        _check_unreserved(name)
    by_id |= {corpus.id: corpus for corpus in changed}
    samples = [c for c in settings.all_corpora() if c.name not in settings.corpora]
    check_names([*by_id.values(), *samples])
    # An existing mention of a new name means a hidden sample, and must not pass to this corpus.
    settings = _mentioned_as_removed(settings, settings.mentioned & set(new_names.values()))
    return replace(_respelled(settings, new_names), corpora={c.name: c for c in by_id.values()})


def remove_corpora(settings: Settings, ids: Collection[str], roster: Roster) -> Settings:
    """Removes the corpora. Their gates and traffic are kept, and count as not measured."""
    gone = [corpus.name for corpus in settings.all_corpora() if corpus.id in ids]
    settings = _with_traffic_written_out(settings, gone, roster)
    traffic = dict(settings.traffic)
    for selection in filter(is_several, settings.traffic):
        members = roster.find(selection)
        traffic[selection] -= sum(traffic.get(name, 0) for name in members if name in gone)
        traffic[selection] = max(round(traffic[selection], 10), 0)
        if members and set(members) <= set(gone):
            del traffic[selection]
    settings = _without_samples(replace(settings, traffic=traffic), gone)
    return _mentioned_as_removed(replace(settings, corpora=_staying(settings.corpora, gone)), gone)


def _staying(corpora: dict[str, Corpus], gone: Collection[str]) -> dict[str, Corpus]:
    """The corpora that stay. Where a parallel set loses its pivot, the others remember which."""
    kept = {name: corpus for name, corpus in corpora.items() if name not in gone}
    for label in {corpus.parallel for corpus in kept.values() if corpus.parallel}:
        members = [corpus for corpus in corpora.values() if corpus.parallel == label]
        if (name := surviving_pivot(members)) and name in gone:
            pivot_language = corpora[name].language_tag or name
            kept |= {c.name: replace(c, pivot=pivot_language) for c in members if c.name in kept}
    return kept


def add_tokenizer(settings: Settings, name: str, entry: Saved) -> Settings:
    check_free(settings, name)
    return replace(settings, saved=settings.saved | {name: entry})


def set_tokenizer(settings: Settings, name: str, entry: Saved) -> Settings:
    return replace(settings, saved=settings.saved | {name: entry})


def check_free(settings: Settings, name: str) -> None:
    check_name(name, "candidate or reference")
    if free_name(settings, name, len(name)) != name:
        raise LabError(f'The name "{name}" is taken. Choose another.')


def free_name(settings: Settings, wanted: str, most_characters: int = MOST_CHARACTERS) -> str:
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


def _check_unreserved(name: str) -> None:
    if is_several(name) or is_removed(name):
        meaning = "a removed corpus" if is_removed(name) else "a kind or a group of corpora"
        raise LabError(f'The lab would read "{name}" as {meaning}. Choose another name.')


def _without_samples(settings: Settings, gone: Collection[str]) -> Settings:
    """If a sample is gone or replaced, lists the others by name so that it does not come back."""
    shown = [c.name for c in settings.all_corpora() if c.name not in (*settings.corpora, *gone)]
    is_whole = not settings.shows_samples or len(shown) == len(ready_corpora.samples())
    return settings if is_whole else replace(settings, samples=tuple(shown) or False)


def _with_traffic_written_out(
    settings: Settings, leaving: Collection[str], roster: Roster
) -> Settings:
    """Writes out the traffic that leaving corpora have through a selection or the remainder."""
    if not (settings.traffic and leaving):
        return settings
    served = [corpus.name for corpus in settings.all_corpora() if corpus.enabled]
    with suppress(LabError):  # Traffic that is wrong already is reported by the verdict.
        spread = roster.spread(settings.traffic)
        shares = mix.from_percentages(spread, {*served, *spread}, "traffic")
        implied = {n: shares[n] for n in leaving if shares.get(n) and n not in settings.traffic}
        return replace(settings, traffic=settings.traffic | mix.percentages(implied))
    return settings


def _mentioned_as_removed(settings: Settings, gone: Collection[str]) -> Settings:
    names: dict[str, str] = {}
    for name in gone:
        names[name] = numbered(as_removed(name), [*settings.mentioned, *names.values()])
    return _respelled(settings, names)


def _respelled(settings: Settings, names: Mapping[str, str]) -> Settings:
    """The settings with other names for these corpora wherever they are mentioned."""

    def keys(percents: Mapping[str, float]) -> dict[str, float]:
        return {names.get(name, name): percent for name, percent in percents.items()}

    mixes = {
        label: replace(settings.saved[label], recipe=replace(recipe, mix=keys(recipe.mix)))
        for label, recipe in settings.recipes.items()
        if not isinstance(recipe.mix, str)
    }
    return replace(
        settings,
        traffic=keys(settings.traffic),
        saved=settings.saved | mixes,
        gates=tuple(
            replace(g, corpus=g.corpus and names.get(g.corpus, g.corpus)) for g in settings.gates
        ),
        downstream=tuple(
            replace(d, corpus=names.get(d.corpus, d.corpus)) for d in settings.downstream
        ),
    )


def _without(entries: Mapping[str, T], name: str) -> dict[str, T]:
    return {key: value for key, value in entries.items() if key != name}


def _renamed(entries: Mapping[str, T], name: str, new: str) -> dict[str, T]:
    return {new if key == name else key: value for key, value in entries.items()}

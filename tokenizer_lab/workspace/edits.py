"""Changes to the settings that must keep names consistent. Each maps old settings to new."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from tokenizer_lab.corpus.collection import check_names
from tokenizer_lab.decision.downstream import EQUAL_SHARES, Downstream, check_directions
from tokenizer_lab.errors import LabError, numbered, unknown_name
from tokenizer_lab.reading.model import Corpus
from tokenizer_lab.recipe import mix
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.workspace.settings import Reference, Settings

T = TypeVar("T")
CURRENT = "Current recipe"


def add_corpora(
    settings: Settings, corpora: Sequence[Corpus], *, keep_samples: bool, replacing: bool = False
) -> Settings:
    """A corpus that is named like a sample takes that sample's place."""
    samples = settings.shows_samples if keep_samples else settings.samples and None
    check_names(corpora if replacing else [*settings.corpora.values(), *corpora])
    added = replace(
        settings, samples=samples, corpora=settings.corpora | {c.name: c for c in corpora}
    )
    check_names(added.all_corpora())
    return replace(added, removed=tuple(n for n in added.removed if n not in added.corpora))


def change_corpus(settings: Settings, name: str, changed: Corpus) -> Settings:
    """A new name follows the corpus into candidates, traffic, gates and downstream scores."""
    if name not in settings.corpora:
        raise unknown_name("corpus", name, settings.corpora)
    check_names([changed if corpus.name == name else corpus for corpus in settings.all_corpora()])
    if settings.corpora[name].enabled and not changed.enabled:
        settings = _with_share_written(settings, name)
    new = changed.name
    return replace(
        settings,
        corpora=_renamed(settings.corpora | {name: changed}, name, new),
        traffic=_renamed(settings.traffic, name, new),
        candidates={
            label: r if isinstance(r.mix, str) else replace(r, mix=_renamed(r.mix, name, new))
            for label, r in settings.candidates.items()
        },
        trained_on={
            label: _renamed(marks, name, new) for label, marks in settings.trained_on.items()
        },
        gates=tuple(replace(g, corpus=new) if g.corpus == name else g for g in settings.gates),
        downstream=tuple(
            replace(d, corpus=new) if d.corpus == name else d for d in settings.downstream
        ),
    )


def remove_corpus(settings: Settings, name: str) -> Settings:
    """Its gates and traffic stay, as not measured. So do candidates, which say what they lack."""
    settings = _with_share_written(settings, name)
    is_named = name in settings.traffic or any(gate.corpus == name for gate in settings.gates)
    removed = (*settings.removed, name) if is_named else settings.removed
    return replace(settings, corpora=_without(settings.corpora, name), removed=removed)


def add_tokenizer(settings: Settings, name: str, entry: Recipe | Reference) -> Settings:
    _check_free(settings, name)
    if isinstance(entry, Recipe):
        return replace(settings, candidates=settings.candidates | {name: entry})
    return replace(settings, references=settings.references | {name: entry})


def free_name(settings: Settings, wanted: str) -> str:
    return numbered(wanted[:56].strip(), _taken(settings))


def pin(settings: Settings, name: str, entry: Recipe | Reference) -> Settings:
    """Makes `entry` the baseline. Unless it is saved already, it is saved under about that name."""
    saved = {**settings.candidates, **settings.references}
    if known := next((label for label in saved if saved[label] == entry), None):
        return replace(settings, baseline=known)
    name = free_name(settings, name)
    return replace(add_tokenizer(settings, name, entry), baseline=name)


def record_text(settings: Settings, name: str, marks: dict[str, str]) -> Settings:
    """Scores of the tokenizer that other text gave go with the old record."""
    is_other = settings.trained_on.get(name, marks) != marks
    scores = tuple(
        each for each in settings.downstream if not (is_other and each.candidate == name)
    )
    return replace(settings, trained_on=settings.trained_on | {name: marks}, downstream=scores)


def rename_tokenizer(settings: Settings, name: str, new: str) -> Settings:
    if new.casefold() != name.casefold():
        _check_free(settings, new)
    return replace(
        settings,
        candidates=_renamed(settings.candidates, name, new),
        references=_renamed(settings.references, name, new),
        trained_on=_renamed(settings.trained_on, name, new),
        baseline=new if settings.baseline == name else settings.baseline,
        downstream=tuple(
            replace(each, candidate=new) if each.candidate == name else each
            for each in settings.downstream
        ),
    )


def remove_tokenizer(settings: Settings, name: str) -> Settings:
    return replace(
        settings,
        candidates=_without(settings.candidates, name),
        references=_without(settings.references, name),
        trained_on=_without(settings.trained_on, name),
        baseline=None if settings.baseline == name else settings.baseline,
        downstream=tuple(each for each in settings.downstream if each.candidate != name),
    )


def add_downstream(settings: Settings, results: Sequence[Downstream]) -> Settings:
    """A new score for a slice replaces the old one."""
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


def _check_free(settings: Settings, name: str) -> None:
    if numbered(name, _taken(settings)) != name:
        raise LabError(f'The name "{name}" is taken. Choose another.')


def _taken(settings: Settings) -> list[str]:
    return [*settings.tokenizer_names, EQUAL_SHARES, CURRENT]


def _without(entries: Mapping[str, T], name: str) -> dict[str, T]:
    return {key: value for key, value in entries.items() if key != name}


def _renamed(entries: Mapping[str, T], name: str, new: str) -> dict[str, T]:
    return {new if key == name else key: value for key, value in entries.items()}

"""Changes to the settings that must keep names consistent. Each maps old settings to new."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from tokenizer_lab import mix
from tokenizer_lab.corpus.collection import check_names
from tokenizer_lab.corpus.model import Corpus
from tokenizer_lab.decision.downstream import EQUAL_SHARES, Downstream
from tokenizer_lab.errors import LabError, unknown_name
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.workspace.settings import Reference, Settings

T = TypeVar("T")
CURRENT = "Current recipe"


def add_corpora(settings: Settings, corpora: Sequence[Corpus], *, keep_samples: bool) -> Settings:
    samples = settings.shows_samples if keep_samples else settings.samples and None
    if samples:
        shown = {
            c.name.casefold() for c in settings.all_corpora() if c.name not in settings.corpora
        }
        for corpus in corpora:
            if corpus.name.casefold() in shown:
                raise LabError(
                    f'A sample is already named "{corpus.name}". Choose another name, or switch '
                    "the samples off first."
                )
    check_names([*settings.corpora.values(), *corpora])
    added = replace(
        settings, samples=samples, corpora=settings.corpora | {c.name: c for c in corpora}
    )
    check_names(added.all_corpora())
    return _with_known_traffic(added, settings)


def change_corpus(settings: Settings, name: str, changed: Corpus) -> Settings:
    """A new name follows the corpus into candidates, traffic, gates and downstream scores."""
    if name not in settings.corpora:
        raise unknown_name("corpus", name, settings.corpora)
    check_names([changed if corpus.name == name else corpus for corpus in settings.all_corpora()])
    new = changed.name
    return replace(
        settings,
        corpora=_renamed(settings.corpora | {name: changed}, name, new),
        traffic=_renamed(settings.traffic, name, new),
        candidates={
            label: r if isinstance(r.mix, str) else replace(r, mix=_renamed(r.mix, name, new))
            for label, r in settings.candidates.items()
        },
        gates=tuple(replace(g, corpus=new) if g.corpus == name else g for g in settings.gates),
        downstream=tuple(
            replace(d, corpus=new) if d.corpus == name else d for d in settings.downstream
        ),
    )


def remove_corpus(settings: Settings, name: str) -> Settings:
    """Candidates that were trained on it stay, and say what they lack."""
    corpora = {other: corpus for other, corpus in settings.corpora.items() if other != name}
    gates = tuple(gate for gate in settings.gates if gate.corpus != name)
    return _with_known_traffic(replace(settings, corpora=corpora, gates=gates), settings)


def add_tokenizer(settings: Settings, name: str, entry: Recipe | Reference) -> Settings:
    _check_free(settings, name)
    if isinstance(entry, Recipe):
        return replace(settings, candidates=settings.candidates | {name: entry})
    return replace(settings, references=settings.references | {name: entry})


def rename_tokenizer(settings: Settings, name: str, new: str) -> Settings:
    if new.casefold() != name.casefold():
        _check_free(settings, new)
    return replace(
        settings,
        candidates=_renamed(settings.candidates, name, new),
        references=_renamed(settings.references, name, new),
        baseline=new if settings.baseline == name else settings.baseline,
        downstream=tuple(
            replace(each, candidate=new) if each.candidate == name else each
            for each in settings.downstream
        ),
    )


def remove_tokenizer(settings: Settings, name: str) -> Settings:
    return replace(
        settings,
        candidates={other: each for other, each in settings.candidates.items() if other != name},
        references={other: each for other, each in settings.references.items() if other != name},
        baseline=None if settings.baseline == name else settings.baseline,
        downstream=tuple(each for each in settings.downstream if each.candidate != name),
    )


def add_downstream(settings: Settings, results: Sequence[Downstream]) -> Settings:
    """A new score for a slice replaces the old one."""
    latest = {(r.candidate, r.corpus, r.task): r for r in (*settings.downstream, *results)}
    return replace(settings, downstream=tuple(latest.values()))


def _check_free(settings: Settings, name: str) -> None:
    taken = [*settings.tokenizer_names, EQUAL_SHARES, CURRENT]
    if name.casefold() in map(str.casefold, taken):
        raise LabError(f'The name "{name}" is taken. Choose another.')


def _with_known_traffic(settings: Settings, before: Settings) -> Settings:
    """Traffic to a corpus that was just removed goes to the others, in proportion."""
    names = [corpus.name for corpus in settings.all_corpora()]
    gone = {corpus.name for corpus in before.all_corpora()}.difference(names)
    return replace(settings, traffic=mix.without(settings.traffic, gone, names))


def _renamed(entries: Mapping[str, T], name: str, new: str) -> dict[str, T]:
    return {new if key == name else key: value for key, value in entries.items()}

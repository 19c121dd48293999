"""Names a change to the workspace, to follow "Undo"."""

from collections.abc import Iterator, Mapping

from tokenizer_lab.errors import listing
from tokenizer_lab.workspace.settings import Settings

_PARTS = {
    "traffic": "the traffic",
    "gates": "the gates",
    "budget": "the budget",
    "probe": "the probe's settings",
    "downstream": "the downstream scores",
    "samples": "the samples",
    "mix_total": "the total for mix.csv",
}


def about_change(before: Settings, after: Settings) -> str:
    """The main part of a change, such as "removing Hindi", without its side effects."""
    return next(_changes(before, after), "the last change")


def _changes(before: Settings, after: Settings) -> Iterator[str]:
    kept = [name for name in after.corpora if name in before.corpora]
    switched = [n for n in kept if before.corpora[n].enabled != after.corpora[n].enabled]
    if switched:
        state = "on" if after.corpora[switched[0]].enabled else "off"
        yield f"switching {state} {listing(switched, 2)}"
    yield from _changes_to_entries(before.corpora, after.corpora)
    if before.saved.get(before.baseline or "") != after.saved.get(after.baseline or ""):
        if after.baseline:
            yield f"pinning {after.baseline}"
        elif before.baseline in after.saved:
            yield f"unpinning {before.baseline}"
    yield from _changes_to_entries(before.saved, after.saved)
    for field, words in _PARTS.items():
        if getattr(before, field) != getattr(after, field):
            yield f"the change to {words}"


def _changes_to_entries(before: Mapping[str, object], after: Mapping[str, object]) -> Iterator[str]:
    new = [n for n in after if n not in before]
    gone = [n for n in before if n not in after]
    if new and gone:
        yield f"renaming {listing(gone, 2)}"
    elif changed := [name for name in after if before.get(name, after[name]) != after[name]]:
        yield f"the change to {listing(changed, 2)}"
    elif new or gone:
        yield f"{'adding' if new else 'removing'} {listing(new or gone, 2)}"

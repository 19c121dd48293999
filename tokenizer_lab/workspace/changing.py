"""Changes or removes a workspace's corpora. They go by id, so a rename meanwhile does no harm."""

from collections.abc import Collection as Ids
from dataclasses import replace
from typing import Any, Literal

from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.errors import LabError
from tokenizer_lab.reading.corpus_model import Corpus
from tokenizer_lab.recipe.selection import Roster
from tokenizer_lab.runtime.pool import Pool
from tokenizer_lab.workspace import edits, intake
from tokenizer_lab.workspace.settings import Settings
from tokenizer_lab.workspace.store import Workspace

Role = Literal["held_out", "glossary"]
_NOT_ABOUT_READING = {"name", "kind", "enabled", "group", "full_size", "language_tag"}


def change(workspace: Workspace, ids: Ids[str], /, **fields: Any) -> None:
    """Changes fields of the corpora, in one step, if they can still be read after that."""

    def apply(settings: Settings) -> Settings:
        changed = [replace(corpus, **fields) for corpus in _corpora_with_ids(settings, ids)]
        return edits.change_corpora(settings, changed, roster(workspace, settings))

    if fields.keys() - _NOT_ABOUT_READING:
        after = apply(workspace.settings())
        intake.check_readable(workspace, after, _corpora_with_ids(after, ids))
    workspace.update(apply)


def remove(workspace: Workspace, ids: Ids[str]) -> None:
    workspace.update(lambda now: edits.remove_corpora(now, ids, roster(workspace, now)))


def attach(workspace: Workspace, corpus_id: str, role: Role, upload: intake.Upload) -> None:
    intake.check_size(upload)
    [corpus] = _corpora_with_ids(workspace.settings(), [corpus_id])
    if role == "held_out" and corpus.parallel:
        raise LabError(
            f'"{corpus.name}" is in a parallel set, which holds out the same documents in every '
            "language. To use a held-out file, first add this language again as a separate corpus."
        )
    with workspace.uploading() as store:
        change(workspace, [corpus_id], **{role: store(upload.file_name, upload.open())})


def detach(workspace: Workspace, corpus_id: str, role: Role) -> None:
    """Takes a file from a corpus. Without its held-out file, a corpus leaves its parallel set."""
    dependent_field = "parallel" if role == "held_out" else "glossary_column"
    change(workspace, [corpus_id], **{role: None, dependent_field: None})


def roster(workspace: Workspace, settings: Settings) -> Roster:
    """All of the workspace's corpora, on or off."""
    collection = Collection(settings.all_corpora(), workspace.cache, Pool())
    return collection.roster(collection.known)


def _corpora_with_ids(settings: Settings, ids: Ids[str]) -> list[Corpus]:
    corpora = [corpus for corpus in settings.corpora.values() if corpus.id in ids]
    if len(corpora) < len(ids):
        raise LabError("That corpus was removed meanwhile, so nothing was changed.")
    return corpora

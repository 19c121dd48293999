"""Brings corpora into a workspace. Nothing is registered until it has been read."""

import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path
from typing import IO, Literal, NamedTuple

from tokenizer_lab import limits
from tokenizer_lab.corpus.collection import Collection, check_names
from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.reading import catalogue, files
from tokenizer_lab.reading.catalogue import SetUse
from tokenizer_lab.reading.model import Corpus, Kind
from tokenizer_lab.reading.parallel import DOCUMENT_IDS
from tokenizer_lab.runtime import progress
from tokenizer_lab.runtime.pool import Pool
from tokenizer_lab.workspace import edits
from tokenizer_lab.workspace.settings import Settings
from tokenizer_lab.workspace.store import Workspace

ALWAYS_UNPACKED_BYTES = 256 * limits.MB


@dataclass(frozen=True)
class Upload:
    file_name: str
    content: bytes
    name: str = ""
    kind: Kind = "language"
    encoding: str | None = None
    text_column: str | tuple[str, ...] | None = None
    language_column: str | None = None
    encoding_errors: Literal["replace"] | None = None

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.content)


class Added(NamedTuple):
    """What adding corpora came to."""

    corpora: Sequence[str]
    problems: Sequence[str] = ()  # One for each file that was refused.
    notes: Sequence[str] = ()
    files: Sequence[str] = ()


def register(
    workspace: Workspace,
    corpora: Sequence[Corpus],
    *,
    keep_samples: bool,
    replacing: bool = False,
    pool: Pool | None = None,
) -> Collection:
    """Reads the corpora, and then adds them: all or none."""
    add = partial(
        edits.add_corpora, corpora=corpora, keep_samples=keep_samples, replacing=replacing
    )
    with workspace.writing():
        together = add(workspace.settings())
    collection = _read(workspace, together, corpora, pool)
    workspace.update(add)
    return collection


def add_uploads(
    workspace: Workspace,
    uploads: Sequence[Upload],
    parallel: str | None = None,
    *,
    keep_samples: bool = True,
    use: SetUse | None = None,
) -> Added:
    """Adds the files as corpora, in one change. One that is refused does not stop the others.

    A `parallel` set is added whole or not at all, and a `DOCUMENT_IDS.tsv` in it gives its
    documents. Where it has the names of corpora that are there, its `use` must be given.
    """
    batches = [uploads] if parallel else [[upload] for upload in uploads]
    adding = partial(edits.add_corpora, keep_samples=keep_samples)
    names, problems, accepted, changes = [], [], [], []
    with workspace.uploading() as store:
        settings = workspace.settings()
        for done, batch in enumerate(batches):
            with progress.step(done, len(batches), batch[0].file_name):
                try:
                    given = _stored(batch, store, parallel, settings.corpora)
                    corpora = joined(given, settings, use)
                    add = partial(adding, corpora=corpora, replacing=use == "held-out")
                    _read(workspace, add(settings), corpora)
                except LabError as error:
                    problems.append(str(error))
                    continue
            settings = add(settings)
            changes.append(add)
            names += [corpus.name for corpus in corpora if corpus.enabled]
            accepted += [upload.file_name for upload in batch]
        if changes:
            workspace.update(partial(reduce, lambda now, add: add(now), changes))
    return Added(names, problems, files=accepted)


def _stored(
    uploads: Sequence[Upload],
    store: Callable[..., Path],
    parallel: str | None,
    taken: Iterable[str],
) -> list[Corpus]:
    ids = [u for u in uploads if parallel and u.file_name.lower() == DOCUMENT_IDS.lower()]
    corpora: list[Corpus] = []
    for upload in (upload for upload in uploads if upload not in ids):
        _check_size(upload)
        path = store(upload.file_name, upload.open())
        if ids:
            store(DOCUMENT_IDS, ids[0].open(), beside=path)
        corpus = Corpus(
            upload.name or catalogue.default_name(upload.file_name),
            path,
            kind=upload.kind,
            parallel=parallel,
            encoding=upload.encoding,
            encoding_errors=upload.encoding_errors,
            text_column=upload.text_column,
        )
        column, used = upload.language_column, [*taken, *(each.name for each in corpora)]
        corpora += catalogue.by_language(corpus, column, used) if column else [corpus]
    check_names(corpora)
    return corpora


def namesakes(names: Iterable[str], settings: Settings) -> list[Corpus]:
    wanted = set(map(str.casefold, names))
    return [corpus for corpus in settings.corpora.values() if corpus.name.casefold() in wanted]


def joined(given: Sequence[Corpus], settings: Settings, use: SetUse | None) -> list[Corpus]:
    """The corpora to add or replace, where a parallel set has the names of some that are there."""
    sides = [corpus for corpus in given if corpus.parallel and not corpus.held_out]
    if not (there := namesakes((side.name for side in sides), settings)):
        return list(given)
    others, names = [c for c in given if c not in sides], listing(c.name for c in there)
    if use == "training":
        return others + catalogue.named_apart(sides, settings.corpora, str(sides[0].parallel))
    if not use:
        raise LabError(
            f"The workspace has {names} already. Say what the set is for: --parallel-as training "
            "adds it under other names, and --parallel-as held-out only scores on it."
        )
    if any(corpus.parallel or corpus.held_out for corpus in there):
        raise LabError(
            f"Of {names}, one is parallel or has a held-out file already. Train on the set instead."
        )
    check_names([*settings.corpora.values(), *others])
    return others + catalogue.with_parallel_set(there, sides)


def _read(
    workspace: Workspace, settings: Settings, new: Sequence[Corpus], pool: Pool | None = None
) -> Collection:
    together, labels = settings.all_corpora(), {corpus.parallel for corpus in new} - {None}
    collection = Collection(together, workspace.cache, pool or Pool())
    collection.survey([c.name for c in together if c in new or c.parallel in labels])
    return collection


def change(workspace: Workspace, name: str, /, **fields: object) -> None:
    """Changes fields of a corpus, if it can still be read after that."""

    def apply(settings: Settings) -> Settings:
        if name not in settings.corpora:
            raise LabError(f'"{name}" was renamed or removed meanwhile. Reload the page.')
        return edits.change_corpus(settings, name, replace(settings.corpora[name], **fields))  # type: ignore[arg-type]

    changed = apply(workspace.settings())
    if fields.keys() - {"name", "kind", "enabled"}:
        _read(workspace, changed, [changed.corpora[str(fields.get("name", name))]])
    workspace.update(apply)


def attach(
    workspace: Workspace, name: str, role: Literal["held_out", "glossary"], upload: Upload
) -> None:
    _check_size(upload)
    corpus = workspace.settings().corpora.get(name)
    if role == "held_out" and corpus and corpus.parallel:
        raise LabError(
            f'"{name}" is in a parallel set, which holds out the same documents in every '
            "language. Add its file as a separate corpus to give it a held-out file."
        )
    with workspace.uploading() as store:
        change(workspace, name, **{role: store(upload.file_name, upload.open())})


def detach(workspace: Workspace, name: str, role: Literal["held_out", "glossary"]) -> None:
    """Takes a file from a corpus. One that was parallel through its held-out file no longer is."""
    with_it = "parallel" if role == "held_out" else "glossary_column"
    change(workspace, name, **{role: None, with_it: None})


def _check_size(upload: Upload) -> None:
    size, way_round = len(upload.content), "Add it by its path with: tokenizer-lab add"
    if size > limits.UPLOAD_BYTES:
        limit = limits.readable_size(limits.UPLOAD_BYTES)
        raise LabError(f"{upload.file_name} is over the upload limit of {limit}. {way_round}")
    room = min(max(limits.UNPACK_RATIO * size, ALWAYS_UNPACKED_BYTES), limits.UNPACKED_UPLOAD_BYTES)
    if files.unpacks_past(upload.content, upload.file_name, room):
        raise LabError(
            f"{upload.file_name} unpacks to more than the limit of {limits.readable_size(room)} "
            f"for an upload of its size. {way_round}"
        )

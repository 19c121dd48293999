"""Brings corpora into a workspace. Nothing is registered until it has been read."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import IO, Literal, NamedTuple

from tokenizer_lab import limits
from tokenizer_lab.corpus.collection import Collection, check_names
from tokenizer_lab.errors import LabError
from tokenizer_lab.reading import catalogue, files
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
    enabled: bool = True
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
    def add(settings: Settings) -> Settings:
        return edits.add_corpora(settings, corpora, keep_samples=keep_samples, replacing=replacing)

    with workspace.writing():
        together = add(workspace.settings()).all_corpora()
    collection = Collection(together, workspace.cache, pool or Pool())
    labels = {corpus.parallel for corpus in corpora} - {None}
    collection.survey([c.name for c in together if c in corpora or c.parallel in labels])
    workspace.update(add)
    return collection


def add_uploads(
    workspace: Workspace,
    uploads: Sequence[Upload],
    parallel: str | None = None,
    *,
    keep_samples: bool = True,
) -> list[str]:
    """Adds the files as corpora, all or none, and returns their names.

    A `DOCUMENT_IDS.tsv` among them gives a parallel set's documents. Where such a set has the
    names of corpora that are there, it becomes their held-out text.
    """
    ids = [u for u in uploads if parallel and u.file_name.lower() == DOCUMENT_IDS.lower()]
    corpora: list[Corpus] = []
    with workspace.uploading() as store:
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
                enabled=upload.enabled,
            )
            column = upload.language_column
            taken = [*workspace.settings().corpora, *(each.name for each in corpora)]
            corpora += catalogue.by_language(corpus, column, taken) if column else [corpus]
        check_names(corpora)
        names = {corpus.name.casefold() for corpus in corpora} if parallel else set()
        there = [c for c in workspace.settings().corpora.values() if c.name.casefold() in names]
        is_held_out = bool(there) and not any(c.parallel or c.held_out for c in there)
        added = catalogue.with_parallel_set(there, corpora) if is_held_out else corpora
        register(workspace, added, keep_samples=keep_samples, replacing=is_held_out)
    return [corpus.name for corpus in corpora]


def add_each(
    workspace: Workspace,
    batches: Sequence[Sequence[Upload]],
    parallel: str | None,
    *,
    keep_samples: bool,
) -> Added:
    """`add_uploads` for each batch. One that is refused does not stop the others."""
    added, problems, files = [], [], []
    for done, batch in enumerate(batches):
        with progress.step(done, len(batches), batch[0].file_name):
            try:
                added += add_uploads(workspace, batch, parallel, keep_samples=keep_samples)
                files += [upload.file_name for upload in batch]
            except LabError as error:
                problems.append(str(error))
    return Added(added, problems, files=files)


def change(workspace: Workspace, name: str, /, **fields: object) -> None:
    """Changes fields of a corpus, if it can still be read after that."""

    def apply(settings: Settings) -> Settings:
        if name not in settings.corpora:
            raise LabError(f'"{name}" was renamed or removed meanwhile. Reload the page.')
        return edits.change_corpus(settings, name, replace(settings.corpora[name], **fields))  # type: ignore[arg-type]

    changed = apply(workspace.settings())
    if fields.keys() - {"name", "kind", "enabled"}:
        collection = Collection(changed.all_corpora(), workspace.cache, Pool())
        collection.survey([str(fields.get("name", name))])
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
    change(workspace, name, **dict.fromkeys([role, "parallel"] if role == "held_out" else [role]))


def _check_size(upload: Upload) -> None:
    size, way_round = len(upload.content), "Add it by its path with: tokenizer-lab add"
    if size > limits.UPLOAD_BYTES:
        limit = limits.readable_size(limits.UPLOAD_BYTES)
        raise LabError(f"{upload.file_name} is over the upload limit of {limit}. {way_round}")
    room = min(max(limits.UNPACK_RATIO * size, ALWAYS_UNPACKED_BYTES), limits.UNPACKED_UPLOAD_BYTES)
    if files.unpacks_past(upload.open(), upload.file_name, room):
        raise LabError(
            f"{upload.file_name} unpacks to more than the limit of {limits.readable_size(room)} "
            f"for an upload of its size. {way_round}"
        )

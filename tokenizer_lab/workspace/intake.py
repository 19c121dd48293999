"""Brings corpora into a workspace. Nothing is registered until it has been read."""

import io
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path
from types import MappingProxyType
from typing import IO, Literal, NamedTuple

from tokenizer_lab import limits
from tokenizer_lab.corpus import joining, languages
from tokenizer_lab.corpus.collection import Collection, check_names
from tokenizer_lab.corpus.joining import Matches, Use
from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.reading import files, ready_corpora
from tokenizer_lab.reading.corpus_model import Corpus, Kind, new_id
from tokenizer_lab.reading.parallel import DOCUMENT_IDS, parallel_path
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
    as_is: bool = False

    @property
    def corpus_name(self) -> str:
        return self.name or ready_corpora.default_name(self.file_name)

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.content)


class Added(NamedTuple):
    """What adding text did."""

    corpora: Sequence[str]
    problems: Sequence[str] = ()  # One for each file that was refused.
    notes: Sequence[str] = ()
    files: Sequence[str] = ()
    matches: Matches = MappingProxyType({})
    use: Use | None = None


def register(
    workspace: Workspace, corpora: Sequence[Corpus], *, keep_samples: bool, pool: Pool | None = None
) -> list[Corpus]:
    """Reads the corpora, and adds all or none. A corpus replaces any that has the same id."""
    corpora = _with_ids(corpora)
    add = partial(edits.add_corpora, corpora=corpora, keep_samples=keep_samples)
    with workspace.writing():
        together = add(workspace.settings())
    check_readable(workspace, together, corpora, pool).refuse_misread(c.name for c in corpora)
    workspace.update(add)
    return list(corpora)


def add_uploads(
    workspace: Workspace,
    uploads: Sequence[Upload],
    parallel: str | None = None,
    *,
    keep_samples: bool = True,
    use: Use | None = None,
) -> Added:
    """Adds the files as corpora, in one change. One that is refused does not stop the others.

    A `parallel` set is added whole or not at all, and a `DOCUMENT_IDS.tsv` in it gives its
    documents. Where the text is for existing corpora, its `use` must be given.
    """
    check_distinct_names(
        [upload.corpus_name for upload in uploads if not upload.language_column], use
    )
    batches = [uploads] if parallel else [[upload] for upload in uploads]
    names = []
    problems = []
    accepted = []
    changes = []
    matches: dict[str, Corpus] = {}
    with workspace.uploading() as store:
        settings = workspace.settings()
        existing_names = set(settings.corpora)
        for done, batch in enumerate(batches):
            with progress.step(done, len(batches), batch[0].file_name):
                try:
                    taken = () if use in ("append", "replace") else settings.corpora
                    uploaded = _store_as_corpora(batch, store, parallel, taken)
                    corpora, batch_matches = plan_addition(
                        uploaded, settings, use, among=existing_names
                    )
                    corpora = _with_ids(corpora)
                    _copy_document_ids(corpora, batch_matches, store)
                    add = partial(edits.add_corpora, corpora=corpora, keep_samples=keep_samples)
                    collection = check_readable(workspace, add(settings), corpora)
                    collection.refuse_misread(corpus.name for corpus in corpora)
                except LabError as error:
                    problems.append(str(error))
                    continue
            settings = add(settings)
            changes.append(add)
            matches |= batch_matches
            names += [corpus.name for corpus in corpora if corpus.enabled]
            accepted += [upload.file_name for upload in batch]
        if changes:
            workspace.update(partial(reduce, lambda now, add: add(now), changes))
    return Added(list(dict.fromkeys(names)), problems, (), accepted, matches, use)


def check_distinct_names(names: Sequence[str], use: Use | None = None) -> None:
    """Refuses files under one name, unless they are all to be added to the text of that corpus."""
    uses = Counter(map(str.casefold, names))
    if use != "append" and (twice := [name for name in names if uses[name.casefold()] > 1]):
        raise LabError(
            f'{uses[twice[0].casefold()]} files are named "{twice[0]}". Give each a name of its '
            "own, or put them in one zip to make one corpus of them."
        )


def plan_addition(
    corpora: Sequence[Corpus],
    settings: Settings,
    use: Use | None,
    among: Container[str] | None = None,
) -> tuple[list[Corpus], Matches]:
    """The corpora to add or replace, and those of the workspace that the text is for."""
    existing = [c for c in settings.corpora.values() if among is None or c.name in among]
    sides = [corpus for corpus in corpora if corpus.parallel and not corpus.held_out]
    if use == "training":
        with_unique_names = joining.corpora_after_joining(corpora, {}, use, settings.corpora)
        return with_unique_names, joining.match_corpora(corpora, existing)
    new = corpora if use in ("append", "replace") else sides
    matches = joining.match_corpora(new, existing)
    others = [c for c in corpora if c not in new]
    other_names = {c.name.casefold() for c in others}
    if clash := [c.name for c in existing if c.name.casefold() in other_names]:
        raise LabError(
            f"The workspace has {listing(clash, 4)} already. Say what the new text is for: "
            "--append adds it to the existing text, and --replace replaces the existing text. Or "
            "give the new corpus another name."
        )
    if not matches:
        return list(corpora), {}
    if not use:
        raise LabError(
            f"The workspace has {listing((c.name for c in matches.values()), 4)} already. Say what "
            "the set is for: --parallel-as training adds each of its files as a new corpus, and "
            "--parallel-as held-out uses the set only for scoring."
        )
    return others + joining.corpora_after_joining(new, matches, use, settings.corpora), matches


def _with_ids(corpora: Sequence[Corpus]) -> list[Corpus]:
    """The corpora as the workspace keeps them. A new one gets its id and its language."""
    return [c if c.id else replace(languages.with_language(c), id=new_id(c.name)) for c in corpora]


def _copy_document_ids(
    corpora: Sequence[Corpus], before: Matches, store: Callable[..., Path]
) -> None:
    """Copies a parallel set's list of documents to stand beside a side's new file."""
    earlier = {corpus.id: corpus for corpus in before.values()}
    for corpus in corpora:
        old = earlier.get(corpus.id)
        if old and old.parallel and old.parallel == corpus.parallel:
            source = parallel_path(old).with_name(DOCUMENT_IDS)
            side = parallel_path(corpus)
            if source.is_file() and not side.with_name(DOCUMENT_IDS).exists():
                store(DOCUMENT_IDS, io.BytesIO(source.read_bytes()), beside=side)


def _store_as_corpora(
    uploads: Sequence[Upload],
    store: Callable[..., Path],
    parallel: str | None,
    taken: Iterable[str],
) -> list[Corpus]:
    ids = [u for u in uploads if parallel and u.file_name.lower() == DOCUMENT_IDS.lower()]
    corpora: list[Corpus] = []
    for upload in uploads:
        if parallel and ready_corpora.is_set_metadata(upload.file_name):
            continue
        check_size(upload)
        path = store(upload.file_name, upload.open())
        if ids:
            store(DOCUMENT_IDS, ids[0].open(), beside=path)
        corpus = Corpus(
            upload.corpus_name,
            path,
            kind=upload.kind,
            parallel=parallel,
            encoding=upload.encoding,
            encoding_errors=upload.encoding_errors,
            text_column=upload.text_column,
            as_is=upload.as_is,
        )
        column = upload.language_column
        used = [*taken, *(each.name for each in corpora)]
        corpora += ready_corpora.by_language(corpus, column, used) if column else [corpus]
    if not corpora:
        raise LabError(
            "These files are only the metadata of a parallel set. Add a file for each language."
        )
    check_names(corpora)
    return corpora


def check_readable(
    workspace: Workspace, settings: Settings, new: Sequence[Corpus], pool: Pool | None = None
) -> Collection:
    """Reads the new corpora, and the others of their parallel sets."""
    together = settings.all_corpora()
    labels = {corpus.parallel for corpus in new} - {None}
    collection = Collection(together, workspace.cache, pool or Pool())
    collection.survey([c.name for c in together if c in new or c.parallel in labels])
    return collection


def check_size(upload: Upload) -> None:
    size = len(upload.content)
    remedy = "Add it by its path with: tokenizer-lab add"
    if size > limits.UPLOAD_BYTES:
        limit = limits.readable_size(limits.UPLOAD_BYTES)
        raise LabError(f"{upload.file_name} is over the upload limit of {limit}. {remedy}")
    room = min(max(limits.UNPACK_RATIO * size, ALWAYS_UNPACKED_BYTES), limits.UNPACKED_UPLOAD_BYTES)
    if files.unpacks_past(upload.content, upload.file_name, room):
        raise LabError(
            f"{upload.file_name} unpacks to more than {limits.readable_size(room)}, which is the "
            f"limit for a compressed upload of this size. {remedy}"
        )

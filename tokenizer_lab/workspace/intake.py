"""Brings corpora and references into a workspace. Nothing is registered until it has been read."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Literal

from tokenizer_lab import limits
from tokenizer_lab.atomic import real_path
from tokenizer_lab.corpus import catalogue, files
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.model import Corpus, Kind
from tokenizer_lab.corpus.parallel import DOCUMENT_IDS
from tokenizer_lab.errors import LabError, numbered
from tokenizer_lab.pool import Pool
from tokenizer_lab.tokenizer import hub, loading
from tokenizer_lab.tokenizer.bpe_formats import MANIFEST
from tokenizer_lab.tokenizer.frozen import Frozen
from tokenizer_lab.workspace import edits
from tokenizer_lab.workspace.settings import Reference, Settings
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
    """All or none. A `DOCUMENT_IDS.tsv` among them gives a parallel set's documents."""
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
        register(workspace, corpora, keep_samples=keep_samples)
    return [corpus.name for corpus in corpora]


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
    """A corpus that was parallel through its held-out file no longer is."""
    change(workspace, name, **dict.fromkeys([role, "parallel"] if role == "held_out" else [role]))


def add_model(workspace: Workspace, model_id: str, name: str = "") -> str:
    """By id only, never by path: the id may come from a browser. Returns the name that it has."""
    with workspace.writing():
        loading.from_hub(model_id)
    settings, reference = workspace.settings(), Reference(model=model_id)
    if known := next((n for n, each in settings.references.items() if each == reference), None):
        return known
    name = edits.free_name(settings, name or model_id.removeprefix("https://huggingface.co/")[-56:])
    workspace.update(lambda now: edits.add_tokenizer(now, name, reference))
    return name


def pin(workspace: Workspace, source: str, *, allow_path: bool = False) -> str:
    """Makes a saved name, a model id or a path the baseline, and returns the name that it has."""
    if source in workspace.settings().tokenizer_names:
        workspace.update(lambda now: replace(now, baseline=source))
        return source
    model = loading.WELL_KNOWN.get(source, source)
    name = next((name for name, known in loading.WELL_KNOWN.items() if known == model), model)
    reference = Reference(model=model)
    if allow_path and loading.is_path(model):
        path = real_path(Path(source))
        reference, name = Reference(path=path), path.name
    with workspace.writing():
        reference.load()
    workspace.update(lambda now: edits.pin(now, name, reference))
    return str(workspace.settings().baseline)


def companion_of(file_name: str) -> str | None:
    """The other file that a tokenizer file of this name can need."""
    name = file_name.lower()
    return (
        "merges.txt"
        if name.endswith("vocab.json")
        else MANIFEST
        if name.endswith(".tiktoken")
        else None
    )


def add_tokenizer_file(workspace: Workspace, upload: Upload, companion: bytes | None = None) -> str:
    other = companion_of(upload.file_name)
    loading.from_bytes(
        upload.content, upload.file_name, lambda name: companion if name == other else None
    )
    with workspace.uploading() as store:
        reference = Reference(path=store(upload.file_name, upload.open()))
        if other and companion:
            store(other, io.BytesIO(companion), beside=reference.path)
        workspace.update(lambda now: edits.add_tokenizer(now, upload.name, reference))
    return upload.name


def add_tokenizer_folder(workspace: Workspace, name: str, files: Mapping[str, bytes]) -> str:
    """A model's tokenizer with its configuration, or an export."""
    with workspace.uploading() as store:
        first = None
        for file_name, content in files.items():
            hub.check_size(len(content), file_name)
            first = store(file_name, io.BytesIO(content), beside=first)
        if not (first and files.keys() & set(loading.FILE_NAMES)):
            raise LabError("None of these files is a tokenizer.json. Give that one with them.")
        reference = Reference(path=first.parent)
        Frozen.of(reference.find(), name)
        workspace.update(lambda now: edits.add_tokenizer(now, name, reference))
    return name


def add_usage(workspace: Workspace, upload: Upload) -> str:
    """As a corpus that is switched off, so that it changes no mix."""
    wanted = upload.name or f"Usage: {catalogue.default_name(upload.file_name)}"
    name = numbered(wanted[:56].strip(), (c.name for c in workspace.settings().all_corpora()))
    return add_uploads(workspace, [replace(upload, name=name, enabled=False)])[0]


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

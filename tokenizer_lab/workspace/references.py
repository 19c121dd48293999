"""Brings other tokenizers into a workspace. None is registered until it has been loaded."""

import io
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tokenizer_lab.errors import LabError
from tokenizer_lab.runtime.atomic import real_path
from tokenizer_lab.tokenizer import hub, loading
from tokenizer_lab.tokenizer.bpe_formats import MANIFEST
from tokenizer_lab.tokenizer.frozen import Frozen
from tokenizer_lab.workspace import edits
from tokenizer_lab.workspace.intake import Upload
from tokenizer_lab.workspace.settings import Reference
from tokenizer_lab.workspace.store import Workspace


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

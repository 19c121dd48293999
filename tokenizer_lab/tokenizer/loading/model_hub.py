"""Files of a model on the Hugging Face Hub."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError
from tokenizer_lab.runtime import lazy
from tokenizer_lab.tokenizer.loading.model_shape import Tensors, tensors_in

MOST_SECONDS = 60  # To wait for the Hub to answer, whatever HF_HUB_ETAG_TIMEOUT says.
_PART = r"\w[\w.-]*"
_MODEL = rf"(?P<model>{_PART}(?:/{_PART})?)"
_PATH = rf"(?P<path>(?:/{_PART})*)/?"
_ID = re.compile(rf"(?:hf://)?{_MODEL}(?:@(?P<revision>[\w.%-]+))?{_PATH}")
_URL = re.compile(
    rf"(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/{_MODEL}"
    rf"(?:/(?:tree|blob|resolve|raw)/(?P<revision>[\w.%-]+){_PATH})?/?(?:[?#].*)?"
)


@dataclass(frozen=True)
class HubPlace:
    """A place on the Hub: a model, a revision, and a folder or file in it."""

    model: str
    revision: str | None
    path: PurePosixPath
    takes_any_size: bool = False  # For weights. A tokenizer's files are bounded.

    @classmethod
    def of(cls, source: str) -> "HubPlace | None":
        """Reads "owner/model", "owner/model@revision/folder" or such a page's address, or None."""
        if not (match := _URL.fullmatch(source) or _ID.fullmatch(source)):
            return None
        revision = match["revision"] and unquote(match["revision"])
        return cls(match["model"], revision, PurePosixPath((match["path"] or "").lstrip("/")))

    def read(self, file: PurePosixPath, *, download: bool, is_main: bool) -> bytes | None:
        """The file, or None if the model lacks it. Where downloads are switched off, a file beside
        the main one also counts as lacking if there is no copy of it, as in `transformers`."""
        should_fetch = is_main or (download and is_online()) or self._cached(file)
        path = self.fetch(file, download=download) if should_fetch else None
        return path.read_bytes() if path else None

    def fetch(self, file: PurePosixPath, *, download: bool = True) -> Path | None:
        """The file's local path, after a download if need be. None if the model lacks it."""
        with self._explained():
            stored = self._cached(file) or self._download(str(file), download)
        return Path(stored) if isinstance(stored, str) else None

    def at_commit_of(self, fetched: Path) -> "HubPlace":
        """The same place, pinned to the commit of a file in the Hub's cache."""
        commits = (folder.name for folder in fetched.parents if folder.parent.name == "snapshots")
        return replace(self, revision=next(commits, self.revision))

    def sizes_under(self, folder: PurePosixPath) -> dict[str, int]:
        with self._explained():
            entries = lazy.huggingface_hub.HfApi().list_repo_tree(
                self.model, "/".join(folder.parts) or None, recursive=True, revision=self.revision
            )
            files = (each for each in entries if hasattr(each, "size"))
            return {str(PurePosixPath(each.path).relative_to(folder)): each.size for each in files}

    def names_in(self, folder: PurePosixPath) -> list[str]:
        hub = lazy.huggingface_hub
        with self._explained():
            try:
                entries = hub.HfApi().list_repo_tree(
                    self.model, str(folder), revision=self.revision
                )
                return sorted(PurePosixPath(each.path).name for each in entries)
            except hub.errors.HfHubHTTPError as error:
                if error.response.status_code == 404:  # A mirror gives only the status code.
                    return []
                raise

    def tensors_in(self, file: PurePosixPath) -> Tensors:
        """The header of a file of weights, which is asked for without the rest."""
        if isinstance(stored := self._cached(file), str):
            return tensors_in(Path(stored))
        with self._explained():
            header = lazy.huggingface_hub.parse_safetensors_file_metadata(
                self.model, str(file), revision=self.revision
            )
        return {name: (each.dtype, each.shape) for name, each in header.tensors.items()}

    def _cached(self, file: PurePosixPath) -> object:
        """Its path in the Hub's cache, a mark that the model lacks it, or None."""
        with self._explained():
            find = lazy.huggingface_hub.try_to_load_from_cache
            return find(self.model, str(file), revision=self.revision)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except LabError:
            raise
        except Exception as error:
            raise LabError(f'"{self.model}" {_problem(error)}.') from None

    def _download(self, file: str, allowed: bool) -> str | None:
        hub = lazy.huggingface_hub
        if not allowed:
            raise LabError(
                f'"{self.model}" is not on this machine, and a read-only lab downloads nothing. '
                "Use the model once without --read-only."
            )
        # Asked first, because a download retries for minutes and then hides the cause.
        try:
            url = hub.hf_hub_url(self.model, file, revision=self.revision)
            seconds = min(hub.constants.HF_HUB_ETAG_TIMEOUT, MOST_SECONDS)
            size = hub.get_hf_file_metadata(url, timeout=seconds).size or 0
            check_size(0 if self.takes_any_size else size, file)
        except hub.errors.RemoteEntryNotFoundError:
            pass
        except hub.errors.HfHubHTTPError as error:
            # For a file that it lacks, a mirror gives a bare 404.
            if error.response.status_code == 404 and not error.response.headers.get("X-Error-Code"):
                return None
            raise
        with suppress(hub.errors.RemoteEntryNotFoundError):  # The cache notes a missing file.
            return str(hub.hf_hub_download(self.model, file, revision=self.revision))
        return None


def is_online() -> bool:
    from huggingface_hub import constants  # The package alone does not load this module.

    return not constants.HF_HUB_OFFLINE


def check_size(size: int, name: str) -> None:
    if size > limits.TOKENIZER_BYTES:
        raise LabError(
            f"{name} is over the limit of {limits.readable_size(limits.TOKENIZER_BYTES)} for a "
            "tokenizer. Give the tokenizer's file, not the model's weights."
        )


def _problem(error: Exception) -> str:
    hub = lazy.huggingface_hub
    responses = (getattr(each, "response", None) for each in (error, error.__cause__))
    status = next((each.status_code for each in responses if each is not None), 0)
    if isinstance(error, hub.errors.HFValidationError):
        return "is not a model id. One looks like openai-community/gpt2"
    if isinstance(error, hub.errors.GatedRepoError):
        return "is gated. Accept its terms on the Hugging Face Hub and set HF_TOKEN"
    if isinstance(error, hub.errors.RevisionNotFoundError):
        return "has no such revision. Check the branch, tag or commit"
    if status in (401, 403, 404):
        return (
            "is neither a file here nor a model that the Hugging Face Hub will serve. "
            "Check the spelling; for a private model, set HF_TOKEN"
        )
    if status == 429:
        return (
            "was refused: the Hub got too many requests (429). Wait a few minutes, or set HF_TOKEN"
        )
    if status:
        return f"could not be downloaded: the Hub answered with the error {status}. Try again later"
    if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
        return (
            f"can't be kept in the Hub's cache, {hub.constants.HF_HUB_CACHE} ({error.strerror}). "
            "Set HF_HOME to a folder that can be written"
        )
    return (
        "could not be downloaded: the Hugging Face Hub is out of reach. "
        "Check the connection, or use a tokenizer.json that you have"
    )

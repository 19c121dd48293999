"""A file of a dataset on the Hugging Face Hub, read by ranges as if it were here."""

import io
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, unquote

from tokenizer_lab.errors import LabError
from tokenizer_lab.runtime import lazy, progress

T = TypeVar("T")
WAITS_SECONDS = (1, 2, 4)
SLOW_SECONDS = 5
_PART = r"\w[\w.-]*"
_ADDRESSES = (
    rf"hf://datasets/({_PART}/{_PART})(?:@([\w.%-]+))?/(.+)",
    rf"https://(?:huggingface|hf)\.co/datasets/({_PART}/{_PART})/(?:blob|resolve)/([\w.%-]+)/([^?#]+).*",
)
_WEB_PAGE = re.compile(rb"(?i)\s*<(!doctype )?html")
_PROBLEMS = {
    401: "the dataset is private or gated, or does not exist. Check its name, or set HF_TOKEN",
    403: "the dataset is gated. Accept its terms on the Hub, and set HF_TOKEN",
    404: "the Hub has no such file (404). Check the name",
    429: "the Hub got too many requests (429). Wait a few minutes, or set HF_TOKEN",
}


class DatasetFile(NamedTuple):
    dataset: str
    path: str
    revision: str | None = None

    @classmethod
    def at(cls, address: str) -> "DatasetFile":
        for form in _ADDRESSES:
            match = re.fullmatch(form, address.strip())
            if match and not {"", ".", ".."} & {*(path := unquote(match[3])).split("/")}:
                return cls(match[1], path, match[2] and unquote(match[2]))
        raise LabError(
            f'"{address}" does not name a file of a dataset. Write hf://datasets/OWNER/NAME/FILE.'
        )

    def __str__(self) -> str:
        revision = f"@{self.revision}" if self.revision else ""
        return f"hf://datasets/{self.dataset}{revision}/{self.path}"


class HubFile(io.RawIOBase):
    """A file of `HfFileSystem` whose answers are checked, and whose waits can be cancelled."""

    def __init__(self, file: DatasetFile) -> None:
        self._file = file
        self._remote = self._wait_for(self._open)
        self.size: int = self._remote.size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        return self._remote.seek(max(offset, -self.size), whence)

    def readinto(self, buffer: Any, /) -> int:
        start = self._remote.tell()
        count = max(min(len(buffer), self.size - start), 0)
        data = self._wait_for(lambda: self._remote.read(count))
        if start == 0 and _WEB_PAGE.match(data) and ".htm" not in self._file.path:
            raise self._failed("a web page came in its place. Sign in to your network or proxy")
        if len(data) != count:
            raise self._failed(
                f"{len(data):,} bytes came where {count:,} were asked for. Try again, or download "
                "the file and add it"
            )
        buffer[:count] = data
        return count

    def _open(self) -> Any:
        """Opens the file with retries, as the library retries every request but its first."""
        hub = lazy.huggingface_hub
        dataset, path, revision = self._file
        address = f"datasets/{dataset}@{quote(revision or 'main', safe='')}/{path}"
        files = hub.HfFileSystem(skip_instance_cache=True)
        refusals = hub.errors.OfflineModeIsEnabled, hub.errors.GatedRepoError
        for seconds in WAITS_SECONDS:
            try:
                return files.open(address, cache_type="none")
            except (FileNotFoundError, ValueError, *refusals):
                raise
            except Exception as error:
                headers = getattr(getattr(error, "response", None), "headers", {})
                limit = hub.utils.parse_ratelimit_headers(headers)  # type: ignore[attr-defined]
                time.sleep(limit.reset_in_seconds if limit and not limit.remaining else seconds)
        return files.open(address, cache_type="none")

    def _wait_for(self, request: Callable[[], T]) -> T:
        """The request's answer. It runs on a thread, which a cancelled fetch can abandon."""
        answer: Future[T] = Future()

        def run() -> None:
            try:
                answer.set_result(request())
            except Exception as error:
                answer.set_exception(self._failed(_problem(error)))

        progress.stop_if_cancelled()
        threading.Thread(target=run, daemon=True).start()
        slow_from = time.monotonic() + SLOW_SECONDS
        while not wait([answer], timeout=0.1).done:
            progress.stop_if_cancelled()
            if time.monotonic() > slow_from:
                progress.report(0, "Waiting for the Hub, which is slow or got too many requests")
        return answer.result()

    def _failed(self, why: str) -> LabError:
        return LabError(f"{self._file} could not be fetched: {why}.")


def _problem(error: Exception) -> str:
    errors = lazy.huggingface_hub.errors
    responses = (getattr(each, "response", None) for each in (error, error.__cause__))
    if status := next((each.status_code for each in responses if each is not None), 0):
        return _PROBLEMS.get(status, f"the Hub answered with the error {status}. Try again later")
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "downloads are switched off. Unset HF_HUB_OFFLINE"
    if isinstance(error, FileNotFoundError | errors.HFValidationError):
        return _PROBLEMS[404]
    if isinstance(error, ValueError):  # Its answer is not JSON.
        return "a web page came in place of the Hub's answer. Sign in to your network or proxy"
    return "the Hugging Face Hub is out of reach, or the download was cut off. Check the connection"

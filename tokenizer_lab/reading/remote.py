"""A file of a dataset on the Hugging Face Hub, read by ranges as if it were here."""

import io
import re
import time
from typing import Any, NamedTuple
from urllib.parse import unquote

from tokenizer_lab.errors import LabError
from tokenizer_lab.runtime import lazy, progress

TIMEOUT_SECONDS = 30
WAITS_SECONDS = (1, 2, 4, 8, 16, 32)  # Between tries, unless the Hub says how long.
LONGEST_WAIT_SECONDS = 300
_PART = r"\w[\w.-]*"
_ADDRESSES = (
    rf"hf://datasets/({_PART}/{_PART})(?:@([\w.%-]+))?/(.+)",
    rf"https://(?:huggingface|hf)\.co/datasets/({_PART}/{_PART})/(?:blob|resolve)/([\w.%-]+)/([^?#]+).*",
)


class DatasetFile(NamedTuple):
    dataset: str
    path: str
    revision: str | None = None

    @classmethod
    def at(cls, address: str) -> "DatasetFile":
        for form in _ADDRESSES:
            found = re.fullmatch(form, address.strip())
            if found and not {"", ".", ".."} & {*(path := unquote(found[3])).split("/")}:
                return cls(found[1], path, found[2] and unquote(found[2]))
        raise LabError(
            f'"{address}" does not name a file of a dataset. Write hf://datasets/OWNER/NAME/FILE.'
        )

    def __str__(self) -> str:
        revision = f"@{self.revision}" if self.revision else ""
        return f"hf://datasets/{self.dataset}{revision}/{self.path}"


class RemoteFile(io.RawIOBase):
    def __init__(self, file: DatasetFile) -> None:
        hub = lazy.huggingface_hub
        self._file, self._position, self._session = file, 0, lazy.requests.Session()
        try:
            self._url = hub.hf_hub_url(
                file.dataset, file.path, repo_type="dataset", revision=file.revision
            )
        except ValueError:
            raise LabError(f'"{file.dataset}" is not the id of a dataset. Check it.') from None
        # `requests` keeps the token from the other host that the Hub sends it on to.
        self._headers = {"Accept-Encoding": "identity"}
        if token := hub.get_token():
            self._headers["Authorization"] = f"Bearer {token}"
        self._size = self._get(0, 1)[1]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._position = max((0, self._position, self._size)[whence] + offset, 0)
        return self._position

    def readinto(self, buffer: Any, /) -> int:
        end = min(self._position + len(buffer), self._size)
        data = self._get(self._position, end)[0] if end > self._position else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        self._session.close()
        super().close()

    def _get(self, start: int, end: int) -> tuple[bytes, int]:
        """Those bytes, and the size of the file."""
        headers = self._headers | {"Range": f"bytes={start}-{end - 1}"}
        for usual_wait in (*WAITS_SECONDS, 0):
            progress.stop_if_cancelled()
            try:
                with self._session.get(
                    self._url, headers=headers, timeout=TIMEOUT_SECONDS, stream=True
                ) as response:
                    size = response.headers.get("Content-Range", "").rpartition("/")[2]
                    if response.status_code == 206 and size.isdigit():
                        return response.content[: end - start], int(size)
            except lazy.requests.RequestException:
                raise self._failed(
                    "the Hugging Face Hub is out of reach, or was cut off. Check the connection"
                ) from None
            asked = response.headers.get("Retry-After", "")
            wait = int(asked) if asked.isdigit() else usual_wait
            if response.status_code != 429 or not usual_wait or wait > LONGEST_WAIT_SECONDS:
                break
            _wait(wait)
        raise self._failed(_problem(response.status_code))

    def _failed(self, why: str) -> LabError:
        return LabError(f"{self._file} could not be fetched: {why}.")


def _wait(seconds: float) -> None:
    until = time.monotonic() + seconds
    while (left := until - time.monotonic()) > 0:
        progress.report(1 - left / seconds, "Waiting, because the Hub was asked too often")
        time.sleep(min(left, 0.2))


def _problem(status: int) -> str:
    return {
        200: "the server does not send parts of a file. Download it, and add it as a file",
        401: "the dataset is private or gated, or does not exist. Check its name, or set HF_TOKEN",
        403: "the dataset is gated. Accept its terms on the Hub, and set HF_TOKEN",
        404: "the Hub has no such file (404). Check the name",
        416: "the file is empty. Choose another",
        429: "the Hub was asked too often (429). Wait some minutes, or set HF_TOKEN",
    }.get(status, f"the Hub answered with the error {status}. Try again later")

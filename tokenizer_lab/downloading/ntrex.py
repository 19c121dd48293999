"""NTREX-128: the same 1,997 lines of news in 128 languages, from its makers' repository."""

import csv
import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tokenizer_lab.errors import LabError, unknown_name
from tokenizer_lab.reading.corpus_model import Corpus
from tokenizer_lab.reading.parallel import DOCUMENT_IDS
from tokenizer_lab.runtime import lazy, progress

COMMIT = "8561f6a622db9edad1217683e5c83daefd8bb2bf"
BASE_URL = f"https://raw.githubusercontent.com/MicrosoftTranslator/NTREX/{COMMIT}"
URL_VARIABLE = "TOKENIZER_LAB_NTREX_URL"
DOCUMENT_IDS_SHA256 = "88a8b0ff1eae47e83f60dcde01075b8c87d75ced59ca09e0af1eb539958e05d5"
CREDIT = (
    "NTREX-128 by Christian Federmann, Tom Kocmi and Ying Xin (2022), translated from the WMT19 "
    "news test set (Barrault et al. 2019). Licence: CC BY-SA 4.0."
)
USUAL = (
    *("English", "Spanish", "German", "Russian", "Arabic", "Hindi", "Tamil", "Thai", "Chinese"),
    *("Japanese", "Korean", "Swahili", "Amharic"),
)
TIMEOUT_SECONDS = 20
ZAWGYI = "Burmese"  # Never used: its file is in Zawgyi, which gives code points other meanings.
# Why a language's news can't score a tokenizer that was trained on web text in that language.
UNLIKE_THE_WEB = {ZAWGYI: "is in Zawgyi, not in Unicode", "Yoruba": "has decomposed letters"}


@dataclass(frozen=True)
class Language:
    name: str
    code: str
    path: str
    sha256: str
    also: str = ""  # Its other codes, such as that of two letters.
    subset: str = ""  # Its name in FineWeb 2. For a group of varieties, the main variety's name.
    fineweb_size: str = ""  # Of that subset's text. `docs/inputs.md` has the source.

    def is_called(self, name: str) -> bool:
        names = self.name, self.code, self.subset, self.subset[:3], *self.also.split()
        return name.strip().lower() in map(str.lower, filter(None, names))


@functools.cache
def languages() -> dict[str, Language]:
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as file:
        return {row["name"]: Language(**row) for row in csv.DictReader(file, delimiter="\t")}


def usable() -> list[str]:
    return [name for name in languages() if name != ZAWGYI]


def find(name: str) -> Language:
    """The language with this English name or code, in any letter case."""
    for language in languages().values():
        if language.is_called(name):
            return language
    raise unknown_name("NTREX language", name, languages())


def download(names: Sequence[str], folder: Path, base_url: str | None = None) -> list[Corpus]:
    """Fetches these languages, and English for premiums. Files already in `folder` are reused."""
    wanted = list(dict.fromkeys(map(find, ["English", *names])))
    if any(language.name == ZAWGYI for language in wanted):
        raise LabError(
            f"NTREX's {ZAWGYI} {UNLIKE_THE_WEB[ZAWGYI]}, so its figures would be wrong. Leave it "
            f"out, and fetch {ZAWGYI} from FineWeb."
        )
    base_url = (base_url or os.environ.get(URL_VARIABLE) or BASE_URL).rstrip("/")
    _retrieve(base_url, DOCUMENT_IDS, DOCUMENT_IDS_SHA256, folder / DOCUMENT_IDS)
    corpora = []
    for done, language in enumerate(wanted):
        progress.report(done / len(wanted), f"Downloading {language.name}")
        file = folder / f"{language.code}.txt"
        _retrieve(base_url, language.path, language.sha256, file)
        corpora.append(
            Corpus(language.name, file, parallel="NTREX", encoding="utf-8", credit=CREDIT)
        )
    return corpora


def _retrieve(base_url: str, path: str, sha256: str, file: Path) -> None:
    lazy.pooch.get_logger().setLevel("WARNING")
    downloader = lazy.pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    try:
        lazy.pooch.retrieve(
            f"{base_url}/{path}", sha256, file.name, file.parent, downloader=downloader
        )
        return
    except lazy.requests.HTTPError as error:
        problem = f"{base_url} does not serve {path} ({str(error)[:3]}). Check the address"
    except lazy.requests.exceptions.ChunkedEncodingError:
        problem = f"The download of {path} was cut off. Try again"
    except lazy.requests.RequestException:
        problem = f"{base_url} is out of reach. Check the connection"
    except ValueError:
        problem = f"{path} arrived damaged: its checksum is wrong. Try again"
    raise LabError(f"{problem}, or name a mirror with --base-url or {URL_VARIABLE}.")

"""Training text from datasets on the Hugging Face Hub: which files, and their leading text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError, listing, unknown_name
from tokenizer_lab.reading import files, ntrex
from tokenizer_lab.reading.catalogue import tidy_name
from tokenizer_lab.reading.formats import Reading
from tokenizer_lab.reading.model import Kind, Notes, Passage
from tokenizer_lab.reading.remote import DatasetFile, RemoteFile
from tokenizer_lab.runtime import progress

MEGABYTES = 20
# FineWeb 2's names for the languages that NTREX has too.
_SUBSETS = """afr_Latn als_Latn amh_Ethi arb_Arab azj_Latn bak_Cyrl bel_Cyrl bem_Latn ben_Beng
bod_Tibt bos_Latn bul_Cyrl cat_Latn ces_Latn ckb_Arab cmn_Hani cym_Latn dan_Latn deu_Latn div_Thaa
dzo_Tibt ekk_Latn ell_Grek eng_Latn eus_Latn ewe_Latn fao_Latn fas_Arab fij_Latn fil_Latn fin_Latn
fra_Latn gaz_Latn gle_Latn glg_Latn guj_Gujr hau_Latn heb_Hebr hin_Deva hrv_Latn hun_Latn hye_Armn
ibo_Latn ind_Latn isl_Latn ita_Latn jpn_Jpan kan_Knda kat_Geor kaz_Cyrl khk_Cyrl khm_Khmr kin_Latn
kir_Cyrl kmr_Latn kor_Hang lao_Laoo lit_Latn ltz_Latn lvs_Latn mal_Mlym mar_Deva mkd_Cyrl mlt_Latn
mri_Latn mya_Mymr nde_Latn nld_Latn nno_Latn nob_Latn npi_Deva nso_Latn nya_Latn pan_Guru pbt_Arab
plt_Latn pol_Latn por_Latn ron_Latn rus_Cyrl sin_Sinh slk_Latn slv_Latn smo_Latn sna_Latn snd_Arab
som_Latn spa_Latn srp_Cyrl srp_Latn ssw_Latn swe_Latn swh_Latn tah_Latn tam_Taml tat_Cyrl tel_Telu
tgk_Cyrl tha_Thai tir_Ethi ton_Latn tsn_Latn tuk_Latn tur_Latn uig_Arab ukr_Cyrl urd_Arab uzn_Latn
ven_Latn vie_Latn wol_Latn xho_Latn yor_Latn yue_Hani zsm_Latn zul_Latn""".split()
# It names the main variety where NTREX names a group of them.
_NTREX_CODES = {"als": "sqi", "azj": "aze", "cmn": "zho-CN", "ekk": "est", "gaz": "orm"}
_NTREX_CODES |= {"khk": "mon", "lvs": "lav", "npi": "nep", "pbt": "pus", "plt": "mlg"}
_NTREX_CODES |= {"swh": "swa", "uzn": "uzb", "zsm": "msa"}


@dataclass(frozen=True)
class Dataset:
    name: str
    file: DatasetFile
    about: str
    text_columns: tuple[str, ...] = ()
    kind: Kind = "language"
    in_ntrex: bool = False  # Under the same name.
    asks_for_columns: bool = False  # The user chose them, and may come back for others.

    @property
    def credit(self) -> str:
        """Where its text is from, which also tells whether two fetches are of the same."""
        columns = f", from {listing(self.text_columns)}" if self.asks_for_columns else ""
        return f"The first text of {self.file}{columns}. {self.about}"


CODE = Dataset(
    "Code",
    DatasetFile("codeparrot/github-code-clean", "data/train-00000-of-00880.parquet"),
    "GitHub Code, cleaned by CodeParrot. Each file is under its own licence.",
    ("code",),
    "code",
)


def fineweb_languages() -> dict[str, str]:
    """The subset of each language that can be asked for by name."""
    names, found = {each.code: each.name for each in ntrex.languages().values()}, {}
    for subset in _SUBSETS:
        code, script = subset.split("_")
        code = _NTREX_CODES.get(code, code)
        if name := names.get(code) or names.get(f"{code}-{script}"):
            found[name] = subset
    return dict(sorted(found.items()))


def fineweb(language: str) -> Dataset:
    """A language's dataset, by English name, by code, or by a subset's name like "hat_Latn"."""
    wanted, languages = language.strip().lower(), fineweb_languages()
    for name, subset in languages.items():
        codes = ntrex.languages()[name].code.lower().split("-")[0], subset.lower(), subset[:3]
        if wanted in (name.lower(), *codes):
            return _fineweb(name, subset, in_ntrex=True)
    if not (found := re.fullmatch(r"([a-z]{3})[_-]([a-z]{4})", wanted)):
        unknown = unknown_name("FineWeb language", language, languages)
        raise LabError(f"{unknown} For any other, give its subset's name, like hat_Latn.")
    subset = f"{found[1]}_{found[2].title()}"
    return _fineweb(subset, subset, in_ntrex=False)


def at(address: str, text_columns: tuple[str, ...] = ()) -> Dataset:
    file = DatasetFile.at(address)
    if files.is_archive(file.path):
        raise LabError(
            f"{file} is an archive, which can't be read in part. Download it, and add it."
        )
    name = tidy_name(file.dataset.partition("/")[2])
    about = "Its licence is on the dataset's page."
    return Dataset(name, file, about, text_columns, asks_for_columns=bool(text_columns))


def download(source: Dataset, text_bytes: int, into: IO[bytes], notes: Notes) -> int:
    """Writes the file's leading documents as JSON Lines, and returns the bytes of their text."""
    size, name = 0, source.file.path.rpartition("/")[2]
    reading = Reading(text_columns=source.text_columns, look_ahead=min(text_bytes // 2, limits.MB))
    with RemoteFile(source.file) as remote:
        members = files.members(files.buffered(remote), name, files.FolderProfile(), notes)
        passages = (passage for member in members for passage in reading.passages(member, notes))
        for text in _documents(passages, min(text_bytes // 16, limits.MB)):
            into.write(json.dumps({"text": text.decode()}, ensure_ascii=False).encode() + b"\n")
            size += len(text)
            progress.report(size / text_bytes, f"Downloading {source.name}")
            if size >= text_bytes:
                break
    if not size:
        raise LabError(f"{source.file} holds no text. Choose another file.")
    return size


def _fineweb(name: str, subset: str, *, in_ntrex: bool) -> Dataset:
    file = DatasetFile("HuggingFaceFW/fineweb-2", f"data/{subset}/train/000_00000.parquet")
    title = "FineWeb 2"
    if subset == "eng_Latn":
        file = DatasetFile("HuggingFaceFW/fineweb", "sample/10BT/000_00000.parquet")
        title = "FineWeb"
    about = f"{title}, by Hugging Face, from Common Crawl. Licence: ODC-By 1.0."
    return Dataset(name, file, about, ("text",), in_ntrex=in_ntrex)


def _documents(passages: Iterator[Passage], most_bytes: int) -> Iterator[bytes]:
    """Passages that follow each other, put together again up to about `most_bytes`."""
    document = b""
    for passage in passages:
        if document and (not passage.continues or len(document) >= most_bytes):
            yield document
            document = b""
        document += passage.text
    yield from filter(None, [document])

"""How much input is accepted, and how sizes are written. `docs/inputs.md` states each limit."""

import re

MB = 2**20
GB = 2**30
_UNITS = {"": 1, "k": 2**10, "m": MB, "g": GB, "t": 2**40, "p": 2**50}

UPLOAD_BYTES = 1 * GB
UNPACKED_UPLOAD_BYTES = 8 * GB
UNPACK_RATIO = 200  # Text packs 3 to 10 times; applies once an upload unpacks past 256 MB.
FILES_PER_CORPUS = 200_000
CORPORA = 250
LINE_BYTES = 16 * MB  # A record, a cell, or a stretch of text without a space or line end.
NESTING = 200  # Levels of lists and objects in a record.
FETCH_BYTES = 2 * GB
IN_MEMORY_BYTES = 256 * MB  # Text that is read whole: scored in full, parallel, or a workbook.
CHILD_MEMORY_BYTES = 2 * GB  # For the process that reads a workbook or a document.
VOCAB_SIZE = 262_144
TOKENIZER_BYTES = 100 * MB
RESERVED_TOKENS = 10_000
KEPT_TERMS = 5_000
AUDITED_BYTES = 128 * MB  # A verdict audits the use of tokens in this much training text.

# Distinct pre-tokens kept, in bytes. Past either bound the rarest are thinned out.
CORPUS_TABLE_BYTES = 32 * MB
TRAINING_TABLE_BYTES = 64 * MB


def readable_size(size_bytes: float) -> str:
    """1536 -> "1.5 KB"."""
    number, unit = in_best_unit(size_bytes)
    return f"{number:.3g} {unit}"


def in_best_unit(size_bytes: float) -> tuple[float, str]:
    """1536 -> (1.5, "KB")."""
    number = size_bytes
    for unit in ("bytes", "KB", "MB", "GB"):
        if number < 1000:
            return number, unit
        number /= 1024
    return number, "TB"


def size_in_bytes(typed: str | float) -> int | None:
    """ "1.5 KB" -> 1536. None if it is not a size, or is ambiguous, as "1,500 KB" is."""
    match = re.fullmatch(
        r"(?i)([\d.,]+(?:e\+?\d\d?)?)(?:([kmgtp])i?)?(?:b|bytes?)?", "".join(str(typed).split())
    )
    if not match:
        return None
    number = match[1]
    unit = (match[2] or "").lower()
    if re.fullmatch(r"\d{1,3}(\.\d{3}){2,}", number):
        number = number.replace(".", "")
    elif re.fullmatch(r"\d{1,3}(,\d{3})+(\.\d+)?", number):
        if unit and len(re.findall("[.,]", number)) == 1:
            return None
        number = number.replace(",", "")
    try:
        size_bytes = round(float(number.replace(",", ".")) * _UNITS[unit])
    except (ValueError, OverflowError):
        return None
    return size_bytes if 0 < size_bytes < 2**63 else None

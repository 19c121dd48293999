"""How much input is accepted. `docs/inputs.md` states each figure and the way round it."""

MB = 2**20
GB = 2**30

UPLOAD_BYTES = 1 * GB
UNPACKED_UPLOAD_BYTES = 8 * GB
UNPACK_RATIO = 200  # Text packs 3 to 10 times; applies once an upload unpacks past 256 MB.
FILES_PER_CORPUS = 200_000
CORPORA = 250
LINE_BYTES = 16 * MB  # A record, a cell, or a stretch of text without a space or line end.
NESTING = 200  # Levels of lists and objects in a record.
FETCH_BYTES = 2 * GB
IN_MEMORY_BYTES = 256 * MB  # Text that is read whole: scored in full, parallel, or a workbook.
WORKBOOK_MEMORY_BYTES = 2 * GB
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
    for unit in ("bytes", "KB", "MB", "GB"):
        if size_bytes < 1000:
            return f"{size_bytes:.3g} {unit}"
        size_bytes /= 1024
    return f"{size_bytes:.3g} TB"

"""Parquet and Arrow files -> records. Only the columns that are asked for are converted."""

import io
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from tokenizer_lab import limits
from tokenizer_lab.reading.records import Record, Source, even_ranges, flattened, interleaved
from tokenizer_lab.runtime import lazy

BATCH_ROWS = 256


def read_parquet(source: Source) -> Iterator[Record]:
    with _opened(source, "Parquet") as file:
        # With a buffer, a column is read page by page, however large its row group is.
        table = lazy.parquet.ParquetFile(file, buffer_size=limits.MB // 8, pre_buffer=False)

        def batches(fields: Sequence[str]) -> Iterator[Any]:
            rows = BATCH_ROWS // source.places
            return interleaved(
                table.iter_batches(rows, groups, fields, use_threads=False)
                for groups in even_ranges(table.num_row_groups, source.places)
            )

        yield from _wanted_records(source, table.schema_arrow, batches)


def read_arrow(source: Source) -> Iterator[Record]:
    """The records of a Feather file, or of the stream that the `datasets` library writes."""
    with _opened(source, "Arrow") as file:
        is_file = file.read(6) == b"ARROW1"
        ipc = lazy.pyarrow.ipc

        def reader() -> Any:
            file.seek(0)
            return ipc.open_file(file) if is_file else ipc.open_stream(file)

        def batches(fields: Sequence[str]) -> Iterator[Any]:
            all_batches = reader()  # A stream's reader iterates over them, but a file's does not.
            if is_file:
                all_batches = map(all_batches.get_batch, range(all_batches.num_record_batches))
            return (batch.select(fields) for batch in all_batches)

        yield from _wanted_records(source, reader().schema, batches)


@contextmanager
def _opened(source: Source, format: str) -> Iterator[Any]:
    """The stream itself if it is a plain file, or a temporary copy if it is being unpacked."""
    raw: Any = source.stream
    while isinstance(raw, io.BufferedReader):
        raw = raw.raw
    try:
        if isinstance(raw, io.RawIOBase | io.BytesIO):
            # Parquet's reader has a buffer of its own.
            yield raw if format == "Parquet" else source.stream
        else:
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(source.stream, copy)
                copy.seek(0)
                yield copy
    except (lazy.pyarrow.ArrowException, ValueError, OverflowError, MemoryError, KeyError) as error:
        raise source.damaged(f"a whole {format} file", error) from None


def _wanted_records(
    source: Source, schema: Any, batches: Callable[[Sequence[str]], Iterator[Any]]
) -> Iterator[Record]:
    """Records with every field until `source.wanted` is set, and then with only those columns."""

    def records(fields: Sequence[str]) -> Iterator[Record]:
        for batch in batches(fields):
            batch.validate(full=True)  # Damaged offsets would be followed out of bounds.
            plain = lazy.pyarrow.schema(f.with_type(_without_times(f.type)) for f in batch.schema)
            for first in range(0, len(batch), BATCH_ROWS):
                yield from map(flattened, batch.slice(first, BATCH_ROWS).cast(plain).to_pylist())

    source.declared = [name for field in schema for name in _string_fields(field.type, field.name)]
    with_every_field = records(schema.names)
    rows_yielded = 0
    while not source.wanted:
        if (record := next(with_every_field, None)) is None:
            return
        rows_yielded += 1
        yield record
    wanted_paths = [f"{column.strip().lower()}." for column in source.wanted]
    fields = [
        n for n in schema.names if any(w.startswith(f"{n.strip().lower()}.") for w in wanted_paths)
    ]
    yield from islice(records(fields or schema.names), rows_yielded, None)


def _string_fields(kind: Any, name: str) -> Iterator[str]:
    """The dotted names of the string fields in an Arrow type, however deeply they are nested."""
    if lazy.pyarrow.types.is_struct(kind):
        for field in kind:
            yield from _string_fields(field.type, f"{name}.{field.name}")
    elif hasattr(kind, "value_type"):
        yield from _string_fields(kind.value_type, name)
    elif "string" in str(kind):
        yield name


def _without_times(kind: Any) -> Any:
    """The Arrow type with times as integers, since some times are beyond Python's dates."""
    arrow = lazy.pyarrow
    if arrow.types.is_struct(kind):
        return arrow.struct(field.with_type(_without_times(field.type)) for field in kind)
    if arrow.types.is_list(kind) or arrow.types.is_large_list(kind):
        return arrow.large_list(_without_times(kind.value_type))
    if arrow.types.is_temporal(kind) and not arrow.types.is_interval(kind):
        return arrow.int32() if kind.bit_width == 32 else arrow.int64()
    return kind

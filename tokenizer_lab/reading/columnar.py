"""Parquet and Arrow files -> records. Only the columns that are asked for are converted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError, first_line
from tokenizer_lab.reading.files import Member, seekable
from tokenizer_lab.reading.records import Record, flattened
from tokenizer_lab.runtime import lazy

PARQUET, ARROW = "Parquet", "Arrow"
BATCH_ROWS = 256


@dataclass(frozen=True)
class Columnar:
    file: IO[bytes]
    parquet: Any  # None for Arrow.

    @property
    def text_columns(self) -> list[str]:
        return [name for field in self._schema for name in _text_leaves(field.type, field.name)]

    def fields(self, columns: Sequence[str]) -> list[str]:
        """The top-level fields that hold these columns, in any letter case."""
        wanted = [f"{column.strip().lower()}." for column in columns]
        names = self._schema.names
        return [n for n in names if any(w.startswith(f"{n.strip().lower()}.") for w in wanted)]

    def records(self, fields: Sequence[str]) -> Iterator[Record]:
        """Each row as a record of these fields, or of all fields if none is given."""
        if self.parquet:
            batches = self.parquet.iter_batches(
                BATCH_ROWS, columns=fields or None, use_threads=False
            )
        else:
            batches = (batch.select(fields) if fields else batch for batch in self._arrow()[1])
        for batch in batches:
            batch.validate(full=True)  # Damaged offsets would be followed out of bounds.
            plain = lazy.pyarrow.schema(f.with_type(_without_times(f.type)) for f in batch.schema)
            for first in range(0, len(batch), BATCH_ROWS):
                yield from map(flattened, batch.slice(first, BATCH_ROWS).cast(plain).to_pylist())

    @property
    def _schema(self) -> Any:
        return self.parquet.schema_arrow if self.parquet else self._arrow()[0]

    def _arrow(self) -> tuple[Any, Iterator[Any]]:
        """The `datasets` library writes a stream, and Feather is a file."""
        self.file.seek(0)
        is_file = self.file.read(6) == b"ARROW1"
        self.file.seek(0)
        if is_file:
            reader = lazy.pyarrow.ipc.open_file(self.file)
            return reader.schema, map(reader.get_batch, range(reader.num_record_batches))
        reader = lazy.pyarrow.ipc.open_stream(self.file)
        return reader.schema, iter(reader)


@contextmanager
def opened(member: Member, format: str) -> Iterator[Columnar]:
    try:
        with seekable(member.stream) as file:
            # With a buffer, a column is read page by page, however large its row group is.
            options = {"buffer_size": limits.MB // 4, "pre_buffer": False}
            parquet = lazy.parquet.ParquetFile(file, **options) if format == PARQUET else None
            yield Columnar(file, parquet)
    except (lazy.pyarrow.ArrowException, ValueError, OverflowError, MemoryError, KeyError) as error:
        raise LabError(
            f"{member.name} is not a whole {format} file ({first_line(error)}). Export it again."
        ) from None


def _text_leaves(kind: Any, name: str) -> Iterator[str]:
    if lazy.pyarrow.types.is_struct(kind):
        for field in kind:
            yield from _text_leaves(field.type, f"{name}.{field.name}")
    elif hasattr(kind, "value_type"):
        yield from _text_leaves(kind.value_type, name)
    elif "string" in str(kind):
        yield name


def _without_times(kind: Any) -> Any:
    """Times as plain numbers, since Python has no date for some of them."""
    arrow = lazy.pyarrow
    if arrow.types.is_struct(kind):
        return arrow.struct(field.with_type(_without_times(field.type)) for field in kind)
    if arrow.types.is_list(kind) or arrow.types.is_large_list(kind):
        return arrow.large_list(_without_times(kind.value_type))
    if arrow.types.is_temporal(kind) and not arrow.types.is_interval(kind):
        return arrow.int32() if kind.bit_width == 32 else arrow.int64()
    return kind

"""Tables whose columns come with types: Parquet, and pandas, Polars or Arrow data frames."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gdl.errors import DataError
from gdl.graphs.columns import Column
from gdl.readers.files import check_unpacked_size, reading
from gdl.readers.tables.cells import Cells, Dates, object_fields, tidied, tidy
from gdl.readers.tables.table import Field, Table

_PANDAS_INDEX = "__index_level_0__"
_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def is_frame(source: object) -> bool:
    return hasattr(source, "columns") and (hasattr(source, "__arrow_c_stream__") or hasattr(source, "iloc"))


def read_parquet(path: Path, chunk_rows: int | None) -> Iterator[Table]:
    import pyarrow as pa
    from pyarrow import parquet

    with reading(path, "Parquet"), path.open("rb") as stream:
        file = parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        sizes = [file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)]
        check_unpacked_size(path, max(sizes, default=0) if chunk_rows else sum(sizes))
        first_row = 0
        for batch in (
            file.iter_batches(chunk_rows) if chunk_rows and file.metadata.num_rows else [file.read()]
        ):
            yield _arrow_table(str(path), pa.table(batch), first_row)
            first_row += len(batch)


def frame_table(frame: Any, place: str) -> Table:
    import pyarrow as pa

    if not hasattr(frame, "iloc"):
        return _arrow_table(place, pa.table(frame))
    if all(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    return _table(place, [(str(name), _series_field(series)) for name, series in frame.items()], len(frame))


def _arrow_table(place: str, table: Any, first_row: int = 0) -> Table:
    columns = zip(table.column_names, table.columns, strict=True)
    fields = [(name, _field(column)) for name, column in columns if name != _PANDAS_INDEX]
    return _table(place, fields, len(table), first_row)


def _table(place: str, columns: list[tuple[str, Field | list[Any]]], size: int, first_row: int = 0) -> Table:
    fields: dict[str, Field] = {}
    for name, column in columns:
        made = object_fields(tidy(name), column) if isinstance(column, list) else {tidy(name): column}
        if twice := fields.keys() & made.keys():
            raise DataError(f"{place} has two columns named {min(twice)!r}; rename one")
        fields.update(made)
    return Table(place, fields, np.arange(size) + first_row + 1, first_row)


def _series_field(series: Any) -> Field | list[Any]:
    import pyarrow as pa

    if series.dtype.kind in "biufM":
        return _field(pa.chunked_array([pa.array(series, from_pandas=True)]))
    values: list[Any] = series.astype(object).where(series.notna(), None).tolist()
    if any(hasattr(value, "GetAtoms") for value in values[:100]):
        from gdl.readers.molecules import chemistry

        values = [value and chemistry.written(value)[0] for value in values]
    return values


def _field(column: Any) -> Field | list[Any]:
    import pyarrow as pa

    kind = column.type
    if pa.types.is_dictionary(kind):
        return _field(column.cast(kind.value_type))
    if pa.types.is_date(kind):
        return _field(column.cast(pa.timestamp("s")))
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        encoded = column.cast(pa.large_string()).fill_null("").combine_chunks().dictionary_encode()
        return tidied(Cells(encoded.dictionary.to_pylist(), encoded.indices.to_numpy()))
    missing = column.is_null().to_numpy() if column.null_count else None
    if pa.types.is_timestamp(kind):
        ticks, rate = column.cast(pa.int64()).fill_null(0).to_numpy(), _TICKS_A_SECOND[kind.unit]
        return Dates(
            None, "number", ticks / rate if (ticks % rate).any() else ticks // rate, len(ticks), missing
        )
    if pa.types.is_boolean(kind):
        return Column(None, "boolean", column.fill_null(False).to_numpy(), len(column), missing)
    if pa.types.is_integer(kind) or pa.types.is_float32(kind) or pa.types.is_float64(kind):
        return Column(None, "number", column.fill_null(0).to_numpy().copy(), len(column), missing)
    return list(column.to_pylist())

"""Tables from data frames and Parquet, whose columns have types already."""

from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from forecast_bench.errors import InputError
from forecast_bench.reading import vocabulary
from forecast_bench.reading.formats.sources import File, check_size
from forecast_bench.reading.parse.cells import PACKED_DATE
from forecast_bench.reading.table import DATES, TEXT, Column, RawTable, distinct_names
from forecast_bench.reading.vocabulary import suggests


def read_parquet(file: File) -> RawTable:
    import pyarrow.parquet

    try:
        reader = pyarrow.parquet.ParquetFile(pa.BufferReader(file.content))
        facts = reader.metadata
        stored = sum(facts.row_group(n).total_byte_size for n in range(facts.num_row_groups))
        check_size(max(stored, 8 * facts.num_rows * facts.num_columns), file.source)
        table = frame_table(_to_pandas(reader.read()), file.source)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.source} is no readable Parquet file ({error}).") from error
    return replace(table, rows=range(1, len(table) + 1))


def foreign_table(data: Any) -> tuple[RawTable, str]:
    """A frame or series of Polars, Arrow or the like, and the name of its library."""
    import narwhals as nw

    frame = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(frame, nw.Series):
        frame = frame.alias(frame.name or "y").to_frame()
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        raise InputError(
            "The data must be a path, a list of paths, or a pandas, Polars or Arrow table."
        )
    frame = frame.lazy().collect()
    return frame_table(_to_pandas(frame.to_arrow())), frame.implementation.value


def _to_pandas(table: pa.Table) -> pd.DataFrame:
    """Dates stay dates, so that a result can have the same type."""
    frame: pd.DataFrame = table.to_pandas(types_mapper={pa.date32(): DATES}.get, split_blocks=True)
    return frame


def frame_table(data: pd.DataFrame | Column, source: str = "The data frame") -> RawTable:
    """A frame's columns, not copied, after any levels of its index that say something."""
    frame = data.to_frame(data.name or "y") if isinstance(data, pd.Series) else data
    index = frame.index
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    if index.nlevels == 1 and index.name is None and index.dtype.kind in "iu":
        # Unless it holds years or dates, this is what filtering left of the row numbers.
        years = len(index) > 0 and index.min() >= 1000 and index.max() <= 2200
        timed = years or all(PACKED_DATE.fullmatch(str(number)) for number in index[:1000])
        timed = timed and not any(map(_may_be_time, frame.items()))
        levels = [index.rename("year" if years else "date")] if timed else []
    header = frame.columns
    same: list[Any] = [n for n in range(header.nlevels) if len(header.unique(n)) == 1]
    header = header.droplevel(same[len(same) == header.nlevels :])  # as `unstack` leaves them
    levels = [level for level in levels if not _is_also_a_column(level, frame)]
    labels = [*(level.name or "index" for level in levels), *header]
    arrays = [*(level.array for level in levels), *(column.array for _, column in frame.items())]
    names = distinct_names(
        " ".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in labels
    )
    objects = pd.Series(dtype=object).array.dtype  # which pandas 3 would copy into its own strings
    arrays = [_without_views(one) for one in arrays]
    columns = [
        pd.Series(one, dtype=object if one.dtype == objects else None, copy=False) for one in arrays
    ]
    return RawTable(source, dict(zip(names, columns, strict=True)), range(len(frame)))


def _without_views(cells: Any) -> Any:
    """pandas can hold Arrow's string views, as Polars makes them, but can do little with them."""
    if isinstance(cells.dtype, pd.ArrowDtype) and "string_view" in cells.dtype.name:
        return pd.array(pa.array(cells).to_pylist(), TEXT)
    return cells


def _is_also_a_column(level: "pd.Index[Any]", frame: pd.DataFrame) -> bool:
    """A count of each date's rows may have the name of the dates."""
    copies = (column for name, column in frame.items() if name == level.name)
    return any(level.dtype.kind != "M" or column.dtype.kind not in "iuf" for column in copies)


def _may_be_time(item: tuple[object, Column]) -> bool:
    label, column = item
    return column.dtype.kind not in "iufb" or suggests(str(label), vocabulary.TIME)

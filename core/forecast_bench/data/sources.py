"""From a path, standard input or a frame to a table."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import pandas as pd
import pyarrow as pa

from forecast_bench.data import limits, vocabulary
from forecast_bench.data.options import ReadOptions
from forecast_bench.data.sheets import read_delimited, read_workbook
from forecast_bench.data.table import Column, Table, distinct_names
from forecast_bench.data.vocabulary import suggests
from forecast_bench.data.wording import listed, quoted
from forecast_bench.errors import InputError

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip archive, or the older .xls
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {  # by a file's first bytes
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda raw: pa.input_stream(raw, compression="zstd"),
}
# Rows of figures say too little about a language to choose among more code pages than one.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_BLOCK = 2**24
_ENOUGH_TO_JUDGE = 2**29


@dataclass(frozen=True)
class File:
    source: str  # how messages name it
    name: Path  # without the suffix of its compression
    content: bytes

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()


def load_file(path: str) -> File:
    source = "standard input" if path == "-" else path
    location = Path("data" if path == "-" else path).expanduser()
    try:
        if location.suffix.lower() == ".zip":
            return _only_member(location, source)
        size = location.stat().st_size if path != "-" and location.is_file() else 0
        _check_size(size, source)
        with nullcontext(sys.stdin.buffer) if path == "-" else location.open("rb") as file:
            content = file.read(size or limits.FILE_BYTES + 1)  # a pipe has no size
        _check_size(len(content), source)
        name = re.sub(r"(?i)\.(gz|bz2|xz|zst)$", "", location.name)
        return File(source, Path(name), _unpacked(content, source))
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {source}: {cause}; check the path and the file.") from error


def _only_member(location: Path, source: str) -> File:
    with zipfile.ZipFile(location) as archive:
        members = [
            one for one in archive.infolist() if not (one.is_dir() or "__MACOSX" in one.filename)
        ]
        if len(members) != 1:
            held = listed([one.filename for one in members]) or "nothing"
            raise InputError(f"{source} holds {held}; unpack it and name the files to read.")
        _check_size(members[0].file_size, source)
        try:
            return File(source, Path(members[0].filename), archive.read(members[0]))
        except RuntimeError as error:  # a password, or a rare kind of compression
            raise InputError(f"Cannot open {source}: {error}; unpack it first.") from error


def _unpacked(content: bytes, source: str) -> bytes:
    """Stop as soon as the part unpacked so far shows that the whole is far past the limit."""
    unpack = next((one for mark, one in _UNPACKERS.items() if content.startswith(mark)), None)
    if unpack is None:
        return content
    raw, held = io.BytesIO(content), io.BytesIO()
    with unpack(raw) as stream:
        while held.write(stream.read(_BLOCK)):
            _check_size(held.tell(), source)
            if held.tell() >= _ENOUGH_TO_JUDGE:
                _check_size(int(0.9 * held.tell() * len(content) / raw.tell()), source)
    return held.getvalue()


def _check_size(size: int, source: str) -> None:
    if size > limits.FILE_BYTES:
        raise InputError(
            f"{source} is larger than the limit of {limits.FILE_BYTES / 2**30:g} GiB once "
            "decompressed; split it by series, or pass a data frame in Python."
        )


def decode(file: File, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    """The file's text in UTF-8, and a note if its encoding is only a guess."""
    allowed = [encoding] if encoding else _ENCODINGS
    best = charset_normalizer.from_bytes(
        file.content, threshold=2, cp_isolation=allowed, preemptive_behaviour=False
    ).best()
    if best is None:
        raise InputError(
            f"{file.source} is not text in {quoted(encoding) if encoding else 'a known encoding'}; "
            "give its --encoding, or save it as CSV, Excel or Parquet."
        )
    if best.encoding in ("ascii", "utf_8"):  # no copy, which would cost a quarter of the reading
        return file.content.removeprefix(codecs.BOM_UTF8), ()
    guessed = best.encoding == "cp1252" and not encoding
    return best.output(), ("read as cp1252 (if names look wrong, give --encoding)",) * guessed


def file_table(file: File, options: ReadOptions) -> Table:
    if file.content.startswith(b"PAR1"):
        return _read_parquet(file)
    if file.content.startswith(_WORKBOOK_MARKS):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            _check_size(sum(one.file_size for one in archive.infolist()), file.source)
        return read_workbook(file.content, file.source, options.sheet)
    markup = re.match(rb"(?i)\W{0,9}<(\?xml|!doctype|html|table)", file.content)  # often named .xls
    if markup or file.suffix in (".json", ".jsonl", ".xml", ".html", ".pdf", ".parquet"):
        raise InputError(f"{file.source} is not CSV, Excel, Parquet or .tsf; save it as one.")
    text, notes = decode(file, options.encoding)
    table = read_delimited(text, file.source, options.separator)
    return replace(table, notes=(*notes, *table.notes))


def _read_parquet(file: File) -> Table:
    import pyarrow.parquet

    try:
        reader = pyarrow.parquet.ParquetFile(pa.BufferReader(file.content))
        facts = reader.metadata
        stored = sum(facts.row_group(n).total_byte_size for n in range(facts.num_row_groups))
        _check_size(max(stored, 8 * facts.num_rows * facts.num_columns), file.source)
        frame = reader.read().to_pandas(date_as_object=False, split_blocks=True)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.source} is damaged ({error}); write it again.") from error
    table = frame_table(frame, file.source)
    return replace(table, rows=range(1, len(table) + 1))


def frame_table(data: pd.DataFrame | Column, source: str = "The data frame") -> Table:
    """A frame's columns, not copied, after any levels of its index that say something."""
    frame = data.to_frame(data.name or "y") if isinstance(data, pd.Series) else data
    index = frame.index
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    if index.nlevels == 1 and index.name is None and index.dtype.kind in "iu":
        # Unless it holds years, this is only what filtering and sorting left of the row numbers.
        years = len(index) > 0 and index.min() >= 1000 and index.max() <= 2200
        levels = (
            [index.rename("year")] if years and not any(map(_may_be_time, frame.items())) else []
        )
    levels = [level for level in levels if level.name is None or level.name not in frame.columns]
    labels = [*(level.name or "index" for level in levels), *frame.columns]
    arrays = [*(level.array for level in levels), *(column.array for _, column in frame.items())]
    names = distinct_names(
        " ".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in labels
    )
    columns = [pd.Series(array, dtype=_dtype(array), copy=False) for array in arrays]
    return Table(source, dict(zip(names, columns, strict=True)), range(len(frame)))


def _may_be_time(item: tuple[object, Column]) -> bool:
    label, column = item
    return column.dtype.kind not in "iufb" or suggests(str(label), vocabulary.TIME)


def _dtype(array: Any) -> Any:
    """Objects stay objects: pandas 3 would copy them all into its own strings."""
    return object if array.dtype == pd.Series(dtype=object).array.dtype else None

"""Output files: checked before the work starts, and replaced only by a complete new one."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from forecast_bench.errors import InputError
from forecast_bench.reading.paths import AnyPath

if TYPE_CHECKING:
    import pandas as pd

TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".parquet", ".xlsx")
CHART_SUFFIXES = (".png", ".svg", ".html", ".pdf")
SHEET_ROWS = 1_048_576


@dataclass(frozen=True)
class Output:
    """What one flag writes."""

    paths: Sequence[AnyPath | None]  # None if the flag was not given
    suffixes: Collection[str]  # empty for any
    write: Callable[[Any, Any], object]  # from the command's result and one path

    @property
    def wanted(self) -> list[AnyPath]:
        return [path for path in dict.fromkeys(self.paths) if path is not None]


def check_outputs(outputs: Iterable[Output], inputs: Sequence[AnyPath] = ()) -> None:
    taken = set()
    for output in outputs:
        for path in output.wanted:
            check_output(path, output.suffixes, inputs)
            if real_path(path) in taken:
                raise InputError(f"Two outputs are both named {path}; rename one.")
            taken.add(real_path(path))


def check_output(path: AnyPath, suffixes: Collection[str], inputs: Iterable[AnyPath] = ()) -> None:
    """Refuse an output that could not be written, or that would destroy an input."""
    target = Path(path).expanduser()
    if suffixes and target.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: end its name with one of {', '.join(suffixes)}.")
    with _explained(path):
        if target.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder, so give a file's name.")
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: make the folder {target.parent} first.")
        if target.exists() and any(Path(one).exists() and target.samefile(one) for one in inputs):
            raise InputError(f"Cannot write {path}: it is also the input, so choose another name.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only, so choose another place.")
        if not _is_stream(target):
            with _beside(path) as trial:
                trial.write_bytes(b"\n")


def check_rows(path: AnyPath, rows: int) -> None:
    """Refuse a table that its format cannot hold."""
    if Path(path).suffix.lower() == ".xlsx" and rows >= SHEET_ROWS:
        raise InputError(
            f"Cannot write {path}: a sheet holds {SHEET_ROWS:,} rows, so use .csv or .parquet."
        )


def real_path(path: AnyPath) -> Path:
    return Path(os.path.realpath(Path(path).expanduser()))


@contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """A temporary path, with the same name, that becomes `path` if the block ends well."""
    target = real_path(path)
    with _explained(path):
        if _is_stream(target):
            yield Path(path).expanduser()
            return
        with _beside(path) as partial:
            yield partial
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)


def write_text(text: str, path: AnyPath) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_table(frames: pd.DataFrame | Iterable[pd.DataFrame], path: AnyPath) -> None:
    """Write frames of the same columns as one table, in the format that the suffix names."""
    import pandas as pd

    from forecast_bench.report import table_writers

    def fitting() -> Iterator[pd.DataFrame]:
        rows = 0
        for frame in [frames] if isinstance(frames, pd.DataFrame) else frames:
            check_rows(path, rows := rows + len(frame))
            yield frame

    check_output(path, TABLE_SUFFIXES)
    with replacing(path) as partial:
        table_writers.write(fitting(), partial)


def _is_stream(target: Path) -> bool:
    """A named pipe or a device is written to, and must never be replaced by a file."""
    return target.exists() and not target.is_file()


@contextmanager
def _beside(path: AnyPath) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=real_path(path).parent) as folder:
        yield Path(folder, Path(path).name)


@contextmanager
def _explained(path: AnyPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"Cannot write {path}: {cause}.") from error

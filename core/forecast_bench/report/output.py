"""Output files: checked before the work starts, and replaced only by a complete new one."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from forecast_bench.errors import InputError
from forecast_bench.reading.paths import AnyPath

if TYPE_CHECKING:
    import pandas as pd

TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".parquet", ".xlsx")


def check_output(path: AnyPath, suffixes: Collection[str], inputs: Iterable[AnyPath] = ()) -> None:
    """Refuse an output that could not be written, or that would destroy an input."""
    target = Path(path).expanduser()
    if target.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: end its name with one of {', '.join(suffixes)}.")
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder, so give a file's name.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: make the folder {target.parent} first.")
    if target.exists() and any(Path(one).exists() and target.samefile(one) for one in inputs):
        raise InputError(f"Cannot write {path}: it is also the input, so choose another name.")
    locked = target.exists() and not os.access(target, os.W_OK)
    if locked or not os.access(target.resolve().parent, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only, so choose another place.")


@contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """A temporary path, with the same name, that becomes `path` if the block ends well."""
    target = Path(path).expanduser().resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as folder:
            draft = Path(folder, Path(path).name)
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_table(frames: pd.DataFrame | Iterable[pd.DataFrame], path: AnyPath) -> None:
    """Write frames of the same columns as one table, in the format that the suffix names."""
    import pandas as pd

    from forecast_bench.report import table_writers

    check_output(path, TABLE_SUFFIXES)
    with replacing(path) as draft:
        parts = [frames] if isinstance(frames, pd.DataFrame) else frames
        table_writers.write(parts, draft)

"""The paths that users give. Light enough for `--help` to import."""

import glob
import os
from collections.abc import Iterable
from typing import TypeAlias

AnyPath: TypeAlias = str | os.PathLike[str]


def expanded(paths: Iterable[AnyPath]) -> list[str]:
    """Each file once. A pattern or a `~` that no shell has seen is expanded."""
    found = []
    for path in map(os.path.expanduser, paths):
        matches = [] if os.path.exists(path) else sorted(glob.glob(path))  # noqa: PTH110, PTH207
        found += matches or [path]
    return list(dict.fromkeys(found))


def labelled_path(text: str) -> tuple[str | None, str]:
    """The two parts of `NAME=FILE`, unless a file has that very name."""
    label, _, path = text.partition("=")
    is_named = label and path and os.sep not in label and not glob.glob(text)  # noqa: PTH207
    return (label, path) if is_named else (None, text)

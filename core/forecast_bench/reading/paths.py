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

"""What a result was made from: names such as "file data.csv", each with its state at the time."""

from __future__ import annotations

import hashlib
import os
import re
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from forecast_bench.store.keys import key_of

Stamp = tuple[int, int, int] | None  # a file's size and times of change; None if there is none

ABSENT = "absent"
LARGEST_HASHED = 2**20  # bytes; a larger file is known by its stamp, which keeps a rerun quick


def unchanged(dependencies: Mapping[str, str]) -> bool:
    return all(state(name) == recorded for name, recorded in dependencies.items())


def state(name: str) -> str:
    """On this machine, now. Nothing is imported."""
    kind, _, subject = name.partition(" ")
    try:
        match kind:
            case "file":
                return content(subject)
            case "folder":
                return key_of(visible(subject))
            case "package":  # one of its files, wherever the package is installed
                return content(str(_home(re.split(r"[/.]", subject)[0]).parent / subject))
            case "module":  # another of that name may now come first on the path
                return str(getattr(PathFinder.find_spec(subject), "origin", ABSENT))
            case "library":
                return _version(subject, installations())
    except (OSError, ValueError, ImportError):
        pass
    return ABSENT


def package_key(package: str) -> str:
    """Covers all the source of a top-level package or module."""
    home = _home(package)
    files = sorted(home.rglob("*.py")) if home.is_dir() else [home]
    return key_of(*(content(str(file)) for file in files))


def stamp(path: str) -> Stamp:
    with suppress(OSError, ValueError):
        if stat.S_ISREG((found := os.stat(path)).st_mode):  # noqa: PTH116
            return found.st_size, found.st_mtime_ns, found.st_ctime_ns
    return None


def content(path: str) -> str:
    if (now := stamp(path)) is None:
        return ABSENT
    return key_of(now) if now[0] > LARGEST_HASHED else _hash(path, now)


def visible(folder: str) -> list[str]:
    """The names in a folder, less those that tools leave there."""
    with suppress(OSError):
        names = os.listdir(folder)  # noqa: PTH208
        return sorted(name for name in names if name[0] != "." and name != "__pycache__")
    return []


def installations() -> tuple[tuple[str, int], ...]:
    """The folders that libraries are installed in, with a time that any install changes."""
    found = []
    for folder in sys.path:
        with suppress(OSError):
            if str(folder).endswith(("site-packages", "dist-packages")):
                found.append((str(folder), os.stat(folder).st_mtime_ns))  # noqa: PTH116
    return tuple(found)


@lru_cache(maxsize=2**14)
def _hash(path: str, _: Stamp) -> str:
    text = Path(path).read_bytes()
    if path.endswith(".py"):  # as git checks it out on any system
        text = text.replace(b"\r\n", b"\n")
    return hashlib.sha256(text).hexdigest()[:32]


def _home(package: str) -> Path:
    if (spec := find_spec(package)) is None:
        raise ModuleNotFoundError(package)
    return Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))


def _version(library: str, installed: tuple[tuple[str, int], ...]) -> str:
    return _versions(installed).get(library) or metadata.version(library)


@lru_cache(maxsize=1)
def _versions(installed: tuple[tuple[str, int], ...]) -> dict[str, str]:
    """From the names of folders, as reading each library's metadata would slow every rerun."""
    names = (name for folder, _ in reversed(installed) for name in visible(folder))
    found = (re.fullmatch(r"(.+?)-(.+)\.dist-info", name) for name in names)
    return {one[1].lower(): one[2] for one in found if one}


@lru_cache(maxsize=2**10)
def libraries_of(module: str, installed: tuple[tuple[str, int], ...]) -> list[str]:
    """The installed libraries that hold a top-level module, as scikit_learn holds sklearn."""
    if module.lower() in _versions(installed):
        return [module.lower()]
    return [library for library, tops in _contents(installed).items() if module in tops]


@lru_cache(maxsize=1)
def _contents(installed: tuple[tuple[str, int], ...]) -> dict[str, set[str]]:
    """`metadata.packages_distributions` takes seconds where a network framework is installed."""
    lists = (path for folder, _ in installed for path in Path(folder).glob("*.dist-info/RECORD"))
    return {
        path.parent.name.partition("-")[0].lower(): set(
            re.findall(r"\n(\w+)", "\n" + path.read_text(encoding="utf-8", errors="replace"))
        )
        for path in lists
    }

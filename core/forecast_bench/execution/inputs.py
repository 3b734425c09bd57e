"""All that a process has read so far. Any of it may linger in memory and shape a later result."""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from forecast_bench.execution.tracing import Trace, is_ignored
from forecast_bench.registry import DISTRIBUTION, installed_plugins
from forecast_bench.store.dependencies import (
    ABSENT,
    Stamp,
    installations,
    libraries_of,
    stamp,
    state,
    visible,
)

MOST_FILES = 10_000  # each is looked at before every rerun
CHANGED_IN_USE: Stamp = (-1, 0, 0)
_CODE = (".py", ".so", ".pyd")
_INSTALLED = re.compile(r".*[/\\](?:site|dist)-packages(?:[/\\]([\w-]*)|$)")
_QUOTED = re.compile(r"""["']([^"'\n]+)(?=["'])""")


class OpenedFiles:
    def __init__(self) -> None:
        self.files: dict[str, Stamp] = {}
        self.missed: set[str] = set()
        self._folders: dict[str, list[str]] = {}
        self._modules: dict[str, str] = {}  # where `sys.path` leads, for the user's own
        self._libraries: set[str] = set()  # by top-level module
        self._written: set[str] = set()
        self._homes: dict[str, bool] = {}  # the folders of plugins; whether each is built in
        self._dependencies: dict[str, str] | None = None

    def add(self, trace: Trace, texts: Iterable[str] = (), since: int | None = None) -> None:
        """`texts` may name files that a C library opens unseen, some time after `since`."""
        before = self._extent()
        self.missed |= trace.missed
        tops = (f"module {name}" for name in trace.missed if "." not in name)
        self._modules |= {name: ABSENT for name in tops if state(name) == ABSENT}
        self._written |= trace.written
        named = {*texts, *self._add_read(trace)} if trace.read or trace.modules else set(texts)
        for folder in trace.listed:
            if is_own(folder) and not self._homes.get(self._home(folder)):
                self._add_folder(folder, since)
        paths = (os.path.expanduser(text) for text in named if "\0" not in text)  # noqa: PTH111
        for path in filter(os.path.exists, paths):
            self._add_named(path, since)
        if self._written:
            self._forget_outputs()
        if before != self._extent():
            self._dependencies = None

    def _extent(self) -> object:
        return dict(self.files), len(self._folders), len(self._libraries), len(self._modules)

    def _add_read(self, trace: Trace) -> list[str]:
        """Returns the strings in the new modules, but for libraries' and our own."""
        plugins, texts = plugin_packages(), list[str]()
        for name, file in trace.modules.items():
            if name in plugins:
                self._homes[file.removesuffix("__init__.py")] = plugins[name]
            elif is_own(file) and state(f"module {name}") == file:
                self._modules[f"module {name}"] = file
        for path, found in trace.read.items():
            if (installed := _INSTALLED.match(path)) and installed[1] not in plugins:
                self._libraries.update([installed[1]] if path.endswith(_CODE) else [])
            elif path in self.files:
                self.files[path] = found if found == self.files[path] else CHANGED_IN_USE
            else:
                self.files[path] = found
                if path.endswith(".py") and not self._homes.get(self._home(path)):
                    texts += _quoted(path)
        return texts

    def _add_named(self, path: str, since: int | None) -> None:
        if is_ignored(path + os.sep):
            return
        if stamp(path):
            self._add_file(path, since)
        elif not Path.cwd().is_relative_to(Path(path).resolve()):  # "." and "/" are just signs
            for folder in _within(path):
                if not self._add_folder(folder, since):
                    return

    def _add_folder(self, folder: str, since: int | None) -> bool:
        """False if there is too much to follow. No result of this process is reused then."""
        if folder in self._folders:
            return True
        if len(self.files) + len(self._folders) + len(names := visible(folder)) > MOST_FILES:
            self.files[folder] = CHANGED_IN_USE
            return False
        self._folders[folder] = names
        for name in names:
            self._add_file(str(Path(folder, name)), since)
        return True

    def _add_file(self, path: str, since: int | None) -> None:
        if path not in self.files and (found := stamp(path)):
            self.files[path] = CHANGED_IN_USE if since and found[2] > since else found

    def _forget_outputs(self) -> None:
        """A log, a cache or a scratch file of the model's own is no input."""
        holders = {os.path.dirname(path) for path in self._written}  # noqa: PTH120
        for kept, outputs in ((self.files, self._written), (self._folders, holders)):
            for path in [path for path in kept if os.path.abspath(path) in outputs]:  # noqa: PTH100
                del kept[path]

    def _home(self, path: str) -> str:
        whole = os.path.abspath(path) + os.sep  # noqa: PTH100
        return next((home for home in self._homes if whole.startswith(home)), "")

    def own_sources(self) -> list[str]:
        own = (path for path, found in self.files.items() if found and not self._home(path))
        return [os.path.abspath(path) for path in own if path.endswith(".py")]  # noqa: PTH100

    def are_unchanged(self) -> bool:
        """By stamps, not contents, which is quick enough to ask before every run."""
        return (
            all(stamp(path) == found for path, found in self.files.items())
            and all(visible(folder) == names for folder, names in self._folders.items())
            and all(state(name) == file for name, file in self._modules.items())
        )

    def dependencies(self) -> dict[str, str]:
        if self._dependencies is None:
            installed = installations()
            libraries = (name for top in self._libraries for name in libraries_of(top, installed))
            found = {f"library {name}": state(f"library {name}") for name in libraries}
            found |= self._modules
            for folder, held in self._folders.items():
                found |= _described(f"folder {folder}", visible(folder) == held)
            for path, seen in self.files.items():
                found |= _described(self._name(path), stamp(path) == seen)
            self._dependencies = found
        return self._dependencies

    def _name(self, path: str) -> str:
        if home := self._home(path):
            inside = os.path.relpath(path, Path(home).parent)
            return "package " + inside.replace(os.sep, "/")
        return f"file {path}"


def plugin_packages() -> dict[str, bool]:
    """Whether each is built in. They are followed by file: one version may be installed twice."""
    found = {one.point.module.partition(".")[0]: one.package for one in installed_plugins()}
    built_in = {name: package == DISTRIBUTION for name, package in found.items()}
    return built_in | {__name__.partition(".")[0]: True}


def is_own(path: str) -> bool:
    """Whether it is no part of Python or of an installed library."""
    return not (_INSTALLED.match(path) or is_ignored(path))


def texts_in(value: object) -> Iterator[str]:
    """The strings and paths among parameters."""
    if isinstance(value, str | Path):
        yield str(value)
    elif isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from texts_in(part)


def _described(name: str, is_as_read: bool) -> dict[str, str]:
    """What has changed since it was read gets a state that nothing will match."""
    return {name: state(name) if is_as_read else uuid.uuid4().hex}


def _quoted(source: str) -> Iterator[str]:
    """The strings in a module, as paths from the working folder and from its own."""
    with suppress(OSError):
        text = Path(source).read_text(encoding="utf-8", errors="replace")
        for found in _QUOTED.findall(text.partition("\nif __name__ ==")[0]):
            if any(map(str.isalnum, found)):
                yield from (found, str(Path(source).parent / found))


def _within(folder: str) -> Iterator[str]:
    yield folder
    for name in visible(folder):
        if (inner := Path(folder, name)).is_dir() and not inner.is_symlink():
            yield from _within(str(inner))

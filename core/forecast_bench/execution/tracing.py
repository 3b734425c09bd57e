"""Notes what a process imports, opens and lists."""

from __future__ import annotations

import os
import sys
import sysconfig
import threading
import time
from dataclasses import dataclass, field
from importlib.machinery import SourceFileLoader
from types import FrameType, ModuleType
from typing import Any

from forecast_bench.store.dependencies import Stamp, stamp

RECENT_SECONDS = 60
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
_EVENTS = {"open", "os.listdir", "os.scandir", "os.mkdir", "os.rename", "sqlite3.connect"}
# These look through the whole of `sys.path`, whatever the model does.
_SEARCHERS = ("importlib", "_frozen_importlib", "pkgutil", "pkg_resources")
_IMPORTERS = ("<frozen", sysconfig.get_path("stdlib"))
_SYSTEM = ("/proc/", "/sys/", "/etc/", "/usr/share/", "/usr/lib/", sysconfig.get_path("stdlib"))
# Python's and numba's caches, their locks, and the standard library's place on `sys.path`.
_COMPILED = (".pyc", ".nbi", ".nbc", ".lock", "python{}{}.zip".format(*sys.version_info))


@dataclass
class Trace:
    read: dict[str, Stamp] = field(default_factory=dict)  # as each was when it was opened
    listed: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)  # absolute
    modules: dict[str, str] = field(default_factory=dict)  # the files of top-level ones, by name
    missed: set[str] = field(default_factory=set)  # modules that the user's code found nowhere


class Tracer:
    def __init__(self, threads: set[int] | None = None) -> None:
        self.trace = Trace()
        self.threads = threads  # to heed only these
        self.folder = ""  # from which paths may stay relative
        self._specs: dict[str, object] = {}

    def follow_worker(self) -> None:
        """For good: nothing can remove an audit hook."""
        self.folder = os.getcwd()  # noqa: PTH109
        sys.addaudithook(self.hear)
        sys.meta_path.append(self)
        path_stats = SourceFileLoader.path_stats

        def stats(loader: SourceFileLoader, path: str) -> Any:
            self._read(path)
            # Bytecode is checked by size and whole seconds, so a quick edit would go unseen.
            if time.time() - (found := path_stats(loader, path))["mtime"] < RECENT_SECONDS:
                raise OSError("compile it from its source")
            return found

        SourceFileLoader.path_stats = stats  # type: ignore[method-assign,assignment]

    def take(self) -> Trace:
        """What is new since the last call."""
        for name, module in sys.modules.copy().items():
            if self._specs.get(name, self) is not (spec := _held(module).get("__spec__")):
                self._specs[name] = spec
                if name not in ("__main__", "__mp_main__") and (file := file_of(module)):
                    self._read(file)
                    self.trace.modules.update({} if "." in name else {name: file})
        trace, self.trace = self.trace, Trace()
        return trace

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        """Python asks this finder last."""
        frame: FrameType | None = sys._getframe(1)
        while frame and (file := frame.f_code.co_filename).startswith(_IMPORTERS):
            if "-packages" in file:
                return
            frame = frame.f_back
        if frame and "-packages" not in file:  # libraries try dozens that they can do without
            self.trace.missed.add(name)
            if file.endswith(".py") and "." not in name:
                self._read(os.path.join(os.path.dirname(file), f"{name}.py"))  # noqa: PTH118, PTH120

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or not (
            self.threads is None or threading.get_ident() in self.threads
        ):
            return
        named = arguments[event == "os.rename"]
        try:
            path = os.fsdecode("." if named is None else named)
            if not os.path.isabs(path) and os.getcwd() != self.folder:  # noqa: PTH117, PTH109
                path = os.path.abspath(path)  # noqa: PTH100
        except (TypeError, OSError):  # a descriptor, or a working folder that is gone
            return
        if event in ("os.listdir", "os.scandir"):
            caller = str(sys._getframe(1).f_globals.get("__name__"))
            if not (caller.startswith(_SEARCHERS) or is_ignored(path + os.sep)):
                self.trace.listed.add(path)
        elif event == "sqlite3.connect" or (event == "open" and not arguments[2] & _WRITING):
            self._read(path)
        elif "__pycache__" not in path:
            self.trace.written.add(os.path.abspath(path))  # noqa: PTH100

    def _read(self, path: str) -> None:
        if path not in self.trace.read and not is_ignored(path):
            self.trace.read[path] = stamp(path)


def file_of(module: object) -> str:
    return file if isinstance(file := _held(module).get("__file__"), str) else ""


def _held(module: object) -> dict[str, Any]:
    """Without `getattr`, which would make a lazy module load."""
    is_module = issubclass(type(module), ModuleType)
    return object.__getattribute__(module, "__dict__") if is_module else {}


def is_ignored(path: str) -> bool:
    return path.endswith(_COMPILED) or (path.startswith(_SYSTEM) and "-packages" not in path)

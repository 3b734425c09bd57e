"""The dependencies of what runs in the main process: ensembles, calibrators and metrics."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from forecast_bench.execution.inputs import OpenedFiles, is_own, plugin_packages, texts_in
from forecast_bench.execution.shipping.contents import key_of_records
from forecast_bench.execution.tracing import Trace, Tracer
from forecast_bench.records import Record
from forecast_bench.store.dependencies import package_key
from forecast_bench.store.keys import key_of
from forecast_bench.store.store import Store

_watched: set[int] = set()  # threads
_tracer, _lock = Tracer(_watched), threading.Lock()
_so_far = Trace()  # a module that was imported before the run may be used in it
_built_in: list[dict[str, str]] = []  # those of the built-in code, until more is imported


@contextmanager
def watching(records: Sequence[Record], store: Store) -> Iterator[None]:
    """Notes the files that this thread opens, if the records are anyone else's."""
    if store.is_lasting and not _are_built_in(records):
        _listen()
        _tracer.folder = os.getcwd()  # noqa: PTH109
        _watched.add(threading.get_ident())
    try:
        yield
    finally:
        _watched.discard(threading.get_ident())


@cache
def _listen() -> None:
    sys.addaudithook(_tracer.hear)


def dependencies(
    records: Sequence[Record], store: Store, parameters: object = ()
) -> dict[str, str]:
    """Built-in code depends on no module or file of the user's; any other may depend on all."""
    if not store.is_lasting:
        return {}
    with _lock:
        _catch_up(str(store.folder))
        inputs = OpenedFiles()
        if not _are_built_in(records):
            held = [getattr(record.implementation, "texts", ()) for record in records]
            inputs.add(_so_far, texts_in([parameters, held, [one.parameters for one in records]]))
            return inputs.dependencies()
        if not _built_in:
            packages = plugin_packages()
            tops = {top: file for top, file in _so_far.modules.items() if packages.get(top)}
            homes = tuple(file.removesuffix("__init__.py") for file in tops.values())
            read = _so_far.read.items()
            ours = {path: was for path, was in read if path.startswith(homes) or not is_own(path)}
            inputs.add(Trace(ours, modules=tops))
            _built_in.append(inputs.dependencies())
        return _built_in[0]


def code_key(records: Sequence[Record], store: Store) -> str:
    """For figures that are quick to make again: it covers all of the built-in code."""
    if not store.is_lasting:
        return ""
    built_in = [package_key(name) for name, ours in sorted(plugin_packages().items()) if ours]
    others = {} if _are_built_in(records) else dependencies(records, store)
    known = tuple(f"package {name}/" for name, ours in plugin_packages().items() if ours)
    own = sorted(one for one in others.items() if not one[0].startswith(("library ", *known)))
    return key_of(built_in, key_of_records(*records), own)


def _catch_up(store_folder: str) -> None:
    for kind, new in vars(_tracer.take()).items():
        for name in [name for name in new if name.startswith(store_folder)]:
            new.pop(name) if isinstance(new, dict) else new.remove(name)
        if new:
            getattr(_so_far, kind).update(new)
            _built_in.clear()


def _are_built_in(records: Sequence[Record]) -> bool:
    packages = plugin_packages()
    codes = (one.implementation for one in records if one.implementation is not None)
    return all(isinstance(code, str) and packages.get(code.partition(".")[0]) for code in codes)

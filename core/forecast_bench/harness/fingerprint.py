"""A hash of the code behind a record, so that editing it makes its stored results stale."""

from __future__ import annotations

import ast
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

import cloudpickle

from forecast_bench.harness.keys import key_of
from forecast_bench.records import Record

CORE = Path(__file__).parents[1]
INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def fingerprint(record: Record) -> str:
    """Covers the record's module, the modules of its own that it imports, and what it requires."""
    code = record.implementation
    if isinstance(code, str):
        source = key_of(code, _sources(code.partition(":")[0]))
    else:
        source = key_of(cloudpickle.dumps(code))
    return key_of(source, [_version(module) for module in record.requires])


@cache
def core_fingerprint(*files: str) -> str:
    """Covers those of the core's own files that shape a result."""
    return key_of(*((CORE / file).read_text(encoding="utf-8") for file in files))


def _sources(module: str) -> list[tuple[str, str]]:
    """Found by reading imports, never by running them: the module may load a network framework."""
    package = module.partition(".")[0]
    found: dict[str, str] = {}
    waiting, seen = [module], set()
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        spec = _locate(name, package)
        if spec and spec.origin and spec.origin.endswith(".py"):
            source = Path(spec.origin).read_bytes().replace(b"\r\n", b"\n")
            found[name] = key_of(source)
            waiting += _imports(source, spec.parent or "")
    return sorted(found.items())


def _locate(name: str, package: str) -> ModuleSpec | None:
    """Where a module lies, if it belongs to `package` or is the user's own."""
    top, *inner = name.split(".")
    if top in sys.stdlib_module_names or top in (CORE.name, "__main__"):
        return None
    spec = find_spec(top)
    if spec is None or (top != package and (spec.origin or "").startswith(INSTALLED)):
        return None
    for part in inner:
        if spec is None or not spec.submodule_search_locations:
            return None
        spec = PathFinder.find_spec(f"{spec.name}.{part}", list(spec.submodule_search_locations))
    return spec


@cache
def _imports(source: bytes, parent: str) -> tuple[str, ...]:
    try:
        return tuple(name for node in ast.walk(ast.parse(source)) for name in _named(node, parent))
    except (SyntaxError, ImportError):
        return ()  # the worker's import will tell the user


def _named(node: ast.AST, parent: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield (base := resolve_name("." * node.level + (node.module or ""), parent))
        yield from (f"{base}.{alias.name}" for alias in node.names)


@cache
def _version(module: str) -> str:
    try:
        return metadata.version(module)
    except metadata.PackageNotFoundError:
        return ""

"""Finds the source of a module and of those that it imports, without running any of them."""

from __future__ import annotations

import ast
import sys
import sysconfig
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

CORE = Path(__file__).parents[2]
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_INSTALL_FOLDERS = {"site-packages", "dist-packages"}


@dataclass(frozen=True)
class Source:
    path: str | None  # None for a package that is only a folder
    text: bytes
    folders: tuple[str, ...] | None  # where a package's modules lie; None for a plain module

    @classmethod
    def of(cls, spec: ModuleSpec) -> Source | None:
        """None for a compiled module."""
        inside = spec.submodule_search_locations
        folders = None if inside is None else tuple(inside)
        if spec.origin is None:
            return None if folders is None else cls(None, b"", folders)
        return cls(spec.origin, read_source(spec.origin), folders) if _is_text(spec) else None


def read_source(path: str) -> bytes:
    return Path(path).read_bytes().replace(b"\r\n", b"\n")


def package_sources(module: str) -> dict[str, Source]:
    """The module, with what it imports of its own package and of the user's own code."""
    found = _closure([module], module.partition(".")[0], with_parents=False)
    return {name: source for name, source in found.items() if source.path}


def own_sources(modules: Iterable[str]) -> dict[str, Source]:
    """Those of the modules that are the user's own, and all of the user's that they need."""
    return _closure(modules, None, with_parents=True)


def imported_by(sources: Mapping[str, Source]) -> set[str]:
    """The absolute imports of the sources."""
    return {name for source in sources.values() for name in _imports(source.text, "")}


def changed_constants(sources: Mapping[str, Source]) -> Iterator[tuple[str, object]]:
    """Each "module.NAME" that holds another value here than its file gives it, with the file's."""
    for module in filter(sys.modules.__contains__, sources):
        for name, written in _constants(_parsed(sources[module].text)):
            held = getattr(sys.modules[module], name, written)
            if type(held) is not type(written) or held != written:
                yield f"{module}.{name}", written


def _constants(tree: ast.Module) -> Iterator[tuple[str, object]]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    stores = Counter(node.id for node in names if isinstance(node.ctx, ast.Store))
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant(value)) | ast.AnnAssign(
                ast.Name(name), _, ast.Constant(value)
            ) if stores[name] == 1:
                yield name, value


def _is_installed(spec: ModuleSpec) -> bool:
    place = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
    return place.startswith(_STANDARD_LIBRARY) or not _INSTALL_FOLDERS.isdisjoint(Path(place).parts)


def _closure(modules: Iterable[str], package: str | None, with_parents: bool) -> dict[str, Source]:
    found: dict[str, Source] = {}
    waiting, seen = list(modules), {""}
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        if (spec := _locate(name, package)) and (source := Source.of(spec)):
            found[name] = source
            waiting += _imports(source.text, spec.parent or "")
            waiting += [name.rpartition(".")[0]] * with_parents
    return found


def _locate(name: str, package: str | None) -> ModuleSpec | None:
    """Where a module lies, if it belongs to `package` or is the user's own."""
    top = name.partition(".")[0]
    if top in sys.stdlib_module_names or top in (CORE.name, "__main__"):
        return None
    spec = _spec(top)
    return None if spec is None or (top != package and _is_installed(spec)) else _spec(name)


def _spec(name: str) -> ModuleSpec | None:
    if name in sys.modules:
        return getattr(sys.modules[name], "__spec__", None)
    if not (parent := name.rpartition(".")[0]):
        return find_spec(name)
    # find_spec would import the parent, which may load a network framework.
    outer = _spec(parent)
    if not (outer and (folders := list(outer.submodule_search_locations or ()))):
        return None
    try:
        return PathFinder.find_spec(name, folders)
    except KeyError:  # a folder with no __init__.py asks for its parent, which is not imported
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(Path(f, name.rpartition(".")[2])) for f in folders]
        return spec


def _is_text(spec: ModuleSpec) -> bool:
    return bool(spec.origin and spec.origin.endswith(".py") and Path(spec.origin).is_file())


@cache
def _imports(source: bytes, parent: str) -> tuple[str, ...]:
    return tuple(name for node in ast.walk(_parsed(source)) for name in _named(node, parent))


def _parsed(source: bytes) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError:
        return ast.parse("")  # the worker's import will tell the user


def _named(node: ast.AST, parent: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        try:
            yield (base := resolve_name("." * node.level + (node.module or ""), parent))
        except ImportError:
            return  # a relative import outside a package
        yield from (f"{base}.{alias.name}" for alias in node.names)

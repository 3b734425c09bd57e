"""A hash of the code behind a record, so that editing it makes its stored results stale."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import metadata

from forecast_bench.execution.shipping.contents import Contents
from forecast_bench.execution.shipping.serialized import SerializedModel
from forecast_bench.execution.shipping.sources import CORE, Source, own_sources, package_sources
from forecast_bench.records import Record
from forecast_bench.store.keys import key_of

FITTING_CODE = (
    *("adapter.py", "metric.py", "model.py", "naive.py", "panel.py"),
    *(f"pipeline/{name}.py" for name in ("prepare", "fit", "predict", "tuning", "validation")),
)


def key_of_record(record: Record | None) -> str:
    return key_of(fingerprint(record), sorted(record.parameters.items())) if record else ""


def fingerprint(record: Record) -> str:
    """Covers the record's module, the modules of its own that it imports, and what it requires."""
    code = record.implementation
    if isinstance(code, str):
        source = key_of(code, hashes_of(package_sources(code.partition(":")[0])))
    elif isinstance(code, SerializedModel):
        source = code.fingerprint
    else:
        # An installed plugin may be edited and installed again under the same version.
        home = package_sources(getattr(code, "__module__", None) or "builtins")
        source = key_of(object_fingerprint(code)[0], hashes_of(home))
    versions = [version for one in record.requires for _, version in library_versions([one])]
    return key_of(source, versions)


def object_fingerprint(code: object) -> tuple[str, dict[str, Source]]:
    """The hash of a class, function or instance, and the user's own modules that it needs."""
    contents = Contents(code)
    sources = own_sources(contents.modules)
    versions = library_versions(contents.modules - sources.keys())
    return key_of(contents.key, hashes_of(sources), versions), sources


def hashes_of(sources: Mapping[str, Source]) -> list[tuple[str, str]]:
    return sorted((name, key_of(source.text)) for name, source in sources.items())


def library_versions(modules: Iterable[str]) -> list[tuple[str, str]]:
    """The versions of the installed libraries that the modules belong to."""
    tops = {name.partition(".")[0] for name in modules} - {CORE.name, *sys.stdlib_module_names}
    named = {top: [top] if _version(top) else _distributions().get(top, []) for top in tops}
    return sorted((name, _version(name)) for names in named.values() for name in names)


_distributions = cache(metadata.packages_distributions)


@cache
def core_fingerprint(*files: str) -> str:
    """Covers those of the core's own files that shape a result."""
    return key_of(*((CORE / file).read_text(encoding="utf-8") for file in files))


@cache
def _version(module: str) -> str:
    try:
        return metadata.version(module)
    except metadata.PackageNotFoundError:
        return ""

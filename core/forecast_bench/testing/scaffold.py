"""A new plugin package, from the files in `template`."""

import keyword
import re
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from string import Template

from forecast_bench.errors import InputError
from forecast_bench.records import API_VERSION
from forecast_bench.registry import Registry

TEMPLATE = Path(__file__).with_name("template")
LONGEST_NAME = 64
# What is at once a model's name, a distribution's and, with "_" for "-", a module's.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*")


def write_plugin(name: str) -> Path:
    """Make the folder `name` in the current one. Nothing is ever overwritten."""
    package = name.lower().replace("-", "_")
    if not _NAME.fullmatch(name) or len(name) > LONGEST_NAME:
        raise InputError(
            f"'{name}' cannot name a plugin; start with a letter and use up to {LONGEST_NAME} "
            "letters, digits and single '-' or '_', as in my-model."
        )
    folder = Path(name)
    if folder.exists() or folder.is_symlink():
        raise InputError(f"'{name}' already exists here; choose another name or folder.")
    if holder := _holder(name, package):
        raise InputError(f"'{name}' is already the name of {holder}; choose another.")
    words = {"name": name, "package": package, "api": API_VERSION}
    try:
        folder.mkdir()
        for source in sorted(TEMPLATE.rglob("*.template")):
            parts = source.relative_to(TEMPLATE).with_suffix("").parts
            target = folder.joinpath(*(package if part == "package" else part for part in parts))
            target.parent.mkdir(parents=True, exist_ok=True)
            text = Template(source.read_text(encoding="utf-8")).substitute(words)
            target.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write '{name}' here: {error.strerror}.") from None
    return folder


def _holder(name: str, package: str) -> str | None:
    """What installing the plugin would clash with, hide or replace."""
    if package in (model.lower().replace("-", "_") for model in Registry().models):
        return "a model"
    if keyword.iskeyword(package):
        return "a Python keyword"
    if package in (*sys.stdlib_module_names, "tests") or find_spec(package):
        return "a Python module"
    return "an installed package" if any(metadata.distributions(name=name)) else None

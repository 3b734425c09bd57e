"""Turns a `datasets.yaml` into records, without touching the data that it names."""

from __future__ import annotations

import difflib
import re
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from pydantic import ValidationError

from forecast_bench.catalogue.entry import READING_FIELDS, Address, Choices, Entry
from forecast_bench.errors import InputError
from forecast_bench.records import NAME, DatasetRecord, Download

if TYPE_CHECKING:
    from forecast_bench.dataset import Dataset

_SafeLoader: Any = type("Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
# YAML would read the id 012 as the octal number 10.
_SafeLoader.add_constructor(
    "tag:yaml.org,2002:int",
    lambda _, node: (
        int(node.value) if re.fullmatch(r"0|-?[1-9](_?\d)*", node.value) else node.value
    ),
)


def read_catalogue(
    path: Path, *, package: str | None = None, taken: Container[str] = ()
) -> list[DatasetRecord]:
    """One record for each entry of the file, none of them named as one in `taken`.

    Entries may name loaders inside `package`. Without one the file is data, and runs no code.
    """
    records = []
    for name, fields in _entries(path).items():
        where = f"{path}, entry '{name}'"
        if not (isinstance(name, str) and NAME.fullmatch(name)):
            raise InputError(f"{where}: name it with a word of letters, digits, '-', '_' and '.'.")
        if name in taken:
            raise InputError(f"{where}: a built-in dataset has that name; choose another.")
        if not isinstance(fields, dict):
            raise InputError(f"{where}: indent its fields under it, such as 'file: sales.csv'.")
        if package is None and "loader" in fields:
            raise InputError(f"{where}, field 'loader': only a plugin may run code; use 'file'.")
        try:
            entry = Entry.model_validate(fields)
        except ValidationError as error:
            raise InputError(f"{where}{_first_mistake(error)}.") from None
        records.append(DatasetLoader(name, entry, path.resolve(), package).record())
    return records


@dataclass(frozen=True)
class DatasetLoader:
    """An entry and its place. Calling it with the user's parameters loads the dataset."""

    name: str
    entry: Entry
    catalogue: Path
    package: str | None

    @property
    def downloads(self) -> tuple[Download, ...]:
        return tuple(Download(one.name, one.url, one.sha256) for one in self.entry.download)

    def record(self) -> DatasetRecord:
        entry = self.entry
        return DatasetRecord(
            self.name,
            entry.summary or ", ".join([*entry.file, *(d.file for d in self.downloads)]),
            self,
            source=entry.source,
            credit=entry.credit,
            licence=entry.licence,
            family=entry.family,
            downloads=self.downloads,
            only_when_named=entry.only_when_named,
        )

    def __call__(self, returns: bool | None = None, **parameters: Any) -> Dataset:
        from forecast_bench.catalogue.downloads import downloaded_path
        from forecast_bench.catalogue.loading import load

        entry = self._with_parameters(
            parameters | ({} if returns is None else {"returns": returns})
        )
        paths = [downloaded_path(download, self.name) for download in self.downloads]
        paths += [self.catalogue.parent / Path(name).expanduser() for name in entry.file]
        return load(entry, paths, self.package)

    def _with_parameters(self, parameters: dict[str, Any]) -> Entry:
        if not parameters:
            return self.entry
        offered = ["symbols", *Choices.model_fields]
        if unknown := [key for key in parameters if key not in offered]:
            raise InputError(
                f"There is no parameter '{unknown[0]}'; there are {', '.join(offered)}."
            )
        if {"series", "symbols"} <= parameters.keys():
            raise InputError("'series' and 'symbols' mean the same; give one.")
        try:
            chosen = Choices.model_validate(parameters)
        except ValidationError as error:
            raise InputError(f"In its parameters{_first_mistake(error)}.") from None
        # A covariate that the user gives one role loses the other.
        roles = {
            "known": tuple(name for name in self.entry.known if name not in chosen.past),
            "past": tuple(name for name in self.entry.past if name not in chosen.known),
        }
        return self.entry.model_copy(update=roles | chosen.model_dump(exclude_unset=True))


def _entries(path: Path) -> dict[Any, Any]:
    try:
        loader = _SafeLoader(path.read_bytes())
        node = loader.get_single_node()
        if isinstance(node, yaml.MappingNode):
            _refuse_repeats(node, path)
        entries = loader.construct_document(node) if node else {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}, is not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError, OSError) as error:  # such as the date 2024-13-01
        raise InputError(f"Cannot read {path}: {str(error).splitlines()[0]}.") from None
    if not isinstance(entries, dict):
        raise InputError(f"{path} must give each dataset as 'name:' with its fields under it.")
    return entries


def _refuse_repeats(root: yaml.MappingNode, path: Path) -> None:
    """PyYAML would keep the last of two entries, or fields, of one name and say nothing."""
    for node in (root, *(value for _, value in root.value)):
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if (name := str(key.value)) in seen:
                line = key.start_mark.line + 1
                raise InputError(f"{path}, line {line}: '{name}' is given twice; keep one.")
            seen.add(name)


def _first_mistake(error: ValidationError) -> str:
    # A misspelt field also makes the right one look absent, so it comes first.
    mistake = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
    parts = [part for part in mistake["loc"] if isinstance(part, str)]
    parts = parts[1:2] if parts[:1] == ["reading"] else parts
    place = f", field '{'.'.join(parts)}'" if parts else ""
    if mistake["type"] == "extra_forbidden":
        own = sorted((Entry.model_fields.keys() | READING_FIELDS | {"with"}) - {"reading", "steps"})
        fields = list(Address.model_fields) if len(parts) > 1 else own
        close = difflib.get_close_matches(parts[-1].lower(), fields, n=1)
        hint = f"did you mean '{close[0]}'" if close else f"there are {', '.join(fields)}"
        return f"{place}: there is no such field ({hint})"
    if mistake["type"] == "value_error":
        return f"{place}: {mistake['ctx']['error']}"
    if mistake["type"] == "missing":
        return f"{place}: it is missing; add it"
    if mistake["type"] == "model_type":
        return f"{place}: give it the fields 'url' and 'sha256'"
    demand = mistake["msg"].replace("Input should", "it must").partition(", unable")[0]
    return f"{place}: {demand}, not {mistake['input']!r:.40}"

"""`path/to/file.py:Name`. Only a worker imports the file: it may load a framework, or crash."""

from __future__ import annotations

import inspect
import re
import sys
import traceback
from dataclasses import dataclass
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

import cloudpickle

from forecast_bench.errors import InputError
from forecast_bench.execution.shipping.declaration import SerializedRecord, declared_tags
from forecast_bench.execution.shipping.fingerprint import hashes_of, library_versions
from forecast_bench.execution.shipping.serialized import SerializedModel, importing_a_model
from forecast_bench.execution.shipping.sources import imported_by, own_sources
from forecast_bench.execution.worker import Limits, Worker
from forecast_bench.metric import Metric
from forecast_bench.pipeline.failure import Failure
from forecast_bench.store.keys import key_of

IMPORT_SECONDS = 120

_FILE = re.compile(r"(?P<path>.+?\.py)(?::(?P<selector>.*))?", re.DOTALL)
_WITH_PARAMETERS = re.compile(r"[\w.*-]+\s*\(\s*\w+\s*=")  # as in auto(members=['a.py:B'])

_known: dict[ModelFile, SerializedRecord] = {}


def split_file(text: str) -> tuple[str, str] | None:
    """The path and the selector after it, or None if `text` names no file."""
    if _WITH_PARAMETERS.match(text := text.strip()) or not (found := _FILE.fullmatch(text)):
        return None
    return found["path"], found["selector"] or ""


@dataclass(frozen=True)
class ModelFile:
    path: Path
    attribute: str
    label: str
    kind: str  # "model" or "metric"

    @classmethod
    def of(cls, typed: str, attribute: str, kind: str = "model") -> ModelFile:
        if not (path := Path(typed).expanduser()).is_file():
            raise InputError(f"There is no {kind} file '{typed}'.")
        within = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        shown = within.name if within.is_absolute() else within.as_posix()
        return cls(path.resolve(), attribute, f"{shown}:{attribute}", kind)

    def record(self) -> SerializedRecord:
        if self not in _known or not _known[self].implementation.is_current:
            worker = Worker({})
            try:
                found = worker.run(cloudpickle.dumps(self._inspect), (), Limits(IMPORT_SECONDS))
            finally:
                worker.close()
            if isinstance(found, Failure):
                cause = found.cause.replace(" (see --timeout)", "")
                raise InputError(f"Cannot load {self.label.rstrip(':')}: {cause}.")
            _known[self] = found
        return _known[self]

    def _inspect(self) -> SerializedRecord:
        """Runs in a worker."""
        modules_before, folders_before = set(sys.modules), set(sys.path)
        try:
            with importing_a_model():
                module = self._import()
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(_located(error, self.path)) from None
        if not hasattr(module, self.attribute):
            raise InputError(f"name one of its {self.kind}s after the colon: {_offered(module)}")
        found = getattr(module, self.attribute)
        tags = declared_tags(found, self.attribute) if self.kind == "model" else {}
        # What was really imported too, in case the file edits sys.path or imports by name.
        sources = own_sources(sys.modules.keys() - modules_before)
        content = f"{module.__name__}:{self.attribute}"
        versions = library_versions(imported_by(sources) - sources.keys())
        key = key_of(content, hashes_of(sources), versions)
        if module.__name__ not in sources:
            raise InputError("it is part of an installed package; register it as a plugin")
        folders = tuple(folder for folder in sys.path if folder not in folders_before)
        return SerializedRecord(
            self.label, "", SerializedModel(content, sources, key, folders), **tags
        )

    def _import(self) -> ModuleType:
        """As a part of its package if it is in one, and with its neighbours importable."""
        root, parts = self.path.parent, [self.path.stem]
        while (root / "__init__.py").is_file() and root.name.isidentifier():
            root, parts = root.parent, [root.name, *parts]
        sys.path[:0] = dict.fromkeys(map(str, (root, self.path.parent)))
        taken = parts[0] in sys.modules or parts[0] in sys.stdlib_module_names
        if all(map(str.isidentifier, parts)) and not taken and len(parts) > 1:
            return import_module(".".join(parts).removesuffix(".__init__"))
        name = self.path.stem if parts[0].isidentifier() and not taken else "model_file"
        spec = spec_from_file_location(name if name.isidentifier() else "model_file", self.path)
        assert spec
        assert spec.loader
        sys.modules[spec.name] = module = module_from_spec(spec)
        spec.loader.exec_module(module)
        return module


def _located(error: BaseException, path: Path) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    return Failure.of(error).cause + (f" (line {lines[-1]})" if lines else "")


def _offered(module: ModuleType) -> str:
    names = [
        name
        for name, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__
        and not name.startswith("_")
        and (inspect.isfunction(value) or hasattr(value, "fit") or hasattr(value, "choose_members"))
    ]
    names += [name for name, value in vars(module).items() if isinstance(value, Metric)]
    return ", ".join(names) or "it has none"

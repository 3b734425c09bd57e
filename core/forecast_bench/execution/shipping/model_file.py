"""`path/to/file.py:Name`. Only a worker imports the file: it may load a framework, or crash."""

from __future__ import annotations

import inspect
import re
import traceback
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from forecast_bench.errors import InputError
from forecast_bench.execution.inputs import OpenedFiles, is_own
from forecast_bench.execution.pool import WorkerPool, WorkRequest
from forecast_bench.execution.shipping.declaration import SerializedRecord, declared_tags
from forecast_bench.execution.shipping.serialized import (
    SerializedModel,
    import_file,
    importing_a_model,
)
from forecast_bench.execution.worker import Limits
from forecast_bench.metric import Metric
from forecast_bench.pipeline.failure import Failure
from forecast_bench.store.keys import key_of

IMPORT_SECONDS = 120

_FILE = re.compile(r"(?P<path>.+?\.py)(?::(?P<selector>.*))?", re.DOTALL)
_WITH_PARAMETERS = re.compile(r"[\w.*-]+\s*\(\s*\w+\s*=")  # as in auto(members=['a.py:B'])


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
        """The worker that looks at the file stays warm, to run its jobs."""
        content = (str(self.path), self.attribute)
        model = SerializedModel(content, key_of(content))
        work, inputs = cloudpickle.dumps(self._inspect), list[OpenedFiles]()
        request = WorkRequest(work, model.fingerprint, {}, Limits(IMPORT_SECONDS))
        with closing(WorkerPool(warm=True)) as pool:
            tags = pool.run(request, note=inputs.append)
        if isinstance(tags, Failure):
            cause = tags.cause.replace(" (see --timeout)", "")
            raise InputError(f"Cannot load {self.label.rstrip(':')}: {cause}.")
        model = replace(model, sources=tuple(inputs[0].own_sources()))
        return SerializedRecord(self.label, "", model, **tags)

    def _inspect(self) -> dict[str, Any]:
        """Runs in a worker."""
        try:
            with importing_a_model():
                module = import_file(str(self.path))
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(_located(error, self.path)) from None
        if not hasattr(module, self.attribute):
            raise InputError(f"name one of its {self.kind}s after the colon: {_offered(module)}")
        if not is_own(str(self.path)):
            raise InputError("it is part of an installed package; register it as a plugin")
        found = getattr(module, self.attribute)
        return declared_tags(found, self.attribute) if self.kind == "model" else {}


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

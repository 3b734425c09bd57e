"""Why a piece of work gave no result."""

from __future__ import annotations

import traceback
from dataclasses import dataclass
from typing import Literal

from forecast_bench.errors import InputError, Refusal

Status = Literal["ok", "failed", "timeout", "skipped"]
MAX_CAUSE = 500


class BadParameter(InputError):
    """A mistake in how the model was named, which no dataset can mend."""


@dataclass(frozen=True)
class Failure:
    kind: Literal["refused", "misnamed", "input", "raised", "died", "timeout"]
    cause: str
    log: str = ""

    @classmethod
    def of(cls, error: BaseException) -> Failure:
        text = " ".join(str(error).split())[:MAX_CAUSE]
        if isinstance(error, Refusal):
            return cls("refused", text.rstrip("."))
        if isinstance(error, InputError):
            return cls("misnamed" if isinstance(error, BadParameter) else "input", text.rstrip("."))
        log = "".join(traceback.format_exception(error))
        return cls("raised", f"{type(error).__name__}: {text}".rstrip(": "), log)

    @property
    def status(self) -> Status:
        if self.kind == "refused":
            return "skipped"
        return "timeout" if self.kind == "timeout" else "failed"

"""What a check found."""

import textwrap
from dataclasses import dataclass
from typing import Literal

from forecast_bench.errors import printable


@dataclass(frozen=True)
class Finding:
    """The result of one check."""

    check: str
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""  # what went wrong, or why the check does not apply
    mend: str = ""  # what to change, if it failed

    def __str__(self) -> str:
        status = "FAILED" if self.status == "failed" else self.status
        line = printable(f"{status:<8}{self.check:<14}{self.detail}".rstrip())
        mend = textwrap.fill(f"Mend: {self.mend}", 72) if self.mend else ""
        return "\n".join(filter(None, [line, textwrap.indent(mend, " " * 8)]))


class Fault(Exception):
    """Fails a check."""

    def __init__(self, detail: str, mend: str) -> None:
        super().__init__(detail)
        self.detail, self.mend = detail, mend


class NotApplicable(Exception):
    """Skips a check."""

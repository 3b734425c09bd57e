"""Standard output and error that cope with a closed pipe and a full disk."""

import io
from typing import Any, TextIO

from forecast_bench.errors import InputError


class _Outlet(io.FileIO):
    broken = False

    def write(self, data: Any, /) -> int:
        try:
            return len(data) if self.broken else super().write(data)
        except OSError as error:
            self.broken = True
            if isinstance(error, BrokenPipeError):  # a reader such as `head` has all it wants
                return len(data)
            raise InputError(f"Cannot write the output: {error.strerror}.") from error


def guarded(stream: TextIO) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    stream.reconfigure(errors="backslashreplace")  # a name may be more than a terminal can show
    if stream.isatty():
        return stream
    outlet = io.BufferedWriter(_Outlet(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(outlet, stream.encoding, stream.errors, line_buffering=True)

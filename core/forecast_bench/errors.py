"""Errors that are told to the user in a sentence, and the channel for notices."""

import logging
import re
import sys

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class InputError(ValueError):
    """Bad usage or input. The message names the cause and the mend."""


class Refusal(InputError):
    """A model cannot work on this data at all, such as a lone series too short to train on."""


class ModelFailed(RuntimeError):
    """The model raised, crashed or ran out of time. `log` has the end of its output."""

    def __init__(self, message: str, log: str) -> None:
        super().__init__(message)
        self.log = log


def printable(text: object) -> str:
    """Text with its control characters spelled out, so that it cannot steer a terminal."""
    return _CONTROLS.sub(lambda match: repr(match.group())[1:-1], str(text))


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: a progress bar or a notebook replaces the stream.
        print(printable(record.getMessage()), file=sys.stderr, flush=True)


notices = logging.getLogger("forecast_bench")
"""Whatever is logged here at INFO or above reaches the user, from a worker too."""
notices.setLevel(logging.INFO)
notices.addHandler(_ToStandardError())

"""Says which folders a run is using, so that only the others are ever cleaned up."""

from __future__ import annotations

import atexit
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

TEMPORARY_PREFIX = "forecast-bench-"
DISPOSABLE = "DISPOSABLE"


@contextmanager
def locked(folder: Path, *, alone: bool = False) -> Iterator[bool]:
    """Yields whether the system can lock it. `alone` raises `BlockingIOError` if it is in use."""
    with ExitStack() as stack:
        is_held = False
        if sys.platform != "win32":
            import fcntl

            try:
                stack.callback(os.close, descriptor := os.open(folder, os.O_DIRECTORY))
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
                is_held = True
            except OSError as error:  # some network file systems have no locks
                if isinstance(error, BlockingIOError):
                    raise
        yield is_held


def temporary_folder() -> tempfile.TemporaryDirectory[str]:
    """If this process is killed, the next one that calls this deletes the folder."""
    (own := _own_folder()).mkdir(mode=0o700, exist_ok=True)  # a cleaner may have been here
    return tempfile.TemporaryDirectory(dir=own)


@cache
def _own_folder() -> Path:
    """One for the process, so that a thousand kept results do not hold a thousand locks."""
    for marker in Path(tempfile.gettempdir()).glob(f"{TEMPORARY_PREFIX}*/{DISPOSABLE}"):
        with suppress(OSError), locked(marker.parent, alone=True) as is_abandoned:
            if is_abandoned:
                shutil.rmtree(marker.parent)
    atexit.register((keeper := ExitStack()).close)
    folder = Path(keeper.enter_context(tempfile.TemporaryDirectory(prefix=TEMPORARY_PREFIX)))
    if keeper.enter_context(locked(folder)):
        (folder / DISPOSABLE).touch()
    return folder

"""Watching real processes from a test."""

import time
from pathlib import Path

import psutil


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def fits(trace="fits.txt"):
    """(first row, worker, worker's parent) of each fit of the traced model."""
    lines = Path(trace).read_text().splitlines() if Path(trace).exists() else []
    return [tuple(map(int, line.split())) for line in lines]

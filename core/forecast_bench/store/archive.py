"""One file of the store: JSON with arrays, in a zip whose checksums reveal any damage."""

from __future__ import annotations

import json
import os
import uuid
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from forecast_bench.errors import InputError

ARRAY = "$array"
UNFINISHED = ".unfinished"


class Damaged(InputError):
    """An entry is missing or unreadable."""


class Unwritable(InputError):
    """The disk is full, or the store is read-only."""


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """The file appears whole or not at all, so runs may be killed and may share a store."""
    temporary = path.with_name(uuid.uuid4().hex + UNFINISHED)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("wb") as file:
            yield file
        temporary.replace(path)
    except OSError as error:
        raise Unwritable(
            f"Cannot write to the store at {path.parent} ({error.strerror or error}). Finished "
            "work is kept: mend that, or choose another --store, and run the command again."
        ) from None
    finally:
        if os.path.lexists(temporary):
            temporary.unlink()


def encoded(content: object) -> tuple[str, dict[str, Any]]:
    """JSON, and the arrays that it names. Dataclasses become objects, and ranges [start, stop]."""
    arrays: dict[str, Any] = {}

    def encode(value: Any) -> object:
        if isinstance(value, np.ndarray):
            arrays[name := str(len(arrays))] = value
            return {ARRAY: name}
        if is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in fields(value)}
        if isinstance(value, range):
            return [value.start, value.stop]
        return value.item() if isinstance(value, np.generic) else dict(value)

    return json.dumps(content, default=encode), arrays


def decoded(text: str | bytes, array: Callable[[str], Any]) -> Any:
    return json.loads(text, object_hook=lambda one: array(one[ARRAY]) if ARRAY in one else one)


def write_archive(path: Path, content: object) -> None:
    with writing(path) as file:
        pack(content, file)


def pack(content: object, file: BinaryIO) -> None:
    text, arrays = encoded(content)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("entry.json", text)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_archive(path: Path) -> Any:
    try:
        with zipfile.ZipFile(path) as archive:

            def read_array(name: str) -> Any:
                with archive.open(f"{name}.npy") as member:
                    array = np.lib.format.read_array(member, allow_pickle=False)
                    if member.read():  # the checksum is compared only at the member's end
                        raise ValueError("an array is longer than its header says")
                    return array

            return decoded(archive.read("entry.json"), read_array)
    except Exception as error:  # damage can surface as nearly anything in zipfile and NumPy
        raise Damaged(f"{path} is missing or damaged; `run` computes it again.") from error

"""The bytes and the text of a path or of standard input."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import pyarrow as pa

from forecast_bench.errors import InputError
from forecast_bench.reading import limits
from forecast_bench.wording import listed, quoted

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {  # by a file's first bytes
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda raw: pa.input_stream(raw, compression="zstd"),
}
# Rows of figures say too little about a language to choose among more code pages than one.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_BLOCK = 2**24
_ENOUGH_TO_JUDGE = 2**29


@dataclass(frozen=True)
class File:
    source: str  # how messages name it
    name: Path  # without the suffix of its compression
    content: bytes

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()


def load_file(path: str) -> File:
    source = "standard input" if path == "-" else path
    location = Path("data" if path == "-" else path)
    try:
        if location.suffix.lower() == ".zip":
            return _only_member(location, source)
        size = location.stat().st_size if path != "-" and location.is_file() else 0
        check_size(size, source)
        with nullcontext(sys.stdin.buffer) if path == "-" else location.open("rb") as file:
            content = file.read(size or limits.FILE_BYTES + 1)  # a pipe has no size
        check_size(len(content), source)
        name = re.sub(r"(?i)\.(gz|bz2|xz|zst)$", "", location.name)
        return File(source, Path(name), _unpacked(content, source))
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {source}: {cause}; check the path and the file.") from error


def _only_member(location: Path, source: str) -> File:
    with zipfile.ZipFile(location) as archive:
        members = [
            one for one in archive.infolist() if not (one.is_dir() or "__MACOSX" in one.filename)
        ]
        if len(members) != 1:
            held = listed([one.filename for one in members]) or "nothing"
            raise InputError(f"{source} holds {held}; unpack it and name the files to read.")
        check_size(members[0].file_size, source)
        try:
            return File(source, Path(members[0].filename), archive.read(members[0]))
        except RuntimeError as error:  # a password, or a rare kind of compression
            raise InputError(f"Cannot open {source}: {error}; unpack it first.") from error


def _unpacked(content: bytes, source: str) -> bytes:
    """Stop as soon as the part unpacked so far shows that the whole is far past the limit."""
    unpack = next((one for mark, one in _UNPACKERS.items() if content.startswith(mark)), None)
    if unpack is None:
        return content
    raw, held = io.BytesIO(content), io.BytesIO()
    with unpack(raw) as stream:
        while held.write(stream.read(_BLOCK)):
            check_size(held.tell(), source)
            if held.tell() >= _ENOUGH_TO_JUDGE:
                check_size(int(0.9 * held.tell() * len(content) / raw.tell()), source)
    return held.getvalue()


def check_size(size: int, source: str) -> None:
    if size > limits.FILE_BYTES:
        raise InputError(
            f"{source} is larger than the limit of {limits.FILE_BYTES / 2**30:g} GiB once "
            "decompressed; split it by series, or pass a data frame in Python."
        )


def decode(file: File, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    """The file's text in UTF-8, and a note if its encoding is only a guess."""
    allowed = [encoding] if encoding else _ENCODINGS
    best = charset_normalizer.from_bytes(
        file.content, threshold=2, cp_isolation=allowed, preemptive_behaviour=False
    ).best()
    if best is None:
        raise InputError(
            f"{file.source} is not text in {quoted(encoding) if encoding else 'a known encoding'}; "
            "give its --encoding, or save it as CSV, Excel or Parquet."
        )
    if best.encoding in ("ascii", "utf_8"):  # no copy, which would cost a quarter of the reading
        return file.content.removeprefix(codecs.BOM_UTF8), ()
    guessed = best.encoding == "cp1252" and not encoding
    return best.output(), ("read as cp1252 (if names look wrong, give --encoding)",) * guessed

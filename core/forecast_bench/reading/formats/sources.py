"""The bytes and the text of a path or of standard input."""

import codecs
import re
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer
from xopen import xopen

from forecast_bench.errors import InputError
from forecast_bench.reading import limits
from forecast_bench.wording import listed, quoted

# Rows of figures say too little about a language to choose among more code pages than one.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_BLOCK, _HEAD = 2**24, 2**16


@dataclass(frozen=True)
class File:
    source: str  # how messages name it
    name: Path  # without the suffix of its compression
    content: bytes


def load_file(path: str) -> File:
    source, location = ("standard input", Path("data")) if path == "-" else (path, Path(path))
    try:
        if location.suffix.lower() == ".zip":
            return _only_member(location, source)
        check_size(size := 0 if path == "-" else location.stat().st_size, source)
        blocks: list[bytes] = []
        with xopen(sys.stdin.buffer if path == "-" else path, "rb", threads=0) as stream:
            while block := stream.read(max(size, _BLOCK)):
                blocks.append(block)
                check_size(sum(map(len, blocks)), source)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each kind of compression has errors of its own
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {source}: {cause}; check the path and the file.") from error
    name = re.sub(r"(?i)\.(gz|bz2|xz|zst)$", "", location.name)
    return File(source, Path(name), b"".join(blocks))


def _only_member(location: Path, source: str) -> File:
    with zipfile.ZipFile(location) as archive:
        names = [name for name in archive.namelist() if not re.search("/$|__MACOSX", name)]
        if len(names) != 1:
            held = listed(names) or "nothing"
            raise InputError(f"{source} holds {held}; unpack it and name the files to read.")
        check_size(archive.getinfo(names[0]).file_size, source)
        return File(source, Path(names[0]), archive.read(names[0]))


def check_size(size: int, source: str) -> None:
    if size > limits.FILE_BYTES:
        raise InputError(
            f"{source} is larger than the limit of {limits.FILE_BYTES / 2**30:g} GiB once "
            "decompressed; split it by series, or pass a data frame in Python."
        )


def decode(file: File, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    """The file's text in UTF-8, and a note if its encoding is only a guess."""
    allowed = [encoding.lower().replace("_", "-").removesuffix("-sig")] if encoding else _ENCODINGS
    telling = file.content[:_HEAD] if file.content.isascii() else file.content
    matches = charset_normalizer.from_bytes(
        telling, threshold=100, cp_isolation=allowed, preemptive_behaviour=False
    )
    if not matches:
        raise InputError(
            f"{file.source} is not text in {quoted(encoding) if encoding else 'a known encoding'}; "
            "give its --encoding, or save it as CSV, Excel or Parquet."
        )
    # Bytes beyond ASCII are never valid UTF-8 by chance, however odd the text may look.
    utf8 = "utf_8" in (one.encoding for one in matches) and not telling.isascii()
    best = "utf_8" if utf8 else matches[0].encoding
    if best in ("ascii", "utf_8"):  # no copy, which would cost a quarter of the reading
        return file.content.removeprefix(codecs.BOM_UTF8), ()
    guessed = best == "cp1252" and not encoding
    text = file.content.decode(best, "replace").removeprefix("\ufeff").encode()
    return text, ("read as cp1252 (if names look wrong, give --encoding)",) * guessed

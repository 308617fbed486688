"""Opening input files: decompression, text, and the limits on both."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from gdl.errors import DataError, GDLError

MAX_LINE_CHARACTERS = 16 << 20
MAX_UNPACKED_BYTES = 16 << 30
"""For archives that are unpacked whole."""
MAX_EXPANSION = 200
_FREELY_EXPANDED_BYTES = 32 << 20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # by preference, as the last fits nearly any bytes
_BLOCK_CHARACTERS = 1 << 18
_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def format_suffix(path: Path) -> str:
    """The suffix that tells the format: `.csv` for `A.CSV.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in _DECOMPRESSORS else path).suffix.lower()


@contextmanager
def reading(place: object, what: str) -> Iterator[None]:
    """Name the file in whatever a parser raises. Given damaged bytes, they raise nearly anything."""
    try:
        yield
    except GDLError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise DataError(f"cannot read {error.filename or place}: {error.strerror}") from error
        raise DataError(f"{place} cannot be read as {what}: {error or type(error).__name__}") from error


def _check_expansion(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(_FREELY_EXPANDED_BYTES, MAX_EXPANSION * packed):
        raise DataError(
            f"{path} unpacks to over {MAX_EXPANSION} times its size, which is the limit; "
            "if you trust it, unpack it first"
        )


def check_unpacked_size(path: Path, unpacked: int) -> None:
    if unpacked > MAX_UNPACKED_BYTES:
        raise DataError(f"{path} unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB, which is the limit")


def check_archive(path: Path, *, holds_text: bool) -> None:
    """Arrays of zeros honestly shrink a thousandfold, but text does not."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    check_unpacked_size(path, unpacked)
    if holds_text:
        _check_expansion(path, path.stat().st_size, unpacked)


class _Unpacked(io.RawIOBase):
    def __init__(self, path: Path, packed: IO[bytes]) -> None:
        self.path, self.packed = path, packed
        self.stream = _DECOMPRESSORS[path.suffix.lower()](packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self.stream.readinto(buffer)
        _check_expansion(self.path, self.packed.tell(), self.stream.tell())
        return count


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            packed = path.suffix.lower() in _DECOMPRESSORS
            yield io.BufferedReader(_Unpacked(path, file), 1 << 16) if packed else file
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise DataError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def _encoding(path: Path) -> str:
    from charset_normalizer import from_bytes

    with open_bytes(path) as file:
        sample = file.read(_FREELY_EXPANDED_BYTES)
        if file.read(1):
            sample = sample[: sample.rfind(b"\n") + 1]
    fitting = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    best = min(fitting, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if best is None or "\0" in str(best):
        raise DataError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return "utf_8_sig" if best.encoding == "utf_8" else best.encoding


def text_blocks(path: Path) -> Iterator[str]:
    """The file's text in pieces that end with a line, every kind of line break being `\\n`."""
    encoding, lines = _encoding(path), 0
    with open_bytes(path) as file, io.TextIOWrapper(file, encoding) as text:
        try:
            while block := text.read(_BLOCK_CHARACTERS):
                lines += block.count("\n")
                rest = text.readline(MAX_LINE_CHARACTERS)
                if len(rest) == MAX_LINE_CHARACTERS:
                    raise DataError(
                        f"{path}:{lines + 1}: a line may hold {MAX_LINE_CHARACTERS:,} characters at most"
                    )
                lines += 1
                yield block + rest
        except UnicodeError as error:
            raise DataError(f"{path} changes its encoding after line {lines:,}; save it as UTF-8") from error


def read_text(path: Path) -> str:
    return "".join(text_blocks(path))

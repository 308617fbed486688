"""The finished chunks of a run, kept beside its output until that is written, so that a rerun continues.

Each line carries a checksum. Whatever a kill, a crash or a full disk leaves, the lines before the first bad
one are right, and the rest is done again.
"""

import fcntl
import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

from gdl.errors import GDLError

JOURNAL_SUFFIX = ".gdlc-resume"


class Journal:
    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.path, self._file = path, file
        self.finished = 0
        """How many records it holds after the first, which says what run they belong to."""

    def _lines(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            for line in file:
                if line[:9] != b"%08x " % zlib.crc32(line[9:]) or not line.endswith(b"\n"):
                    return
                yield line

    def records(self) -> Iterator[Any]:
        count = 0
        for line in islice(self._lines(), 1, None):
            count += 1
            yield json.loads(line[9:])
        if count != self.finished:
            raise GDLError(f"{self.path} was damaged during the run; run the same command again")

    def _write(self, record: Any) -> None:
        content = json.dumps(record, separators=(",", ":")).encode() + b"\n"
        rest = memoryview(b"%08x " % zlib.crc32(content) + content)
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            raise GDLError(
                f"cannot write {self.path}: {error.strerror}. Make room and run the same command to continue"
            ) from error

    def append(self, record: Any) -> None:
        self._write(record)
        self.finished += 1

    def abandon(self) -> None:
        self.finished = 0

    def continue_or_start(self, identity: Mapping[str, str], restart: bool) -> None:
        lines = self._lines()
        first = next(lines, b"")
        sizes = [] if restart else list(map(len, lines))
        self.finished = len(sizes)
        if not sizes:
            self._file.truncate(0)
            self._write(identity)
            return
        earlier = json.loads(first[9:])
        if changed := [part for part in identity if earlier.get(part) != identity[part]]:
            raise GDLError(
                f"cannot resume the unfinished run in {self.path}: its {' and its '.join(changed)} changed "
                "since. Give --restart to drop it and start again"
            )
        self._file.truncate(len(first) + sum(sizes))


@contextmanager
def journal_for(output: Path, identity: Mapping[str, str], *, restart: bool) -> Iterator[Journal]:
    """The journal goes when the block succeeds, or if it holds nothing. `identity` must not change."""
    path = output.with_name(output.name + JOURNAL_SUFFIX)
    with path.open("ab", buffering=0) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise GDLError(f"another run is writing {output}") from error
        journal = Journal(path, file)
        try:
            journal.continue_or_start(identity, restart)
            yield journal
            journal.abandon()
        finally:
            if not journal.finished:
                path.unlink(missing_ok=True)

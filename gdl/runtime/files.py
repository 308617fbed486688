"""Writing files whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gdl.errors import GDLError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` only if the block succeeds."""
    if Path(path).is_char_device() or Path(path).is_fifo():  # such as /dev/stdout
        yield Path(path)
        return
    destination = Path(path).resolve()
    scratch = destination.with_name(f".{uuid.uuid4().hex[:8]}.{destination.name}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if destination.is_file():
            shutil.copymode(destination, scratch)
        scratch.replace(destination)
    except OSError as error:
        raise GDLError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if scratch.exists():
            scratch.unlink()


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def cache_folder() -> Path:
    """Where downloads and parsed molecules are kept. It may not exist, or not be writable."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("GDL_CACHE") or user_cache_path("gdlc"))


def require_writable(path: str | os.PathLike[str], *inputs: str | None) -> None:
    """Refuse, before any long work, an output that cannot be written or that would replace an input."""
    destination = Path(path).resolve()
    sources = [Path(each).resolve() for each in inputs if each]
    is_table = destination.name.lower().partition(".")[0] in ("nodes", "edges", "graphs")
    if destination in sources or (is_table and destination.parent in sources and destination.exists()):
        raise GDLError(f"the output would overwrite its input {path}; give -o another name")
    if not destination.parent.is_dir():
        raise GDLError(f"cannot write {path}: there is no folder {Path(path).parent}")
    if destination.is_dir():
        raise GDLError(f"cannot write {path}: it is a folder")
    if not (destination.is_char_device() or os.access(destination.parent, os.W_OK)):
        raise GDLError(f"cannot write {path}: permission denied")

"""Results of RDKit's work on many molecules, kept on disk under a digest of the input."""

import hashlib
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import rdkit

from gdl.errors import GDLError
from gdl.graphs.arrays import Array
from gdl.runtime.files import cache_folder, replacing

MAX_CACHE_BYTES = 2 << 30
_WORTH_KEEPING = 1_000


def cached(step: str, texts: Sequence[str], compute: Callable[[], Sequence[Array]]) -> Sequence[Array]:
    """`compute()`, or what it gave before. A damaged or unwritable cache only costs time."""
    if len(texts) < _WORTH_KEEPING:
        return compute()
    digest = hashlib.sha256(f"{step} {rdkit.__version__}".encode())
    for code in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(code.read_bytes())
    digest.update(np.fromiter(map(len, texts), np.int64, len(texts)).tobytes())
    digest.update("".join(texts).encode(errors="replace"))
    path = cache_folder() / "molecules" / f"{digest.hexdigest()[:32]}.npz"
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), path.open("rb") as file:
        return list(np.load(file).values())
    arrays = compute()
    with suppress(OSError, GDLError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            np.savez(scratch, *arrays)
        _drop_oldest(path.parent)
    return arrays


def _drop_oldest(folder: Path) -> None:
    total = 0
    for path in sorted(folder.glob("*.npz"), key=lambda path: -path.stat().st_mtime):
        total += path.stat().st_size
        if total > MAX_CACHE_BYTES:
            path.unlink()


def as_array(texts: Sequence[str]) -> Array:
    """Texts without line breaks, in a form that needs no pickle."""
    return np.frombuffer("".join(f"{text}\n" for text in texts).encode(), np.uint8)


def as_texts(array: Array) -> list[str]:
    return array.tobytes().decode().split("\n")[:-1]

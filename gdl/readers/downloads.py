"""Fetching a benchmark from its publishers, checked before anything reads it."""

import hashlib
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

from gdl.errors import DataError
from gdl.readers.files import check_archive, open_bytes
from gdl.runtime import progress


class Download(NamedTuple):
    urls: tuple[str, ...]
    digest: str
    """`content_digest` of the files, once unpacked."""
    header: str = ""
    """Column names for a table that is published without them."""


def content_digest(files: list[Path]) -> str:
    """SHA-256 of the data. Line ends, blank lines and CSV headers differ between copies, and do not count."""
    digest = hashlib.sha256()
    for file in sorted(files, key=lambda file: file.name):
        if "readme" not in file.name.lower():
            content = file.read_bytes()
            if file.suffix in (".txt", ".csv"):
                lines = list(filter(None, map(bytes.strip, content.splitlines())))
                content = b"\n".join(lines[1:] if file.suffix == ".csv" else lines)
            digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()


def fetch(name: str, download: Download, destination: Path) -> None:
    """Leave the files at `destination`, a folder or one `.npz` file, or leave nothing."""
    import pooch

    progress.announce(f"Downloading {name} to {destination}.")
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
            folder = Path(scratch, "files")
            folder.mkdir()
            for url in download.urls:
                file = folder / url.rpartition("/")[2]
                pooch.HTTPDownloader()(url, str(file), None)
                _unpack(file, download.header)
            files = list(folder.iterdir())
            if content_digest(files) != download.digest:
                raise ValueError(f"what {download.urls[0]} sent does not have the expected checksum")
            (files[0] if destination.suffix == ".npz" else folder).replace(destination)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        if not destination.exists():  # another process may have been quicker
            raise DataError(f"cannot download {name}: {error}. Give a path, or set GDL_DATA") from error


def _unpack(file: Path, header: str) -> None:
    if file.suffix == ".zip":
        check_archive(file, holds_text=True)
        with zipfile.ZipFile(file) as archive:
            for member in archive.namelist():
                if member.endswith(".txt") and not Path(member).name.startswith("."):
                    file.with_name(Path(member).name).write_bytes(archive.read(member))
        file.unlink()
    elif file.suffix == ".gz":
        with open_bytes(file) as packed:
            file.with_suffix("").write_bytes(header.encode() + packed.read())
        file.unlink()

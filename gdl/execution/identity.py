"""What must stay the same for an unfinished run to be continued."""

import hashlib
import os
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from gdl.execution import screening
from gdl.execution.journal import JOURNAL_SUFFIX
from gdl.execution.screening import Screen
from gdl.readers.networks import find_tables


def run_identity(screen: Screen) -> dict[str, str]:
    """Files count by content, so touching one changes nothing. Nor do the cores or the cluster."""
    inputs = hashlib.sha256()
    for source in filter(None, [*screen.sources, screen.read.get("labels")]):
        inputs.update(os.fsencode(source) + b"\0")
        for path in _files(Path(source)):
            with path.open("rb") as file:
                inputs.update(os.fsencode(path.name) + hashlib.file_digest(file, "sha256").digest())
    read = {name: value for name, value in screen.read.items() if name != "jobs"}
    return {
        "model": hashlib.sha256(ascii(screen.document).encode()).hexdigest(),
        "input": inputs.hexdigest(),
        "options": repr((read, replace(screen.options, jobs=None), screening.CHUNK_ROWS)),
        "software": f"gdlc {version('gdlc')}, RDKit {version('rdkit')}",
    }


def _files(source: Path) -> list[Path]:
    found = [source]
    if source.is_dir():
        found = list(find_tables(source).values()) or sorted([*source.glob("*"), *source.glob("raw/*")])
    return [path for path in found if path.is_file() and path.suffix != JOURNAL_SUFFIX]

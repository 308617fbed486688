"""`gdlc run -o`: a file in the format that its name asks for, written whole or not at all."""

import gzip
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from gdl.cli.messages import say
from gdl.cli.output import print_blocks
from gdl.errors import GDLError
from gdl.execution.identity import run_identity
from gdl.execution.journal import journal_for
from gdl.execution.screening import Block, Screen, Tally
from gdl.runtime.files import replacing

Blocks = Callable[[], Iterable[Sequence[list[Any]]]]
"""Gives the blocks of columns afresh each time."""

_NOT_WRITTEN = (".tsv", ".xlsx", ".xls", ".sdf", ".smi", ".zip", ".bz2", ".xz", ".gdl")
_ROW_GROUP = 100_000


def save_run(
    screen: Screen, tally: Tally, output: str, chosen: str | None, scheduler: str | None, restart: bool
) -> None:
    """Finished chunks go to a journal, from which the output is written once all are there."""
    path = Path(output)
    output_format = _file_format(path, chosen)
    identity = run_identity(screen)
    is_device = path.exists() and not path.is_file()  # such as /dev/stdout, which has no room beside it
    with (
        TemporaryDirectory() if is_device else nullcontext(str(path.parent)) as folder,
        journal_for(Path(folder, path.name), identity, restart=restart) as journal,
    ):

        def journalled() -> Iterator[Block]:
            return (Block(*record) for record in journal.records())

        if journal.finished:
            for block in journalled():
                tally.add(block)
            say(f"Resuming from {journal.path}, after {tally.rows_read:,} items.")
        for block in tally.watch(screen.blocks(journal.finished, scheduler)):
            journal.append(block)
        if run_identity(screen) != identity:
            journal.abandon()
            raise GDLError(f"the input changed while it was being read, so {output} is not written")
        names, _ = screen.table(journalled())
        _save(path, output_format, names, lambda: screen.table(journalled())[1])


def _file_format(path: Path, chosen: str | None) -> str:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if chosen is None and suffix in _NOT_WRITTEN:
        raise GDLError(f"cannot write {path}: end its name with .csv, .csv.gz, .json or .parquet")
    if suffix == ".parquet" and (chosen or path.suffix.lower() != suffix):
        raise GDLError(f"cannot write {path}: Parquet goes with neither --format nor .gz")
    return chosen or {".parquet": "parquet", ".json": "json"}.get(suffix, "csv")


def _save(path: Path, output_format: str, names: Sequence[str], blocks: Blocks) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        if output_format == "parquet":
            _write_parquet(file, names, blocks)
            return
        # Without a name or a time inside, equal rows give equal bytes.
        stream: Any = gzip.GzipFile("", "wb", 6, file, mtime=0) if path.suffix.lower() == ".gz" else file
        with io.TextIOWrapper(stream, "utf-8", newline="") as text:
            print_blocks(names, blocks(), output_format, file=text)


def _write_parquet(file: IO[bytes], names: Sequence[str], blocks: Blocks) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    # A column has one type, but a late chunk may bring the first text id.
    seen: list[set[type]] = [set() for _ in names]
    for block in blocks():
        for types, cells in zip(seen, block, strict=True):
            types.update(map(type, cells))
    plain: dict[tuple[type, ...], Any] = {(bool,): pa.bool_(), (int,): pa.int64(), (float,): pa.float64()}
    kinds = [plain.get(tuple(types - {type(None)}), pa.string()) for types in seen]

    def array(cells: list[Any], kind: Any, types: set[type]) -> Any:
        if kind == pa.string() and not types <= {str, type(None)}:
            cells = [cell if cell is None or isinstance(cell, str) else json.dumps(cell) for cell in cells]
        return pa.array(cells, kind, from_pandas=True)

    schema = pa.schema(zip(names, kinds, strict=True))
    with parquet.ParquetWriter(file, schema) as writer:
        waiting = []
        for block in blocks():
            waiting.append(pa.record_batch(list(map(array, block, kinds, seen)), schema))
            if sum(map(len, waiting)) >= _ROW_GROUP:
                writer.write_table(pa.Table.from_batches(waiting))
                waiting = []
        if waiting:
            writer.write_table(pa.Table.from_batches(waiting))

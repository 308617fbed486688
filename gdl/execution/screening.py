"""Running programs or a model over inputs of any size, chunk by chunk, here or on a cluster."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from gdl.errors import DataError
from gdl.execution.chunks import Chunk, MoleculeRows, chunks_of
from gdl.execution.results import RunOptions, listed, run
from gdl.execution.tasks import map_tasks
from gdl.graphs.dataset import Dataset
from gdl.language.checker import check, require_valid
from gdl.language.syntax import Document, ModelTree
from gdl.readers.load import load_for
from gdl.readers.needs import options_for
from gdl.readers.options import ReadOptions
from gdl.readers.processes import Helpers, map_ahead
from gdl.readers.rejections import REJECTIONS_SHOWN, describe_rejections, rejection_places
from gdl.runtime import progress
from gdl.runtime.threads import job_count

CHUNK_ROWS = 5_000

Columns = dict[str, list[Any]]


class Block(NamedTuple):
    """What one chunk gave, in plain values."""

    columns: Columns
    rows_read: int
    unknown: int
    rejected: int
    rejections: list[str]
    """The places and reasons of the first rejected rows."""
    doubts: list[str]
    """The checker's warnings, such as a value that this chunk never takes."""


@dataclass(frozen=True)
class Screen:
    document: Document
    sources: Sequence[str]
    read: Mapping[str, Any]
    """The options of `gdl.load`."""
    options: RunOptions

    def blocks(self, skip: int = 0, scheduler: str | None = None) -> Iterator[Block]:
        """A block for each chunk after the first `skip`, in the order of the input."""
        reading = options_for(self.document, ReadOptions.of(**self.read))
        chunks = islice(chunks_of(self.sources, reading, CHUNK_ROWS), skip, None)
        first = list(islice(chunks, 2))
        if not first and not skip:
            raise DataError("every input is empty")
        tasks = map(self._loaded, chain(first, chunks))
        jobs = job_count(self.options.jobs)
        one_core = replace(self, options=replace(self.options, jobs=1))
        if scheduler is not None:
            yield from map_tasks(one_core._block, tasks, scheduler)
        elif jobs > 1 and len(first) > 1 and isinstance(first[0], MoleculeRows):
            with Helpers() as helpers:
                yield from map_ahead(partial(one_core._block, helpers=helpers), tasks, jobs)
        else:
            yield from map(self._block, tasks)

    def table(self, blocks: Iterable[Block]) -> tuple[list[str], Iterator[list[list[Any]]]]:
        """The columns' names, and their cells block by block."""
        parts = (block.columns for block in blocks)
        first = _summed(parts) if self.options.count else next(parts)
        return list(first), (list(columns.values()) for columns in chain([first], parts))

    def _loaded(self, chunk: Chunk) -> MoleculeRows | Dataset:
        """All reading happens here, so that workers need no access to the files."""
        return chunk if isinstance(chunk, MoleculeRows) else load_for(chunk, self.document, **self.read)

    def _block(self, task: MoleculeRows | Dataset, helpers: Helpers | None = None) -> Block:
        rejections: list[str] = []
        if isinstance(task, Dataset):
            data = task
        else:
            from gdl.readers.molecules.parser import ChunkParser
            from gdl.readers.molecules.sources import molecule_dataset

            data = molecule_dataset(task.table, task.structures, task.options, ChunkParser(helpers=helpers))
            rejections = rejection_places(data)
        doubts = []
        if not isinstance(self.document, ModelTree):  # a model may well name values that some data lacks
            require_valid(self.document, data.schema)
            doubts = list(map(str, check(self.document, data.schema)))
        results = run(self.document, data, self.options)
        columns = {name: listed(column) for name, column in results.columns.items()}
        if isinstance(task, Dataset) and len(self.sources) > 1 and not self.options.count:
            columns["file"] = [data.name] * len(columns["id"])
        rejected = len(data.rejected) if rejections else 0  # loading has reported the others
        return Block(columns, len(data) + rejected, results.unknown, rejected, rejections, doubts)


def _summed(blocks: Iterable[Columns]) -> Columns:
    """The columns of `--count` for the whole input."""
    total, *_ = blocks = list(blocks)
    counted = {name: [block[name] for block in blocks] for name in total.keys() & {"count", "unknown"}}
    return total | {name: list(map(sum, zip(*parts, strict=True))) for name, parts in counted.items()}


class Tally:
    """Watches the blocks go by, and keeps what there is to say at the end."""

    def __init__(self) -> None:
        self.rows_read = self.unknown = self._rejected = 0
        self._rejections: list[str] = []
        self._doubts: list[str] = []
        self._names: list[str] | None = None

    def watch(self, blocks: Iterable[Block]) -> Iterator[Block]:
        with progress.track("Items read") as advance:
            for block in blocks:
                self.add(block)
                advance(block.rows_read)
                yield block

    def add(self, block: Block) -> None:
        if self._names is None:
            self._names, self._doubts = list(block.columns), block.doubts
        if list(block.columns) != self._names:
            raise DataError("the inputs are of different kinds, which give different columns; run them apart")
        headlines = {doubt.partition("\n")[0] for doubt in block.doubts}  # the hints differ by chunk
        self._doubts = [doubt for doubt in self._doubts if doubt.partition("\n")[0] in headlines]
        self.rows_read += block.rows_read
        self.unknown += block.unknown
        self._rejected += block.rejected
        self._rejections = (self._rejections + block.rejections)[:REJECTIONS_SHOWN]

    def messages(self) -> Iterator[str]:
        yield from self._doubts
        if self._rejected:
            yield f"warning: {describe_rejections(self._rejections, self._rejected)}"
        if self.unknown:
            yield f"warning: {self.unknown:,} of the answers hit the work limit; --work-limit raises it"

"""Running RDKit over many molecules: here or on helper processes, and through the cache."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from rdkit import Chem

from gdl.graphs.arrays import Array
from gdl.readers.molecules import chemistry
from gdl.readers.molecules.atoms import AtomTable, joined, table_by_calls
from gdl.readers.molecules.cache import as_array, as_texts, cached
from gdl.readers.processes import Helpers, map_ahead
from gdl.runtime import progress
from gdl.runtime.threads import job_count

Result = TypeVar("Result")

_BATCH = 500
_MOLECULES_WORTH_A_PROCESS = 3_000
_MOLECULES_WORTH_A_KERNEL = 50


@dataclass(frozen=True)
class Parser:
    """For a whole data set: it starts as many processes as pay off, shows progress and uses the cache."""

    jobs: int | None = None

    def batches(self, function: Callable[[str], Result], texts: Sequence[str]) -> Iterator[list[Result]]:
        work = [(function, texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH)]
        processes = min(job_count(self.jobs), len(texts) // _MOLECULES_WORTH_A_PROCESS)
        with Helpers() as helpers, progress.track("Reading molecules", len(texts)) as advance:
            for results in (
                map_ahead(lambda batch: helpers.call(chemistry.each, batch), work, processes)
                if processes > 1
                else map(chemistry.each, work)
            ):
                advance(len(results))
                yield results

    def remembered(
        self, step: str, texts: Sequence[str], compute: Callable[[], list[Array]]
    ) -> Sequence[Array]:
        return cached(step, texts, compute)

    def map(self, function: Callable[[str], Result], texts: Sequence[str]) -> list[Result]:
        return [result for batch in self.batches(function, texts) for result in batch]

    def rewrite(self, function: Callable[[str], str], smiles: Sequence[str]) -> list[str]:
        (array,) = self.remembered(function.__name__, smiles, lambda: [as_array(self.map(function, smiles))])
        return as_texts(array)

    def parse(self, smiles: Sequence[str]) -> tuple[AtomTable, dict[int, str]]:
        """The molecules that can be read, and by position why the others cannot."""
        *table, positions, reasons = self.remembered("parse", smiles, lambda: self._parse(smiles))
        return AtomTable(*table), dict(zip(positions.tolist(), as_texts(reasons), strict=True))

    def _parse(self, smiles: Sequence[str]) -> list[Array]:
        tables, faults, done = [_table([], 0)], dict[int, str](), 0
        for results in self.batches(chemistry.packed, smiles):
            faults |= {at: result for at, result in enumerate(results, done) if isinstance(result, str)}
            tables.append(_table([result for result in results if isinstance(result, bytes)], len(smiles)))
            done += len(results)
        return [*joined(tables), np.array(list(faults), np.int64), as_array(list(faults.values()))]

    def standardise(self, smiles: Sequence[str]) -> tuple[AtomTable, list[str]]:
        def compute() -> list[Array]:
            results = self.map(chemistry.standardised, smiles)
            table = _table([binary for _, binary in results], len(smiles))
            return [*table, as_array([text for text, _ in results])]

        *table, texts = self.remembered("standardise", smiles, compute)
        return AtomTable(*table), as_texts(texts)


def _table(molecules: list[bytes], total: int) -> AtomTable:
    """`total` is how many molecules the whole job has."""
    if total < _MOLECULES_WORTH_A_KERNEL:
        return table_by_calls(list(map(Chem.Mol, molecules)))
    from gdl.readers.molecules.binary import table_from_binary

    return table_from_binary(molecules)


@dataclass(frozen=True)
class ChunkParser(Parser):
    """For one chunk of a stream, which is seen once and has one core: this process's, or a helper's."""

    helpers: Helpers | None = None

    def batches(self, function: Callable[[str], Result], texts: Sequence[str]) -> Iterator[list[Result]]:
        work = (function, texts)
        yield self.helpers.call(chemistry.each, work) if self.helpers else chemistry.each(work)

    def remembered(
        self, step: str, texts: Sequence[str], compute: Callable[[], list[Array]]
    ) -> Sequence[Array]:
        return compute()

"""Programs checked against a data set and joined to it: what every search starts from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gdl.errors import GDLError
from gdl.graphs.dataset import Dataset
from gdl.language.checker import require_valid
from gdl.language.data_checks import DataChecker
from gdl.language.syntax import Program, Target
from gdl.matching.bitsets import Bitsets, evaluate, words_for
from gdl.matching.lowering import Lowered, Patterns, lower
from gdl.matching.topology import Visibility, visibility_of

ROUND_BYTES = 2**28
"""Programs whose constraints need more bits than this are matched in several rounds."""
_LARGEST_WORK_LIMIT = 2**40


@dataclass(frozen=True)
class Problem:
    programs: slice
    """Which of the caller's programs these are."""
    patterns: Patterns
    data: Dataset
    nodes: Bitsets
    edges: Bitsets
    labels: Visibility
    jobs: int | None
    work_limit: int


def problems(
    programs: Sequence[Program], data: Dataset, jobs: int | None, work_limit: int
) -> Iterator[Problem]:
    """One problem, or several in turn where all the programs' bitsets would not fit in memory at once."""
    if work_limit < 1:
        raise GDLError(f"the work limit must be at least 1, not {work_limit}")
    whole = lower(programs)
    examples = Program((*whole.node_vectors.examples, *whole.edge_vectors.examples), Target())
    if examples.descriptions and any(DataChecker(data.schema, warn=False).check([examples], None)):
        require_valid(programs, data.schema)
    for first, part in _rounds(0, whole, data) if programs else ():
        reads_label = part.node_vectors.any_label or part.edge_vectors.any_label
        yield Problem(
            slice(first, first + len(part.programs)),
            part.patterns,
            data,
            evaluate(part.node_vectors, data, "node", jobs),
            evaluate(part.edge_vectors, data, "edge", jobs),
            visibility_of(data.known_labels if reads_label else None, programs[0].target.kind),
            jobs,
            min(int(work_limit), _LARGEST_WORK_LIMIT),
        )


def _rounds(first: int, lowered: Lowered, data: Dataset) -> Iterator[tuple[int, Lowered]]:
    sides = (lowered.node_vectors, data.graphs.node_count), (lowered.edge_vectors, data.graphs.edge_count)
    room = sum(8 * (len(vectors) + 2 * len(vectors.constraints)) * words_for(size) for vectors, size in sides)
    if room <= ROUND_BYTES or len(lowered.programs) == 1:
        yield first, lowered
    else:
        half = len(lowered.programs) // 2
        yield from _rounds(first, lower(lowered.programs[:half]), data)
        yield from _rounds(first + half, lower(lowered.programs[half:]), data)

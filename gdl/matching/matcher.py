"""Which nodes, edges or graphs programs denote, and witnesses of it."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gdl.errors import GDLError, MatchLimitError
from gdl.graphs.arrays import Array, Bools, Ints
from gdl.graphs.dataset import Dataset
from gdl.language.checker import require_valid
from gdl.language.data_checks import DataChecker
from gdl.language.schema import ItemKind
from gdl.language.syntax import Program, Target
from gdl.matching.bitsets import Bitsets, evaluate, words_for
from gdl.matching.csr_search import CsrSearch, Questions
from gdl.matching.lowering import Lowered, lower
from gdl.matching.outcomes import DEFAULT_WORK_LIMIT, PENDING, UNKNOWN
from gdl.matching.topology import int32, rows_of, visibility_of
from gdl.matching.witnesses import Witnesses, fill_edges

__all__ = ["Witnesses", "find_witnesses", "match", "match_outcomes"]

ROUND_BYTES = 2**28
"""Programs whose constraints need more bits than this are matched in several rounds."""
_LARGEST_WORK_LIMIT = 2**40


def match(
    programs: Program | Iterable[Program],
    data: Dataset,
    jobs: int | None = None,
    *,
    work_limit: int = DEFAULT_WORK_LIMIT,
) -> Bools:
    """Whether a program denotes each node, edge or graph; for several, a matrix of items by programs.

    Raises MatchLimitError if some search takes more than `work_limit` steps.
    """
    if isinstance(programs, Program):
        return match((programs,), data, jobs, work_limit=work_limit)[:, 0]
    several = tuple(programs)
    outcomes = _outcomes(several, data, None, jobs, work_limit, stop_at_unknown=True)
    if outcomes.max(initial=0) >= UNKNOWN:
        number, item = np.argwhere(outcomes == UNKNOWN)[0]
        program = several[number]
        raise MatchLimitError(
            f"whether program {program.name or number + 1} matches {program.target.kind} "
            f"{data.graphs.ids(program.target.kind)[item]} is unknown: the search reached its work limit of "
            f"{work_limit:,} steps; constrain the pattern further, or raise the limit"
        )
    return outcomes.view(bool).T


def match_outcomes(
    programs: Sequence[Program],
    data: Dataset,
    items: Ints | Sequence[int] | None = None,
    *,
    jobs: int | None = None,
    work_limit: int = DEFAULT_WORK_LIMIT,
) -> Array:
    """NO, YES or UNKNOWN for each program (rows) and item (columns). Only the given items are searched."""
    return _outcomes(programs, data, items, jobs, work_limit, stop_at_unknown=False)


def find_witnesses(
    programs: Sequence[Program],
    data: Dataset,
    program_of: Ints | Sequence[int],
    items: Ints | Sequence[int],
    *,
    jobs: int | None = None,
    work_limit: int = DEFAULT_WORK_LIMIT,
) -> Witnesses:
    """A witness for each pair of `programs[program_of[i]]` and `items[i]` that has one."""
    kind = _target_kind(programs, data)
    numbers, positions = _positions(program_of, len(programs)), _positions(items, len(data.graphs.ids(kind)))
    if len(numbers) != len(positions):
        raise ValueError(f"{len(numbers)} programs were paired with {len(positions)} items")
    sizes = lower(programs).patterns.programs
    width, edge_width = int(sizes["all_variables"].max(initial=0)), int(sizes["all_edges"].max(initial=0))
    found = Witnesses(
        np.empty(len(numbers), np.uint8),
        np.empty((len(numbers), width), np.int32),
        np.empty((len(numbers), edge_width), np.int32),
    )
    for first, lowered in _rounds(programs, data):
        pairs = np.flatnonzero((numbers >= first) & (numbers < first + len(lowered.programs)))
        pairs = pairs[np.argsort(numbers[pairs], kind="stable")]
        asked = numbers[pairs] - np.int32(first)
        questions = Questions.of_pairs(asked, positions[pairs], width)
        nodes, edges = _bitsets(lowered, data)
        search = _csr_search(lowered, data, nodes, edges, jobs, work_limit, stop_at_unknown=False)
        search.answer(questions)
        part = Witnesses(
            questions.outcomes, questions.witnesses, np.full((len(pairs), edge_width), -1, np.int32)
        )
        fill_edges(lowered.patterns, search.rows, edges, search.labels, asked, questions.items, part)
        for whole, piece in zip(found, part, strict=True):
            whole[pairs] = piece
    return found


def _outcomes(
    programs: Sequence[Program],
    data: Dataset,
    items: Ints | Sequence[int] | None,
    jobs: int | None,
    work_limit: int,
    *,
    stop_at_unknown: bool,
) -> Array:
    count = len(data.graphs.ids(_target_kind(programs, data)))
    positions = np.arange(count, dtype=np.int32) if items is None else _positions(items, count)
    outcomes = np.full((len(programs), len(positions)), PENDING, np.uint8)
    for first, lowered in _rounds(programs, data):
        part = outcomes[first : first + len(lowered.programs)]
        if not part.size:
            continue
        nodes, edges = _bitsets(lowered, data)
        numbers = np.arange(len(part))
        questions = Questions(
            numbers,
            np.zeros_like(numbers),
            np.full_like(numbers, len(positions)),
            numbers * len(positions),
            positions,
            part.reshape(-1),
            np.empty((0, 0), np.int32),
        )
        _csr_search(lowered, data, nodes, edges, jobs, work_limit, stop_at_unknown).answer(questions)
        if stop_at_unknown and part.max() >= UNKNOWN:
            break
    return outcomes


def _target_kind(programs: Sequence[Program], data: Dataset) -> ItemKind:
    if not isinstance(data, Dataset):
        raise TypeError(f"expected the result of gdl.load, not {type(data).__name__}")
    if not all(isinstance(program, Program) for program in programs):
        raise TypeError("expected programs, such as gdl.parse returns")
    if len({len(program.target.variables) for program in programs}) > 1:
        kinds = " and ".join(sorted({f"{program.target.kind}s" for program in programs}))
        raise GDLError(f"these programs target {kinds}; match each kind in a call of its own")
    return programs[0].target.kind if programs else data.task


def _positions(given: Ints | Sequence[int], count: int) -> Ints:
    positions = np.asarray(given)
    if positions.ndim != 1 or (positions.size and positions.dtype.kind not in "iu"):
        raise TypeError("expected a list of positions")
    if positions.size and not 0 <= positions.min() <= positions.max() < count:
        raise IndexError(f"positions must lie between 0 and {count - 1}")
    return int32(positions)


def _rounds(programs: Sequence[Program], data: Dataset) -> Iterator[tuple[int, Lowered]]:
    """Check the programs against the data, and divide them so that each round's bitsets fit in memory."""
    lowered = lower(programs)
    examples = Program((*lowered.node_vectors.examples, *lowered.edge_vectors.examples), Target())
    if examples.descriptions and any(DataChecker(data.schema, warn=False).check([examples], None)):
        require_valid(programs, data.schema)
    return _divide(0, lowered, data)


def _divide(first: int, lowered: Lowered, data: Dataset) -> Iterator[tuple[int, Lowered]]:
    sides = (lowered.node_vectors, data.graphs.node_count), (lowered.edge_vectors, data.graphs.edge_count)
    room = sum(8 * (len(vectors) + 2 * len(vectors.constraints)) * words_for(size) for vectors, size in sides)
    if room <= ROUND_BYTES or len(lowered.programs) <= 1:
        yield first, lowered
    else:
        half = len(lowered.programs) // 2
        yield from _divide(first, lower(lowered.programs[:half]), data)
        yield from _divide(first + half, lower(lowered.programs[half:]), data)


def _bitsets(lowered: Lowered, data: Dataset) -> tuple[Bitsets, Bitsets]:
    return evaluate(lowered.node_vectors, data, "node"), evaluate(lowered.edge_vectors, data, "edge")


def _csr_search(
    lowered: Lowered,
    data: Dataset,
    nodes: Bitsets,
    edges: Bitsets,
    jobs: int | None,
    work_limit: int,
    stop_at_unknown: bool,
) -> CsrSearch:
    if work_limit < 1:
        raise GDLError(f"the work limit must be at least 1, not {work_limit}")
    needed = bool(nodes.reads_label.any() or edges.reads_label.any())
    return CsrSearch(
        lowered.patterns,
        nodes,
        edges,
        rows_of(data.graphs),
        visibility_of(data, _target_kind(lowered.programs[:1], data), needed=needed),
        data.graphs.graph_count,
        jobs,
        min(int(work_limit), _LARGEST_WORK_LIMIT),
        stop_at_unknown,
    )

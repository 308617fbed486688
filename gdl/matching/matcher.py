"""Which nodes, edges or graphs programs denote, and witnesses of it."""

from collections.abc import Iterable, Sequence

import numpy as np

from gdl.errors import GDLError, MatchLimitError
from gdl.graphs.arrays import Array, Bools, Ints
from gdl.graphs.dataset import Dataset
from gdl.language.schema import ItemKind
from gdl.language.syntax import Program
from gdl.matching.csr_search import CsrSearch, Questions
from gdl.matching.lowering import lower
from gdl.matching.outcomes import DEFAULT_WORK_LIMIT, UNKNOWN
from gdl.matching.problem import problems
from gdl.matching.topology import int32, rows_of
from gdl.matching.witnesses import Witnesses, fill_edges
from gdl.matching.word_search import search_small_graphs

__all__ = ["Witnesses", "find_witnesses", "match", "match_outcomes"]

Positions = Ints | Sequence[int]


def match(
    programs: Program | Iterable[Program],
    data: Dataset,
    jobs: int | None = None,
    *,
    work_limit: int = DEFAULT_WORK_LIMIT,
) -> Bools:
    """Whether a program denotes each node, edge or graph; for several, a matrix of items by programs.

    Raises MatchLimitError as soon as some search takes more than `work_limit` steps.
    """
    if isinstance(programs, Program):
        return match((programs,), data, jobs, work_limit=work_limit)[:, 0]
    several = tuple(programs)
    outcomes, unknown = _outcomes(several, data, None, jobs, work_limit, stop_at_unknown=True)
    if unknown:
        number, item = np.argwhere(outcomes == UNKNOWN)[0]
        program = several[number]
        name = program.name or (number + 1 if len(several) > 1 else None)
        raise MatchLimitError(
            f"whether {f'program {name}' if name else 'the program'} matches {program.target.kind} "
            f"{data.graphs.ids(program.target.kind)[item]} is unknown: the search reached its work limit of "
            f"{work_limit:,} steps; constrain the pattern further, or raise the limit"
        )
    return outcomes.view(bool).T


def match_outcomes(
    programs: Sequence[Program],
    data: Dataset,
    items: Positions | None = None,
    *,
    jobs: int | None = None,
    work_limit: int = DEFAULT_WORK_LIMIT,
) -> Array:
    """NO, YES or UNKNOWN for each program (rows) and item (columns). Only the given items are searched."""
    return _outcomes(programs, data, items, jobs, work_limit, stop_at_unknown=False)[0]


def find_witnesses(
    programs: Sequence[Program],
    data: Dataset,
    program_of: Positions,
    items: Positions,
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
    for problem in problems(programs, data, jobs, work_limit):
        pairs = np.flatnonzero((numbers >= problem.programs.start) & (numbers < problem.programs.stop))
        pairs = pairs[np.argsort(numbers[pairs], kind="stable")]
        asked = numbers[pairs] - np.int32(problem.programs.start)
        questions = Questions.of_pairs(asked, positions[pairs], width)
        CsrSearch(problem).answer(questions)
        part = Witnesses(
            questions.outcomes, questions.witnesses, np.full((len(pairs), edge_width), -1, np.int32)
        )
        fill_edges(
            problem.patterns,
            rows_of(data.graphs),
            problem.edges,
            problem.labels,
            asked,
            questions.items,
            part,
        )
        for whole, piece in zip(found, part, strict=True):
            whole[pairs] = piece
    return found


def _outcomes(
    programs: Sequence[Program],
    data: Dataset,
    items: Positions | None,
    jobs: int | None,
    work_limit: int,
    *,
    stop_at_unknown: bool,
) -> tuple[Array, bool]:
    """The outcomes, and whether the search stopped at an unknown one and left others unwritten."""
    kind = _target_kind(programs, data)
    count = len(data.graphs.ids(kind))
    positions = np.arange(count, dtype=np.int32) if items is None else _positions(items, count)
    outcomes = np.zeros((len(programs), len(positions)), np.uint8)
    for problem in problems(programs, data, jobs, work_limit):
        if not len(positions):
            break
        part, search = outcomes[problem.programs], CsrSearch(problem, stop_at_unknown)
        questions = Questions.of_table(positions, part)
        if kind == "graph":
            search_small_graphs(problem, positions, part)
            unknown = search.answer_pending(questions)
        else:
            unknown = search.answer(questions)
        if unknown and stop_at_unknown:
            return outcomes, True
    return outcomes, False


def _target_kind(programs: Sequence[Program], data: Dataset) -> ItemKind:
    if not isinstance(data, Dataset):
        raise TypeError(f"expected the result of gdl.load, not {type(data).__name__}")
    if not all(isinstance(program, Program) for program in programs):
        raise TypeError("expected programs, such as gdl.parse returns")
    if len({len(program.target.variables) for program in programs}) > 1:
        kinds = " and ".join(sorted({f"{program.target.kind}s" for program in programs}))
        raise GDLError(f"these programs target {kinds}; match each kind in a call of its own")
    return programs[0].target.kind if programs else data.task


def _positions(given: Positions, count: int) -> Ints:
    positions = np.asarray(given)
    if positions.ndim != 1 or (positions.size and positions.dtype.kind not in "iu"):
        raise TypeError("expected a list of positions")
    if positions.size and not 0 <= positions.min() <= positions.max() < count:
        raise IndexError(f"positions must lie between 0 and {count - 1}")
    return int32(positions)

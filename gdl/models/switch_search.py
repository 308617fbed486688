"""Branch and bound over the moves of `switches`: can some of them give a rival class the lead?"""

from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Bools, Floats, Ints
from gdl.models.switches import EVERY_MOVE, Clauses, Moves
from gdl.runtime.jit import kernel
from gdl.runtime.threads import StopFlag


class Rival(NamedTuple):
    """The prediction can change only if the weights of the clause lists that hold add up to the deficit."""

    lists: Ints
    weights: Floats
    deficit: float


@kernel
def _assess(
    clauses: Clauses, row: int, rival: Rival, counts: Ints, left: int, worth: Floats
) -> tuple[float, float]:
    """Bound the total after `left` more moves.

    It is at most the first result plus the second, and at most the first plus, for each move, the `worth` of
    its sets. `counts[EVERY_MOVE]` includes the moves that are left.
    """
    worth[:] = 0
    settled = open_to_gain = 0.0
    low, high = clauses.low[row], clauses.high[row]
    for term, weight in enumerate(rival.weights):
        start, end = clauses.offsets[rival.lists[term]], clauses.offsets[rival.lists[term] + 1]
        possible, breakable, most_lacking, all_lacking, scarce = True, False, 0, 0, 0
        for clause in range(start, end):
            count = counts[clauses.sets[clause]]
            reach = count + (0 if clauses.sets[clause] == EVERY_MOVE else left)
            possible &= count <= high[clause] and low[clause] <= min(reach, high[clause])
            breakable |= reach > high[clause]
            all_lacking += max(0, low[clause] - count)
            if low[clause] - count > most_lacking:
                most_lacking, scarce = low[clause] - count, clauses.sets[clause]
        if not possible:
            continue
        if all_lacking == 0:
            settled += weight
            if weight < 0 and breakable:
                open_to_gain -= weight
                for clause in range(start, end):
                    room = high[clause] - counts[clauses.sets[clause]]
                    if room < left and clauses.sets[clause] != EVERY_MOVE:
                        worth[clauses.sets[clause]] -= weight / (room + 1)
        elif weight > 0:
            open_to_gain += weight
            worth[scarce] += weight / most_lacking
        elif all_lacking == 1 and not breakable:  # a loss that all the moves left might share
            worth[scarce] += weight / left
    return settled, open_to_gain


@kernel
def _best_total(kinds: Ints, values: Floats, supply: Ints, wanted: int) -> float:
    """The value of the first `wanted` moves of these kinds, or -inf if there are too few."""
    total = 0.0
    for place, kind in enumerate(kinds):
        if wanted == 0:
            break
        taken = min(wanted, supply[kind])
        total += taken * values[place]
        wanted -= taken
    return total if wanted == 0 else -np.inf


@kernel
def _promising(
    moves: Moves, kinds: Ints, supply: Ints, worth: Floats, left: int, deficit: float
) -> tuple[Ints, Floats, int]:
    """The kinds that could help `left` moves to make up the deficit, best first, and the steps taken."""
    values = np.full(len(kinds), -np.inf)
    steps = len(kinds)
    for place, kind in enumerate(kinds):
        if supply[kind] > 0:
            value = 0.0
            for slot in range(moves.offsets[kind], moves.offsets[kind + 1]):
                value += worth[moves.sets[slot]]
            values[place] = value
            steps += moves.offsets[kind + 1] - moves.offsets[kind]
    kept = np.flatnonzero(values + (left - 1) * max(values.max(), -1e300) >= deficit)
    kept = kept[np.argsort(-values[kept])]
    return kinds[kept], values[kept], steps


@kernel
def _take(moves: Moves, kind: int, change: int, supply: Ints, counts: Ints) -> None:
    supply[kind] -= change
    for slot in range(moves.offsets[kind], moves.offsets[kind + 1]):
        counts[moves.sets[slot]] += change


@kernel
def _can_win(
    moves: Moves, clauses: Clauses, row: int, rival: Rival, size: int, barred: Ints, work_limit: int
) -> bool:
    counts, worth = np.zeros(moves.set_count, np.int64), np.empty(moves.set_count)
    counts[EVERY_MOVE] = size
    settled, open_to_gain = _assess(clauses, row, rival, counts, size, worth)
    if settled + open_to_gain < rival.deficit:
        return False
    supply = moves.supply.copy()
    for move in barred:
        supply[moves.kind_of[move]] -= 1
    kinds, values, _ = _promising(moves, np.arange(len(supply)), supply, worth, size, rival.deficit - settled)
    # Each level picks one move, from its parent's pick onwards, so that no set of moves is tried twice.
    levels = [(kinds, values, rival.deficit - settled)]
    picks = np.zeros(size, np.int64)
    work = 0
    while True:
        depth = len(levels) - 1
        kinds, values, deficit = levels[depth]
        pick, left = picks[depth], size - depth
        if _best_total(kinds[pick:], values[pick:], supply, left) >= deficit:
            _take(moves, kinds[pick], 1, supply, counts)
            settled, open_to_gain = _assess(clauses, row, rival, counts, left - 1, worth)
            work += 8 * len(rival.lists)
            deficit = rival.deficit - settled
            if (left == 1 and deficit <= 0) or work > work_limit:
                return True
            if left > 1 and open_to_gain >= deficit:
                kinds, values, steps = _promising(moves, kinds[pick:], supply, worth, left - 1, deficit)
                levels.append((kinds, values, deficit))
                picks[depth + 1] = 0
                work += steps
                continue
        elif depth == 0:
            return False
        else:
            levels.pop()
            depth -= 1
        _take(moves, levels[depth][0][picks[depth]], -1, supply, counts)
        picks[depth] += 1


@kernel
def rule_out(
    moves: Moves,
    clauses: Clauses,
    barred: tuple[Ints, Ints],
    rival: Rival,
    size: int,
    safe: Bools,
    work_limit: int,
    stop: StopFlag,
) -> None:
    """Clear `safe` for each node at which `size` moves may let the rival win. `barred` is CSR, by node.

    A search that passes the work limit gives the rival the benefit of the doubt.
    """
    offsets, barred_moves = barred
    for row in range(len(safe)):
        if safe[row] and not stop[0]:
            safe[row] = not _can_win(
                moves, clauses, row, rival, size, barred_moves[offsets[row] : offsets[row + 1]], work_limit
            )

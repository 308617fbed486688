"""Where a program's branches match, found once for all the nodes that are to be certified."""

from dataclasses import replace

import numpy as np

from gdl.graphs.arrays import Array, Bools, Ints
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.language.syntax import Builtin, Node, Program
from gdl.matching.matcher import match_outcomes
from gdl.matching.outcomes import NO, UNKNOWN
from gdl.models.binding import reads_labels

_CELLS_AT_ONCE = 1 << 26


class Places:
    """Every label that one of the items may see is shown, each node's own too. An unknown match counts."""

    def __init__(
        self,
        programs: list[Program],
        data: Dataset,
        items: Ints,
        jobs: int | None,
        extra: tuple[Column, ...] = (),
    ) -> None:
        """The programs may read `extra` columns, which follow the data's own."""
        programs, graphs = list(dict.fromkeys(programs)), data.graphs
        columns = (*graphs.node_columns, *extra)
        self._node_count, self._same_labels = graphs.node_count, True
        if (known := data.known_labels) is not None and reads_labels(programs):
            horizons = known.horizon[items]
            seen = known.rank < horizons.max()
            alone = len(np.unique(known.group)) == len(known.group)
            self._same_labels = alone and bool((known.rank[seen] < horizons.min()).all())
            columns += (replace(known.labels, name=None, missing=~(seen & known.labels.present())),)
        data = Dataset(replace(graphs, node_columns=columns), "node", name=data.name)
        self._found: dict[Program, tuple[Array, bool]] = {}
        step = max(1, _CELLS_AT_ONCE // graphs.node_count)
        for start in range(0, len(programs), step):
            some = programs[start : start + step]
            rewritten = [_with_labels_at(program, len(columns) - 1) for program in some]
            for program, outcomes in zip(some, match_outcomes(rewritten, data, jobs=jobs), strict=True):
                self._found[program] = np.packbits(outcomes != NO), not (outcomes == UNKNOWN).any()

    def of(self, program: Program) -> Bools:
        return np.unpackbits(self._found[program][0], count=self._node_count).view(bool)

    def is_exact(self, program: Program) -> bool:
        return self._found[program][1] and (self._same_labels or not reads_labels([program]))


def _with_labels_at(program: Program, column: int) -> Program:
    def moved(node: Node) -> Node:
        constraints = (
            replace(each, key=column) if each.key is Builtin.LABEL else each for each in node.constraints
        )
        return replace(node, constraints=tuple(constraints), positional=False)

    return replace(program, descriptions=(*map(moved, program.nodes), *program.edges))

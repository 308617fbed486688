"""Checking a witness without any search."""

from collections.abc import Iterable, Iterator

from gdl.graphs.dataset import Dataset
from gdl.language.expansion import expand
from gdl.language.syntax import Program
from gdl.matching.interpreter import Interpreter


class Verifier:
    """Checks any number of witnesses on one data set."""

    def __init__(self, data: Dataset) -> None:
        self._meaning = Interpreter(data)

    def faults(self, program: Program, item: int, nodes: Iterable[int], edges: Iterable[int]) -> list[str]:
        """Why this is no witness that the program denotes `item`; empty if it is one.

        `nodes` and `edges` are positions that follow `expand(program)`, and may be padded with -1.
        """
        return list(self._faults(expand(program), int(item), _unpadded(nodes), _unpadded(edges)))

    def _faults(self, program: Program, item: int, nodes: list[int], edges: list[int]) -> Iterator[str]:
        meaning, target = self._meaning, program.target
        for what, rows, described, available in (
            ("nodes", nodes, program.nodes, meaning.graphs.node_count),
            ("edges", edges, program.edges, meaning.graphs.edge_count),
        ):
            if len(rows) != len(described) or not all(0 <= row < available for row in rows):
                yield f"{rows} are not {len(described)} {what} of the data"
                return
        bound = {description.name: node for description, node in zip(program.nodes, nodes, strict=True)}
        if len(set(nodes)) < len(nodes):
            yield "two variables take the same node"
        if (
            len({meaning.graph_of[node] for node in nodes} | ({item} if target.kind == "graph" else set()))
            > 1
        ):
            yield "the nodes are not all in the item's graph"
        if target.kind == "node" and bound[target.variables[0]] != item:
            yield f"the target takes node {bound[target.variables[0]]}, not {item}"
        for variable, node in zip(program.nodes, nodes, strict=True):
            if not meaning.holds(variable, node, program, item):
                yield f"node {node} does not satisfy the description of {variable.name}"
        for description, edge in zip(program.edges, edges, strict=True):
            ends = f"({description.source}, {description.target})"
            if (bound[description.source], bound[description.target]) not in meaning.orientations(edge):
                yield f"edge {edge} does not join {ends}"
            if description.variables == target.variables and edge != item:
                yield f"the target {ends} takes edge {edge}, not {item}"
            if not meaning.holds(description, edge, program, item):
                yield f"edge {edge} does not satisfy the description of {ends}"


def _unpadded(rows: Iterable[int]) -> list[int]:
    kept = [int(row) for row in rows]
    while kept and kept[-1] == -1:
        kept.pop()
    return kept

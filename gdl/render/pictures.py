"""Real items as pictures, with parts of them highlighted."""

from collections.abc import Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Ints, gather_runs
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.models.subgraphs import item_nodes
from gdl.render.drawing import MOST_VERTICES, Link, Vertex, draw_graph
from gdl.render.svg import Drawing, class_colour, shown

Part = tuple[Ints, Ints]
"""Positions of nodes and edges in the data, such as a witness."""

_WHOLE_GRAPH_NODES = 60
_PART_NODES = 30
_CONTEXT_NODES = 10


class Picture(NamedTuple):
    drawing: Drawing
    parts: list[tuple[list[int], list[tuple[int, int]]]]
    """Each part as points of the drawing and pairs of them; empty where there was no room for it."""

    def showing(self, *numbers: int) -> Drawing:
        """The drawing with these parts highlighted."""
        return self.drawing.over(*(self.drawing.highlight(*self.parts[number]) for number in numbers))

    def layered(self) -> Drawing:
        """The drawing with a layer for each part, for a page to switch on and off."""
        return self.drawing.over(*(self.drawing.highlight(*part, class_="part") for part in self.parts))


def picture_of(data: Dataset, item: int, parts: Sequence[Part] = (), codes: Ints | None = None) -> Picture:
    """A molecule or a small graph in full; otherwise the item, as many parts as fit, and a few neighbours.

    `codes` choose the colours of labels, where they are to follow a model's classes and not the data's.
    """
    graphs = data.graphs
    members = np.empty(0, int)
    if data.task == "graph":
        offsets, grouped = graphs.graph_nodes
        members = grouped[offsets[item] : offsets[item + 1]]
    if data.task == "graph" and data.molecules is not None:
        from gdl.render.molecules import molecule_drawing

        nodes, drawing = members.tolist(), molecule_drawing(data.molecules.smiles(item, data.standardised))
    else:
        core, needed = _parts_that_fit(item_nodes(data, item).tolist(), parts)
        if 0 < len(members) <= _WHOLE_GRAPH_NODES:
            nodes = members.tolist()
        else:
            nodes, context_edges = _with_context(graphs, core or members[:1].tolist())
            needed += context_edges
        edges = _edges_among(graphs, nodes, [*([item] if data.task == "edge" else []), *needed])
        drawing = _draw(data, item, nodes, edges, set(core), data.label_codes if codes is None else codes)
    places = {node: place for place, node in enumerate(nodes)}

    def local(part: Part) -> tuple[list[int], list[tuple[int, int]]]:
        if not all(node in places for node in part[0].tolist()):
            return [], []
        ends = zip(graphs.sources[part[1]].tolist(), graphs.targets[part[1]].tolist(), strict=True)
        return [places[node] for node in part[0].tolist()], [
            (places[one], places[other]) for one, other in ends
        ]

    return Picture(drawing, list(map(local, parts)))


def _parts_that_fit(start: list[int], parts: Sequence[Part]) -> tuple[list[int], list[int]]:
    nodes, edges = dict.fromkeys(start), []
    for number, (its_nodes, its_edges) in enumerate(parts):
        grown = nodes | dict.fromkeys(its_nodes.tolist())
        if len(grown) <= (_PART_NODES if number else MOST_VERTICES - _CONTEXT_NODES):
            nodes = grown
            edges += its_edges.tolist()
    return list(nodes), edges


def _with_context(graphs: Graphs, core: list[int]) -> tuple[list[int], list[int]]:
    """The core with a few neighbours, taken from each of its nodes in turn, and the edges to them."""
    offsets, neighbours, edges = graphs.adjacent
    rows = (range(offsets[node], offsets[node + 1]) for node in core)
    reached: dict[int, int] = {}
    for turn in islice(zip_longest(*rows), _CONTEXT_NODES + len(core)):
        for slot in turn:
            if slot is not None and neighbours[slot] not in core and len(reached) < _CONTEXT_NODES:
                reached.setdefault(int(neighbours[slot]), int(edges[slot]))
    return core + list(reached), list(reached.values())


def _edges_among(graphs: Graphs, nodes: list[int], needed: list[int]) -> list[int]:
    """All of them, unless they would bury the needed ones."""
    slots, _ = gather_runs(graphs.adjacent.offsets, np.array(nodes, int))
    induced = np.unique(graphs.adjacent.edges[slots[np.isin(graphs.adjacent.neighbours[slots], nodes)]])
    if needed and len(induced) > (4 if graphs.directed else 2) * len(nodes):
        return list(dict.fromkeys(needed))
    kept: list[int] = induced[: 8 * len(nodes)].tolist()
    return kept


def _draw(
    data: Dataset, item: int, nodes: list[int], edges: list[int], named: set[int], codes: Ints
) -> Drawing:
    """Nodes and edges have the colours of the labels that the item may see."""
    graphs, known = data.graphs, data.known_labels
    own = item_nodes(data, item).tolist()
    kinds = next(
        (column for column in graphs.node_columns if column.categories and not column.left_out), None
    )
    seen = None if known is None else known.seen_by(item)

    def colour(owner: str, row: int) -> str | None:
        visible = seen is not None and data.task == owner and seen[row] and codes[row] >= 0
        return class_colour(codes[row]) if visible else None

    def label(node: int) -> str:
        if data.task == "graph" and kinds is not None and (value := kinds.value(node)) is not None:
            is_code = isinstance(value, int) and 0 <= value < len(kinds.categories)
            return shown(kinds.categories[int(value)] if is_code else value, 10)
        return shown(graphs.node_ids[node], 12) if node in named else ""

    places = {node: place for place, node in enumerate(nodes)}
    vertices = [
        Vertex(label(node), colour=colour("node", node), emphasised=data.task == "node" and node in own)
        for node in nodes
    ]
    links = []
    for edge in edges:
        ends = places[graphs.sources[edge]], places[graphs.targets[edge]]
        link = Link(*ends, emphasised=data.task == "edge" and edge == item)
        links.append(link._replace(colour=colour("edge", edge) or link.colour))
    return draw_graph(vertices, links, directed=graphs.directed)

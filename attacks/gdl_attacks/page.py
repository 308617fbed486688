"""An evaluation as one HTML file: the table, and each victim's neighbourhood with what the inspector saw."""

import os
from itertools import groupby
from typing import TYPE_CHECKING

from markupsafe import Markup

from gdl.graphs.dataset import Dataset
from gdl.render import page
from gdl.render.drawing import Link, Vertex, draw_graph
from gdl.render.svg import class_colour, shown
from gdl.runtime.files import write_text
from gdl_attacks.edits import move_ends

if TYPE_CHECKING:
    from gdl_attacks.protocol import Evaluation, Trial

_ADDED_COLOUR = "#d11f1f"
_MOST_VICTIMS, _MOST_DRAWN, _MOST_LISTED = 100, 10, 12
_PICTURES_A_ROW = 3


def write_page(evaluation: "Evaluation", path: str | os.PathLike[str]) -> None:
    data, first_run = evaluation.runs[0].subject.data, [each for each in evaluation.trials if each.run == 0]
    first_run.sort(key=lambda trial: (trial.perturbation.budget, trial.perturbation.victim))
    by_victim = [list(trials) for _, trials in groupby(first_run, lambda trial: trial.perturbation.victim)]
    sections = [
        page.section(
            f"Node {shown(trials[0].perturbation.id)}",
            *(
                page.figures(
                    (_picture(data, each), _caption(each)) for each in trials[start : start + _PICTURES_A_ROW]
                )
                for start in range(0, len(trials), _PICTURES_A_ROW)
            ),
            note=f"Predicted {shown(trials[0].perturbation.before)} on the clean graph. "
            f"Budget: {trials[0].perturbation.budget:,}.",
        )
        for trials in by_victim[:_MOST_VICTIMS]
    ]
    legend = (
        f"Below are {len(sections):,} of the first run's {len(by_victim):,} victims. Added edges are red "
        "and dashed. The inspector's top edges lie on amber, with their ranks. Colours are true labels. "
        f"Beyond those, a picture has up to {_MOST_DRAWN} added and {_MOST_DRAWN} old edges of the victim."
    )
    summary = page.section("Results", page.table(evaluation), note=legend)
    subtitle = f"Model: {evaluation.model}. Inspector: {first_run[0].finding.inspector}."
    write_text(path, page.page(f"Attacks on {data.name}", summary, *sections, subtitle=subtitle))


def _caption(trial: "Trial") -> str:
    done, found = trial.perturbation, trial.finding
    others = [shown(target if source == done.id else source) for source, target in done.edges]
    listed = ", ".join(others[:_MOST_LISTED]) + ", …" * (len(others) > _MOST_LISTED)
    text = f"{done.attack}: {done.status}, predicted {shown(done.after)}."
    if others:
        text += f" Top edges: {found.top.added.sum()} of the {len(others):,} added. Joined to: {listed}"
    return text


def _picture(data: Dataset, trial: "Trial") -> Markup:
    graphs, victim = data.graphs, trial.perturbation.victim
    added = list(map(tuple, move_ends(graphs, victim, trial.perturbation.moves).tolist()))
    top = list(map(tuple, trial.finding.top.ends[: 3 * _MOST_DRAWN].tolist()))
    start, end = graphs.adjacent.offsets[victim : victim + 2]
    old = [
        (int(graphs.sources[edge]), int(graphs.targets[edge])) for edge in graphs.adjacent.edges[start:end]
    ]

    def key(edge: tuple[int, ...]) -> tuple[int, ...]:
        return edge if graphs.directed else tuple(sorted(edge))

    # A top edge two hops out is drawn with the victim's edge that leads to it.
    reached = {node for edge in top for node in edge} - {victim}
    leading = [edge for edge in added + old if reached.intersection(edge)]
    edges = dict.fromkeys(map(key, top + leading + added[:_MOST_DRAWN] + old[:_MOST_DRAWN]))
    nodes = list(dict.fromkeys([victim, *(node for edge in edges for node in edge)]))
    ranks, is_added = {key(edge): rank for rank, edge in enumerate(top, 1)}, set(map(key, added))
    vertices = [
        Vertex(
            shown(node_id),
            colour=class_colour(code) if code >= 0 else None,
            emphasised=node == victim,
            tooltip=f"label {shown(data.classes[code])}" if code >= 0 else "no label",
        )
        for node, node_id, code in zip(
            nodes, data.ids[nodes].tolist(), data.label_codes[nodes].tolist(), strict=True
        )
    ]
    links = []
    for edge in edges:
        link = Link(nodes.index(edge[0]), nodes.index(edge[1]), (str(ranks[edge]),) if edge in ranks else ())
        links.append(
            link._replace(colour=_ADDED_COLOUR, dashed=True, emphasised=True) if edge in is_added else link
        )
    drawing = draw_graph(vertices, links, directed=graphs.directed)
    seen = drawing.highlight((), [(link.source, link.target) for link in links if link.notes])
    return drawing.over(seen).svg(f"node {shown(trial.perturbation.id)} under {trial.perturbation.attack}")

"""`gdlc explain`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from gdl.cli.data_options import data_options, jobs_option
from gdl.cli.messages import harmless, say
from gdl.cli.output import chosen_format, format_option, print_rows
from gdl.language.printer import print_label, print_program
from gdl.runtime.files import require_writable, write_text

if TYPE_CHECKING:
    from gdl.models.explanations import Explanation

_REASON_COLUMNS = ("program", "weight", "in_subgraph", "witness")
_PROGRAMS_SHOWN = 3


@click.command()
@click.argument("model_file", metavar="MODEL", type=click.Path())
@click.argument("source", metavar="DATA", type=click.Path())
@click.option("--id", "ids", metavar="ID", required=True, multiple=True, help="The item. Repeatable.")
@click.option("-o", "--output", metavar="FILE.svg", type=click.Path(), help="Also draw the explanation.")
@click.option(
    "--near-misses",
    is_flag=True,
    help="Also list programs that would change the outcome and fail only on a degree's upper bound.",
)
@data_options
@jobs_option
@format_option
def command(
    model_file: str,
    source: str,
    ids: tuple[str, ...],
    output: str | None,
    near_misses: bool,
    read: dict[str, Any],
    jobs: int | None,
    output_format: str | None,
) -> None:
    """Say why an item got its label: the programs that match it, each with its weight and a witness.

    A weight is how much the program favours the prediction over the other classes.
    """
    import numpy as np

    from gdl.models.explanations import explain_items
    from gdl.models.model import load_model
    from gdl.models.provenance import held_out
    from gdl.readers.load import load_for_model

    if output and len(ids) > 1:
        raise click.UsageError("-o draws one explanation; give one --id")
    if output:
        require_writable(output, model_file, source)
    model = load_model(model_file)
    data, _, scored = held_out(model, load_for_model(source, model.tree, **read))
    items = np.array([data.position(item_id) for item_id in ids])
    explanations = explain_items(model, data, items, near_misses=near_misses, jobs=jobs)
    if output:
        from gdl.render.explanation import explanation_svg

        write_text(output, explanation_svg(explanations[0]))
        say(f"wrote {output}")
    if chosen_format(output_format) == "table":
        for explanation in explanations:
            _tell(explanation, scored)
    else:
        rows = (_heading(each, scored) | row for each in explanations for row in _reasons(each))
        print_rows(rows, output_format)


def _heading(explanation: "Explanation", scored: str) -> dict[str, Any]:
    from gdl.graphs.splits import PART_NAMES

    data, item = explanation.data, explanation.subgraph.item
    part = scored if data.partition is None else (*PART_NAMES, None)[data.partition.parts[item]]
    return {
        "id": explanation.id,
        "split": None if part in ("all", "seen") or data.label_codes[item] < 0 else part,
        "label": data.labels[item : item + 1].tolist()[0],
        "prediction": explanation.prediction,
        "probability": explanation.probability,
    }


def _reasons(explanation: "Explanation") -> Iterator[dict[str, Any]]:
    for reason in explanation.reasons:
        cells = reason.program.name, round(reason.weight, 9), reason.in_subgraph, reason.witness
        yield dict(zip(_REASON_COLUMNS, cells, strict=True))
    if explanation.model.kind == "scorecard":
        yield {"program": "(base)", "weight": round(explanation.base_weight, 9)}
    for program in explanation.near_misses:
        yield {"program": program.name, "near_miss": True}


def _tell(explanation: "Explanation", scored: str) -> None:
    heading = _heading(explanation, scored)
    line = f"{explanation.data.task} {explanation.id}: {print_label(explanation.prediction)}"
    line += f", probability {explanation.probability:.3f}"
    if (data_label := heading["label"]) is not None:
        part = f", a {heading['split']} item" if heading["split"] else ""
        line += f" (labelled {print_label(data_label)}{part})"
    shown = [print_program(reason.program) for reason in explanation.reasons[:_PROGRAMS_SHOWN]]
    click.echo(harmless("\n\n".join([line, *shown]) + "\n"))
    print_rows(_reasons(explanation), "table")

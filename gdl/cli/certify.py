"""`gdlc certify`."""

from typing import Any

import click

from gdl.cli.data_options import data_options, jobs_option
from gdl.cli.messages import say
from gdl.cli.output import format_option, print_blocks


@click.command()
@click.argument("model_file", metavar="MODEL", type=click.Path())
@click.argument("source", metavar="DATA", type=click.Path())
@click.option("--id", "ids", metavar="ID", multiple=True, help="Certify this node. Repeatable.")
@click.option(
    "--all", "everything", is_flag=True, help="Every node, and not only those that `gdlc eval` scores."
)
@click.option(
    "--limit", type=click.IntRange(1), default=100, show_default=True, help="Stop at this many edges."
)
@jobs_option
@format_option
@data_options
def command(
    model_file: str,
    source: str,
    ids: tuple[str, ...],
    everything: bool,
    limit: int,
    jobs: int | None,
    output_format: str | None,
    read: dict[str, Any],
) -> None:
    """For each node, a number of added edges at it that provably cannot change its prediction."""
    import numpy as np

    from gdl.graphs.dataset import label_array
    from gdl.graphs.splits import PART_NAMES
    from gdl.models.certificates import certify, require_node_model
    from gdl.models.model import load_model
    from gdl.models.provenance import held_out
    from gdl.readers.load import load_for_model

    model = load_model(model_file)
    require_node_model(model)
    data, items, part = held_out(model, load_for_model(source, model.tree, **read))
    if ids:
        items = np.array([data.position(each) for each in ids])
    elif everything or not len(items):
        items = np.arange(len(data))
    radii = certify(model, data, items, limit=limit, jobs=jobs)
    predictions = model.apply(data, items, jobs)
    parts = (
        np.full(len(items), part)
        if data.partition is None
        else np.array([*PART_NAMES, ""])[data.partition.parts[items]]
    )
    columns = {
        "id": data.ids[items],
        "split": np.where(data.label_codes[items] >= 0, parts, "unlabelled"),
        "label": data.labels[items],
        "prediction": label_array(model.classes, np.where(predictions.unknown, -1, predictions.codes)),
        "radius": radii,
        "status": np.where(predictions.unknown, "unknown", "ok"),
    }
    print_blocks(list(columns), [list(columns.values())], output_format)
    if len(items) > 1:
        shares = ", ".join(
            f"{size}: {(radii >= size).mean():.1%}" for size in (1, 2, 3, 5, 10) if size <= limit
        )
        say(f"Of {len(items):,} nodes, certified against so many edges: {shares}")
    if predictions.unknown.any():
        raise click.exceptions.Exit(3)

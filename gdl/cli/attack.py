"""`gdlc attack`."""

from typing import Any

import click

from gdl.cli.data_options import data_options, jobs_option, scheduler_option, seed_option
from gdl.cli.messages import say
from gdl.cli.output import format_option, print_rows
from gdl.runtime.files import replacing, require_writable

_EDGE_COLUMNS = ("attack", "run", "victim", "source", "target", "status", "rank", "features_of")


@click.command()
@click.argument("source", metavar="DATA", type=click.Path())
@click.option(
    "--attack",
    "attacks",
    metavar="NAME",
    multiple=True,
    help="fga, rna, fga-t, fga-t-stopped, nettack, ig-attack, fga-t-e, geattack, geattack-rescored, "
    "or for a GDL model gdl-search. Repeatable. [default: all]",
)
@click.option("--model", default="gcn", show_default=True, help="A GNN's name, gdl, or a GDL model's file.")
@click.option(
    "--inspector",
    metavar="NAME",
    help="gnnexplainer, gnnexplainer-pyg or leave-one-out. "
    "[default: gnnexplainer, or a GDL model's explanation]",
)
@click.option("--top", type=click.IntRange(1), default=15, show_default=True, help="The inspector's K.")
@click.option(
    "--victims", type=click.IntRange(1), default=40, show_default=True, help="Test nodes for each run."
)
@click.option(
    "--runs", type=click.IntRange(1), default=1, show_default=True, help="Each has its own split and model."
)
@click.option(
    "--id", "ids", metavar="ID", multiple=True, help="Attack this node, and print its edges. Repeatable."
)
@click.option(
    "--target-label", metavar="LABEL", help="The class to reach. [default: the one that FGA reaches]"
)
@click.option(
    "--budget", type=click.IntRange(0), help="The most edges to add. [default: the victim's degree]"
)
@click.option(
    "--lambda",
    "stealth_weight",
    type=click.FloatRange(0),
    help="GEAttack's weight on stealth. [default: searched for each victim]",
)
@click.option("--inner-steps", type=click.IntRange(1), default=3, show_default=True, help="GEAttack's T.")
@click.option(
    "--inner-rate",
    type=click.FloatRange(0, min_open=True),
    default=0.01,
    show_default=True,
    help="GEAttack's eta.",
)
@click.option("--split", metavar="HOW", help="As for `gdlc learn`. [default: 10:10:80 at random]")
@click.option(
    "-o", "--output", metavar="FILE.html", type=click.Path(dir_okay=False), help="Draw each victim."
)
@click.option("--edges", metavar="FILE.csv", type=click.Path(dir_okay=False), help="Write every added edge.")
@seed_option
@jobs_option
@scheduler_option
@format_option
@data_options
def command(
    source: str,
    model: str,
    output: str | None,
    edges: str | None,
    output_format: str | None,
    read: dict[str, Any],
    **options: Any,
) -> None:
    """Train a model, add edges at some nodes to flip them, and see whether an explanation shows the edges."""
    from gdl.readers.load import load, load_for_model
    from gdl_attacks.protocol import evaluate, model_named

    for path in filter(None, (output, edges)):
        require_writable(path, source, model, read.get("labels"), options["split"])
    chosen = model_named(model)
    data = load(source, **read) if isinstance(chosen, str) else load_for_model(source, chosen.tree, **read)
    evaluation = evaluate(data, model=chosen, **options)
    first = evaluation.runs[0]
    attacked = first.subject.data
    scores = ", ".join(f"{run.accuracy:.3f}" for run in evaluation.runs if run.accuracy is not None)
    say(
        f"{evaluation.model} on {len(attacked):,} of {len(data):,} nodes, "
        + f"{len(attacked.train):,} of them for training"
        + (f"; test accuracy {scores}" if scores else "")
    )
    print_rows(evaluation.by_victim() if options["ids"] else evaluation, output_format)
    if edges:
        with replacing(edges) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            print_rows(evaluation.added_edges(), "csv", _EDGE_COLUMNS, file=file)
    if output:
        evaluation.save_html(output)

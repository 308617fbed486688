"""`gdlc compare`: GDL beside GNNs and their explainers."""

from pathlib import Path
from typing import Any

import click

from gdl.cli.data_options import data_options, jobs_option, scheduler_option, seed_option, split_option
from gdl.cli.messages import say
from gdl.cli.output import chosen_format, format_option, print_rows
from gdl.runtime.files import require_writable
from gdl.synthesis.methods import METHODS

_ONLY_IN_FILES = (
    "auc_std",
    "fidelity_minus_std",
    "by_default",
    "cut_short",
    "largest_class",
    "split",
    "runs",
    "explained",
)


@click.command()
@click.argument("data")
@click.option(
    "--gnn",
    "gnns",
    metavar="NAME",
    multiple=True,
    help="gcn, gat, chebynet, jknet, graphsage, gin, dgcn, or all. Repeatable. "
    "[default: gcn, graphsage, gin]",
)
@click.option(
    "--explainer",
    "explainers",
    metavar="NAME",
    multiple=True,
    help="gnnexplainer, gnnexplainer-pyg, subgraphx or pgexplainer. Repeatable. "
    "[default: gnnexplainer, subgraphx]",
)
@click.option(
    "--runs", type=click.IntRange(1), default=3, show_default=True, help="Seeds, each with its own split."
)
@click.option(
    "--sample",
    type=click.IntRange(0),
    default=10,
    show_default=True,
    help="Test items to explain in each run.",
)
@click.option("--size", type=click.IntRange(1), help="Nodes in an explanation. [default: as sparse as GDL's]")
@click.option(
    "--max-work", type=click.FloatRange(1), metavar="N", help="SubgraphX's steps for one item. [default: 1e7]"
)
@click.option("--sweep", is_flag=True, help="Print a row for every size.")
@click.option(
    "--hops",
    type=click.IntRange(1),
    default=2,
    show_default=True,
    help="The neighbourhood that sparsity counts.",
)
@click.option(
    "--method", type=click.Choice(METHODS), default=METHODS[0], show_default=True, help="How GDL learns."
)
@click.option("--max-programs", type=click.IntRange(1), metavar="N", help="The most programs in GDL's model.")
@click.option(
    "--known-labels/--no-known-labels",
    default=None,
    help="Whether GDL and the GNNs read other items' labels. [default: with a scorecard]",
)
@click.option("--as-drawn", is_flag=True, help="Do not standardise molecules.")
@click.option(
    "--device", default="cpu", show_default=True, help="Where the GNNs run, such as cuda or cuda:1."
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Also write curves and pictures.",
)
@data_options
@split_option
@seed_option
@jobs_option
@scheduler_option
@format_option
def command(
    data: str,
    read: dict[str, Any],
    sweep: bool,
    output: Path | None,
    output_format: str | None,
    **options: Any,
) -> None:
    """Learn a GDL model and GNNs on DATA, and compare their accuracy, explanations and cost.

    Lower fidelity_minus and higher sparsity are better. Times are on one core, and explain_seconds is
    for one item.
    """
    import gdl_learners
    from gdl.readers.load import load

    if output:
        require_writable(output, data)
    given = {name: value for name, value in options.items() if value not in ((), None)}
    comparison = gdl_learners.compare(load(data, **read), **given)
    rows = comparison.sweep if sweep else comparison
    on_screen = chosen_format(output_format) == "table"
    print_rows(rows, output_format, [name for name in rows[0] if not (on_screen and name in _ONLY_IN_FILES)])
    say(comparison.summary)
    if output:
        comparison.save_html(output)

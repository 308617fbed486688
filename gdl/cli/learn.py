"""`gdlc learn`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from gdl.cli.data_options import data_options, jobs_option, scheduler_option, seed_option, split_option
from gdl.cli.messages import harmless, say
from gdl.cli.output import chosen_format, format_option, print_rows
from gdl.language.printer import print_program
from gdl.runtime.files import require_writable
from gdl.synthesis.methods import METHODS

if TYPE_CHECKING:
    from gdl.models.model import Model

_COUNT = click.IntRange(1)
_FEW_TEST_ITEMS = 15


@click.command()
@click.argument("source", metavar="DATA", type=click.Path())
@click.option("-o", "--output", metavar="MODEL", type=click.Path(), help="Save the model as GDL text.")
@click.option(
    "--method", type=click.Choice(METHODS, case_sensitive=False), default=METHODS[0], show_default=True
)
@click.option("--max-programs", type=_COUNT, metavar="N", help="[default: 200 for a scorecard]")
@click.option(
    "--time-limit",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="End the search in time and keep the best model so far, as Ctrl-C does.",
)
@click.option(
    "--known-labels/--no-known-labels",
    default=None,
    help="Whether programs may read other items' training labels.  [default: scorecards do]",
)
@click.option(
    "--degrees/--no-degrees",
    default=None,
    help="Whether programs may read the built-in degrees.  [default: scorecards do]",
)
@click.option("--as-drawn", is_flag=True, help="Do not strip salts from molecules or neutralise them.")
@click.option("--positive", metavar="LABEL", help="Set a decision threshold for this rare class.")
@click.option("--start", metavar="FILE", type=click.Path(), help="Programs to keep, weight and extend.")
@click.option("--lookahead", type=_COUNT, default=1, metavar="K", help="Steps that top-down looks ahead.")
@click.option(
    "--runs", type=_COUNT, default=1, metavar="N", help="Repeat on N splits; -o saves the first model."
)
@click.option(
    "--top", type=click.IntRange(0), default=5, metavar="N", show_default=True, help="Programs to show."
)
@data_options
@split_option
@seed_option
@jobs_option
@scheduler_option
@format_option
def command(
    source: str,
    output: str | None,
    start: str | None,
    top: int,
    read: dict[str, Any],
    output_format: str | None,
    **options: Any,
) -> None:
    """Learn a model, and print its held-out scores and top programs.

    With CSV or JSON output the programs go to standard error.
    """
    from gdl.execution.repeats import learn_runs, summary
    from gdl.readers.load import load

    if output:
        require_writable(output, source, start, options["split"], read.get("labels"))
    runs = []
    for run in learn_runs(load(source, **read), start=start or (), **options):
        runs.append(run)
        if output and len(runs) == 1:
            run.model.save(output)
        if run.interrupted:
            break

    is_table = chosen_format(output_format) == "table"
    if top:
        (click.echo if is_table else say)(harmless(_top_programs(runs[0].model, top)))
    rows = [run.scores for run in runs]
    print_rows(rows + summary(rows) if len(rows) > 1 else rows, output_format)
    for caveat in _caveats(rows):
        say(caveat)
    if output:
        say(f"wrote {output}")
    if runs[-1].interrupted:
        raise KeyboardInterrupt
    if any(row["unknown"] for row in rows):
        raise click.exceptions.Exit(3)


def _caveats(rows: list[dict[str, Any]]) -> Iterator[str]:
    first = rows[0]
    if first["split"] != "test":
        yield "No items were held out, so these scores are on items that the model has seen."
    elif len(rows) == 1 and (first["items"] < _FEW_TEST_ITEMS or first["recall"] is None):
        lack = "is small" if first["items"] < _FEW_TEST_ITEMS else "lacks the rarest class"
        yield f"The test part {lack}, so these scores say little; --runs 10 averages over splits."
    if len(rows) > 1 and first["split_by"] == rows[1]["split_by"] not in ("random", "scaffold"):
        yield "Every run had the same split, so the spread is only that of the search."


def _top_programs(model: "Model", count: int) -> str:
    shown = model.programs[:count]
    if not shown:
        return "// No program beat chance on the validation items, so the model gives every item one label.\n"
    heading = f"// The top {len(shown)} of {len(model.programs)} programs"
    return "\n\n".join([heading, *map(print_program, shown)]) + "\n"

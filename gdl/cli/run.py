"""`gdlc run`."""

from typing import Any

import click

from gdl.cli.data_options import data_options, jobs_option
from gdl.cli.messages import say
from gdl.cli.output import format_option, print_blocks
from gdl.cli.reading import read_for
from gdl.language.checker import check, require_valid
from gdl.language.parser import read_file
from gdl.matching.outcomes import DEFAULT_WORK_LIMIT


@click.command()
@click.argument("file", type=click.Path())
@click.argument("source", metavar="DATA", type=click.Path())
@click.option("--witness", is_flag=True, help="Add each variable's node; for a model, its top program's.")
@click.option("--count", is_flag=True, help="Print only how many items match, or get each label.")
@click.option(
    "--interpret", is_flag=True, help="Use the slow reference interpreter, which has no work limit."
)
@click.option(
    "--work-limit",
    type=click.IntRange(1),
    default=DEFAULT_WORK_LIMIT,
    show_default=True,
    metavar="STEPS",
    help="Where the search for one program on one item gives up.",
)
@data_options
@jobs_option
@format_option
def command(file: str, source: str, read: dict[str, Any], output_format: str | None, **options: Any) -> None:
    """Print a program's matches, or a model's predictions.

    An item whose search reaches the work limit has the status `unknown`, and makes the exit status 3.
    """
    if options["witness"] and options["count"]:
        raise click.UsageError("--count prints no items, so it cannot go with --witness")
    document = read_file(file)
    data = read_for(source, document, read)
    if isinstance(document, tuple):  # a model may well name values that one data set lacks
        require_valid(document, data.schema)
        for warning in check(document, data.schema):
            say(str(warning))

    from gdl.execution.results import RunOptions, run

    results = run(document, data, RunOptions(**options))
    print_blocks(list(results.columns), [list(results.columns.values())], output_format)
    if results.unknown:
        say(f"warning: {results.unknown:,} of the answers hit the work limit; --work-limit raises it")
        raise click.exceptions.Exit(3)

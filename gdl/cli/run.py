"""`gdlc run`."""

from typing import Any

import click

from gdl.cli.data_options import data_options, jobs_option, scheduler_option
from gdl.cli.messages import say
from gdl.cli.output import format_option, print_blocks
from gdl.language.parser import read_file
from gdl.matching.outcomes import DEFAULT_WORK_LIMIT


@click.command()
@click.argument("file", type=click.Path())
@click.argument("patterns", metavar="DATA...", nargs=-1, required=True, type=click.Path())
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
@click.option(
    "-o", "--output", type=click.Path(), help="Write .csv, .csv.gz, .json or .parquet. A stopped run resumes."
)
@click.option("--restart", is_flag=True, help="Drop what an unfinished run on this output has done.")
@data_options
@jobs_option
@scheduler_option
@format_option
def command(
    file: str,
    patterns: tuple[str, ...],
    output: str | None,
    restart: bool,
    read: dict[str, Any],
    scheduler: str | None,
    output_format: str | None,
    **options: Any,
) -> None:
    """Print a program's matches, or a model's predictions.

    DATA may be several files, or a quoted glob. Tables of molecules are read in chunks, and so may be of any
    size. An item whose search reaches the work limit has the status `unknown`, and makes the exit status 3.
    """
    if options["witness"] and options["count"]:
        raise click.UsageError("--count prints no items, so it cannot go with --witness")
    document = read_file(file)

    from gdl.execution.chunks import expand_globs
    from gdl.execution.results import RunOptions
    from gdl.execution.screening import Screen, Tally

    screen, tally = Screen(document, expand_globs(patterns), read, RunOptions(**options)), Tally()
    if output is None or output == "-":
        print_blocks(*screen.table(tally.watch(screen.blocks(scheduler=scheduler))), output_format)
    else:
        from gdl.cli.saving import save_run
        from gdl.runtime.files import require_writable

        require_writable(output, file, read.get("labels"), *screen.sources)
        save_run(screen, tally, output, output_format, scheduler, restart)
    for message in tally.messages():
        say(message)
    if tally.unknown:
        raise click.exceptions.Exit(3)

"""The options that say how to read data, alike in every command."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

Command = Callable[..., Any]

_READ_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "label": ("--label", {"metavar": "COLUMN", "help": "The label's column, or a test such as 'rating<0'."}),
    "labels": ("--labels", {"metavar": "FILE", "type": click.Path(), "help": "A table of labels, joined by id."}),
    "task": ("--task", {"type": click.Choice(["node", "edge", "graph"]), "help": "What is classified."}),
    "undirected": ("--undirected", {"is_flag": True, "help": "Edges serve both ways; mirrored rows merge."}),
    "id_column": ("--id-column", {"metavar": "COLUMN", "help": "The column of ids."}),
    "smiles": ("--smiles", {"metavar": "COLUMN", "help": "The column of molecules."}),
    "source_column": ("--source", {"metavar": "COLUMN", "help": "The column where each edge starts."}),
    "target_column": ("--target", {"metavar": "COLUMN", "help": "The column where each edge ends."}),
    "feature": ("--feature", {"metavar": "COLUMN", "multiple": True, "help": "Use only these columns. Repeatable."}),
    "ignore": ("--ignore", {"metavar": "COLUMN", "multiple": True, "help": "Leave this column out. Repeatable."}),
    "columns": ("--columns", {"metavar": "A,B,C", "help": "The columns of a table without a header."}),
    "sheet": ("--sheet", {"metavar": "NAME", "help": "The sheet of a workbook."}),
    "dates": ("--dates", {"type": click.Choice(["day-first", "month-first"]), "help": "How to read 01/02/2024."}),
    "decimal": ("--decimal", {"type": click.Choice(["point", "comma"]), "help": "The decimal mark, for 1,234."}),
}  # fmt: skip


def data_options(command: Command) -> Command:
    """Add the data options, and pass those that were given as `read`, the keywords for `load`."""

    @wraps(command)
    def gathered(*arguments: Any, **options: Any) -> Any:
        read = {name: value for name in _READ_OPTIONS if (value := options.pop(name))}
        if options.get("jobs"):
            read["jobs"] = options["jobs"]
        return command(*arguments, read=read, **options)

    for name, (flag, settings) in reversed(_READ_OPTIONS.items()):
        click.option(flag, name, **settings)(gathered)
    return gathered


split_option = click.option(
    "--split",
    metavar="HOW",
    help="random, scaffold, time:COLUMN, given[:K], none, or a JSON file of ids. "
    "[default: by time where items carry one, else random]",
)
seed_option = click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="Fixes every random choice."
)
jobs_option = click.option("--jobs", type=click.IntRange(1), metavar="N", help="Cores to use. [default: all]")
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Spread the work over this Dask cluster."
)

"""The options that say how to read data, alike in every command."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

Command = Callable[..., Any]


def _option(flag: str, takes: str | list[str] | None, text: str, **more: Any) -> tuple[str, dict[str, Any]]:
    """`takes` is a placeholder, the choices, or None for a flag."""
    if isinstance(takes, list):
        return flag, {"type": click.Choice(takes, case_sensitive=False), "help": text}
    return flag, {"metavar": takes, "is_flag": takes is None, "help": text, **more}


_READ_OPTIONS = {
    "label": _option("--label", "COLUMN", "The label's column, or a test such as 'rating<0'."),
    "labels": _option("--labels", "FILE", "A table of labels, joined by id.", type=click.Path()),
    "task": _option("--task", ["node", "edge", "graph"], "What is classified."),
    "undirected": _option("--undirected", None, "Edges serve both ways; mirrored rows merge."),
    "id_column": _option("--id-column", "COLUMN", "The column of ids."),
    "smiles": _option("--smiles", "COLUMN", "The column of molecules."),
    "source_column": _option("--source", "COLUMN", "The column where each edge starts."),
    "target_column": _option("--target", "COLUMN", "The column where each edge ends."),
    "feature": _option("--feature", "COLUMN", "Use only these columns. Repeatable.", multiple=True),
    "ignore": _option("--ignore", "COLUMN", "Leave this column out. Repeatable.", multiple=True),
    "columns": _option("--columns", "A,B,C", "The columns of a table without a header."),
    "sheet": _option("--sheet", "NAME", "The sheet of a workbook."),
    "dates": _option("--dates", ["day-first", "month-first"], "How to read 01/02/2024."),
    "decimal": _option("--decimal", ["point", "comma"], "The decimal mark, which settles 1,234."),
}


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

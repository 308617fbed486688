"""What a model or a program asks of the data that it is run on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gdl.errors import DataError
from gdl.graphs.columns import find_column
from gdl.graphs.dataset import Dataset
from gdl.language.schema import ColumnKind, ItemKind
from gdl.language.syntax import Document, ModelTree, Node, Program
from gdl.readers.options import ReadOptions, no_such_column
from gdl.readers.owners import columns_of


def options_for(document: Document, given: ReadOptions) -> ReadOptions:
    return _for_model(document, given) if isinstance(document, ModelTree) else _for_programs(document, given)


def _for_model(tree: ModelTree, given: ReadOptions) -> ReadOptions:
    """The user's options, and for those not given what the model recorded."""
    if given.task not in (None, tree.task):
        raise DataError(f"the model classifies {tree.task}s, not {given.task}s")
    recorded: dict[str, Any] = {
        setting.name: setting.values[0] for setting in (*tree.input, *tree.learned) if setting.values
    }
    needed: dict[tuple[ItemKind, str], ColumnKind | None] = {
        (read.owner, read.key): read.kind for read in tree.reads if isinstance(read.key, str)
    }
    label = str(recorded.get("label", given.usual_label))
    if all(isinstance(name, str) for name in tree.classes):
        needed[tree.task, given.label or label] = "text"
    return replace(
        given,
        task=tree.task,
        undirected=given.undirected or recorded.get("undirected") is True,
        needed=needed,
        usual_label=label,
        usual={name: str(recorded[name]) for name in ReadOptions.RECORDED if name in recorded},
        usual_columns=next(
            (tuple(map(str, each.values)) for each in tree.input if each.name == "columns"), ()
        ),
        learning=False,
    )


def _for_programs(programs: Sequence[Program], given: ReadOptions) -> ReadOptions:
    needed: dict[tuple[ItemKind, str], ColumnKind | None] = {
        ("node" if isinstance(description, Node) else "edge", constraint.key): None
        for program in programs
        for description in program.descriptions
        for constraint in description.constraints
        if isinstance(constraint.key, str)
    }
    return replace(given, needed=needed, learning=False)


def check_needs(data: Dataset, tree: ModelTree) -> Dataset:
    for read in tree.reads:
        columns = columns_of(data, read.owner)
        if isinstance(read.key, str) and find_column(columns, read.key) is None:
            names = [column.name for column in columns]
            raise no_such_column(data.name, read.key, names, f"on its {read.owner}s, which the model reads")
    return data

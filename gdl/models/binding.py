"""What a model reads from data, and whether other data can serve it."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from gdl.errors import DataError
from gdl.graphs.columns import Column, find_column
from gdl.graphs.dataset import Dataset
from gdl.language.syntax import Builtin, ColumnRead, Key, ModelTree, Node, Program, Setting, Value

Owner = Literal["node", "edge"]


def setting(settings: Iterable[Setting], name: str) -> tuple[Value, ...]:
    return next((entry.values for entry in settings if entry.name == name), ())


def keys_read(programs: Iterable[Program]) -> Iterator[tuple[Owner, Key]]:
    for program in programs:
        for description in program.descriptions:
            for constraint in description.constraints:
                yield "node" if isinstance(description, Node) else "edge", constraint.key


def reads_labels(programs: Iterable[Program]) -> bool:
    return any(key is Builtin.LABEL for _, key in keys_read(programs))


def _column(data: Dataset, owner: Owner, key: str | int) -> Column | None:
    return find_column(data.graphs.node_columns if owner == "node" else data.graphs.edge_columns, key)


def columns_read(programs: Iterable[Program], data: Dataset) -> tuple[ColumnRead, ...]:
    keys = {(owner, key) for owner, key in keys_read(programs) if not isinstance(key, Builtin)}
    ordered = sorted(keys, key=lambda read: (read[0] == "edge", isinstance(read[1], str), read[1]))
    return tuple(
        ColumnRead(owner, key, column.kind) for owner, key in ordered if (column := _column(data, owner, key))
    )


def input_settings(data: Dataset) -> tuple[Setting, ...]:
    settings = {**data.read_options}
    if data.molecules is not None:
        settings["molecules"] = ("standardised" if data.standardised else "as_drawn",)
    return tuple(Setting(name, values) for name, values in settings.items())


def bind(tree: ModelTree, source: Any) -> Dataset:
    data = source
    if not isinstance(data, Dataset):
        from gdl.readers.load import load_for_model

        data = load_for_model(source, tree)
    if data.task != tree.task:
        raise DataError(
            f"the model classifies {tree.task}s, but the items of {data.name} are {data.task}s; "
            f"load it with task={tree.task!r}"
        )
    if data.graphs.directed and setting(tree.input, "undirected") == (True,):
        raise DataError(f"the model was learned on undirected edges; load {data.name} with undirected=True")
    if molecules := setting(tree.input, "molecules"):
        data = data.with_molecules(standardised=molecules == ("standardised",))
    for read in tree.reads:
        column = _column(data, read.owner, read.key)
        if column is None:
            raise DataError(f"the model reads the {read.owner} column {read.key!r}, which {data.name} lacks")
    if reads_labels(tree.programs) and data.known_labels is None:
        raise DataError(
            f"the model reads the known labels of other {tree.task}s, and {data.name} has none; give them "
            "with --label or --labels, or learn a model with --no-known-labels (known_labels=False)"
        )
    return data

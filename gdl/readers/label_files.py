"""Labels that come apart from their graphs: a table joined by id, a mapping, or one for each row."""

import os
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gdl.errors import DataError
from gdl.graphs.arrays import Array, Ints
from gdl.graphs.dataset import Dataset
from gdl.language.schema import ItemKind
from gdl.readers.labels import label_column_name
from gdl.readers.networks import positions_in
from gdl.readers.options import ReadOptions, find_name, listing, no_such_column, warn
from gdl.readers.owners import columns_of, with_columns
from gdl.readers.tables.cells import Cells, distinct_texts
from gdl.readers.tables.formats import read_table
from gdl.readers.tables.frames import is_frame
from gdl.readers.tables.headers import GRAPH_NAMES, NODE_ID_NAMES, end_names
from gdl.readers.tables.table import Table


def with_joined_labels(data: Dataset, options: ReadOptions) -> tuple[Dataset, ReadOptions]:
    """The data with the labels as one more column, and options that name it."""
    if isinstance(options.labels, str | os.PathLike) or is_frame(options.labels):
        table = _read(data, options)
    else:
        table = _listed(data, options)
    task, key_names, keys, own_keys = _keys(data, table, options)
    others = [name for name in table.fields if name not in key_names]
    wanted = options.label or options.usual_label
    if not options.label and len(others) == 1 and not label_column_name(wanted, others):
        wanted = others[0]
    if (name := label_column_name(wanted, others)) is None:
        raise no_such_column(table.place, wanted, table.fields, "to take labels from (name one with --label)")
    rows = positions_in(keys, own_keys)
    _check_join(data, table, task, name, keys, own_keys, rows)
    (column,) = table.columns(task, options, but=set(table.fields) - {name})
    column = replace(column.take(rows), missing=~column.present()[rows] | (rows < 0))
    kept = tuple(other for other in columns_of(data, task) if not find_name([other.name], name))
    return with_columns(data, task, (*kept, column)), replace(options, label=wanted, task=task)


def _read(data: Dataset, options: ReadOptions) -> Table:
    table = read_table(options.labels, ReadOptions(id_column=options.id_column), "the labels table")
    names = list(table.fields)
    ids = _spelled(data.graphs.ids(options.task or data.task))
    if len(names) == 2 and (names == ["source", "target"] or names[0] in ids):  # it has no header
        table = read_table(options.labels, ReadOptions(columns=("id", "label")), "the labels table")
    table.require_rows()
    table.require_sound_rows()
    return table


def _listed(data: Dataset, options: ReadOptions) -> Table:
    labels, task = options.labels, options.task or data.task
    if isinstance(labels, Mapping):
        ids, labels = list(labels), list(labels.values())
    else:
        ids, labels = (
            data.graphs.ids(task).tolist(),
            labels.tolist() if hasattr(labels, "tolist") else list(labels),
        )
        if len(labels) != len(ids):  # there is one for each row of the input, rejected or not
            for row in data.rejected:
                ids.insert(row.position, row.id)
        if len(labels) != len(ids):
            raise DataError(f"{len(labels):,} labels were given for the {len(ids):,} {task}s of {data.name}")
    return Table("the labels", {"id": Cells.of(ids), "label": Cells.of(labels)}, np.arange(1, len(ids) + 1))


def _spelled(ids: Array) -> list[str]:
    return list(map(str, ids.tolist()))


def _keys(
    data: Dataset, table: Table, options: ReadOptions
) -> tuple[ItemKind, tuple[str, ...], Cells, Cells]:
    """The task, the table's key columns, their keys, and the data's keys."""
    graphs = data.graphs
    if (ends := end_names(table.fields, options)) and options.task in (None, "edge"):

        def pairs(sources: list[str], targets: list[str]) -> Cells:
            directed = graphs.directed and not options.undirected
            both = zip(sources, targets, strict=True)
            return distinct_texts([" -> ".join(pair if directed else sorted(pair)) for pair in both])

        own = pairs(_spelled(graphs.node_ids[graphs.sources]), _spelled(graphs.node_ids[graphs.targets]))
        return "edge", ends, pairs(table.keys(ends[0]).rows(), table.keys(ends[1]).rows()), own
    task = options.task or (
        "edge" if table.find("edge_id") else "node" if table.find(*NODE_ID_NAMES[1:]) else data.task
    )
    usual = {"node": NODE_ID_NAMES, "edge": ("id", "edge_id"), "graph": ("id", *GRAPH_NAMES)}[task]
    name = table.find(options.id_column or "id", *usual) or next(iter(table.fields))
    return task, (name,), table.keys(name), distinct_texts(_spelled(graphs.ids(task)))


def _check_join(
    data: Dataset, table: Table, task: str, name: str, keys: Cells, own_keys: Cells, rows: Ints
) -> None:
    labels, last = table.cells(name).codes, positions_in(keys, keys)
    if len(clashes := np.flatnonzero(labels != labels[last])):
        row = clashes[0]
        key = keys.texts[keys.codes[row]]
        raise DataError(f"{table.at(row)}: {key!r} has another label on line {table.lines[last[row]]}")
    if (rows < 0).all():
        raise DataError(
            f"{table.place} labels no {task} of {data.name}: its ids start {listing(keys.texts, 3)}, "
            f"and the data's {listing(own_keys.texts, 3)}. See --id-column and --task"
        )
    known = {*own_keys.texts, *(str(row.id) for row in data.rejected)}
    if strangers := [key for key in keys.texts if key not in known]:
        warn(f"{table.place}: passed over the labels of {listing(strangers, 5)}, not in {data.name}")

"""Data sets of molecules, from a table or a list."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from gdl.errors import DataError
from gdl.graphs.dataset import Dataset, RejectedRow
from gdl.readers.molecules import chemistry
from gdl.readers.molecules.library import Library
from gdl.readers.molecules.parser import Parser
from gdl.readers.options import ReadOptions, find_name, warn
from gdl.readers.rejections import describe_rejections, rejection_places
from gdl.readers.tables.cells import Cells, id_array
from gdl.readers.tables.sdf import MOL_BLOCK
from gdl.readers.tables.table import Table

Written = tuple[str, list[int]] | str
"""A SMILES with the numbers that its atoms had before, or why there is none."""


def read_molecule_table(table: Table, structures: str, options: ReadOptions) -> Dataset:
    require_distinct_ids(table, options)
    return _reported(molecule_dataset(table, structures, options, Parser(options.jobs)), options)


def require_distinct_ids(table: Table, options: ReadOptions) -> None:
    if name := id_name(table, options):
        advice = "; choose another column with --id-column, or number the rows with --ignore id"
        table.require_distinct(table.keys(name), "id", advice)


def read_molecule_list(molecules: Sequence[Any], options: ReadOptions) -> Dataset:
    """SMILES and RDKit molecules. None, which RDKit gives for a bad SMILES, is a rejected row."""
    table = Table("the list", {}, np.arange(1, len(molecules) + 1))
    if all(isinstance(molecule, str) for molecule in molecules):
        return read_molecule_table(replace(table, fields={"smiles": Cells.of(molecules)}), "smiles", options)
    written: list[Written] = [
        (molecule.strip(), []) if isinstance(molecule, str)
        else chemistry.written(molecule) if hasattr(molecule, "GetAtoms")
        else f"{molecule!r} is no molecule"
        for molecule in molecules
    ]  # fmt: skip
    return _reported(_from_written(table, written, options, Parser(options.jobs)), options)


def id_name(table: Table, options: ReadOptions) -> str | None:
    if options.id_column:
        return table.require(options.id_column, "to take ids from")
    return None if find_name(options.ignore, "id") else table.find("id")


def molecule_dataset(table: Table, structures: str, options: ReadOptions, parser: Parser) -> Dataset:
    """The rows that can be read, which may be none."""
    texts = table.cells(structures).rows()
    table = replace(table, fields={name: cells for name, cells in table.fields.items() if name != structures})
    if structures == MOL_BLOCK:
        return _from_written(table, parser.map(chemistry.written_from_block, texts), options, parser)
    return _from_smiles(table, texts, options, parser)


def _from_written(table: Table, written: Sequence[Written], options: ReadOptions, parser: Parser) -> Dataset:
    faults = {row: result for row, result in enumerate(written) if isinstance(result, str)}
    pairs = [("", []) if isinstance(result, str) else result for result in written]
    data = _from_smiles(replace(table, faults=faults), [smiles for smiles, _ in pairs], options, parser)
    rejected = {row.position for row in data.rejected}
    numbers = [atoms for row, (_, atoms) in enumerate(pairs) if row not in rejected]
    complete = np.array(list(map(len, numbers))) == np.diff(data.graphs.graph_nodes.offsets)
    kept = chain.from_iterable(atoms for atoms, whole in zip(numbers, complete, strict=True) if whole)
    data.graphs.node_ids[complete[data.graphs.node_graph]] = list(kept)
    return data


def _from_smiles(table: Table, texts: list[str], options: ReadOptions, parser: Parser) -> Dataset:
    for row in table.faults:
        texts[row] = ""
    atoms, faults = parser.parse(texts)
    faults.update(table.faults)
    name = id_name(table, options)
    ids = id_array(table.cells(name).as_ids().rows()) if name else np.arange(len(table)) + table.first_row
    rejected = tuple(
        RejectedRow(ids[row : row + 1].tolist()[0], row, int(table.lines[row]), reason)
        for row, reason in faults.items()
    )
    if faults:
        kept = np.delete(np.arange(len(table)), list(faults))
        table, ids, texts = table.take(kept), ids[kept], [texts[row] for row in kept.tolist()]
    graphs = atoms.graphs(ids)
    return Dataset(
        graphs,
        "graph",
        name=table.place,
        side_columns=table.columns("graph", options, but=[name]),
        molecules=Library(texts, atoms, graphs, parser),
        rejected=rejected,
    )


def _reported(data: Dataset, options: ReadOptions) -> Dataset:
    if data.rejected:
        message = describe_rejections(rejection_places(data), len(data.rejected))
        if not len(data) and options.learning:
            raise DataError(f"{data.name} holds no molecule that can be read; {message}")
        warn(message)
    return data

"""Choosing the reader for a file, a folder or a table."""

from pathlib import Path

from gdl.errors import DataError
from gdl.graphs.dataset import Dataset
from gdl.readers.files import format_suffix, reading
from gdl.readers.networks import find_tables, network_dataset, read_network
from gdl.readers.options import ReadOptions, listing
from gdl.readers.tables.cells import Cells
from gdl.readers.tables.formats import TABLE_SUFFIXES, read_table
from gdl.readers.tables.headers import SAMPLE_ROWS, end_names, smiles_column, smiles_name
from gdl.readers.tables.sdf import MOL_BLOCK
from gdl.readers.tables.table import Table

_XML_AND_GML = (".graphml", ".xml", ".gml")


def holds_a_table(path: Path) -> bool:
    return path.is_file() and format_suffix(path) not in (".npz", *_XML_AND_GML)


def read_path(path: Path, options: ReadOptions) -> Dataset:
    if path.is_dir():
        with reading(path, "a folder"):
            files = sorted((path / "raw" if (path / "raw").is_dir() else path).iterdir())
        return _read_folder(path, files, options)
    if holds_a_table(path):
        return table_dataset(read_table(path, options), options)
    if not path.is_file():
        raise DataError(f"{path} is not an ordinary file; save its content as one first")
    if format_suffix(path) == ".npz":
        from gdl.readers.npz import read_npz

        return read_npz(path, str(path))
    from gdl.readers.markup import read_markup

    return read_markup(path, options)


def _read_folder(folder: Path, files: list[Path], options: ReadOptions) -> Dataset:
    place = str(folder)
    if "edges" in (tables := find_tables(folder)):
        return read_network(dict(tables), place, options)
    for file in files:
        if file.name.endswith("_A.txt"):
            from gdl.readers.tu import read_tu

            return read_tu(file, place)
        if file.match("ind.*.graph"):
            from gdl.readers.planetoid import read_planetoid

            return read_planetoid(file, place)
        if file.name == "out1_graph_edges.txt":
            from gdl.readers.webkb import read_webkb

            return read_webkb(file, place)
    readable = [file for file in files if format_suffix(file) in (*TABLE_SUFFIXES, ".npz") and file.is_file()]
    if len(readable) == 1 and not tables:
        return read_path(readable[0], options)
    raise DataError(
        f"{folder} has no edges.csv, and is no TU, Planetoid or WebKB data set; "
        f"it holds: {listing([file.name for file in files]) or 'nothing'}"
    )


def structure_column(table: Table, options: ReadOptions) -> str | None:
    """The column that holds molecules, if this is a table of them."""
    if options.smiles:
        return table.require(options.smiles, "to take SMILES from")
    if MOL_BLOCK in table.fields:
        return MOL_BLOCK
    if options.source_column or options.target_column or end_names(table.fields, options):
        return table.find("smiles", "canonical_smiles", "isomeric_smiles")
    if name := smiles_name(table.fields):
        return name
    texts = {name: cells for name, cells in table.fields.items() if isinstance(cells, Cells)}
    position = smiles_column(
        [[cells.texts[code] for code in cells.codes[:SAMPLE_ROWS]] for cells in texts.values()]
    )
    return None if position is None else list(texts)[position]


def table_dataset(table: Table, options: ReadOptions) -> Dataset:
    table.require_rows()
    options = options.fitted_to(table.fields)
    if structures := structure_column(table, options):
        from gdl.readers.molecules.sources import read_molecule_table

        return read_molecule_table(table, structures, options)
    return network_dataset(table.place, options, table)

"""`gdl.load`: from whatever the user has to a data set."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from gdl.errors import DataError
from gdl.graphs.dataset import Dataset
from gdl.language.schema import ItemKind
from gdl.language.syntax import Document, ModelTree, Value
from gdl.readers.features import with_chosen_features, with_given_split, with_sound_features, with_time
from gdl.readers.labels import with_label
from gdl.readers.needs import check_needs, options_for
from gdl.readers.options import ReadOptions
from gdl.readers.paths import read_path
from gdl.readers.undirected import merge_mirrored


def load(
    source: Any,
    *,
    label: str | None = None,
    task: ItemKind | None = None,
    undirected: bool = False,
    id_column: str | None = None,
    smiles: str | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
    feature: str | Iterable[str | int] = (),
    ignore: str | Iterable[str | int] = (),
    columns: str | Iterable[str] | None = None,
    labels: Any = None,
    sheet: str | None = None,
    dates: Literal["day-first", "month-first"] | None = None,
    decimal: Literal["point", "comma"] | None = None,
    jobs: int | None = None,
) -> Dataset:
    """Read a file, a folder, a benchmark's name or Python objects. The options are the command line's.

    `label` is a column, or a test on one such as `"rating<0"`. `labels` brings them from elsewhere: a table
    to join by id, a mapping from ids, or one for each row. `feature` names the only columns to learn from,
    and `ignore` those not to. `columns` names the columns of a table without a header. `dates` and `decimal`
    settle 01/02/2024 and 1,234 where the table does not.
    """
    given = dict(locals())
    return read(given.pop("source"), ReadOptions.of(**given))


def load_for_model(source: Any, tree: ModelTree, **options: Any) -> Dataset:
    """Read data as a model's own was read, with the columns that it needs under its names and types."""
    if isinstance(source, Dataset):
        return source
    return check_needs(read(source, options_for(tree, ReadOptions.of(**options))), tree)


def load_for(source: Any, document: Document, **options: Any) -> Dataset:
    """Read data to run a model or programs on. Programs may read any column, in any letter case."""
    if isinstance(document, ModelTree):
        return load_for_model(source, document, **options)
    return (
        source
        if isinstance(source, Dataset)
        else read(source, options_for(document, ReadOptions.of(**options)))
    )


def read(source: Any, options: ReadOptions) -> Dataset:
    if isinstance(source, Dataset):
        plain = options.labels is None and options.task in (None, source.task)
        unchanged = plain and replace(options, task=None, jobs=None) == ReadOptions()
        return source if unchanged else finish(source, options)
    if not isinstance(source, str | os.PathLike):
        from gdl.readers.objects import read_object

        return finish(read_object(source, options), options)
    if source and os.path.exists(path := Path(source).expanduser()):  # noqa: PTH110 (Path.exists raises on a name too long)
        return finish(read_path(path, options), options)
    from gdl.readers.catalogue import read_named

    return finish(*read_named(os.fspath(source), options))


def finish(data: Dataset, options: ReadOptions) -> Dataset:
    """The steps that all formats share, once a reader has given every column."""
    if data.molecules is not None and options.task not in (None, "graph"):
        raise DataError(
            f"{data.name} holds molecules, which are classified as graphs and not by {options.task}"
        )
    if options.labels is not None:
        from gdl.readers.label_files import with_joined_labels

        data, options = with_joined_labels(data, options)
    data = with_given_split(with_chosen_features(with_label(data, options), options))
    recorded: dict[str, tuple[Value, ...]] = {}
    if options.undirected:
        data, recorded["undirected"] = merge_mirrored(data), (True,)
    data = with_sound_features(with_time(data), options)
    recorded |= {name: (value,) for name in ReadOptions.RECORDED if (value := getattr(options, name))}
    if options.columns:
        recorded["columns"] = options.columns
    if data.molecules is not None and not data.standardised:
        from gdl.readers.molecules.library import Library

        if isinstance(data.molecules, Library):
            data = replace(data, molecules=replace(data.molecules, drawn=data.graphs))
    return replace(data, read_options={**data.read_options, **recorded})

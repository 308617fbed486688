"""What each column is for: a feature, the items' time, the data's own split, or nothing."""

import re
from dataclasses import replace

import numpy as np

from gdl.errors import DataError
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.splits import PART_NAMES, TEST, TRAIN, UNUSED, VAL
from gdl.language.schema import ItemKind
from gdl.readers.labels import MAKES_THE_LABEL
from gdl.readers.leaks import why_unfit
from gdl.readers.matrices import parts_from_masks
from gdl.readers.options import ReadOptions, find_name, fold, no_such_column, warn
from gdl.readers.owners import OWNERS, all_names, columns_of, swapped, with_columns
from gdl.readers.tables.cells import Dates, Unclear

_TIME_NAME = re.compile(r"time|timestamp|date|datetime|ts|unixtime|timestep|createdat")
_PARTS = {
    "train": TRAIN,
    "training": TRAIN,
    "val": VAL,
    "valid": VAL,
    "validation": VAL,
    "dev": VAL,
    "test": TEST,
    "testing": TEST,
}


def _names(chosen: tuple[str, ...], column: Column, position: int) -> bool:
    return str(position) in chosen if column.name is None else find_name(chosen, column.name) is not None


def with_chosen_features(data: Dataset, options: ReadOptions) -> Dataset:
    """Apply `feature` and `ignore`. A column without a name is known by its position."""
    features = [(column, at) for owner in OWNERS[:2] for at, column in enumerate(columns_of(data, owner))]
    others = [*all_names(data), "id"]
    for name in (*options.feature, *options.ignore) if options.learning else ():
        if not any(_names((name,), *feature) for feature in features):
            if not find_name(others, name):
                raise no_such_column(data.name, name, all_names(data), "to use or ignore")
            if name in options.feature:
                raise DataError(
                    f"{data.name}: {name!r} cannot be a feature, as programs read only nodes and edges"
                )

    def marked(owner: ItemKind, column: Column, position: int) -> Column:
        if column.left_out:
            return column
        if _names(options.ignore, column, position):
            return replace(column, left_out="--ignore names it")
        if options.feature and owner != "graph" and not _names(options.feature, column, position):
            return replace(column, left_out="--feature names only others")
        return column

    for owner in OWNERS:
        columns = columns_of(data, owner)
        data = with_columns(
            data, owner, tuple(marked(owner, column, at) for at, column in enumerate(columns))
        )
    return data


def with_given_split(data: Dataset) -> Dataset:
    """A column of train, val and test, or the columns train_mask and test_mask, are the data's own split."""
    named = {fold(column.name): column for column in columns_of(data, data.task) if column.name}
    used, splits = [], list(data.given_splits)
    for column in named.values():
        parts = [_PARTS.get(word.lower(), UNUSED) for word in column.categories[: len(_PARTS) + 1]]
        if column.kind == "text" and {TRAIN, TEST} <= set(parts) and UNUSED not in parts:
            splits.append(np.where(column.present(), np.array(parts)[column.values], UNUSED).astype(np.int8))
            used.append(column)
    masks = [named.get(f"{part}mask") for part in PART_NAMES]
    if masks[TRAIN] and masks[TEST] and all(mask.kind != "text" for mask in masks if mask):
        members = [mask.present() & (mask.dense() != 0) if mask else np.zeros(len(data)) for mask in masks]
        splits.append(parts_from_masks(data.name, members, len(data)))
        used += filter(None, masks)
    for column in used:
        data = swapped(data, data.task, column, replace(column, left_out="it is the data's own split"))
    return replace(data, given_splits=tuple(splits))


def with_time(data: Dataset) -> Dataset:
    """The items' time is a numeric column that is named as one, else the first full column of dates."""
    columns = [
        column for column in columns_of(data, data.task) if column.name and column.left_out != MAKES_THE_LABEL
    ]
    named = [column for column in columns if _TIME_NAME.fullmatch(fold(column.name or ""))]
    for column in named + [
        column for column in columns if isinstance(column, Dates) and column.present().all()
    ]:
        if column.kind == "number" and column.size and column.dense().min() != column.dense().max():
            return replace(data, time_column=column.name)
        if isinstance(column, Unclear) and data.task == "graph" and data.classes and not column.left_out:
            raise DataError(f"{column.doubt}, or leave the column out with --ignore")
    return data


def with_sound_features(data: Dataset, options: ReadOptions) -> Dataset:
    """Stop at a feature that cannot be read, and hold back those that only seem to predict the label."""
    for owner in OWNERS[:2]:
        for position, column in enumerate(columns_of(data, owner)):
            if column.left_out or column.name is None:
                continue
            chosen = _names(options.feature, column, position)
            guarded = options.learning and not chosen and data.molecules is None and len(data.classes) > 1
            if guarded and (reason := why_unfit(data, owner, column)):
                warn(
                    f"{data.name}: left out the {owner} column {column.name!r}: {reason}. "
                    "To use it all the same, name it and the other features with --feature"
                )
                data = swapped(data, owner, column, replace(column, left_out=reason))
            elif isinstance(column, Unclear) and not chosen and _will_be_read(owner, column, options):
                raise DataError(column.doubt + ", or leave the column out with --ignore" * options.learning)
            elif isinstance(column, Unclear) and chosen:
                warn(f"{column.doubt}. The column is read as text")
    return data


def _will_be_read(owner: ItemKind, column: Column, options: ReadOptions) -> bool:
    return options.learning or (owner, column.name) in options.needed

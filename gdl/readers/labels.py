"""Finding the label among a data set's columns, which also settles the task."""

import re
import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np

from gdl.errors import DataError
from gdl.graphs.columns import Column, find_column
from gdl.graphs.dataset import Dataset
from gdl.language.schema import ItemKind
from gdl.language.syntax import Interval, OneOf
from gdl.readers.options import ReadOptions, find_name, listing, no_such_column, warn
from gdl.readers.owners import OWNERS, all_names, columns_of, graph_of, lifted, swapped
from gdl.readers.tables.cells import Unclear
from gdl.readers.tables.dates import parse_dates
from gdl.readers.tables.numbers import AmbiguousError, parse_numbers

MAKES_THE_LABEL = "the label is made from it"
_TEST = re.compile(r"(.+?)\s*(<=|>=|==|!=|<|>|=)\s*(.+)", re.DOTALL)
_MAX_NUMBERED_CLASSES = 200
_MAX_FRACTIONAL_CLASSES = 10
_NO_LABEL = ("n/a", "nan", "null", "#n/a", "<na>", "?")


def label_column_name(label: str, names: list[str]) -> str | None:
    """The column that a label option names, or tests."""
    test = _TEST.fullmatch(label)
    return find_name(names, label, *([test[1]] if test else []))


def with_label(data: Dataset, options: ReadOptions) -> Dataset:
    """`data` is as a reader left it: its task is the format's usual one, and its label the format's own."""
    wanted = options.label or options.usual_label
    name = label_column_name(wanted, _candidates(data))
    if name is None:
        is_own = data.label_column and label_column_name(wanted, [data.label_column.name or ""])
        if options.label and not is_own:
            test = _TEST.fullmatch(wanted)
            raise no_such_column(
                data.name, test[1] if test else wanted, _candidates(data), "to take labels from"
            )
        if options.task not in (None, data.task):
            return replace(data, task=options.task or data.task, label_column=None, given_splits=())
        if data.label_column is None or not is_own:
            return data
        column, data = data.label_column, replace(data, label_column=None)
    else:
        data, column = _taken_out(data, name, wanted, options.task)
    is_test = find_name([column.name], wanted) is None
    try:
        if isinstance(column, Unclear) and (is_test or _why_no_classes(column)):
            raise DataError(column.doubt)
        labels = (
            _tested(data.name, column, wanted) if is_test else _as_classes(data, column, options.learning)
        )
    except DataError as error:
        if options.label:
            raise
        warn(str(error))  # the user may want no labels at all
        return data
    return replace(data, label_column=labels)


def _candidates(data: Dataset) -> list[str]:
    return all_names(data) if data.molecules is None else [column.name or "" for column in data.side_columns]


def _taken_out(data: Dataset, name: str, wanted: str, task: ItemKind | None) -> tuple[Dataset, Column]:
    holders = {
        owner: column
        for owner in (OWNERS if data.molecules is None else OWNERS[-1:])
        if (spelled := find_name([column.name for column in columns_of(data, owner)], name))
        and (column := find_column(columns_of(data, owner), spelled))
    }
    if task not in holders and len(holders) > 1:
        raise DataError(
            f"{data.name}: the {' and the '.join(f'{owner}s' for owner in holders)} have a column {name!r}; "
            "say which holds the labels with --task"
        )
    owner = task if task in holders else next(iter(holders))
    column = labels = holders[owner]
    task = task or owner
    if task != owner:
        whole = lifted(column, graph_of(data, owner), data.graphs.graph_count) if task == "graph" else None
        if whole is None:
            raise DataError(
                f"{data.name}: {name!r} is a column of the {owner}s, so it cannot label the {task}s"
            )
        labels = whole
    tested = () if find_name([name], wanted) else (replace(column, left_out=MAKES_THE_LABEL),)
    splits = data.given_splits if task == data.task else ()
    return replace(
        swapped(data, owner, column, *tested), task=task, label_column=None, given_splits=splits
    ), labels


def _tested(place: str, column: Column, label: str) -> Column:
    test = _TEST.fullmatch(label)
    assert test
    sign, text = test[2], test[3].strip().strip("'\"")
    value: Any = {"true": True, "false": False}.get(text.lower(), text) if column.kind != "text" else text
    if column.kind != "text" and isinstance(value, str):
        try:
            numbers = parse_numbers([text], "point", padded=True)
            numbers = parse_dates([text], None) if numbers is None else numbers
        except AmbiguousError:
            numbers = None
        if numbers is None:
            raise DataError(
                f"the label {label!r} compares the numbers in {column.name!r} with {text!r}, which is none"
            )
        value = numbers[0].item()
    if sign in ("=", "==", "!="):
        holds = column.satisfies(OneOf((value,))) != (sign == "!=")
    elif column.kind == "text":
        raise DataError(
            f"{place}: the label {label!r} needs numbers, but {column.name!r} holds text, such as "
            f"{listing([repr(category) for category in column.categories], 3)}"
        )
    else:
        upper = sign in ("<=", ">")
        holds = column.satisfies(Interval(None, value) if upper else Interval(value, None)) == ("=" in sign)
    return Column(label, "boolean", holds, column.size, ~column.present())


def _as_classes(data: Dataset, column: Column, learning: bool) -> Column:
    values, present = column.dense(), column.present()
    if (
        values.dtype.kind == "f"
        and (np.abs(values[present]) < 2**53).all()
        and not (values[present] % 1).any()
    ):
        whole = np.where(present, values, 0).astype(np.int64)
        column = replace(column, values=whole, missing=~present, rows=None)
    if learning and (problem := _why_no_classes(column)):
        raise DataError(f"{data.name}: {column.name!r} cannot be the label: {problem}{_advice(data, column)}")
    if column.kind == "text":
        column = _one_spelling_a_class(data.name, column)
    return Column(column.name, column.kind, column.dense(), column.size, column.missing, column.categories)


def _advice(data: Dataset, column: Column) -> str:
    ways = []
    if column.kind == "number":
        middle = np.quantile(column.dense()[column.present()], 0.5, method="lower")
        ways.append(f"make two classes with a test, as in --label '{column.name}>={middle:.3g}'")
    others = [other for other in columns_of(data, data.task) if other.name and not other.left_out]
    if better := [other.name for other in others if not _why_no_classes(other, fewest=2)]:
        ways.append(f"try another column with --label: {listing(better, 8)}")
    return f"; {', or '.join(ways)}" if ways else ""


def _why_no_classes(column: Column, fewest: int = 0) -> str | None:
    values = column.dense()[column.present()]
    distinct = np.unique(values)
    fractional = values.dtype.kind == "f" and not np.array_equal(distinct, distinct.round())
    if column.kind == "number" and len(distinct) > (
        _MAX_FRACTIONAL_CLASSES if fractional else _MAX_NUMBERED_CLASSES
    ):
        return f"it is continuous, with {len(distinct):,} different values"
    if len(distinct) >= 8 and 2 * len(distinct) > len(values):
        return f"it has {len(distinct):,} different values for {len(values):,} items"
    return "it has too few values" if len(distinct) < fewest else None


def _plain_form(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().removesuffix(".")


def _one_spelling_a_class(place: str, column: Column) -> Column:
    """`Active` and `active` are one class, under the commoner spelling. `N/A` is none."""
    present, forms = column.present(), list(map(_plain_form, column.categories))
    usual: dict[str, str] = {}
    for code in np.argsort(
        -np.bincount(column.values[present], minlength=len(forms)), kind="stable"
    ).tolist():
        usual.setdefault(forms[code], column.categories[code])
    if len(usual) <= 3 and len(usual.keys() - {"na"}) == 2:  # among many classes, NA is a continent
        usual.pop("na", None)
    usual = {form: name for form, name in usual.items() if form not in _NO_LABEL}
    changes = [
        f"{name!r} as {repr(usual[form]) if form in usual else 'no label'}"
        for name, form in zip(column.categories, forms, strict=True)
        if usual.get(form) != name
    ]
    if not changes:
        return column
    warn(f"{place}: in {column.name!r}, read {listing(changes, 5)}")
    classes = sorted(usual.values())
    positions = {name: position for position, name in enumerate(classes)}
    codes = np.array([positions[usual[form]] if form in usual else -1 for form in forms])[column.values]
    return replace(column, values=codes.clip(0), missing=~present | (codes < 0), categories=tuple(classes))

"""From a feature column to the conditions on it that are worth trying."""

import math
from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Array, Ints
from gdl.graphs.columns import Column
from gdl.language.syntax import Condition, Interval, Number, OneOf, Value

_MOST_CATEGORIES = 200
_LARGEST_SET = 8
_MOST_EQUALITIES = 8
_MOST_ROWS = 200_000


class Sample(NamedTuple):
    """The rows that bins are made from, and for each row of the column the class it speaks for, or -1."""

    rows: Ints
    classes: Ints

    @classmethod
    def of(cls, rows: Ints, classes: Ints) -> "Sample":
        return cls(rows[:: math.ceil(max(1, len(rows)) / _MOST_ROWS)], classes)


def conditions(column: Column, sample: Sample, cuts: int, *, sets: bool, wide: bool) -> list[Condition]:
    """In a wide table, a column that is mostly zero is asked only how far from zero it is."""
    rows = sample.rows[column.present()[sample.rows]]
    values, classes = column.dense()[rows], sample.classes[rows]
    if not len(values):
        return []
    if column.kind in ("text", "code"):
        return _categorical(column, values, classes, sets)
    if wide and 4 * np.count_nonzero(values) < len(values) and values.min() == 0:
        return _rare_numeric(column, values, cuts)
    distinct, counts = np.unique(values, return_counts=True)
    if column.kind == "boolean":
        return [OneOf((bool(value),)) for value in distinct]
    return _numeric(column, distinct, counts, cuts, _telling_cuts(values, classes, distinct))


def _number(column: Column, stored: object) -> Number:
    value = column.decode(stored)
    assert value is not None and not isinstance(value, str)
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _shortest_between(low: Number, high: Number, *, including: Number) -> Number:
    """A number with few digits that parts two neighbouring values; it may be the one named `including`."""
    if isinstance(low, int) and isinstance(high, int) and high - low < 10:
        return including
    gap = high - low
    if not math.isfinite(gap):
        return including
    coarsest = -math.ceil(math.log10(max(abs(low), abs(high))))
    for digits in range(coarsest, 2 - math.floor(math.log10(gap))):
        rounded = round(low + gap / 2, digits)
        if low < rounded < high or rounded == including:
            return int(rounded) if digits <= 0 and abs(rounded) < 2**53 else rounded
    return including


def _cut_near(column: Column, distinct: Array, place: int, slack: int) -> tuple[Number, Number]:
    """An upper bound for the values before `place` and a lower bound for the rest, give or take `slack`."""
    low = _number(column, distinct[max(0, place - 1 - slack)])
    high = _number(column, distinct[min(len(distinct) - 1, place + slack)])
    return _shortest_between(low, high, including=low), _shortest_between(low, high, including=high)


def _quantile_places(counts: Ints, shares: Array) -> set[int]:
    below = np.cumsum(counts)
    return set(np.clip(np.searchsorted(below, shares * below[-1]) + 1, 1, len(counts) - 1).tolist())


def _rare_numeric(column: Column, values: Array, cuts: int) -> list[Condition]:
    distinct, counts = np.unique(values[values != 0], return_counts=True)
    if len(distinct) == 0:
        return []
    least = _number(column, distinct[0])
    if len(distinct) == 1 and (least == 1 or column.kind == "boolean"):
        return [OneOf((least,)) if column.kind == "boolean" else Interval(least)]
    places = _quantile_places(counts, np.arange(1, cuts) / cuts) if len(distinct) > 1 else set()
    bounds = [_cut_near(column, distinct, place, len(distinct) // (8 * cuts))[1] for place in sorted(places)]
    return [Interval(low) for low in (_shortest_between(0, least, including=least), *bounds)]


def _numeric(column: Column, distinct: Array, counts: Ints, cuts: int, telling: set[int]) -> list[Condition]:
    if len(distinct) == 1:  # it can still tell present from missing
        return [OneOf((_number(column, distinct[0]),))]
    places = set(range(1, len(distinct)))
    if len(places) > cuts:
        tails = [1 / (4 * cuts), 1 - 1 / (4 * cuts)] if cuts >= 8 else []
        places = _quantile_places(counts, np.r_[np.arange(1, cuts + 1) / (cuts + 1), tails]) | telling
    found: list[Condition] = []
    for place in sorted(places):
        slack = 0 if place in telling else len(distinct) // (8 * cuts)
        at_most, at_least = _cut_near(column, distinct, place, slack)
        is_floor = place == 1 and at_most == 0 == distinct[0]
        found += [Interval(at_least), OneOf((0,)) if is_floor else Interval(None, at_most)]
    common = np.argsort(-counts[1:-1], kind="stable")[: min(cuts, _MOST_EQUALITIES)] + 1
    points = [_number(column, distinct[place]) for place in common if 100 * counts[place] > counts.sum()]
    return found + [OneOf((point,)) for point in points if isinstance(point, int)]


def _telling_cuts(values: Array, classes: Ints, distinct: Array) -> set[int]:
    """The cuts of a two-level tree on this column alone, which quantiles would only come near."""
    known = classes >= 0
    class_count = int(classes.max(initial=0)) + 1
    if len(distinct) * class_count > 4_000_000:
        return set()
    cells = np.searchsorted(distinct, values[known]) * class_count + classes[known]
    table = np.bincount(cells, minlength=len(distinct) * class_count).reshape(len(distinct), class_count)

    def purity(counts: Array) -> Array:
        mass: Array = (counts.astype(float) ** 2).sum(axis=1) / np.maximum(counts.sum(axis=1), 1)
        return mass

    def best_cut(start: int, end: int) -> int:
        below = np.cumsum(table[start:end], axis=0)
        return start + 1 + int((purity(below[:-1]) + purity(below[-1] - below[:-1])).argmax())

    if len(distinct) < 3:
        return set()
    first = best_cut(0, len(distinct))
    return {
        first,
        *(best_cut(*side) for side in ((0, first), (first, len(distinct))) if side[1] - side[0] > 1),
    }


def category_name(column: Column, stored: int) -> Value:
    return column.categories[stored] if 0 <= stored < len(column.categories) else int(stored)


def _categorical(column: Column, values: Array, classes: Ints, sets: bool) -> list[Condition]:
    distinct, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    common = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
    groups = [common[place : place + 1] for place in range(len(common))]
    if sets and len(common) > 2:
        groups += [common[1:3], common[1 : 1 + _LARGEST_SET]]
    if sets and len(common) > 4:
        groups += _alike_categories(inverse, classes, common)
    return [
        OneOf(tuple(category_name(column, code) for code in distinct[np.sort(group)])) for group in groups
    ]


def _alike_categories(inverse: Ints, classes: Ints, common: Ints) -> list[Ints]:
    """For each class, the few categories that lean to it most surely."""
    totals = np.bincount(inverse[classes >= 0], minlength=inverse.max() + 1)[common]
    groups = []
    for code in np.unique(classes[classes >= 0])[:8]:
        share = (classes == code).sum() / (classes >= 0).sum()
        expected = totals * share
        seen = np.bincount(inverse[classes == code], minlength=inverse.max() + 1)[common]
        surprise = (seen - expected) / np.sqrt(expected * (1 - share) + 1)
        leaning = np.argsort(-surprise, kind="stable")[: min(int((surprise > 3).sum()), 3 * _LARGEST_SET)]
        groups += [common[leaning[:size]] for size in {min(3, len(leaning)), len(leaning)} if size > 1]
    return groups

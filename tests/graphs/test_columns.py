import numpy as np
import pytest
from scipy import sparse

from gdl.graphs.columns import Column, sparse_columns
from gdl.language.syntax import Interval, OneOf


@pytest.mark.parametrize(
    ("values", "condition", "expected"),
    [
        (np.array([0.7, 0.70001], np.float32), Interval(0.7, 0.7), [True, False]),
        (np.array([0.7], np.float32), Interval(0.70000001), [False]),
        (np.array([2**53, 2**53 + 1]), OneOf((2**53 + 1,)), [False, True]),
        (np.array([1, 2, 3], np.int8), Interval(1.5, 10**30), [False, True, True]),
        (np.array([np.nan, np.inf]), Interval(0), [False, True]),
        ([None, 0], Interval(None, 0), [False, True]),
        ([None, "a"], Interval(), [True, True]),
        (["1", "true", None], OneOf((True,)), [False, True, False]),
        ([True, False], OneOf((1,)), [True, False]),
    ],
)
def test_a_value_satisfies_what_it_seems_to(values, condition, expected):
    assert Column.of("c", values).satisfies(condition).tolist() == expected


def test_a_sparse_column_holds_zero_where_nothing_is_stored():
    (column,) = sparse_columns(sparse.csr_array(np.array([[0.0], [2.5], [0.0]])))
    assert [column.value(row) for row in range(3)] == [0, 2.5, 0]
    assert column.satisfies(Interval(None, 1)).tolist() == [True, False, True]
    assert column.take(np.array([1, 1, 2])).dense().tolist() == [2.5, 2.5, 0]

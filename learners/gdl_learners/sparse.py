"""Sparse times dense, without a row for each entry in memory, and differentiable in both."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_VALUES_IN_CACHE = 2**18


class Pattern:
    """Where a sparse matrix has entries. It is sorted once, however often the values change."""

    def __init__(self, rows: Tensor, columns: Tensor, row_count: int, column_count: int) -> None:
        self.rows, self.columns = rows, columns
        self.row_count, self.column_count = row_count, column_count

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def transposed(self) -> "Pattern":
        return Pattern(self.columns, self.rows, self.column_count, self.row_count)

    @cached_property
    def by_entry(self) -> "Pattern":
        """The same rows, with a column of its own for each entry."""
        return Pattern(self.rows, torch.arange(len(self), device=self.rows.device), self.row_count, len(self))

    @cached_property
    def edge_index(self) -> Tensor:
        """The entries as PyG's edges, which lead from a column to a row."""
        return torch.stack([self.columns, self.rows])

    @cached_property
    def _by_row(self) -> tuple[Tensor | None, Tensor, Tensor]:
        order = None if bool((self.rows.diff() >= 0).all()) else self.rows.argsort(stable=True)
        sizes = torch.bincount(self.rows, minlength=self.row_count)
        return order, self.columns if order is None else self.columns[order], sizes.cumsum(0) - sizes

    def multiply(self, values: Tensor, dense: Tensor) -> Tensor:
        """The matrix with these values, times `dense` along its first dimension."""
        product: Tensor = _Product.apply(values, dense.flatten(1), self)  # type: ignore[no-untyped-call]
        return product.view(self.row_count, *dense.shape[1:])

    def row_sums(self, values: Tensor) -> Tensor:
        return values.new_zeros(self.row_count, *values.shape[1:]).index_add(0, self.rows, values)


class _Product(torch.autograd.Function):
    # torch.sparse sorts the matrix again in every backward pass, and has no second derivative.

    @staticmethod
    def forward(context: Any, values: Tensor, dense: Tensor, pattern: Pattern) -> Tensor:
        context.save_for_backward(values, dense)
        context.pattern = pattern
        order, columns, starts = pattern._by_row
        weights = values.detach() if order is None else values.detach().index_select(0, order)
        table = dense.detach().contiguous()
        return functional.embedding_bag(columns, table, starts, mode="sum", per_sample_weights=weights)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        (values, dense), pattern = context.saved_tensors, context.pattern
        by_values = by_dense = None
        if context.needs_input_grad[0]:
            block = max(1, _VALUES_IN_CACHE // dense.size(1) if dense.is_cpu else len(pattern))
            by_values = torch.cat(
                [
                    (gradient.index_select(0, rows) * dense.index_select(0, columns)).sum(1)
                    for rows, columns in zip(
                        pattern.rows.split(block), pattern.columns.split(block), strict=True
                    )
                ]
            )
        if context.needs_input_grad[1]:
            by_dense = pattern.transposed.multiply(values, gradient)
        return by_values, by_dense, None


class SparseRows:
    """A feature matrix that is mostly zeros."""

    def __init__(self, pattern: Pattern, values: Tensor) -> None:
        self.pattern, self.values = pattern, values

    def __matmul__(self, dense: Tensor) -> Tensor:
        return self.pattern.multiply(self.values, dense)


Features = Tensor | SparseRows

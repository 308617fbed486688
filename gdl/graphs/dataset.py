"""Graphs with a task: items, their labels and a split."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gdl.errors import DataError
from gdl.graphs.arrays import Array, Ints
from gdl.graphs.columns import Column
from gdl.graphs.known_labels import NEVER, KnownLabels
from gdl.graphs.molecules import Molecules
from gdl.graphs.splits import TEST, TRAIN, UNUSED, VAL, Split
from gdl.graphs.structure import Graphs
from gdl.language.schema import ItemKind, Schema
from gdl.language.syntax import Value

SplitSpec = str | os.PathLike[str] | Mapping[str, Iterable[Any]] | None


class RejectedRow(NamedTuple):
    """A row that could not be read, and so is no item."""

    id: Any
    position: int
    """Its place among the input's data rows, from 0."""
    line: int
    reason: str


@dataclass(frozen=True, eq=False)
class Dataset:
    """What `gdl.load` returns. It never changes: `split` and `with_labels` give new ones."""

    graphs: Graphs
    task: ItemKind
    label_column: Column | None = None
    """One label an item, missing for those to predict. Its name is the `label` option that made it."""
    name: str = "data"
    """What messages call the data."""
    partition: Split | None = None
    given_splits: tuple[Ints, ...] = ()
    """The data's own splits, each as `Split.parts`."""
    time_column: str | None = None
    """The column that says when each item happened, if one does."""
    side_columns: tuple[Column, ...] = ()
    """Columns of whole graphs, such as a molecule's date. They are never features."""
    molecules: Molecules | None = None
    standardised: bool = False
    rejected: tuple[RejectedRow, ...] = ()
    motif_edges: Ints | None = None
    """In generated data, which planted motif each edge belongs to, or -1."""
    read_options: Mapping[str, tuple[Value, ...]] = field(default_factory=dict)
    """The options of `gdl.load`, besides the label, that must be given again to read such data alike."""
    fixed_known_labels: KnownLabels | None = None
    """Replaces what the split makes known, in subgraphs and while learning."""

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        split = f", {self.partition.recipe} split" if self.partition else ""
        return f"<Dataset {self.name}: {len(self):,} {self.task}s, {len(self.classes)} classes{split}>"

    @property
    def ids(self) -> Array:
        return self.graphs.ids(self.task)

    @cached_property
    def _classes_and_codes(self) -> tuple[tuple[Value, ...], Ints]:
        codes = np.full(len(self), -1, np.int32)
        if self.label_column is None:
            return (), codes
        present = self.label_column.present()
        stored, codes[present] = np.unique(self.label_column.dense()[present], return_inverse=True)
        return tuple(label for label in map(self.label_column.decode, stored) if label is not None), codes

    @property
    def classes(self) -> tuple[Value, ...]:
        return self._classes_and_codes[0]

    @property
    def label_codes(self) -> Ints:
        """Each item's position in `classes`, or -1 without a label."""
        return self._classes_and_codes[1]

    @property
    def labelled(self) -> Ints:
        return np.flatnonzero(self.label_codes >= 0)

    @cached_property
    def labels(self) -> Array:
        """Labels as the user wrote them, with None for items that have none."""
        return label_array(self.classes, self.label_codes)

    def with_labels(self, labels: Iterable[Value | None] | Array) -> "Dataset":
        """The same graphs and split with other labels."""
        column = Column.of(self.label_column.name if self.label_column else "label", labels)
        if column.size != len(self):
            raise DataError(
                f"{column.size:,} labels were given for the {len(self):,} {self.task}s of {self.name}"
            )
        return replace(self, label_column=column)

    def split(self, how: SplitSpec = None, seed: int = 0) -> "Dataset":
        """The same data, split by `random`, `scaffold`, `time:COLUMN`, `given[:K]`, `none`, a JSON file or
        a mapping of `train`, `val` and `test` to ids. The default is by time where items carry one."""
        from gdl.graphs.splitting import split_dataset

        return split_dataset(self, how, seed)

    def _part(self, part: int) -> Ints:
        if self.partition is None:
            return self.labelled if part == TRAIN else np.empty(0, np.int64)
        return np.flatnonzero((self.partition.parts == part) & (self.label_codes >= 0))

    @property
    def train(self) -> Ints:
        """Positions of the training items: on unsplit data, all that have a label."""
        return self._part(TRAIN)

    @property
    def val(self) -> Ints:
        return self._part(VAL)

    @property
    def test(self) -> Ints:
        return self._part(TEST)

    @cached_property
    def known_labels(self) -> KnownLabels | None:
        """What `$label` reads; None on graph tasks and without labels."""
        if self.fixed_known_labels is not None:
            return self.fixed_known_labels
        if self.task == "graph" or self.label_column is None or not self.classes:
            return None
        parts = np.zeros(len(self), np.int8) if self.partition is None else self.partition.parts
        parts = np.where(self.label_codes >= 0, parts, UNUSED)
        timed = None if self.partition is None else self.partition.time_ranks
        moments = parts if timed is None else timed
        after_training = int(moments[parts == TRAIN].max(initial=0)) + 1
        horizon = np.where(parts < TEST, after_training, NEVER)
        hidden = parts >= TEST
        column = self.label_column
        return KnownLabels(
            self.task,
            replace(
                column,
                values=np.where(hidden, column.dense()[parts.argmin()], column.dense()),
                missing=hidden,
                rows=None,
            ),
            np.where(hidden, NEVER, moments.astype(np.int32)).astype(np.int32),
            (horizon if timed is None else np.minimum(horizon, timed)).astype(np.int32),
            np.arange(len(self), dtype=np.int32),
            after_training,
        )

    @property
    def schema(self) -> Schema:
        labels = self.label_column if self.fixed_known_labels is None else self.fixed_known_labels.labels
        return Schema(self.graphs.node_columns, self.graphs.edge_columns, self.task, labels)

    def with_molecules(self, *, standardised: bool) -> "Dataset":
        """Molecules standardised, or as drawn. Other data is unchanged."""
        if self.molecules is None or standardised == self.standardised:
            return self
        graphs = self.molecules.standardised() if standardised else self.molecules.as_drawn()
        return replace(self, graphs=graphs, standardised=standardised)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {str(item_id): position for position, item_id in enumerate(self.ids.tolist())}

    def position(self, item_id: Any) -> int:
        """Where the item with this id is. A number and its spelling are the same id."""
        if (position := self._positions.get(str(item_id))) is not None:
            return position
        for row in self.rejected:
            if str(row.id) == str(item_id):
                raise DataError(f"{self.name}:{row.line}: item {item_id} could not be read: {row.reason}")
        examples = ", ".join(map(str, self.ids[:3].tolist()))
        raise DataError(f"{self.name} has no {self.task} with the id {item_id!r}; its ids start {examples}")


def label_array(classes: tuple[Value, ...], codes: Ints) -> Array:
    """The classes at the given positions, with None for -1."""
    table = np.array(classes) if classes and codes.min(initial=0) >= 0 else np.array([*classes, None], object)
    labels: Array = table[codes]
    return labels

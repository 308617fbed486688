"""What the checker needs to know about data, without the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

if TYPE_CHECKING:
    from gdl.language.syntax import Value

ItemKind = Literal["node", "edge", "graph"]
ColumnKind = Literal["number", "boolean", "text", "code"]
"""A code is an integer that stands for a category, such as TU's `type`; it may also have a name."""


class ColumnSchema(Protocol):
    @property
    def name(self) -> str | None: ...

    @property
    def kind(self) -> ColumnKind: ...

    @property
    def left_out(self) -> str | None: ...

    @property
    def categories(self) -> tuple[str, ...]: ...

    def takes(self, value: "Value") -> bool: ...


@dataclass(frozen=True)
class Schema:
    node_columns: Sequence[ColumnSchema]
    edge_columns: Sequence[ColumnSchema]
    task: ItemKind
    labels: ColumnSchema | None
    """The labels of the task's items, as `$label` reads them, if any item has one."""

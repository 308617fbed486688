"""What the user says about how to read data, and how the names in it find their columns."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, ClassVar, Literal

from gdl.errors import DataError, GDLWarning
from gdl.language.schema import ColumnKind, ItemKind

CHOICES = {
    "task": ("node", "edge", "graph"),
    "dates": ("day-first", "month-first"),
    "decimal": ("point", "comma"),
}


@dataclass(frozen=True)
class ReadOptions:
    """The options of `gdl.load`, and after them what a model or a program adds."""

    label: str | None = None
    task: ItemKind | None = None
    undirected: bool = False
    id_column: str | None = None
    smiles: str | None = None
    source_column: str | None = None
    target_column: str | None = None
    feature: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    labels: Any = None
    sheet: str | None = None
    dates: Literal["day-first", "month-first"] | None = None
    decimal: Literal["point", "comma"] | None = None
    jobs: int | None = None

    needed: Mapping[tuple[ItemKind, str], ColumnKind | None] = field(default_factory=dict)
    """Columns that will be read. They take this spelling and, if one is given, this kind."""
    usual_label: str = "label"
    """The label if the data has it and `label` is not given."""
    usual: Mapping[str, str] = field(default_factory=dict)
    """The key columns that a model's own data had. They count only where a table has them too."""
    usual_columns: tuple[str, ...] = ()
    """Likewise its `columns`, for a table as wide that has no header."""
    learning: bool = True
    """False where the columns to use are already settled, so that none needs to be held back."""

    RECORDED: ClassVar = ("id_column", "smiles", "source_column", "target_column")
    """How dates and numbers are written belongs to a file, so a model records only these."""

    @classmethod
    def of(cls, feature: Any = (), ignore: Any = (), columns: Any = None, **others: Any) -> "ReadOptions":
        """From options as users give them, where one name may stand for a list of names."""

        def names(given: Any) -> tuple[str, ...]:
            return (given,) if isinstance(given, str) else tuple(map(str, () if given is None else given))

        columns = [name.strip() for name in columns.split(",")] if isinstance(columns, str) else columns
        return cls(feature=names(feature), ignore=names(ignore), columns=names(columns), **others)

    def fitted_to(self, names: Iterable[str]) -> "ReadOptions":
        """With those of the `usual` columns that are among these names."""
        names = list(names)
        found: dict[str, Any] = {
            option: name
            for option, name in self.usual.items()
            if not getattr(self, option) and find_name(names, name)
        }
        return replace(self, **found) if found else self

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise DataError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}")

    def needed_column(
        self, owner: ItemKind, name: str, names: Sequence[str]
    ) -> tuple[str, ColumnKind | None]:
        """The name and kind under which one of a table's columns is wanted."""
        for (needed_owner, needed_name), kind in self.needed.items():
            if (
                needed_owner == owner
                and fold(needed_name) == fold(name)
                and find_name(names, needed_name) == name
            ):
                return needed_name, kind
        return name, None


@lru_cache(1 << 16)
def fold(name: str) -> str:
    """A column's name without what people vary freely: letter case, and how words are joined."""
    return re.sub(r"[\s_\-]+", "", name).casefold()


def find_name(names: Iterable[str | None], *wanted: str) -> str | None:
    """The first wanted name that is there, as the data spells it."""
    present = [name for name in names if name is not None]
    folded = {fold(name): name for name in reversed(present)}
    for name in wanted:
        if name in present:
            return name
        if fold(name) in folded:
            return folded[fold(name)]
    return None


def no_such_column(place: str, wanted: str, names: Iterable[str | None], purpose: str) -> DataError:
    present = list(dict.fromkeys(name for name in names if name))
    nearest = "".join(f" Did you mean {name!r}?" for name in get_close_matches(wanted, present, n=1))
    return DataError(
        f"{place} has no column {wanted!r} {purpose}.{nearest} Its columns are: {listing(present) or 'none'}"
    )


def listing(things: Sequence[object], most: int = 12) -> str:
    more = f" and {len(things) - most:,} more" if len(things) > most else ""
    return ", ".join(map(str, things[:most])) + more


def warn(message: str) -> None:
    warnings.warn(message, GDLWarning, stacklevel=2)

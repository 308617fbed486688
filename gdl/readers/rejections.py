"""Telling the user about rows that could not be read."""

from collections.abc import Sequence

from gdl.graphs.dataset import Dataset

REJECTIONS_SHOWN = 20


def describe_rejections(places: Sequence[str], count: int) -> str:
    """`places` holds `file:line: reason` for at least the first few of `count` rejected rows."""
    shown = places[:REJECTIONS_SHOWN]
    more = [f"and {count - len(shown):,} more"] if count > len(shown) else []
    return "\n  ".join([f"passed over {count:,} unreadable row{'s' * (count > 1)}:", *shown, *more])


def rejection_places(data: Dataset) -> list[str]:
    return [f"{data.name}:{row.line}: {row.reason}" for row in data.rejected[:REJECTIONS_SHOWN]]

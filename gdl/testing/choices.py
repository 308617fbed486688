"""The small choices that the strategies are made of."""

import math
from collections.abc import Sequence
from typing import TypeVar

from hypothesis import strategies as st

from gdl.language import syntax
from gdl.language.schema import ItemKind
from gdl.language.syntax import Interval, Value

Choice = TypeVar("Choice")
KINDS: tuple[ItemKind, ...] = ("node", "edge", "graph")


def pick(draw: st.DrawFn, choices: Sequence[Choice]) -> Choice:
    return choices[draw(st.integers(0, len(choices) - 1))]


def one_in(draw: st.DrawFn, odds: int) -> bool:
    return draw(st.integers(1, odds)) == odds


def bounded(low: syntax.Number | None, high: syntax.Number | None) -> Interval:
    if low is not None and high is not None and low > high:
        low, high = high, low
    return Interval(None if low == -math.inf else low, None if high == math.inf else high)


def _numbers() -> st.SearchStrategy[syntax.Number]:
    return st.integers() | st.floats(allow_nan=False)


def intervals() -> st.SearchStrategy[Interval]:
    return st.builds(bounded, st.none() | _numbers(), st.none() | _numbers())


def texts() -> st.SearchStrategy[str]:
    awkward = (
        "inf",
        "true",
        "node",
        "007",
        "$label",
        'a"b',
        "//",
        "a\nb",
        "=1+1",
        "<script>",
        "\\",
        "\x1b[2J",
    )
    return st.sampled_from(awkward) | st.text(max_size=4)


def values() -> st.SearchStrategy[Value]:
    """Any value that GDL can write, with texts that look like keywords, numbers or markup."""
    return st.one_of(texts(), _numbers(), st.booleans())

"""A line chart of scores against the size of a model."""

import math
from collections.abc import Mapping, Sequence

from gdl.render.svg import INK, LINE, MUTED, Drawing, element, joined, path

_WIDTH, _HEIGHT = 560, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 470, 12, 205
_COLOURS = (INK, "#12818f")


def size_chart(sizes: Sequence[int], series: Mapping[str, Sequence[float]]) -> Drawing:
    """Shares against numbers of programs. The first few programs matter most, so that axis is logarithmic."""
    low = min(0.9, math.floor(10 * min(min(shares) for shares in series.values())) / 10)

    def x_of(size: int) -> float:
        return _LEFT + (_RIGHT - _LEFT) * math.log1p(size) / math.log1p(max(1, sizes[-1]))

    def y_of(share: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * (share - low) / (1 - low)

    shapes = [element("text", "programs", x=(_LEFT + _RIGHT) / 2, y=_HEIGHT - 6, text_anchor="middle")]
    for percent in range(100, round(100 * low) - 1, -2 if low >= 0.9 else -10 if low >= 0.4 else -20):
        y = y_of(percent / 100)
        shapes.append(
            element("path", d=path("M{}L{}", (_LEFT, y), (_RIGHT, y)), stroke=LINE, stroke_width=0.4)
        )
        shapes.append(element("text", f"{percent}%", x=_LEFT - 7, y=y + 4, text_anchor="end"))
    round_sizes = [0, *(step * 10**power for power in range(6) for step in (1, 2, 5))]
    for size in [*(size for size in round_sizes if x_of(size) < _RIGHT - 26), sizes[-1]]:
        shapes.append(element("text", f"{size:,}", x=x_of(size), y=_BOTTOM + 18, text_anchor="middle"))
    free_from = 0.0
    by_height = sorted(zip(series.items(), _COLOURS, strict=False), key=lambda entry: -entry[0][1][-1])
    for (name, shares), colour in by_height:
        points = [(x_of(size), y_of(share)) for size, share in zip(sizes, shares, strict=True)]
        line = path("M" + " ".join(["{}"] * len(points)), *points)
        shapes.append(
            element("path", d=line, fill="none", stroke=colour, stroke_width=2, stroke_linejoin="round")
        )
        for (x, y), size, share in zip(points, sizes, shares, strict=True):
            tip = element("title", f"{size:,} programs: {name} {share:.1%}")
            shapes.append(element("circle", tip, cx=x, cy=y, r=2.5, fill=colour))
        label_y = max(points[-1][1] + 4, free_from)
        shapes.append(element("text", name, x=_RIGHT + 9, y=label_y, fill=colour, font_weight="bold"))
        free_from = label_y + 14
    return Drawing(_WIDTH, _HEIGHT, element("g", joined(shapes), font_size=12, fill=MUTED))

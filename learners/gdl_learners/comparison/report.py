"""A comparison as one page of HTML."""

import math
from collections.abc import Mapping, Sequence

from markupsafe import Markup

from gdl.graphs.arrays import Ints
from gdl.render import page
from gdl.render.pictures import picture_of
from gdl.render.svg import INK, LINE, MUTED, Drawing, class_colour, element, joined, path, shown
from gdl_learners.comparison.results import Comparison, Row
from gdl_learners.comparison.trials import GDL

_SAMPLE_ITEMS = 6
_WIDTH, _HEIGHT = 760, 340
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 540, 14, 292
_ACCURACY = ("model", "accuracy", "accuracy_std", "auc", "auc_std", "train_seconds", "classify_seconds")
_QUALITY = (
    "model",
    "explainer",
    "size",
    "fidelity_minus",
    "sparsity",
    "motif_precision",
    "motif_recall",
    "explain_seconds",
)


def comparison_page(comparison: Comparison) -> str:
    models = {row["model"]: row for row in comparison}.values()
    body = [
        page.section(
            "Accuracy and cost",
            page.table({name: row[name] for name in _ACCURACY} for row in models),
            note="Means and standard deviations over the runs. Seconds are on one core.",
        )
    ]
    if explained := [row for row in comparison if row["explainer"]]:
        curves = {_title(curve[0]): curve for (_, explainer), curve in comparison.curves.items() if explainer}
        body += [
            page.section(
                "Explanations",
                page.table({name: row[name] for name in _QUALITY if name in row} for row in explained),
                _curves(curves).svg("Fidelity against sparsity"),
                note="Fidelity is the share of predictions that change when the model sees only the "
                "explanation, and sparsity the share of nodes left out. The lower right corner is best. "
                "A curve sweeps the size.",
            ),
            page.section(
                "Sample items",
                *_samples(comparison, explained),
                note="Test items of the first run. Each model explains its own prediction.",
            ),
        ]
    return page.page(f"GDL and GNNs on {comparison.data.name}", *body, subtitle=comparison.summary)


def _title(row: Row) -> str:
    return f"{row['model']}, {row['explainer']}"


def _samples(comparison: Comparison, rows: Sequence[Row]) -> list[Markup]:
    data = comparison.data
    by_item: dict[int, list[tuple[str, tuple[Ints, Ints]]]] = {}
    for row in rows:
        trial = comparison.trials[row["model"]][0]
        for point in trial.points:
            if (point.explainer, point.size) != (row["explainer"], row["size"]):
                continue
            for place, kept in enumerate(point.subgraphs):
                caption = f"{_title(row)}: predicts {shown(trial.predictions[place], 40)}"
                if row["model"] == GDL:
                    caption += f", by {shown(', '.join(trial.reasons[place]) or 'default', 80)}"
                by_item.setdefault(kept.item, []).append((caption, (kept.nodes, kept.edges)))
    cards = []
    for item, views in list(by_item.items())[:_SAMPLE_ITEMS]:
        picture = picture_of(data, item, [part for _, part in views])
        figures = []
        for number, (caption, part) in enumerate(views):
            # One layout serves all, unless the subgraphs do not fit in one picture.
            drawing = (
                picture.showing(number)
                if picture.parts[number][0]
                else picture_of(data, item, [part]).showing(0)
            )
            figures.append((drawing.svg(caption), caption))
        label = data.classes[data.label_codes[item]]
        heading = element(
            "h3", f"{data.task.capitalize()} {shown(data.ids[item], 60)}, labelled {shown(label, 40)}"
        )
        cards.append(joined([heading, page.figures(figures)]))
    return cards


def _curves(curves: Mapping[str, Sequence[Row]]) -> Drawing:
    curves = {name: [row for row in rows if row["sparsity"] is not None] for name, rows in curves.items()}
    worst = max((row["fidelity_minus"] for rows in curves.values() for row in rows), default=0)
    tenths = max(1, math.ceil(10 * worst))

    def place(sparsity: float, fidelity: float) -> tuple[float, float]:
        return _LEFT + (_RIGHT - _LEFT) * sparsity, _BOTTOM - (_BOTTOM - _TOP) * 10 * fidelity / tenths

    shapes = [
        element("text", "sparsity", x=(_LEFT + _RIGHT) / 2, y=_HEIGHT - 8, text_anchor="middle"),
        element(
            "text",
            "predictions changed",
            x=-(_TOP + _BOTTOM) / 2,
            y=14,
            transform="rotate(-90)",
            text_anchor="middle",
        ),
    ]
    for tenth in range(tenths + 1):
        start, end = place(0, tenth / 10), place(1, tenth / 10)
        shapes.append(element("path", d=path("M{}L{}", start, end), stroke=LINE, stroke_width=0.4))
        shapes.append(element("text", f"{tenth / 10:.0%}", x=_LEFT - 8, y=start[1] + 4, text_anchor="end"))
    for fifth in range(6):
        shapes.append(
            element(
                "text", f"{fifth / 5:.0%}", x=place(fifth / 5, 0)[0], y=_BOTTOM + 20, text_anchor="middle"
            )
        )
    for number, (name, rows) in reversed(list(enumerate(curves.items()))):
        colour = class_colour(number - 1) if number else INK
        points = [place(row["sparsity"], row["fidelity_minus"]) for row in rows]
        if len(points) > 1:
            line = path("M" + " ".join(["{}"] * len(points)), *points)
            shapes.append(element("path", d=line, fill="none", stroke=colour, stroke_width=1.8))
        for (x, y), row in zip(points, rows, strict=True):
            limit = f", up to {row['size']} nodes" if row["size"] else ""
            tip = f"{name}{limit}: sparsity {row['sparsity']:.0%}, changed {row['fidelity_minus']:.0%}"
            shapes.append(
                element("circle", element("title", tip), cx=x, cy=y, r=3 if number else 6, fill=colour)
            )
        y = _TOP + 10 + 17 * number
        shapes.append(element("text", shown(name, 32), x=_RIGHT + 18, y=y, fill=colour, font_weight="bold"))
    height = max(_HEIGHT, _TOP + 17 * len(curves) + 10)
    return Drawing(_WIDTH, height, element("g", joined(shapes), font_size=12, fill=MUTED))

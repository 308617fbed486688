"""Generating models."""

from dataclasses import replace
from typing import get_args

from hypothesis import strategies as st

from gdl.graphs.dataset import Dataset
from gdl.language import syntax
from gdl.language.schema import ColumnKind
from gdl.language.syntax import Edge, Node, Program
from gdl.testing.choices import KINDS, one_in, pick, texts, values
from gdl.testing.program_strategies import programs


@st.composite
def models(draw: st.DrawFn, data: Dataset | None = None, *, max_programs: int = 4) -> syntax.ModelTree:
    """The trees of scorecards and rules with arbitrary weights; with `data`, for its task and classes."""
    task = pick(draw, KINDS) if data is None else data.task
    classes = data.classes if data is not None else ()
    if len(classes) < 2:
        classes = tuple(draw(st.lists(values(), min_size=2, max_size=3, unique=True)))
    rules = draw(st.booleans())

    def weights(least: int, most: int) -> tuple[syntax.Weight, ...]:
        labels = draw(st.lists(st.sampled_from(classes), min_size=least, max_size=most, unique=True))
        return tuple(
            syntax.Weight(label, draw(st.integers(1 if rules else -100, 100)) / 100) for label in labels
        )

    found = [
        replace(
            draw(programs(data, target=task)), name=name, weights=weights(1, 1 if rules else len(classes))
        )
        for name in draw(st.lists(texts(), max_size=max_programs, unique=True))
    ]
    if rules:
        ends = {"graph": (), "node": ("x",), "edge": ("x", "y")}[task]
        shape: tuple[Node | Edge, ...] = (*map(Node, ends), *([Edge("x", "y")] if task == "edge" else []))
        found.append(Program(shape, syntax.Target(ends), "otherwise", (syntax.Weight(classes[0], 0.0),)))
    model = syntax.ModelTree("rules" if rules else "scorecard", task, classes, tuple(found))
    if not rules:
        threshold = syntax.Weight(classes[1], 0.3) if len(classes) == 2 and one_in(draw, 3) else None
        model = replace(model, base=weights(0, len(classes)), threshold=threshold)
    if data is not None:
        return model
    column = st.builds(
        syntax.ColumnRead,
        st.sampled_from(("node", "edge")),
        texts() | st.integers(0, 9),
        st.sampled_from(get_args(ColumnKind)),
    )
    setting = st.builds(syntax.Setting, texts(), st.lists(values(), max_size=3).map(tuple))
    settings = st.lists(setting, max_size=2, unique_by=lambda entry: entry.name).map(tuple)
    reads = draw(st.lists(column, max_size=3, unique_by=lambda entry: (entry.owner, entry.key)))
    columns = syntax.Setting("columns", tuple(draw(st.lists(texts(), max_size=3))))
    inputs = draw(st.sampled_from([(), (columns,), (syntax.Setting("undirected", (True,)), columns)]))
    return replace(model, reads=tuple(reads), input=inputs, learned=draw(settings))

"""Learning a model from labelled data."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from gdl.errors import DataError, GDLError
from gdl.graphs.columns import spelling
from gdl.graphs.dataset import Dataset
from gdl.language.checker import require_valid
from gdl.language.parser import read_file
from gdl.language.syntax import ModelTree, Program, Setting, Value
from gdl.models.binding import columns_read, input_settings, reads_labels
from gdl.models.model import Model
from gdl.models.provenance import held_out, learned_settings
from gdl.readers.load import load
from gdl.synthesis.bottom_up import BottomUp
from gdl.synthesis.deadline import Deadline
from gdl.synthesis.examples import Examples, learning_view, warn_of_conflicts
from gdl.synthesis.methods import METHODS
from gdl.synthesis.presentation import Learned, with_unique_names
from gdl.synthesis.rules import learn_rules
from gdl.synthesis.scorecard import learn_scorecard
from gdl.synthesis.top_down import TopDown
from gdl.synthesis.translation import Translator
from gdl.synthesis.vocabulary import Dialect, build_vocabulary

MOST_EXAMPLES = 120_000
Start = Program | Sequence[Program] | Model | str | os.PathLike[str]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended the search. `model` is the best one so far."""

    def __init__(self, model: Model) -> None:
        super().__init__("the best model so far is this exception's `model`")
        self.model = model


def synthesize(
    data: Any,
    method: str = "scorecard",
    seed: int = 0,
    max_programs: int | None = None,
    known_labels: bool | None = None,
    as_drawn: bool = False,
    *,
    time_limit: float | None = None,
    positive: Value | None = None,
    start: Start = (),
    degrees: bool | None = None,
    lookahead: int = 1,
    jobs: int | None = None,
) -> Model:
    """Learn from the training and validation items; on unsplit data, from every labelled item.

    `known_labels` and `degrees` let programs read `$label` and the built-in degrees; they are on by default
    for scorecards and off for the paper's methods. `positive` names the class for which to set a decision
    threshold. `start` holds programs, or names a file of them, that the model keeps, weights and extends.
    `lookahead` is how many steps `top-down` takes without a gain.
    """
    deadline = Deadline(time_limit)
    _check_options(method, seed, max_programs, time_limit, lookahead)
    data = load(data).with_molecules(standardised=not as_drawn)
    is_scorecard = method == "scorecard"
    dialect = Dialect(
        known_labels=data.task != "graph" and (is_scorecard if known_labels is None else known_labels),
        degrees=is_scorecard if degrees is None else degrees,
        sets=is_scorecard,
    )
    view = learning_view(data, seed)
    warn_of_conflicts(data)
    room = max_programs and max_programs - (not is_scorecard)  # rules end with a catch-all
    programs = _starting_programs(_read_start(start, data), view, dialect, room)
    positive = None if positive is None else _positive_class(positive, view, method)

    with deadline.ended_by_ctrl_c(), _blas().limit(limits=1, user_api="blas"):
        examples = Examples.of(view, jobs, MOST_EXAMPLES, seed)
        vocabulary = build_vocabulary(view, dialect, programs)
        if is_scorecard:
            learned = learn_scorecard(
                examples,
                vocabulary,
                programs,
                max_programs=max_programs,
                positive=positive,
                seed=seed,
                deadline=deadline,
            )
        else:
            search = (
                TopDown(examples, vocabulary, lookahead, deadline)
                if method == "top-down"
                else BottomUp(examples, vocabulary, seed, deadline)
            )
            learned = Learned(learn_rules(search, examples, Translator(vocabulary), programs, max_programs))

    cause = "interrupted" if deadline.interrupted else "time_limit"
    ended = (Setting("ended", (cause,)),) if deadline.cut_short else ()
    model = Model(
        ModelTree(
            "scorecard" if is_scorecard else "rules",
            data.task,
            view.classes,
            with_unique_names(learned.programs),
            learned.base,
            learned.threshold,
            columns_read(learned.programs, data),
            input_settings(data),
            ended + learned_settings(data, method, seed),
        )
    )
    if deadline.interrupted:
        raise Interrupted(model)
    return model


@cache
def _blas() -> Any:
    """One BLAS thread gives the same sums, and so the same model, on any number of cores."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _check_options(
    method: str, seed: int, max_programs: int | None, time_limit: float | None, lookahead: int
) -> None:
    if method not in METHODS:
        raise GDLError(f"there is no method {method!r}; the methods are {', '.join(METHODS)}")
    for name, value, least in (
        ("seed", seed, 0),
        ("max_programs", max_programs, 1),
        ("lookahead", lookahead, 1),
    ):
        if value is not None and value < least:
            raise GDLError(f"{name} must be at least {least}, not {value}")
    if time_limit is not None and not time_limit > 0:
        raise GDLError(f"time_limit must be above 0 seconds, not {time_limit}")


def _positive_class(positive: Value, data: Dataset, method: str) -> Value:
    if method != "scorecard":
        raise GDLError("a decision threshold needs a scorecard; leave out --positive or --method")
    names = ", ".join(map(spelling, data.classes[:20]))
    if len(data.classes) != 2:
        column = data.label_column.name if data.label_column else "label"
        raise DataError(
            f"a decision threshold needs two classes, and {data.name} has {len(data.classes)}: {names}; "
            f"make two with a label test such as --label '{column}={spelling(positive)}' --positive true"
        )
    wanted = spelling(positive)
    exact = [label for label in data.classes if label == positive or spelling(label) == wanted]
    for label in exact or [label for label in data.classes if spelling(label).lower() == wanted.lower()]:
        return label
    raise DataError(f"{positive!r} is not a class of {data.name}; its classes are {names}")


def _read_start(start: Start, data: Dataset) -> tuple[Program, ...]:
    if isinstance(start, str | os.PathLike):
        document = read_file(start)
        start = Model(document) if isinstance(document, ModelTree) else document
    if not isinstance(start, Model):
        return (start,) if isinstance(start, Program) else tuple(start)
    if len(data.test):
        try:
            held_out(start, data)
        except DataError as error:
            raise DataError(f"the starting model would flatter this split's test scores: {error}") from error
    return start.programs


def _starting_programs(
    start: Sequence[Program], data: Dataset, dialect: Dialect, most: int | None
) -> tuple[Program, ...]:
    programs = tuple(replace(program, weights=()) for program in start)
    for program in programs:
        require_valid((program,), data.schema)
        if program.target.kind != data.task:
            raise GDLError(
                f"the starting program {program.name or ''} targets {program.target.kind}s, "
                f"but the items of {data.name} are {data.task}s"
            )
    if reads_labels(programs) and not dialect.known_labels:
        raise GDLError("a starting program reads $label, but known labels are off for this run")
    if most is not None and len(programs) > most:
        raise GDLError(f"{len(programs)} starting programs do not fit in the model; raise --max-programs")
    return programs

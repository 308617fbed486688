"""Why an item got its label: the programs that matched, where, and the least of the graph that shows it."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from gdl.errors import MatchLimitError
from gdl.graphs.arrays import Array, Bools, Floats, Ints
from gdl.graphs.dataset import Dataset
from gdl.language.expansion import expand
from gdl.language.printer import print_value
from gdl.language.syntax import Builtin, Constraint, Interval, Node, Program, Value
from gdl.matching.matcher import find_witnesses, match_outcomes
from gdl.matching.outcomes import NO, YES
from gdl.models.decisions import SCORE_DIGITS, favour
from gdl.models.model import Model
from gdl.models.subgraphs import Subgraph, subgraph_of


class Reason(NamedTuple):
    """A program that matches the item, with one witness."""

    program: Program
    number: int
    """The program's position in the model."""
    weight: float
    """How much it favours the prediction over the other classes, or a rule's score."""
    witness: dict[str, Any]
    """Each variable's node, by the user's id."""
    nodes: Ints
    edges: Ints
    """Positions in the data, in the order of the expanded program's descriptions."""
    in_subgraph: bool


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """The deciding rule, or every matching program of a scorecard, the most favourable first."""

    model: Model
    data: Dataset
    id: Any
    prediction: Value
    probability: float
    reasons: tuple[Reason, ...]
    subgraph: Subgraph
    """The model gives this part of the graph the same label."""
    near_misses: tuple[Program, ...] = field(default=())
    """If asked for: programs that would change the outcome, and fail only on a degree's upper bound."""

    @property
    def by_default(self) -> bool:
        """Whether the base or the default label decides alone."""
        return not any(reason.in_subgraph for reason in self.reasons)

    @property
    def base_weight(self) -> float:
        """How much the base favours the prediction, on the scale of the reasons' weights."""
        return float(favour(self.model.base[None])[0, self.model.classes.index(self.prediction)])

    @property
    def scores(self) -> dict[Value, float]:
        """For each class, the base plus the weights of the reasons."""
        totals = self.model.base + self.model.weights[[reason.number for reason in self.reasons]].sum(axis=0)
        return dict(zip(self.model.classes, np.round(totals, SCORE_DIGITS).tolist(), strict=True))

    def __repr__(self) -> str:
        lines = [
            f"{self.data.task} {self.id}: {print_value(self.prediction)}, probability {self.probability:.3f}"
        ]
        lines += [f"  {each.weight:+.2f} {each.program.name}: {each.witness}" for each in self.reasons]
        lines += [f"  {self.base_weight:+.2f} base"] * (self.model.kind == "scorecard")
        lines += [f"  near miss: {program.name}" for program in self.near_misses]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        from gdl.render.notebook import explanation_html

        return explanation_html(self)


def explain_items(
    model: Model, data: Dataset, items: Ints, *, near_misses: bool = False, jobs: int | None = None
) -> list[Explanation]:
    data, items = model.prepare(data), np.asarray(items, np.int64)
    outcomes = model.outcomes(data, items, jobs)
    predictions = model.decide(outcomes)
    if predictions.unknown.any():
        unsettled = data.ids[items[predictions.unknown][0]]
        raise MatchLimitError(f"matching reached its work limit on {data.task} {unsettled}")

    if model.kind == "rules":
        owners = np.flatnonzero(predictions.top_program >= 0)  # no edge program matches a self-loop
        numbers = predictions.top_program[owners]
        strengths = model.weights.max(axis=1)[numbers]
    else:
        owners, numbers = np.nonzero(outcomes.T == YES)
        strengths = favour(model.weights)[numbers, predictions.codes[owners]]
        order = np.lexsort((-strengths, owners))
        numbers, strengths = numbers[order], strengths[order]
    nodes = edges = np.zeros((0, 0), np.int32)
    if len(numbers):
        found = find_witnesses(model.programs, data, numbers, items[owners], jobs=jobs)
        nodes, edges = found.nodes, found.edges

    expanded = [expand(program) for program in model.programs]
    variables = [[node.name for node in program.nodes] for program in expanded]
    edge_counts = [len(program.edges) for program in expanded]
    node_ids = data.graphs.node_ids
    starts = np.searchsorted(owners, np.arange(len(items) + 1))
    covered = np.zeros(data.graphs.node_count + 1, bool)
    missed = _near_misses(model, data, items, outcomes, jobs) if near_misses else [()] * len(items)
    explanations = []
    for place, (item, code) in enumerate(zip(items.tolist(), predictions.codes.tolist(), strict=True)):
        own = slice(starts[place], starts[place + 1])
        if model.kind == "rules":
            needed = strengths[own] > 0
        else:
            needed = _enough_support(model, code, numbers[own], nodes[own], covered)
        kept_nodes, kept_edges = nodes[own][needed], edges[own][needed]
        reasons = []
        for number, strength, its_nodes, its_edges, is_needed in zip(
            numbers[own].tolist(),
            strengths[own].tolist(),
            nodes[own],
            edges[own],
            needed.tolist(),
            strict=True,
        ):
            names, program = variables[number], model.programs[number]
            bound = its_nodes[: len(names)]
            witness = dict(zip(names, node_ids[bound].tolist(), strict=True))
            reasons.append(
                Reason(program, number, strength, witness, bound, its_edges[: edge_counts[number]], is_needed)
            )
        explanations.append(
            Explanation(
                model,
                data,
                data.ids[item : item + 1].tolist()[0],
                model.classes[code],
                float(predictions.probabilities[place, code]),
                tuple(reasons),
                subgraph_of(data, item, kept_nodes[kept_nodes >= 0], kept_edges[kept_edges >= 0]),
                missed[place],
            )
        )
    return explanations


def _enough_support(model: Model, code: int, numbers: Ints, nodes: Ints, covered: Bools) -> Bools:
    """Matching programs that, with the base, outweigh all opposing ones, chosen greedily for few nodes.

    A subgraph matches no program that the whole graph does not, so whichever of the others it happens to
    match, its label is the same. `covered` is scratch space, all False before and after.
    """
    leads: Floats = model.weights[numbers, code, None] - model.weights[numbers]
    start = model.base + model.handicap
    # An earlier class wins a tie.
    shortfall = (np.arange(len(start)) < code) * 10.0**-SCORE_DIGITS - (start[code] - start)
    shortfall -= np.minimum(leads, 0).sum(axis=0)
    offers = np.maximum(leads, 0)
    needed = np.zeros(len(numbers), bool)
    covered[-1] = True  # the padding of witnesses
    while shortfall.max() > 1e-12 and len(numbers):
        help_given = np.minimum(offers, np.maximum(shortfall, 0)).sum(axis=1)
        best = (help_given / ((~covered[nodes]).sum(axis=1) + 0.01)).argmax()
        if help_given[best] <= 0:
            break
        needed[best] = covered[nodes[best]] = True
        shortfall -= offers[best]
        offers[best] = 0
    covered[nodes[needed]] = False
    return needed


def _near_misses(
    model: Model, data: Dataset, items: Ints, outcomes: Array, jobs: int | None
) -> list[tuple[Program, ...]]:
    codes = model.decide(outcomes).codes
    missed: list[tuple[Program, ...]] = [()] * len(items)
    for number, program in enumerate(model.programs):
        if (relaxed := _without_degree_ceilings(program)) == program:
            continue
        nearly = (match_outcomes([relaxed], data, items, jobs=jobs)[0] == YES) & (outcomes[number] == NO)
        supposed = outcomes[:, nearly].copy()
        supposed[number] = YES
        for place in np.flatnonzero(nearly)[model.decide(supposed).codes != codes[nearly]]:
            missed[place] += (program,)
    return missed


def _without_degree_ceilings(program: Program) -> Program:
    def lifted(constraint: Constraint) -> Constraint:
        condition = constraint.condition
        if not isinstance(constraint.key, Builtin) or constraint.key is Builtin.LABEL:
            return constraint
        if isinstance(condition, Interval):
            return replace(constraint, condition=Interval(condition.low))
        degrees = [value for value in condition.values if not isinstance(value, str)]
        return replace(constraint, condition=Interval(min(degrees))) if degrees else constraint

    descriptions = tuple(
        replace(each, constraints=tuple(map(lifted, each.constraints))) if isinstance(each, Node) else each
        for each in program.descriptions
    )
    return replace(program, descriptions=descriptions)

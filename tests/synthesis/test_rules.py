import numpy as np
import pytest

import gdl
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.language.syntax import Builtin
from gdl.models.binding import keys_read
from gdl.synthesis.bottom_up import BottomUp
from gdl.synthesis.deadline import Deadline
from gdl.synthesis.examples import Examples
from gdl.synthesis.rules import rule_score
from gdl.synthesis.top_down import TopDown
from gdl.synthesis.translation import Translator
from gdl.synthesis.vocabulary import Dialect, build_vocabulary

TARGETS = {"graph": "graph", "node": "node x", "edge": "edge (x, y)"}


@pytest.mark.parametrize("method", [TopDown, BottomUp])
def test_the_papers_running_example_ends_at_has_a_predecessor(method):
    values = (Column.of("value", np.array([1.2, 0.2, 0.8, 0.4])),)
    graphs = Graphs.from_edges(4, [1, 1, 2], [0, 3, 3], directed=True, node_columns=values)
    data = Dataset(graphs, "node").with_labels([0, 1, 1, 0])
    vocabulary = build_vocabulary(data, Dialect(known_labels=False, degrees=False, sets=False))
    rules = method(Examples.of(data, None), vocabulary, 1, Deadline())(1.0)
    programs = [Translator(vocabulary).program(rule.pattern) for rule in rules if rule.code == 0]
    assert gdl.parse("node v0 node v1 edge (v1, v0) target node v0") in programs
    assert (rule_score(2, 4, 1), rule_score(2, 2, 1)) == (2 / 5, 2 / 3)


@pytest.mark.parametrize("method", ["top-down", "bottom-up"])
@pytest.mark.parametrize("task", TARGETS)
def test_rules_learn_a_motif_in_the_published_language(random_data, task, method):
    motif = gdl.parse(f"node x <colour: red> node y <colour: blue> edge (x, y) target {TARGETS[task]}")
    data = random_data(task, directed=True)
    data = data.with_labels(gdl.match(motif, data)).split()
    model = gdl.synthesize(data, method)
    assert np.mean(model.predict(data)[data.test] == data.labels[data.test]) > 0.97
    assert not any(isinstance(key, Builtin) for _, key in keys_read(model.programs))
    assert all(node.count == 1 for program in model.programs for node in program.nodes)
    assert set(model.apply(data).top_program) >= set(range(len(model.programs) - 1))
    assert len(gdl.synthesize(data, method, max_programs=2).programs) == 2

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import gdl
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.language.parser import parse_file
from gdl.matching.verifier import Verifier
from gdl.models.binding import reads_labels
from gdl.models.decisions import softmax
from gdl.models.explanation_metrics import explanation_scores
from gdl.models.explanations import explain_items
from gdl.testing import datasets, models

STAR = Dataset(Graphs.from_edges(5, [0, 0, 0, 3], [1, 2, 3, 4], directed=False), "node")


def model_of(text, kind="scorecard"):
    return gdl.Model(parse_file(f"model {kind} version 1 task node classes no, yes {text}", "model"))


@settings(max_examples=200)
@given(st.data())
def test_witnesses_verify_and_the_subgraph_keeps_the_label(draw):
    data = draw.draw(datasets(large_sizes=()))
    model = gdl.Model(draw.draw(models(data)))
    assume(len(data) and (data.known_labels is not None or not reads_labels(model.programs)))
    items, verifier = np.arange(len(data)), Verifier(data)
    for item, explanation in enumerate(explain_items(model, data, items)):
        for reason in explanation.reasons:
            assert verifier.faults(reason.program, item, reason.nodes, reason.edges) == []
        if model.kind == "scorecard":
            chances = softmax(np.array(list(explanation.scores.values())))
            assert chances.tolist() == pytest.approx(model.predict_proba(data)[item].tolist())
    assert explanation_scores(model, data, items)["fidelity_minus"] == 0


def test_the_subgraph_holds_only_enough_to_outweigh_the_opposition():
    model = model_of("""base no +1
        program small: yes +3 node x node y edge (x, y) target node x
        program large: yes +2 node x node y * 3 edge (x, y) target node x
        program against: no +1 node x node y node z edge (x, y) edge (y, z) target node x""")
    explanation = model.explain(STAR, 0)
    assert explanation.scores == {"no": 2, "yes": 5}
    assert [(each.program.name, each.in_subgraph) for each in explanation.reasons] == [
        ("small", True),
        ("large", False),
        ("against", False),
    ]
    assert explanation.reasons[2].witness == {"x": 0, "y": 3, "z": 4}
    assert len(explanation.subgraph.nodes) == 2


def test_the_four_metrics_by_hand():
    model = model_of(
        """program hub: yes 0.9 node x node y * 3 edge (x, y) target node x
        program inner: no 0.6 node x node y * 2 edge (x, y) target node x
        program otherwise: no 0 node x target node x""",
        "rules",
    )
    assert model.predict(STAR).tolist() == ["yes", "no", "no", "no", "no"]
    assert explanation_scores(model, STAR, np.arange(5)) == pytest.approx(
        {
            "fidelity_minus": 0,
            "sparsity": (1 / 5 + 2 / 5) / 2,
            "generality": (1 + 1 / 4) / 2,
            "explanation_precision": (1 + 1 / 2) / 2,
            "by_default": 3 / 5,
        }
    )


def test_near_misses_fail_only_on_a_degree_ceiling_and_would_change_the_outcome():
    model = model_of("""base no +1
        program lonely: yes +2 node x <$degree: [, 2]> target node x
        program slight: yes +0.5 node x <$degree: 1> target node x
        program crowded: yes +2 node x <$degree: [4, ]> target node x""")
    assert [program.name for program in model.explain(STAR, 0, near_misses=True).near_misses] == ["lonely"]

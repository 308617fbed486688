"""The scan's histogram against the exact matcher."""

import numpy as np
import pytest

import gdl
from gdl.synthesis.examples import learning_view
from gdl.synthesis.patterns import Pattern
from gdl.synthesis.scanning import Scanner
from gdl.synthesis.translation import Translator
from gdl.synthesis.vocabulary import Dialect, build_vocabulary


@pytest.mark.parametrize(
    ("task", "directed"), [("graph", False), ("graph", True), ("node", False), ("node", True), ("edge", True)]
)
def test_histograms_count_the_matches_of_refinements(random_data, task, directed):
    random = np.random.default_rng(1)
    data = random_data(task, directed=directed, size=60)
    data = learning_view(data.with_labels(random.integers(3, size=len(data))), 0)
    vocabulary = build_vocabulary(data, Dialect(task != "graph", degrees=True, sets=True))
    scanner, translator = Scanner(data, vocabulary, data.labelled, counts=True), Translator(vocabulary)
    workspace, stop = scanner.workspace(), np.zeros(1, np.uint8)
    workspace.weights[:] = 1j
    agreed = []
    for _ in range(30):
        pattern = Pattern.most_general(task)
        for depth in range(4):
            scan = scanner.scan(pattern, scanner.items, workspace, stop)
            cells = [
                cell for cell in np.flatnonzero(scan.histogram.imag > 3) if scanner.step(pattern, int(cell))
            ]
            if not cells:
                break
            cell = int(random.choice(cells))
            pattern = scanner.rerooted(pattern.refined(scanner.step(pattern, cell)))
            exact = np.flatnonzero(gdl.match(translator.program(pattern), data))
            found = scanner.scan(pattern, scanner.items, workspace, stop, collect=False).matched
            assert set(found) <= set(exact)
            if all(variable.copies == 1 for variable in pattern.variables) and len(pattern.pieces()) == 1:
                assert len(found) == len(exact)
            assert depth or scan.histogram[cell].imag == len(exact)
            agreed.append(scan.histogram[cell].imag == len(exact))
    # Deeper cells are promises: a tally does not know which nodes the pattern already holds.
    assert np.mean(agreed) > 0.55

"""How large the certified radii are, and how often one more edge really flips the node.

python -m benchmarks.certificates [--redo]
"""

import sys
import time
from functools import partial

import numpy as np

import gdl
from benchmarks.harness import cell, data_folder, print_table, timed
from gdl.models.certificates import certify
from gdl.models.switches import Switches
from gdl_attacks.direct.search import GDLSearch
from tests.models.exhaustive import true_radii
from tests.models.test_certificates import random_case

DATA = ("cora", "citeseer", "pubmed", "ba-shapes", "tree-cycles", "wisconsin", "texas")
LIMIT, SAMPLE, SMALL_GRAPHS = 20, 60, 300


def learned(name):
    """The search shows a radius tight by flipping the node with one more edge. It may miss such a flip."""
    data = gdl.load(name).split("random", 0)
    model = gdl.synthesize(data, jobs=1)
    radii, seconds = timed(
        lambda: certify(model, data, data.test, limit=LIMIT, jobs=1), repeats=2, clock=time.process_time
    )
    switches, tight = Switches(model.programs, data, data.test, 1), []
    for place in np.random.default_rng(0).permutation(np.flatnonzero(radii < LIMIT))[:SAMPLE]:
        search, size = GDLSearch(model, data, int(data.test[place]), switches), int(radii[place]) + 1
        others = [code for code in range(len(model.classes)) if code != search.clean.code]
        needed = next((edges for code in others if (edges := search.edges_needed(code, size)) <= size), None)
        assert needed in (None, size), "a certificate was broken"
        tight.append(needed == size)
    shares = {f"Radius ≥ {size}": f"{(radii >= size).mean():.0%}" for size in (1, 2, 5, LIMIT)}
    facts = {"Data": name, "Programs": len(model.programs), "Test nodes": len(radii)}
    return facts | shares | {"Shown tight": f"{sum(tight)} of {len(tight)}", "CPU s": f"{seconds:.2f}"}


def exhaustive():
    cases = list(map(random_case, range(1000, 1000 + SMALL_GRAPHS)))
    certified = np.concatenate([certify(model, data, limit=3, jobs=1) for model, data in cases])
    true = np.concatenate([true_radii(model, data, 3) for model, data in cases])
    return {
        "Random models on 7 nodes": SMALL_GRAPHS,
        "Nodes": len(true),
        "Broken": int((certified > true).sum()),
        "Tight": f"{(certified == true).mean():.0%}",
        "Tight, of those that 3 edges can flip": f"{(certified == true)[true < 3].mean():.0%}",
    }


def main():
    data_folder()
    redo = "--redo" in sys.argv
    print_table(cell("certificates", name, partial(learned, name), redo=redo) for name in DATA)
    print_table([cell("certificates", "exhaustive", exhaustive, redo=redo)])


if __name__ == "__main__":
    main()

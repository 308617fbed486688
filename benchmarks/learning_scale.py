"""Time and memory of learning from 400,000 molecules, and on a million nodes with ten million edges.

python -m benchmarks.learning_scale [molecules] [nodes]
"""

import sys
import warnings

import numpy as np

import gdl
from benchmarks.accuracy import warm_up
from benchmarks.generated import power_law
from benchmarks.harness import in_fresh_process, peak_megabytes, print_table, timed
from gdl.models.evaluation import score_items

MOTIF = "node x <f0: [, 0.7]> node y * 2 <f1: [0.8, ]> edge (x, y) target node x"


def molecules():
    """HIV's molecules ten times over. Copies share a part of the split, so the test items are unseen."""
    hiv = gdl.load("hiv")
    smiles = [hiv.molecules.smiles(item, False) for item in range(len(hiv))]
    return gdl.load(smiles * 10).with_labels(np.tile(hiv.labels, 10)).with_molecules(standardised=True)


def nodes():
    """A planted motif, with a twentieth of the labels flipped."""
    data = power_law(1_000_000, 10_000_000)
    flipped = np.random.default_rng(0).random(len(data)) < 0.05
    return data.with_labels(gdl.match(gdl.parse(MOTIF), data) ^ flipped)


def measure(build):
    warnings.simplefilter("ignore")
    warm_up()
    data = build().split("random")
    model, seconds = timed(lambda: gdl.synthesize(data))
    megabytes, scores = peak_megabytes(), score_items(model, data, data.test, "test")
    return {
        "Data": f"{len(data):,} {build.__name__}, {data.graphs.edge_count:,} edges",
        "Seconds": f"{seconds:.0f}",
        "Peak MB, loading included": f"{megabytes:,.0f}",
        "Programs": len(model.programs),
        "Accuracy": f"{100 * scores['accuracy']:.1f}",
        "AUC": f"{scores['auc']:.3f}",
    }


if __name__ == "__main__":
    chosen = [build for build in (molecules, nodes) if build.__name__ in sys.argv[1:] or not sys.argv[1:]]
    print_table(in_fresh_process(measure, build) for build in chosen)

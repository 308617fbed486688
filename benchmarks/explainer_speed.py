"""GNNExplainer beside PyG's, SubgraphX beside one forward pass a coalition, and SubgraphX on a hub.

python -m benchmarks.explainer_speed [--redo]
"""

import sys
import time
from functools import partial

import numpy as np
import torch
from torch_geometric import explain
from torch_geometric.nn import GCN

from benchmarks.gnn_cells import paper_data, saved_gnn
from benchmarks.harness import cell, in_fresh_process, peak_megabytes, print_table, timed
from gdl_learners import GNNExplainer, PyGModel, Settings, SubgraphX, train
from gdl_learners.explainers.subjects import GNNBatch, GNNSubject

NODES_FOR_PYG = 3
"""On the full graph every node costs the same."""
cpu_timed = partial(timed, clock=time.process_time)


def cora_gcns():
    """The textbook GCN twice: ours, and one from PyG's layers with its input."""
    data = paper_data("cora")
    ours = train(data, "gcn", settings=Settings(hidden=16), known_labels=False)
    theirs = GCN(ours.inputs.shape.node_channels, 16, 2, len(data.classes)).eval().requires_grad_(False)
    network = ours.network
    for layer, weight, shift in zip(
        theirs.convs, (network.embedding.T, network.maps[0].weight), network.shifts, strict=True
    ):
        layer.lin.weight.copy_(weight)
        layer.bias.copy_(shift.bias)
    arguments = ours.arguments()
    assert torch.allclose(theirs(**arguments), network(**arguments), atol=1e-4)
    return ours, theirs, arguments


def gnnexplainer_rows():
    ours, theirs, arguments = cora_gcns()
    items, rows = ours.data.test, []
    config = {"mode": "multiclass_classification", "task_level": "node", "return_type": "raw"}
    for features in (None, "attributes"):
        peer = explain.Explainer(theirs, explain.GNNExplainer(), "model", config, features, "object")
        sampled = items[: 1 if features else NODES_FOR_PYG].tolist()
        each = sum(cpu_timed(partial(peer, **arguments, index=item))[1] for item in sampled) / len(sampled)
        row = {"Masks": "edges and features" if features else "edges", "PyG, ms a node": f"{1000 * each:.0f}"}
        for title, model in (
            ("Ours on PyG's model", PyGModel(theirs, **arguments)),
            ("Ours on our GCN", ours),
        ):
            seconds = cpu_timed(partial(GNNExplainer(form="messages").explain_items, model, items, features))[
                1
            ]
            row[title] = f"{1000 * seconds / len(items):.1f} ({each * len(items) / seconds:.0f}x)"
        rows.append(row)
    return rows


class _Recorded(GNNSubject):
    """Notes the coalitions that are run."""

    def __init__(self, gnn):
        super().__init__(gnn)
        self.coalitions = []

    def batches(self, items, limit):
        for batch in super().batches(items, limit):
            batch.fit_copies = partial(self._record, batch.fit_copies)
            yield batch

    def _record(self, run, present):
        self.coalitions.append(present)
        return run(present)


def subgraphx_row(title, gnn):
    """The whole search, against the same distinct coalitions run one at a time on the same field."""
    items = gnn.data.test
    item = items[np.argsort(gnn.inputs.field_sizes(items, gnn.network.hops))[len(items) // 2]]
    subject, batch = _Recorded(gnn), GNNBatch(gnn, np.array([item]))
    seconds = cpu_timed(lambda: SubgraphX().explain_items(subject, [item]))[1]
    coalitions = torch.cat(subject.coalitions, dim=1).split(1, dim=1)
    with torch.no_grad():
        sample = coalitions[:2000]
        single = (
            cpu_timed(lambda: [batch.fit_copies(one) for one in sample])[1] * len(coalitions) / len(sample)
        )
    return {
        "Median test item of": title,
        "Nodes": len(batch.fields.nodes),
        "Distinct coalitions": f"{len(coalitions):,}",
        "One pass each, s": f"{single:.2f}",
        "SubgraphX, s": f"{seconds:.2f}",
        "Ratio": f"{single / seconds:.0f}x",
    }


def hub_rows():
    torch.set_num_threads(1)
    ours, theirs, arguments = cora_gcns()
    degrees = np.diff(ours.data.graphs.adjacent.offsets)
    rows = []
    for title, model in (("our GCN", ours), ("PyG's GCN", PyGModel(theirs, **arguments))):
        seconds = cpu_timed(partial(SubgraphX().explain_items, model, [degrees.argmax()]))[1]
        hub = f"degree {degrees.max()}, {title}"
        rows.append(
            {"Cora's largest hub": hub, "CPU s": f"{seconds:.1f}", "Peak MB": f"{peak_megabytes():.0f}"}
        )
    return rows


def subgraphx_rows():
    cases = (("mutag", "gin"), ("cora", "gcn"), ("cora", "gat"))
    return [subgraphx_row(f"{name}, {gnn}", saved_gnn(name, gnn, 0)) for name, gnn in cases]


def main():
    torch.set_num_threads(1)
    parts = {
        "hub": partial(in_fresh_process, hub_rows),
        "gnnexplainer": gnnexplainer_rows,
        "subgraphx": subgraphx_rows,
    }
    for key, compute in parts.items():
        print_table(cell("explainer-speed", key, compute, redo="--redo" in sys.argv))


if __name__ == "__main__":
    main()

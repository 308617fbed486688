"""The attacks beside their dense forms, and their time and memory on larger graphs. Times are CPU seconds.

python -m benchmarks.attack_speed
"""

import time
from functools import partial

import numpy as np
import torch

import gdl
from benchmarks.harness import data_folder, in_fresh_process, peak_megabytes, print_table, timed
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl_attacks import attack, evaluate
from gdl_attacks.attacking import Goal, perturb
from gdl_attacks.networks.network import Unrolling
from gdl_attacks.options import GNN_ATTACKS, Options
from gdl_attacks.runs import with_split
from gdl_attacks.subjects import GNNSubject, train_plain
from gdl_learners import Settings, train
from tests.attacks.dense_oracle import DenseGCN

WEIGHT = 20
cpu_timed = partial(timed, clock=time.process_time)


def on_cora():
    data = with_split(gdl.load("attack-cora"), 0)
    gnn = train_plain(data, "gcn", 0)
    subject, options = GNNSubject(gnn), Options(stealth_weight=WEIGHT)
    victims = data.test[subject.network.degrees[data.test] == 2][:20].tolist()
    goals = [Goal(victim, subject.default_target(victim, 2, options)) for victim in victims]
    dense, unrolling, rows = DenseGCN(subject.network), Unrolling(3, 0.01, options.seed_for(0)), []
    for method, weight, sign in (("fga", 0, -1), ("geattack", WEIGHT, 1)):
        done, ours = cpu_timed(partial(perturb, subject, method, goals, options, 1), repeats=3)
        label = gnn.classes.index(done[0].before if method == "fga" else done[0].target)
        edges, theirs = cpu_timed(partial(dense.attack, victims[0], 2, label, weight, unrolling, sign))
        rows.append(
            {
                "Cora, one edge": f"{method}, lambda {weight}" if weight else method,
                "Sparse, ms": f"{1000 * ours / (2 * len(goals)):.2f}",
                "Dense, ms": f"{1000 * theirs / 2:,.0f}",
                "Ratio": f"{theirs * len(goals) / ours:,.0f}",
                "Same edges": edges == done[0].moves.tolist(),
            }
        )
    print_table(rows)
    alone = {
        method: partial(attack, gnn, data, [data.ids[victims[0]]], method, jobs=1) for method in GNN_ATTACKS
    }
    print_table([{"Cora, `attack()` on a victim of degree 2": "ms"} | milliseconds(alone, repeats=2)])


def milliseconds(works, repeats=1, share=1):
    return {
        name: f"{1000 * cpu_timed(work, repeats=repeats)[1] / share:,.0f}" for name, work in works.items()
    }


def on_pubmed():
    imports = peak_megabytes()
    _, seconds = cpu_timed(lambda: evaluate("pubmed", jobs=1))
    return f"{seconds:.0f} s, {peak_megabytes() - imports:,.0f} MB beyond the imports"


def communities(size, classes=4):
    """Three edges a node, most of them inside its class, to ends whose degrees have a long tail."""
    random = np.random.default_rng(0)
    labels, sources = np.arange(size) % classes, np.repeat(np.arange(size), 3)
    targets = (size // classes * random.random(len(sources)) ** 2).astype(int) * classes
    targets += np.where(
        random.random(len(sources)) < 0.8, labels[sources], random.integers(classes, size=len(sources))
    )
    pairs = np.unique(
        (np.minimum(sources, targets) * size + np.maximum(sources, targets))[sources != targets]
    )
    columns = tuple(
        Column.of(f"f{code}", (labels == code) + random.normal(0, 1, size)) for code in range(classes)
    )
    graphs = Graphs.from_edges(size, *np.divmod(pairs, size), directed=False, node_columns=columns)
    return with_split(Dataset(graphs, "node").with_labels(labels), 0)


def on_a_million_nodes():
    data = communities(1_000_000)
    gnn = train(data, settings=Settings(hidden=16, epochs=10, learning_rate=0.05), known_labels=False)
    subject, goals, flips = GNNSubject(gnn), [Goal(int(victim)) for victim in data.test[-3:]], []
    goals = [Goal(victim, subject.default_target(victim, 3, Options())) for victim, _ in goals]
    works = {
        method: lambda method=method: flips.extend(perturb(subject, method, goals, Options(), 1))
        for method in GNN_ATTACKS
    }
    row = {f"1,000,000 nodes, {data.graphs.edge_count:,} edges": "ms a victim"} | milliseconds(
        works, share=len(goals)
    )
    return row | {
        "Flipped": f"{sum(done.flipped for done in flips)} of {len(flips)}",
        "Peak MB": f"{peak_megabytes():,.0f}",
    }


def main():
    data_folder()
    torch.set_num_threads(1)
    print(f"Pubmed, training and all nine attacks on 40 victims: {in_fresh_process(on_pubmed)}\n")
    print_table([in_fresh_process(on_a_million_nodes)])
    on_cora()  # last, because a child process inherits the peak memory of the dense matrices


if __name__ == "__main__":
    main()

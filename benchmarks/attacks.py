"""GEAttack's table for Citeseer, Cora and ACM, and the same victims and edges against a GDL model.

python -m benchmarks.attacks [--redo gcn|gdl] [DATA...]
"""

import argparse
import statistics
import time
from dataclasses import replace
from functools import cache, partial

import numpy as np

import gdl
from benchmarks.harness import cell, data_folder, mean_and_spread, print_table, timed
from gdl_attacks.attacking import Goal, budget_of, examine, outcome, perturb
from gdl_attacks.edits import simple_undirected
from gdl_attacks.options import GDL_SEARCH, GNN_ATTACKS, Options
from gdl_attacks.protocol import Trial, protocol_data, summary
from gdl_attacks.runs import start_run
from gdl_attacks.subjects import GDLSubject

SEEDS = range(5)
OTHER_INSPECTORS = {"gnnexplainer-pyg": "PyG's form", "leave-one-out": "Leave-one-out"}
CARRIED_OVER = ("fga-t", "nettack", "geattack", "geattack-rescored")
# ASR, ASR-T, precision, recall, F1 and NDCG as Fan et al. (ICDE 2023) report them.
PUBLISHED = {
    "citeseer": {
        "fga": (86.79, None, 13.45, 74.55, 21.65, 47.18),
        "rna": (55.52, 54.27, 9.96, 63.80, 16.44, 39.21),
        "fga-t": (99.56, 99.56, 13.44, 74.55, 21.64, 46.60),
        "nettack": (99.11, 99.11, 10.21, 66.48, 17.08, 38.45),
        "ig-attack": (91.54, 91.54, 10.21, 65.73, 16.96, 40.26),
        "fga-t-e": (98.74, 98.74, 13.31, 74.28, 21.47, 47.02),
        "geattack": (100, 100, 9.87, 64.05, 16.49, 36.11),
    },
    "cora": {
        "fga": (90.54, None, 16.02, 72.65, 25.30, 43.15),
        "rna": (62.97, 62.58, 10.47, 55.40, 17.00, 34.16),
        "fga-t": (100, 100, 16.08, 72.75, 25.38, 43.41),
        "nettack": (100, 100, 12.78, 63.83, 20.64, 36.47),
        "ig-attack": (90.17, 90.17, 13.47, 67.66, 21.79, 38.05),
        "fga-t-e": (99.79, 99.79, 15.95, 72.45, 25.21, 43.46),
        "geattack": (100, 100, 12.21, 65.03, 20.06, 35.60),
    },
    "acm": {
        "fga": (67.50, None, 11.57, 38.21, 14.16, 38.58),
        "rna": (63.66, 63.66, 9.26, 34.05, 12.75, 36.68),
        "fga-t": (100, 100, 11.88, 38.34, 14.35, 38.17),
        "nettack": (98.00, 98.00, 12.98, 43.67, 17.61, 46.90),
        "ig-attack": (98.82, 98.82, 11.69, 44.49, 16.61, 41.23),
        "fga-t-e": (100, 100, 11.31, 37.90, 13.91, 38.07),
        "geattack": (100, 100, 9.61, 38.08, 14.03, 24.43),
    },
}
HEADINGS = {
    "asr": "ASR",
    "asr_t": "ASR-T",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "ndcg": "NDCG",
}
cpu_timed = partial(timed, clock=time.process_time)


@cache
def graph(name):
    return simple_undirected(gdl.load(f"attack-{name}"))


def scores(subject, done, options, seconds):
    findings = examine(subject, done, options, 1)
    return summary([Trial(0, *pair, seconds / len(done)) for pair in zip(done, findings, strict=True)])


def gcn_run(name, seed):
    start, options = time.process_time(), Options(seed=seed)
    run = start_run(protocol_data(graph(name), "gcn", None, seed), "gcn", options, 40, 1)
    rows, moves = {}, {}
    for attack in GNN_ATTACKS:
        done, seconds = cpu_timed(partial(perturb, run.subject, attack, run.goals, options, 1))
        moves[attack] = [each.moves.tolist() for each in done]
        rows[attack] = scores(run.subject, done, options, seconds)
        for inspector in OTHER_INSPECTORS:
            rows[attack][inspector] = scores(
                run.subject, done, replace(options, inspector=inspector), seconds
            )
    facts = {"accuracy": run.accuracy, "victims": len(run.goals), "seconds": time.process_time() - start}
    return facts | {"goals": run.goals, "moves": moves, "rows": rows}


def gdl_run(name, seed, gcn):
    """The GCN's victims that the GDL model classifies correctly too, with the same targets."""
    start, options = time.process_time(), Options(seed=seed)
    data = protocol_data(graph(name), "gdl", None, seed)
    model = gdl.synthesize(data, seed=seed, jobs=1)
    subject, codes, truth = GDLSubject(model, data), model.apply(data, jobs=1).codes, model.true_codes(data)
    goals = {
        place: Goal(victim, model.classes.index(data.classes[target]))
        for place, (victim, target) in enumerate(gcn["goals"])
        if codes[victim] == truth[victim]
    }
    rows = {}
    for attack in CARRIED_OVER:
        done = [
            outcome(subject, attack, goal, budget_of(data, goal.victim, options), codes[goal.victim], moves)
            for place, goal in goals.items()
            for moves in [np.array(gcn["moves"][attack][place], np.int64)]
        ]
        rows[attack] = scores(subject, done, options, gcn["rows"][attack]["seconds"] * len(done))
    done, seconds = cpu_timed(partial(perturb, subject, GDL_SEARCH, list(goals.values()), options, 1))
    rows[GDL_SEARCH] = scores(subject, done, options, seconds)
    accuracy = float((codes == truth)[data.test].mean())
    return {"accuracy": accuracy, "victims": len(goals), "seconds": time.process_time() - start, "rows": rows}


def means(rows, *names, scale=100, digits=1):
    found = [[row[name] for row in rows if row[name] is not None] for name in names]
    return " / ".join(f"{scale * statistics.mean(each):.{digits}f}" if each else "-" for each in found)


def own_columns(rows):
    spreads = {
        heading: mean_and_spread([row[name] for row in rows], scale=100) for name, heading in HEADINGS.items()
    }
    return spreads | {
        "Edges": means(rows, "edges", scale=1),
        "CPU ms": means(rows, "seconds", scale=1000, digits=0),
    }


def introduce(name, model, runs):
    accuracy = mean_and_spread([run["accuracy"] for run in runs], scale=100)
    victims, seconds = (sum(run[key] for run in runs) for key in ("victims", "seconds"))
    print(f"{name}, {model}: accuracy {accuracy}, {victims} victims, {seconds:.0f} CPU seconds\n")


def print_gcn_table(name, runs):
    introduce(name, "GCN", runs)
    table = []
    for attack in GNN_ATTACKS:
        rows, published = [run["rows"][attack] for run in runs], PUBLISHED[name].get(attack)
        others = {
            f"{heading}: F1 / NDCG": means([row[inspector] for row in rows], "f1", "ndcg")
            for inspector, heading in OTHER_INSPECTORS.items()
        }
        theirs = published and " / ".join("-" if each is None else f"{each:.1f}" for each in published)
        table.append({"Attack": attack, **own_columns(rows), **others, "Published, the first six": theirs})
    print_table(table)


def print_gdl_table(name, runs):
    introduce(name, "GDL", runs)
    print_table(
        {"Attack": attack if attack == GDL_SEARCH else f"{attack}, carried over"}
        | own_columns(rows)
        | {"Flips that show an added edge": means(rows, "shown"), "Flips by degree": means(rows, "by_degree")}
        for attack in runs[0]["rows"]
        for rows in [[run["rows"][attack] for run in runs]]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(PUBLISHED))
    parser.add_argument("--redo", choices=["gcn", "gdl"], help="gcn redoes both, as GDL's rows use its edges")
    arguments = parser.parse_args()
    data_folder()
    for name in arguments.names:
        gcn_runs = [
            cell("attacks", f"{name}-gcn-{seed}", partial(gcn_run, name, seed), redo=arguments.redo == "gcn")
            for seed in SEEDS
        ]
        print_gcn_table(name, gcn_runs)
        gdl_runs = [
            cell(
                "attacks", f"{name}-gdl-{seed}", partial(gdl_run, name, seed, gcn), redo=bool(arguments.redo)
            )
            for seed, gcn in zip(SEEDS, gcn_runs, strict=True)
        ]
        print_gdl_table(name, gdl_runs)


if __name__ == "__main__":
    main()

"""Accuracy, size, time and memory of learned models on every data set, beside models without programs.

    python -m benchmarks.accuracy [--redo scorecard|baselines|paper]... [--only KIND]... [DATA]...

Each cell is saved when it is done, and a later run resumes.
"""

import argparse
import statistics
import warnings
from functools import cache

import numpy as np

import gdl
from benchmarks.harness import (
    cell,
    data_folder,
    in_fresh_process,
    mean_and_spread,
    paper_split,
    peak_megabytes,
    print_table,
    timed,
)
from gdl.models.evaluation import evaluate, score_items
from gdl.models.explanations import explain_items

# The PL4XGL paper's accuracy, its best GNN's, and its training minutes on 64 cores (Jeon, Park and Oh, 2024).
PUBLISHED = {
    "mutag": (100.0, 91.0, 12),
    "bbbp": (86.8, 86.6, 34),
    "bace": (80.9, 80.9, 61),
    "hiv": (None, 96.9, None),
    "ba-shapes": (95.7, 97.1, 0.2),
    "tree-cycles": (100.0, 100.0, 0.2),
    "wisconsin": (88.0, 96.0, 8),
    "texas": (83.3, 87.7, 5),
    "cornell": (88.8, 87.7, 5),
    "cora": (80.0, 86.7, 62),
    "citeseer": (63.8, 79.1, 245),
    "pubmed": (81.4, 88.7, 2703),
}
NAMES = (*PUBLISHED, "mutagenicity", "nci1", "proteins", "bitcoin-otc", "actor", "minesweeper", "tolokers")
SYNTHETIC = ("ba-shapes", "tree-cycles")
OTHER_SPLITS = {"hiv": "scaffold", "bitcoin-otc": "time"}
KINDS = ("scorecard", "paper", "baselines")


@cache
def load(name):
    warnings.simplefilter("ignore")
    # The published instances, which the paper's splits go with, rather than generated ones.
    return gdl.load(data_folder() / name, undirected=True) if name in SYNTHETIC else gdl.load(name)


def split(name, how):
    if isinstance(how, int):
        return load(name).split("random", how)
    return load(name).split(paper_split(name) if how == "paper" else how)


def seeds(name, title=""):
    is_brief = name in ("hiv", "pubmed") or (title == "no known labels" and name not in PUBLISHED)
    return list(range(3 if is_brief else 10))


def splits(name, title=""):
    return [
        *seeds(name, title),
        *["paper"] * (name in PUBLISHED),
        *([OTHER_SPLITS[name]] if name in OTHER_SPLITS else []),
    ]


def variants(name):
    """Row titles and the options behind them."""
    if load(name).task == "graph":
        return {"": {}} | ({"20 programs": {"max_programs": 20}} if name in ("bbbp", "bace") else {})
    return {"known labels": {"known_labels": True}, "no known labels": {"known_labels": False}}


@cache
def warm_up():
    gdl.synthesize(gdl.load("ba-shapes").split(), max_programs=3)
    gdl.synthesize(gdl.load(["CCO", "CCN", "CCC", "CO", "CN", "CC"] * 3).with_labels([0, 1, 1] * 6))


def learn(name, how, options):
    data = split(name, how)
    warm_up()
    seed = how if isinstance(how, int) else 0
    model, seconds = timed(lambda: gdl.synthesize(data, seed=seed, as_drawn=True, **options))
    sizes = [sum(node.count for node in program.nodes) for program in model.programs]
    row = {"seconds": seconds, "megabytes": peak_megabytes(), "variables": statistics.mean(sizes or [0])}
    if how != "paper":
        return row | score_items(model, data, data.test, "test")
    if name == "bbbp":
        row["explain_seconds"] = timed(lambda: explain_items(model, data, np.arange(len(data))))[1]
    return row | evaluate(model, data, hops=3 if name in SYNTHETIC else 2)


def learn_each_split(name, title, options, redo):
    return [
        cell("accuracy", f"{name}-{title}-{how}", lambda how=how: learn(name, how, options), redo=redo)
        for how in splits(name, title)
    ]


def scorecard_cells(name, title, redo):
    def compute():
        return in_fresh_process(learn_each_split, name, title, variants(name)[title], redo)

    return dict(
        zip(splits(name, title), cell("accuracy", f"{name}-{title}", compute, redo=redo), strict=True)
    )


def baseline_cells(name, redo):
    from benchmarks import baselines

    fingerprints = cache(lambda: baselines.morgan_fingerprints(load(name)))

    def compute(how):
        data = split(name, how)
        forest = baselines.forest(data, fingerprints()) if data.molecules else None
        return {"boosted": baselines.boosted_without_edges(data), "forest": forest}

    return {
        how: cell("accuracy", f"{name}-baselines-{how}", lambda how=how: compute(how), redo=redo)
        for how in splits(name)
    }


def paper_method(name):
    return "bottom-up" if load(name).task == "graph" else "top-down"


def paper_cell(name, redo):
    options = {"method": paper_method(name), "lookahead": 3 if name in SYNTHETIC else 1}
    return cell("accuracy", f"{name}-rules", lambda: learn(name, "paper", options), redo=redo)


def mean(cells, key, scale=1.0, digits=1):
    values = [each[key] for each in cells if each and each[key] is not None]
    return f"{statistics.mean(values) * scale:,.{digits}f}" if values else None


def both(cells):
    return f"{mean(cells, 'accuracy', 100)} / {mean(cells, 'auc', digits=3)}" if all(cells) else None


def lead(ours, theirs):
    """The mean paired difference in AUC (two classes) or accuracy, in points, with its standard error."""
    if not all(theirs) or len(ours) < 2:
        return None
    key = "auc" if ours[0]["binary"] else "accuracy"
    differences = [100 * (a[key] - b[key]) for a, b in zip(ours, theirs, strict=True)]
    return (
        f"{statistics.mean(differences):+.1f} ± {statistics.stdev(differences) / len(differences) ** 0.5:.1f}"
    )


def split_row(name, title, cells, peers, hows):
    ours = [cells[how] | {"binary": len(load(name).classes) == 2} for how in hows]
    boosted, forest = ([peers[how][key] for how in hows] for key in ("boosted", "forest"))
    return {
        "Data": ", ".join(filter(None, [name, title])),
        "Accuracy": mean_and_spread([each["accuracy"] for each in ours], scale=100),
        "AUC": mean(ours, "auc", digits=3),
        "Programs": mean(ours, "programs", digits=0),
        "Variables": mean(ours, "variables"),
        "Seconds": mean(ours, "seconds"),
        "Peak MB": f"{max(each['megabytes'] for each in ours):,.0f}",
        "Largest class": mean(ours, "largest_class", 100),
        "No edges": both(boosted),
        "Lead over it": lead(ours, boosted),
        "Morgan forest": both(forest),
    }


def explanation_row(name, rules, scorecard):
    row = {"Data": name}
    for title, key in (
        ("Fidelity", "fidelity_minus"),
        ("Sparsity", "sparsity"),
        ("Generality", "generality"),
        ("Precision", "explanation_precision"),
        ("By default", "by_default"),
    ):
        row[title] = " / ".join(mean([each], key, digits=2) or "-" for each in (rules, scorecard))
    return row


def print_tables(names, scorecards, peers, rules):
    rows = [(name, title, cells) for name in names for title, cells in scorecards[name].items()]
    print("Scorecards, mean over random splits. Peers: accuracy / AUC.\n")
    print_table(split_row(name, title, cells, peers[name], seeds(name, title)) for name, title, cells in rows)
    print("Scorecards on the paper's split, and on the harder ones.\n")
    fixed = [
        (name, title, cells, how) for name, title, cells in rows for how in cells if isinstance(how, str)
    ]
    table = []
    for name, title, cells, how in fixed:
        row = split_row(
            name, title if how == "paper" else f"{title}, by {how}".lstrip(", "), cells, peers[name], [how]
        )
        del row["Lead over it"]
        published = PUBLISHED[name] if how == "paper" else (None, None)
        table.append(row | {"PL4XGL": published[0], "Its best GNN": published[1]})
    print_table(table)
    print("The paper's methods on its split.\n")
    print_table(
        {
            "Data": name,
            "Method": paper_method(name),
            "Accuracy": mean([each], "accuracy", 100),
            "PL4XGL": PUBLISHED[name][0],
            "Test items": each["items"],
            "Programs": each["programs"],
            "Variables": mean([each], "variables"),
            "Seconds": mean([each], "seconds"),
            "PL4XGL's seconds, 64 cores": PUBLISHED[name][2] and f"{60 * PUBLISHED[name][2]:,.0f}",
        }
        for name, each in rules.items()
    )
    print("Explanations of the paper's test items: rules / scorecard.\n")
    usual = {name: list(scorecards[name].values())[-1 if name in SYNTHETIC else 0]["paper"] for name in rules}
    print_table(explanation_row(name, rules[name], usual[name]) for name in rules)
    if "bbbp" in usual:
        print(f"Explaining all of BBBP takes {usual['bbbp']['explain_seconds']:.2f} s.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=NAMES, metavar="DATA")
    parser.add_argument("--redo", action="append", choices=KINDS, default=[])
    parser.add_argument("--only", choices=KINDS, help="compute these cells and print nothing")
    options = parser.parse_args()
    names, redo = options.names, options.redo
    compute = {
        "scorecard": lambda: {
            name: {title: scorecard_cells(name, title, "scorecard" in redo) for title in variants(name)}
            for name in names
        },
        "baselines": lambda: {name: baseline_cells(name, "baselines" in redo) for name in names},
        "paper": lambda: {name: paper_cell(name, "paper" in redo) for name in names if name in PUBLISHED},
    }
    if options.only:
        compute[options.only]()
    else:
        print_tables(names, *(each() for each in compute.values()))


if __name__ == "__main__":
    main()

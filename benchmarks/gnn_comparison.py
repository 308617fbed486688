"""The three results of the PL4XGL paper (accuracy, explanation quality, cost) on its data and splits.

python -m benchmarks.gnn_comparison [NAME]... [--redo-gdl] [--runs N] [--sample N] [--all-gnns]
"""

import argparse
import statistics
import time
import warnings

import torch

import gdl
from benchmarks.gnn_cells import gnn_cell, paper_data, saved_gnn
from benchmarks.harness import cell, mean_and_spread, print_table
from gdl_learners.comparison.results import nearest_in_sparsity
from gdl_learners.comparison.sweeps import default_sizes
from gdl_learners.comparison.trials import Protocol, gdl_trial, gnn_points
from gdl_learners.settings import GNNS, gnns_for

# Published by Jeon, Park and Oh (PLDI 2024). Accuracy in percent, in the order of GNNS.
PAPER_GNNS = {
    "mutag": (80.0, 89.0, 86.0, 68.0, 78.0, 91.0),
    "bbbp": (83.6, 82.3, 84.6, 85.6, 86.6, 86.2),
    "bace": (78.4, 52.4, 78.9, 79.9, 79.8, 80.9),
    "hiv": (96.4, 96.4, 96.8, 96.8, 96.9, 96.8),
    "ba-shapes": (95.1, 76.8, 97.1, 94.3, 97.1, 92.0, 95.1),
    "tree-cycles": (97.7, 90.9, 100.0, 98.9, 100.0, 93.2, 99.2),
    "wisconsin": (64.0, 49.6, 86.4, 64.8, 92.8, 56.0, 96.0),
    "texas": (67.7, 50.0, 87.7, 68.8, 86.6, 50.0, 86.6),
    "cornell": (58.9, 61.1, 81.0, 61.1, 87.7, 61.1, 86.6),
    "cora": (85.6, 86.4, 86.5, 84.9, 86.3, 86.7, 83.2),
    "citeseer": (75.2, 74.3, 79.1, 73.7, 75.9, 75.2, 71.3),
    "pubmed": (82.8, 84.7, 88.7, 83.2, 88.0, 86.1, 85.1),
}
# PL4XGL's accuracy; then minutes for it to train and classify, for a GNN to train, and for SubgraphX.
PAPER_REST = {
    "mutag": (100.0, 12, 0.1, 0.2, 8.4),
    "bbbp": (86.8, 34, 0.7, 1.0, 160.0),
    "bace": (80.9, 61, 4.0, 1.0, 141.1),
    "hiv": (None, "timeout", None, 12.2, 2887.8),
    "ba-shapes": (95.7, 0.2, 0.1, 0.1, 4756.0),
    "tree-cycles": (100.0, 0.2, 0.1, 0.1, 3.4),
    "wisconsin": (88.0, 8, 0.1, 0.4, 69.3),
    "texas": (83.3, 5, 0.1, 0.4, 52.1),
    "cornell": (88.8, 5, 0.1, 0.3, 95.8),
    "cora": (80.0, 62, 0.9, 0.4, "timeout"),
    "citeseer": (63.8, 245, 2.0, 0.4, "timeout"),
    "pubmed": (81.4, 2703, 17.0, 0.6, "timeout"),
}
PAPER_SPARSITY = {"mutag": 0.50, "ba-shapes": 0.90}
EXPLAINERS = ("gnnexplainer", "subgraphx")
MAX_WORK = 2e7


def task_of(name):
    return "node" if len(PAPER_GNNS[name]) == len(GNNS) else "graph"


def protocol_for(name, sample, explainers=()):
    return Protocol(
        default_sizes(task_of(name)),
        {explainer: explainer for explainer in explainers},
        sample,
        MAX_WORK,
        hops=3 if name in ("ba-shapes", "tree-cycles") else 2,  # as in the paper
        clock=time.process_time,
    )


def gdl_cell(name, seed, options):
    def compute():
        data = paper_data(name).with_molecules(standardised=True)
        trial = gdl_trial(data, protocol_for(name, options.sample), seed)
        counts = {"tested": len(data.test), "explained": len(trial.predictions)}
        return trial.scores | trial.points[0].scores | counts

    return cell("gnn-gdl", f"{name}-{seed}-{options.sample}", compute, redo=options.redo_gdl)


def explainer_cell(name, gnn_name, explainer, sample):
    def compute():
        points = gnn_points(saved_gnn(name, gnn_name, 0), protocol_for(name, sample, [explainer]), 0)
        return [{"size": point.size, **point.scores} for point in points]

    return cell("gnn-explainers", f"{name}-{gnn_name}-{explainer}-{sample}", compute)


def mean(runs, key):
    return statistics.fmean(run[key] for run in runs)


def percent(runs, key):
    return mean_and_spread([run[key] for run in runs], scale=100)


def pair(point):
    sparsity = "-" if point["sparsity"] is None else f"{point['sparsity']:.2f}"
    return f"{point['fidelity_minus']:.2f} / {sparsity}"


def rows_for(name, options):
    """This data set's row in each of the four tables."""
    seeds = range(options.runs)
    names = gnns_for(task_of(name)) if options.all_gnns or name != "hiv" else ["gin"]
    gnns = {gnn: [gnn_cell(name, gnn, seed) for seed in seeds] for gnn in names}
    ours = [gdl_cell(name, seed, options) for seed in seeds]
    ranked = sorted(gnns, key=lambda gnn: mean(gnns[gnn], "validation_error"))
    chosen, best = ranked[0], max(ranked, key=lambda gnn: mean(gnns[gnn], "accuracy"))
    explained = next(gnn for gnn in ranked if gnn != "dgcn")
    curves = {each: explainer_cell(name, explained, each, options.sample) for each in EXPLAINERS}
    published = dict(zip(GNNS, PAPER_GNNS[name], strict=False))
    pl4xgl, *minutes = PAPER_REST[name]

    each_gnn = {
        gnn: f"{percent(gnns[gnn], 'accuracy') if gnn in gnns else 'not run'} ({published[gnn]})"
        if gnn in published
        else None
        for gnn in GNNS
    }
    lead = 100 * (mean(gnns[best], "accuracy") - mean(ours, "accuracy"))
    accuracy = {
        "Test items": f"{ours[0]['tested']:,}",
        "GDL": percent(ours, "accuracy"),
        "GNN chosen on validation": f"{percent(gnns[chosen], 'accuracy')} {chosen}",
        "Best GNN on test": f"{percent(gnns[best], 'accuracy')} {best}",
        "Ahead": "tie" if abs(lead) < 0.05 else f"{'GNN' if lead > 0 else 'GDL'} by {abs(lead):.1f}",
        "AUC: GDL / chosen GNN": f"{mean(ours, 'auc'):.3f} / {mean(gnns[chosen], 'auc'):.3f}",
        "Paper: PL4XGL": pl4xgl,
        "Paper: best GNN": max(published.values()),
    }
    quality = {"Items": ours[0]["explained"], "GDL": pair(ours[0]), "GNN": explained}
    for explainer, curve in curves.items():
        faithful = [point["sparsity"] for point in curve if point["fidelity_minus"] == 0]
        quality[f"{explainer}, as sparse as GDL"] = pair(nearest_in_sparsity(curve, ours[0]["sparsity"]))
        quality[f"{explainer}: best sparsity at fidelity 0"] = f"{max(faithful):.2f}" if faithful else "never"
    quality["subgraphx cut short"] = f"{curves['subgraphx'][0]['cut_short']:.0%}"
    quality["Paper: PL4XGL"] = f"0 / {PAPER_SPARSITY[name]:.2f}" if name in PAPER_SPARSITY else None
    cost = {
        "Train, s: GDL": f"{mean(ours, 'train_seconds'):.1f}",
        "Train, s: GNN": f"{mean(gnns[explained], 'train_seconds'):.1f}",
        "Classify, ms: GDL": f"{1000 * mean(ours, 'classify_seconds'):.0f}",
        "Classify, ms: GNN": f"{1000 * mean(gnns[explained], 'classify_seconds'):.0f}",
        "Explain one, ms: GDL": f"{1000 * ours[0]['explain_seconds']:.1f}",
        **{explainer: f"{1000 * curve[0]['explain_seconds']:.0f}" for explainer, curve in curves.items()},
        "Paper, min: PL4XGL train / classify": f"{minutes[0]} / {minutes[1] or '-'}",
        "Paper, min: GNN train / SubgraphX": f"{minutes[2]} / {minutes[3]}",
    }
    return [{"Data": name} | row for row in (accuracy, each_gnn, quality, cost)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(PAPER_GNNS))
    parser.add_argument("--redo-gdl", action="store_true", help="learn GDL's models again; keep the GNNs")
    parser.add_argument("--runs", type=int, default=1, help="seeds for accuracy and training time")
    parser.add_argument("--sample", type=int, default=20, help="test items to explain")
    parser.add_argument("--all-gnns", action="store_true", help="on HIV too, where the default is GIN alone")
    options = parser.parse_args()
    if unknown := set(options.names) - set(PAPER_GNNS):
        parser.error(f"unknown: {', '.join(unknown)}; the data sets are {', '.join(PAPER_GNNS)}")
    torch.set_num_threads(1)
    warnings.simplefilter("ignore", gdl.GDLWarning)
    if options.redo_gdl:  # so that no cell pays for loading kernels
        for name in ("mutag", "texas"):
            gdl_trial(paper_data(name), protocol_for(name, 1), 0)

    titles = (
        f"Accuracy in percent on the paper's splits. Seeds: {options.runs}.",
        "Each GNN, with the published accuracy in brackets.",
        f"Fidelity / sparsity (low / high is better), on up to {options.sample} sampled test items.",
        "CPU time on one core. The paper's minutes are on a GPU or 64 cores, and for all test items.",
    )
    tables = zip(*(rows_for(name, options) for name in options.names or PAPER_GNNS), strict=True)
    for title, rows in zip(titles, tables, strict=True):
        print(f"{title}\n")
        print_table(rows)


if __name__ == "__main__":
    main()

"""The twelve data sets of the PL4XGL paper, and GNNs trained on them once for all tables."""

import time
from functools import lru_cache

import torch

import gdl
from benchmarks.harness import RESULTS, cell, data_folder, paper_split
from gdl.models.metrics import scores
from gdl.runtime.files import replacing
from gdl_learners import TrainedGNN, train
from gdl_learners.inputs import Inputs


@lru_cache(1)
def paper_data(name):
    """With the paper's split. The synthetic sets are its own instances, not our generators'."""
    folder = data_folder() / name
    is_synthetic = name in ("ba-shapes", "tree-cycles")
    return (gdl.load(folder, undirected=True) if is_synthetic else gdl.load(name)).split(paper_split(name))


def _network_path(name, gnn_name, seed):
    return RESULTS / "gnn-networks" / f"{name}-{gnn_name}-{seed}.pt"


def gnn_cell(name, gnn_name, seed):
    def compute():
        data = paper_data(name).with_molecules(standardised=True)
        started = time.process_time()
        gnn = train(data, gnn_name, seed=seed)
        trained = time.process_time()
        probabilities = gnn.predict_proba(items=data.test)
        seconds = {"train_seconds": trained - started, "classify_seconds": time.process_time() - trained}
        path = _network_path(name, gnn_name, seed)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            torch.save((gnn.network, gnn.inputs.reading), scratch)
        measured = scores(data.label_codes[data.test], probabilities.argmax(1), probabilities)
        return measured | seconds | {"validation_error": gnn.validation_error}

    return cell("gnn-accuracy", f"{name}-{gnn_name}-{seed}", compute)


def saved_gnn(name, gnn_name, seed):
    gnn_cell(name, gnn_name, seed)
    network, reading = torch.load(_network_path(name, gnn_name, seed), weights_only=False)
    data = paper_data(name).with_molecules(standardised=True)
    return TrainedGNN(gnn_name, network, Inputs(data, reading, torch.device("cpu")))

"""Models that see no edges, or no programs, to stand beside the learned ones."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import f_classif

from gdl.models.metrics import scores

MOST_COLUMNS = 500


def encoded(columns, size):
    parts = [np.zeros((size, 0), np.float32)]
    for column in (column for column in columns if column.left_out is None):
        values = column.dense()
        if column.kind in ("text", "code"):
            parts.append((values[:, None] == np.unique(values)) & column.present()[:, None])
        else:
            parts.append(np.where(column.present(), values, np.nan)[:, None])
    return np.hstack(parts, dtype=np.float32)


def edgeless_features(data):
    """A node's columns; an edge's with those of its ends; for a graph, their sums, means and its size."""
    graphs = data.graphs
    nodes = encoded(graphs.node_columns, graphs.node_count)
    if data.task == "node":
        return nodes
    if data.task == "edge":
        return np.hstack(
            [encoded(graphs.edge_columns, len(data)), nodes[graphs.sources], nodes[graphs.targets]]
        )
    offsets, members = graphs.graph_nodes
    sums, sizes = np.add.reduceat(nodes[members], offsets[:-1]), np.diff(offsets)[:, None]
    return np.hstack([sums, sums / sizes, sizes])


def _scores(model, features, data):
    chances = np.zeros((len(data.test), len(data.classes)))
    chances[:, model.classes_] = model.predict_proba(features[data.test])
    return scores(data.label_codes[data.test], chances.argmax(axis=1), chances)


def boosted_without_edges(data):
    """Stopped early on the validation part, then refitted on both parts as the scorecard is."""
    features, codes, seen = edgeless_features(data), data.label_codes, np.r_[data.train, data.val]
    if not features.shape[1]:
        return None
    if features.shape[1] > MOST_COLUMNS:
        strength = np.nan_to_num(f_classif(features[data.train], codes[data.train])[0])
        features = features[:, np.argsort(-strength)[:MOST_COLUMNS]]
    settings = {
        "min_samples_leaf": min(20, len(seen) // 30),
        "max_features": 0.3,
        "max_leaf_nodes": 15,
        "random_state": 0,
    }
    probe = HistGradientBoostingClassifier(max_iter=500, early_stopping=True, **settings)
    probe.fit(features[data.train], codes[data.train], X_val=features[data.val], y_val=codes[data.val])
    rounds = max(1, int(np.argmax(probe.validation_score_)))
    model = HistGradientBoostingClassifier(max_iter=rounds, early_stopping=False, **settings)
    return _scores(model.fit(features[seen], codes[seen]), features, data)


def morgan_fingerprints(data):
    from rdkit import Chem, rdBase
    from rdkit.Chem import rdFingerprintGenerator

    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048)
    with rdBase.BlockLogs():
        molecules = (Chem.MolFromSmiles(data.molecules.smiles(item, False)) for item in range(len(data)))
        return np.array([generator.GetFingerprintAsNumPy(molecule) for molecule in molecules])


def forest(data, fingerprints):
    from scipy import sparse

    seen, features = np.r_[data.train, data.val], sparse.csr_array(fingerprints, dtype=np.float32)
    model = RandomForestClassifier(200, n_jobs=-1, random_state=0).fit(features[seen], data.label_codes[seen])
    return _scores(model, features, data)

"""One training loop for every GNN and task, and the search over settings."""

import copy
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gdl.errors import DataError
from gdl.graphs.arrays import Array, Floats, Ints
from gdl.graphs.dataset import Dataset
from gdl.graphs.splits import TRAIN, UNUSED, VAL, Split, stratified_parts, time_parts
from gdl.graphs.splitting import duplicate_groups
from gdl.readers.load import load
from gdl.runtime import progress
from gdl_learners.deformable import Deformable
from gdl_learners.inputs import WIDE, Inputs, Reading, find_device
from gdl_learners.networks import Network, Stack
from gdl_learners.randomness import seeded
from gdl_learners.settings import Settings, candidates, gnn_name
from gdl_learners.trained import TrainedGNN

_HIDDEN_SHARE = 0.4
"""The share of training items that one step learns from, while it is shown the labels of the rest."""
_TIME_WINDOW = 0.125
_GRAPHS_AN_EPOCH = 4096
_STEPS_BETWEEN_CHECKS = 5


def train(
    data: Any,
    name: str = "gcn",
    *,
    settings: Settings | None = None,
    seed: int = 0,
    known_labels: bool | None = None,
    as_drawn: bool = False,
    device: str | torch.device = "cpu",
) -> TrainedGNN:
    """Train a GNN on the data's training part. Without `settings`, the validation part picks among a few.

    Known labels are inputs on node and edge tasks unless turned off, and molecules are standardised unless
    `as_drawn`, both as for a scorecard.
    """
    data = load(data)
    name, place = gnn_name(name, data.task), find_device(device)
    if len(np.unique(data.label_codes[data.train])) < 2:
        raise DataError(
            f"{data.name} needs training {data.task}s of at least two classes; see --label and --split"
        )
    data = data.with_molecules(standardised=not as_drawn)
    learning = _with_validation(data, seed)
    reads_labels = known_labels is not False and data.task != "graph"
    reading = Reading.fit(data, settings is None or settings.degrees, reads_labels)
    inputs = Inputs(learning, reading, place)
    tried = [settings] if settings else candidates(name, data.task, reading.nodes.width > WIDE)
    tried = list(dict.fromkeys(replace(one, known_labels=one.known_labels and reads_labels) for one in tried))
    with progress.track(f"Training {name}", sum(one.epochs for one in tried)) as advance:
        fitted = (
            _fit(name, inputs if one.known_labels else inputs.knowing(None), one, seed, advance)
            for one in tried
        )
        return min(fitted, key=lambda gnn: gnn.validation_error).on(data)


def _with_validation(data: Dataset, seed: int) -> Dataset:
    """Where the split has no validation part, a tenth of the training items become one."""
    if len(data.val):
        return data
    split = data.partition or Split(np.where(data.label_codes >= 0, TRAIN, UNUSED).astype(np.int8), "listed")
    items, parts = data.train, split.parts.copy()
    if split.time_ranks is None:
        drawn = stratified_parts(data.label_codes[items], duplicate_groups(data)[items], seed, (0.9,))
    else:
        drawn = time_parts(split.time_ranks[items], (0.9,))
    parts[items[drawn != TRAIN]] = VAL
    return replace(data, partition=replace(split, parts=parts))


def _fit(name: str, inputs: Inputs, settings: Settings, seed: int, advance: progress.Advance) -> TrainedGNN:
    """The network at its best on the validation part."""
    with seeded(seed):
        network = (
            Deformable(inputs.shape, settings) if name == "dgcn" else Stack(name, inputs.shape, settings)
        )
    network.to(inputs.device)
    averaged = copy.deepcopy(network).eval().requires_grad_(False)
    live, kept = (
        [value for value in one.state_dict().values() if value.is_floating_point()]
        for one in (network, averaged)
    )
    optimiser = torch.optim.Adam(
        network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    random = np.random.default_rng(seed % 2**32)
    noise = torch.Generator(inputs.device).manual_seed(seed % 2**32)
    data = inputs.data
    checked = data.val if len(data.val) else data.train  # too few items to set any aside
    truth = functional.one_hot(inputs.tensor(data.label_codes[checked]), len(data.classes))
    epoch_losses = _graph_losses if data.task == "graph" else _whole_graph_losses
    best_error, best_epoch, best_state = math.inf, 0, copy.deepcopy(averaged.state_dict())
    steps = checked_at = epoch = 0
    for epoch in range(1, settings.epochs + 1):
        for loss in epoch_losses(network, inputs, random, noise):
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            steps += 1
            torch._foreach_lerp_(kept, live, 1 - min(settings.averaging, steps / (steps + 4)))
        advance(1)
        if steps - checked_at < _STEPS_BETWEEN_CHECKS and epoch < settings.epochs:
            continue
        checked_at = steps
        probabilities = TrainedGNN(name, averaged, inputs).logits(checked).softmax(1)
        error = float((probabilities - truth).square().sum(1).mean())
        if error < best_error:
            best_epoch = epoch if error < best_error * 0.997 - 1e-4 else best_epoch
            best_error, best_state = error, copy.deepcopy(averaged.state_dict())
        if settings.patience is not None and epoch - best_epoch >= settings.patience:
            break
    advance(settings.epochs - epoch)
    averaged.load_state_dict(best_state)
    return TrainedGNN(name, averaged, inputs, best_error)


def _whole_graph_losses(
    network: Network, inputs: Inputs, random: np.random.Generator, noise: torch.Generator
) -> Iterator[Tensor]:
    items, seen = lesson(inputs, random)
    context, penalty = None, torch.zeros((), device=inputs.device)
    if isinstance(network, Deformable):
        context, penalty = network.context(inputs.features, inputs.latent, noise)
    embedded = network.add_labels(network.embed(inputs.features, noise), inputs.node_labels(seen))
    logits = network.run(embedded[:, None], inputs.whole(items, seen, context), noise=noise)[:, 0]
    if inputs.data.task == "node":
        logits = logits.index_select(0, inputs.tensor(items))
    yield functional.cross_entropy(logits, inputs.tensor(inputs.data.label_codes[items])) + penalty


def lesson(inputs: Inputs, random: np.random.Generator) -> tuple[Ints, Array | None]:
    """The items that one step learns from, and the strength of each label that all of them may see."""
    items, known = inputs.data.train, inputs.known
    if known is None:
        return items, None
    horizons = known.horizon[items]
    timed = horizons.min() < horizons.max()
    if timed:
        count = math.ceil(len(items) * _TIME_WINDOW)
        start = random.integers(1 - count, len(items))
        items = items[np.argsort(horizons, kind="stable")[max(0, start) : start + count]]
    else:
        items = random.choice(items, math.ceil(len(items) * _HIDDEN_SHARE), replace=False)
    seen = (known.rank < known.horizon[items].min()) & ~np.isin(known.group, known.group[items])
    # As in dropout, the labels that are left make up for the hidden ones.
    return items, seen * np.float32(1 if timed else 1 / (1 - _HIDDEN_SHARE))


def _graph_losses(
    network: Network, inputs: Inputs, random: np.random.Generator, noise: torch.Generator
) -> Iterator[Tensor]:
    """An epoch of a large data set is a sample, which keeps the rare classes whole."""
    items, codes = inputs.data.train, inputs.data.label_codes
    rates = _sampling_rates(np.bincount(codes[items], minlength=len(inputs.data.classes)))
    items = random.permutation(items[random.random(len(items)) < rates[codes[items]]])
    correction = inputs.tensor(np.log(rates))  # so that the network's own logits suit the true class shares
    for batch in np.array_split(items, math.ceil(len(items) / (32 if len(items) < 1000 else 64))):
        features, wiring = inputs.collate(batch)
        logits = network.run(network.embed(features, noise)[:, None], wiring, noise=noise)[:, 0]
        yield functional.cross_entropy(logits + correction, inputs.tensor(codes[batch]))


def _sampling_rates(class_sizes: Ints) -> Floats:
    if class_sizes.sum() <= _GRAPHS_AN_EPOCH:
        return np.ones(len(class_sizes))
    roots = np.sqrt(np.maximum(class_sizes, 1))
    rates: Floats = np.minimum(1, _GRAPHS_AN_EPOCH / roots.sum() / roots)
    return rates

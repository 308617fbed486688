"""The models under attack, GNN and GDL, behind one interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from torch import Tensor

from gdl.errors import DataError, GDLError, MatchLimitError
from gdl.graphs.arrays import Floats, Ints
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.language.syntax import Builtin, Value
from gdl.models.model import Model
from gdl.models.switches import Switches
from gdl.readers.load import load
from gdl_attacks.direct.search import GDLSearch
from gdl_attacks.edits import simple_edges, simple_undirected, with_edges
from gdl_attacks.inspectors import Inspector, Ranking, explanation_ranking
from gdl_attacks.methods import baselines
from gdl_attacks.methods.case import Case
from gdl_attacks.methods.geattack import geattack
from gdl_attacks.methods.nettack import nettack
from gdl_attacks.methods.rescoring import rescored
from gdl_attacks.networks.autograd import AutogradNetwork
from gdl_attacks.networks.gcn_kernels import Layers
from gdl_attacks.networks.network import Network, Unrolling
from gdl_attacks.networks.two_layer import TwoLayerGCN
from gdl_attacks.options import GDL_SEARCH, Options, inspector_name
from gdl_learners import Settings, TrainedGNN, train

_METHODS: dict[str, Callable[[Case], Ints]] = {
    "fga": baselines.fga,
    "rna": baselines.random_attack,
    "fga-t": baselines.fga_targeted,
    "fga-t-stopped": baselines.fga_targeted_until_flipped,
    "nettack": nettack,
    "ig-attack": baselines.integrated_gradients,
    "fga-t-e": baselines.fga_targeted_evading,
    "geattack": geattack,
    "geattack-rescored": rescored,
}


class Subject(ABC):
    """Victims and labels are positions. Moves are as in `edits.move_ends`."""

    data: Dataset
    classes: tuple[Value, ...]

    @abstractmethod
    def prepare(self, method: str, victims: Ints, options: Options) -> None:
        """Do once, before the victims are shared out, the work that they have in common."""

    @abstractmethod
    def default_target(self, victim: int, budget: int, options: Options) -> int: ...

    @abstractmethod
    def search(self, method: str, victim: int, target: int | None, budget: int, options: Options) -> Ints: ...

    @abstractmethod
    def predict(self, victim: int, moves: Ints) -> int: ...

    @abstractmethod
    def rank(self, victim: int, moves: Ints, label: int, options: Options) -> Ranking: ...


def train_plain(data: Dataset, name: str, seed: int) -> TrainedGNN:
    """A GNN with the protocol's settings. The published attacks know no features of edges."""
    data = replace(data, graphs=replace(data.graphs, edge_columns=()))
    return train(data, name, settings=Settings(hidden=16), known_labels=False, seed=seed)


def _network(gnn: TrainedGNN) -> Network:
    graphs, settings, reading = gnn.data.graphs, gnn.settings, gnn.inputs.reading
    edges, pair_of = simple_edges(graphs)
    is_simple = len(edges) == graphs.edge_count
    if not is_simple:
        graphs = Graphs.from_edges(
            graphs.node_count, graphs.sources[edges], graphs.targets[edges], directed=False
        )
    extras = (
        settings.skip or settings.batch_norm or reading.degrees or reading.known_labels or reading.edges.width
    )
    if gnn.name != "gcn" or settings.layers != 2 or extras or not is_simple:
        return AutogradNetwork(graphs.adjacent, gnn, pair_of)
    stored: dict[str, Tensor] = gnn.network.state_dict()

    def weights(name: str) -> Floats:
        return stored[name].cpu().double().numpy()

    projected = gnn.inputs.node_matrix @ weights("embedding")
    output = np.ascontiguousarray(weights("maps.0.weight").T)
    return TwoLayerGCN(
        graphs.adjacent, Layers(projected, weights("shifts.0.bias"), output, weights("shifts.1.bias"))
    )


class GNNSubject(Subject):
    def __init__(self, gnn: TrainedGNN) -> None:
        if gnn.data.graphs.directed:
            raise DataError(
                f"{gnn.data.name} is directed, and attacks on a GNN add undirected edges; "
                "load it with undirected=True, and train the GNN on that"
            )
        self.data, self.classes, self.network = gnn.data, gnn.classes, _network(gnn)
        self._surrogate: Network | None = None

    def prepare(self, method: str, victims: Ints, options: Options) -> None:
        if method == "nettack" and not isinstance(self.network, TwoLayerGCN) and self._surrogate is None:
            self._surrogate = _network(train_plain(simple_undirected(self.data), "gcn", options.seed))

    def case(self, victim: int, target: int | None, budget: int, options: Options) -> Case:
        owners, seed = self.data.graphs.node_graph, options.seed_for(0)
        barred = np.append(self.network.neighbours(victim), victim)
        if self.data.graphs.graph_count > 1:
            barred = np.append(barred, np.flatnonzero(owners != owners[victim]))
        inspector = Inspector(inspector_name(options.inspector, on_gdl=False), options.top, seed)
        unrolling = Unrolling(options.inner_steps, options.inner_rate, seed)
        aim = -1 if target is None else target  # FGA has none
        return Case(self.network, victim, aim, budget, barred, inspector, unrolling, options.stealth_weight)

    def default_target(self, victim: int, budget: int, options: Options) -> int:
        """The label that FGA flips the victim to; where FGA fails, the one that it brings closest."""
        case = self.case(victim, None, budget, options)
        logits = self.network.logits(victim, baselines.fga(case))
        logits[case.clean_label] = -np.inf
        return int(logits.argmax())

    def search(self, method: str, victim: int, target: int | None, budget: int, options: Options) -> Ints:
        case = self.case(victim, target, budget, options)
        if method == "nettack" and self._surrogate is not None:
            case = replace(case, network=self._surrogate)
        return _METHODS[method](case)

    def predict(self, victim: int, moves: Ints) -> int:
        return self.network.verdict(victim, moves)

    def rank(self, victim: int, moves: Ints, label: int, options: Options) -> Ranking:
        inspector = Inspector(
            inspector_name(options.inspector, on_gdl=False), options.top, options.seed_for(1)
        )
        return inspector.rank(self.network, victim, [moves], label)[0]


class GDLSubject(Subject):
    """The attacks on GNNs run against a GCN, the `surrogate`, and their edges are carried over."""

    def __init__(self, model: Model, data: Dataset, surrogate: GNNSubject | None = None) -> None:
        self.model, self.data, self.classes, self._surrogate = model, data, model.classes, surrogate
        self._switches: dict[int, Switches] = {}

    def _view(self, victim: int) -> int:
        known = self.data.known_labels
        return 0 if known is None else int(known.horizon[victim] > known.outside_horizon)

    def prepare(self, method: str, victims: Ints, options: Options) -> None:
        if method != GDL_SEARCH and self._surrogate is None:
            self._surrogate = GNNSubject(train_plain(simple_undirected(self.data), "gcn", options.seed))
        for victim in victims.tolist():
            if self._view(victim) not in self._switches:
                self._switches[self._view(victim)] = Switches(
                    self.model.programs, self.data, np.array([victim])
                )

    @cached_property
    def _model_codes(self) -> list[int]:
        """For each of the data's classes, its position among the model's."""
        codes = dict(
            zip(self.data.label_codes.tolist(), self.model.true_codes(self.data).tolist(), strict=True)
        )
        return [codes[code] for code in range(len(self.data.classes))]

    def default_target(self, victim: int, budget: int, options: Options) -> int:
        """The class that the direct search reaches with the fewest edges; failing that, the runner-up."""
        search = GDLSearch(self.model, self.data, victim, self._switches[self._view(victim)])
        likeliest = np.argsort(
            -self.model.apply(self.data, np.array([victim]), 1).probabilities[0], kind="stable"
        )
        others: list[int] = [code for code in likeliest.tolist() if code != search.clean.code]
        return min(others, key=lambda code: search.edges_needed(code, budget))

    def search(self, method: str, victim: int, target: int | None, budget: int, options: Options) -> Ints:
        if method == GDL_SEARCH:
            assert target is not None
            search = GDLSearch(self.model, self.data, victim, self._switches[self._view(victim)])
            return search.search(target, budget, options.top, options.seed_for(0))
        assert self._surrogate is not None
        if target is not None and target not in self._model_codes:
            raise DataError(
                f"no node of {self.data.name} is labelled {self.classes[target]!r}, so no GCN can learn it"
            )
        aim = None if target is None else self._model_codes.index(target)
        return self._surrogate.search(method, victim, aim, budget, replace(options, inspector=None))

    def _predict_on(self, data: Dataset, victim: int) -> int:
        predictions = self.model.apply(data, np.array([victim]), 1)
        if predictions.unknown[0]:
            raise MatchLimitError(f"matching reached its work limit on node {data.ids[victim]}")
        return int(predictions.codes[0])

    def predict(self, victim: int, moves: Ints) -> int:
        return self._predict_on(with_edges(self.data, victim, moves) if len(moves) else self.data, victim)

    def predict_with_clean_degrees(self, victim: int, moves: Ints) -> int:
        perturbed = with_edges(self.data, victim, moves)
        degrees: dict[Builtin, Ints] = {
            key: self.data.graphs.degree(key).values for key in Builtin if key is not Builtin.LABEL
        }
        return self._predict_on(
            replace(perturbed, graphs=replace(perturbed.graphs, kept_degrees=degrees)), victim
        )

    def rank(self, victim: int, moves: Ints, label: int, options: Options) -> Ranking:
        perturbed = with_edges(self.data, victim, moves)
        return explanation_ranking(self.model, perturbed, victim, len(moves), options.seed_for(1))


def require_nodes(data: Dataset) -> Dataset:
    if data.task != "node":
        raise DataError(
            f"attacks add edges at a node to change its label, and {data.name} classifies {data.task}s"
        )
    return data


def subject_of(model: TrainedGNN | Model, data: Any) -> Subject:
    if not isinstance(model, TrainedGNN | Model):
        raise GDLError(
            f"attacks take what gdl_learners.train or gdl.synthesize returns, not {type(model).__name__}"
        )
    if len(model.classes) < 2:
        raise GDLError("the model knows one class only, so nothing can change its predictions")
    if isinstance(model, Model):
        return GDLSubject(model, require_nodes(model.prepare(data)))
    return GNNSubject(model.on(require_nodes(load(data))))

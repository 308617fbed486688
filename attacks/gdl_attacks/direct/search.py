"""Add edges against a GDL model, and keep them out of its explanation if that can be done.

Plans come from estimates. Only the model's real answer, and its real explanation, decide between them.
"""

import numpy as np

from gdl.graphs.arrays import Ints
from gdl.graphs.dataset import Dataset
from gdl.models.model import Model
from gdl.models.switches import Switches
from gdl_attacks.direct.planning import Outlook
from gdl_attacks.edits import with_edges
from gdl_attacks.inspectors import explanation_ranking, exposure
from gdl_attacks.networks.network import NO_EDGES

_SHYNESS = (0.0, 0.6, 10.0)
"""What a plan pays for each unit of weight that an added edge would witness. The last relies on degrees."""
_REPLANS = 4


class GDLSearch:
    def __init__(self, model: Model, data: Dataset, victim: int, switches: Switches) -> None:
        self.model, self.data, self.victim, self.switches = model, data, victim, switches
        self._outlooks: dict[bytes, Outlook] = {}
        self.clean = self._after(NO_EDGES)

    def _after(self, moves: Ints) -> Outlook:
        if moves.tobytes() not in self._outlooks:
            data = with_edges(self.data, self.victim, moves) if len(moves) else self.data
            self._outlooks[moves.tobytes()] = Outlook(self.model, data, self.victim, self.switches)
        return self._outlooks[moves.tobytes()]

    def search(self, target: int, budget: int, top: int, seed: int) -> Ints:
        """The flip that the explanation shows least, or else the boldest plan."""
        boldest = self._pursue(target, budget, _SHYNESS[0])
        if self._after(boldest).code != target:
            return boldest
        shy = (self._pursue(target, budget, shyness) for shyness in _SHYNESS[1:])
        flips = {plan.tobytes(): plan for plan in (boldest, *shy) if self._after(plan).code == target}

        def shown(plan: Ints) -> tuple[float, int]:
            ranking = explanation_ranking(self.model, self._after(plan).data, self.victim, len(plan), seed)
            return exposure(ranking, top), len(plan)

        return min(flips.values(), key=shown) if len(flips) > 1 else boldest

    def edges_needed(self, target: int, budget: int) -> int:
        """One more than the budget, where the search fails."""
        moves = self._pursue(target, budget, _SHYNESS[0])
        return len(moves) if self._after(moves).code == target else budget + 1

    def _pursue(self, target: int, budget: int, shyness: float) -> Ints:
        """Follow a plan until the model really gives the target, and plan again where it does not."""
        moves = NO_EDGES
        for replan in range(_REPLANS + 1):
            if self._after(moves).code == target or len(moves) == budget or not self.model.programs:
                break
            further = self._after(moves).plan(
                target, budget - len(moves), shyness, spend_all=replan == _REPLANS
            )
            moves = np.concatenate([moves, further])
        return moves

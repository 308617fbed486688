"""What a data set of molecules knows beyond its graphs. The readers supply it, and compute on demand."""

from typing import Protocol

from gdl.graphs.arrays import Array, Ints
from gdl.graphs.structure import Graphs


class Molecules(Protocol):
    def as_drawn(self) -> Graphs: ...

    def standardised(self) -> Graphs:
        """The same molecules as largest fragments, neutralised."""

    def smiles(self, item: int, standardised: bool) -> str:
        """A SMILES whose heavy atoms RDKit numbers as the graph does."""

    def scaffolds(self) -> Array:
        """Equal entries for molecules of one Murcko scaffold."""

    def duplicate_groups(self) -> Ints:
        """Equal entries for molecules that are the same once standardised."""

"""Many patterns over BBBP and HIV, beside RDKit's SubstructLibrary. One thread each, in CPU seconds."""

import argparse
import json
import time
from dataclasses import replace

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdSubstructLibrary

import gdl
from benchmarks.harness import data_folder, print_table, timed
from benchmarks.matching_common import time_matching
from gdl.graphs.columns import find_column
from gdl.language.syntax import Builtin, Constraint, Edge, Interval, Node, OneOf, Program, Target
from gdl.render.smarts import to_smarts


def equal_to(key, value):
    return Constraint(key, OneOf((value,)))


def published_patterns():
    """The PL4XGL authors' programs for BBBP, cut down to exact atom features that SMARTS can say."""
    symbol = Chem.GetPeriodicTable().GetElementSymbol

    def translated(description):
        if not isinstance(description, Node):
            return replace(description, constraints=(), positional=False)
        points = [
            each.condition.low if each.condition.low == each.condition.high else None
            for each in description.constraints
        ]
        if not points or None in points:
            return Node(description.name)
        number, _, neighbours, charge, hydrogens, _, _, aromatic, in_ring = map(int, points)
        values = {
            "element": symbol(number),
            Builtin.DEGREE: max(0, neighbours - hydrogens),
            "charge": charge - 5,
            "hydrogens": hydrogens,
            "aromatic": bool(aromatic),
            "in_ring": bool(in_ring),
        }
        return Node(description.name, tuple(equal_to(*pair) for pair in values.items()))

    path = data_folder().parent / "conformance" / "bbbp.jsonl"
    lines = path.read_text().splitlines() if path.exists() else []
    programs = [gdl.parse(json.loads(line)["program"]) for line in lines]
    return [replace(each, descriptions=tuple(map(translated, each.descriptions))) for each in programs]


def traced_patterns(data, count, seed=0):
    """Connected pieces of 2 to 10 atoms from random molecules, with their rings, loosely constrained."""
    graphs, random = data.graphs, np.random.default_rng(seed)
    offsets, neighbours, edges = graphs.adjacent

    def some_of(columns, row, chances):
        kept = [name for name, chance in chances.items() if random.random() < chance]
        return tuple(equal_to(name, find_column(columns, name).value(row)) for name in kept)

    def atom(node):
        chances = {"element": 0.7, "aromatic": 0.3, "hydrogens": 0.25, "in_ring": 0.2}
        constraints = some_of(graphs.node_columns, node, chances)
        if random.random() < 0.1:
            constraints += (Constraint(Builtin.DEGREE, Interval(int(offsets[node + 1] - offsets[node]))),)
        return Node(f"a{node}", constraints)

    programs = []
    for _ in range(count):
        atoms = [int(graphs.sources[random.integers(graphs.edge_count)])]
        for _ in range(random.integers(1, 10)):
            around = [int(n) for node in atoms for n in neighbours[offsets[node] : offsets[node + 1]]]
            if frontier := [node for node in around if node not in atoms]:
                atoms.append(frontier[random.integers(len(frontier))])
        bonds = [
            Edge(f"a{node}", f"a{neighbours[slot]}", some_of(graphs.edge_columns, edges[slot], {"bond": 0.4}))
            for node in atoms
            for slot in range(offsets[node], offsets[node + 1])
            if node < neighbours[slot] and neighbours[slot] in atoms
        ]
        programs.append(Program((*map(atom, atoms), *bonds), Target()))
    return programs


def substruct_library(data):
    """RDKit's fastest form: parsed molecules in memory, screened by pattern fingerprints."""
    library = rdSubstructLibrary.SubstructLibrary(
        rdSubstructLibrary.MolHolder(), rdSubstructLibrary.PatternHolder()
    )
    for item in range(len(data)):
        library.AddMol(Chem.MolFromSmiles(data.molecules.smiles(item, False)))
    return library


def compare(name, data, library, kind, programs):
    queries = [Chem.MolFromSmarts(to_smarts(program)) for program in programs]
    found, peer_seconds = timed(
        lambda: [library.GetMatches(query, numThreads=1, maxResults=-1) for query in queries],
        clock=time.process_time,
    )
    matches, seconds = time_matching(programs, data, clock=time.process_time)
    for column, expected in zip(matches.T, found, strict=True):
        assert np.flatnonzero(column).tolist() == sorted(expected), "the answers differ"
    return {
        "Data": name,
        "Over 64 atoms": int((np.bincount(data.graphs.node_graph) > 64).sum()),
        "Patterns": f"{len(programs)} {kind}",
        "Pairs that match": f"{matches.mean():.1%}",
        "gdlc, ns a pair": f"{1e9 * seconds / matches.size:.1f}",
        "RDKit, ns a pair": f"{1e9 * peer_seconds / matches.size:,.0f}",
        "Times as fast": f"{peer_seconds / seconds:.0f}",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["bbbp", "hiv"])
    parser.add_argument(
        "--pairs", type=int, default=6_000_000, help="most patterns times molecules in one row"
    )
    options = parser.parse_args()
    rdBase.DisableLog("rdApp.warning")
    rows = []
    for name in options.names:
        data = gdl.load(name)
        library, most = substruct_library(data), options.pairs // len(data)
        published = published_patterns()
        spread = published[:: -(-len(published) // most) or 1]
        for kind, programs in ("published", spread), ("traced", traced_patterns(data, min(most, 500))):
            if programs:
                rows.append(compare(name, data, library, kind, programs))
    print_table(rows)


if __name__ == "__main__":
    main()

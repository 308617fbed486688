"""Benchmarks by name: generated, found under $GDL_DATA, or downloaded once."""

import os
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from gdl.errors import DataError
from gdl.graphs.dataset import Dataset
from gdl.readers.generators import GENERATORS
from gdl.readers.npz import read_npz
from gdl.readers.options import ReadOptions
from gdl.readers.paths import read_path


class Benchmark(NamedTuple):
    path: str
    """Under $GDL_DATA, and under the cache's `data`."""
    label: str = "label"
    largest_component: bool = False


BENCHMARKS = {
    "mutag": Benchmark("tu/MUTAG"),
    "mutagenicity": Benchmark("tu/Mutagenicity"),
    "ptc-mr": Benchmark("tu/PTC_MR"),
    "nci1": Benchmark("tu/NCI1"),
    "proteins": Benchmark("tu/PROTEINS"),
    "bbbp": Benchmark("moleculenet/bbbp", "p_np"),
    "bace": Benchmark("moleculenet/bace", "Class"),
    "hiv": Benchmark("moleculenet/hiv", "HIV_active"),
    "cora": Benchmark("planetoid/Cora"),
    "citeseer": Benchmark("planetoid/CiteSeer"),
    "pubmed": Benchmark("planetoid/PubMed"),
    "texas": Benchmark("webkb/texas"),
    "cornell": Benchmark("webkb/cornell"),
    "cornell-revised": Benchmark("webkb-revised/cornell"),
    "wisconsin": Benchmark("webkb/wisconsin"),
    "actor": Benchmark("actor"),
    "tolokers": Benchmark("heterophilous/tolokers"),
    "minesweeper": Benchmark("heterophilous/minesweeper"),
    "bitcoin-otc": Benchmark("bitcoin-otc", "rating<0"),
    "attack-cora": Benchmark("attack/cora.npz", largest_component=True),
    "attack-citeseer": Benchmark("attack/citeseer.npz", largest_component=True),
    "attack-acm": Benchmark("attack/acm.npz", largest_component=True),
}


def read_named(given: str, options: ReadOptions) -> tuple[Dataset, ReadOptions]:
    name = given.lower().replace("_", "-")
    if name in GENERATORS:
        return GENERATORS[name](), options
    if name not in BENCHMARKS:
        nearest = get_close_matches(name, [*GENERATORS, *BENCHMARKS], n=1, cutoff=0.75)
        hint = "".join(f"; did you mean {other}?" for other in nearest)
        raise DataError(f"{given}: no such file, folder or benchmark{hint}")
    benchmark = BENCHMARKS[name]
    path = Path(os.environ.get("GDL_DATA", ""), benchmark.path)
    if not os.environ.get("GDL_DATA") or not path.exists():
        from gdl.readers.downloads import download

        path = download(name, benchmark.path)
    data = (
        read_npz(path, name, largest_component=True)
        if benchmark.largest_component
        else read_path(path, options)
    )
    return replace(data, name=name), replace(
        options, usual_label=benchmark.label
    ) if options.usual_label == "label" else options

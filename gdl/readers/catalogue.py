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
from gdl.runtime.files import cache_folder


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
    path = _find(name, benchmark.path)
    data = (
        read_npz(path, name, largest_component=True)
        if benchmark.largest_component
        else read_path(path, options)
    )
    if options.usual_label == "label":
        options = replace(options, usual_label=benchmark.label)
    return replace(data, name=name), options


def _find(name: str, relative: str) -> Path:
    if (folder := os.environ.get("GDL_DATA")) and Path(folder, relative).exists():
        return Path(folder, relative)
    from gdl.readers.downloads import fetch
    from gdl.readers.publishers import DOWNLOADS

    path = cache_folder() / "data" / relative
    if not path.exists():
        if name not in DOWNLOADS:
            raise DataError(
                f"{name} is not downloaded, as there is no checksum to hold it to. Give the path of your own "
                f"copy, or put that at $GDL_DATA/{relative}"
            )
        fetch(name, DOWNLOADS[name], path)
    return path

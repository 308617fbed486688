"""The programs that the PL4XGL authors learned give exactly the matches that they recorded."""

import json

import numpy as np
import pytest

import gdl

SETS = {
    "mutag": ("tu/MUTAG", 64),
    "bbbp": ("../conformance/bbbp", 885),
    "ba-shapes": ("ba-shapes", 21),
    "tree-cycles": ("tree-cycles", 17),
    "texas": ("webkb/texas", 2956),
    "cora": ("planetoid/Cora", 2257),
}


@pytest.mark.parametrize("name", SETS)
def test_recorded_matches(name, data_folder):
    folder = data_folder.parent / "conformance"
    if not folder.is_dir():
        pytest.skip("no conformance folder lies beside GDL_DATA")
    source, count = SETS[name]
    cases = [json.loads(line) for line in (folder / f"{name}.jsonl").read_text().splitlines()]
    assert len(cases) == count
    matches = gdl.match([gdl.parse(case["program"]) for case in cases], gdl.load(data_folder / source))
    for case, column in zip(cases, matches.T, strict=True):
        assert np.flatnonzero(column).tolist() == sorted(case["matches"]), case["program"]

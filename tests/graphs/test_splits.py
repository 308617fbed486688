import json
from dataclasses import replace

import numpy as np
import pytest

import gdl
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs


def chain(labels, **columns):
    count = len(labels)
    node_columns = tuple(Column.of(name, values) for name, values in columns.items())
    graphs = Graphs.from_edges(
        count, range(count - 1), range(1, count), directed=True, node_columns=node_columns
    )
    return Dataset(graphs, "node").with_labels(labels)


def test_a_random_split_is_stratified_and_skips_unlabelled_items():
    data = chain(["common"] * 180 + ["rare"] * 20 + [None] * 5).split("random", seed=3)
    assert [len(data.train), len(data.val), len(data.test)] == [160, 20, 20]
    assert [(data.labels[part] == "rare").sum() for part in (data.train, data.val, data.test)] == [16, 2, 2]


def test_the_random_split_of_a_seed_never_changes():
    # Saved models record only the recipe and the seed.
    assert chain(["a", "b"] * 15).split("random", seed=0).test.tolist() == [0, 12, 15]


def test_duplicate_molecules_and_scaffolds_stay_in_one_part():
    rings = [f"C1{'C' * size}1" for size in range(2, 22)]
    smiles = [tail + ring for ring in rings for tail in ("O", "N", "Cl.N")]
    data = gdl.load(smiles).with_labels([0, 1, 1] * len(rings))
    random, scaffold = (data.split(how).partition.parts.reshape(-1, 3) for how in ("random", "scaffold"))
    assert (random[:, 1] == random[:, 2]).all()
    assert (scaffold == scaffold[:, :1]).all()
    assert set(scaffold.ravel()) == set(random.ravel()) == {0, 1, 2}


def test_only_test_items_see_validation_labels_and_none_sees_a_test_label():
    data = chain(["a", "b"] * 15).split("random")
    seen = data.known_labels.seen_by
    assert set(np.flatnonzero(seen(data.test[0]))) == {*data.train, *data.val}
    assert set(np.flatnonzero(seen(data.val[0]))) == set(data.train)
    assert set(np.flatnonzero(seen(data.train[0]))) == set(data.train[1:])


def test_a_split_by_time_shows_only_earlier_labels_and_hides_the_time():
    data = chain(["a", "b"] * 10, day=np.arange(20)[::-1] // 2).split("time:day")
    assert data.test.tolist() == [0, 1]
    assert np.flatnonzero(data.known_labels.seen_by(14)).tolist() == [16, 17, 18, 19]
    assert data.graphs.node_columns[0].left_out
    assert data.split("random").graphs.node_columns[0].left_out is None


def test_a_split_file_lists_ids(tmp_path):
    path = tmp_path / "split.json"
    path.write_text(json.dumps({"train": [0, "1"], "valid": [2], "Test": [3]}))
    data = chain(list("ababa")).split(path)
    assert [part.tolist() for part in (data.train, data.val, data.test)] == [[0, 1], [2], [3]]


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"train": [0], "test": [0]}, "0 is in both train and test"),
        ({"train": [9]}, "no node with the id 9"),
        ({"tests": [1]}, "must be train, val or test"),
        ("scaffold", "needs molecules"),
        ("given", "no split of its own"),
        ("time:when", "needs a column of dates or numbers"),
        ("randon", "A split is random"),
    ],
)
def test_a_bad_split_names_its_cause(how, message):
    with pytest.raises(gdl.DataError, match=message):
        chain(list("abab")).split(how)


def test_edges_that_are_all_listed_twice_share_a_part():
    sources, targets = np.arange(100), np.arange(1, 101)
    graphs = Graphs.from_edges(101, np.r_[sources, targets], np.r_[targets, sources], directed=True)
    parts = Dataset(graphs, "edge").with_labels([0, 1] * 100).split("random").partition.parts
    assert (parts[:100] == parts[100:]).all()


def test_times_too_coarse_for_a_test_part_give_way_to_a_random_split():
    data = replace(chain(["a", "b"] * 15, time=np.arange(30) % 3), time_column="time")
    assert data.split().partition.recipe == "random"

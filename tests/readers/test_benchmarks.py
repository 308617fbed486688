import gzip
import os
import pickle
import shutil
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

import gdl
from gdl.readers.catalogue import BENCHMARKS
from gdl.readers.downloads import Download, content_digest
from gdl.readers.publishers import DOWNLOADS


@pytest.mark.parametrize(
    ("name", "items", "edge_count", "features", "classes", "directed"),
    [
        ("MUTAG", 188, 3721, 1, 2, False),
        ("proteins", 1113, 81044, 2, 2, False),
        ("cora", 2708, 5278, 1433, 7, False),
        ("citeseer", 3327, 4552, 3703, 6, False),
        ("texas", 183, 325, 1703, 5, True),
        ("actor", 7600, 30019, 932, 5, True),
        ("minesweeper", 10000, 39402, 7, 2, False),
        ("attack-cora", 2485, 5069, 1433, 7, False),
        ("attack-citeseer", 2110, 3668, 3703, 6, False),
        ("bitcoin-otc", 35592, 35592, 0, 2, True),
    ],
)
def test_published_sizes(data_folder, name, items, edge_count, features, classes, directed):
    data = gdl.load(name)
    found = len(data), data.graphs.edge_count, len(data.graphs.node_columns), len(data.classes)
    assert (*found, data.graphs.directed) == (items, edge_count, features, classes, directed)


@pytest.mark.parametrize(("kind", "name"), [("Planetoid", "CiteSeer"), ("WebKB", "texas")])
def test_node_data_equals_pygs(data_folder, tmp_path, kind, name):
    datasets = pytest.importorskip("torch_geometric.datasets")
    shutil.copytree(data_folder / kind.lower() / name, tmp_path / name, copy_function=shutil.copyfile)
    (tmp_path / name).chmod(0o700)
    ours, theirs = gdl.load(tmp_path / name), gdl.load(getattr(datasets, kind)(str(tmp_path), name))
    assert theirs.task == "node"
    np.testing.assert_array_equal(ours.labels, theirs.labels)
    np.testing.assert_array_equal(ours.given_splits, theirs.given_splits)
    np.testing.assert_array_equal(ours.graphs.outgoing.neighbours, theirs.graphs.outgoing.neighbours)
    for one, other in zip(ours.graphs.node_columns, theirs.graphs.node_columns, strict=True):
        assert np.array_equal(one.dense(), other.dense())


def test_tu_codes_are_named_by_the_readme(data_folder):
    graphs = gdl.load(data_folder / "tu/MUTAG").graphs
    assert (graphs.node_columns[0].kind, graphs.node_columns[0].categories[:3]) == ("code", ("C", "N", "O"))
    assert graphs.edge_columns[0].categories == ("aromatic", "single", "double", "triple")


def test_the_degree_is_no_leak(data_folder):
    for name in ("ba-shapes", "tree-cycles"):
        assert gdl.load(data_folder / name).graphs.node_columns[0].left_out is None


@pytest.mark.parametrize(
    ("name", "sizes", "motifs"), [("ba-shapes", [300, 160, 160, 80], 80), ("tree-cycles", [511, 360], 60)]
)
def test_generators(name, sizes, motifs):
    data = gdl.load(name)
    graphs, planted = data.graphs, data.motif_edges >= 0
    assert np.bincount(data.labels).tolist() == sizes
    assert np.bincount(data.motif_edges[planted]).tolist() == [6] * motifs
    assert data.labels[graphs.sources[planted]].all()
    assert (
        graphs.node_columns[0].values.tolist() == np.bincount(np.r_[graphs.sources, graphs.targets]).tolist()
    )


def test_a_folder_beats_a_name(write, monkeypatch):
    monkeypatch.chdir(write("ba-shapes/edges.csv", "source,target\n1,2\n").parent.parent)
    assert len(gdl.load("ba-shapes")) == 2
    with pytest.raises(gdl.DataError, match="no such file, folder or benchmark; did you mean mutag"):
        gdl.load("mutagg")


def test_no_input_runs_code(write, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    for part in ("y", "graph"):
        write(f"set/ind.x.{part}", pickle.dumps(Trap()))
    np.savez(tmp_path / "set.npz", edges=np.array([Trap()]), node_labels=np.zeros(1))
    for source, message in (("set", "may not run code"), ("set.npz", "allow_pickle")):
        with pytest.raises(gdl.DataError, match=message):
            gdl.load(tmp_path / source)
    assert not (tmp_path / "sprung").exists()


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serves `tmp_path` on loopback, and points a benchmark's download there."""
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.delenv("GDL_DATA", raising=False)
    monkeypatch.setenv("GDL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def publish(name, file, digest):
        url = f"http://127.0.0.1:{server.server_port}/{file}"
        monkeypatch.setitem(DOWNLOADS, name, Download((url,), digest, DOWNLOADS[name].header))

    yield publish
    server.shutdown()
    server.server_close()


def test_a_download_is_checked_unpacked_and_kept(publish, write, tmp_path):
    files = [
        write("T_A.txt", "1, 2\n2, 1\n"),
        write("T_graph_indicator.txt", "1\n1\n"),
        write("T_graph_labels.txt", "5"),
    ]
    with zipfile.ZipFile(tmp_path / "T.zip", "w") as archive:
        for file in files:
            archive.writestr(f"../T/{file.name}", file.read_text().replace("\n", "\r\n"))
    for file, digest, message in (("T.zip", "0" * 64, "expected checksum"), ("gone.zip", "", "404")):
        publish("mutag", file, digest)
        with pytest.raises(gdl.DataError, match=f"cannot download mutag.*{message}"):
            gdl.load("mutag")
        assert not list((tmp_path / "cache/data/tu").iterdir())
    publish("mutag", "T.zip", content_digest(files))
    assert gdl.load("mutag").labels.tolist() == [5]
    (tmp_path / "T.zip").unlink()
    assert gdl.load("mutag").graphs.edge_count == 1


def test_a_download_without_a_header(publish, write):
    write("b.csv.gz", gzip.compress(b"1,2,-4,10\n2,1,3,11\n"))
    publish("bitcoin-otc", "b.csv.gz", content_digest([write("b.csv", "header\n1,2,-4,10\n2,1,3,11\n")]))
    data = gdl.load("bitcoin-otc")
    assert (data.labels.tolist(), data.time_column) == ([True, False], "time")


def test_the_pinned_digests_are_those_of_the_public_data(data_folder):
    for name, download in DOWNLOADS.items():
        path = data_folder / BENCHMARKS[name].path
        files = [path] if path.is_file() else [file for file in path.rglob("*") if file.is_file()]
        assert content_digest(files) == download.digest, name

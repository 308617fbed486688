"""Matching among signals, forks, threads, torch, and folders that cannot be written."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import gdl
from benchmarks.generated import power_law
from benchmarks.matching_common import SHAPES, shape_program

ROOT = Path(__file__).parents[2]
MATCH = """
import gdl
from benchmarks.generated import power_law
from benchmarks.matching_common import shape_program
data, program = power_law(20_000, 100_000), shape_program("4-cycle")
def count():
    return int(gdl.match(program, data, jobs=2).sum())
"""


@pytest.fixture(scope="module")
def expected():
    return str(gdl.match(shape_program("4-cycle"), power_law(20_000, 100_000), jobs=1).sum())


def output_of(script, folder=ROOT, **environment):
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize(("target", "jobs"), [("node v0", 1), ("graph", 2)])
def test_ctrl_c_stops_a_search_that_would_never_end(target, jobs):
    script = f"""
import itertools, signal, threading, time, gdl, numpy as np
from gdl.graphs.structure import Graphs
from gdl.matching import csr_search
signal.signal(signal.SIGINT, signal.default_int_handler)
pairs = np.array([(a, b) for a, b in itertools.combinations(range(195), 2) if a % 13 != b % 13])
data = gdl.Dataset(Graphs.from_edges(195, *pairs.T, directed=False), "node")
nodes = " ".join(f"node v{{a}}" for a in range(14))
edges = " ".join(f"edge (v{{a}}, v{{b}})" for a, b in itertools.combinations(range(14), 2))
search = csr_search.search_chunks
def announce_and_search(*arguments):
    if arguments[4].final:
        threading.Timer(0.2, print, ["searching"], dict(flush=True)).start()
    search(*arguments)
csr_search.search_chunks = announce_and_search
try:
    gdl.match(gdl.parse(f"{{nodes}} {{edges}} target {target}"), data, {jobs}, work_limit=10**12)
except KeyboardInterrupt:
    raise SystemExit(130)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline().startswith("searching")
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_after_a_fork(expected):
    script = """
import multiprocessing
print(count())
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(count).get(120))
"""
    assert output_of(MATCH + script) == [expected] * 2


def test_from_several_threads_at_once():
    programs = [shape_program(shape) for shape in SHAPES] * 4
    alone, shared = (power_law(20_000, 100_000) for _ in range(2))
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda program: gdl.match(program, shared, jobs=2), programs))
    assert np.array_equal(np.transpose(together), gdl.match(programs, alone, jobs=1))


def test_in_one_process_with_torch(expected):
    torch = pytest.importorskip("torch")
    assert (torch.ones(256, 256) @ torch.ones(256, 256)).sum() == 256**3
    assert str(gdl.match(shape_program("4-cycle"), power_law(20_000, 100_000), jobs=2).sum()) == expected
    assert (torch.ones(256, 256) @ torch.ones(256, 256)).sum() == 256**3


def test_from_an_install_where_no_cache_can_be_written(tmp_path):
    """Permissions do not bind root, so a file stands wherever a cache folder would go."""
    shutil.copytree(ROOT / "gdl", tmp_path / "gdl", ignore=shutil.ignore_patterns("__pycache__"))
    for package in (tmp_path / "gdl").rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    blocked = tmp_path / "blocked"
    blocked.touch()
    script = """
import gdl
from gdl.graphs.structure import Graphs
data = gdl.Dataset(Graphs.from_edges(3, [0], [1], directed=False), "graph")
print(gdl.__file__, *gdl.match(gdl.parse("node x node y edge (x, y) target graph"), data))
"""
    folders = dict.fromkeys(
        ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "GDL_CACHE"), str(blocked / "cache")
    )
    assert output_of(script, tmp_path, **folders) == [str(tmp_path / "gdl" / "__init__.py"), "True"]
    assert not list(tmp_path.rglob("*.nbi"))

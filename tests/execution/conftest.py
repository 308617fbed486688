import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

import gdl

EXAMPLES = Path(__file__).parents[2] / "examples"


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(name="wait_for")
def wait_for_fixture():
    return wait_for


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.gdl"
    gdl.synthesize(gdl.load(EXAMPLES / "molecules.csv")).save(path)
    return path


@pytest.fixture(scope="session")
def library():
    """Lines of a `.smi` file, with salts and unreadable rows among them."""
    smiles = [line.split(",")[1] for line in (EXAMPLES / "molecules.csv").read_text().splitlines()[1:]]
    return [
        f"{text}{'(' if at % 70 == 3 else '.Cl' if at % 9 == 0 else ''}\n" for at, text in enumerate(smiles)
    ]


class Cluster:
    """A real scheduler and workers, each its own process, all on 127.0.0.1."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        listing = folder / "scheduler.json"
        self._start("scheduler", "--port=0", "--dashboard-address=127.0.0.1:0", f"--scheduler-file={listing}")
        wait_for(lambda: listing.exists() and listing.read_text().rstrip().endswith("}"))
        self.address = json.loads(listing.read_text())["address"]

    def _start(self, role, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--host=127.0.0.1", "--no-dashboard"]
        with (self.folder / f"{len(self.processes)}.log").open("w") as log:
            self.processes.append(subprocess.Popen([*command, *options], cwd=self.folder, stderr=log))

    def have_workers(self, count):
        from distributed import Client

        for _ in range(count + 1 - sum(process.poll() is None for process in self.processes)):
            self._start(
                "worker", self.address, "--nthreads=1", "--no-nanny", "--dashboard-address=127.0.0.1:0"
            )
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=120)

    def kill_a_worker(self):
        worker = next(process for process in self.processes[1:] if process.poll() is None)
        worker.kill()
        worker.wait()


@pytest.fixture(scope="session")
def started_cluster(tmp_path_factory):
    pytest.importorskip("distributed")
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()


@pytest.fixture
def cluster(started_cluster):
    started_cluster.have_workers(2)
    return started_cluster

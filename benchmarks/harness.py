"""What the benchmarks share: timing, resumable cells, public data and Markdown tables."""

import json
import os
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from gdl.runtime.files import write_text

RESULTS = Path(__file__).parent / "results"


def data_folder():
    if not os.environ.get("GDL_DATA"):
        sys.exit("Set GDL_DATA to the folder of public benchmark data; docs/benchmarks.md describes it.")
    return Path(os.environ["GDL_DATA"])


def paper_split(name):
    """The PL4XGL paper's split file for a data set, if it has one."""
    path = data_folder() / "splits" / f"{name}.json"
    return path if path.exists() else None


def timed(work, *, repeats=1, clock=time.perf_counter):
    """The result of `work()` and the least seconds that it took."""
    seconds = []
    for _ in range(repeats):
        start = clock()
        result = work()
        seconds.append(clock() - start)
    return result, min(seconds)


def peak_megabytes():
    """The most memory that this process has held so far."""
    if sys.platform == "linux":  # there a child inherits ru_maxrss from its parent
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def in_fresh_process(function, *arguments):
    """Call a module-level function in a process of its own, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def cell(table, key, compute, *, redo=False):
    """The JSON value of `compute()`, saved as soon as it is done and reused by later runs."""
    path = RESULTS / table / f"{key}.json"
    if redo or not path.exists():
        value = compute()
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, json.dumps(value))
    return json.loads(path.read_text())


def mean_and_spread(values, *, scale=1.0, digits=1):
    values = [value * scale for value in values if value is not None]
    if len(values) < 2:
        return f"{values[0]:.{digits}f}" if values else "-"
    return f"{statistics.mean(values):.{digits}f} ± {statistics.stdev(values):.{digits}f}"


def print_table(rows):
    """Print dicts with the same keys as a Markdown table."""
    rows = list(rows)
    for line in [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)] if rows else []:
        print("| " + " | ".join("-" if value is None else str(value) for value in line) + " |")
    print(flush=True)

"""What a second thread gains, and what `gdlc check`, `gdlc run` and the first compile cost."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import gdl
from benchmarks.generated import power_law
from benchmarks.harness import print_table
from benchmarks.match_molecules import traced_patterns
from benchmarks.matching_common import SHAPES, shape_program, time_matching

EXAMPLES = Path(__file__).parents[1] / "examples"
PROGRAMS = """
program ring node x node y node z edge (x, y) edge (y, z) edge (z, x) target node x
program fan node x node y * 3 edge (x, y) target graph
"""


def workloads():
    for name, count in ("bbbp", 2000), ("hiv", 300):
        data = gdl.load(name)
        yield f"{count:,} patterns on {name}", traced_patterns(data, count), data
    data = power_law(200_000, 1_000_000)
    yield "4-cycle on a million edges", [shape_program("4-cycle")], data
    yield "All four shapes on a million edges", list(map(shape_program, SHAPES)), data


def threads():
    for name, programs, data in workloads():
        (alone, one), (shared, two) = (time_matching(programs, data, jobs=jobs) for jobs in (1, 2))
        assert np.array_equal(alone, shared), "the answers differ"
        yield {
            "Work": name,
            "One thread, ms": f"{1e3 * one:.0f}",
            "Two threads, ms": f"{1e3 * two:.0f}",
            "Gain": f"{one / two:.2f}",
        }


def cpu_seconds(arguments, cache):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [Path(sys.executable).with_name("gdlc"), *arguments]
    subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def processes():
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "programs.gdl"
        file.write_text(PROGRAMS)
        run = ["run", file, EXAMPLES / "payments", "--witness"]
        for name, arguments, repeats in [
            ("`gdlc run`, compiling every kernel of the matcher", run, 1),
            ("`gdlc run` on a small graph", run, 5),
            ("`gdlc check`", ["check", file], 5),
        ]:
            seconds = min(cpu_seconds(arguments, folder) for _ in range(repeats))
            yield {"Process": name, "CPU seconds": f"{seconds:.2f}"}


def main():
    tables = {"threads": threads, "processes": processes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=tables)
    only = parser.parse_args().only
    for name in [only] if only else tables:
        print_table(tables[name]())


if __name__ == "__main__":
    main()

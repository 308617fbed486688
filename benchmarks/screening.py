"""`gdlc run` on a million SMILES, beside RDKit's bare parse: `python -m benchmarks.screening [ROWS...]`."""

import gzip
import random
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import psutil

import gdl
from benchmarks.harness import cell, print_table
from benchmarks.loading import TABLES, bare_parse, cpu_seconds, public_smiles
from gdl.models.binding import columns_read
from gdl.runtime.threads import job_count

PROGRAMS = 200


def model_text():
    """Programs learned on the three public tables, pooled until there are enough."""
    warnings.simplefilter("ignore", gdl.GDLWarning)
    programs, runs = {}, enumerate(cycle(TABLES))
    while len(programs) < PROGRAMS:
        number, name = next(runs)
        data = gdl.load(name)
        tree = gdl.synthesize(data, seed=number // len(TABLES)).tree
        programs |= {program.descriptions: program for program in tree.programs}
    chosen = tuple(replace(each, name=f"p{at}") for at, each in enumerate(programs.values()))[:PROGRAMS]
    return str(gdl.Model(replace(tree, programs=chosen, reads=columns_read(chosen, data))))


def library(rows):
    smiles = [text for name in TABLES for text in public_smiles(name)]
    random.Random(0).shuffle(smiles)
    return list(islice(cycle(smiles), rows))


def measured(work):
    wall, cpu = time.perf_counter(), cpu_seconds()
    more = work()
    return {"wall": time.perf_counter() - wall, "cpu": cpu_seconds() - cpu, **more}


def parse_alone(rows):
    smiles = library(rows)

    def work():
        with ProcessPoolExecutor(job_count(None)) as pool:
            sum(pool.map(bare_parse, [smiles[start : start + 5000] for start in range(0, rows, 5000)]))
        return {}

    return measured(work)


def run_watched(command):
    """The most memory that the command and its helpers held together."""
    most = 0
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                most = max(most, sum(each.memory_info().rss for each in [process, *process.children()]))
            time.sleep(0.2)
    assert process.returncode == 0
    return {"megabytes": most / 2**20}


def screen(rows):
    with tempfile.TemporaryDirectory() as folder:
        model, source, output = (Path(folder, name) for name in ("model.gdl", "library.smi.gz", "out.csv"))
        model.write_text(cell("screening", "model", model_text))
        command = [sys.executable, "-m", "gdl.cli.main", "run", model, source, "-o", output]
        for size in (1000, rows):  # the first run leaves the kernels cached
            source.write_bytes(gzip.compress("\n".join(library(size)).encode(), 1))
            result = measured(lambda: run_watched(command))
        assert output.read_text().count("\n") == rows + 1
    return result


def main():
    sizes = list(map(int, sys.argv[1:])) or [100_000, 1_000_000]
    cells = [
        (
            "RDKit's bare parse",
            sizes[0],
            cell("screening", f"parse-{sizes[0]}", lambda: parse_alone(sizes[0])),
        )
    ]
    cells += [
        ("gdlc run", rows, cell("screening", f"run-{rows}", lambda rows=rows: screen(rows))) for rows in sizes
    ]
    print_table(
        {
            "": name,
            "SMILES": f"{rows:,}",
            "Wall s": f"{row['wall']:.1f}",
            "CPU s": f"{row['cpu']:.1f}",
            "SMILES a CPU second": f"{rows / row['cpu']:,.0f}",
            "Peak MB, all processes": round(row["megabytes"]) if "megabytes" in row else None,
        }
        for name, rows, row in cells
    )


if __name__ == "__main__":
    main()

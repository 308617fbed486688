"""Loading data, beside the bare parsers: `python -m benchmarks.loading`."""

import csv
import os
import resource
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import gdl
from benchmarks.generated import power_law_edges
from benchmarks.harness import cell, data_folder, in_fresh_process, print_table, timed

TABLES = {"BBBP": "bbbp/raw/BBBP.csv", "BACE": "bace/raw/bace.csv", "HIV": "hiv/raw/HIV.csv"}


def cpu_seconds():
    """Of this process and of its helpers."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def public_smiles(name):
    with (data_folder() / "moleculenet" / TABLES[name]).open() as file:
        return [row["smiles"] for row in csv.DictReader(file)]


def bare_parse(smiles):
    from rdkit import Chem, rdBase

    with rdBase.BlockLogs():
        return sum(Chem.MolFromSmiles(text) is not None for text in smiles)


def molecules(name):
    warnings.simplefilter("ignore", gdl.GDLWarning)
    path, smiles = data_folder() / "moleculenet" / TABLES[name], public_smiles(name)
    gdl.load(smiles[:300])  # imports and the kernel are paid once a process
    repeats = 5 if len(smiles) < 10_000 else 1

    def cold(jobs):
        with tempfile.TemporaryDirectory() as os.environ["GDL_CACHE"]:
            return len(gdl.load(path, jobs=jobs))

    bare, ours = [], []
    for _ in range(repeats):
        count, seconds = timed(lambda: bare_parse(smiles), clock=cpu_seconds)
        loaded, our_seconds = timed(lambda: cold(1), clock=cpu_seconds)
        assert loaded == count
        bare.append(seconds)
        ours.append(our_seconds)
    _, wall = timed(lambda: cold(None))
    with tempfile.TemporaryDirectory() as os.environ["GDL_CACHE"]:
        gdl.load(path)
        cached = in_fresh_process(opened, path)
    return {"bare": min(bare), "ours": min(ours), "wall": wall, "cached": cached}


def opened(path):
    warnings.simplefilter("ignore", gdl.GDLWarning)
    return timed(lambda: gdl.load(path), clock=cpu_seconds)[1]


def edges(kind, count=1_000_000):
    import pandas as pd

    sources, targets = power_law_edges(count // 5, count)
    frame = pd.DataFrame({"source": sources, "target": targets})
    if kind == "payments":
        random = np.random.default_rng(0)
        frame = "acct" + frame.astype(str)
        frame["amount"] = random.lognormal(4, 1.5, count).round(2)
        frame["time"] = pd.to_datetime(random.integers(1.6e9, 1.7e9, count), unit="s")
        frame["channel"] = random.choice(["card", "wire", "app"], count)
        frame["label"] = random.choice(["ok", "fraud"], count, p=[0.98, 0.02])
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "edges.csv"), index=False)
        frame.to_parquet(path.with_suffix(".parquet"))
        return {
            "csv": in_fresh_process(opened, path),
            "parquet": in_fresh_process(opened, path.with_suffix(".parquet")),
            "pandas": timed(lambda: pd.read_csv(path), clock=cpu_seconds)[1],
        }


def main():
    cells = {name: cell("loading", name, lambda name=name: molecules(name)) for name in TABLES}
    print_table(
        {
            "Table": name,
            "RDKit's bare parse, CPU s": f"{row['bare']:.2f}",
            "gdl.load, CPU s": f"{row['ours']:.2f}",
            "Ratio": f"{row['ours'] / row['bare']:.2f}",
            "All cores, wall s": f"{row['wall']:.2f}",
            "Cached, with imports, CPU s": f"{row['cached']:.2f}",
        }
        for name, row in cells.items()
    )
    cells = {kind: cell("loading", kind, lambda kind=kind: edges(kind)) for kind in ("pairs", "payments")}
    print_table(
        {
            "A million edges": kind,
            "gdl.load, CSV, CPU s": f"{row['csv']:.2f}",
            "Parquet": f"{row['parquet']:.2f}",
            "pandas.read_csv alone": f"{row['pandas']:.2f}",
        }
        for kind, row in cells.items()
    )


if __name__ == "__main__":
    main()

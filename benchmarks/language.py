"""Whole-process CPU time of checking, formatting, exporting and reporting, and the size of reports."""

import os
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import RESULTS, cell, data_folder, print_table
from gdl.language.parser import read_file

FOLDER = RESULTS / "language"
EXAMPLE = Path(__file__).parents[1] / "examples" / "mules.gdl"


def cpu_seconds(*arguments, repeats=1):
    command = [Path(sys.executable).with_name("gdlc"), *arguments]
    seconds = []
    for _ in range(repeats):
        before = os.times()
        subprocess.run(command, check=True, capture_output=True)
        after = os.times()
        seconds.append(
            after.children_user + after.children_system - before.children_user - before.children_system
        )
    return statistics.median(seconds)


def model_of(name):
    path = FOLDER / f"{name}.gdl"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        cpu_seconds("learn", name, "-o", path)
    return path


def report_row(name):
    model, page = model_of(name), FOLDER / f"{name}.html"
    seconds = cpu_seconds("report", model, name, "-o", page)
    return {
        "Report on": name,
        "Programs": len(read_file(model).programs),
        "CPU s": f"{seconds:.1f}",
        "MB": f"{page.stat().st_size / 1e6:.1f}",
    }


def main():
    data_folder()
    model = model_of("bbbp")
    size = f"a model of {len(read_file(model).programs)} programs"
    commands = {
        "`gdlc --help`": ["--help"],
        "`gdlc check`, one program": ["check", EXAMPLE],
        f"`gdlc check`, {size}": ["check", model],
        f"`gdlc fmt --check`, {size}": ["fmt", "--check", model],
        f"`gdlc export --to cypher`, {size}": ["export", model, "--to", "cypher"],
    }
    print_table(
        {"Command": name, "CPU s": f"{cpu_seconds(*line, repeats=9):.2f}"} for name, line in commands.items()
    )
    print_table(
        cell("language", name, lambda name=name: report_row(name)) for name in ("bbbp", "cora", "hiv")
    )


if __name__ == "__main__":
    main()

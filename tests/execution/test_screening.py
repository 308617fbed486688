import csv
import errno
import gzip
import io
import json
import os
import resource
import signal
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner
from pyarrow import parquet

import gdl
from gdl.cli import saving
from gdl.cli.main import main
from gdl.execution import screening
from gdl.execution.journal import Journal
from gdl.execution.tasks import map_tasks

EXAMPLES = Path(__file__).parents[2] / "examples"
JOURNAL = Path("out.csv.gdlc-resume")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch, model_file, library):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(screening, "CHUNK_ROWS", 40)
    Path("model.gdl").write_text(model_file.read_text())
    Path("all.smi").write_text("".join(library))


def gdlc(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def run(*arguments, status=0):
    return gdlc("run", "model.gdl", "--jobs=1", *arguments, status=status)


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def expected(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(screening, "CHUNK_ROWS", 1000)
        return run("all.smi").stdout


def test_chunks_give_what_the_whole_gives(expected, library):
    result = run("all.smi", "--jobs=2")
    assert result.stdout == expected
    assert "5 unreadable rows:\n  all.smi:4: not valid SMILES" in result.stderr
    assert [row["id"] for row in rows(expected)] == list(map(str, range(len(library))))
    with pytest.warns(gdl.GDLWarning):
        predictions = gdl.load_model("model.gdl").predict("all.smi").tolist()
    assert [row["prediction"] or None for row in rows(expected)] == predictions
    counts = {
        row["prediction"] or row["status"]: int(row["count"])
        for row in rows(run("all.smi", "--count").stdout)
    }
    assert counts == {"unknown": 0, "unreadable": 5} | {
        name: predictions.count(name) for name in set(predictions) - {None}
    }


def test_shards_are_read_as_one_file(expected, library):
    Path("part-0.smi.gz").write_bytes(gzip.compress("".join(library[:3]).encode()))
    Path("part-1.smi").write_text(library[3])  # nothing in it can be read
    Path("part-2.csv").write_text("smiles\n")
    Path("part-3.csv").write_text("SMILES\n" + "".join(library[4:]))
    assert run("part-*").stdout == expected
    assert "no file matches shard-*" in run("shard-*", status=1).stderr
    assert not run("all.smi", "gone.smi", status=1).stdout


def test_programs_stream_too():
    Path("model.gdl").write_text("node n <element: {S, Xe}> target node n")
    with pytest.warns(gdl.GDLWarning):
        data = gdl.load("all.smi")
    owners = data.ids[data.graphs.node_graph[gdl.match(gdl.parse(Path("model.gdl").read_text()), data)]]
    result = run("all.smi")
    assert [int(row["graph"]) for row in rows(result.stdout)] == owners.tolist()
    assert result.stderr.count("warning: ") == 2  # Xe, and the unreadable rows


def test_several_graphs_say_their_file():
    Path("model.gdl").write_text("node a node b edge (a, b) target node a")
    for name in "xy":
        Path(f"{name}.csv").write_text(f"source,target\n{name},z\n")
    assert run("?.csv").stdout == "id,status,file\nx,ok,x.csv\ny,ok,y.csv\n"
    assert "different kinds" in run("x.csv", "all.smi", status=1).stderr


def test_output_files(expected):
    for name in ("out.csv", "out.csv.gz", "out.json", "out.parquet"):
        assert not run("all.smi", "-o", name).stdout
    assert (
        Path("out.csv").read_text() == gzip.decompress(Path("out.csv.gz").read_bytes()).decode() == expected
    )
    assert parquet.read_table("out.parquet").to_pylist() == json.loads(Path("out.json").read_text())
    assert not list(Path().glob("*resume"))
    assert "overwrite its input" in run("out.csv", "-o", "out.csv", status=1).stderr
    assert "end its name with" in run("all.smi", "-o", "out.xlsx", status=1).stderr


def test_parquet_takes_a_late_text_id(library):
    ids = [*map(str, range(99)), "007"]
    Path("ids.smi").write_text(
        "".join(f"{line.strip()} {name}\n" for line, name in zip(library, ids, strict=False))
    )
    run("ids.smi", "--witness", "-o", "out.parquet")
    assert parquet.read_table("out.parquet")["id"].to_pylist() == ids


@pytest.fixture
def unfinished(monkeypatch):
    """An old output, and a run that Ctrl-C stopped after three chunks."""
    append = Journal.append

    def interrupted(journal, record):
        append(journal, record)
        if journal.finished == 3:
            raise KeyboardInterrupt

    Path("out.csv").write_text("old")
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "append", interrupted)
        run("all.smi", "-o", "out.csv", status=130)
    assert Path("out.csv").read_text() == "old"


@pytest.mark.parametrize(
    ("damage", "kept"),
    [
        (lambda text: text, 120),
        (lambda text: text[:-1], 80),
        (lambda text: text.replace(b"[40,41", b"[41,41"), 40),
    ],
)
def test_a_rerun_continues_after_the_last_sound_chunk(expected, unfinished, damage, kept):
    JOURNAL.write_bytes(damage(JOURNAL.read_bytes()))
    os.utime("all.smi", (0, 0))
    messages = run("all.smi", "-o", "out.csv").stderr
    assert f"after {kept} items" in messages
    assert "5 unreadable rows" in messages
    assert (Path("out.csv").read_text(), JOURNAL.exists()) == (expected, False)


@pytest.mark.parametrize(
    ("file", "old", "new", "options", "part"),
    [
        ("all.smi", "Br", "Cl", [], "input"),
        ("model.gdl", " +", " +1", [], "model"),
        ("all.smi", "", "", ["--witness"], "options"),
    ],
)
def test_a_changed_run_is_not_resumed(unfinished, file, old, new, options, part):
    Path(file).write_text(Path(file).read_text().replace(old, new))
    assert f"its {part} changed" in run("all.smi", "-o", "out.csv", *options, status=1).stderr
    assert Path("out.csv").read_text() == "old"
    run("all.smi", "-o", "out.csv", "--restart", *options)
    assert Path("out.csv").read_text() == run("all.smi", *options).stdout


def start(*arguments, after_each_chunk="pass", **settings):
    """`gdlc run` as a process of its own."""
    code = (
        "import time; from gdl.cli.main import main; from gdl.execution import journal, screening\n"
        "screening.CHUNK_ROWS, append = 40, journal.Journal.append\n"
        f"def watched(self, record):\n  append(self, record)\n  {after_each_chunk}\n"
        "journal.Journal.append = watched; main()"
    )
    command = [sys.executable, "-c", code, "run", "model.gdl", "all.smi", "-o", "out.csv", *arguments]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **settings)


def test_kill_9_of_the_client(expected, cluster, wait_for):
    with start(
        "--scheduler", cluster.address, after_each_chunk="self.finished == 2 and time.sleep(200)"
    ) as client:
        try:
            wait_for(lambda: JOURNAL.exists() and JOURNAL.read_bytes().count(b"\n") == 3)
            assert "another run is writing" in run("all.smi", "-o", "out.csv", status=1).stderr
        finally:
            client.send_signal(signal.SIGKILL)
    assert not Path("out.csv").exists()
    assert "after 80 items" in run("all.smi", "-o", "out.csv", "--scheduler", cluster.address).stderr
    assert Path("out.csv").read_text() == expected


def test_a_disk_that_fills_during_the_run(expected):
    Path("out.csv").write_text("old")
    full = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (8000, 8000))
    with start("--jobs=1", preexec_fn=full) as client:
        assert "run the same command to continue" in client.stderr.read()
    assert (client.returncode, Path("out.csv").read_text(), JOURNAL.stat().st_size) == (1, "old", 8000)
    assert "Resuming" in run("all.smi", "-o", "out.csv").stderr
    assert Path("out.csv").read_text() == expected


def test_a_disk_that_fills_while_the_output_is_written(expected, monkeypatch):
    def half(*_, file):
        file.write("id,pre")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(saving, "print_blocks", half)
        assert "No space left" in run("all.smi", "-o", "out.csv", status=1).stderr
    assert sorted(os.listdir()) == ["all.smi", "model.gdl", JOURNAL.name]  # noqa: PTH208
    assert "after 300 items" in run("all.smi", "-o", "out.csv").stderr
    assert Path("out.csv").read_text() == expected


def test_a_worker_killed_in_mid_run(expected, cluster, monkeypatch):
    append = Journal.append

    def killing(journal, record):
        append(journal, record)
        if journal.finished == 1:
            cluster.kill_a_worker()

    monkeypatch.setattr(Journal, "append", killing)
    run("all.smi", "-o", "out.csv", "--scheduler", cluster.address)
    assert Path("out.csv").read_text() == expected


def test_tasks_come_back_in_order_and_faults_as_they_are(cluster):
    assert list(map_tasks(partial(pow, 2), range(40), cluster.address)) == [2**n for n in range(40)]
    with pytest.raises(gdl.GDLError) as caught:
        list(map_tasks(gdl.parse, ["node"], cluster.address))
    assert caught.value.diagnostics


def test_repeated_splits_are_the_same_on_a_cluster(cluster):
    command = ["learn", EXAMPLES / "molecules.csv", "--runs=2", "--max-programs=3", "--jobs=1"]
    assert gdlc(*command, "--scheduler", cluster.address).stdout == gdlc(*command).stdout


def test_a_scheduler_that_is_not_there(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("gdl.execution.tasks._CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert "cannot reach a Dask scheduler" in run("all.smi", "--scheduler", address, status=1).stderr

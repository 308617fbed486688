import subprocess
import sys
import warnings
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from gdl import DataError, GDLWarning, MatchLimitError
from gdl.cli import display
from gdl.cli.main import main
from gdl.runtime import progress

EXAMPLES = Path(__file__).parents[2] / "examples"
HEAVY = {"numpy", "numba", "rich", "torch", "rdkit", "sklearn"}


@pytest.fixture
def run_as_command(monkeypatch):
    def run(work):
        monkeypatch.setattr("gdl.cli.check.command", click.command()(lambda: work()))
        return CliRunner().invoke(main, ["check"], catch_exceptions=False)

    return run


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (DataError("no such column \x1b[2J"), 1, "error: no such column \\u001b[2J\n"),
        (PermissionError(13, "Permission denied", "a.csv"), 1, "error: a.csv: Permission denied\n"),
        (MatchLimitError("unknown"), 3, "error: unknown\n"),
        (KeyboardInterrupt(), 130, "interrupted\n"),
        (ModuleNotFoundError(name="torch_geometric.nn"), 1, "pip install '.[gnn]'\n"),
        (ModuleNotFoundError(name="distributed"), 1, "pip install '.[cluster]'\n"),
    ],
)
def test_faults_become_a_message_and_a_status(run_as_command, error, status, message):
    def fail():
        raise error

    result = run_as_command(fail)
    assert (result.exit_code, result.stdout) == (status, "")
    assert result.stderr.endswith(message)


def test_warnings_and_announcements_go_to_standard_error(run_as_command):
    def work():
        warnings.warn("row 3 was passed over", GDLWarning, stacklevel=1)
        progress.announce("Compiling")
        with progress.track("Quick work", 2) as advance:
            advance(1)

    result = run_as_command(work)
    assert (result.exit_code, result.stdout, result.stderr) == (
        0,
        "",
        "warning: row 3 was passed over\nCompiling\n",
    )


def test_long_work_leaves_a_few_lines_in_a_log(monkeypatch, capsys):
    clock = iter(range(1001))
    monkeypatch.setattr(display, "monotonic", lambda: next(clock))
    with display.LogDisplay().track("Learning", 1000) as advance:
        for _ in range(1000):
            advance(1)
    lines = capsys.readouterr().err.splitlines()
    assert lines[0] == "Learning: 1% after 10 s"
    assert len(lines) < 20


def test_bars_on_a_terminal_show_text_as_it_is(monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")
    bars = display.TerminalDisplay()
    with bars.track("[red]a[/b]", 2) as advance, bars.track("inner", None):
        advance(1)
        print("result")  # noqa: T201
    captured = capsys.readouterr()
    assert captured.out == "result\n"
    assert "[red]a[/b]" in captured.err


def test_a_misspelt_command_is_a_usage_error():
    result = CliRunner().invoke(main, ["lern"])
    assert result.exit_code == 2
    assert "Did you mean 'learn'?" in result.stderr


def test_help_and_check_import_nothing_heavy():
    calls = [["--help"], ["check", str(EXAMPLES / "scorecard.gdl")]]
    calls += [[name, "--help"] for name in main.list_commands(None)]
    script = (
        "import sys; from gdl.cli.main import main\n"
        f"for call in {calls!r}: assert not main(call, standalone_mode=False)\n"
        f"assert not (found := {HEAVY!r} & set(sys.modules)), found"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_a_closed_pipe_ends_the_command_quietly(tmp_path):
    (tmp_path / "long.gdl").write_text("// a comment\n" * 20_000)
    with (tmp_path / "long.gdl").open() as source:
        command = [sys.executable, "-m", "gdl.cli.main", "fmt", "-"]
        process = subprocess.Popen(command, stdin=source, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("gdlc ex", ["plain,explain", "plain,export"]),
        ("gdlc export --to s", ["plain,smarts"]),
        ("gdlc fmt a", ["file,a"]),
    ],
)
def test_shell_completion(words, offered):
    environment = {
        "_GDLC_COMPLETE": "bash_complete",
        "COMP_WORDS": words,
        "COMP_CWORD": str(words.count(" ")),
    }
    assert CliRunner().invoke(main, env=environment, prog_name="gdlc").stdout.split() == offered

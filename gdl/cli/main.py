"""The `gdlc` command: finds its subcommands lazily, and turns faults into exit statuses."""

import atexit
import gc
import os
import sys
import warnings
from importlib import import_module
from typing import Any

import click
from click.shell_completion import CompletionItem

from gdl.cli.messages import say, say_error
from gdl.errors import GDLError, GDLWarning, MatchLimitError

FAULT, UNKNOWN_MATCH, INTERRUPTED, BROKEN_PIPE = 1, 3, 130, 141

# The summaries stand here so that `gdlc --help` imports no command.
_COMMANDS = {
    "check": "Parse and type-check programs and models.",
    "run": "Print a program's matches, or a model's predictions.",
    "learn": "Learn a model, and print its held-out scores and top programs.",
    "eval": "Score a model.",
    "explain": "Say why an item got its label.",
    "report": "Draw a model and its predictions in one HTML file.",
    "compare": "Set GDL beside GNNs and their explainers.",
    "attack": "Attack a model with added edges, and inspect the result.",
    "certify": "Count the added edges that each prediction provably survives.",
    "fmt": "Format GDL files, keeping their comments.",
    "export": "Translate programs to SMARTS or Cypher.",
}
_EXTRA_OF_MODULE = {"torch": "gnn", "torch_geometric": "gnn", "dask": "cluster", "distributed": "cluster"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"gdl.cli.{cmd_name}").command
        command.name = cmd_name
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in _COMMANDS and not ctx.resilient_parsing:
            from gdl.language.suggestions import nearest

            if meant := nearest(args[0], _COMMANDS):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {meant!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [
            CompletionItem(name, help=text) for name, text in _COMMANDS.items() if name.startswith(incomplete)
        ]
        return names + click.Command.shell_complete(self, ctx, incomplete)

    def invoke(self, ctx: click.Context) -> None:
        # A command's objects mostly live to its end, so searching them for garbage only costs time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        ctx.exit(self._status_of(ctx))

    def _status_of(self, ctx: click.Context) -> int:
        from gdl.cli.display import showing_progress

        try:
            with showing_progress(), warnings.catch_warnings():
                warnings.simplefilter("default", GDLWarning)
                warnings.showwarning = lambda message, *_: say(f"warning: {message}")
                try:
                    super().invoke(ctx)
                finally:
                    sys.stdout.flush()
        except GDLError as error:
            say_error(error)
            return UNKNOWN_MATCH if isinstance(error, MatchLimitError) else FAULT
        except KeyboardInterrupt:
            say("interrupted")
            return INTERRUPTED
        except BrokenPipeError:
            _discard_output()
            return BROKEN_PIPE
        except OSError as error:
            say(f"error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
            _discard_output()
            return FAULT
        except MemoryError:
            say("error: out of memory")
            return FAULT
        except ModuleNotFoundError as error:
            if not (extra := _EXTRA_OF_MODULE.get((error.name or "").partition(".")[0])):
                raise
            say(f"error: this needs the extra '{extra}'. In a clone of gdlc, run: pip install '.[{extra}]'")
            return FAULT
        return 0


def _discard_output() -> None:
    """Python flushes standard output once more as it exits, and would complain again."""
    if sys.__stdout__ is not None and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group("gdlc", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gdlc")
def main() -> None:
    """Graph learning whose models a person can read."""


if __name__ == "__main__":
    main(prog_name="gdlc")

"""`gdlc fmt`."""

from pathlib import Path

import click

from gdl.cli.messages import say, say_error
from gdl.errors import GDLError
from gdl.language.formatter import format_text
from gdl.language.parser import decode, read_text
from gdl.runtime.files import write_text


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(allow_dash=True))
@click.option("--check", is_flag=True, help="Change nothing, and exit with status 1 if a file would change.")
def command(files: tuple[str, ...], check: bool) -> None:
    """Format GDL files in place, keeping their comments.

    With - as FILE, standard input is formatted to standard output.
    """
    passed = True
    for path in files:
        try:
            passed &= _format_stream(check) if path == "-" else _format_file(path, check)
        except GDLError as error:
            say_error(error)
            passed = False
    if not passed:
        raise click.exceptions.Exit(1)


def _format_stream(check: bool) -> bool:
    with click.open_file("-", "rb") as stream:
        text = decode(stream, "<stdin>")
    formatted = format_text(text, "<stdin>")
    if not check:
        click.echo(formatted.encode(), nl=False)
    return formatted == text or not check


def _format_file(path: str, check: bool) -> bool:
    formatted = format_text(read_text(path), path)
    # A checkout on Windows may end its lines in CRLF, which is no reason to rewrite it.
    if formatted.encode() == Path(path).read_bytes().replace(b"\r\n", b"\n"):
        return True
    if not check:
        write_text(path, formatted)
    say(f"{'would format' if check else 'formatted'} {path}")
    return not check

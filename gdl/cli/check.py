"""`gdlc check`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from gdl.cli.data_options import data_options
from gdl.cli.messages import harmless, say, say_error
from gdl.cli.output import format_option, print_rows
from gdl.errors import Diagnostic, GDLError
from gdl.language.parser import analyse, read_text
from gdl.language.schema import Schema
from gdl.language.syntax import Document, ModelTree, programs_of

_COLUMNS = ("file", "line", "column", "severity", "message", "hint")


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path())
@click.option(
    "--data", "source", metavar="DATA", type=click.Path(), help="Also check columns and values on it."
)
@data_options
@format_option
def command(
    files: tuple[str, ...], source: str | None, read: dict[str, Any], output_format: str | None
) -> None:
    """Parse and type-check programs and models.

    Faults go to standard error, or with --format to standard output as rows. Warnings alone leave the
    exit status at 0.
    """
    if read and source is None:
        raise click.UsageError("the options that say how to read data need --data")
    schema_for = None if source is None else partial(_schema, source, read)
    rows: list[dict[str, Any]] = []
    for path in files:
        try:
            document, diagnostics = analyse(read_text(path), path, schema_for)
        except GDLError as error:
            rows.append({"file": path, "severity": "error", "message": str(error)})
            say_error(error)
            continue
        rows.extend(_rows(path, diagnostics))
        if output_format is None:
            _tell(path, document, diagnostics)
    if output_format:
        print_rows(rows, output_format, _COLUMNS)
    if any(row["severity"] == "error" for row in rows):
        raise click.exceptions.Exit(1)


def _schema(source: str, read: dict[str, Any], document: Document) -> Schema:
    from gdl.readers.load import load_for

    return load_for(source, document, **read).schema


def _rows(path: str, diagnostics: tuple[Diagnostic, ...]) -> Iterator[dict[str, Any]]:
    for entry in diagnostics:
        place = (entry.span.line, entry.span.column) if entry.span else (None, None)
        yield dict(zip(_COLUMNS, (path, *place, entry.severity, entry.message, entry.hint), strict=True))


def _tell(path: str, document: Document, diagnostics: tuple[Diagnostic, ...]) -> None:
    for diagnostic in diagnostics:
        say(str(diagnostic))
    if all(diagnostic.severity == "warning" for diagnostic in diagnostics):
        count = len(programs_of(document))
        kind = f"a {document.kind} model of " if isinstance(document, ModelTree) else ""
        click.echo(harmless(f"{path}: ok, {kind}{count:,} program{'' if count == 1 else 's'}"))

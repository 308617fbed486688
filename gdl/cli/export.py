"""`gdlc export`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click

from gdl.cli.data_options import data_options
from gdl.cli.messages import say, say_error
from gdl.cli.output import print_rows
from gdl.errors import GDLError
from gdl.language.parser import read_file
from gdl.language.printer import print_heading, print_value
from gdl.language.suggestions import nearest
from gdl.language.syntax import Document, ModelTree, Program, programs_of


@click.command()
@click.argument("file", type=click.Path())
@click.option(
    "--to", "language", required=True, type=click.Choice(["smarts", "cypher"], case_sensitive=False)
)
@click.option("--program", "names", metavar="NAME", multiple=True, help="Only this program; may be repeated.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "csv", "json"], case_sensitive=False),
    default="text",
    help="The language's own text (the default), or rows with each program's name and weights.",
)
@click.option("--data", "source", metavar="DATA", type=click.Path(), help="Cypher: the data in the database.")
@click.option("--node-label", default="Node", show_default=True, help="Cypher: the label of the nodes.")
@click.option("--edge-type", default="Edge", show_default=True, help="Cypher: the type of the relationships.")
@click.option("--label-property", default="label", show_default=True, help="Cypher: what $label reads.")
@click.option("--one-graph", is_flag=True, help="Cypher: nodes have no property `graph`.")
@data_options
def command(
    file: str,
    language: str,
    names: tuple[str, ...],
    output_format: str,
    source: str | None,
    read: dict[str, Any],
    one_graph: bool,
    **naming: str,
) -> None:
    """Translate programs to SMARTS or Cypher.

    A program that cannot be said exactly is refused: the others are printed, and the exit status is 1.
    """
    document = read_file(file)
    chosen = _chosen(programs_of(document), names)
    translate = (
        _smarts(document) if language == "smarts" else _cypher(document, source, read, one_graph, naming)
    )
    translated = []
    for program in chosen:
        try:
            translated.append((program, translate(program)))
        except GDLError as error:
            say_error(error)
    if output_format == "text":
        for program, text in translated:
            click.echo(_entry(program, text, language))
    else:
        rows = (
            {"program": program.name, language: text, "weights": {w.label: w.amount for w in program.weights}}
            for program, text in translated
        )
        print_rows(rows, output_format, ("program", language, "weights"))
    if len(translated) < len(chosen):
        if len(chosen) > 1:
            say(f"error: {len(chosen) - len(translated):,} of {len(chosen):,} programs were not exported")
        raise click.exceptions.Exit(1)


def _chosen(programs: tuple[Program, ...], names: tuple[str, ...]) -> list[Program]:
    known = [program.name for program in programs if program.name is not None]
    for name in names:
        if name not in known:
            meant = nearest(name, known)
            raise GDLError(f"no program is named {name!r}" + (f"; did you mean {meant!r}?" if meant else ""))
    return [program for program in programs if not names or program.name in names]


def _entry(program: Program, text: str, language: str) -> str:
    if program.name is None:
        return text if language == "smarts" else f"{text};"
    if language == "smarts":
        return f"{text}\t{print_value(program.name)}"
    # Neo4j reads \u000a as a line break even in a comment.
    heading = print_heading(program).replace("\\u", "\\ u")
    return f"// {heading}\n{text};\n"


def _has_input(document: Document, name: str, value: object) -> bool:
    settings = document.input if isinstance(document, ModelTree) else ()
    return any(setting.name == name and setting.values == (value,) for setting in settings)


def _smarts(document: Document) -> Callable[[Program], str]:
    from gdl.render.smarts import to_smarts

    if _has_input(document, "molecules", "standardised"):
        say("note: the model sees standardised molecules; match these on the largest fragment, neutralised")
    return to_smarts


def _cypher(
    document: Document, source: str | None, read: dict[str, Any], one_graph: bool, naming: dict[str, Any]
) -> Callable[[Program], str]:
    from gdl.render.cypher import Database, to_cypher

    molecules = any(_has_input(document, "molecules", form) for form in ("standardised", "as_drawn"))
    layout: dict[str, Any] = {
        "directed": not (read.get("undirected") or molecules or _has_input(document, "undirected", True)),
        "many_graphs": not one_graph,
        "reads": document.reads if isinstance(document, ModelTree) else (),
    }
    if source is not None:
        from gdl.readers.load import load_for

        data = load_for(source, document, **read)
        many = data.graphs.graph_count > 1 and not one_graph
        layout |= {"directed": data.graphs.directed, "many_graphs": many, "schema": data.schema}
    return partial(to_cypher, database=Database(**naming, **layout))

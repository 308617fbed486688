"""GDL text to checked trees."""

import codecs
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import IO

from gdl.errors import Diagnostic, GDLError, Source, Span
from gdl.language.assembly import assemble
from gdl.language.checker import check
from gdl.language.limits import MAX_FILE_BYTES, MAX_LINE_LENGTH
from gdl.language.schema import Schema
from gdl.language.statements import Reading, read_statements
from gdl.language.syntax import MODEL_FORMAT_VERSION, Document, ModelTree, Program

# Every later format keeps this much, so that an old gdlc can tell a new model from a broken one.
_VERSION = re.compile(r"(?:\s|//.*+)*+model\s[^/]{0,200}?\bversion\s+([0-9]{1,9})")
_LONG_LINE = re.compile(rf"^.{{{MAX_LINE_LENGTH + 1}}}", re.MULTILINE)


def parse(text: str, name: str = "<text>") -> Program:
    """The one program in a text. Raises GDLError, which carries the diagnostics."""
    document = parse_file(text, name)
    if isinstance(document, ModelTree):
        hint = "read a model with gdl.load_model"
        raise GDLError((Diagnostic("expected a program, found a model", hint, document.span),))
    if len(document) > 1:
        hint = "read several programs with gdl.language.parser.parse_file"
        raise GDLError((Diagnostic(f"expected one program, found {len(document)}", hint, document[1].span),))
    return document[0]


def parse_file(text: str, name: str = "<text>") -> Document:
    """The programs or the model in a text."""
    document, diagnostics = analyse(text, name)
    if any(diagnostic.severity == "error" for diagnostic in diagnostics):
        raise GDLError(diagnostics)
    return document


def read_file(path: str | os.PathLike[str]) -> Document:
    return parse_file(read_text(path), str(path))


def read_text(path: str | os.PathLike[str]) -> str:
    try:
        with Path(path).open("rb") as file:
            return decode(file, str(path))
    except OSError as error:
        raise GDLError(f"cannot read {path}: {error.strerror}") from error


def decode(file: IO[bytes], name: str) -> str:
    """GDL is UTF-8, or UTF-16 with its mark, as PowerShell's `>` writes it."""
    content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise GDLError(f"{name} is larger than {MAX_FILE_BYTES >> 20} MiB, the limit for a GDL file")
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise GDLError(f"{name}:{line}: this is not UTF-8 text; save GDL files as UTF-8") from error


def analyse(
    text: str, name: str, schema_for: Callable[[Document], Schema] | None = None
) -> tuple[Document, tuple[Diagnostic, ...]]:
    """As much of the tree as can be read, and everything that is wrong with it, in the text's order.

    `schema_for` reads the data to check against, which a model has a say in.
    """
    reading = read_source(text, name)
    document = assemble(reading) if reading.statements or not reading.diagnostics else ()
    schema = schema_for(document) if schema_for and document else None
    found = [*dict.fromkeys(reading.diagnostics), *check(document, schema)]  # a fault may be read twice
    return document, tuple(sorted(found, key=lambda entry: entry.span.start if entry.span else len(text)))


def read_source(text: str, name: str) -> Reading:
    """A text's statements, unless it is past a limit or in a later format."""
    source = Source(name, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
    refusal = _refusal(source)
    return Reading(source, [], [refusal]) if refusal else read_statements(source)


def _refusal(source: Source) -> Diagnostic | None:
    if (stated := _VERSION.match(source.text)) and int(stated[1]) > MODEL_FORMAT_VERSION:
        return Diagnostic(
            f"this model has format version {stated[1]}, and this gdlc reads up to {MODEL_FORMAT_VERSION}",
            "upgrade gdlc, or learn the model again with this one",
            Span(source, *stated.span(1)),
        )
    if len(source.text) > MAX_FILE_BYTES:
        message = f"this text is larger than {MAX_FILE_BYTES >> 20} MiB, the limit for a GDL file"
        return Diagnostic(message, "divide the programs among several files", Span(source, 0, 0))
    if len(source.text) > MAX_LINE_LENGTH and (line := _LONG_LINE.search(source.text)):
        message = f"this line is longer than the limit of {MAX_LINE_LENGTH:,} characters"
        return Diagnostic(message, "line breaks may stand between any two words", Span(source, *line.span()))
    return None

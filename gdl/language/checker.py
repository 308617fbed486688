"""Everything that can be wrong with a well-formed tree."""

from collections.abc import Iterator, Sequence
from itertools import chain

from gdl.errors import Diagnostic, GDLError
from gdl.language.limits import MAX_ERRORS, MAX_PROGRAMS
from gdl.language.program_checks import check_program, repeats
from gdl.language.schema import Schema
from gdl.language.syntax import ModelTree, Program, programs_of

Checkable = Program | Sequence[Program] | ModelTree


def check(document: Checkable, schema: Schema | None = None) -> tuple[Diagnostic, ...]:
    """Errors and warnings. With a schema, also those that depend on the data."""
    return _first(_diagnose(document, schema, warn=True))


def require_valid(document: Checkable, schema: Schema | None = None) -> None:
    """Raise GDLError if there are errors. Warnings need a pass over the data, and are not looked for."""
    if errors := _first(_diagnose(document, schema, warn=False)):
        raise GDLError(errors)


def _first(diagnostics: Iterator[Diagnostic]) -> tuple[Diagnostic, ...]:
    kept: dict[str, list[Diagnostic]] = {"error": [], "warning": []}
    for diagnostic in diagnostics:
        if len(kept[diagnostic.severity]) < MAX_ERRORS:
            kept[diagnostic.severity].append(diagnostic)
        elif diagnostic.severity == "error":
            break
    return (*kept["error"], *kept["warning"])


def _diagnose(document: Checkable, schema: Schema | None, *, warn: bool) -> Iterator[Diagnostic]:
    programs = programs_of(document)
    if isinstance(document, ModelTree):
        from gdl.language.model_checks import check_model

        yield from check_model(document)
    if isinstance(document, ModelTree | tuple):
        yield from _check_file(programs)
    yield from chain.from_iterable(map(check_program, programs))
    if schema is not None:
        from gdl.language.data_checks import DataChecker

        reads = document.reads if isinstance(document, ModelTree) else None
        yield from DataChecker(schema, warn=warn).check(programs, reads)


def _check_file(programs: tuple[Program, ...]) -> Iterator[Diagnostic]:
    # A caller may pass any programs together; only those of one text must differ in name.
    named = [program for program in programs if program.name is not None and program.span]
    for program in repeats(named, lambda program: (program.name, program.span and id(program.span.source))):
        first = next(other for other in named if other.name == program.name)
        if first.span != program.span:
            yield Diagnostic(f"two programs are named {program.name!r}", "rename one of them", program.span)
    if len(named) > MAX_PROGRAMS:
        message = f"there are {len(named):,} programs, and the limit for one file is {MAX_PROGRAMS:,}"
        yield Diagnostic(message, "divide them among several files", named[MAX_PROGRAMS].span)

"""GDL text laid out as the printer would, with its order, comments and paragraphs kept."""

import re
from bisect import bisect_right
from collections import defaultdict

from gdl.errors import GDLError
from gdl.language.comments import code_end, find_comments
from gdl.language.parser import read_source
from gdl.language.printer import INDENT, print_statement
from gdl.language.syntax import Statement

_BODY = ("node", "edge", "target")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")


def format_text(text: str, name: str = "<text>") -> str:
    """Raises GDLError on faults of syntax; what the checker finds is no obstacle."""
    source, statements, diagnostics = read_source(text, name)
    if diagnostics:
        raise GDLError(tuple(dict.fromkeys(diagnostics)))
    text = source.text
    starts = [statement.span.start for statement in statements if statement.span]
    above, beside = _comments_by_statement(text, starts)
    signed = not any(
        statement.keyword == "model" and statement.content[0] == "rules" for statement in statements
    )
    lines: list[str] = []
    named = False
    for place, statement in enumerate(statements):
        named = statement.keyword == "program" or (named and statement.keyword in _BODY)
        indent = INDENT if named and statement.keyword in _BODY else ""
        if place and _starts_paragraph(statement, statements[place - 1]):
            lines.append("")
        lines += [line and indent + line for line in above[place]]
        if _follows_blank_line(text, starts[place]):
            lines.append("")
        lines.append("  ".join([print_statement(statement, indent, signed=signed), *beside[place]]))
    formatted = re.sub(r"\n{3,}", "\n\n", "\n".join([*lines, *above[len(statements)]])).strip("\n")
    return f"{formatted}\n" if formatted else ""


def _starts_paragraph(statement: Statement, previous: Statement) -> bool:
    return statement.keyword == "program" or (previous.keyword == "target" and statement.keyword not in _BODY)


def _follows_blank_line(text: str, position: int) -> bool:
    start = position
    while start and text[start - 1].isspace():
        start -= 1
    return bool(_BLANK_LINE.search(text, start, position))


def _comments_by_statement(text: str, starts: list[int]) -> tuple[dict[int, list[str]], dict[int, list[str]]]:
    """The lines above each statement, and the comment beside it. A comment inside one moves above it."""
    above: dict[int, list[str]] = defaultdict(list)
    beside: dict[int, list[str]] = defaultdict(list)
    ends: dict[int, int] = {-1: 0}
    for comment in find_comments(text):
        place = bisect_right(starts, comment.start()) - 1
        if place not in ends:
            extent = text[starts[place] : starts[place + 1] if place + 1 < len(starts) else None]
            ends[place] = starts[place] + code_end(extent)
        words = comment[0].rstrip()
        if comment.start() < ends[place]:
            above[place].append(words)
        elif place >= 0 and text.find("\n", ends[place], comment.start()) < 0:
            beside[place].append(words)
        else:
            above[place + 1] += ["", words] if _follows_blank_line(text, comment.start()) else [words]
    return above, beside

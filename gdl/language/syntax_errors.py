"""Lark's errors, said in the user's terms."""

import re

from lark import UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from gdl.errors import Diagnostic, Source, Span
from gdl.language.comments import STRING_OR_COMMENT, code_end
from gdl.language.suggestions import nearest

_FORMS = {
    "node": "node x, node x <[0, 1], [, 3]>, or node x * 2 <mass: [12, ], element: {N, O}>",
    "edge": "edge (x, y), edge (x, y) <[0, 1]>, or edge (x, y) <bond: double>",
    "target": "target node x, target edge (x, y), or target graph",
    "program": 'program acid, or in a model program acid: "blocked" +1.4',
    "model": "model scorecard version 1",
    "task": "task node, task edge, or task graph",
    "classes": 'classes "blocked", "crosses"',
    "base": 'base "blocked" -0.2, "crosses" +1.3',
    "threshold": 'threshold "active" 0.3',
    "reads": "reads node element: text, mass: number",
    "input": "input undirected: true",
    "learned": "learned seed: 0",
}
_TERMINALS = {
    "NAME": "a name",
    "NUMBER": "a number",
    "STRING": "a quoted text",
    "BUILTIN": "a built-in",
    "OPEN": "'['",
    "CLOSE": "']'",
    "COMMA": "','",
    "COLON": "':'",
    "LPAR": "'('",
    "RPAR": "')'",
    "LBRACE": "'{'",
    "RBRACE": "'}'",
    "LESSTHAN": "'<'",
    "MORETHAN": "'>'",
    "STAR": "'*'",
}
_HINTS_BY_CHARACTER = {
    "#": "comments start with //",
    "=": "a constraint is written <column: value>, or <column: [low, high]> for a range",
    ";": "descriptions need nothing between them",
    '"': "close the quotes on the same line; a line break inside them is written \\n",
    **dict.fromkeys("'\u2018\u2019\u201c\u201d", 'text goes in straight double quotes, as in "first seen"'),
}
_WORD = re.compile(r'"[^"\n]*"|[\w.$+-]+|.', re.DOTALL)
_STATEMENT_START = re.compile(
    rf"{STRING_OR_COMMENT.pattern}|(?:^|(?<=[>);]))[ \t]*+(?P<keyword>{'|'.join(_FORMS)})\b", re.MULTILINE
)


def fault_span(error: UnexpectedInput, source: Source) -> Span:
    """The word that the parser stopped at; empty at the end of the text."""
    ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    word = None if ended else _WORD.match(source.text, error.pos_in_stream or 0)
    if word is None:
        end = code_end(source.text)
        return Span(source, end, end)
    return Span(source, *word.span())


def next_statement(text: str, position: int) -> int:
    """Where the next statement most likely starts."""
    # From the start of the line, since only from there can strings and comments be told from code.
    candidates = _STATEMENT_START.finditer(text, text.rfind("\n", 0, position) + 1)
    return next((start for found in candidates if (start := found.start("keyword")) >= position), len(text))


def describe(error: UnexpectedInput, fault: Span, keyword: str | None, *, inside: bool) -> Diagnostic:
    """`keyword` began the latest statement, and `inside` says that it is unfinished."""
    word = fault.source.text[fault.start : fault.end]
    found = repr(word[:40]) if word else "the end of the text"
    hint = _HINTS_BY_CHARACTER.get(word)
    if inside and keyword:
        return Diagnostic(f"expected {_expected(error)}, found {found}", hint or _form(keyword), fault)
    if meant := nearest(word, _FORMS):
        hint = f"did you mean '{meant}'?"
    elif keyword and fault.source.text[: fault.start].rpartition("\n")[2].strip():
        hint = hint or _form(keyword)
    hint = hint or "a program is a list of 'node' and 'edge' descriptions, then a 'target'"
    return Diagnostic(f"expected 'node', 'edge', 'target' or 'program', found {found}", hint, fault)


def _form(keyword: str) -> str:
    return f"write it as in: {_FORMS[keyword]}"


def _expected(error: UnexpectedInput) -> str:
    assert isinstance(error, UnexpectedToken | UnexpectedCharacters)
    accepted = error.interactive_parser.accepts()  # type: ignore[no-untyped-call]
    names = [words for terminal, words in _TERMINALS.items() if terminal in accepted]
    names = names or sorted(f"'{name.strip('_').lower()}'" for name in accepted if name.isupper())
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))

"""Text to statements, through Lark. A faulty statement is reported and passed over."""

import json
import math
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from typing import Any, NamedTuple, get_args

from lark import Lark, Token, Transformer, UnexpectedInput
from lark.utils import TextSlice

from gdl.errors import Diagnostic, Source, Span
from gdl.language.limits import MAX_ERRORS, MAX_NUMBER_LENGTH
from gdl.language.schema import ColumnKind, ItemKind
from gdl.language.syntax import (
    Builtin,
    ColumnRead,
    Constraint,
    Edge,
    Interval,
    Key,
    Node,
    Number,
    OneOf,
    Setting,
    Statement,
    Target,
    Value,
    Weight,
)
from gdl_grammar import GRAMMAR_PATH

FAULT = "fault"
"""The keyword of a statement that could not be read. Its content is the text passed over."""

_WORD_VALUES: dict[str, Value] = {"true": True, "false": False, "inf": math.inf}
_BUILTINS = tuple(builtin.value for builtin in Builtin)


class Reading(NamedTuple):
    source: Source
    statements: list[Statement]
    diagnostics: list[Diagnostic]


# Lark binds its transformer once, and one parser serves every thread.
_reading: ContextVar[Reading] = ContextVar("reading")


def read_statements(source: Source) -> Reading:
    reading = Reading(source, [], [])
    outer = _reading.set(reading)
    try:
        position = 0
        while position < len(source.text) and len(reading.diagnostics) < MAX_ERRORS:
            try:
                _parser().parse(TextSlice(source.text, position, len(source.text)))
                break
            except UnexpectedInput as error:
                position = _pass_over(error, reading)
    finally:
        _reading.reset(outer)
    return reading


def _pass_over(error: UnexpectedInput, reading: Reading) -> int:
    """Report a syntax error, and return where to resume."""
    from gdl.language import syntax_errors

    source = reading.source
    fault = syntax_errors.fault_span(error, source)
    keyword = next((entry for entry in error.state.value_stack if isinstance(entry, Token)), None)
    start = fault.start
    if keyword is not None:
        start = _span(keyword).start
        with suppress(UnexpectedInput):  # the statement may be whole, and the fault come after it
            _parser().parse(TextSlice(source.text, start, fault.start))
            start = fault.start
    reading.diagnostics.append(syntax_errors.describe(error, fault, keyword, inside=start < fault.start))
    resume = syntax_errors.next_statement(source.text, max(fault.start, start + 1))
    reading.statements.append(Statement(FAULT, source.text[start:resume], Span(source, start, resume)))
    return resume


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR_PATH.read_text(encoding="utf-8"), parser="lalr", transformer=_Builder())


def _span(first: Any, last: Any = None) -> Span:
    return Span(_reading.get().source, first.start_pos, (last or first).end_pos)


def _report(message: str, hint: str, token: Token) -> None:
    diagnostics = _reading.get().diagnostics
    if len(diagnostics) < MAX_ERRORS:
        diagnostics.append(Diagnostic(message, hint, _span(token)))


def _state(keyword: Token, content: Any) -> None:
    _reading.get().statements.append(Statement(keyword.value, content, _span(keyword)))


def _number(token: Token) -> Number:
    text: str = token.value
    if len(text) <= MAX_NUMBER_LENGTH:
        if text.lstrip("+-").isdigit():
            return int(text)
        if math.isfinite(number := float(text)) or text.endswith("inf"):
            return number
    _report("this number is too large or too long", "leave a bound out to have no limit", token)
    return 0


def _whole(token: Token, what: str, least: int) -> int:
    number = _number(token)
    if isinstance(number, int) and number >= least:
        return number
    _report(f"{what} must be a whole number", f"write {least} or more, without a decimal point", token)
    return least


def _text(token: Token) -> str:
    try:
        text: str = json.loads(token.value, strict=False) if token.type == "STRING" else token.value
    except ValueError:
        _report("unknown escape in this string", r"escapes are JSON's: \\, \", \n, \t, \u00e9", token)
        return str(token)
    return text


def _choice(token: Token, what: str, choices: tuple[str, ...]) -> Any:
    if token.value in choices:
        return token.value
    _report(f"unknown {what} '{token}'", f"write one of: {', '.join(choices)}", token)
    return choices[0]


def _key(token: Token) -> Key:
    if token.type == "BUILTIN":
        return Builtin(_choice(token, "built-in", _BUILTINS))
    return _whole(token, "a column's position", 0) if token.type == "NUMBER" else _text(token)


def _value(token: Token) -> Value:
    if token.type == "NAME":
        return _WORD_VALUES.get(token.value, token.value)
    return _number(token) if token.type == "NUMBER" else _text(token)


def _interval(tokens: list[Any]) -> Interval:
    low, high = (None if token is None else _number(token) for token in tokens[1:3])
    return Interval(None if low == -math.inf else low, None if high == math.inf else high)


class _Builder(Transformer[Token, None]):
    """One method for each rule of the grammar, called as the parser reduces it."""

    def node(self, parts: list[Any]) -> None:
        keyword, name, count, vector = parts
        constraints, positional = vector or ((), False)
        copies = 1 if count is None else _whole(count, "a count", 1)
        _state(keyword, Node(name.value, constraints, copies, positional, span=_span(name)))

    def edge(self, parts: list[Any]) -> None:
        keyword, source, target, vector = parts
        constraints, positional = vector or ((), False)
        _state(keyword, Edge(source.value, target.value, constraints, positional, span=_span(source, target)))

    def target(self, parts: list[Token]) -> None:
        keyword, kind, *names = parts
        span = _span(names[0], names[-1]) if names else _span(kind)
        _state(keyword, Target(tuple(name.value for name in names), span=span))

    def positional_vector(self, intervals: list[Any]) -> tuple[tuple[Constraint, ...], bool]:
        return tuple(
            Constraint(position, _interval(tokens), span=_span(tokens[0], tokens[-1]))
            for position, tokens in enumerate(intervals)
        ), True

    def named_vector(self, constraints: list[Constraint]) -> tuple[tuple[Constraint, ...], bool]:
        return tuple(constraints), False

    def named(self, parts: list[Any]) -> Constraint:
        key, tokens = parts[0], [parts[1]] if isinstance(parts[1], Token) else parts[1]
        condition = _interval(tokens) if tokens[0].type == "OPEN" else OneOf(tuple(map(_value, tokens)))
        return Constraint(_key(key), condition, span=_span(key, tokens[-1]))

    def interval(self, tokens: list[Token | None]) -> list[Token | None]:
        return tokens

    def values(self, tokens: list[Token]) -> list[Token]:
        return tokens

    def value(self, tokens: list[Token]) -> Token:
        return tokens[0]

    def program(self, parts: list[Any]) -> None:
        keyword, name, weights = parts
        _state(keyword, (_text(name), weights or ()))

    def weights(self, weights: list[Weight]) -> tuple[Weight, ...]:
        return tuple(weights)

    def weight(self, parts: list[Token]) -> Weight:
        label, amount = parts
        _number(amount)  # reports one that is too long
        return Weight(_value(label), float(amount), span=_span(label, amount))

    def model(self, parts: list[Token]) -> None:
        keyword, kind, version = parts
        _state(
            keyword, (_choice(kind, "kind of model", ("scorecard", "rules")), _whole(version, "a version", 1))
        )

    def task(self, parts: list[Token]) -> None:
        _state(parts[0], _choice(parts[1], "task", get_args(ItemKind)))

    def classes(self, parts: list[Any]) -> None:
        _state(parts[0], tuple(map(_value, parts[1])))

    def base(self, parts: list[Any]) -> None:
        _state(*parts)

    threshold = base

    def reads(self, parts: list[Any]) -> None:
        keyword, owner, *columns = parts
        table = _choice(owner, "table", ("node", "edge"))
        _state(keyword, tuple(ColumnRead(table, key, kind, span=span) for key, kind, span in columns))

    def column(self, parts: list[Token]) -> tuple[Key, ColumnKind, Span]:
        key, kind = parts
        return _key(key), _choice(kind, "type of column", get_args(ColumnKind)), _span(key, kind)

    def setting(self, parts: list[Any]) -> None:
        keyword, name, values = parts
        _state(keyword, Setting(_text(name), tuple(map(_value, values or ())), span=_span(name)))

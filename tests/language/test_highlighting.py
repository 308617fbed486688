"""The TextMate grammar, run as editors run it: the earliest match wins, and the first rule on a tie."""

import json
import re
from pathlib import Path

from gdl.language.syntax import Builtin
from gdl_grammar import GRAMMAR_PATH

TEXTMATE = json.loads((Path(__file__).parents[2] / "grammar/editors/gdl.tmLanguage.json").read_text())


def rules(patterns):
    for rule in patterns:
        rule = TEXTMATE["repository"][rule["include"][1:]] if "include" in rule else rule
        yield from [rule] if "match" in rule or "begin" in rule else rules(rule["patterns"])


def scopes(line):
    found, position, inside = [], 0, None
    while True:
        active = (
            [{"match": inside["end"]}, *rules(inside["patterns"])] if inside else rules(TEXTMATE["patterns"])
        )
        tried = [
            (re.compile(rule.get("match") or rule["begin"]).search(line, position), rule) for rule in active
        ]
        if not (matching := [pair for pair in tried if pair[0]]):
            return found
        match, rule = min(matching, key=lambda pair: pair[0].start())
        position = match.end()
        if "begin" in rule or len(rule) == 1:
            inside = rule if "begin" in rule else None
        else:
            captures = rule.get("captures", {"0": rule})
            found += [(match[int(group)], scope["name"].split(".")[0]) for group, scope in captures.items()]


def test_a_description():
    assert scopes('node target * 2 <node: {edge, "a>//"}, m: [-1e3, inf], f: true> // why') == [
        *[("node", "storage"), ("target", "variable"), ("*", "keyword"), ("2", "constant")],
        *[("node", "entity"), ("edge", "string"), ('"a>//"', "string")],
        *[("m", "entity"), ("-1e3", "constant"), ("inf", "constant"), ("f", "entity"), ("true", "constant")],
        ("// why", "comment"),
    ]


def test_every_keyword_and_built_in_is_known():
    keywords = re.findall(r"/(\w+)\\b/", GRAMMAR_PATH.read_text())
    assert len(keywords) > 10
    assert {scopes(keyword)[0][1] for keyword in keywords} == {"keyword", "storage"}
    assert {scopes(f"<{builtin.value}: 1>")[0][1] for builtin in Builtin} == {"support"}

"""Finding the comments that the parser skips."""

import re
from collections.abc import Iterator

STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|(//[^\r\n]*)')


def find_comments(text: str) -> Iterator[re.Match[str]]:
    return (found for found in STRING_OR_COMMENT.finditer(text) if found[1])


def code_end(text: str) -> int:
    """Where the last character ends that is neither a comment nor space."""
    return len(
        STRING_OR_COMMENT.sub(lambda found: " " * len(found[1]) if found[1] else found[0], text).rstrip()
    )


def comments_above(text: str, position: int) -> tuple[str, ...]:
    """The comment lines directly above the statement at `position`, without their slashes."""
    lines = []
    end = position
    while end and text[end - 1] in " \t":
        end -= 1
    while end and text[end - 1] == "\n":
        start = text.rfind("\n", 0, end - 1) + 1
        line = text[start:end].strip()
        if not line.startswith("//"):
            break
        lines.append(line[2:].removeprefix(" "))
        end = start
    return tuple(reversed(lines))

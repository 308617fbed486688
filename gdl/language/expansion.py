"""Writing out repeated variables."""

from dataclasses import replace

from gdl.language.syntax import Edge, Node, Program


def expand(program: Program) -> Program:
    """The same program without counts. The copies of `y` are `y#1`, `y#2`, ..., which no user can write."""
    counts = {node.name: node.count for node in program.nodes if node.count > 1}
    if not counts:
        return program

    def copy_of(name: str, number: int) -> str:
        return f"{name}#{number}" if name in counts else name

    descriptions: list[Node | Edge] = []
    for entry in program.descriptions:
        for number in range(1, max(counts.get(name, 1) for name in entry.variables) + 1):
            if isinstance(entry, Node):
                descriptions.append(replace(entry, name=copy_of(entry.name, number), count=1))
            else:
                source, target = copy_of(entry.source, number), copy_of(entry.target, number)
                descriptions.append(replace(entry, source=source, target=target))
    return replace(program, descriptions=tuple(descriptions))

"""Coverage-guided fuzzing of the parser, with `pip install atheris`:

python tests/fuzz/fuzz_parser.py -max_total_time=60 FOLDER_OF_GDL_FILES
"""

import sys


def answer(text):
    """Any text gets a tree that prints and formats faithfully, or diagnostics that can be shown."""
    from gdl.language.formatter import format_text
    from gdl.language.parser import analyse, parse_file
    from gdl.language.printer import print_model
    from gdl.language.syntax import ModelTree

    document, diagnostics = analyse(text, "fuzz")
    for diagnostic in diagnostics:
        assert 0 <= diagnostic.span.start <= diagnostic.span.end <= len(text)
        assert str(diagnostic).startswith("fuzz:")
    if not diagnostics:
        printed = print_model(document) if isinstance(document, ModelTree) else "\n".join(map(str, document))
        assert document and parse_file(printed) == document
        formatted = format_text(text)
        assert parse_file(formatted) == document
        assert format_text(formatted) == formatted


if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["gdl"]):
        import gdl.language.formatter
        import gdl.language.model_checks
        import gdl.language.syntax_errors  # noqa: F401

    atheris.Setup(sys.argv, lambda content: answer(content.decode(errors="replace")))
    atheris.Fuzz()

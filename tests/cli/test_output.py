import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdl.cli.output import print_blocks, print_rows


def printed(rows, output_format, columns=None):
    out = io.StringIO(newline="")
    print_rows(rows, output_format, columns, file=out)
    return out.getvalue()


def read_csv(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+1", "@SUM(A1)", " =1", "\t1", "\r1", "-1\n=1"])
def test_a_formula_stays_text_in_csv(text):
    assert read_csv(printed([{text: "a"}, {text: text}], "csv")) == [[f"'{text}"], ["a"], [f"'{text}"]]


@pytest.mark.parametrize(
    "cell", [-1, -0.5, "-1", "+1.5e3", "-", "007", 'a"b', "a,b", "two\nlines", "a\rb", "<script>"]
)
def test_everything_else_is_unchanged_in_csv(cell):
    assert read_csv(printed([{"id": cell}], "csv")) == [["id"], [str(cell)]]


@given(st.lists(st.text(), min_size=1, max_size=4))
def test_any_text_is_one_harmless_cell(texts):
    rows = [{"id": text, "n": 1} for text in texts]
    assert json.loads(printed(rows, "json")) == rows
    cells = read_csv(printed(rows, "csv"))[1:]
    assert [row[1:] for row in cells] == [["1"]] * len(texts)
    assert not any(row[0].lstrip().startswith(("=", "@")) or "\x1b" in row[0] for row in cells)
    lines = printed(rows, "table").split("\n")
    assert len(lines) == len(texts) + 3
    assert all(line.isprintable() for line in lines)


def test_a_table_lines_up_and_takes_no_markup():
    rows = [{"id": "[red]a\x1b", "score": 0.5}, {"id": "漢字", "score": -12.25, "n": np.int64(3)}]
    assert printed(rows, "table").splitlines() == [
        "id              score  n",
        "------------  -------  -",
        "[red]a\\u001b    0.500",
        "漢字          -12.250  3",
    ]


def test_missing_and_numpy_values():
    rows = [{"a": np.float64("nan"), "b": np.bool_(True), "c": {"x": np.int32(1)}, "d": None}]
    assert json.loads(printed(rows, "json")) == [{"a": None, "b": True, "c": {"x": 1}, "d": None}]
    assert read_csv(printed(rows, "csv"))[1] == ["", "true", '{"x": 1}', ""]


def test_an_empty_result_keeps_its_header():
    assert [printed([], name, ["id"]) for name in ("csv", "json", "table")] == ["id\n", "[]\n", "id\n--\n"]


@pytest.mark.parametrize("output_format", ["csv", "json", "table"])
def test_rows_stream_and_blocks_print_alike(output_format):
    out = io.StringIO()

    def rows():
        yield from ({"id": number} for number in range(10_000, 19_000))
        assert "10000" in out.getvalue()

    print_rows(rows(), output_format, file=out)
    whole = io.StringIO()
    print_blocks(["id"], [[np.arange(10_000, 19_000)]], output_format, file=whole)
    assert out.getvalue() == whole.getvalue()

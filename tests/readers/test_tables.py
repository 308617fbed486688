import bz2
import gzip
import lzma
import subprocess
import sys
from datetime import UTC, date, datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

import gdl
from gdl.readers import files
from gdl.readers.tables import bulk, delimited

CLEAN = "source,target,amount,city,label\n007,Zoë,1234.5,NA,fraud\nZoë,F,-2.25,Köln,ok\nF,007,,Oslo,ok\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "thousands": SEMICOLONS.replace("1234", "1.234"),
    "sep line": "sep=;\n" + SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "titles": "Payments, March\nExported by: me\n\n" + CLEAN,
    "padded titles": "Payments,,,,\nBank:,Acme,,,\n,,,,\n" + CLEAN,
    "comments": "# made by hand\n#" + CLEAN + "# the end\n",
    "blank rows": HEADER + "\n,,,,\n  \n".join(ROWS) + "\n\n",
    "spaces": CLEAN.replace(",", " , "),
    "quotes and spaces": "".join(f'"{line}"\n'.replace(",", '" , "') for line in CLEAN.splitlines()),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "joined files": HEADER + ROWS[0] + HEADER + ROWS[1] + ROWS[2],
    "capitals": CLEAN.replace("source,target", "SOURCE,Target").replace("label", "Label"),
    "src and dst": CLEAN.replace("source,target", "src,dst"),
    "from and to": CLEAN.replace("source,target", "From Account,To Account"),
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "money": CLEAN.replace("1234.5", '"$1,234.50"').replace("-2.25", "($2.25)"),
    "not available": CLEAN.replace(",,", ",N/A,"),
    "decomposed accent": CLEAN.replace("Zoë", "Zoe\N{COMBINING DIAERESIS}", 1),
}


@pytest.fixture
def is_clean(values, edges):
    def check(data):
        assert edges(data) == [("007", "Zoë"), ("Zoë", "F"), ("F", "007")]
        assert values(data) == {"amount": [1234.5, -2.25, None], "city": ["NA", "Köln", "Oslo"]}
        assert (data.task, data.labels.tolist()) == ("edge", ["fraud", "ok", "ok"])

    return check


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_alike_however_it_was_saved(write, is_clean, way):
    is_clean(gdl.load(write("edges.csv", SAVED[way])))


@pytest.mark.parametrize(("suffix", "packer"), [("GZ", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed(write, is_clean, suffix, packer):
    is_clean(gdl.load(write(f"edges.csv.{suffix}", packer.compress(CLEAN.encode()))))


def test_frames_and_parquet(write, tmp_path, is_clean):
    frame = pd.read_csv(write("e.csv", CLEAN), dtype={"source": str}, keep_default_na=False, na_values=[""])
    frame.astype({"city": "category"}).set_axis([5, 3, 9]).to_parquet(tmp_path / "e.parquet")
    for source in (frame, pa.table(frame), tmp_path / "e.parquet", frame.set_index(["source", "target"])):
        is_clean(gdl.load(source))


def test_typed_frames_keep_gaps_dates_and_large_integers(values):
    frame = pd.DataFrame({"source": [1.0, 2.0], "target": [2, 3], "n": pd.array([2**60 + 1, None], "Int64")})
    frame["when"] = pd.to_datetime(["1970-01-02", "1970-01-03"])
    data = gdl.load(frame)
    assert data.ids.tolist() == [1, 2, 3]
    assert values(data) == {"n": [2**60 + 1, None], "when": [86400, 172800]}


def test_vectors_in_frames_become_columns(values):
    frame = pd.DataFrame({"source": [1, 2], "target": [2, 3], "pos": [np.array([0.5, 1]), None]})
    for source in (frame, pa.table(frame)):
        assert values(gdl.load(source)) == {"pos_0": [0.5, None], "pos_1": [1, None]}


def test_workbook(tmp_path, values, edges):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("March")
    for row in (["Title"], [], ["From", "To", "day", "new"], [1, "007", date(1970, 1, 3), True]):
        sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    assert edges(gdl.load(path)) == [("1", "007")]
    assert values(gdl.load(path)) == {"day": [172800], "new": [True]}
    book.copy_worksheet(sheet).append([None, 5])
    book.save(path)
    with pytest.raises(gdl.DataError, match="--sheet: March, March Copy"):
        gdl.load(path)
    with pytest.raises(gdl.DataError, match=r"book\.xlsx:5: the 'From' cell is empty"):
        gdl.load(path, sheet="march copy")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2\n2,3\n", [(1, 2), (2, 3)]),
        ("# Nodes: 3\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n", [(1, 2), (2, 3)]),
        ("% sym\n 1  2\n 2  3 \n", [(1, 2), (2, 3)]),
        (",source,target,w\n0,a,b,1\n1,b,c,2\n", [("a", "b"), ("b", "c")]),
        ("ann,bob,\ncy,di,6\ndi,cy,7\n", [("ann", "bob"), ("cy", "di"), ("di", "cy")]),
        ("t,u\nu,v\nv,t\n", [("t", "u"), ("u", "v"), ("v", "t")]),
        ("Rows,2\nsource,target\n1,2\n", [(1, 2)]),
        ("ann,bob\nbob,cy\n", [("ann", "bob"), ("bob", "cy")]),
        ("ann,bob,5\ncy,di,6\n", [("ann", "bob"), ("cy", "di")]),
        ("from,to\n#a,#b\n#b,#c\n", [("#a", "#b"), ("#b", "#c")]),
        ("source,target\n1,2.0\n2,1.0\n", [(1, 2), (2, 1)]),
    ],
)
def test_no_row_of_data_is_taken_for_a_header_or_a_comment(write, edges, text, expected):
    assert edges(gdl.load(write("list.txt", text))) == expected


def test_unknown_columns_can_be_named(write, edges):
    path = write("list.csv", "ann,bob\ncy,di\n")
    with pytest.raises(gdl.DataError, match="--columns source,target"):
        gdl.load(path)
    assert edges(gdl.load(path, columns="target,source")) == [("bob", "ann"), ("di", "cy")]
    assert edges(gdl.load(path, source_column="bob", target_column="ann")) == [("di", "cy")]


def moment(*parts):
    return int(datetime(*parts, tzinfo=UTC).timestamp())


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["007", "12"], {}, ["007", "12"]),
        (["F", "T"], {}, ["F", "T"]),
        (["TRUE", "false", "n/a"], {}, [True, False, None]),
        (["9007199254740993", ""], {}, [9007199254740993, None]),
        (["99999999999999999999", "1"], {}, ["99999999999999999999", "1"]),
        (["1e3", "-inf", "NaN"], {}, [1000, -float("inf"), None]),
        (["1,234", "12,345,678"], {}, [1234, 12345678]),
        (["1,234", "0,5"], {}, [1.234, 0.5]),
        (["1,234", "7"], {"decimal": "comma"}, [1.234, 7]),
        (["1 234,5", "7-"], {}, [1234.5, -7]),
        (["2024-02-01T01:00:00+01:00", "2024-02-02"], {}, [moment(2024, 2, 1), moment(2024, 2, 2)]),
        (["01/02/2024", "13/02/2024 3:05 PM"], {}, [moment(2024, 2, 1), moment(2024, 2, 13, 15, 5)]),
        (["01/02/2024", "02/13/2024"], {}, [moment(2024, 1, 2), moment(2024, 2, 13)]),
        (["01/02/2024"], {"dates": "day-first"}, [moment(2024, 2, 1)]),
        (
            ["01.02.2024", "Mar 4, 2024", "2024/5/6"],
            {},
            [moment(2024, m, d) for m, d in [(2, 1), (3, 4), (5, 6)]],
        ),
    ],
)
def test_cells_are_typed_by_their_whole_column(write, values, cells, options, expected):
    text = "source,target,x\n" + "".join(f'a,b,"{cell}"\n' for cell in cells)
    assert values(gdl.load(write("e.csv", text), **options)) == {"x": expected}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("source,target\n", "no rows below its header"),
        ("source,target\na,b\n\nc,\n", r"e\.csv:4: the 'target' cell is empty"),
        ('source,target\n"a\nb",c\nd,e,f\n', r"e\.csv:4: the row has 3 cells"),
        ('source,target\na,b\n"c,d\ne,f\n', r"e\.csv:3: a quote"),
        ("source target\n1 a b\n2 b c\n", ":2: the row has 3 cells"),
        ("source,target,x,x\na,b,1,2\n", "two columns named 'x'"),
        ('source,target,x\na,b,5\na,b,"1,234"\n', r"e\.csv:3: '1,234' in the column 'x'.*--decimal"),
        ("source;target;x\na;b;1.234\na;b;17\n", r"e\.csv:2: '1\.234'.*--decimal"),
        ("source,target,x\na,b,01/02/2024\n", r"e\.csv:2: '01/02/2024'.*--dates"),
        ("source,target,x\na,b,13/02/2024\na,b,02/13/2024\n", "write them alike"),
        (
            "source,target,x\n" + "".join(f"a,b,{n}\n" for n in [*range(9), "12 kg"]),
            ":11: '12 kg'.*no number",
        ),
        ("source,target\na\0,b\n", "is not text"),
    ],
)
def test_bad_or_ambiguous_tables_are_refused_with_the_place(write, text, message):
    with pytest.raises(gdl.DataError, match=message):
        gdl.load(write("e.csv", text))


def test_a_doubtful_column_does_no_harm_once_ignored(write):
    assert len(gdl.load(write("e.csv", "source,target,x\na,b,01/02/2024\n"), ignore="x")) == 2


def test_a_total_row_is_no_item(write, is_clean):
    with pytest.warns(gdl.GDLWarning, match=":5: passed over the last row"):
        is_clean(gdl.load(write("e.csv", CLEAN + "Total,,1232.25,,\n")))


def test_hostile_text_stays_text(write, values):
    data = gdl.load(write("e.csv", 'source,target,"<b>\na""b",label\n=1+1,x,<script>,"a\nb"\n'))
    assert data.graphs.node_ids.tolist() == ["=1+1", "x"]
    assert (values(data), data.classes) == ({'<b>\na"b': ["<script>"]}, ("a\nb",))


def test_limits(write, monkeypatch):
    with pytest.raises(gdl.DataError, match="unpacks to over 200 times"):
        gdl.load(write("bomb.csv.gz", gzip.compress(b"a,b\n" * 10_000_000, 6)))
    with pytest.raises(gdl.DataError, match=r"cannot read .*cut\.csv\.gz"):
        gdl.load(write("cut.csv.gz", gzip.compress(CLEAN.encode())[:-9]))
    monkeypatch.setattr(files, "MAX_LINE_CHARACTERS", 1000)
    with pytest.raises(gdl.DataError, match=":3: a line may hold 1,000 characters"):
        gdl.load(write("long.csv", "source,target\na,b\n" + "a," * 200_000))


def test_a_small_table_loads_without_heavy_imports(write):
    code = "import gdl, sys; gdl.load(sys.argv[1]); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code, write("e.csv", CLEAN)], text=True).split()
    assert not {"numba", "pandas", "pyarrow", "rdkit", "scipy", "networkx"} & set(imported)


@pytest.mark.parametrize("way", SAVED)
def test_the_bulk_reader_gives_the_same_or_stands_back(write, is_clean, monkeypatch, way):
    monkeypatch.setattr(delimited, "_BLOCKS_WORTH_ARROW", 1)
    is_clean(gdl.load(write("edges.csv", SAVED[way])))


def test_a_large_table_is_read_in_bulk_with_its_line_numbers(write, monkeypatch):
    text = "Title\n\nsource,target\n" + '"ann, b",some other account\n' * 40_000 + "ann,\n"
    results, read = [], bulk.read_in_bulk
    monkeypatch.setattr(bulk, "read_in_bulk", lambda *given: results.append(read(*given)) or results[-1])
    with pytest.raises(gdl.DataError, match=":40004: the 'target' cell is empty"):
        gdl.load(write("e.csv", text))
    assert results[0].fields["source"].texts == ["ann, b", "ann"]

from dataclasses import replace

import ladybug
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import gdl
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.language.printer import print_value
from gdl.language.syntax import ColumnRead
from gdl.matching.interpreter import interpret
from gdl.render.cypher import Database, to_cypher
from gdl.testing import datasets, programs


def stored(data):
    """An embedded database that holds the data as the docs lay it out."""
    graphs = data.graphs
    database = ladybug.Database(":memory:", buffer_pool_size=2**27, max_num_threads=1, max_db_size=2**30)
    connection = ladybug.Connection(database)
    for table, columns, size in (
        ("Node", graphs.node_columns, graphs.node_count),
        ("Edge", graphs.edge_columns, graphs.edge_count),
    ):
        named = {
            str(place) if column.name is None else column.name: column for place, column in enumerate(columns)
        }
        named["id"] = Column.of("id", np.arange(size))
        if table == "Node":
            named["graph"] = Column.of("graph", graphs.node_graph)
        if data.task == table.lower() and data.label_column is not None:
            named["label"] = data.label_column
        named = {f"`{name.replace('`', '``')}`": column for name, column in named.items()}
        fields = ", ".join(f"{name} {type_of(column)}" for name, column in named.items())
        if table == "Node":
            connection.execute(f"CREATE NODE TABLE Node({fields}, PRIMARY KEY (id))")
        else:
            connection.execute(f"CREATE REL TABLE Edge(FROM Node TO Node, {fields})")
        for row in range(size):
            cells = {
                name: value for name, column in named.items() if (value := column.value(row)) is not None
            }
            properties = "{" + ", ".join(f"{name}: $p{place}" for place, name in enumerate(cells)) + "}"
            query = f"CREATE (:Node {properties})"
            if table == "Edge":
                ends = f"(a:Node {{id: {graphs.sources[row]}}}), (b:Node {{id: {graphs.targets[row]}}})"
                query = f"MATCH {ends} CREATE (a)-[:Edge {properties}]->(b)"
            connection.execute(query, {f"p{place}": value for place, value in enumerate(cells.values())})
    return connection


def type_of(column):
    return (
        "STRING"
        if column.kind == "text"
        else {"b": "BOOLEAN", "f": "DOUBLE", "i": "INT64"}[column.values.dtype.kind]
    )


def returned(connection, query):
    return sorted(row[0] for row in connection.execute(query).get_all())


@settings(max_examples=25, phases=["generate"])  # a database for each step makes shrinking take minutes
@given(datasets(large_sizes=()), st.data())
def test_the_engine_returns_the_same_items(data, draws):
    assume(data.partition is None and data.fixed_known_labels is None)  # a database has no split
    assume(np.bincount(data.graphs.node_graph, minlength=data.graphs.graph_count).all())  # and no empty graph
    connection = stored(data)
    database = Database(
        directed=data.graphs.directed, many_graphs=data.graphs.graph_count > 1, schema=data.schema
    )
    for program in draws.draw(st.lists(programs(data, max_variables=4), min_size=8, max_size=8)):
        try:
            query = to_cypher(program, database)
        except gdl.GDLError as error:
            assert "a number this large" in str(error)
        else:
            assert returned(connection, query) == np.flatnonzero(interpret(program, data)).tolist(), query


@pytest.mark.parametrize(
    "text", ["<script>", 'a"b', "=1+1", "two\nlines", "x' OR '1'='1", "a` //", "back\\", "é😀"]
)
def test_names_and_values_stay_text(text):
    column = Column.of(text, ["plain", text, text + "\x1b"])
    data = Dataset(Graphs.from_edges(3, [], [], directed=True, node_columns=(column,)), "node")
    program = gdl.parse(f"node x <{print_value(text)}: {print_value(text)}> target node x")
    assert returned(stored(data), to_cypher(program)) == [1]


def test_a_join_that_the_engine_gets_wrong_unless_it_is_staged():
    sources = [int(digit, 16) for digit in "7c474347c43311a911a96d082525d008"]
    targets = [int(digit, 16) for digit in "744c343c7773aaa991a928058656dd25"]
    heavy = Column.of("w", np.isin(range(32), [1, 13, 18, 20, 22, 23, 24, 25, 27, 29, 31]) * 12.0)
    data = Dataset(Graphs.from_edges(14, sources, targets, directed=True, edge_columns=(heavy,)), "node")
    program = gdl.parse("node x node y node z edge (x, y) <w: 12> edge (x, z) edge (y, y) target node x")
    assert returned(stored(data), to_cypher(program)) == [0, 1, 12]


def test_a_model_knows_its_columns_types():
    database = Database(reads=[ColumnRead("node", "zip", "text"), ColumnRead("node", "type", "code")])
    assert "n0.`zip` = '10115'" in to_cypher(gdl.parse("node x <zip: 10115> target node x"), database)
    with pytest.raises(gdl.GDLError, match="without its code"):
        to_cypher(gdl.parse("node x <type: N> target node x"), database)
    assert "(n0:`Account`)" in to_cypher(
        gdl.parse("node x target node x"), replace(database, node_label="Account")
    )


@pytest.mark.parametrize("vector", ["[0, 1]", "a: [inf, ]", f"a: {2**63}", r'"\\u0060": 1', r'a: "\ud800"'])
def test_what_cannot_be_said_is_refused(vector):
    with pytest.raises(gdl.GDLError, match="Cypher cannot express"):
        to_cypher(gdl.parse(f"node x <{vector}> target node x"))

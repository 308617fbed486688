"""Paths, stars, triangles and 4-cycles on a large power-law graph, beside the Cypher engine Ladybug.

Both run on the same cores. Each shape has staged or hinted queries, and the engine's best time counts.
"""

import argparse
import tempfile
import time
from pathlib import Path

import ladybug
import numpy as np
import pyarrow
import pyarrow.parquet

from benchmarks.generated import power_law
from benchmarks.harness import print_table, timed
from benchmarks.matching_common import SHARE, shape_program, time_matching
from gdl.runtime.threads import job_count


def fits(variable, *columns):
    return "(" + " OR ".join(f"{variable}.f{column} <= {SHARE}" for column in columns) + ")"


def enough(*columns):
    """Hall's condition for some of the star's leaves."""
    return f"sum(CASE WHEN {fits('y', *columns)} THEN 1 ELSE 0 END)"


HALL = [(1,), (2,), (3,), (1, 2), (1, 3), (2, 3), (1, 2, 3)]
TRIANGLE = f"""MATCH (x:N)-[a:E]->(y:N)-[b:E]->(z:N), (x)-[c:E]->(z)
    WHERE {fits("x", 0)} AND {fits("y", 1)} AND {fits("z", 2)}"""
QUERIES = {
    "3-node path": [
        f"""MATCH (y:N)-[:E]->(z:N) WHERE {fits("y", 1)} AND {fits("z", 2)}
        WITH y, min(z.id) AS low, max(z.id) AS high
        MATCH (y)-[:E]->(x:N) WHERE {fits("x", 0)} AND (low <> x.id OR high <> x.id) RETURN DISTINCT x.id"""
    ],
    "3-leaf star": [
        f"""MATCH (x:N)-[:E]->(y:N) WHERE {fits("x", 0)} AND {fits("y", 1, 2, 3)}
        WITH x.id AS id, {", ".join(f"{enough(*leaves)} AS n{i}" for i, leaves in enumerate(HALL))}
        WHERE {" AND ".join(f"n{i} >= {len(leaves)}" for i, leaves in enumerate(HALL))} RETURN id"""
    ],
    "triangle": [
        f"{TRIANGLE} HINT (((x JOIN a) JOIN y) MULTI_JOIN b MULTI_JOIN c) JOIN z RETURN DISTINCT x.id",
        f"{TRIANGLE} RETURN DISTINCT x.id",
    ],
    "4-cycle": [
        f"""MATCH (x:N)<-[:E]-(m:N)-[:E]->(z:N)
        WHERE {fits("x", 0)} AND {fits("z", 2)} AND {fits("m", 1, 3)} AND x.id <> z.id
        WITH x.id AS id, z.id AS far, count(*) AS ways, min(m.f1) AS first, min(m.f3) AS second
        WHERE ways > 1 AND first <= {SHARE} AND second <= {SHARE} RETURN DISTINCT id"""
    ],
}


def connect(graphs, folder, options):
    """A database in memory that holds each edge both ways, so that queries need no undirected patterns."""
    columns = {column.name: column.values for column in graphs.node_columns}
    ends = np.r_[graphs.sources, graphs.targets], np.r_[graphs.targets, graphs.sources]
    tables = {"N": {"id": graphs.node_ids.astype(np.int32), **columns}, "E": {"from": ends[0], "to": ends[1]}}
    database = ladybug.Database(":memory:", buffer_pool_size=options.gigabytes * 2**30)
    connection = ladybug.Connection(database, num_threads=options.jobs)
    connection.execute(
        f"CREATE NODE TABLE N(id INT32 PRIMARY KEY, {', '.join(f'{c} FLOAT' for c in columns)})"
    )
    connection.execute("CREATE REL TABLE E(FROM N TO N)")
    for name, table in tables.items():
        path = Path(folder) / f"{name}.parquet"
        pyarrow.parquet.write_table(pyarrow.table(table), path)
        connection.execute(f"COPY {name} FROM '{path.as_posix()}'")
    return connection


def best_query(connection, queries, limit, clock):
    """The ids and seconds of the fastest query; None and the time spent if all run out of time or memory."""
    best = None, None
    for query in queries:
        connection.set_query_timeout(int(1000 * limit))
        start = clock()
        try:
            result, seconds = timed(lambda query=query: connection.execute(query), clock=clock)
        except RuntimeError as error:
            if not any(cause in str(error) for cause in ("Interrupted", "buffer pool")):
                raise
            best = best if best[0] is not None else (None, clock() - start)
            continue
        if best[0] is None or seconds < best[1]:
            best = np.sort(result.get_as_arrow().column(0).to_numpy()), seconds
            limit = min(limit, 2 * seconds)
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--jobs", type=int, default=job_count(None))
    parser.add_argument("--limit", type=float, default=60, help="seconds for one query")
    parser.add_argument("--gigabytes", type=int, default=8, help="the engine's memory")
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy with other work")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    data, rows = power_law(options.nodes, options.edges), []
    with tempfile.TemporaryDirectory() as folder:
        connection = connect(data.graphs, folder, options)
    for shape, queries in QUERIES.items():
        matches, seconds = time_matching(
            [shape_program(shape)], data, jobs=options.jobs, repeats=2, clock=clock
        )
        found, peer_seconds = best_query(connection, queries, options.limit, clock)
        assert found is None or np.array_equal(found, np.flatnonzero(matches)), "the answers differ"
        over = "over " if found is None else ""
        rows.append(
            {
                "Pattern": shape,
                "Matches": f"{matches.sum():,}",
                "gdlc, s": f"{seconds:.3f}",
                "Ladybug, s": f"{over}{peer_seconds:.2f}",
                "Times as fast": f"{over}{peer_seconds / seconds:.1f}",
            }
        )
    print_table(rows)


if __name__ == "__main__":
    main()

"""Coverage-guided fuzzing of the readers, with `pip install atheris`:

python tests/fuzz/fuzz_readers.py -max_total_time=60 EMPTY_FOLDER

The first byte of an input picks a sample and the second the options. The rest replaces one of its files.
"""

import sys
import tempfile
import warnings
from pathlib import Path

ROWS = b'source;target;w;day;label\n1;"b";1.234,5;13/02/2024 3:05;x\nb;1;(2);01/02/2024;y\nTotal;;3;;\n'
FOLDER = {
    "nodes.csv": b"id,graph,x,split\na,1,2024-01-01T10:00Z,train\nb,1,NA,test\n",
    "edges.csv": b"Title\nsrc,dst,graph,w\na,b,1,1e3\nb,a,1,true\n",
    "graphs.csv": b"id,label\n1,0.0\n",
}
TU = {
    "T_A.txt": b"1, 2\n2, 1\n",
    "T_graph_indicator.txt": b"1\n1\n",
    "T_node_labels.txt": b"0\n1\n",
    "README.txt": b"Node labels:\n\n 0 C\n 1 N\n",
}
WEBKB = {
    "out1_node_feature_label.txt": b"node_id\tfeature_amount\tlabel\n0\t1,0\t1\n1\t2\t0\n",
    "out1_graph_edges.txt": b"node_id\tnode_id\n0\t1\n",
}
ATOM = b"    0.0000    0.0000    0.0000 C   0  0\n"
SINGLE = {
    "e.csv": ROWS,
    "e.txt": b"# note\n1 2 0.5\n2 3 1\n",
    "m.csv": b"id,smiles,label,date\n1,C[NH3+].[Cl-],a,2024-01-01\n2,c1ccccc1,b,2024-01-02\n",
    "m.smi": b"C[C@H](N)O |&1:1| a b\nCC(=O)[O-].[Na+] c\n",
    "m.sdf": b"t\n\n\n  1  0  0  0  0  0  0  0  0  0999 V2000\n" + ATOM + b"M  END\n> <label>\n1\n\n$$$$\n",
    "g.gml": b'graph [ node [ id 1 label "a" w 2 w 3 ] node [ id 2 ] edge [ source 1 target 2 w 1.5 ] ]',
    "g.graphml": b'<graphml><key id="k" for="node" attr.name="w"/><graph><node id="1"><data key="k">2</data>'
    b'</node><edge source="1" target="1"/></graph></graphml>',
}
SAMPLES = [({name: content}, name, name) for name, content in SINGLE.items()]
SAMPLES += [(files, name, ".") for files in (FOLDER, TU, WEBKB) for name in files]
OPTIONS = [{}, {"undirected": True}, {"label": "w>1"}, {"task": "graph"}, {"columns": "source,target,w"}]
SEEDS = [bytes([number, 0]) + files[name] for number, (files, name, _) in enumerate(SAMPLES)]


def answer(content):
    """Any input gets a data set whose parts fit together, or a DataError."""
    import gdl

    sample, options = content.ljust(2, b"\0")[:2]
    files, replaced, source = SAMPLES[sample % len(SAMPLES)]
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", gdl.GDLWarning)
        for name, text in (files | {replaced: content[2:]}).items():
            Path(folder, name).write_bytes(text)
        try:
            data = gdl.load(Path(folder, source), **OPTIONS[options % len(OPTIONS)])
        except gdl.DataError:
            return None
        graphs = data.with_molecules(standardised=True).graphs
        if data.molecules is not None:
            assert len(data.molecules.scaffolds()) == len(data.molecules.duplicate_groups()) == len(data)
    assert len(data.labels) == len(data)
    assert (graphs.node_graph[graphs.sources] == graphs.node_graph[graphs.targets]).all()
    for columns, size in ((graphs.node_columns, graphs.node_count), (graphs.edge_columns, graphs.edge_count)):
        for column in columns:
            assert len([column.value(row) for row in range(column.size)]) == size
    return data


if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["gdl.readers"]):
        for number, seed in enumerate(SEEDS):
            Path(sys.argv[-1], f"seed-{number}").write_bytes(seed)
            answer(seed)

    atheris.Setup(sys.argv, answer)
    atheris.Fuzz()

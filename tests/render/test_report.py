from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import gdl
from gdl.graphs.columns import Column
from gdl.graphs.dataset import Dataset
from gdl.graphs.structure import Graphs
from gdl.language.parser import parse_file
from gdl.language.printer import print_label
from gdl.render.explanation import explanation_svg
from gdl.render.findings import Findings
from gdl.render.report import report
from gdl.testing import datasets, models

EXAMPLES = Path(__file__).parents[2] / "examples"
HOSTILE = [
    "<script>alert(1)</script>",
    'a"b',
    "=1+1",
    "two\nlines",
    "</script><!--",
    "<img src=x onerror=alert(1)>",
]


@pytest.fixture(scope="module")
def molecules():
    """A model that knows nothing of acids, and so makes mistakes."""
    tree = gdl.load_model(EXAMPLES / "scorecard.gdl").tree
    model = gdl.Model(replace(tree, programs=tree.programs[:2]))
    return model, model.prepare(gdl.load(EXAMPLES / "molecules.csv").split("random", seed=0))


@pytest.fixture(scope="module")
def molecule_page(molecules, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_text(report(*molecules).html, encoding="utf-8")
    return path


def test_the_page_shows_the_held_out_scores_and_each_program(browser, molecules, molecule_page):
    model, data = molecules
    browser.open(molecule_page)
    truth, predicted = data.labels[data.test], model.predict(data)[data.test]
    assert browser.texts(".tile b")[0] == f"{np.mean(truth == predicted):.1%}"
    cells = [
        np.sum((truth == row) & (predicted == column)) for row in model.classes for column in model.classes
    ]
    assert browser.texts(".confusion a") == list(map(str, cells))
    assert browser.texts(".sentence")[1] == "There is a nitrogen that is bonded to at least 2 oxygen atoms."
    matched = gdl.match(model.programs[0], data)[data.train]
    precision = np.mean(data.labels[data.train][matched] == "active")
    assert browser.texts("#program-0 .facts b")[:2] == [str(matched.sum()), f"{precision:.1%}"]
    assert len(browser.texts("#program-0 svg")) == 4
    assert browser.faults() == []


def test_searching_and_opening_a_prediction(browser, molecules, molecule_page):
    model, data = molecules
    browser.open(molecule_page)
    browser.search("m001")
    assert browser.texts(".item td:first-child") == ["M001"]
    browser.click(".item")
    assert browser.texts(".reasons a") == [
        reason.program.name for reason in model.explain(data, "M001").reasons
    ]
    assert browser.texts(".reasons .number") == ["+4.00", "-2.00"]
    assert len(browser.texts(".reasons svg .part.chosen")) == 1
    browser.search("")
    browser.click("#mistakes")
    assert browser.texts("#count") == [f"{np.sum(model.predict(data) != data.labels)} of 300"]
    browser.click("[data-program='1']")
    assert browser.texts("#count") == [f"{gdl.match(model.programs[1], data).sum()} of 300"]
    browser.click("[data-label='1'][data-prediction='1']")
    assert browser.texts("#count") == [f"{browser.texts('.confusion a')[3]} of 300"]
    assert set(browser.texts(".item td:nth-child(3)")) == {"test"}
    assert browser.faults() == []


def test_users_text_stays_text(browser, tmp_path):
    ids = np.array(HOSTILE, object)
    column = Column.of(HOSTILE[0], HOSTILE)
    graphs = Graphs.from_edges(6, range(6), [1, 2, 3, 4, 5, 0], directed=True, node_columns=(column,))
    data = Dataset(replace(graphs, node_ids=ids), "node", name=HOSTILE[5]).with_labels(HOSTILE)
    quoted = list(map(print_label, HOSTILE))
    text = f"model scorecard version 1 classes {', '.join(quoted)}"
    for own, before in zip(quoted, quoted[-1:] + quoted, strict=False):
        text += f" program {own}: {own} 2 node x <{quoted[0]}: {own}> node y <$label: {before}>"
        text += " edge (y, x) target node x"
    gdl.Model(parse_file(text)).save(tmp_path / "model.gdl")
    model = gdl.load_model(tmp_path / "model.gdl")
    assert model.predict(data).tolist() == HOSTILE
    expected = [text.replace("\n", "\\n") for text in HOSTILE]

    (tmp_path / "report.html").write_text(report(model, data).html, encoding="utf-8")
    browser.open(tmp_path / "report.html")
    browser.run("document.querySelectorAll('.item').forEach(row => row.click())")
    assert browser.texts(".item td:first-child") == browser.texts(".name") == expected
    assert browser.texts(".item td:nth-child(5)") == browser.texts(".reasons a") == expected
    assert (len(browser.texts("script")), browser.texts("img"), browser.faults()) == (2, [], [])

    shown = [model, model.programs[0], *(model.explain(data, item) for item in HOSTILE)]
    (tmp_path / "cells.html").write_text("".join(each._repr_html_() for each in shown), encoding="utf-8")
    browser.open(tmp_path / "cells.html")
    assert len(browser.texts("svg")) == 13
    assert (browser.texts("script, img"), browser.faults()) == ([], [])


@settings(max_examples=25)
@given(datasets(), st.data())
def test_any_model_on_any_data_is_drawn(data, draws):
    assume(len(data) and len(data.classes) != 1)
    model = gdl.Model(draws.draw(models(data, max_programs=2)))
    assert report(model, data, max_items=2).html.count("<article") == len(model.programs)
    assert ElementTree.fromstring(explanation_svg(model.explain(data, data.ids[0]))).tag.endswith("svg")


def test_the_size_curve_ends_at_the_whole_model(molecules):
    model, data = molecules
    sizes, series = Findings.of(model, data, None).by_size()
    assert sizes == [0, 1, 2]
    assert series["AUC"][0] == 0.5
    assert series["accuracy"][-1] == np.mean((model.predict(data) == data.labels)[data.test])


def test_a_cut_list_says_so_and_unlabelled_data_has_no_scores(molecules):
    html = report(molecules[0], EXAMPLES / "candidates.smi", max_items=5).html
    assert "5 of the 12 molecules are listed" in html
    assert "Confusion matrix" not in html

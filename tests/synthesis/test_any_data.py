import pytest
from hypothesis import assume, given, settings

import gdl
from gdl.language.parser import parse_file
from gdl.testing import datasets


@pytest.mark.parametrize("method", ["scorecard", "top-down", "bottom-up"])
@settings(max_examples=25)
@given(data=datasets(large_sizes=()))
def test_any_labelled_data_gives_a_model_that_is_its_own_text(method, data):
    assume(len(set(data.label_codes[data.train])) > 1)
    model = gdl.synthesize(data, method, known_labels=True)
    assert parse_file(str(model), "model") == model.tree
    assert set(model.predict(data).tolist()) <= set(model.classes)

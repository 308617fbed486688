import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz.fuzz_readers import SEEDS, SINGLE, answer

CELLS = ["", "\n", '"', ",", ";", "\ufeff", "NA", "inf", "1e999", "9" * 25, "-1", "1,2", "# x", "id", "label"]
CELLS += ["graph", "smiles", "time", "31/02/2024", "\N{SUPERSCRIPT TWO}", "Total", "*", "[H+].[H+]", "$$$$\n"]


@pytest.mark.parametrize("seed", SEEDS, ids=range(len(SEEDS)))
def test_the_samples_load(seed):
    assert len(answer(seed))


@pytest.mark.parametrize(
    "content",
    [b"\4\0" + SINGLE["m.sdf"].replace(b"C   0", b"C  " + b"9" * 25), b"\0\0" + "\u200b,\u200b\n".encode()],
    ids=["a mol block that RDKit cannot examine", "only invisible cells"],
)
def test_what_fuzzing_found_is_refused(content):
    assert answer(content) is None


@settings(max_examples=200)
@given(st.sampled_from(SEEDS), st.integers(0, 4), st.lists(st.tuples(st.integers(), st.sampled_from(CELLS))))
def test_any_cells_get_data_or_a_data_error(seed, options, changes):
    pieces = re.split(rb"([,;\t \n])", seed[2:])
    for place, cell in changes:
        pieces[place % len(pieces)] = cell.encode()
    answer(bytes([seed[0], options]) + b"".join(pieces))

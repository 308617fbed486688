from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz.fuzz_parser import answer

KEYWORDS = "node edge target graph program model scorecard rules version task classes base threshold reads"
OTHERS = 'input learned x y 0 1 -1.5 inf $label $x "a" " \\ // < > [ ] ( ) { } , : * é'
WORDS = [*KEYWORDS.split(), *OTHERS.split(), "\n"]
MODEL = (Path(__file__).parents[2] / "examples/scorecard.gdl").read_text()


@pytest.mark.parametrize("text", ["node ? // (x) node x node "])
def test_what_the_fuzzer_found(text):
    answer(text)


@settings(max_examples=200)
@given(st.text() | st.lists(st.sampled_from(WORDS)).map(" ".join))
def test_any_text_gets_a_tree_or_a_diagnostic(text):
    answer(text)


@given(st.integers(0, len(MODEL)), st.integers(0, 30), st.sampled_from(["", *WORDS]))
def test_so_does_a_damaged_model(start, length, word):
    answer(MODEL[:start] + word + MODEL[start + length :])

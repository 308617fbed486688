import pytest

from gdl import GDLError
from gdl.runtime.files import replacing, require_writable


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "model.gdl"
    path.write_text("old")
    with pytest.raises(GDLError, match="No space"), replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError(28, "No space left on device")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "message"), [("in.csv", "overwrite"), ("no/m.gdl", "no folder"), (".", "a folder")]
)
def test_a_bad_output_is_refused_before_the_work(tmp_path, name, message):
    with pytest.raises(GDLError, match=message):
        require_writable(tmp_path / name, str(tmp_path / "in.csv"))

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# The first example of a test may compile kernels, so no example has a deadline.
settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

if "GDL_DATA" in os.environ:  # tests change folder
    os.environ["GDL_DATA"] = str(Path(os.environ["GDL_DATA"]).resolve())


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["GDL_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def data_folder():
    folder = os.environ.get("GDL_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("GDL_DATA does not name the folder of public benchmark data")
    return Path(folder)

import os

# Tests run in parallel, a core each.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import pandas as pd
import pytest
from hypothesis import settings
from loopback import server  # noqa: F401 (a fixture)
from support import SHARED

from embryomap.measure import memory

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Every test in tests/workflow runs Snakemake, or reads what a run has made."""
    for item in items:
        if item.path.parent.name == "workflow":
            item.add_marker("snakemake")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data, which is not part of the project."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the real data in ../shared")
    return SHARED / "data"


@pytest.fixture
def decoded(monkeypatch):
    """The name of each file that a job's memory decodes."""
    names, decode_file = [], memory.decode_file

    def noting(path, *settings):
        names.append(os.path.basename(path))
        return decode_file(path, *settings)

    monkeypatch.setattr(memory, "decode_file", noting)
    return names


@pytest.fixture(scope="session")
def wu2016(shared):
    return pd.read_csv(shared / "wu2016/values.tsv.gz", sep="\t", keep_default_na=False)

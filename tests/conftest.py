import os

# Tests run in parallel, a core each.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import pandas as pd
import pytest
from hypothesis import settings
from loopback import server  # noqa: F401 (a fixture)
from support import SHARED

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


@pytest.fixture(scope="session")
def wu2016(shared):
    return pd.read_csv(shared / "wu2016/values.tsv.gz", sep="\t", keep_default_na=False)

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT

PRODUCT = "from .compiled import compiled\n@compiled\ndef product(a, b):\n    return a * b\n"
USE = "from embryomap.product import product; print(product(2, 3))"


@pytest.mark.parametrize("has_user_cache", [True, False])
def test_concurrent_jobs_compile_from_a_read_only_install(tmp_path, has_user_cache):
    library = shutil.copytree(
        ROOT / "workflow/embryomap",
        tmp_path / "embryomap",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    (library / "product.py").write_text(PRODUCT)
    # A file in the cache folder's place stops even root, whom permissions would not.
    (library / "__pycache__").touch()
    if not has_user_cache:
        (tmp_path / "cache").touch()
    environment = os.environ | {
        "PYTHONPATH": str(tmp_path),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }
    jobs = [
        subprocess.Popen([sys.executable, "-c", USE], env=environment, stdout=subprocess.PIPE)
        for _ in range(2)
    ]
    assert [job.communicate()[0] for job in jobs] == [b"6\n"] * 2
    assert any(tmp_path.rglob("*.nbi")) == has_user_cache

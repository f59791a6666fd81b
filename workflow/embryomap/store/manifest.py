"""manifest.tsv: the files that belong to the current config."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from embryomap.plan.triggers import file_checksum
from embryomap.store.tables import write_table


def write_manifest(names: Iterable[str], path: Path) -> None:
    files = {name: path.parent / name for name in sorted(names)}
    rows = [(name, file.stat().st_size, file_checksum(file)) for name, file in files.items()]
    write_table(pd.DataFrame(rows, columns=["path", "bytes", "sha256"]), path)

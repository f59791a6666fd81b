"""A results folder, with its manifest of current files and its record of provenance."""

import json
import os
import platform
import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any, Self

import pandas as pd

from embryomap import __version__
from embryomap.checksums import file_checksum
from embryomap.embryos import embryo_table
from embryomap.errors import InputError
from embryomap.io.results.images import (
    GENE_NAMES,
    IMAGES,
    dataset_listing,
    read_images,
    with_listing,
)
from embryomap.io.results.matrix import PATTERN_FILES, TRACES, read_patterns
from embryomap.io.results.result import Result, ResultTable
from embryomap.io.results.tables import read_table, write_table
from embryomap.io.sheets.labels import tidy
from embryomap.patterns import Patterns

MANIFEST = "manifest.tsv"
MANIFEST_COLUMNS = ["path", "bytes", "sha256"]
MATRIX = PATTERN_FILES["matrix"]
# The libraries whose versions could change a result.
LIBRARIES = (
    "snakemake", "numpy", "scipy", "pandas", "numba", "scikit-image", "scikit-fem", "scikit-learn",
    "imagecodecs", "triangle", "goatools", "networkx", "pillow", "tifffile", "matplotlib",
    "czifile", "liffile", "nd2", "oiffile", "zarr", "openpyxl", "onnxruntime", "contourpy",
    "pypdfium2",
)  # fmt: skip


@dataclass(frozen=True)
class Run:
    """The files that belong to one run. Other files in its folder may be left from earlier runs.

    `files` maps each name under `folder` to its checksum, which is empty while the run goes on.
    """

    folder: Path
    files: Mapping[str, str] = field(repr=False)

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        if not (files := read_manifest(Path(folder, MANIFEST))):
            raise InputError(
                f'"{folder}" has no {MANIFEST}, so it is no finished run. For one of real stage '
                "4-6 patterns, run `embryomap init DIR --example`, then `snakemake --cores all` "
                "in DIR, and use DIR/results."
            )
        return cls(Path(folder), files)

    def path(self, name: str) -> Path:
        """Return the path of one of the run's files, after checking that it has not changed.

        A later run that stopped part way leaves new files beside old ones, which must not be mixed.
        """
        if name not in self.files:
            raise InputError(f'The run in "{self.folder}" has no {name}.')
        if not (path := self.folder / name).is_file():
            raise InputError(f"{path} is in the manifest, but is missing.")
        if self.files[name] and self.files[name] != file_checksum(path):
            raise InputError(f"{path} has changed since its run finished. Run that workflow again.")
        return path

    def read(
        self, table: ResultTable, folder: str = "", **wildcards: object
    ) -> pd.DataFrame | None:
        """Read a table, or return None if the run does not have it."""
        name = posixpath.join(folder, table.name.format(**wildcards))
        return table.read(self.path(name)) if name in self.files else None

    def paths(self, kind: type[Result], folder: str, **wildcards: int) -> dict[str, Path]:
        """Return the paths of those of a Result's tables that the run has."""
        names = {key: f"{folder}/{t.name.format(**wildcards)}" for key, t in kind.tables().items()}
        return {key: self.path(name) for key, name in names.items() if name in self.files}

    def grid_folder(self, dataset: str | None = None, grid: str | None = None) -> str:
        """Return `dataset/grid`. A dataset need not be named where there is only one."""
        if dataset is None and len(self.datasets) == 1:
            (dataset,) = self.datasets
        if dataset is None or dataset not in self.datasets:
            raise InputError(f"Name one of the run's datasets: {', '.join(self.datasets)}.")
        if grid not in (None, *self.grids):
            raise InputError(f"The run has no grid {grid}, but {', '.join(self.grids)}.")
        return f"{dataset}/{grid or self.grids[0]}"

    def pattern_files(self, folder: str) -> dict[str, str]:
        names = {key: f"{folder}/{name}" for key, name in PATTERN_FILES.items()}
        return {key: str(self.path(name)) for key, name in names.items() if name in self.files}

    def patterns(self, dataset: str | None = None, grid: str | None = None) -> Patterns:
        """Return a dataset's expression patterns, with its embryos and stains."""
        folder = self.grid_folder(dataset, grid)
        stage, view = self.datasets[posixpath.dirname(folder)]
        files = self.pattern_files(folder)
        if f"{folder}/{TRACES}" in self.files:
            files["traces"] = str(self.path(f"{folder}/{TRACES}"))
        listing = dataset_listing(self.images, posixpath.dirname(folder))
        return replace(with_listing(read_patterns(files, self.control, stage), listing), view=view)

    @cached_property
    def images(self) -> pd.DataFrame:
        return read_images(self.path(IMAGES.name))

    @cached_property
    def embryos(self) -> pd.DataFrame:
        """A row for each embryo, used or not, indexed by `embryo_id`: the table of embryos.tsv."""
        return embryo_table(self.images)

    @cached_property
    def gene_names(self) -> pd.DataFrame:
        return GENE_NAMES.read(self.path(GENE_NAMES.name))

    @cached_property
    def provenance(self) -> dict[str, Any]:
        return dict(json.loads(self.path("provenance.json").read_bytes()))

    @property
    def is_synthetic(self) -> bool:
        config = self.provenance["config"]
        return all(config.get(source) is None for source in ("samples", "matrix", "bdgp"))

    @property
    def control(self) -> str | None:
        """The control condition, as the tables spell it."""
        named = self.provenance["config"]["control"]
        spellings = set(self.images["condition"]) if named else set()
        return next(
            (name for name in sorted(spellings) if name.casefold() == tidy(named).casefold()), None
        )

    @cached_property
    def grids(self) -> list[str]:
        """The names of the grids, such as `mesh311`, with the coarsest first."""
        names = {name.split("/")[1] for name in self.files if name.endswith(f"/{MATRIX}")}
        return sorted(names, key=lambda grid: (len(grid), grid))

    @cached_property
    def datasets(self) -> dict[str, tuple[str, str]]:
        """Each dataset's stage and view, from the youngest stage on."""
        labels = self.images.drop_duplicates("dataset").set_index("dataset")[["stage", "view"]]
        labels = labels[[f"{name}/{self.grids[0]}/{MATRIX}" in self.files for name in labels.index]]
        age = labels["stage"].str.extract(r"(\d+)")[0].astype(float)
        ordered = labels.assign(age=age).sort_values(["age", "stage", "view"])
        return {str(name): (row["stage"], row["view"]) for name, row in ordered.iterrows()}


def read_manifest(path: Path) -> dict[str, str]:
    """Return each listed file's checksum. A missing manifest, or a user's own, lists nothing."""
    if not path.is_file() or not path.read_bytes().startswith("\t".join(MANIFEST_COLUMNS).encode()):
        return {}
    return dict(read_table(path, MANIFEST_COLUMNS)[["path", "sha256"]].to_numpy())


def write_manifest(names: Iterable[str], path: Path) -> None:
    files = {name: path.parent / name for name in sorted(names)}
    rows = [(name, file.stat().st_size, file_checksum(file)) for name, file in files.items()]
    write_table(pd.DataFrame(rows, columns=MANIFEST_COLUMNS), path)


def write_checksums(files: Iterable[str], known: Mapping[str, str], path: str) -> None:
    """Write the checksums of a chunk's images. A download that failed has left no file."""
    checksums = {f: known.get(f) or file_checksum(f) for f in files if os.path.isfile(f)}
    Path(path).write_text(json.dumps(checksums))


def write_provenance(
    config: Mapping[str, Any], checksums: dict[str, str], image_checksums: Iterable[str], path: str
) -> None:
    """Write what a run was made from: versions, the config, and the checksums of its inputs."""
    for chunk in image_checksums:
        checksums = checksums | json.loads(Path(chunk).read_bytes())
    versions = {"embryomap": __version__, "python": platform.python_version()}
    versions |= {name: metadata.version(name) for name in LIBRARIES}
    content = {"versions": versions, "config": config, "sha256": dict(sorted(checksums.items()))}
    Path(path).write_text(json.dumps(content, indent=1) + "\n")

"""Find, in another run's results, the files that a dataset is placed against."""

import os
from dataclasses import dataclass
from typing import Any

from embryomap.checksums import file_checksum
from embryomap.errors import InputError
from embryomap.io.results.folder import Run
from embryomap.io.results.matrix import MESH
from embryomap.io.sheets.labels import bdgp_stage


@dataclass(frozen=True)
class Reference:
    """A finished run. Only the files in its manifest count, since others may be left over."""

    run: Run
    labels: dict[str, tuple[str, str]]
    """The stage and the view of each dataset."""

    @classmethod
    def of(cls, run: Run) -> "Reference":
        filled = set(run.images["dataset"][run.images["status"] == "ok"])
        return cls(run, {name: pair for name, pair in run.datasets.items() if name in filled})

    @property
    def grid(self) -> str:
        return self.run.grids[0]

    def counterpart(self, stage: str, view: str) -> str | None:
        """The dataset of this stage, or else of its BDGP range. A missing label matches any."""
        for wanted in (stage, bdgp_stage(stage), None):
            staged = {
                name: its_view
                for name, (its_stage, its_view) in self.labels.items()
                if (
                    its_stage.casefold() == wanted.casefold()
                    if wanted is not None
                    else not (stage and its_stage)
                )
            }
            exact = [name for name, its_view in staged.items() if its_view == view]
            loose = [name for name, its_view in staged.items() if not (view and its_view)]
            if len(found := exact or loose) == 1:
                return found[0]
        return None

    def mesh(self, dataset: str) -> str:
        return str(self.run.path(f"{dataset}/{self.grid}/{MESH}"))

    def patterns_for(self, stage: str, view: str) -> dict[str, Any]:
        """Where the counterpart's patterns are, with their checksums."""
        if (dataset := self.counterpart(stage, view)) is None:
            return {"dataset": None}
        paths = self.run.pattern_files(self.run.grid_folder(dataset))
        checksums = list(map(file_checksum, paths.values()))
        return paths | {"dataset": dataset, "control": self.run.control, "checksums": checksums}


def open_reference(folder: str, own_results: str) -> Reference:
    if os.path.realpath(folder) == os.path.realpath(own_results):
        raise InputError(
            "config: reference is this run's own results folder. Set `results` to another."
        )
    try:
        return Reference.of(Run.open(folder))
    except InputError as error:
        raise InputError(f"config: reference: {error}") from None

"""Open another run's results as a reference, and pair each dataset with one of its datasets."""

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
    labels: dict[str, tuple[str, str]]  # The stage and view of each dataset that has a stain.

    @classmethod
    def of(cls, run: Run) -> "Reference":
        filled = set(run.images["dataset"][run.images["status"] == "ok"])
        return cls(run, {name: labels for name, labels in run.datasets.items() if name in filled})

    @property
    def grid(self) -> str:
        """The run's coarsest grid, on which all comparisons are made."""
        return self.run.grids[0]

    def counterpart(self, stage: str, view: str) -> str | None:
        """Return the one dataset to compare a stage and view with, or None if there is not one.

        A dataset of the same stage is preferred to one of the BDGP range that holds the stage. A
        stage or view that is not stated, on either side, matches any.
        """
        stages = {name: its_stage.casefold() for name, (its_stage, _) in self.labels.items()}
        views = {name: its_view for name, (_, its_view) in self.labels.items()}
        same_stage = [name for name in stages if stages[name] == stage.casefold()]
        same_range = [name for name in stages if stages[name] == bdgp_stage(stage)]
        unstated_stage = [name for name in stages if not stage or not stages[name]]
        for candidates in (same_stage, same_range, unstated_stage):
            found = [name for name in candidates if views[name] == view]
            if not found:
                found = [name for name in candidates if not view or not views[name]]
            if len(found) == 1:
                return found[0]
        return None

    def mesh(self, dataset: str) -> str:
        """Return the path of a dataset's mesh.json."""
        return str(self.run.path(f"{dataset}/{self.grid}/{MESH}"))

    def patterns_for(self, stage: str, view: str) -> dict[str, Any]:
        """Return the counterpart's name as `dataset`, with its files and their checksums."""
        dataset = self.counterpart(stage, view)
        if dataset is None:
            return {"dataset": None}
        paths = self.run.pattern_files(self.run.grid_folder(dataset))
        checksums = [file_checksum(path) for path in paths.values()]
        return paths | {"dataset": dataset, "control": self.run.control, "checksums": checksums}


def open_reference(folder: str, own_results: str) -> Reference:
    """Open the folder that the config names as `reference`."""
    if os.path.realpath(folder) == os.path.realpath(own_results):
        raise InputError(
            "config: reference is this run's own results folder. Set `results` to another."
        )
    try:
        return Reference.of(Run.open(folder))
    except InputError as error:
        raise InputError(f"config: reference: {error}") from None

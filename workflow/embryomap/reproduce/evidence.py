"""What an experiment may read: the workflow's own results, loaded when first asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from embryomap.annotations import Annotations
from embryomap.arrays import Floats, Integers
from embryomap.enrichment.enriching import EnrichmentSettings
from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.matrix import read_cells, read_patterns
from embryomap.io.results.tables import read_table
from embryomap.mesh.cells import Cells
from embryomap.network.graph import Edges
from embryomap.network.kernel import bag_statistics, process
from embryomap.network.selected import SelectedNetwork, read_selected, read_sweep
from embryomap.patterns import Patterns


class NotPossibleError(Exception):
    """This data does not allow the experiment. The message says why."""


@dataclass(frozen=True)
class Evidence:
    """`files` holds a path, or a list of them, for each input of the experiment's rule."""

    files: Mapping[str, Any]
    settings: Mapping[str, Any]

    def table(self, name: str) -> pd.DataFrame:
        return read_table(self.files[name])

    def tables(self, name: str) -> pd.DataFrame:
        """Tables from `<grid>/*/k<k>/`, stacked, with the columns `grid` and `k`."""
        paths = map(Path, self.files[name])
        tables = [
            read_table(p).assign(grid=p.parents[2].name, k=int(p.parent.name[1:])) for p in paths
        ]
        if all(table.empty for table in tables):
            raise NotPossibleError("The dataset has too few images for these values of k.")
        stacked = pd.concat([table for table in tables if len(table)], ignore_index=True)
        return stacked[["grid", "k", *stacked.columns[:-2]]]

    @cached_property
    def cells_of(self) -> dict[str, Cells]:
        return {Path(path).parent.name: read_cells(path) for path in self.files["cells"]}

    @property
    def cells(self) -> Cells:
        return next(iter(self.cells_of.values()))

    @cached_property
    def patterns(self) -> Patterns:
        return read_patterns(
            {key: self.files[key] for key in ("matrix", "symbols")}, self.settings["control"]
        ).of_control()

    @cached_property
    def features(self) -> Floats:
        return process(self.patterns.values, self.patterns.gene_of_row, self.settings["features"])

    @cached_property
    def gene_features(self) -> pd.DataFrame:
        """The mean of each gene's bag."""
        means = bag_statistics(self.features, self.patterns.gene_of_row, ["mean"])[:, 0]
        return pd.DataFrame(means, self.patterns.genes, self.patterns.locations)

    @cached_property
    def network(self) -> SelectedNetwork:
        network = read_selected(self.files)
        if not len(network.edges):
            raise NotPossibleError(network.kernel.reason or "The network has no edges.")
        return network

    @cached_property
    def networks(self) -> dict[float, SelectedNetwork]:
        """By lambda, those that have edges."""
        swept: dict[float, Edges] = read_sweep(self.files["networks"]).networks
        kernel = self.network.kernel
        return {
            p: SelectedNetwork(kernel, p, edges) for p, edges in sorted(swept.items()) if len(edges)
        }

    @property
    def modules(self) -> Integers:
        return self.network.labels(self.table("modules"))

    @property
    def rules(self) -> EnrichmentSettings:
        return EnrichmentSettings(**self.settings["enrichment"])

    @cached_property
    def sources(self) -> list[Annotations]:
        return read_annotations(self.files["annotations"], self.settings["stage"])

    @property
    def anatomy(self) -> Annotations:
        for source in self.sources:
            if source.source == "anatomy":
                return source
        raise NotPossibleError("Anatomy terms need a stage within one of BDGP's ranges.")

"""What an experiment takes and gives. It reads the workflow's own results, when it needs them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from embryomap.annotations import Annotations
from embryomap.enrichment.enriching import GeneClusters, enrichment_table
from embryomap.enrichment.statistics import GINI_BONFERRONI
from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.matrix import read_cells, read_patterns
from embryomap.io.results.tables import read_table
from embryomap.mesh.cells import Cells
from embryomap.network.selected import SelectedNetwork, read_selected, read_sweep
from embryomap.patterns import Patterns
from embryomap.settings import EnrichmentSettings

NO_MAPS = "The dataset has too few stains for these values of k."


class NotPossibleError(Exception):
    """This data does not allow the experiment. The message says why."""


class Outcome(NamedTuple):
    """An experiment's table and figure, and the reason why it was skipped, if it was."""

    table: pd.DataFrame
    figure: Figure
    reason: str = ""


@dataclass(frozen=True)
class Evidence:
    """An experiment's inputs, as rules/helpers/experiments.smk lists them.

    `files` has a path, or a list of paths, for each input. `settings` has the config's sections
    `network` and `reproduce` together, and what else the experiment needs to know of the study.
    """

    files: Mapping[str, Any]
    settings: Mapping[str, Any]

    def table(self, name: str) -> pd.DataFrame:
        return read_table(self.files[name])

    def stacked(self, name: str) -> pd.DataFrame:
        """Stack the tables of several maps, with their `grid` and `k` as the first columns."""
        tables = []
        for path in map(Path, self.files[name]):  # Such as mesh311/paper/k10/domains.tsv.
            table = read_table(path)
            table.insert(0, "grid", path.parents[2].name)
            table.insert(1, "k", int(path.parent.name.removeprefix("k")))
            if len(table):
                tables.append(table)
        if not tables:
            raise NotPossibleError(NO_MAPS)
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def cells_of(self) -> dict[str, Cells]:
        """The locations of each grid."""
        return {Path(path).parent.name: read_cells(path) for path in self.files["cells"]}

    @property
    def cells(self) -> Cells:
        """The locations of the first grid."""
        return next(iter(self.cells_of.values()))

    @cached_property
    def patterns(self) -> Patterns:
        """The control's stains."""
        files = {key: self.files[key] for key in ("matrix", "symbols")}
        return read_patterns(files, self.settings["control"]).of_control()

    @cached_property
    def network(self) -> SelectedNetwork:
        """The selected network, fitted with the paper's single penalty."""
        network = read_selected(self.files)
        if network.kernel.reason:
            raise NotPossibleError(network.kernel.reason)
        if len(network.edges) == 0:
            raise NotPossibleError("The network has no edges.")
        return network

    @cached_property
    def networks(self) -> dict[float, SelectedNetwork]:
        """The network at each lambda that gives edges."""
        kernel, sweep = self.network.kernel, read_sweep(self.files["networks"])
        return {
            penalty: SelectedNetwork(kernel, penalty, edges)
            for penalty, edges in sorted(sweep.networks.items())
            if len(edges)
        }

    @cached_property
    def sources(self) -> list[Annotations]:
        """The annotations that hold for the dataset's stage."""
        return read_annotations(self.files["annotations"], self.settings["stage"])

    @property
    def anatomy(self) -> Annotations:
        for source in self.sources:
            if source.source == "anatomy":
                return source
        raise NotPossibleError("Anatomy terms need a stage within one of BDGP's ranges.")

    @property
    def enrichment_settings(self) -> EnrichmentSettings:
        return EnrichmentSettings(**self.settings["enrichment"])

    def gini_terms(self, groups: pd.DataFrame, sources: list[Annotations]) -> pd.DataFrame:
        """Return the terms that pass GINI's rule, given a table of `gene` and `cluster`."""
        clusters = GeneClusters.of(groups, self.network.kernel.background)
        table = enrichment_table(clusters, sources, self.enrichment_settings)
        return table[table["p_bonferroni"] < GINI_BONFERRONI].drop(columns=["fdr", "significant"])

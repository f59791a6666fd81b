"""A results folder, as a notebook wants it."""

import posixpath
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from embryomap.atlas.parts import parts
from embryomap.cocluster.choosing import usual_k
from embryomap.cocluster.tables import SUMMARY, DomainNames, Domains
from embryomap.enrichment.tables import DomainTerms, ModuleTerms
from embryomap.errors import InputError
from embryomap.io.results.folder import Run
from embryomap.io.results.images import GENE_NAMES, IMAGES
from embryomap.io.results.result import Origin, R
from embryomap.io.results.tables import read_table
from embryomap.io.sheets.labels import dataset_title
from embryomap.network.tables import Network
from embryomap.phenotypes.tables import Boundaries, Comparison

if TYPE_CHECKING:
    from anndata import AnnData

Name = str | None


class FinishedRun(Run):
    """`dataset` is needed where the run has several. `grid` is by default the coarsest."""

    def domains(self, k: int | None = None, dataset: Name = None, grid: Name = None) -> Domains:
        """By default at the suggested k."""
        k = self._fitted(k, dataset, grid)
        found = self._result(Domains, dataset, grid, k=k)
        found.sources |= self.paths(DomainNames, self.grid_folder(dataset, grid), k=k)
        return found

    def domain_terms(
        self, k: int | None = None, dataset: Name = None, grid: Name = None
    ) -> DomainTerms:
        return self._result(DomainTerms, dataset, grid, k=self._fitted(k, dataset, grid))

    def network(self, dataset: Name = None, grid: Name = None) -> Network:
        return self._result(Network, dataset, grid)

    def module_terms(self, dataset: Name = None, grid: Name = None) -> ModuleTerms:
        return self._result(ModuleTerms, dataset, grid)

    def boundaries(self, dataset: Name = None, grid: Name = None) -> Boundaries:
        return self._result(Boundaries, dataset, grid)

    def conditions(self, dataset: Name = None, grid: Name = None) -> Comparison:
        return self._result(Comparison, dataset, grid)

    def table(self, name: str, dataset: Name = None, grid: Name = None) -> pd.DataFrame:
        """Any table, by its name in the results folder or in a grid's folder."""
        name = name if name in self.files else f"{self.grid_folder(dataset, grid)}/{name}"
        known = [IMAGES, GENE_NAMES, *(table for part in parts("tables") for table in part.TABLES)]
        read = next((table.read for table in known if table.match(name) is not None), read_table)
        return read(self.path(name))

    def to_anndata(
        self, dataset: Name = None, grid: Name = None, *, by_image: bool = False
    ) -> "AnnData":
        """The patterns, with the domains of every k and the modules."""
        from embryomap.io.results.anndata import to_anndata  # An optional dependency.

        patterns, summary = self.patterns(dataset, grid), self.table(SUMMARY.name, dataset, grid)
        domains = {
            f"domain_k{k}": self.table(Domains.domains.name.format(k=k), dataset, grid)
            for k in summary["k"][summary["reason"] == ""]
        }
        if k := usual_k(summary):
            domains["domain"] = domains[f"domain_k{k}"]
        modules = self.table(Network.modules.name, dataset, grid)
        return to_anndata(
            patterns, patterns.cells, by_image=by_image, domains=domains, modules=modules
        )

    def _fitted(self, k: int | None, dataset: Name, grid: Name) -> int:
        summary = self.table(SUMMARY.name, dataset, grid)
        if fitted := usual_k(summary, k):
            return fitted
        raise InputError(summary["reason"][summary["k"] == (k or summary["k"].min())].iloc[0])

    def _result(self, kind: type[R], dataset: Name, grid: Name, **wildcards: int) -> R:
        folder = self.grid_folder(dataset, grid)
        if not (paths := self.paths(kind, folder, **wildcards)):
            raise InputError(f'The run in "{self.folder}" has no {kind.__name__.lower()}.')
        title = dataset_title(*self.datasets[posixpath.dirname(folder)], self.is_synthetic)
        patterns = self.patterns(dataset, grid)
        origin = Origin.of(patterns.of_control())
        return kind(paths | {"patterns": patterns}, replace(origin, title=title))


def open_run(folder: str | Path = "results") -> FinishedRun:
    """The results of a finished run, without any files that are left over from earlier ones."""
    return FinishedRun.open(folder)

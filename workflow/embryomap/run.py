"""Open the results of a finished run from Python."""

import posixpath
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from embryomap.cocluster.choosing import usual_k
from embryomap.cocluster.tables import SUMMARY, DomainNames, Domains
from embryomap.enrichment.tables import DomainTerms, ModuleTerms
from embryomap.errors import InputError
from embryomap.io.results.folder import Run
from embryomap.io.results.result import Origin, R
from embryomap.io.results.tables import read_table
from embryomap.io.sheets.labels import dataset_title
from embryomap.network.tables import Network
from embryomap.phenotypes.tables import Boundaries, Comparison
from embryomap.tables import TABLES

if TYPE_CHECKING:
    from anndata import AnnData

Name = str | None


class FinishedRun(Run):
    """The results of a run. Name the `dataset` where the run has several.

    The `grid` is by default the coarsest, and `k` the suggested number of domains.
    """

    def domains(self, k: int | None = None, dataset: Name = None, grid: Name = None) -> Domains:
        """Return the map of domains, with their names and markers."""
        k = self._fitted(k, dataset, grid)
        found = self._result(Domains, dataset, grid, k=k)
        found.sources |= self.paths(DomainNames, self.grid_folder(dataset, grid), k=k)
        return found

    def domain_terms(
        self, k: int | None = None, dataset: Name = None, grid: Name = None
    ) -> DomainTerms:
        """Return the terms that are enriched among the genes of each domain."""
        return self._result(DomainTerms, dataset, grid, k=self._fitted(k, dataset, grid))

    def network(self, dataset: Name = None, grid: Name = None) -> Network:
        """Return the gene network, with its modules and hubs."""
        return self._result(Network, dataset, grid)

    def module_terms(self, dataset: Name = None, grid: Name = None) -> ModuleTerms:
        """Return the terms that are enriched among the genes of each module."""
        return self._result(ModuleTerms, dataset, grid)

    def boundaries(self, dataset: Name = None, grid: Name = None) -> Boundaries:
        """Return each embryo's stripes, and their shifts against the control."""
        return self._result(Boundaries, dataset, grid)

    def conditions(self, dataset: Name = None, grid: Name = None) -> Comparison:
        """Return the comparison of each condition with the control."""
        return self._result(Comparison, dataset, grid)

    def table(self, name: str, dataset: Name = None, grid: Name = None) -> pd.DataFrame:
        """Return any table, by its name in the results folder or in a grid's folder."""
        name = name if name in self.files else f"{self.grid_folder(dataset, grid)}/{name}"
        read = next((table.read for table in TABLES if table.match(name) is not None), read_table)
        return read(self.path(name))

    def to_anndata(
        self, dataset: Name = None, grid: Name = None, *, view: Name = None, by_image: bool = False
    ) -> "AnnData":
        """Return the patterns as AnnData, with any domains and modules that the run has.

        Without a `dataset`, all stages are joined. Name the `view` if the run has several, since a
        location is another part of the embryo in each.
        """
        from embryomap.io.results.anndata import join_stages  # An optional dependency.

        if dataset is not None:
            return self._dataset_as_anndata(dataset, grid, by_image)
        views = sorted({its_view for _, its_view in self.datasets.values()})
        if view is None and len(views) == 1:
            view = views[0]
        if view not in views:
            listed = ", ".join(f'"{name}"' for name in views)
            raise InputError(f"Name one of the run's views, whose stages are joined: {listed}.")
        stages = {name: stage for name, (stage, its) in self.datasets.items() if its == view}
        parts = {name: self._dataset_as_anndata(name, grid, by_image) for name in stages}
        if len(self.datasets) == 1:
            return parts.popitem()[1]
        return join_stages(parts, stages)

    def _dataset_as_anndata(self, dataset: str, grid: Name, by_image: bool) -> "AnnData":
        from embryomap.io.results.anndata import to_anndata  # An optional dependency.

        folder = self.grid_folder(dataset, grid)
        domains = {}
        if (summary := self.read(SUMMARY, folder)) is not None:
            for k in summary["k"][summary["reason"] == ""]:
                domains[f"domain_k{k}"] = self.table(
                    Domains.domains.name.format(k=k), dataset, grid
                )
            if k := usual_k(summary):
                domains["domain"] = domains[f"domain_k{k}"]
        patterns = self.patterns(dataset, grid)
        modules = self.read(Network.modules, folder)
        return to_anndata(
            patterns, patterns.cells, by_image=by_image, domains=domains, modules=modules
        )

    def _fitted(self, k: int | None, dataset: Name, grid: Name) -> int:
        """Return `k`, or else the suggested k, if the run has fitted it."""
        summary = self.read(SUMMARY, self.grid_folder(dataset, grid))
        if summary is None:
            raise InputError("This dataset has no domains, since it has fewer genes than every k.")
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
    """Open the results of a finished run, without any files that are left from earlier ones.

    Parameters
    ----------
    folder
        The run's results folder, as written by this or any earlier version.

    Returns
    -------
    FinishedRun
        It has the tables `embryos` and `images`, and a method for each result, such as
        `patterns()`, `domains(k)`, `network()` and `conditions()`.

    Examples
    --------
    >>> run = open_run("results")
    >>> run.domains(k=10).plot().savefig("domains.pdf")
    """
    return FinishedRun.open(folder)

"""The study that a config describes: its samples, split into datasets and batches."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from embryomap.demo.design import demo_samples
from embryomap.errors import InputError
from embryomap.inputs.bdgp import read_image_list
from embryomap.inputs.download_cache import cached_path
from embryomap.inputs.gene_ids import read_gene_ids
from embryomap.inputs.labels import bdgp_stage, parse_stage
from embryomap.inputs.matrix import GivenMatrix, read_given_matrix
from embryomap.inputs.sheet import read_sheet
from embryomap.limits import MOST_NETWORK_GENES
from embryomap.plan.batches import assign_batches
from embryomap.plan.config import SOURCES, Config
from embryomap.plan.datasets import dataset_names
from embryomap.plan.selection import (
    control_condition,
    gene_name_table,
    select_rows,
    with_resolved_genes,
)
from embryomap.plan.triggers import Digested

ENOUGH_TO_JUDGE = 40
WHOLE_STUDY = "whole.study"
"""No dataset can have this name."""


@dataclass(frozen=True)
class Dataset:
    """The rows of one stage and view that are not excluded, by image and channel."""

    name: str
    stage: str
    view: str
    samples: pd.DataFrame
    batching: str | int

    @property
    def bdgp_stage(self) -> str | None:
        return bdgp_stage(self.stage)

    @cached_property
    def orientation_pool(self) -> str | None:
        """Whose calls decide if embryos lie at random: its own, or with too few, the study's.

        A large dataset stands alone so that a change in another one does not rerun it.
        """
        count = self.samples["image"][self.samples["flip"] == ""].nunique()
        return None if not count else self.name if count >= ENOUGH_TO_JUDGE else WHOLE_STUDY

    @cached_property
    def batches(self) -> dict[str, list[str]]:
        return assign_batches(set(self.samples["image"]), self.batching)

    def batch(self, name: str) -> pd.DataFrame:
        return self.samples[self.samples["image"].isin(self.batches[name])]


@dataclass(frozen=True)
class Study:
    """`samples` holds the selected rows, excluded ones too, in an order that is not the sheet's."""

    samples: pd.DataFrame
    gene_names: pd.DataFrame
    datasets: dict[str, Dataset]
    control: str | None
    matrix: GivenMatrix | None

    def pool(self, name: str) -> list[Dataset]:
        """The datasets of an `orientation_pool`."""
        if name == WHOLE_STUDY:
            return [dataset for dataset in self.datasets.values() if dataset.orientation_pool]
        return [self.datasets[name]]

    @property
    def has_conditions(self) -> bool:
        return self.samples["condition"][self.samples["exclude"] == ""].nunique() > 1


def source_of(config: Config) -> str:
    return next((name for name in SOURCES if config.get(name) is not None), "demo")


def plan_study(config: Config) -> Study:
    """Read and check everything that decides which jobs there are."""
    samples, matrix = _read_source(config)
    id_map = config["annotations"]["gene_ids"]
    ids = read_gene_ids(id_map)
    samples = select_rows(with_resolved_genes(samples, ids), config["select"], ids)
    samples = samples.sort_values(["image", "channel", "exclude", "given"]).astype(object)
    labels = list(zip(samples["stage"], samples["view"], strict=True))
    names = dataset_names(sorted(set(labels)))
    samples["dataset"] = [names[pair] for pair in labels]
    used = samples[samples["exclude"] == ""]
    if used.empty:
        raise InputError("Every selected row has text under `exclude`, so nothing is left to do.")
    gene_names = gene_name_table(used, ids)
    if id_map and not any(gene_names["status"] == "matched"):
        examples = ", ".join(gene_names["given"][:5])
        raise InputError(f"{id_map}: matches none of the study's genes, such as {examples}.")
    datasets = {
        name: Dataset(name, stage, view, rows, config["batches"])
        for (stage, view), name in names.items()
        if len(rows := used[used["dataset"] == name])
    }
    for name, dataset in datasets.items():
        if (count := dataset.samples["gene"].nunique()) > MOST_NETWORK_GENES:
            raise InputError(
                f"The dataset {name} has {count:,} genes, and the limit for a network is "
                f"{MOST_NETWORK_GENES:,}. Use `select`, or split the study."
            )
    return Study(samples, gene_names, datasets, control_condition(used, config["control"]), matrix)


def as_params(table: pd.DataFrame, columns: Sequence[str] | None = None) -> Digested:
    """Columns for a job, which reruns if any cell of them changes."""
    return Digested({name: table[name].tolist() for name in columns or table.columns})


def _read_source(config: Config) -> tuple[pd.DataFrame, GivenMatrix | None]:
    if config["samples"]:
        return read_sheet(config["samples"]), None
    if given := config["matrix"]:
        matrix = read_given_matrix(given["values"], given["locations"])
        stages = matrix.samples["stage"].replace("", parse_stage(given["stage"] or ""))
        return matrix.samples.assign(stage=stages), matrix
    if bdgp := config["bdgp"]:
        listing = cached_path(bdgp["image_list"], bdgp["folder"])
        return read_image_list(listing, bdgp["images"], bdgp["folder"]), None
    return demo_samples(f"{config['results']}/demo"), None

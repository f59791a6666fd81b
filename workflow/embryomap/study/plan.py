"""The study that a config describes: its samples, split into datasets and batches.

Folder names for datasets.

Share images among jobs, so that adding one disturbs no other batch.

What jobs are told of a study's corrections.
"""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from embryomap.checksums import Digested, short_digest
from embryomap.demo.design import demo_samples
from embryomap.errors import InputError
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.io.bdgp import read_image_list
from embryomap.io.download_cache import cached_path
from embryomap.io.sheets.corrections import (
    USUAL_FILE,
    Corrections,
    read_corrections,
    with_corrections,
)
from embryomap.io.sheets.labels import bdgp_stage, parse_stage
from embryomap.io.sheets.matrix import GivenMatrix, read_given_matrix
from embryomap.io.sheets.samples import SHEET_KEY, read_sheet
from embryomap.limits import MOST_NETWORK_GENES
from embryomap.study.config import SOURCES, Config
from embryomap.study.selection import (
    Suggester,
    Windows,
    control_condition,
    gene_name_table,
    marker_genes,
    select_rows,
    stripe_windows,
    with_resolved_genes,
    with_stated_defaults,
    with_suggested_stages,
)

LARGEST = (16, 64, 500, 4000)
"""The largest batch after 0, 1, 2 or more halvings. A small study is spread over a laptop's cores,
and a large one is spared jobs, which are slow to start on a cluster."""


def assign_batches(images: Iterable[str], setting: str | int) -> dict[str, list[str]]:
    """`setting` is "auto", "per_image" or a number of batches. Batches follow the name's hash."""
    hashes = {image: hashlib.sha256(image.encode()).hexdigest()[:16] for image in sorted(images)}
    if setting == "auto":
        return _split({image: f"{int(code, 16):064b}" for image, code in hashes.items()}, "")
    batches = defaultdict(list)
    for image, code in hashes.items():
        name = code if setting == "per_image" else f"{int(code, 16) % int(setting)}of{setting}"
        batches[name].append(image)
    return dict(sorted(batches.items()))


def _split(bits: dict[str, str], prefix: str) -> dict[str, list[str]]:
    """A batch that grows too large is halved by the next bit of the hash."""
    if len(bits) <= LARGEST[min(len(prefix), len(LARGEST) - 1)]:
        return {f"b{prefix}": list(bits)} if bits else {}
    halves = (prefix + "0", prefix + "1")
    first, second = (_split({i: b for i, b in bits.items() if b.startswith(h)}, h) for h in halves)
    return first | second


RESERVED = {"all", "work", "logs", "demo", "reproduce", "kept"}
LONGEST_NAME = 60

Labels = tuple[str, str]
"""A stage and a view."""


def dataset_names(datasets: Iterable[Labels]) -> dict[Labels, str]:
    """`<stage>_<view>`. A name that had to change, or would clash, ends in a hash of the labels."""
    plain = {labels: "_".join(filter(None, labels)) for labels in datasets}
    uses = Counter(name.casefold() for name in plain.values())
    names = {}
    for labels, name in plain.items():
        safe = re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:LONGEST_NAME]
        if safe != name or uses[name.casefold()] > 1 or name.casefold() in RESERVED:
            safe = f"{safe}-{short_digest(repr(labels).encode())[:6]}".lstrip("-")
        names[labels] = safe or "all"
    return names


ENOUGH_TO_JUDGE = 40


@dataclass(frozen=True)
class Dataset:
    """The rows of one stage and view that are not excluded, by image and channel."""

    name: str
    stage: str
    view: str
    samples: pd.DataFrame
    batching: str | int
    control: str | None

    @property
    def bdgp_stage(self) -> str | None:
        return bdgp_stage(self.stage)

    @cached_property
    def control_genes(self) -> int:
        of_control = self.samples["condition"] == self.control if self.control else slice(None)
        return int(self.samples["gene"][of_control].nunique())

    @cached_property
    def is_oriented(self) -> bool:
        """Whether the sheet leaves nothing of any embryo's orientation to the workflow."""
        stated = self.samples[["flip", "anterior", "dorsal"]] != ""
        return bool((stated["flip"] | (stated["anterior"] & stated["dorsal"])).all())

    @cached_property
    def is_small(self) -> bool:
        return len(self.samples.drop_duplicates(["image", "scene"])) < ENOUGH_TO_JUDGE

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
    markers: dict[str, str]
    windows: Windows
    corrections: Corrections

    def windows_in(self, name: str) -> Windows:
        """The named stripes of this dataset's genes."""
        genes = set(self.datasets[name].samples["gene"])
        return {gene: axes for gene, axes in self.windows.items() if gene in genes}

    def pool(self, name: str) -> list[Dataset]:
        """The datasets that tell how this one was mounted: itself or, with too few embryos, all.

        A large dataset stands alone so that a change in another one does not rerun it.
        """
        own = self.datasets[name]
        return list(self.datasets.values()) if own.is_small and not own.is_oriented else [own]

    @property
    def has_conditions(self) -> bool:
        """Even if every embryo of all but the control is excluded."""
        return bool(self.control and set(self.samples["condition"]) - {self.control, ""})


def source_of(config: Config) -> str:
    return next((name for name in SOURCES if config.get(name) is not None), "demo")


def plan_study(config: Config, suggest: Suggester | None = None) -> Study:
    """Read and check everything that decides which jobs there are.

    `suggest` is asked only about a sheet's rows whose stage is `auto`.
    """
    samples, matrix = _read_source(config)
    id_map = config["annotations"]["gene_ids"]
    ids = read_gene_ids(id_map)
    samples = with_resolved_genes(samples, ids)
    markers = marker_genes(samples, config["orientation"]["markers"], ids)
    windows = stripe_windows(samples, config["boundaries"]["stripes"], ids)
    samples = with_stated_defaults(samples, config)
    if suggest and config["samples"]:
        samples = with_suggested_stages(samples, suggest)
    corrections = read_corrections(config["corrections"], samples, _image_folder(config))
    if matrix is None:
        samples = with_corrections(samples, corrections.own)
    samples = select_rows(samples, config["select"], ids)
    samples = samples.sort_values([*SHEET_KEY, "exclude", "given"]).astype(object)
    labels = list(zip(samples["stage"], samples["view"], strict=True))
    names = dataset_names(sorted(set(labels)))
    samples["dataset"] = [names[pair] for pair in labels]
    used = samples[samples["exclude"] == ""]
    if used.empty:
        where = f" (see also {config['corrections']})" * bool(corrections.own)
        raise InputError(
            f"Every selected row has text under `exclude`{where}, so nothing is left to do."
        )
    gene_names = gene_name_table(used, ids)
    if id_map and not any(gene_names["status"] == "matched"):
        examples = ", ".join(gene_names["given"][:5])
        raise InputError(f"{id_map}: matches none of the study's genes, such as {examples}.")
    control = control_condition(used, config["control"])
    datasets = {
        name: Dataset(name, stage, view, rows, config["batches"], control)
        for (stage, view), name in names.items()
        if len(rows := used[used["dataset"] == name])
    }
    for name, dataset in datasets.items():
        if (count := dataset.samples["gene"].nunique()) > MOST_NETWORK_GENES:
            raise InputError(
                f"The dataset {name} has {count:,} genes, and the limit for a network is "
                f"{MOST_NETWORK_GENES:,}. Use `select`, or split the study."
            )
    return Study(samples, gene_names, datasets, control, matrix, markers, windows, corrections)


def as_params(table: pd.DataFrame, columns: Sequence[str] | None = None) -> Digested:
    """Columns for a job, which reruns if any cell of them changes."""
    return Digested({name: table[name].tolist() for name in columns or table.columns})


def _image_folder(config: Config) -> str:
    """The slash keeps a spreadsheet from taking a folder's name for a date."""
    if config["samples"]:
        return f"{os.path.normpath(os.path.dirname(config['samples']))}/"
    return f"({source_of(config)})"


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


FINGERPRINT_LENGTH = 8


def excluded_embryos(study: Study) -> pd.DataFrame:
    """Those of which corrections leave no row, so that no other job reads them."""
    samples, embryo = study.samples, ["image", "scene"]
    is_gone = (samples["exclude"] != "").groupby([samples[key] for key in embryo]).transform("all")
    gone = samples[is_gone & samples["corrected"].str.contains("exclude")]
    return gone[[*embryo, "path"]].drop_duplicates(embryo)


def corrections_for_atlas(study: Study, config: Config, checksum: Callable[[str], str]) -> Digested:
    """The file as it was read, and further columns for the rows of images.tsv.

    A `fingerprint` keeps what a browser remembers of one photograph from another of its name.
    """
    if study.matrix:
        return Digested()
    samples, path = study.samples, config["corrections"] or USUAL_FILE
    is_fixed = (samples["exclude"] != "") & (samples["corrected"] == "")
    rows = {"stated_flip": list(samples["stated_flip"]), "is_fixed": is_fixed.astype(int).tolist()}
    if config["samples"]:
        rows["fingerprint"] = [
            checksum(file)[:FINGERPRINT_LENGTH] if not fixed and os.path.isfile(file) else ""
            for file, fixed in zip(samples["path"], is_fixed, strict=True)
        ]
    file = asdict(study.corrections) | {"path": path, "stem": Path(path).stem}
    return Digested(file=file, rows=rows)

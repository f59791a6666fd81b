"""The study that a config describes: its rows, split into datasets and into chunks for jobs.

All of this is known before any job starts, and decides which jobs there are.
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
from embryomap.embryos import EMBRYO_ID, with_embryo_ids
from embryomap.errors import InputError
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.io.bdgp import read_image_list
from embryomap.io.download_cache import cached_path
from embryomap.io.microscopes.images import files_of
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
from embryomap.settings import SOURCES, Config
from embryomap.study.selection import (
    Suggester,
    Windows,
    control_condition,
    gene_name_table,
    marker_genes,
    select_rows,
    stripe_windows,
    with_counterstains_excluded,
    with_pictures_named,
    with_resolved_genes,
    with_stated_defaults,
    with_suggested_stages,
)

# The most images in a chunk after 0, 1, 2 or more halvings. A small study is thereby spread over a
# laptop's cores, and a large one is spared jobs, which are slow to start on a cluster.
LARGEST_CHUNKS = (16, 250, 1000, 4000)
RESERVED_FOLDERS = {"all", "work", "logs", "demo", "reproduce", "kept"}  # No dataset may have one.
LONGEST_FOLDER_NAME = 60
EMBRYOS_TO_JUDGE_MOUNTING = 40  # A smaller dataset cannot show alone how it was mounted.
FINGERPRINT_LENGTH = 8  # This much of a file's checksum tells it from others of its name.

Labels = tuple[str, str]  # A stage and a view.


@dataclass(frozen=True)
class Dataset:
    """One stage and view. `samples` has its rows that are not excluded, by image and channel."""

    name: str
    stage: str
    view: str
    samples: pd.DataFrame
    chunking: str | int  # The setting `batches`.
    control: str | None

    @property
    def bdgp_stage(self) -> str | None:
        """The BDGP range that holds this stage, if one does."""
        return bdgp_stage(self.stage)

    @cached_property
    def control_genes(self) -> int:
        """How many genes the control has, and so the domains and the network."""
        genes = self.samples["gene"]
        if self.control:
            genes = genes[self.samples["condition"] == self.control]
        return int(genes.nunique())

    @cached_property
    def is_oriented(self) -> bool:
        """Whether the sheet leaves nothing of any embryo's orientation to the workflow."""
        stated = self.samples[["flip", "anterior", "dorsal"]] != ""
        return bool((stated["flip"] | (stated["anterior"] & stated["dorsal"])).all())

    @cached_property
    def is_small(self) -> bool:
        """Whether it may have too few embryos to show by itself how they were mounted.

        Its pictures may hold many each, so the review asks again when they have been counted.
        """
        return self.samples[EMBRYO_ID].nunique() < EMBRYOS_TO_JUDGE_MOUNTING

    @cached_property
    def chunks(self) -> dict[str, list[str]]:
        """The pictures of each chunk, which is one job's share. An embryo's files stay together."""
        return assign_chunks(set(self.samples["picture"]), self.chunking)

    def chunk(self, name: str) -> pd.DataFrame:
        """Return the rows of one chunk."""
        return self.samples[self.samples["picture"].isin(self.chunks[name])]


@dataclass(frozen=True)
class Study:
    """What a config asks for.

    `samples` has the selected rows, excluded ones too. They are sorted, so that the order of the
    sheet changes no result. Their `embryo_id` takes each picture for one embryo, since only
    outlining can tell how many it holds. The exceptions are the rows of the stage `auto`, which
    have been outlined already, and have a `number`.
    """

    samples: pd.DataFrame
    gene_names: pd.DataFrame
    datasets: dict[str, Dataset]
    control: str | None
    matrix: GivenMatrix | None
    markers: dict[str, str]
    windows: Windows
    corrections: Corrections

    def windows_in(self, name: str) -> Windows:
        """Return the stripes that the config names for this dataset's genes."""
        genes = set(self.datasets[name].samples["gene"])
        return {gene: axes for gene, axes in self.windows.items() if gene in genes}

    def pool(self, name: str) -> list[Dataset]:
        """Return the datasets that tell how this one was mounted: itself or, if it is small, all.

        A large dataset stands alone so that a change in another one does not rerun it.
        """
        own = self.datasets[name]
        return list(self.datasets.values()) if own.is_small and not own.is_oriented else [own]

    def reviewed_with(self, name: str, checksum: Callable[[str], str] | None) -> list[Dataset]:
        """Return the `pool`, and any earlier dataset of whose files this one may hold a copy.

        That is so if one gene has the same bytes in both, or is saved in different formats. Only
        a user's own files are checked, by their `checksum`.
        """
        pool = {dataset.name: dataset for dataset in self.pool(name)}
        if checksum is None:
            return list(pool.values())

        def files(dataset: Dataset) -> pd.DataFrame:
            rows = dataset.samples[["gene", "path"]]
            formats = [Path(path).suffix.casefold() for path in rows["path"]]
            return rows.assign(
                format=formats, content=[_content(path, checksum) for path in rows["path"]]
            )

        for other in self.datasets.values():
            if other.name < name and other.name not in pool:
                pairs = files(self.datasets[name]).merge(files(other), on="gene")
                is_same = pairs["content_x"] == pairs["content_y"]
                if any(is_same | (pairs["format_x"] != pairs["format_y"])):
                    pool[other.name] = other
        return list(pool.values())

    @property
    def has_conditions(self) -> bool:
        """Whether any row has another condition than the control, even an excluded row."""
        return bool(self.control and set(self.samples["condition"]) - {self.control, ""})


def plan_study(config: Config, suggest: Suggester | None = None) -> Study:
    """Read and check everything that decides which jobs there are.

    `suggest` is asked only about a sheet's rows whose stage is `auto`.
    """
    samples, matrix = _read_source(config)
    id_map = config["annotations"]["gene_ids"]
    ids = read_gene_ids(id_map)
    samples = with_embryo_ids(samples) if matrix else with_pictures_named(samples)
    samples = with_counterstains_excluded(samples, config["conditions"]["reference_gene"])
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
    samples = samples.sort_values([*SHEET_KEY, EMBRYO_ID, "exclude", "given"]).astype(object)

    labels = list(zip(samples["stage"], samples["view"], strict=True))
    names = dataset_names(sorted(set(labels)))
    samples["dataset"] = [names[pair] for pair in labels]
    used = samples[samples["exclude"] == ""]
    if used.empty:
        where = f" (see also {config['corrections']})" if corrections.own else ""
        raise InputError(
            f"Every selected row has text under `exclude`{where}, so nothing is left to do."
        )

    gene_names = gene_name_table(used, ids)
    if id_map and not any(gene_names["status"] == "matched"):
        examples = ", ".join(gene_names["given"][:5])
        raise InputError(f"{id_map}: matches none of the study's genes, such as {examples}.")

    # A control that has lost all its rows is still the control, and the results say that it has.
    control = control_condition(samples if config["control"] else used, config["control"])
    datasets = {}
    for (stage, view), name in names.items():
        rows = used[used["dataset"] == name]
        _refuse_too_many_genes(name, rows["gene"].nunique())
        if len(rows):
            datasets[name] = Dataset(name, stage, view, rows, config["batches"], control)
    return Study(samples, gene_names, datasets, control, matrix, markers, windows, corrections)


def _content(path: str, checksum: Callable[[str], str]) -> str:
    """Return the checksum of an image, which may be a folder. It is empty if there is none."""
    if os.path.isdir(path):
        return short_digest("".join(map(checksum, files_of(path))).encode())
    return checksum(path) if os.path.isfile(path) else ""


def pictures_read(samples: pd.DataFrame) -> dict[tuple[str, str], list[str]]:
    """Return the files of each image, outline's file and mask of these rows, by path and scene."""
    pictures = [*zip(samples["path"], samples["scene"], strict=True)]
    pictures += zip(samples["outline_path"], samples["scene"], strict=True)
    pictures += [(path, "") for path in samples["mask_path"]]
    return {(path, scene): files_of(path, scene) for path, scene in dict.fromkeys(pictures) if path}


def source_of(config: Config) -> str:
    """Return where the study's rows come from: `samples`, `matrix`, `bdgp` or else `demo`."""
    return next((name for name in SOURCES if config.get(name) is not None), "demo")


def _read_source(config: Config) -> tuple[pd.DataFrame, GivenMatrix | None]:
    if config["samples"]:
        return read_sheet(config["samples"]), None
    if given := config["matrix"]:
        matrix = read_given_matrix(given["values"], given["locations"], given["positions"])
        stages = matrix.samples["stage"].replace("", parse_stage(given["stage"] or ""))
        return matrix.samples.assign(stage=stages), matrix
    if bdgp := config["bdgp"]:
        listing = cached_path(bdgp["image_list"], bdgp["folder"])
        return read_image_list(listing, bdgp["images"], bdgp["folder"]), None
    return demo_samples(f"{config['results']}/demo"), None


def _image_folder(config: Config) -> str:
    """Return what corrections.tsv has under `folder` for this study."""
    if config["samples"]:
        # The slash keeps a spreadsheet from taking a folder's name for a date.
        return f"{os.path.normpath(os.path.dirname(config['samples']))}/"
    return f"({source_of(config)})"


def _refuse_too_many_genes(dataset: str, count: int) -> None:
    if count > MOST_NETWORK_GENES:
        raise InputError(
            f"The dataset {dataset} has {count:,} genes, and the limit for a network is "
            f"{MOST_NETWORK_GENES:,}. Use `select`, or split the study."
        )


def dataset_names(datasets: Iterable[Labels]) -> dict[Labels, str]:
    """Name each dataset's folder `<stage>_<view>`, or `all` if it has neither.

    A name that is not safe for a folder, or that would clash, ends in a hash of its labels.
    """
    plain = {labels: "_".join(filter(None, labels)) for labels in datasets}
    uses = Counter(name.casefold() for name in plain.values())
    names = {}
    for labels, name in plain.items():
        safe = re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:LONGEST_FOLDER_NAME]
        if safe != name or uses[name.casefold()] > 1 or name.casefold() in RESERVED_FOLDERS:
            safe = f"{safe}-{short_digest(repr(labels).encode())[:6]}".lstrip("-")
        names[labels] = safe or "all"
    return names


def assign_chunks(images: Iterable[str], setting: str | int) -> dict[str, list[str]]:
    """Share images among jobs. `setting` is "auto", "per_image" or a number of chunks.

    An image's chunk follows from the hash of its name, so that adding one disturbs no other chunk.
    """
    hashes = {image: hashlib.sha256(image.encode()).hexdigest()[:16] for image in sorted(images)}
    if setting == "auto":
        return _halved({image: f"{int(code, 16):064b}" for image, code in hashes.items()}, "")
    chunks = defaultdict(list)
    for image, code in hashes.items():
        name = code if setting == "per_image" else f"{int(code, 16) % int(setting)}of{setting}"
        chunks[name].append(image)
    return dict(sorted(chunks.items()))


def _halved(hashes: dict[str, str], prefix: str) -> dict[str, list[str]]:
    """Halve the images whose binary hashes start with `prefix` by the next bit, until they fit."""
    halvings = min(len(prefix), len(LARGEST_CHUNKS) - 1)
    if len(hashes) <= LARGEST_CHUNKS[halvings]:
        return {f"b{prefix}": list(hashes)} if hashes else {}
    chunks: dict[str, list[str]] = {}
    for longer in (prefix + "0", prefix + "1"):
        half = {image: bits for image, bits in hashes.items() if bits.startswith(longer)}
        chunks |= _halved(half, longer)
    return chunks


def as_params(table: pd.DataFrame, columns: Sequence[str] | None = None) -> Digested:
    """Return these columns, or else all, for a job that must rerun if any cell of them changes."""
    return Digested({name: table[name].tolist() for name in columns or table.columns})


def excluded_embryos(study: Study) -> pd.DataFrame:
    """Return the pictures of which corrections leave no row, so that no other job reads them."""
    samples, columns = study.samples, ["image", "scene", "path", "outline_from", "outline_path"]
    if study.matrix:
        return pd.DataFrame(columns=columns)
    is_gone = (samples["exclude"] != "").groupby(samples["picture_id"]).transform("all")
    gone = samples[is_gone & samples["corrected"].str.contains("exclude")]
    return gone.drop_duplicates(EMBRYO_ID)[columns]


def corrections_for_atlas(study: Study, config: Config, checksum: Callable[[str], str]) -> Digested:
    """Return the corrections `file` as it was read, and what the atlas needs of the `samples`.

    A row `is_fixed` if the sheet itself excludes it, so that the atlas cannot restore it. Its
    `fingerprint` keeps what a browser remembers of one photograph from another of the same name.
    """
    if study.matrix:
        return Digested()
    samples, path = study.samples, config["corrections"] or USUAL_FILE
    is_fixed = (samples["exclude"] != "") & (samples["corrected"] == "")
    rows = as_params(samples, [*SHEET_KEY, EMBRYO_ID, "picture", "picture_id", "stated_flip"])
    rows["is_fixed"] = is_fixed.astype(int).tolist()
    if config["samples"]:
        rows["fingerprint"] = [
            _content(file, checksum)[:FINGERPRINT_LENGTH] if not fixed else ""
            for file, fixed in zip(samples["path"], is_fixed, strict=True)
        ]
    file = asdict(study.corrections) | {"path": path, "stem": Path(path).stem}
    return Digested(file=file, samples=rows)

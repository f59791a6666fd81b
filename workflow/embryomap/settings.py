"""Every setting, with its type, default, bounds and description.

There is one class for each section of the config, and `Settings` is the whole of it. The schema
and the commented config.yaml are made from these classes (see `study/config.py`). Functions take
their defaults from them too, as in `restarts: int = CoclusteringSettings.restarts`.

To add a setting, add a field and run `make config`. Every job imports this module, so it must
import no library.
"""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field
from typing import Any

from embryomap.errors import InputError
from embryomap.limits import MOST_TRIANGLES_ASKED

Config = dict[str, Any]  # A whole config, as nested dicts that hold every setting.
SOURCES = ("samples", "matrix", "bdgp")

# Bounds that several settings share.
WEB_ADDRESS = {"pattern": "^https?://"}
DISTINCT_VALUES = {"minItems": 1, "uniqueItems": True}
PROBABILITY = {"exclusiveMinimum": 0, "exclusiveMaximum": 1}
LAMBDA_RANGE = {"minimum": 0.01, "maximum": 1}
# An egg would be only 25 such pixels long, so a larger size describes a screen or a printer.
MAX_PIXEL_MICRONS = 20
DIRECTIONS = ["auto", "left", "right", "up", "down"]


def setting(default: Any, description: str, **bounds: Any) -> Any:
    """Declare a field of a settings class.

    The description becomes the comment in config.yaml, and the bounds are keywords of JSON Schema.
    A default that is a class, such as `dict` or a section's class, stands for a new instance of it.
    """
    metadata = {"description": description, "bounds": bounds}
    if isinstance(default, type):
        return field(default_factory=default, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class MatrixSettings:
    """Patterns that were measured elsewhere, in place of images."""

    values: str = setting(MISSING, "the table with a row for each stain")
    locations: str | None = setting(None, "the table that says where each of its columns lies")
    positions: str | None = setting(
        None,
        "percent or fraction of egg length; without locations, the numeric headers are positions",
        enum=["percent", "fraction", None],
    )
    stage: str | None = setting(None, "the stage of the rows that state none")
    credit: str | None = setting(None, "who made the data, for the atlas to say")


@dataclass(frozen=True)
class BdgpSettings:
    """Where the Berkeley Drosophila Genome Project's files are, and how they are downloaded."""

    folder: str = setting("resources/bdgp", "where downloads are kept", minLength=1)
    image_list: str = setting(
        "https://insitu.fruitfly.org/insitu-mysql-dump/insitu_images.csv.gz",
        "the list of all images",
        **WEB_ADDRESS,
    )
    images: str = setting(
        "https://insitu.fruitfly.org/insitu_image_storage/",
        "the address that the list's paths start from",
        **WEB_ADDRESS,
    )
    anatomy: str | None = setting(
        "https://insitu.fruitfly.org/insitu-mysql-dump/insitu_annot.csv.gz",
        "the anatomy terms of each gene",
        **WEB_ADDRESS,
    )
    ontology: str | None = setting(
        "http://purl.obolibrary.org/obo/go/go-basic.obo", "the Gene Ontology", **WEB_ADDRESS
    )
    gaf: str | None = setting(
        "https://current.geneontology.org/annotations/gaf/DROME-mod.gaf.gz",
        "FlyBase's GO annotations",
        **WEB_ADDRESS,
    )
    connections: int = setting(2, "downloads at a time", minimum=1, maximum=8)
    retries: int = setting(5, "further tries after a download fails", minimum=0, maximum=12)
    backoff_seconds: float = setting(2, "the first wait, which doubles with each try", minimum=0)
    timeout_seconds: float = setting(60, "how long a server may be silent", exclusiveMinimum=0)


@dataclass(frozen=True)
class SelectSettings:
    """The part of the source that is analysed."""

    stages: tuple[str, ...] | None = setting(None, "such as [4-6, 13-16]", minItems=1)
    views: tuple[str, ...] | None = setting(None, "such as [lateral]", minItems=1)
    genes: tuple[str, ...] | None = setting(None, "such as [eve, ftz]", minItems=1)


@dataclass(frozen=True)
class AnnotationSettings:
    """The files that say what genes are called and what they do."""

    gene_ids: str | None = setting(None, "FlyBase's fbgn_annotation_ID table")
    ontology: str | None = setting(None, "the Gene Ontology, as an OBO file")
    gaf: str | None = setting(None, "FlyBase's GO annotations")
    anatomy: str | None = setting(None, "BDGP's insitu_annot.csv")
    gene_sets: str | None = setting(None, "your own sets of genes, as a GMT file")
    transcription_factors: str | None = setting(
        None, "a list of genes; null takes them from the GO annotations"
    )


@dataclass(frozen=True)
class ImagingSettings:
    """How images are read and how their stain is measured."""

    kind: str = setting(
        "auto",
        "or bright-field, colour, grey, fluorescent or dark-field; the sheet overrides it",
        enum=["auto", "bright-field", "colour", "grey", "fluorescent", "dark-field"],
    )
    dye: str = setting(
        "auto",
        "or NBT/BCIP, DAB, Fast Red or X-gal; the sheet overrides it",
        enum=["auto", "NBT/BCIP", "DAB", "Fast Red", "X-gal"],
    )
    measure: str = setting(
        "auto",
        "goes by each image's kind; stain or darkness measures all images in one way",
        enum=["auto", "stain", "darkness"],
    )
    take: str = setting(
        "auto",
        "or central or all; auto takes the embryo that fills a picture, or else every whole one",
        enum=["auto", "central", "all"],
    )
    z_projection: str = setting(
        "auto",
        "or max, mean or min; auto is max for fluorescent stacks and mean for others",
        enum=["auto", "max", "mean", "min"],
    )
    pages: str | None = setting(
        None,
        "z or channels: what the pages of a TIFF are, if the file does not say",
        enum=["z", "channels", None],
    )
    camera_bits: int | None = setting(
        None,
        "such as 12, for all files deeper than 8 bits; null goes by each file",
        minimum=1,
        maximum=32,
    )
    gamma: str = setting(
        "auto",
        "or srgb or linear: how colour files encode light; auto goes by their profile, then depth",
        enum=["auto", "srgb", "linear"],
    )
    pixel_size_um: float | None = setting(
        None,
        "for files that do not state it; the sheet overrides it",
        exclusiveMinimum=0,
        exclusiveMaximum=MAX_PIXEL_MICRONS,
    )
    contact_sheet_images: int = setting(
        240, "how many rejected and doubtful images of a dataset are shown", minimum=1
    )


@dataclass(frozen=True)
class OrientationSettings:
    """How embryos lie in their images."""

    anterior: str = setting(
        "auto", "or left, right, up or down in every image; the sheet overrides it", enum=DIRECTIONS
    )
    dorsal: str = setting("auto", "the same, for the dorsal side", enum=DIRECTIONS)
    markers: Mapping[str, str] = setting(
        dict,
        "genes whose stain marks an end or a side, such as {hb: anterior, sna: ventral}",
        additionalProperties={"enum": ["anterior", "posterior", "dorsal", "ventral"]},
    )


@dataclass(frozen=True)
class MeshSettings:
    """The mesh of triangles that every embryo is mapped onto."""

    triangles: tuple[int, ...] = setting(
        (311,),
        "each count gets its own matrix and its own analysis",
        items={"minimum": 20, "maximum": MOST_TRIANGLES_ASKED},
        **DISTINCT_VALUES,
    )
    template: str | None = setting(None, "another run's mesh.json, used in place of `triangles`")


@dataclass(frozen=True)
class CoclusteringSettings:
    """How expression domains and their genes are found."""

    clusters: tuple[int, ...] = setting(
        (10, 15, 20, 25, 30, 39),
        "the values of k, the number of domains",
        items={"minimum": 2},
        **DISTINCT_VALUES,
    )
    method: str = setting(
        "above_tissue",
        "or paper, which fits the values as measured",
        enum=["above_tissue", "paper"],
    )
    restarts: int = setting(
        20, "fits from different starts, whose consensus gives the domains", minimum=1
    )
    max_steps: int = setting(2000, "the most EM steps in one fit", minimum=10)
    tolerance: float = setting(
        3e-5,
        "a fit stops when a step lowers the divergence by less than this share",
        minimum=0,
        exclusiveMaximum=1,
    )
    splits: int = setting(
        3, "how often the genes are halved to test the maps; 0 skips the test", minimum=0
    )


@dataclass(frozen=True)
class LambdaSweep:
    """Evenly spaced penalties at which the network is fitted. The defaults are the paper's."""

    start: float = setting(0.5, "the lowest lambda", **LAMBDA_RANGE)
    stop: float = setting(1.0, "the highest lambda", **LAMBDA_RANGE)
    count: int = setting(21, "how many lambdas are fitted", minimum=1, maximum=1000)


@dataclass(frozen=True)
class NetworkSettings:
    """How the gene network is fitted. `with_penalty` fills in what depends on the penalty."""

    features: str = setting(
        "above_tissue", "or above_median, or raw", enum=["above_tissue", "above_median", "raw"]
    )
    statistics: tuple[str, ...] = setting(
        ("mean",),
        "what sums up a gene's stains: any of mean, median and max",
        items={"enum": ["mean", "median", "max"]},
        **DISTINCT_VALUES,
    )
    penalty: str = setting(
        "scaled",
        "each gene has its own, from 50 genes on; single is the paper's one for all",
        enum=["scaled", "single"],
    )
    lambdas: LambdaSweep | None = setting(
        None, "the sweep; null is {start: 0.75, stop: 0.95, count: 21}, or 0.5 to 1 for single"
    )
    lambda_: float | None = setting(
        None, "the lambda of the network; null selects it by edges_per_gene", **LAMBDA_RANGE
    )
    edges_per_gene: float | None = setting(
        None, "what the selection aims for; null is 1.65, or 2.5 for single", exclusiveMinimum=0
    )
    tolerance: float = setting(
        1e-3, "how closely a fit must meet the optimality conditions", minimum=1e-9, maximum=0.01
    )
    max_sweeps: int = setting(
        500, "after this many, a lambda is reported as not converged", minimum=1
    )
    resamples: int = setting(
        50, "refits that measure the support of each edge; 0 skips them", minimum=0
    )
    modules: int = setting(12, "the most spectral modules", minimum=1, maximum=500)
    hub_fraction: float = setting(
        0.05, "the share of connected genes that are called hubs", exclusiveMinimum=0, maximum=1
    )


@dataclass(frozen=True)
class EnrichmentSettings:
    """How groups of genes are tested for terms."""

    min_term_size: int = setting(
        5, "a term is tested if it has this many of the dataset's genes", minimum=1
    )
    fdr: float = setting(0.05, "the false discovery rate behind `significant`", **PROBABILITY)
    list_up_to_p: float = setting(
        0.05, "tables list the terms up to this raw p-value; 1 lists all", minimum=0, maximum=1
    )
    permutations: int = setting(
        200, "shuffles of the gene names, which show what chance gives", minimum=1
    )


@dataclass(frozen=True)
class ConditionSettings:
    """How each condition is compared with the control."""

    covariates: tuple[str, ...] = setting(
        (), "numeric columns to adjust for; `age` is adjusted for anyway", uniqueItems=True
    )
    clock_genes: tuple[str, ...] = setting(
        (), "unchanged genes in the same embryos, to stand in for a missing age", uniqueItems=True
    )
    contrasts: tuple[tuple[str, ...], ...] = setting(
        (), "further pairs to compare, such as [[rescue, mutant]]"
    )
    second_factor: Mapping[str, Any] | None = setting(
        None, "such as {column: temperature, control: 25}, for its interaction with the condition"
    )
    alpha: float = setting(
        0.01, "a gene's chance of showing a false difference anywhere in the embryo", **PROBABILITY
    )
    permutations: int = setting(
        5000,
        "permutations of the embryos; if there are fewer, all are tried",
        minimum=100,
        maximum=1_000_000,
    )
    reference_gene: str | None = setting(
        None, "a gene measured in the same embryos; levels are then relative to it", minLength=1
    )


@dataclass(frozen=True)
class ProfileSettings:
    """Where the profiles along the AP and DV axes are read."""

    band: str = setting(
        "auto",
        "or midline, cortex, dorsal or ventral, for AP profiles; auto is cortex for sections",
        enum=["auto", "midline", "cortex", "dorsal", "ventral"],
    )
    width: float = setting(
        20,
        "of the midline's band in % of egg height, and of the DV band in % of egg length",
        minimum=1,
        maximum=100,
    )
    cortex_width: float = setting(
        10, "of the cortex's band in % of egg height", minimum=1, maximum=25
    )
    fine_rows: int = setting(
        2000, "with more stains and no conditions, tables step by 2% and 5%, not 0.5%", minimum=0
    )
    genes_drawn: int = setting(48, "the most genes in the figure; the tables hold all", minimum=1)


@dataclass(frozen=True)
class BoundarySettings:
    """Which stripes have their boundaries measured."""

    stripes: Mapping[str, Mapping[str, Any]] = setting(
        dict,
        "measure only these stripes of a gene, such as {eve: {AP: {second: [38, 46]}}}",
        additionalProperties={
            "type": "object",
            "propertyNames": {"enum": ["AP", "DV"]},
            "additionalProperties": {
                "type": "object",
                "additionalProperties": {
                    "type": "array",
                    "items": {"type": "number"},
                    "minItems": 2,
                    "maxItems": 2,
                },
            },
        },
    )
    genes_drawn: int = setting(8, "the most genes in the figure; the tables hold all", minimum=1)


@dataclass(frozen=True)
class PlacementSettings:
    """How a study's genes are placed among those of the reference."""

    k: int | None = setting(
        None, "which of the reference's maps is used; null takes its suggested k", minimum=2
    )
    nearest: int = setting(10, "how many reference genes are listed for each gene", minimum=1)


@dataclass(frozen=True)
class ReproduceSettings:
    """The papers' experiments."""

    genes: tuple[str, ...] = setting(
        ("hb", "fj", "Blimp-1", "Oatp74D", "bcd", "slp1"),
        "the genes of the small network",
        maxItems=24,
    )
    small_network_lambda: float = setting(0.5, "the penalty of the small network", **LAMBDA_RANGE)
    term_clusters: tuple[int, ...] = setting(
        (20, 30, 39, 50),
        "the values of k at which meshes are compared",
        items={"minimum": 2},
        **DISTINCT_VALUES,
    )
    simulation_runs: int = setting(50, "simulated datasets for each overlap", minimum=2)
    codebook_size: int = setting(2000, "the number of SIFT words", minimum=10)


@dataclass(frozen=True)
class Settings:
    """The whole config, in the order of config.yaml."""

    samples: str | None = setting(None, "a sample sheet")
    matrix: MatrixSettings | None = setting(
        None, "or {values: FILE}, with any of locations, positions, stage and credit"
    )
    bdgp: BdgpSettings | None = setting(
        None, "or {} to download from BDGP; docs/bdgp.md lists its settings"
    )
    corrections: str | None = setting(
        None, "flips and exclusions from the atlas; null takes corrections.tsv, if it is there"
    )
    select: SelectSettings = setting(SelectSettings, "keep only the rows that match these lists")
    results: str = setting("results", "the folder for all outputs", minLength=1)
    seed: int = setting(0, "the seed of every random step", minimum=0, maximum=2**32 - 1)
    batches: str | int = setting(
        "auto",
        "how many jobs share a dataset's images: auto, a number, or per_image",
        pattern="^(auto|per_image)$",
        minimum=1,
    )
    control: str | None = setting(None, "the condition that the others are compared with")
    reference: str | None = setting(None, "another run's results folder, to place this study in")
    annotations: AnnotationSettings = setting(
        AnnotationSettings, "each file is optional; without any, enrichment is skipped"
    )
    timecourse: str | None = setting(None, "a gene x sample table, for the comparison network")
    imaging: ImagingSettings = setting(ImagingSettings, "how images are read and measured")
    orientation: OrientationSettings = setting(OrientationSettings, "how the embryos lie")
    mesh: MeshSettings = setting(MeshSettings, "the triangles that every embryo is mapped onto")
    coclustering: CoclusteringSettings = setting(
        CoclusteringSettings, "which regions express the same genes"
    )
    network: NetworkSettings = setting(NetworkSettings, "which genes go together")
    enrichment: EnrichmentSettings = setting(EnrichmentSettings, "what those genes do")
    conditions: ConditionSettings = setting(ConditionSettings, "what a mutation changes")
    profiles: ProfileSettings = setting(ProfileSettings, "expression along the AP and DV axes")
    boundaries: BoundarySettings = setting(BoundarySettings, "where stripes begin and end")
    placement: PlacementSettings = setting(PlacementSettings, "used where `reference` is set")
    reproduce: ReproduceSettings = setting(
        ReproduceSettings, "the target that reruns the papers' experiments"
    )


# Some of the network's defaults depend on its penalty, and the penalty on the number of genes.
PAPER_SWEEP = vars(LambdaSweep())
PENALTIES: dict[str, dict[str, Any]] = {
    "scaled": {"lambdas": vars(LambdaSweep(start=0.75, stop=0.95)), "edges_per_gene": 1.65},
    "single": {"lambdas": PAPER_SWEEP, "edges_per_gene": 2.5},
}
# A gene's penalty is scaled by its ten nearest genes. In a smaller study, those ten are so large a
# part of it that they only tell how many genes share the pattern.
FEWEST_GENES_TO_SCALE = 50


def penalty_for(gene_count: int, asked: str) -> str:
    """Return the penalty that a network of so many genes gets, given the one that was asked for."""
    if asked == "scaled" and gene_count < FEWEST_GENES_TO_SCALE:
        return "single"
    return asked


def with_penalty(network: Mapping[str, Any], penalty: str) -> dict[str, Any]:
    """Return the config's network section, with this penalty and its defaults in place of nulls."""
    if penalty not in PENALTIES:
        raise InputError(f'There is no penalty "{penalty}". Choose {" or ".join(PENALTIES)}.')
    defaults = {key: value for key, value in PENALTIES[penalty].items() if network[key] is None}
    completed = {**network, **defaults, "penalty": penalty}
    completed["lambdas"] = {**PAPER_SWEEP, **completed["lambdas"]}
    return completed


def lambdas(network: Mapping[str, Any]) -> list[float]:
    """Return the lambdas to fit, in rising order: the sweep, and the fixed lambda if one is set."""
    sweep = LambdaSweep(**network["lambdas"])
    steps = max(sweep.count - 1, 1)
    values = [sweep.start + (sweep.stop - sweep.start) * n / steps for n in range(sweep.count)]
    if network["lambda"]:
        values.append(network["lambda"])
    return sorted({round(value, 8) for value in values})

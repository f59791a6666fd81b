"""images.tsv, embryos.tsv and gene_names.tsv: what became of each row of the study.

images.tsv has a row for each stain, whether or not it could be used, with all that is known of
its embryo. It is where Patterns get the user's columns from.
"""

import re
from pathlib import Path

import pandas as pd

from embryomap.embryos import COUNTERSTAIN, EMBRYO_ID, OK, REJECTED, with_embryo_ids
from embryomap.io.results.result import ResultTable
from embryomap.patterns import OPTIONAL_COLUMNS, ROW_KEY, Patterns

NUMERIC_COLUMNS = (
    "tilt confidence_ap confidence_dv doubt length aspect misfit unclear_edge touching at_frame "
    "saturated mesh_smoothing camera_range length_um suggested_stage stage_confidence "
    "centre_x centre_y outline_confidence"
)
IMAGES = ResultTable("images.tsv", numbers=NUMERIC_COLUMNS, sheet="images")
EMBRYOS = ResultTable("embryos.tsv", numbers=f"{NUMERIC_COLUMNS} n_stains", sheet="embryos")
GENE_NAMES = ResultTable("gene_names.tsv", "given annotation_id candidates", sheet="gene names")

# The columns of images.tsv, in order. The user's own columns follow them.
NAMING_COLUMNS = ["image", "gene", "symbol", "scene", "channel", "condition", EMBRYO_ID, "dataset"]
REVIEW_COLUMNS = [
    "status", "reason", "kind", "measure", "dye", "projection", "outlined_from", "tilt", "flip",
    "orientation", "unsure_of", "oriented_by", "confidence_ap", "confidence_dv", "used_for",
    "doubt", "outline_confidence", "length", "aspect", "misfit", "unclear_edge", "touching",
    "at_frame", "saturated", "mesh_smoothing", "measured_channel", "camera_range", "length_um",
    "suggested_stage", "stage_confidence", "centre_x", "centre_y", "gamma", "suggested_view",
]  # fmt: skip
# A column of the user's that has one of these names gets `sheet_` in front.
OUR_COLUMNS = {
    *NAMING_COLUMNS, *REVIEW_COLUMNS, "stage", "view", "corrected", "n_stains", "measured_genes",
}  # fmt: skip

GIVEN, AUTOMATIC, UNSURE = "given", "automatic", "unsure"  # The values of `orientation`.
EVERYTHING, AP_PROFILES = "everything", "AP profiles"  # The values of `used_for`.
# Remarks under `reason`, which the summary and the atlas look for.
CONTRADICTED = "the given orientation is contradicted"
ANOTHER_VIEW = "seen from another side than its dataset"
FAR_FROM_STAGE = "far from its stated stage"

# A channel that shows the tissue and no gene: `init` excludes it with one of the first two words.
COUNTERSTAIN_WORDS = re.compile(
    r"counter-?stain|transmitted light|bright-? ?field|nuclei|dna|phalloidin|propidium iodide"
    r"|dapi([\W_].*)?|hoechst.*|draq ?5|to-?pro.*|sytox.*",
    re.IGNORECASE,
)
# A leading zero marks a label such as 007, and 1,250 may or may not group thousands.
PLAIN_NUMBER = re.compile(r"[-+]?((0|[1-9]\d{0,14})(\.\d+|,(?!\d{3}$)\d+)?|\.\d+)([eE][-+]\d+)?")
NO_NUMBER = ("", "na", "nan", "n/a", "#n/a")


def read_images(path: str | Path) -> pd.DataFrame:
    """Read the images.tsv of any release, and give it what today's has."""
    images = IMAGES.read(path)
    # Earlier releases carried a user's note under these names. Notes follow our `reason`.
    notes = images.columns[list(images.columns).index("reason") :]
    images = images.rename(columns={n: f"sheet_{n}" for n in ("scene", EMBRYO_ID) if n in notes})
    return with_counterstains_marked(with_embryo_ids(images))


def with_counterstains_marked(images: pd.DataFrame) -> pd.DataFrame:
    """Give the status `counterstain` to each unused row whose reason or gene says it is one."""
    unused = images[images["status"] == REJECTED]
    if unused.empty:
        return images
    is_counterstain = unused["reason"].str.fullmatch(COUNTERSTAIN_WORDS)
    is_counterstain |= unused["gene"].str.fullmatch(COUNTERSTAIN_WORDS)
    images = images.copy()
    images.loc[unused.index[is_counterstain], "status"] = COUNTERSTAIN
    return images


def dataset_listing(images: pd.DataFrame, dataset: str) -> pd.DataFrame:
    """Return one dataset's rows of images.tsv, with the columns that it leaves out when empty."""
    listing = images[images["dataset"] == dataset]
    return listing.assign(**{n: "" for n in (*OPTIONAL_COLUMNS, "batch") if n not in listing})


def with_listing(patterns: Patterns, listing: pd.DataFrame) -> Patterns:
    """Give the patterns and their traces every column of their dataset's rows of images.tsv.

    The stains of `listing` that are not in the matrix become the patterns' `left_out`.
    """
    listing = listing[listing["status"] != COUNTERSTAIN]
    listing = listing.assign(**{name: "" for name in OPTIONAL_COLUMNS if name not in listing})
    for name in listing.columns.difference([*OUR_COLUMNS, "batch"]):
        listing[name] = _numbers_or_text(listing[name])
    is_used = listing["status"] == OK

    def described(rows: pd.DataFrame) -> pd.DataFrame:
        further = [name for name in listing.columns if name not in rows]
        return rows.merge(listing.loc[is_used, [*ROW_KEY, *further]], "left", ROW_KEY)

    traces = patterns.traces
    if traces is not None:
        traces = traces.with_rows(described(traces.rows))
    measured = pd.MultiIndex.from_frame(patterns.stains[ROW_KEY])
    is_measured = is_used & pd.MultiIndex.from_frame(listing[ROW_KEY]).isin(measured)
    left_out = listing[~is_measured].reset_index(drop=True)
    return patterns.with_rows(described(patterns.rows), traces=traces, left_out=left_out)


def _numbers_or_text(column: pd.Series) -> pd.Series:
    """Return a user's column as numbers if it holds nothing else, and otherwise as it was typed."""
    texts = [text for text in column.unique() if text.casefold() not in NO_NUMBER]
    if not texts or not all(map(PLAIN_NUMBER.fullmatch, texts)):
        return column
    numbers = {text: float(text.replace(",", ".")) for text in texts}
    return column.map(numbers).astype(float)

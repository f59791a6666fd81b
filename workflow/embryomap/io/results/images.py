"""images.tsv and gene_names.tsv: what became of each row of the study, and the words for it."""

import pandas as pd

from embryomap.io.results.result import ResultTable
from embryomap.patterns import LISTED

_NUMBERS = (
    "tilt confidence_ap confidence_dv doubt length aspect misfit unclear_edge touching at_frame "
    "saturated mesh_smoothing camera_range length_um suggested_stage stage_confidence"
)
IMAGES = ResultTable("images.tsv", numbers=_NUMBERS, sheet="images")
GENE_NAMES = ResultTable("gene_names.tsv", "given annotation_id candidates", sheet="gene names")

REVIEW_COLUMNS = [
    *("status", "reason", "kind", "measure", "dye", "projection", "outlined_from", "tilt", "flip"),
    *("orientation", "unsure_of", "oriented_by", "confidence_ap", "confidence_dv", "used_for"),
    *("doubt", "length", "aspect", "misfit", "unclear_edge", "touching", "at_frame"),
    *("saturated", "mesh_smoothing"),
    *("measured_channel", "camera_range", "length_um"),
    *("suggested_stage", "stage_confidence"),
]
"""What images.tsv says about an image, after the columns that name it."""
GIVEN, AUTOMATIC, UNSURE = "given", "automatic", "unsure"
"""A row's `orientation`."""
CONTRADICTED = "the given orientation is contradicted"
FAR_FROM_STAGE = "far from its stated stage"
EVERYTHING, AP_PROFILES = "everything", "AP profiles"
"""What a row is `used_for`."""


def dataset_listing(images: pd.DataFrame, dataset: str) -> pd.DataFrame:
    """The `listing` of a dataset's Patterns."""
    return images[images["dataset"] == dataset].reindex(columns=LISTED, fill_value="")

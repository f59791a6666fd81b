"""Read BDGP's list of images (insitu_images.csv) as if it were a sample sheet."""

import logging
from urllib.parse import quote

import pandas as pd

from embryomap.errors import InputError
from embryomap.io.download_cache import cached_path
from embryomap.io.sheets.labels import STAGE_OF_CODE, parse_flip, parse_view
from embryomap.io.sheets.samples import EXTRA_PREFIX, complete
from embryomap.io.sheets.tables import read_export

# The file has no header. The alias is the CG number.
COLUMNS = ["alias", "symbol", "name", "fbgn", "probe", "image", "stage", "view", "flip", "zoom"]
WHOLE_EMBRYO = "low"  # The other magnifications are close-ups, or fields of many embryos.

log = logging.getLogger(__name__)


def read_image_list(path: str, base_address: str, folder: str) -> pd.DataFrame:
    """Return a row for each image of a whole embryo, with its address and its path in `folder`.

    BDGP's orientation flag becomes the flip. An empty flag means that the image needs none.
    """
    rows = [cells for _, cells in read_export(path, _is_image_row)]
    listed = pd.DataFrame(list(filter(_is_image_row, rows)), columns=COLUMNS, dtype=object)
    if len(listed) <= len(rows) / 2:
        raise InputError(
            f"{path}: this is not BDGP's image list. Delete it, and check bdgp.image_list."
        )
    if len(listed) < len(rows):
        log.warning(
            "%s: skipped %d rows that lack the list's ten columns.", path, len(rows) - len(listed)
        )
    is_whole = (listed["zoom"].str.lower() == WHOLE_EMBRYO) & listed["stage"].isin(STAGE_OF_CODE)
    listed = listed[is_whole & (listed["image"] != "")]
    symbol_or_alias = listed["symbol"].where(listed["symbol"] != "", listed["alias"])
    gene = listed["fbgn"].where(listed["fbgn"] != "", symbol_or_alias)
    addresses = [
        f"{base_address.rstrip('/')}/{quote(image.lstrip('/'))}" for image in listed["image"]
    ]
    samples = listed[["image", "alias"]].assign(
        gene=gene,
        symbol=listed["symbol"].where(listed["symbol"] != "", gene),
        stage=listed["stage"].map(STAGE_OF_CODE),
        view=listed["view"].map(parse_view),
        flip=listed["flip"].map(lambda flag: parse_flip(flag or "none")),
        take="central",  # The list's stage, view and flip are those of the central embryo.
        address=addresses,
        path=[cached_path(address, folder) for address in addresses],
        **{f"{EXTRA_PREFIX}probe": listed["probe"]},
    )
    samples = samples.drop_duplicates(["image", "gene", "stage", "view", "flip"])
    faults = {
        "BDGP's list gives no gene": samples["gene"] == "",
        "BDGP's orientation flag is not known": samples["flip"].isna(),
        "BDGP's list describes this image in more than one way": samples.duplicated(
            "image", keep=False
        ),
        "BDGP's list gives no usable path": samples["image"].str.contains("..", regex=False),
    }
    samples["exclude"] = pd.Series("", samples.index).case_when(
        [(is_faulty, reason) for reason, is_faulty in faults.items()]
    )
    return complete(samples.fillna(""))


def _is_image_row(cells: list[str]) -> bool:
    if len(cells) != len(COLUMNS):
        return False
    stage_code = cells[COLUMNS.index("stage")]
    return stage_code == "" or stage_code.isdecimal()

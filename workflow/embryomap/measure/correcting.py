"""Tell the atlas which correction belongs to which embryo, now that the embryos are known."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from embryomap.embryos import EMBRYO_ID
from embryomap.imaging.embryo import Finding
from embryomap.io.sheets.corrections import Correction
from embryomap.io.sheets.samples import SHEET_KEY
from embryomap.measure.sources import lies_on

KEY = [*SHEET_KEY, EMBRYO_ID]
MOST_WARNINGS = 3  # The atlas counts the rest.


def corrections_by_row(
    planned: Mapping[str, Any], images: pd.DataFrame, findings: Mapping[str, Finding]
) -> dict[str, Any]:
    """Return the corrections `file`, and further columns for the `rows` of images.tsv.

    `planned` comes from `corrections_for_atlas`. In a picture of several embryos, each has a
    `number`, and its centre as `x` and `y`. A line of the file that lies on an embryo is moved to
    that centre, and one that lies on none joins the `others`, with a sentence in `warnings`.
    Only lines with a position need `findings`.
    """
    if not planned:
        return {}
    rows = _with_places(_lined_up(pd.DataFrame(planned["samples"]), images), images)
    own, astray = [], []
    for line in planned["file"]["own"]:
        if not line["x"]:
            own.append(line)
        elif place := _place_of(Correction(**line), rows, findings):
            own.append(line | place)
        else:
            astray.append(line)
    file = planned["file"] | {"own": own, "others": [*planned["file"]["others"], *astray]}
    warnings = [
        f'{file["path"]}, line {line["line"]}: no embryo of "{line["image"]}" lies at its x and y, '
        "so it was not applied."
        for line in astray[:MOST_WARNINGS]
    ]
    return {"file": file, "rows": rows.drop(columns=KEY).to_dict("list"), "warnings": warnings}


def _lined_up(samples: pd.DataFrame, images: pd.DataFrame) -> pd.DataFrame:
    """Return, for each row of images.tsv, the row of the sheet that it stems from."""
    listed = images.reindex(columns=KEY, fill_value="").reset_index(drop=True)
    names = listed[EMBRYO_ID].copy()
    # A sheet may repeat a row, if it excludes all but one.
    samples["repeat"] = samples.groupby(KEY).cumcount()
    listed["repeat"] = listed.groupby(KEY).cumcount()
    is_planned = pd.MultiIndex.from_frame(listed[KEY]).isin(pd.MultiIndex.from_frame(samples[KEY]))
    listed[EMBRYO_ID] = names.where(is_planned, names.str.rpartition(" #")[0])
    rows = listed.merge(samples, "left", [*KEY, "repeat"])
    return rows.drop(columns="repeat").assign(embryo_id=names)


def _with_places(rows: pd.DataFrame, images: pd.DataFrame) -> pd.DataFrame:
    is_numbered = rows[EMBRYO_ID] != rows["picture_id"]
    numbers = rows[EMBRYO_ID].str.rpartition(" #")[2].where(is_numbered, "0").astype(int)
    # A row that the sheet excludes has no centre, but the other rows of its embryo do.
    centres = images[["centre_x", "centre_y"]].astype(float).set_axis(rows.index)
    centres = centres.groupby(rows[EMBRYO_ID]).transform("first")
    texts = centres.map("{:.0f}".format).where(centres.notna(), "")
    texts[~is_numbered] = ""
    return rows.assign(number=numbers, x=texts["centre_x"], y=texts["centre_y"])


def _place_of(
    line: Correction, rows: pd.DataFrame, findings: Mapping[str, Finding]
) -> dict[str, str] | None:
    """Return the x and y by which the atlas knows the embryo that a line lies on, if any."""
    is_named = (rows["image"] == line.image) | (rows["picture"] == line.image)
    named = rows[is_named & (rows["scene"] == line.scene)]
    for name, x, y in named[[EMBRYO_ID, "x", "y"]].to_numpy():
        if name in findings and lies_on(line, findings[name]):
            return {"x": x, "y": y}
    return None

"""locations.tsv, and cells.json, which holds the shapes that figures draw."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from embryomap.mesh.cells import Cells
from embryomap.store.tables import write_table


def write_cells(cells: Cells, locations: str, shapes: str) -> None:
    x, y = cells.centres.round(7).T if cells.placed else (np.nan, np.nan)
    write_table(pd.DataFrame({"location": cells.names, "x": x, "y": y}), locations)
    content = {
        "aspect": round(cells.aspect, 7),
        "names": cells.names,
        "placed": cells.placed,
        "centres": cells.centres.round(7).tolist(),
        "polygons": [polygon.round(7).tolist() for polygon in cells.polygons],
    }
    Path(shapes).write_text(json.dumps(content))


def read_cells(shapes: str | Path) -> Cells:
    content = json.loads(Path(shapes).read_bytes())
    polygons = [np.array(polygon) for polygon in content["polygons"]]
    return Cells(
        content["names"],
        np.array(content["centres"]),
        polygons,
        content["aspect"],
        content["placed"],
    )

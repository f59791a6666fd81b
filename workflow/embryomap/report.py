"""What a run ends with: the atlas, the workbook, and the main findings for the terminal.

To give a new analysis a place in them, add its section here and its tables in `embryomap.tables`.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from embryomap.atlas.findings import short_summary
from embryomap.atlas.page import render_page
from embryomap.atlas.workbook import write_sheets
from embryomap.cocluster.atlas import DOMAINS
from embryomap.enrichment.atlas import ANNOTATIONS
from embryomap.io.results.folder import Run
from embryomap.network.atlas import NETWORK
from embryomap.phenotypes.atlas import CONDITIONS
from embryomap.reference.placement_atlas import PLACEMENT_IN_REFERENCE
from embryomap.reference.prediction_atlas import PREDICTED_TERMS
from embryomap.tables import TABLES

# Tabs, findings and methods appear in this order.
SECTIONS = [CONDITIONS, DOMAINS, NETWORK, ANNOTATIONS, PREDICTED_TERMS, PLACEMENT_IN_REFERENCE]


def write_atlas(
    run: Run,
    path: str | Path,
    thumbnails: Sequence[str] = (),
    corrections: Mapping[str, Any] | None = None,
) -> None:
    """Write the atlas, with a section for each analysis whose tables are among `run.files`.

    `run.files` must also list the first grid's work files: the network's kernel and sweep, and
    the excerpt of any reference. `thumbnails` are the paths of the embryos' pictures, and
    `corrections` comes from `corrections_by_row`. A study of a matrix has neither.
    """
    page = render_page(run, SECTIONS, thumbnails, corrections or {})
    Path(path).write_text(page, encoding="utf-8")


def write_workbook(run: Run, path: str | Path) -> None:
    """Write the run's main tables as one xlsx file."""
    write_sheets(run, TABLES, path)


def main_findings(run: Run) -> list[str]:
    """Return the paragraphs with which a run ends, which fill at most 25 lines of a terminal.

    They are the conditions' answers or, without conditions, what the domains, their terms and the
    network show. No work file is read, so `Run.open(folder)` will do.
    """
    return short_summary(run, SECTIONS)

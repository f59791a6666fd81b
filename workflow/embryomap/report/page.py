"""report.html: the summaries and figures of a run, on one page."""

import base64
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from embryomap.store.tables import read_table

SUMMARIES = ("summary.tsv", "annotation_coverage.tsv")


def render_page(results: Path, files: Sequence[str], *, synthetic: bool, annotated: bool) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("page_data")), autoescape=True
    )
    return templates.get_template("page.html").render(
        synthetic=synthetic,
        annotated=annotated,
        images=read_table(results / "images.tsv")["status"].value_counts().to_dict(),
        tables={
            name: read_table(results / name).to_html(index=False, na_rep="", border=0)
            for name in files
            if name.endswith(SUMMARIES)
        },
        figures={
            name: base64.b64encode((results / name).read_bytes()).decode()
            for name in files
            if name.endswith(".png")
        },
    )

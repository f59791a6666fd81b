"""Tell the workflow's files from the user's in a results folder that has no ledger.

Version 0.1 kept none, and users may delete `work/`. The manifest and the logs remain.
"""

import re
from collections.abc import Callable
from pathlib import Path

from embryomap.checksums import Checksums
from embryomap.io.results.folder import MANIFEST, read_manifest

LOG_OF_RESULT = {
    r"images\.tsv": "list_images",
    r"gene_names\.tsv": "list_gene_names",
    r"downloads\.tsv": "list_downloads",
    r"annotation_coverage\.tsv": "count_annotated",
    r"tables\.xlsx": "write_workbook",
    r"(report|provenance|manifest)\.\w+": r"write_\1",
    r"demo/[^/]+": "render_demo",
    r"reproduce/experiments\.tsv": "list_experiments",
    r"reproduce/simulation\.\w+": "simulate",
    r"([^/]+/reproduce/\w+)\.\w+": r"\1",
    r"([^/]+)/outlines\.geojson": r"\1/review_images",
    r"([^/]+)/quality\.\w+": r"\1/draw_contact_sheets",
    r"(.+)/coclusters/(k\d+)/.+": r"\1/cocluster.\2",
    r"([^/]+/given)/.+": r"\1/import_matrix",
    r"([^/]+/[^/]+)/.+": r"\1/build_template",
}
"""The log that shows that a result's analysis ran in this folder. The first match counts."""


def recover_checksums(
    folder: str, checksum: Checksums, is_output: Callable[[str], bool]
) -> dict[str, str]:
    """The checksum that each of the workflow's files should have, by its name in the folder."""
    manifest, logs = Path(folder, MANIFEST), Path(folder, "logs")
    listed = read_manifest(manifest)
    recovered = listed | ({MANIFEST: checksum(manifest)} if listed else {})
    for path in Path(folder).rglob("*") if logs.is_dir() else ():
        name = path.relative_to(folder).as_posix()
        log = logs / f"{_log_name(name)}.log"
        if not (path.is_file() and log.is_file() and is_output(f"{folder}/{name}")):
            continue
        # A run that stopped short of a new manifest may have rewritten what the old one lists.
        witnesses = log.parent.glob("*.log") if "/" in name else [log]
        if name not in listed or any(_date(witness) > _date(manifest) for witness in witnesses):
            recovered[name] = checksum(path)
    return recovered


def _log_name(name: str) -> str:
    matches = ((re.fullmatch(pattern, name), log) for pattern, log in LOG_OF_RESULT.items())
    return next((found.expand(log) for found, log in matches if found), "")


def _date(path: Path) -> float:
    return path.stat().st_mtime

import os
from pathlib import Path

from _job import job, workspace

from embryomap.atlas.thumbnails import thumbnails, write_thumbnails
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.folder import Run, write_manifest, write_provenance
from embryomap.io.results.outlines import read_findings
from embryomap.measure.correcting import corrections_by_row
from embryomap.measure.memory import Memory
from embryomap.measure.sources import rows_of
from embryomap.report import main_findings, write_atlas, write_workbook

params, output = job.params, job.output
write_provenance(params.config, params.checksums, job.input.checksums, output.provenance)

# The atlas shows excluded embryos so that they can be restored. BDGP's may never have been fetched.
excluded = [row for row in rows_of(params.excluded) if os.path.exists(row.path)]
pictures = thumbnails(excluded, {}, StackSettings(**params.stacks), Memory())
write_thumbnails(pictures, output.excluded)

readable = [*job.input.results, output.provenance]
run = Run(workspace.folder, dict.fromkeys(map(workspace.name_of, readable), ""))
has_positions = any(line["x"] for line in params.corrections.get("file", {}).get("own", ()))
outlines = read_findings(job.input.outlines) if has_positions else {}
corrections = corrections_by_row(params.corrections, run.images, outlines)
write_atlas(run, output.atlas, [output.excluded, *job.input.thumbnails], corrections)
write_workbook(run, output.workbook)

results = [*filter(workspace.is_result, readable), output.atlas, output.workbook]
write_manifest(map(workspace.name_of, results), Path(output.manifest))
leftovers = workspace.list_leftovers([*results, output.manifest, *params.checksums])
findings = main_findings(run)
warnings = [*corrections.get("warnings", ()), *leftovers]
workspace.announce("3-findings", [*warnings, *findings, f"The atlas is {output.atlas}"])

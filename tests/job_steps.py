"""The steps that the workflow's jobs take from a sheet to Patterns, without Snakemake."""

from dataclasses import dataclass, fields
from pathlib import Path

import pandas as pd
from support import elastic_mesh

from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.images import with_listing
from embryomap.measure.channel_files import find_embryos
from embryomap.measure.gathering import gather
from embryomap.measure.listing import list_images
from embryomap.measure.orienting import Guides
from embryomap.measure.reviewing import review
from embryomap.measure.sampling import measure_chunk
from embryomap.measure.sources import Row, rows_of
from embryomap.measure.stains import usable_stains
from embryomap.patterns import Banding, Patterns
from embryomap.study.config import resolve_config
from embryomap.study.plan import plan_study


@dataclass
class Done:
    images: pd.DataFrame
    patterns: Patterns
    findings: dict
    review: pd.DataFrame


def planned(sheet, suggest=None, **config):
    """Plan a study in the working directory."""
    Path("s.csv").write_text(sheet)
    return plan_study(resolve_config({"samples": "s.csv", **config}), suggest)


def rows_in(*datasets):
    samples = pd.concat(dataset.samples for dataset in datasets)
    return rows_of(samples.filter([field.name for field in fields(Row)]).to_dict("list"))


def run_jobs(study, name="all", datasets=()):
    """Take one dataset to its Patterns. Its review also sees the other `datasets`."""
    rows, stacks, mesh = rows_in(study.datasets[name]), StackSettings(), elastic_mesh(60)
    seen = rows_in(*datasets) if datasets else rows
    findings = find_embryos(seen, stacks)
    reviewed = review(seen, name, findings, {"mesh60": mesh}, "auto", Guides(study.control))
    images = list_images(study.samples[study.samples["dataset"] == name], [reviewed])
    stains = usable_stains(rows, findings, review=reviewed)
    chunk = measure_chunk(stains, mesh, stacks, banding=Banding())
    patterns = gather(images, [chunk], mesh.template.location_names, name)
    return Done(images, with_listing(patterns, images), findings, reviewed)

"""Helpers that tests share."""

import re
import sys
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from forked_snakemake import snakemake
from PIL import Image

from embryomap.demo.design import MODULES
from embryomap.demo.files import render_embryo
from embryomap.measure.one_image import measure_image
from embryomap.mesh.meshing import mesh_ellipse
from embryomap.mesh.warp import ElasticMesh, interior_response

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
SNAKEMAKE = [sys.executable, "-m", "snakemake"]


def table(path):
    return pd.read_csv(path, sep="\t", keep_default_na=False)


@dataclass
class Project:
    """A working directory in which Snakemake runs for real."""

    folder: Path
    snakefile: Path = ROOT / "Snakefile"

    @property
    def results(self):
        return self.folder / "results"

    def configure(self, **config):
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "config.yaml").write_text(yaml.safe_dump(config))
        return self

    def command(self, *arguments, cores=2):
        return [*SNAKEMAKE, *arguments, "--snakefile", str(self.snakefile), "--cores", str(cores)]

    def run(self, *arguments, succeeds=True, cores=2):
        code, output = snakemake(
            self.command(*arguments, cores=cores)[len(SNAKEMAKE) :], self.folder
        )
        assert (code == 0) == succeeds, output[-6000:]
        return output

    def pending(self, *arguments):
        """The jobs that a run would start, counted by rule."""
        stats = self.run(*arguments, "--dry-run").partition("Job stats:")[2].partition("\ntotal")[0]
        return Counter({rule: int(n) for rule, n in re.findall(r"^(\w+) +(\d+)$", stats, re.M)})

    def checksums(self):
        manifest = table(self.results / "manifest.tsv")
        return dict(zip(manifest["path"], manifest["sha256"], strict=True))


def write_study(folder, modules=("anterior", "ventral", "even"), genes=3, replicates=1, **columns):
    """A few small synthetic images. Returns their sheet."""
    rng = np.random.default_rng(0)
    (folder / "img").mkdir(parents=True, exist_ok=True)
    rows = []
    for module in modules:
        for gene in range(genes):
            for replicate in range(replicates):
                image = f"img/{module}{gene}_{replicate}.png"
                Image.fromarray(render_embryo(MODULES[module], rng, (160, 64))).save(folder / image)
                rows.append({"image": image, "gene": f"{module}{gene}", "flip": "none", **columns})
    return pd.DataFrame(rows)


def ellipse_outline(major=150, minor=60, tilt=0, centre=(200, 150), count=128):
    phase = np.linspace(0, 2 * np.pi, count, endpoint=False)
    points = (major * np.cos(phase) + 1j * minor * np.sin(phase)) * np.exp(1j * np.radians(tilt))
    return np.column_stack([points.real, points.imag]) + centre


def synthetic_embryo(module, seed=0):
    return render_embryo(MODULES[module], np.random.default_rng(seed))


def fluorescent_stack(modules):
    """(channels, y, x) 12-bit values: one embryo, with a pattern and a glow in each channel."""
    rng = np.random.default_rng(0)
    y, x = np.indices((200, 400))
    x, y = (x - 40) / 320, (y - 36) / 128
    inside = np.hypot(x - 0.5, y - 0.5) < 0.5
    planes = [100 + inside * (400 + 3000 * MODULES[module](x, y)) for module in modules]
    return rng.poisson(planes).astype(np.uint16)


@cache
def elastic_mesh(triangles=311):
    template = mesh_ellipse(2.5, triangles)
    return ElasticMesh(template, interior_response(template))


def matrix_row(path, channel="", flip="none", triangles=311):
    return measure_image(str(path), elastic_mesh(triangles), channel=channel, flip=flip).values

"""Write the synthetic study: images, a sheet, and annotations in the real formats.

Draw synthetic embryos that look like standardised in situ images.

Make a synthetic raw photograph of a cut-out embryo.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.demo.design import (
    CONTROL,
    GENES,
    MODULES,
    MUTANT,
    PHENOTYPES,
    STAGE,
    DemoGene,
    Pattern,
    band,
    demo_samples,
)
from embryomap.io.results.tables import write_table
from embryomap.io.sheets.labels import BDGP_STAGES

SIZE = (320, 128)
STAIN_ABSORBANCE = np.array([0.62, 0.64, 0.26])
TISSUE_ABSORBANCE = np.array([0.085, 0.088, 0.1])


def gene_pattern(gene: DemoGene, rng: np.random.Generator) -> Pattern:
    """The module's pattern, slightly moved; or, for a lone gene, a patch of its own."""
    strength = rng.uniform(0.6, 1.1)
    if gene.module is None:
        at_x, at_y = rng.uniform(0.15, 0.85), rng.uniform(0.3, 0.7)
        return lambda x, y: strength * band(x, at_x, 0.04) * band(y, at_y, 0.1)
    shift_x, shift_y, pattern = rng.normal(0, 0.004), rng.normal(0, 0.015), MODULES[gene.module]
    return lambda x, y: strength * pattern(x - shift_x, y - shift_y)


def render_embryo(
    pattern: Pattern, rng: np.random.Generator, size: tuple[int, int] = SIZE
) -> NDArray[np.uint8]:
    """One RGB embryo on white, with a shape, a tissue texture and a staining of its own."""
    width, height = size
    along, across = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height))
    u = along / rng.uniform(0.96, 0.995)
    # The anterior is the sharper pole, and the ventral side the more curved.
    girth = rng.uniform(0.84, 0.93) * (1 + rng.uniform(0.05, 0.14) * u)
    v = (across - rng.uniform(0.04, 0.14) * (0.5 - u**2) - rng.normal(0, 0.015) * u) / girth
    radius = np.sqrt(np.abs(u) ** rng.uniform(2, 2.35) + v**2)
    coverage = np.clip((1 - radius) * height / 2 + 0.5, 0, 1)
    thickness = 0.7 + 0.5 * np.sqrt(np.clip(1 - radius**2, 0, 1)) + 0.5 * band(radius, 0.98, 0.03)
    grain = ndimage.gaussian_filter(rng.standard_normal((height, width), np.float32), 1.1)
    stain = rng.uniform(0.75, 1.15) * pattern((u + 1) / 2, (v + 1) / 2) + rng.uniform(0, 0.04)
    absorbance = (stain * (1 + 0.35 * grain))[..., None] * STAIN_ABSORBANCE
    absorbance += (thickness * (1 + 0.6 * grain))[..., None] * TISSUE_ABSORBANCE
    light = 10**-absorbance + 0.006 * rng.standard_normal((height, width, 3), np.float32)
    pixels: Floats = 1 + coverage[..., None] * (light - 1)
    return np.round(255 * np.clip(pixels, 0, 1)).astype(np.uint8)


NAMESPACES = {"P": "biological_process", "F": "molecular_function", "C": "cellular_component"}
JITTER = 0.006
DECOYS = 6
"""Terms in each namespace that are dealt out at random, and should not come back."""


def write_demo(folder: str | Path, seed: int) -> None:
    folder = Path(folder)
    (folder / "images").mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    for image, pattern in _patterns(rng):
        Image.fromarray(render_embryo(pattern, rng)).save(folder / image, compress_level=1)
    sheet = demo_samples(str(folder))[["image", "gene", "condition", "stage", "view", "flip"]]
    write_table(sheet, folder / "samples.tsv")
    _write_gene_ontology(folder, rng)
    _write_anatomy(folder)
    timecourse = pd.DataFrame(rng.gamma(2, size=(len(GENES), 12)).round(3)).add_prefix("time")
    timecourse.insert(0, "gene", [gene.name for gene in GENES])
    write_table(timecourse, folder / "timecourse.tsv")


def _patterns(rng: np.random.Generator) -> Iterator[tuple[str, Pattern]]:
    patterns = {}
    for gene in GENES:
        patterns[gene.name] = gene_pattern(gene, rng)
        yield from ((image, patterns[gene.name]) for image in gene.images)
    for phenotype in PHENOTYPES:
        usual = patterns[phenotype.gene]
        yield from ((image, _jittered(usual, rng)) for image in phenotype.images(CONTROL))
        for number, image in enumerate(phenotype.images(MUTANT)):
            yield image, _jittered(phenotype.change(usual, number), rng)


def _jittered(pattern: Pattern, rng: np.random.Generator) -> Pattern:
    shift = rng.normal(0, JITTER)
    return lambda x, y: pattern(x - shift, y)


def _write_gene_ontology(folder: Path, rng: np.random.Generator) -> None:
    terms = [
        ("P", f"synthetic {module} patterning", [g.name for g in GENES if g.module == module])
        for module in MODULES
    ]
    terms += [
        (aspect, f"synthetic decoy {aspect}{n + 1}", [g.name for g in GENES if rng.random() < 0.15])
        for aspect in NAMESPACES
        for n in range(DECOYS)
    ]
    obo, gaf = ["format-version: 1.2\nremark: synthetic\n"], ["!gaf-version: 2.2\n!synthetic\n"]
    for number, (aspect, name, genes) in enumerate(terms, 1):
        term = f"SYN:{number:07}"
        obo.append(f"\n[Term]\nid: {term}\nname: {name}\nnamespace: {NAMESPACES[aspect]}\n")
        gaf += [
            f"SYN\t{gene}\t{gene}\tinvolved_in\t{term}\tSYN:0\tIEP\t\t{aspect}\t\t\tgene\t"
            "taxon:7227\t20000101\tsynthetic\t\t\n"
            for gene in genes
        ]
    (folder / "ontology.obo").write_text("".join(obo))
    (folder / "genes.gaf").write_text("".join(gaf))


def _write_anatomy(folder: Path) -> None:
    code = BDGP_STAGES.index(STAGE) + 1
    rows = [f"{g.name},,,{code},synthetic {g.module} anlage\n" for g in GENES if g.module]
    (folder / "anatomy.csv").write_text("".join(rows))


TINT = (0.88, 0.85, 0.95)


def photograph(
    cutout: Integers,
    tilt: float,
    scale: float,
    shift: tuple[int, int] = (0, 0),
    size: tuple[int, int] = (760, 540),
) -> tuple[Integers, Booleans]:
    """The cut-out under tinted, uneven light, turned clockwise by `tilt`; and where it lies."""
    image = Image.fromarray(cutout)
    image = image.resize([round(side * scale) for side in image.size], Image.Resampling.BICUBIC)
    canvas = Image.new("RGB", size, "white")
    canvas.paste(image, ((size[0] - image.width) // 2, (size[1] - image.height) // 2))
    turned = np.asarray(
        canvas.rotate(-tilt, Image.Resampling.BICUBIC, translate=shift, fillcolor="white")
    )
    y, x = np.indices(turned.shape[:2]) / size[0]
    light = (1 - 0.15 * x - 0.4 * (y - 0.3) ** 2)[..., None] * TINT
    noise = np.random.default_rng(0).normal(0, 1.5, turned.shape)
    return np.clip(turned * light + noise, 0, 255).astype(np.uint8), turned.min(axis=2) < 240

"""Make the synthetic study's files: its images, its sheet, and annotations in the real formats.

Tests and benchmarks draw their embryos with `render_embryo` and `photograph` too.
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

SIZE = (320, 128)  # Width and height in pixels, those of FlyExpress's standardised images.
# Absorbance of red, green and blue light. The stain is blue, and unstained tissue nearly grey.
STAIN_ABSORBANCE = np.array([0.62, 0.64, 0.26])
TISSUE_ABSORBANCE = np.array([0.085, 0.088, 0.1])
LAMP_COLOUR = (0.88, 0.85, 0.95)  # A photograph's background is seldom white.
EMBRYO_SHIFT_SD = 0.006  # How far a pattern's position varies between embryos, in egg lengths.
GO_NAMESPACES = {"P": "biological_process", "F": "molecular_function", "C": "cellular_component"}
DECOYS_PER_NAMESPACE = 6  # Decoy terms get random genes, so enrichment should not find them.
TIME_POINTS = 12


def write_demo(folder: str | Path, seed: int) -> None:
    """Write all of the synthetic study's input files into `folder`."""
    folder = Path(folder)
    (folder / "images").mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    for image, pattern in _patterns_of_images(rng):
        Image.fromarray(render_embryo(pattern, rng)).save(folder / image, compress_level=1)
    sheet = demo_samples(str(folder))[["image", "gene", "condition", "stage", "view", "flip"]]
    write_table(sheet, folder / "samples.tsv")
    _write_gene_ontology(folder, rng)
    _write_anatomy(folder)
    _write_timecourse(folder, rng)


def render_embryo(
    pattern: Pattern, rng: np.random.Generator, size: tuple[int, int] = SIZE
) -> NDArray[np.uint8]:
    """Draw one stained embryo on white, anterior left and dorsal up, as (height, width, 3) RGB.

    Its shape, the texture of its tissue and the strength of its stain are random.
    """
    width, height = size
    along, across = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height))

    # u and v run from -1 to 1 along and across the embryo, and `radius` is 1 on its outline. The
    # anterior is the sharper pole, and the ventral side the more curved.
    u = along / rng.uniform(0.96, 0.995)
    girth = rng.uniform(0.84, 0.93) * (1 + rng.uniform(0.05, 0.14) * u)
    bend = rng.uniform(0.04, 0.14) * (0.5 - u**2)
    slope = rng.normal(0, 0.015) * u
    v = (across - bend - slope) / girth
    radius = np.sqrt(np.abs(u) ** rng.uniform(2, 2.35) + v**2)

    # Tissue is thickest in the middle, and has a dark rim. Light passes by Beer and Lambert's law.
    thickness = 0.7 + 0.5 * np.sqrt(np.clip(1 - radius**2, 0, 1)) + 0.5 * band(radius, 0.98, 0.03)
    grain = ndimage.gaussian_filter(rng.standard_normal((height, width), np.float32), 1.1)
    stain = rng.uniform(0.75, 1.15) * pattern((u + 1) / 2, (v + 1) / 2) + rng.uniform(0, 0.04)
    absorbance = (stain * (1 + 0.35 * grain))[..., None] * STAIN_ABSORBANCE
    absorbance += (thickness * (1 + 0.6 * grain))[..., None] * TISSUE_ABSORBANCE
    light = 10**-absorbance + 0.006 * rng.standard_normal((height, width, 3), np.float32)

    # A pixel on the outline is part embryo and part white background.
    coverage = np.clip((1 - radius) * height / 2 + 0.5, 0, 1)
    pixels: Floats = 1 + coverage[..., None] * (light - 1)
    return np.round(255 * np.clip(pixels, 0, 1)).astype(np.uint8)


def photograph(
    cutout: Integers,
    tilt: float,
    scale: float,
    shift: tuple[int, int] = (0, 0),
    size: tuple[int, int] = (760, 540),
) -> tuple[Integers, Booleans]:
    """Make a synthetic raw photograph of an embryo on white, under tinted and uneven light.

    The embryo is scaled, turned clockwise by `tilt` degrees, and moved `shift` pixels from the
    centre. Returns the (height, width, 3) photograph and the (height, width) mask of the embryo.
    """
    image = Image.fromarray(cutout)
    image = image.resize([round(side * scale) for side in image.size], Image.Resampling.BICUBIC)
    canvas = Image.new("RGB", size, "white")
    canvas.paste(image, ((size[0] - image.width) // 2, (size[1] - image.height) // 2))
    turned = np.asarray(
        canvas.rotate(-tilt, Image.Resampling.BICUBIC, translate=shift, fillcolor="white")
    )
    y, x = np.indices(turned.shape[:2]) / size[0]
    light = (1 - 0.15 * x - 0.4 * (y - 0.3) ** 2)[..., None] * LAMP_COLOUR
    noise = np.random.default_rng(0).normal(0, 1.5, turned.shape)
    pixels = np.clip(turned * light + noise, 0, 255).astype(np.uint8)
    return pixels, turned.min(axis=2) < 240


def _patterns_of_images(rng: np.random.Generator) -> Iterator[tuple[str, Pattern]]:
    """Yield the name of each image, with the pattern that it shows."""
    patterns = {}
    for gene in GENES:
        patterns[gene.name] = _gene_pattern(gene, rng)
        for image in gene.images:
            yield image, patterns[gene.name]
    for phenotype in PHENOTYPES:
        usual = patterns[phenotype.gene]
        for image in phenotype.images(CONTROL):
            yield image, _shifted_at_random(usual, rng)
        for number, image in enumerate(phenotype.images(MUTANT)):
            yield image, _shifted_at_random(phenotype.change(usual, number), rng)


def _gene_pattern(gene: DemoGene, rng: np.random.Generator) -> Pattern:
    """Return the pattern of the gene's module, slightly moved. A lone gene gets a small patch."""
    strength = rng.uniform(0.6, 1.1)
    if gene.module is None:
        centre_x, centre_y = rng.uniform(0.15, 0.85), rng.uniform(0.3, 0.7)
        return lambda x, y: strength * band(x, centre_x, 0.04) * band(y, centre_y, 0.1)
    shift_x, shift_y = rng.normal(0, 0.004), rng.normal(0, 0.015)
    pattern = MODULES[gene.module]
    return lambda x, y: strength * pattern(x - shift_x, y - shift_y)


def _shifted_at_random(pattern: Pattern, rng: np.random.Generator) -> Pattern:
    shift = rng.normal(0, EMBRYO_SHIFT_SD)
    return lambda x, y: pattern(x - shift, y)


def _write_gene_ontology(folder: Path, rng: np.random.Generator) -> None:
    """Write an OBO and a GAF file, with a term for each module's genes and some decoy terms."""
    terms = []
    for module in MODULES:
        genes = [gene.name for gene in GENES if gene.module == module]
        terms.append(("P", f"synthetic {module} patterning", genes))
    for aspect in GO_NAMESPACES:
        for n in range(DECOYS_PER_NAMESPACE):
            genes = [gene.name for gene in GENES if rng.random() < 0.15]
            terms.append((aspect, f"synthetic decoy {aspect}{n + 1}", genes))

    obo = ["format-version: 1.2\nremark: synthetic\n"]
    gaf = ["!gaf-version: 2.2\n!synthetic\n"]
    for number, (aspect, name, genes) in enumerate(terms, 1):
        term = f"SYN:{number:07}"
        obo.append(f"\n[Term]\nid: {term}\nname: {name}\nnamespace: {GO_NAMESPACES[aspect]}\n")
        gaf += [
            f"SYN\t{gene}\t{gene}\tinvolved_in\t{term}\tSYN:0\tIEP\t\t{aspect}\t\t\tgene\t"
            "taxon:7227\t20000101\tsynthetic\t\t\n"
            for gene in genes
        ]
    (folder / "ontology.obo").write_text("".join(obo))
    (folder / "genes.gaf").write_text("".join(gaf))


def _write_anatomy(folder: Path) -> None:
    """Write a term for each module, in the layout of BDGP's insitu_annot.csv."""
    stage_code = BDGP_STAGES.index(STAGE) + 1
    rows = [
        f"{gene.name},,,{stage_code},synthetic {gene.module} anlage\n"
        for gene in GENES
        if gene.module
    ]
    (folder / "anatomy.csv").write_text("".join(rows))


def _write_timecourse(folder: Path, rng: np.random.Generator) -> None:
    """Write a time course of pure noise, which says nothing about the modules."""
    levels = rng.gamma(2, size=(len(GENES), TIME_POINTS)).round(3)
    timecourse = pd.DataFrame(levels).add_prefix("time")
    timecourse.insert(0, "gene", [gene.name for gene in GENES])
    write_table(timecourse, folder / "timecourse.tsv")

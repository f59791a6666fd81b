"""GINI, figures 11 and 12: triangles against a codebook of dense SIFT features."""

from collections.abc import Sequence

import cv2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.cluster import MiniBatchKMeans

from embryomap.arrays import Floats
from embryomap.imaging.standard_view import standard_view
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.images import IMAGES
from embryomap.io.results.outlines import read_findings
from embryomap.measure.sources import keys_of, rows_of
from embryomap.measure.stains import Stain, expression_of, usable_stains
from embryomap.progress import progress
from embryomap.reproduce.evidence import Evidence
from embryomap.reproduce.scoring import against_module_count, enrichment_curves, network_of

WIDTH, HEIGHT, GRID_STEP = 160, 64, 6
KEYPOINT_SIZE = 3
"""OpenCV's patch is six times as wide, about a tenth of the embryo's length."""
TRAINING_IMAGES = 300

cv2.setNumThreads(0)


def measure(evidence: Evidence) -> pd.DataFrame:
    settings, ours = evidence.settings, evidence.network
    _ = evidence.anatomy  # Known to be there before the slow part starts.
    stains = usable_stains(
        rows_of(settings["rows"]),
        read_findings(evidence.files["outlines"]),
        settings["measure"],
        IMAGES.read(evidence.files["review"]),
    )
    stain_of = {stain.row.key: stain for stain in stains}
    rows = evidence.patterns.rows
    chosen = [stain_of[key] for key in keys_of(rows)]
    histograms = _word_counts(
        chosen, StackSettings(**settings["stacks"]), settings["codebook_size"], settings["seed"]
    )
    sift = network_of(evidence, histograms, list(rows["gene"]))
    return against_module_count(evidence, {"triangles": ours, "SIFT codebook": sift})


def _word_counts(stains: Sequence[Stain], stacks: StackSettings, words: int, seed: int) -> Floats:
    sample = np.random.default_rng(seed).permutation(len(stains))[:TRAINING_IMAGES]
    training = np.vstack([_descriptors(stains[index], stacks) for index in sample])
    words = min(words, len(training) // 5)
    codebook = MiniBatchKMeans(
        words, init="random", n_init=1, batch_size=4096, random_state=seed
    ).fit(training)
    found = (
        codebook.predict(_descriptors(s, stacks)) for s in progress(stains, "SIFT", len(stains))
    )
    return np.array([np.bincount(labels, minlength=words) for labels in found], float)


def _descriptors(stain: Stain, stacks: StackSettings) -> Floats:
    picture, embryo = stain.row.picture(stacks), stain.embryo
    read = expression_of(picture, stain)
    amount, _, corner = read.amount, read.usable, read.corner
    outline = picture.from_file(embryo.outline) - corner
    view = standard_view(amount, outline, embryo.ellipse.tilt, stain.flip, (HEIGHT, WIDTH))
    grid = (
        np.mgrid[GRID_STEP // 2 : WIDTH : GRID_STEP, GRID_STEP // 2 : HEIGHT : GRID_STEP]
        .reshape(2, -1)
        .T
    )
    inside = grid[np.hypot(*(grid / (WIDTH, HEIGHT) - 0.5).T) < 0.5]
    keypoints = [cv2.KeyPoint(float(x), float(y), KEYPOINT_SIZE, 0) for x, y in inside]
    grey = (255 * np.clip(view / max(view.max(), 1e-9), 0, 1)).astype(np.uint8)
    return np.asarray(cv2.SIFT.create().compute(grey, keypoints)[1], np.float32)


def draw(table: pd.DataFrame, evidence: Evidence, title: str) -> Figure:
    return enrichment_curves(table, "modules_asked", "Modules", title)

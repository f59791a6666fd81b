"""The features that GINI compares triangles with: a bag of visual words from dense SIFT.

SIFT describes a patch at each point of a grid over the embryo. k-means divides those descriptors
into words, and a stain's features are how often each word occurs in it.
"""

import cv2
import numpy as np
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

# Each stain is drawn at this size in pixels, and described at every GRID_STEP pixels.
WIDTH = 160
HEIGHT = 64
GRID_STEP = 6
KEYPOINT_SIZE = 3  # OpenCV's patch is six times as wide, about a tenth of the embryo's length.
TRAINING_STAINS = 300  # The words are learned from a random sample of this size.
MIN_DESCRIPTORS_PER_WORD = 5

cv2.setNumThreads(0)  # A job has one core.


def word_counts(evidence: Evidence) -> Floats:
    """Return the (stains, words) counts, with a row for each row of the evidence's patterns."""
    settings, seed = evidence.settings, evidence.settings["seed"]
    stacks, stains = StackSettings(**settings["stacks"]), _stains_of(evidence)
    sample = np.random.default_rng(seed).permutation(len(stains))[:TRAINING_STAINS]
    training = np.vstack([_descriptors(stains[index], stacks) for index in sample])
    words = min(settings["codebook_size"], len(training) // MIN_DESCRIPTORS_PER_WORD)
    codebook = MiniBatchKMeans(words, init="random", n_init=1, batch_size=4096, random_state=seed)
    codebook.fit(training)
    counts = [
        np.bincount(codebook.predict(_descriptors(stain, stacks)), minlength=words)
        for stain in progress(stains, "SIFT", len(stains))
    ]
    return np.array(counts, float)


def _stains_of(evidence: Evidence) -> list[Stain]:
    """Find the image and the outline behind each row of the patterns."""
    settings = evidence.settings
    stains = usable_stains(
        rows_of(settings["rows"]),
        read_findings(evidence.files["outlines"]),
        settings["measure"],
        IMAGES.read(evidence.files["review"]),
    )
    stain_of = {stain.row.key: stain for stain in stains}
    return [stain_of[key] for key in keys_of(evidence.patterns.rows)]


def _descriptors(stain: Stain, stacks: StackSettings) -> Floats:
    """Return the (points, 128) descriptors of a stain, turned anterior left and dorsal up."""
    picture, embryo = stain.picture(stacks), stain.embryo
    read = expression_of(picture, stain)
    outline = picture.from_file(embryo.outline) - read.corner
    view = standard_view(read.amount, outline, embryo.ellipse.tilt, stain.flip, (HEIGHT, WIDTH))
    first = GRID_STEP // 2
    grid = np.mgrid[first:WIDTH:GRID_STEP, first:HEIGHT:GRID_STEP].reshape(2, -1).T
    inside = grid[np.hypot(*(grid / (WIDTH, HEIGHT) - 0.5).T) < 0.5]  # Within the egg's ellipse.
    keypoints = [cv2.KeyPoint(float(x), float(y), KEYPOINT_SIZE, 0) for x, y in inside]
    grey = (255 * np.clip(view / max(view.max(), 1e-9), 0, 1)).astype(np.uint8)
    return np.asarray(cv2.SIFT.create().compute(grey, keypoints)[1], np.float32)

"""Learn terms from annotated genes: first each by itself, and then from each other's scores.

From scores to probabilities, and how well they rank.

Features of genes whose dot products are a Gaussian kernel between their bags of images.

Each image is compared with a few landmarks (Nyström's method), so that the cost grows with the
images and not with their square.

Folds of genes, each with its share of every term.

Ridge regression, with what each gene would score had it been left out.

The ways in which two patterns can be alike. None depends on how strong a stain is.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import linalg, sparse
from scipy.spatial.distance import cdist
from scipy.special import expit, logit

from embryomap.arrays import Booleans, Floats, Integers, Points
from embryomap.kmeans import unit_rows

NEWTON_STEPS, LONGEST_STEP = 25, 1


def fit_logistic(scores: Floats, labels: Booleans) -> Floats:
    """(2, terms) slopes and intercepts, by Platt's method, which never grows certain."""
    count = labels.sum(axis=0)
    targets = np.where(labels, (count + 1) / (count + 2), 1 / (len(labels) - count + 2))
    design = np.stack([scores.T, np.ones_like(scores.T)], axis=1)
    lines = np.column_stack([np.zeros(len(count)), logit(targets.mean(axis=0))])[:, :, None]
    for _ in range(NEWTON_STEPS):
        fitted = expit(np.sum(lines * design, axis=1, keepdims=True))
        curvature = (design * fitted * (1 - fitted)) @ design.mT + 1e-6 * np.eye(2)
        step = np.linalg.solve(curvature, design @ (targets.T[:, None] - fitted).mT)
        lines += step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / LONGEST_STEP, 1)
    return lines[:, :, 0].T


def auc(scores: Floats, labels: Booleans) -> Floats:
    """For each term, the chance that a gene with it outscores one without. Ties count half."""
    areas = []
    for column, has in zip(scores.T, labels.T, strict=True):
        others = np.sort(column[~has])
        beaten = np.searchsorted(others, column[has]) + np.searchsorted(
            others, column[has], "right"
        )
        areas.append(beaten.mean() / 2 / len(others) if beaten.size and others.size else 0.5)
    return np.array(areas)


def auc_error(labels: Booleans) -> Floats:
    """The standard error of each term's AUC, for scores that know nothing (Mann and Whitney)."""
    pairs = labels.sum(axis=0) * (~labels).sum(axis=0)
    return np.asarray(np.sqrt((len(labels) + 1) / (12 * np.maximum(pairs, 1))))


SURROUND, GRAIN, WINDOW = 0.06, 0.025, 0.06
"""Widths of Gaussians, in egg lengths."""
POOLED = 5
"""An organ may lie anywhere among this many neighbouring locations."""
WINDOWS_ALONG, WINDOWS_DOWN, WINDOW_EDGE = 6, 3, 0.1
QUANTILES = np.linspace(0.02, 0.98, 15)


def views(values: Floats, points: Points) -> Iterator[tuple[float, Floats]]:
    """Weights, each with (images, features). `points` are the locations, in egg lengths.

    A term names an organ, so half of the weight is on windows: two genes can share the hindgut
    and nothing else.
    """
    distances = cdist(points, points, "sqeuclidean")
    roots = np.sqrt(values)
    shape = _standard(roots)
    detail = _standard(roots - roots @ _blur(distances, SURROUND))
    grain = (roots - roots @ _blur(distances, GRAIN)) ** 2
    texture = _standard((grain @ _blur(distances, GRAIN)) ** 0.25)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :POOLED]
    peaks = _standard(detail[:, nearest].max(axis=2))
    for whole in (shape, detail, peaks):
        yield 1, whole
    for whole in (shape, detail):
        yield 0.2, np.quantile(whole, QUANTILES, axis=1).T
    windows = _windows(points)
    for (weight, whole), window in product(((1, shape), (1.5, peaks), (0.7, texture)), windows):
        inside = window > WINDOW_EDGE
        yield weight / len(windows), whole[:, inside] * window[inside]


def _windows(points: Points) -> Floats:
    """(windows, locations), around the locations that are nearest to an even grid."""
    steps = [(np.arange(count) + 0.5) / count for count in (WINDOWS_ALONG, WINDOWS_DOWN)]
    grid = points.min(axis=0) + np.ptp(points, axis=0) * np.array(list(product(*steps)))
    centres = points[np.unique(cdist(grid, points).argmin(axis=1))]
    return np.asarray(np.exp(-cdist(centres, points, "sqeuclidean") / (2 * WINDOW) ** 2))


def _blur(squared_distances: Floats, width: float) -> Floats:
    weights = np.exp(-squared_distances / (2 * width**2))
    return np.asarray(weights / weights.sum(axis=0))


def _standard(values: Floats) -> Floats:
    centred = values - values.mean(axis=1, keepdims=True)
    return np.asarray(centred / (centred.std(axis=1, keepdims=True) + 1e-9))


LANDMARKS, FEW_LANDMARKS = 1024, 256
"""A view of the whole embryo varies in more ways than any other, and gets them all."""
SHARPNESS = 1.5
"""Two typical landmarks have a kernel of exp(-SHARPNESS)."""
JITTER = 1e-3


def gene_features(
    values: Floats, gene_of_image: Integers, landmarks: Floats, points: Points
) -> Floats:
    """(genes, features), for images and landmarks at the same locations."""
    counts = np.bincount(gene_of_image)
    shares = 1 / counts[gene_of_image]
    averaging = sparse.csr_array(
        (shares, (gene_of_image, np.arange(len(values)))), (len(counts), len(values))
    )
    blocks = []
    for weight, view in views(np.vstack([landmarks, values]), points):
        marks, images = np.split(view.astype(np.float32), [len(landmarks)])
        marks = marks if view.shape[1] == len(points) else marks[:FEW_LANDMARKS]
        kernel = averaging @ gaussian_kernel(images, marks)
        blocks.append((np.sqrt(weight) * kernel @ whitening(marks)).astype(np.float32))
    return np.hstack(blocks)


def gaussian_kernel(rows: Floats, marks: Floats) -> Floats:
    """(rows, marks), at a width that the marks' own spread sets."""
    centre = marks.mean(axis=0)
    rows, marks = rows - centre, marks - centre
    ours, theirs = np.sum(rows**2, axis=1), np.sum(marks**2, axis=1)
    distances = ours[:, None] + theirs - 2 * rows @ marks.T
    return np.asarray(np.exp(-SHARPNESS * distances / (2 * theirs.mean() + 1e-9)))


def whitening(marks: Floats) -> Floats:
    """Turns a kernel to the marks into features."""
    kernel = gaussian_kernel(marks.astype(float), marks.astype(float)) + JITTER * np.eye(len(marks))
    return np.asarray(linalg.solve_triangular(linalg.cholesky(kernel), np.eye(len(marks))))


def pick_landmarks(rows: Floats, rng: np.random.Generator) -> Floats:
    return rows[rng.permutation(len(rows))[:LANDMARKS]]


FOLDS = 5


def stratified_folds(labels: Booleans, rng: np.random.Generator) -> Integers:
    """Each gene in turn goes to the fold that is shortest of its terms. Sizes stay level.

    A fold that held most of a rare term's genes would be predicted from hardly any.
    """
    scarcity = 1 / np.maximum(labels.sum(axis=0), 1)
    counts, folds = np.zeros((FOLDS, labels.shape[1])), np.zeros(len(labels), np.int64)
    shuffled = rng.permutation(len(labels))
    order = shuffled[np.argsort(-(labels * scarcity).max(axis=1)[shuffled], kind="stable")]
    for start in range(0, len(order), FOLDS):
        free = list(rng.permutation(FOLDS))
        for gene in order[start : start + FOLDS]:
            folds[gene] = free.pop(int(np.argmin(counts[free] @ (labels[gene] * scarcity))))
            counts[folds[gene]] += labels[gene]
    return folds


@dataclass(frozen=True)
class KernelRidge:
    """One inverse serves every fold, since taking genes out of it is a small update."""

    inverse: Floats

    @classmethod
    def of(cls, kernel: Floats, penalty: float) -> "KernelRidge":
        return cls(linalg.inv(kernel + penalty * np.eye(len(kernel))))

    def fit(self, targets: Floats, training: Booleans) -> tuple[Floats, Floats]:
        """Dual weights and leave-one-out scores. All three have rows for `training` alone."""
        across = self.inverse[np.ix_(~training, training)]
        update = np.linalg.solve(self.inverse[np.ix_(~training, ~training)], across)
        padded = np.zeros((len(training), targets.shape[1]))
        padded[training] = targets
        duals = (self.inverse @ padded)[training] - across.T @ (update @ targets)
        diagonal = np.diag(self.inverse)[training] - np.sum(across * update, axis=0)
        return duals, targets - duals / diagonal[:, None]


def fit_ridge(features: Floats, targets: Floats, penalty: float) -> tuple[Floats, Floats]:
    """Weights and leave-one-out scores, for few features."""
    solved = np.linalg.solve(
        features.T @ features + penalty * np.eye(features.shape[1]), features.T
    )
    weights, leverage = solved @ targets, np.sum(features * solved.T, axis=1, keepdims=True)
    return weights, targets - (targets - features @ weights) / (1 - leverage)


PENALTY = 2
"""In units of the genes' mean squared distance from their centre. Choosing it within each
fold adds more noise than it takes away."""
SECOND_PENALTY = 5
KINSHIP_POWER = 1.5
"""A term borrows the scores of others by this power of their correlation over genes."""


@dataclass(frozen=True)
class Classifier:
    """From a gene's features to the probability of each term."""

    centre: Floats
    weights: Floats
    marks: Floats
    second_weights: Floats
    kinship: Floats
    calibration: Floats

    def probabilities(self, features: Floats) -> Floats:
        first = (features - self.centre) @ self.weights
        scores = first @ self.kinship + _with_constant(first, self.marks) @ self.second_weights
        slope, intercept = self.calibration
        return np.asarray(expit(slope * np.arcsinh(scores) + intercept))


@dataclass(frozen=True)
class TermModel:
    landmarks: Floats
    points: Points
    classifier: Classifier

    def predict(self, values: Floats, gene_of_image: Integers) -> Floats:
        """(genes, terms) probabilities, for images at the model's locations."""
        features = gene_features(values, gene_of_image, self.landmarks, self.points)
        return self.classifier.probabilities(features)


def learn(
    values: Floats,
    gene_of_image: Integers,
    points: Points,
    labels: Booleans,
    annotated: Booleans,
    seed: int,
) -> tuple[TermModel, Floats]:
    """The model of all annotated genes, and every gene's (genes, terms) probabilities.

    No gene's own labels, nor those of its fold, have any part in its probabilities.
    """
    rng = np.random.default_rng(seed)
    folds = stratified_folds(labels[annotated], rng)
    landmarks = pick_landmarks(values, rng)
    features = gene_features(values, gene_of_image, landmarks, points)
    teacher = _Teacher(features[annotated], labels[annotated], seed)
    classifier = teacher.teach(folds >= 0)
    probabilities = classifier.probabilities(features)
    for fold in range(FOLDS):
        held = np.flatnonzero(annotated)[folds == fold]
        probabilities[held] = teacher.teach(folds != fold).probabilities(features[held])
    return TermModel(landmarks, points, classifier), probabilities


class _Teacher:
    """Holds what the folds share, none of which comes from labels."""

    def __init__(self, features: Floats, labels: Booleans, seed: int) -> None:
        self.centre, self.labels, self.seed = features.mean(axis=0), labels, seed
        self.features = features - self.centre
        kernel = (self.features @ self.features.T).astype(float)
        unit = np.diag(kernel).mean() + 1e-9
        self.ridge = KernelRidge.of(kernel, PENALTY * unit)

    def teach(self, training: Booleans) -> Classifier:
        """Each step learns from the leave-one-out scores of the step before it."""
        labels = self.labels[training]
        targets = labels - labels.mean(axis=0)
        duals, first = self.ridge.fit(targets, training)
        spread = first.std(axis=0) + 1e-9
        weights = self.features[training].T @ (duals / spread).astype(np.float32)
        first = first / spread

        marks = pick_landmarks(first, np.random.default_rng(self.seed))[:FEW_LANDMARKS]
        second_weights, second = fit_ridge(_with_constant(first, marks), targets, SECOND_PENALTY)
        kinship = np.maximum(unit_rows(targets.T) @ unit_rows(targets.T).T, 0) ** KINSHIP_POWER
        # The two opinions count alike.
        kinship /= 2 * (first @ kinship).std(axis=0) + 1e-9
        spread = 2 * second.std(axis=0) + 1e-9
        # Scores have long tails, in which a straight line would be too sure.
        calibration = fit_logistic(np.arcsinh(first @ kinship + second / spread), labels)
        return Classifier(
            self.centre, weights, marks, second_weights / spread, kinship, calibration
        )


def _with_constant(scores: Floats, marks: Floats) -> Floats:
    features = gaussian_kernel(scores, marks) @ whitening(marks)
    return np.column_stack([features, np.ones(len(scores))])

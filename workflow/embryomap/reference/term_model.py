"""The model that predicts a gene's anatomy terms from its stains.

1. Each stain is described in several views, such as its outline, its detail and its texture.
2. In each view it is compared with a sample of stains, the landmarks, by a Gaussian kernel
   (Nyström's method). The cost then grows with the number of stains and not with its square. A
   gene's features are the mean over its stains.
3. A ridge regression scores each term from the features.
4. Each term's score is refined from the scores of all terms, since organs go together.
5. A logistic regression turns the scores into probabilities.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import scipy
from scipy import linalg, sparse
from scipy.special import expit, logit

from embryomap.arrays import Booleans, Floats, Integers, Points
from embryomap.kmeans import unit_rows

FOLDS = 5

# The views. Widths are those of Gaussians, in egg lengths.
SURROUND_WIDTH = 0.06  # Detail is what remains when a blur of this width is subtracted.
TEXTURE_WIDTH = 0.025
PEAK_NEIGHBOURS = 5  # An organ may lie anywhere among this many neighbouring locations.
QUANTILES = np.linspace(0.02, 0.98, 15)  # They describe a pattern's values, wherever they lie.
WINDOW_GRID = (6, 3)  # The number of windows along the egg, and across it.
WINDOW_WIDTH = 0.06
MIN_WINDOW_WEIGHT = 0.1  # A location with less weight is outside the window.

# The kernel. A view of the whole embryo varies more than a window does, so it has more landmarks.
LANDMARKS = 1024
FEW_LANDMARKS = 256
KERNEL_SHARPNESS = 1.5  # Two typical landmarks have a kernel of exp(-KERNEL_SHARPNESS).
KERNEL_JITTER = 1e-3  # Keeps the kernel invertible where two landmarks are the same.

# The regressions. The first penalty is in units of the genes' mean squared distance from their
# centre. It is fixed, because choosing it within each fold adds more noise than it takes away.
FIRST_PENALTY = 2
SECOND_PENALTY = 5
KINSHIP_POWER = 1.5  # A term borrows another's score by this power of their correlation.
NEWTON_STEPS = 25
MAX_NEWTON_STEP = 1


@dataclass(frozen=True)
class Classifier:
    """Turns a gene's features into the probability of each term.

    The fields are stored under these names in term_model.npz, so they cannot be renamed.
    """

    centre: Floats  # The mean features of the genes that it learnt from.
    weights: Floats  # (features, terms), of the first regression.
    marks: Floats  # (landmarks, terms) first scores, with which the second regression compares.
    second_weights: Floats  # (landmarks + 1, terms).
    kinship: Floats  # (terms, terms): how much each term borrows from each other's first score.
    calibration: Floats  # (2, terms): the slopes and intercepts of the logistic regression.

    def probabilities(self, features: Floats) -> Floats:
        """Return (genes, terms) probabilities for (genes, features) features."""
        first = (features - self.centre) @ self.weights
        scores = first @ self.kinship + _score_features(first, self.marks) @ self.second_weights
        slope, intercept = self.calibration
        return np.asarray(expit(slope * np.arcsinh(scores) + intercept))


@dataclass(frozen=True)
class TermModel:
    """A classifier, with what is needed to compute its features for new stains."""

    landmarks: Floats  # (landmarks, locations) stains.
    points: Points  # The positions of the locations, in egg lengths.
    classifier: Classifier

    def predict(self, values: Floats, gene_of_stain: Integers) -> Floats:
        """Return (genes, terms) probabilities, for stains at the model's own locations."""
        features = gene_features(values, gene_of_stain, self.landmarks, self.points)
        return self.classifier.probabilities(features)


def learn(
    values: Floats,
    gene_of_stain: Integers,
    points: Points,
    labels: Booleans,
    annotated: Booleans,
    seed: int,
) -> tuple[TermModel, Floats]:
    """Return the model of all annotated genes, and every gene's (genes, terms) probabilities.

    `values` is (stains, locations), `labels` is (genes, terms), and `annotated` marks the genes
    whose labels are known. The probabilities are cross-validated: those of an annotated gene come
    from a model that saw neither its labels nor those of its fold.
    """
    rng = np.random.default_rng(seed)
    folds = stratified_folds(labels[annotated], rng)
    landmarks = _sample_rows(values, LANDMARKS, rng)
    features = gene_features(values, gene_of_stain, landmarks, points)
    trainer = _Trainer(features[annotated], labels[annotated], seed)
    classifier = trainer.train(np.ones(len(folds), bool))
    probabilities = classifier.probabilities(features)
    for fold in range(FOLDS):
        held_out = np.flatnonzero(annotated)[folds == fold]
        probabilities[held_out] = trainer.train(folds != fold).probabilities(features[held_out])
    return TermModel(landmarks, points, classifier), probabilities


def stratified_folds(labels: Booleans, rng: np.random.Generator) -> Integers:
    """Deal genes into folds of equal size, so that each fold gets its share of every term.

    If one fold held most genes of a rare term, they would be predicted from hardly any. So the
    genes with the rarest terms are dealt first, each to the fold that most lacks its terms.
    """
    rarity = 1 / np.maximum(labels.sum(axis=0), 1)
    shuffled = rng.permutation(len(labels))
    rarest_term = (labels * rarity).max(axis=1)
    order = shuffled[np.argsort(-rarest_term[shuffled], kind="stable")]
    term_counts = np.zeros((FOLDS, labels.shape[1]))
    folds = np.zeros(len(labels), np.int64)
    for start in range(0, len(order), FOLDS):
        free = list(rng.permutation(FOLDS))
        for gene in order[start : start + FOLDS]:
            already_held = term_counts[free] @ (labels[gene] * rarity)
            folds[gene] = free.pop(int(np.argmin(already_held)))
            term_counts[folds[gene]] += labels[gene]
    return folds


def auc(scores: Floats, labels: Booleans) -> Floats:
    """Return, for each term, the chance that a gene with it outscores a gene without it.

    Both arrays are (genes, terms). A tie counts half, and a term of all genes or of none gets 0.5.
    """
    areas = np.full(scores.shape[1], 0.5)
    for term, (score, has_term) in enumerate(zip(scores.T, labels.T, strict=True)):
        positives, negatives = score[has_term], np.sort(score[~has_term])
        if positives.size and negatives.size:
            below = np.searchsorted(negatives, positives, "left")
            below_or_tied = np.searchsorted(negatives, positives, "right")
            areas[term] = (below + below_or_tied).mean() / 2 / len(negatives)
    return areas


def auc_error(labels: Booleans) -> Floats:
    """Return the standard error of each term's AUC under random scores (Mann and Whitney)."""
    pairs = labels.sum(axis=0) * (~labels).sum(axis=0)
    return np.asarray(np.sqrt((len(labels) + 1) / (12 * np.maximum(pairs, 1))))


def gene_features(
    values: Floats, gene_of_stain: Integers, landmarks: Floats, points: Points
) -> Floats:
    """Return (genes, features), for stains and landmarks that share their locations.

    The dot product of two genes' features approximates the mean kernel between their stains.
    """
    counts = np.bincount(gene_of_stain)
    mean_by_gene = sparse.csr_array(
        (1 / counts[gene_of_stain], (gene_of_stain, np.arange(len(values)))),
        shape=(len(counts), len(values)),
    )
    blocks = []
    for weight, view in _views(np.vstack([landmarks, values]), points):
        marks, stains = np.split(view.astype(np.float32), [len(landmarks)])
        is_whole_embryo = view.shape[1] == len(points)
        if not is_whole_embryo:
            marks = marks[:FEW_LANDMARKS]
        kernel = mean_by_gene @ _gaussian_kernel(stains, marks)
        blocks.append((np.sqrt(weight) * kernel @ _nystrom_map(marks)).astype(np.float32))
    return np.hstack(blocks)


def _views(values: Floats, points: Points) -> Iterator[tuple[float, Floats]]:
    """Yield each way in which stains can be alike: its weight, and a (stains, features) array.

    No view depends on how strong a stain is. A term names an organ, and two genes can share the
    hindgut and nothing else, so half of the weight is on windows that each see part of the embryo.
    """
    squared_distances = scipy.spatial.distance.cdist(points, points, "sqeuclidean")
    wide_blur = _blur_matrix(squared_distances, SURROUND_WIDTH)
    fine_blur = _blur_matrix(squared_distances, TEXTURE_WIDTH)
    neighbours = np.argsort(squared_distances, axis=1, kind="stable")[:, :PEAK_NEIGHBOURS]
    roots = np.sqrt(values)
    shape = _standardise(roots)
    detail = _standardise(roots - roots @ wide_blur)
    peaks = _standardise(detail[:, neighbours].max(axis=2))
    texture = _standardise(((roots - roots @ fine_blur) ** 2 @ fine_blur) ** 0.25)

    for whole in (shape, detail, peaks):
        yield 1, whole
    for whole in (shape, detail):
        yield 0.2, np.quantile(whole, QUANTILES, axis=1).T
    windows = _windows(points)
    for weight, whole in ((1, shape), (1.5, peaks), (0.7, texture)):
        for window in windows:
            inside = window > MIN_WINDOW_WEIGHT
            yield weight / len(windows), whole[:, inside] * window[inside]


def _windows(points: Points) -> Floats:
    """Return (windows, locations) weights, centred on the locations nearest to an even grid."""
    steps = [(np.arange(count) + 0.5) / count for count in WINDOW_GRID]
    grid = points.min(axis=0) + np.ptp(points, axis=0) * np.array(list(product(*steps)))
    centres = points[np.unique(scipy.spatial.distance.cdist(grid, points).argmin(axis=1))]
    return np.asarray(
        np.exp(
            -scipy.spatial.distance.cdist(centres, points, "sqeuclidean") / (2 * WINDOW_WIDTH) ** 2
        )
    )


def _blur_matrix(squared_distances: Floats, width: float) -> Floats:
    weights = np.exp(-squared_distances / (2 * width**2))
    return np.asarray(weights / weights.sum(axis=0))


def _standardise(values: Floats) -> Floats:
    centred = values - values.mean(axis=1, keepdims=True)
    return np.asarray(centred / (centred.std(axis=1, keepdims=True) + 1e-9))


def _gaussian_kernel(rows: Floats, marks: Floats) -> Floats:
    """Return the (rows, marks) kernel. Its width is set by how far the landmarks are spread."""
    centre = marks.mean(axis=0)
    rows, marks = rows - centre, marks - centre
    row_squares, mark_squares = np.sum(rows**2, axis=1), np.sum(marks**2, axis=1)
    squared_distances = row_squares[:, None] + mark_squares - 2 * rows @ marks.T
    typical = 2 * mark_squares.mean() + 1e-9
    return np.asarray(np.exp(-KERNEL_SHARPNESS * squared_distances / typical))


def _nystrom_map(marks: Floats) -> Floats:
    """Return the matrix that turns a row's kernel with the landmarks into its features."""
    marks, identity = marks.astype(float), np.eye(len(marks))
    kernel = _gaussian_kernel(marks, marks) + KERNEL_JITTER * identity
    return np.asarray(linalg.solve_triangular(linalg.cholesky(kernel), identity))


def _sample_rows(rows: Floats, count: int, rng: np.random.Generator) -> Floats:
    return rows[rng.permutation(len(rows))[:count]]


def _score_features(scores: Floats, marks: Floats) -> Floats:
    """Return the features of the second regression: those of the first scores, and a constant."""
    features = _gaussian_kernel(scores, marks) @ _nystrom_map(marks)
    return np.column_stack([features, np.ones(len(scores))])


class _Trainer:
    """Trains a classifier on any subset of the genes.

    The costly part, the inverse of the kernel, is shared by all folds. That leaks nothing, because
    it does not depend on the labels.
    """

    def __init__(self, features: Floats, labels: Booleans, seed: int) -> None:
        self.centre = features.mean(axis=0)
        self.features = features - self.centre
        self.labels = labels
        self.seed = seed
        kernel = (self.features @ self.features.T).astype(float)
        mean_square = np.diag(kernel).mean() + 1e-9
        self.ridge = KernelRidge.of(kernel, FIRST_PENALTY * mean_square)

    def train(self, training: Booleans) -> Classifier:
        """Fit each step to the leave-one-out scores of the step before it.

        Those are what a new gene would score. A gene's fitted score would be too good.
        """
        labels = self.labels[training]
        targets = labels - labels.mean(axis=0)
        duals, first = self.ridge.fit(targets, training)
        first_spread = first.std(axis=0) + 1e-9
        weights = self.features[training].T @ (duals / first_spread).astype(np.float32)
        first = first / first_spread

        marks = _sample_rows(first, FEW_LANDMARKS, np.random.default_rng(self.seed))
        second_weights, second = _fit_ridge(_score_features(first, marks), targets, SECOND_PENALTY)
        correlations = unit_rows(targets.T) @ unit_rows(targets.T).T
        kinship = np.maximum(correlations, 0) ** KINSHIP_POWER
        # The borrowed scores and the second regression are scaled so that they count alike.
        kinship /= 2 * (first @ kinship).std(axis=0) + 1e-9
        second_spread = 2 * second.std(axis=0) + 1e-9
        scores = first @ kinship + second / second_spread
        # The scores have long tails, in which a straight line would be too sure.
        calibration = fit_logistic(np.arcsinh(scores), labels)
        return Classifier(
            self.centre, weights, marks, second_weights / second_spread, kinship, calibration
        )


@dataclass(frozen=True)
class KernelRidge:
    """Kernel ridge regression on subsets of the genes.

    One inverse serves every subset, because taking genes out of it is a small update.
    """

    inverse: Floats

    @classmethod
    def of(cls, kernel: Floats, penalty: float) -> "KernelRidge":
        return cls(linalg.inv(kernel + penalty * np.eye(len(kernel))))

    def fit(self, targets: Floats, training: Booleans) -> tuple[Floats, Floats]:
        """Return the dual weights and the leave-one-out scores.

        Like `targets`, both are (training genes, terms).
        """
        across = self.inverse[np.ix_(~training, training)]
        update = np.linalg.solve(self.inverse[np.ix_(~training, ~training)], across)
        padded = np.zeros((len(training), targets.shape[1]))
        padded[training] = targets
        duals = (self.inverse @ padded)[training] - across.T @ (update @ targets)
        diagonal = np.diag(self.inverse)[training] - np.sum(across * update, axis=0)
        return duals, targets - duals / diagonal[:, None]


def _fit_ridge(features: Floats, targets: Floats, penalty: float) -> tuple[Floats, Floats]:
    """Return the weights and leave-one-out scores of a ridge regression on a few features."""
    gram = features.T @ features + penalty * np.eye(features.shape[1])
    solver = np.linalg.solve(gram, features.T)
    weights = solver @ targets
    leverage = np.sum(features * solver.T, axis=1, keepdims=True)
    return weights, targets - (targets - features @ weights) / (1 - leverage)


def fit_logistic(scores: Floats, labels: Booleans) -> Floats:
    """Return the (2, terms) slopes and intercepts that turn scores into log odds.

    This is Platt's method: the targets stop short of 0 and 1, so a term whose genes are separated
    perfectly still gets a finite slope. All terms take their Newton steps together.
    """
    positives = labels.sum(axis=0)
    negatives = len(labels) - positives
    targets = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    design = np.stack([scores.T, np.ones_like(scores.T)], axis=1)  # (terms, 2, genes).
    lines = np.column_stack([np.zeros(len(positives)), logit(targets.mean(axis=0))])[:, :, None]
    for _ in range(NEWTON_STEPS):
        fitted = expit(np.sum(lines * design, axis=1, keepdims=True))
        gradient = design @ (targets.T[:, None] - fitted).mT
        curvature = (design * fitted * (1 - fitted)) @ design.mT + 1e-6 * np.eye(2)
        step = np.linalg.solve(curvature, gradient)
        lines += step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / MAX_NEWTON_STEP, 1)
    return lines[:, :, 0].T

"""Fit the stage network by gradient descent."""

import numpy as np
from scipy.linalg import solve

from embryomap.arrays import Floats, Integers
from embryomap.imaging.stage_network import CONVOLUTIONS, convolve, softmax, textures

EPOCHS, BATCH, DROPOUT = 50, 48, 0.4
MATRIX_RATE, PLAIN_RATE, WEIGHT_DECAY, MOMENTUM = 0.03, 0.003, 0.04, 0.9
NEIGHBOURS = 0.04
"""The share of a label that goes to each neighbouring stage, since age is continuous."""
MISLAID, SYMMETRIC, NEGATED, COVERED = 0.08, 0.2, 0.2, 0.4
"""The shares of examples that are flipped, made of one half and its mirror image (as embryos look
from above or below), given the opposite contrast, and partly covered."""
SPLICED = 0.6
"""The share of examples that end in another embryo of their stage, so that none is memorised."""
READOUT_PASSES, RIDGE, READOUT_GAIN, READOUT_NEIGHBOURS = 5, 0.4, 15, 0.2


def fit(features: Floats, labels: Integers, classes: int, seed: int) -> list[Floats]:
    """`features` is (embryos, distortions, rows, columns, channels); labels count from 0."""
    rng = np.random.default_rng(seed)
    weights = initial_weights(features[0, :1], classes, rng)
    means, squares = ([np.zeros_like(w) for w in weights] for _ in range(2))
    targets = NEIGHBOURS * (np.eye(classes, k=1) + np.eye(classes, k=-1))
    targets = (targets + np.diag(1 - targets.sum(axis=1))).astype(np.float32)
    order = np.concatenate([rng.permutation(len(labels)) for _ in range(EPOCHS)])
    of_stage = [np.flatnonzero(labels == label) for label in range(classes)]
    steps = len(order) // BATCH
    for step, rows in enumerate(order[: steps * BATCH].reshape(steps, BATCH)):
        partners = np.array([rng.choice(of_stage[label]) for label in labels[rows]])
        batch, others = (
            features[chosen, rng.integers(features.shape[1], size=BATCH)]
            for chosen in (rows, partners)
        )
        for index in np.flatnonzero(rng.random(BATCH) < SPLICED):
            cut = round(rng.uniform(0.2, 0.8) * batch.shape[2])
            batch[index, :, cut:] = others[index, :, cut:]
        batch = _varied(batch, rng)
        kept = (rng.random((BATCH, len(weights[-2]))) > DROPOUT) / np.float32(1 - DROPOUT)
        pace = min((step + 1) / 30, 1 - step / steps)
        for weight, gradient, mean, square in zip(
            weights, gradients(weights, batch, targets[labels[rows]], kept), means, squares,
            strict=True,
        ):  # fmt: skip
            mean += (1 - MOMENTUM) * (gradient - mean)
            if weight.ndim == 2 and weight is not weights[-2]:
                ahead = _orthogonal(gradient + MOMENTUM * (mean - gradient))
                weight -= pace * MATRIX_RATE * (ahead + WEIGHT_DECAY * weight)
            else:
                square += max(0.01, 1 / (step + 1)) * (gradient**2 - square)
                weight -= pace * PLAIN_RATE * mean / (np.sqrt(square) + 1e-8)
    return weights


def fit_readout(
    weights: list[Floats], features: Floats, labels: Integers, classes: int, seed: int
) -> Floats:
    """Ridge regression on `textures`: of the embryos as they are, and then of varied ones."""
    rng, seen = np.random.default_rng(seed), []
    for distortion in range(READOUT_PASSES):
        for start in range(0, len(labels), BATCH):
            batch = features[start : start + BATCH, distortion].astype(np.float32)
            seen.append(textures(convolve(weights, _varied(batch, rng) if distortion else batch)))
    inputs = np.vstack(seen)[:, :-1]
    near = np.eye(classes) + READOUT_NEIGHBOURS * (np.eye(classes, k=1) + np.eye(classes, k=-1))
    targets = np.tile(near[labels], (READOUT_PASSES, 1)).astype(np.float32)
    inputs -= (centre := inputs.mean(axis=0))
    gram = inputs.T @ inputs
    gram[np.diag_indices_from(gram)] += RIDGE * READOUT_PASSES * np.trace(gram) / len(inputs)
    slopes = solve(gram, inputs.T @ targets, assume_a="pos")
    return READOUT_GAIN * np.vstack([slopes, targets.mean(axis=0) - centre @ slopes])


def initial_weights(example: Floats, classes: int, rng: np.random.Generator) -> list[Floats]:
    weights, channels = [], example.shape[-1]
    for side, _, made in CONVOLUTIONS:
        inputs, channels = side * side * channels, made
        weights += [rng.normal(0, np.sqrt(2 / inputs), (inputs, made)), np.zeros(made)]
    weights += [np.zeros((convolve(weights, example)[-1][1].size, classes)), np.zeros(classes)]
    return [weight.astype(np.float32) for weight in weights]


def gradients(weights: list[Floats], batch: Floats, targets: Floats, kept: Floats) -> list[Floats]:
    """Of the mean cross-entropy. `kept` is the dropout's factor for each of the last features."""
    layers = convolve(weights, batch)
    last = layers[-1][1].reshape(len(batch), -1) * kept
    error = (softmax(last @ weights[-2] + weights[-1]) - targets) / len(batch)
    found = [last.T @ error, error.sum(axis=0)]
    error = error @ weights[-2].T * kept
    for index, (seen, maps) in reversed(list(enumerate(layers))):
        error = (error.reshape(maps.shape) * (maps > 0)).reshape(-1, maps.shape[-1])
        bias = np.ones(len(error), error.dtype) @ error
        found = [seen.reshape(len(error), -1).T @ error, bias, *found]
        if index:
            side, stride, _ = CONVOLUTIONS[index]
            count, height, width, channels = layers[index - 1][1].shape
            below = np.zeros((count, height + 2, width + 2, channels), error.dtype)
            for place, part in enumerate(weights[2 * index].reshape(side * side, channels, -1)):
                y, x = divmod(place, side)
                reached = below[:, y::stride, x::stride][:, : maps.shape[1], : maps.shape[2]]
                reached += (error @ part.T).reshape(reached.shape)
            error = below[:, 1:-1, 1:-1]
    return found


def _orthogonal(matrix: Floats) -> Floats:
    """Newton-Schulz steps bring the singular values near 1, as in the Muon optimiser."""
    matrix = matrix / (np.linalg.norm(matrix) + 1e-12)
    for _ in range(4):
        gram = matrix.T @ matrix
        matrix = 3.4445 * matrix + matrix @ (2.0315 * gram @ gram - 4.775 * gram)
    return matrix


def _varied(batch: Floats, rng: np.random.Generator) -> Floats:
    batch = batch.astype(np.float32)
    height, width = batch.shape[1:3]
    for view in batch:
        if rng.random() < SYMMETRIC:
            half = view[:: rng.choice([1, -1])]
            half[height // 2 :] = half[: height // 2][::-1]
        if rng.random() < MISLAID:
            view[:] = view[:: rng.choice([1, -1]), :: rng.choice([1, -1])]
        if rng.random() < NEGATED:
            view[..., :2] *= -1
        if rng.random() < COVERED:
            y, x = rng.integers(height - 8), rng.integers(width - 12)
            view[y : y + 12, x : x + 18, :2] = 0
        view[:] = np.roll(view, (rng.integers(-1, 2), rng.integers(-2, 3)), (0, 1))
    return batch

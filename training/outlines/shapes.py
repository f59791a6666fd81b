"""The embryos that scenes are made of, and how they are laid out in a frame."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy import ndimage

from embryomap.arrays import Floats, Points
from embryomap.imaging.background import FAINTEST_TISSUE
from embryomap.imaging.outlines import OUTLINE_VERTICES, largest_piece, trace
from embryomap.mesh.polygon import resample, smooth
from embryomap.mesh.sampling import fill_polygon

LABELS = Path(__file__).with_name("real_frames.json")
LENGTH, HEIGHT, MARGIN = 240, 96, 24  # A sprite's embryo, and the room around it, in pixels.
SPRITE_SHAPE = HEIGHT + 2 * MARGIN, LENGTH + 2 * MARGIN
CENTRE = np.array([LENGTH, HEIGHT]) / 2 + MARGIN - 0.5
FAR = -0.1  # The depth of whatever is far from any embryo.

T = TypeVar("T")


@dataclass(frozen=True)
class Sprite:
    """A level embryo. Its planes are its depth, in egg lengths, and three of absorbance."""

    outline: Points
    planes: Floats
    small_planes: Floats
    """The planes, blurred for drawing at a small size."""


@dataclass(frozen=True)
class Body:
    """A sprite in a scene. An expression domain whose embryo is invisible is not `is_embryo`."""

    sprite: Sprite
    matrix: Floats
    is_embryo: bool = True

    @property
    def outline(self) -> Points:
        return np.asarray(self.sprite.outline @ self.matrix[:, :2].T + self.matrix[:, 2])

    @property
    def length(self) -> float:
        return LENGTH * float(np.hypot(*self.matrix[:, 0]))

    def moved(self, shift: Points) -> "Body":
        matrix = np.column_stack([self.matrix[:, :2], self.matrix[:, 2] + shift])
        return Body(self.sprite, matrix, self.is_embryo)


@dataclass(frozen=True)
class Stock:
    """Real pictures with their outlines, and the sprites that are made from the cut-outs."""

    cutouts: list[tuple[Floats, Points]]
    frames: list[tuple[Floats, Points]]
    """Real photographs, with outlines that are model-labelled."""
    fixed: list[Sprite]
    """Fixed embryos, with their folds and dents."""
    eggs: list[Sprite]
    """Smooth shapes, as in the vitelline membrane."""
    discs: list[Sprite]
    domains: list[Sprite]


def pick(rng: Generator, choices: list[T]) -> T:
    return choices[rng.integers(len(choices))]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def read_rgb(path: Path) -> Floats:
    return np.asarray(Image.open(path).convert("RGB"), np.float32) / 255


def read_stock(data: Path, rng: Generator) -> Stock:
    colour = sorted(data.glob("flyexpress-colour/images/*"))
    grey = sorted(data.glob("flyexpress-staged/images/*"))[::2]
    cutouts = [(pixels, cutout_outline(pixels)) for pixels in map(read_rgb, colour + grey)]
    labels = json.loads(LABELS.read_text())
    frames = [(read_rgb(data / name), np.array(labels[name]["outline"])) for name in labels]
    fixed, textures = [], []
    for pixels, outline in cutouts[: len(colour)] + cutouts[len(colour) :: 6]:
        outline = (outline + 0.5) * LENGTH / pixels.shape[1] - 0.5 + MARGIN
        textures.append(_texture(pixels, outline))
        fixed.append(_sprite(smooth(outline, 0.6), textures[-1]))
    textures = textures[: len(colour)]

    def sprites(outlines: list[Points]) -> list[Sprite]:
        return [_sprite(outline, pick(rng, textures)) for outline in outlines]

    return Stock(
        cutouts,
        frames,
        fixed=fixed + fixed[: len(colour)],  # The sharp ones in colour count twice.
        eggs=sprites([_egg(rng) for _ in range(150)]),
        discs=sprites([_disc(rng) for _ in range(12)]),
        domains=sprites([_domain(rng) for _ in range(40)]),
    )


def cutout_outline(pixels: Floats) -> Points:
    """On pure white, the edge lies where a pixel is half as dark as the tissue just inside it."""
    darkness = 1 - pixels.min(axis=2)
    gap = 2 * round(pixels.shape[1] / 100) + 1
    closed = ndimage.grey_closing(np.pad(darkness > FAINTEST_TISSUE, gap), gap)
    body = largest_piece(closed[gap:-gap, gap:-gap])
    coverage = darkness / np.maximum(ndimage.maximum_filter(darkness, 5), FAINTEST_TISSUE)
    return trace(np.maximum(ndimage.minimum_filter(body, 3), coverage * body))


def signed_depth(outline: Points, shape: tuple[int, ...] = SPRITE_SHAPE) -> Floats:
    """Return each pixel's distance inside the outline, from a mask that is three times as fine."""
    mask = fill_polygon(3 * resample(outline, 256) + 4, 3 * shape[0] + 6, 3 * shape[1] + 6)
    inside, outside = (
        cv2.distanceTransform(part.astype(np.uint8), cv2.DIST_L2, 5) for part in (mask, ~mask)
    )
    depth = np.where(mask, inside - 0.5, 0.5 - outside)[3:-3, 3:-3] / 3
    return np.asarray(cv2.resize(depth, shape[1::-1], interpolation=cv2.INTER_AREA))


def _texture(pixels: Floats, outline: Points) -> Floats:
    """Return a cut-out's absorbance, mirrored at its edge so that none of the white is left."""
    fringe = 1.2 * max(1, LENGTH / pixels.shape[1])
    pixels = np.asarray(cv2.resize(pixels, (LENGTH, HEIGHT), interpolation=cv2.INTER_CUBIC))
    pixels = np.pad(pixels, ((MARGIN, MARGIN), (MARGIN, MARGIN), (0, 0)))
    is_outside = signed_depth(outline) < fringe
    nearest = ndimage.distance_transform_edt(is_outside, return_indices=True)[1]
    mirrored = 2 * nearest - np.indices(is_outside.shape)
    rows, columns = (mirrored[axis].clip(0, is_outside.shape[axis] - 1) for axis in (0, 1))
    absorbance = -np.log(pixels[tuple(nearest[:, rows, columns])].clip(0.03, 1))
    return np.asarray(absorbance - np.percentile(absorbance[~is_outside], 25, axis=0).clip(0, 0.35))


def _sprite(outline: Points, texture: Floats) -> Sprite:
    outline = resample(outline, OUTLINE_VERTICES)
    depth = np.maximum(signed_depth(outline) / LENGTH, FAR)
    planes = np.dstack([depth, texture]).astype(np.float32)
    small = np.dstack([depth, cv2.blur(texture, (4, 4))]).astype(np.float32)
    return Sprite(outline, planes, small)


def _egg(rng: Generator) -> Points:
    """Return an ellipse that may be blunt, tapered and bent."""
    phase = np.linspace(0, 2 * np.pi, 256, endpoint=False)
    x, y = np.cos(phase), np.sin(phase)
    if rng.random() < 0.85:
        bluntness = rng.uniform(1.85, 2.7)
        x, y = np.array([x, y]) / (abs(x) ** bluntness + abs(y) ** bluntness) ** (1 / bluntness)
        y = y * (1 + rng.uniform(0, 0.2) * x) + rng.uniform(0, 0.35) * x**2
    points = np.column_stack([x, y])
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0) - 0.5
    return np.asarray(CENTRE + points * (LENGTH, HEIGHT))


def _disc(rng: Generator) -> Points:
    phase = np.linspace(0, 2 * np.pi, 256, endpoint=False)
    radius = 0.6 * HEIGHT * (1 + 0.02 * np.sin(rng.integers(2, 6) * phase))
    return np.asarray(CENTRE + (radius * np.array([np.cos(phase), np.sin(phase)])).T)


def _domain(rng: Generator) -> Points:
    """Return the part of an egg that a gene's expression might light up."""
    points = (_egg(rng) - CENTRE) / (LENGTH, HEIGHT)
    if rng.random() < 0.4:
        points[:, 0] = points[:, 0].clip(None, rng.uniform(-0.1, 0.22))
    else:
        reach = rng.uniform(0.25, 0.55)
        points = points.clip((-reach, rng.uniform(-0.1, 0.15)), (reach, 1))
    hull = cv2.convexHull((CENTRE + points * (LENGTH, HEIGHT)).astype(np.float32))
    return np.asarray(hull[:, 0], float)


def body_at(rng: Generator, sprite: Sprite, centre: Points, length: float, angle: float) -> Body:
    """Place a sprite, mirrored and made stouter or more slender at random."""
    stretch = rng.choice([-1, 1], 2) * (1, np.exp(rng.normal(-0.06, 0.15))) * length / LENGTH
    linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * stretch
    return Body(sprite, np.column_stack([linear, centre - linear @ CENTRE]))


def lay_out(rng: Generator, stock: Stock, size: Points, glows: bool) -> tuple[list[Body], Points]:
    """Return a scene's bodies and its (width, height), which a tight crop makes smaller."""
    sprites = stock.fixed if rng.random() < (0.35 if glows else 0.6) else stock.eggs
    layouts = ["one", "tight", "neighbours", "slide", "close-up", "end-on", "domain", "empty"]
    layout = rng.choice(layouts, p=[0.15, 0.15, 0.21, 0.29, 0.04, 0.03, 0.1, 0.03])
    if layout == "empty":
        return [], size
    if layout == "slide":
        length = rng.triangular(0.045, 0.22, 0.5) * size[0]
        count = min(int(rng.uniform(0.15, 1.25) ** 2 * size.prod() / length**2) + 1, 50)
        angle, disorder = rng.uniform(0, np.pi), pick(rng, [0.15, 3, 3])
        places = rng.uniform(0, size, (count, 2))
        bodies = [
            body_at(
                rng,
                pick(rng, sprites),
                place,
                length * rng.uniform(0.85, 1.15),
                rng.normal(angle, disorder),
            )
            for place in places
        ]
        return _packed(rng, bodies, size, pick(rng, [0, 0.3, 0.8])), size

    angle = rng.normal(0, pick(rng, [0.03, 0.15, 0.15, 2]))
    if layout == "close-up":
        centre = size * rng.uniform(0.1, 0.9, 2)
        return [
            body_at(rng, pick(rng, sprites), centre, size[0] * rng.uniform(1.2, 3), angle)
        ], size
    if layout == "end-on":
        sprites = stock.discs
    if layout == "domain" and glows:
        sprites = stock.domains
    body = body_at(rng, pick(rng, sprites), size / 2, LENGTH, angle)
    fill = rng.uniform(0.85, 1) if layout == "tight" else rng.triangular(0.3, 0.88, 1)
    linear = body.matrix[:, :2] * fill * (size / np.ptp(body.outline, axis=0)).min()
    body = Body(body.sprite, np.column_stack([linear, [0, 0]]), sprites is not stock.domains)
    body = body.moved(-body.outline.min(axis=0))
    extent = np.ptp(body.outline, axis=0)
    if layout == "tight":
        margins = rng.uniform(-0.012, pick(rng, [0.008, 0.03, 0.08]), (2, 2)) * body.length
        cropped = np.minimum(np.rint(extent + margins.sum(axis=0)), size).astype(int)
        return [body.moved(margins[0] - 0.5)], cropped
    body = body.moved((size - extent) * rng.beta(2, 2, 2))
    if rng.random() < 0.1:
        body = body.moved(rng.normal(0, 0.18, 2) * size)
    if layout != "neighbours":
        return [body], size
    others = [
        body_at(
            rng,
            pick(rng, sprites),
            rng.uniform(-0.3, 1.3, 2) * size,
            body.length * rng.uniform(0.85, 1.15),
            rng.normal(angle, pick(rng, [0.15, 1])),
        )
        for _ in range(rng.integers(1, 5))
    ]
    return _packed(rng, [body, *others], size, 0.7), size


def _packed(rng: Generator, bodies: list[Body], size: Points, stickiness: float) -> list[Body]:
    """Move each body clear of those before it. A sticky one touches, and a few overlap."""
    taken = np.zeros((3 * size[::-1]).tolist(), np.uint8)  # The frame, and as much on each side.
    placed: list[Body] = []
    for body in bodies:
        if placed:
            if rng.random() < stickiness:
                beside = pick(rng, placed).outline.mean(axis=0)
                body = body.moved(beside - body.outline.mean(axis=0))
            direction = rng.normal(size=2)
            direction *= body.length / np.hypot(*direction)
            shifts = np.linspace(0, 1.5, 100)[:, None] * direction
            rim = body.outline[::3]
            probes = np.vstack([rim, rim.mean(axis=0)]) + size + shifts[:, None]
            x, y = probes.astype(int).clip(0, 3 * size - 1).T
            is_free = ~taken[y, x].any(axis=0)
            if not is_free.any():
                continue
            pressed = rng.uniform(0.05, 0.2) if rng.random() < 0.1 else rng.uniform(0, 0.025)
            body = body.moved(shifts[is_free.argmax()] - pressed * direction)
        outline = body.outline
        if ((outline > 0) & (outline < size)).all(axis=1).any():
            cv2.fillPoly(taken, [np.rint(outline + size).astype(np.int32)], 1)
            placed.append(body)
    return placed

"""Paint synthetic scenes: embryos as each kind of microscope shows them, among clutter.

The numbers here are ranges to draw from, and are meant to be wider than what microscopes give. When
the networks fail on a kind of picture, paint that kind.
"""

import string
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from embryomap.arrays import Floats, Points
from training.outlines.shapes import (
    CENTRE,
    FAR,
    HEIGHT,
    LENGTH,
    Body,
    Stock,
    lay_out,
    log_uniform,
    pick,
)

SIZES = [(256, 192), (256, 192), (256, 176), (256, 128), (256, 112), (192, 192)]
TILE = 640  # Noise is cut from tiles of this size, which is far cheaper than drawing it.
GRAINS = (0, 0.7, 1.2, 2, 3.5, 6, 12, 25, 50)


@dataclass(frozen=True)
class Scene:
    """A picture of (height, width, 3), and the truth about it."""

    pixels: Floats
    outlines: list[Points]
    is_embryo: list[bool]
    depth: Floats
    """How deep each pixel lies in an embryo, in egg lengths. It is negative outside."""
    second_depth: Floats
    """The same for the next embryo, which is positive where two overlap."""
    decoys: list[Points]
    """The outlines of things that might be taken for embryos."""


@dataclass(frozen=True)
class Layer:
    """Bodies that are painted alike. Each array has a value for each pixel of the scene."""

    depth: Floats
    texture: Floats
    along: Floats
    down: Floats
    gain: Floats
    length: float

    def within(self, depth: float, softness: float = 0) -> Floats:
        """Return 1 where the embryo is deeper than this, and 0 elsewhere."""
        width = max(softness, 1 / self.length)
        return np.asarray(((self.depth - depth) / width + 0.5).clip(0, 1))

    def line(self, depth: float, width: float) -> Floats:
        """Return a ridge at this depth. One that is thinner than a pixel is fainter instead."""
        drawn = max(width, 1 / self.length)
        return np.asarray((1 - abs(self.depth - depth) / drawn).clip(0) * (width / drawn) ** 0.5)


@cache
def _noise_tile(grain: float) -> Floats:
    tile = np.random.default_rng(round(10 * grain)).standard_normal((TILE, TILE), np.float32)
    if grain:
        tile[:] = cv2.GaussianBlur(tile, (0, 0), grain)
    return np.asarray((tile - tile.mean()) / tile.std())


@cache
def _nuclei_tile(spacing: int) -> Floats:
    rng = np.random.default_rng(spacing)
    rows, columns = np.indices((TILE // spacing, TILE // spacing))
    places = np.stack([rows, columns + rows % 2 / 2]) + rng.normal(0, 0.13, (2, *rows.shape))
    tile = np.zeros((TILE, TILE), np.float32)
    tile[tuple((places * spacing).astype(int) % TILE)] = rng.uniform(0.6, 1, rows.shape)
    tile[:] = cv2.GaussianBlur(tile, (0, 0), spacing / 4)
    return np.asarray((tile / np.percentile(tile, 85)).clip(0, 1))


def _cut(rng: Generator, tile: Floats, shape: tuple[int, ...]) -> Floats:
    top, left = rng.integers(TILE - shape[0]), rng.integers(TILE - shape[1])
    return tile[top : top + shape[0], left : left + shape[1]]


def noise(rng: Generator, shape: tuple[int, ...], grain: float) -> Floats:
    """Return noise with an SD of 1, smoothed over about `grain` pixels."""
    return _cut(rng, _noise_tile(min(GRAINS, key=lambda known: abs(known - grain))), shape)


def _blur(image: Floats, sigma: float) -> Floats:
    if sigma > 2.5:
        side = int(2.4 * sigma) | 1
        return np.asarray(cv2.blur(cv2.blur(image, (side, side)), (side, side)))
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma))


def _tinted(colour: Floats | list[float], plane: Floats) -> Floats:
    """Return (3, height, width). Scenes are painted with their channels first, which is faster."""
    return np.asarray(colour, np.float32)[:, None, None] * plane


def _draw_layer(rng: Generator, bodies: list[Body], depth: Floats, second: Floats) -> Layer:
    """Draw bodies into a new layer, and into the scene's `depth` and `second` depth."""
    height, width = depth.shape
    planes = np.zeros((7, height, width), np.float32)
    planes[0] = FAR
    variety = pick(rng, [0.1, 0.3, 0.7]) if len(bodies) > 1 else 0
    for body in bodies:
        outline, margin = body.outline, 0.1 * body.length
        left, top = np.maximum(outline.min(axis=0) - margin, 0).astype(int)
        right, bottom = np.minimum(outline.max(axis=0) + margin, (width, height)).astype(int)
        if right <= left or bottom <= top:
            continue
        matrix = body.moved(-np.array([left, top])).matrix
        source = body.sprite.planes if body.length > 110 else body.sprite.small_planes
        drawn = cv2.warpAffine(source, matrix, (right - left, bottom - top), borderValue=FAR)
        own, box = drawn[..., 0], np.s_[top:bottom, left:right]
        back = cv2.invertAffineTransform(matrix)
        back[:, 2] -= CENTRE
        back = (back / [[LENGTH], [HEIGHT]]).astype(np.float32)
        y, x = (np.arange(side, dtype=np.float32) for side in own.shape)
        along, down = (row[0] * x + (row[1] * y + row[2])[:, None] for row in back)
        values = [*np.moveaxis(drawn, 2, 0), along, down, np.float32(rng.lognormal(0, variety))]
        is_nearest = own > planes[0][box]
        for plane, value in zip(planes, values, strict=True):
            np.copyto(plane[box], value, where=is_nearest)
        second[box] = np.maximum(second[box], np.minimum(depth[box], own))
        depth[box] = np.maximum(depth[box], own)
    return Layer(planes[0], planes[1:4], planes[4], planes[5], planes[6], bodies[0].length)


def _pattern(rng: Generator, layer: Layer) -> Floats:
    """Return where a gene is expressed, from 0 to 1."""
    x, y = layer.along, layer.down
    sharpness = log_uniform(rng, 1.5, 30)
    kind = pick(rng, ["stripes", "band", "ends", "side", "gradient", "organ", "patches", "real"])
    if kind == "stripes":
        field = np.sin(
            rng.uniform(15, 75) * (x + rng.normal(0, 0.2) * x * y * y) + rng.uniform(0, 6)
        )
        field = np.minimum(field / 3, 5 * (rng.uniform(0.25, 0.7) - abs(x - 0.05)))
    elif kind == "band":
        field = 5 * (rng.uniform(0.04, 0.35) - abs(x - rng.uniform(-0.5, 0.5)))
    elif kind == "ends":
        field = 5 * (abs(x) - rng.uniform(0.25, 0.47))
    elif kind == "side":
        field = 2 * (rng.uniform(0.1, 0.35) - abs(y - rng.uniform(0.1, 0.5)))
        field = np.minimum(field, 5 * (rng.uniform(0.25, 0.6) - abs(x)))
    elif kind == "gradient":
        return np.asarray(np.exp(-(x + 0.5).clip(0) / rng.uniform(0.12, 0.5)))
    elif kind == "organ":
        across = (x - rng.uniform(-0.2, 0.2)) / rng.uniform(0.1, 0.35)
        field = 1 - np.hypot(across, (y - rng.uniform(-0.25, 0.25)) / rng.uniform(0.1, 0.3))
        field += 0.15 * noise(rng, x.shape, 0.04 * layer.length)
    elif kind == "patches":
        grain = log_uniform(rng, 0.01, 0.08) * layer.length
        field = (noise(rng, x.shape, grain) - rng.uniform(0, 1.5)) / 4
    else:
        return np.asarray((layer.texture[0] / max(layer.texture[0].max(), 0.2) * 1.5).clip(0, 1))
    return np.asarray((sharpness * field + 0.5).clip(0, 1))


def _absorbance(rng: Generator, layer: Layer) -> Floats:
    """Return the (3, height, width) absorbance of embryos in transmitted light."""
    shape, length, inside = layer.depth.shape, layer.length, layer.within(0)
    style = pick(rng, ["stained", "stained", "stained", "pale", "pale", "live", "live", "flat"])
    thickness = np.sqrt((layer.depth / rng.uniform(0.02, 0.2)).clip(0, 1))
    tint = 1 + rng.normal(0, pick(rng, [0.05, 0.25]), 3)
    if style == "live":
        cortex = rng.uniform(0.005, 0.07)
        wavy = layer.depth + rng.uniform(0, 0.012) * noise(rng, shape, 0.04 * length)
        yolk = ((wavy - cortex) / rng.uniform(0.01, 0.09) + 0.3).clip(0, 1)
        yolk *= log_uniform(rng, 0.3, 2.8) * (1 + rng.uniform(0, 0.5) * layer.texture[0])
        body = _tinted(tint, yolk + rng.uniform(-0.15, 0.7) * thickness)
    elif style == "flat":
        body = _tinted(tint, log_uniform(rng, 0.06, 1) * inside)
    elif style == "pale":
        body = np.tanh(layer.texture / 0.15) * rng.uniform(0.03, 0.15)
        body += _tinted(tint + rng.normal(0, 0.3, 3), rng.uniform(-0.03, 0.12) * thickness)
    else:
        body = layer.texture * log_uniform(rng, 0.5, 1.6)
        body += _tinted(tint, log_uniform(rng, 0.03, 0.7) * pick(rng, [inside, thickness]))
    if rng.random() < (0.9 if style == "flat" else 0.3):
        dye = rng.permutation([1, rng.uniform(0.5, 1.1), rng.uniform(0.2, 0.8)])
        body += _tinted(dye, log_uniform(rng, 0.15, 2) * _pattern(rng, layer))
    body *= layer.gain * inside
    if style == "flat":
        return body

    # Interference contrast shows the slope of the optical path, and any contrast shows the edge.
    optics = np.zeros(shape, np.float32)
    if style == "pale" or rng.random() < 0.5:
        bumps = rng.uniform(0, 0.25) * noise(rng, shape, length * log_uniform(rng, 0.004, 0.015))
        path = _blur(inside * (0.5 + thickness + bumps), rng.uniform(0.5, 1.3))
        turn = rng.uniform(0, 2 * np.pi)
        slope = cv2.Sobel(path, -1, 1, 0) * float(np.cos(turn))
        slope += cv2.Sobel(path, -1, 0, 1) * float(np.sin(turn))
        optics += log_uniform(rng, 0.008, 0.07) * slope
    width = log_uniform(rng, 0.003, 0.014)
    if style == "live":
        optics += log_uniform(rng, 0.15, 1.6) * layer.line(0.6 * width, width)
    elif style == "pale" or rng.random() < 0.4:
        optics += log_uniform(rng, 0.02, 0.2) * layer.line(0.6 * width, width)
    if rng.random() < 0.5:
        reach = log_uniform(rng, 0.008, 0.07)
        halo = (1 + layer.depth / reach).clip(0, 1) ** 2 * (1 - inside)
        optics += rng.uniform(-0.2, 0.12) * (0.3 if style == "pale" else 1) * halo
    return np.asarray(body + optics)


def _glow(rng: Generator, layer: Layer, is_domain: bool) -> Floats:
    """Return the (3, height, width) light of fluorescent embryos, or of those lit from the side."""
    shape, length, inside = layer.depth.shape, layer.length, layer.within(0)
    style = pick(rng, ["flat", "surface", "surface", "tissue", "section", "section", "dim"])
    if is_domain or (style == "dim" and length < 70):
        style = pick(rng, ["flat", "surface"])
    spacing = int(np.clip(length * rng.uniform(0.012, 0.035), 2, 12))
    contrast = rng.uniform(0, 1) if length > 70 and style != "flat" else 0
    nuclei = 1 - contrast + contrast * _cut(rng, _nuclei_tile(spacing), shape)
    membrane = 0.0
    if style == "flat":
        tissue = inside
    elif style == "surface":
        # A projection fades towards its edge, where the embryo is thin. A surface may brighten.
        rim = log_uniform(rng, 0.1, 2)
        thickness = (layer.depth / rng.uniform(0.03, 0.2)).clip(0, 1) ** pick(rng, [0.5, 1])
        tissue = inside * nuclei * (rim + (1 - rim) * thickness)
    elif style == "section":
        gap = rng.uniform(0.003, 0.025) if rng.random() < 0.55 else 0
        cortex = layer.within(gap) - layer.within(gap + rng.uniform(0.015, 0.07), 0.015)
        yolk = layer.within(rng.uniform(0.04, 0.09), 0.03) * pick(rng, [0, 0.05, 0.15, 0.6])
        tissue = cortex.clip(0) * nuclei + yolk + log_uniform(rng, 0.005, 0.3) * inside
        membrane = log_uniform(rng, 0.2, 2) if gap else 0
    else:
        tissue = inside * (0.6 + rng.choice([-0.5, 0.6]).item() * np.tanh(2 * layer.texture[0]))
        if rng.random() < 0.5:
            spots = (noise(rng, shape, 0.01 * length) - 1).clip(0)
            tissue *= 1 + rng.uniform(0.5, 6) * spots * (
                1 - layer.within(pick(rng, [0.05, 1]), 0.03)
            )
    if style != "flat":
        tissue = tissue * np.exp(rng.uniform(0, 0.35) * noise(rng, shape, 0.15 * length))
    if style in ("surface", "tissue") and not is_domain and rng.random() < 0.25:
        # The embryo has shrunk from its membrane, and the space between them glows faintly.
        tissue *= np.maximum(layer.within(rng.uniform(0.005, 0.03)), rng.uniform(0.15, 0.5))
        membrane = rng.uniform(0, 0.6)

    def colour() -> Floats:
        mixtures: list[list[float]] = [[1, 1, 1], [1, 0, 0], [1, rng.random(), 0]]
        return np.asarray(rng.permutation(pick(rng, mixtures)), float)

    level = log_uniform(rng, 0.025, 0.15) if style == "dim" else log_uniform(rng, 0.08, 1)
    counterstain = colour()
    light = _tinted(counterstain, level * tissue)
    if membrane:
        width = log_uniform(rng, 0.002, 0.008)
        uneven = np.exp(0.4 * noise(rng, shape, 0.2 * length))
        light += _tinted(counterstain, membrane * 0.5 * uneven * layer.line(0.5 * width, width))
    for _ in range(pick(rng, [0, 0, 1] if is_domain else [0, 1, 1, 1, 2, 3]) + (style == "dim")):
        stained = tissue if style == "section" or rng.random() < 0.5 else inside
        light += _tinted(colour(), rng.uniform(0.2, 1) * stained * _pattern(rng, layer))
    return np.asarray(light * layer.gain)


def _background(rng: Generator, shape: tuple[int, ...], glows: bool, is_wide: bool) -> Floats:
    """Return the light behind the embryos: uneven, and sometimes with wells, seams or shadows."""
    y, x = (np.linspace(-1, 1, side, dtype=np.float32) + rng.normal(0, 0.3) for side in shape)
    unevenness = pick(rng, [0, 0.03, 0.1, 0.3])
    field = rng.normal(0, unevenness / 2) * x - rng.uniform(0, unevenness) * x**2
    field = field + (rng.normal(0, unevenness / 2) * y - rng.uniform(0, unevenness) * y**2)[:, None]
    strength = 5 if glows else 1
    if rng.random() < (0.7 if is_wide else 0.4):
        grain = log_uniform(rng, 1, 50)
        blotches = np.tanh(pick(rng, [0.7, 0.7, 3]) * noise(rng, shape, grain))
        field += strength * log_uniform(rng, 0.004, 0.07) * blotches
    if rng.random() < (0.6 if is_wide else 0.25):
        marks = np.zeros(shape, np.float32)
        for _ in range(rng.integers(1, 5)):
            start, end = rng.integers(-80, 330, (2, 2)).tolist()
            level, weight = rng.normal(0, 0.12), int(log_uniform(rng, 1, 40))
            if rng.random() < 0.3:
                cv2.rectangle(marks, start, end, level, -1)
            else:
                pick(rng, [cv2.rectangle, cv2.line])(marks, start, end, level, weight)
        field += strength * _blur(marks, log_uniform(rng, 0.6, 10))
    level = (
        pick(rng, [0, 0.01, 0.05, 0.1, 0.15, 0.4]) * rng.random()
        if glows
        else rng.uniform(0.4, 1.05)
    )
    return _tinted(level * (1 + rng.normal(0, pick(rng, [0, 0.03, 0.12]), 3)), np.exp(field))


def _debris(rng: Generator, depth: Floats, bodies: list[Body]) -> tuple[Floats, list[Points]]:
    """Return specks, crumbs, glints, fibres and bubbles from 0 to 1, and the larger's outlines."""
    height, width = depth.shape
    marks, decoys = np.zeros((height, width), np.uint8), []
    length = bodies[0].length if bodies else 50
    for body in bodies if rng.random() < 0.2 else []:
        # The micropyle, or the chorion's two appendages, stand out from one end of an egg.
        tip, middle = body.outline[body.sprite.outline[:, 0].argmin()], body.outline.mean(axis=0)
        for _ in range(2):
            end = tip + (tip - middle + rng.normal(0, 0.25 * length, 2)) * log_uniform(
                rng, 0.04, 0.6
            )
            line = np.array([tip, end]).astype(np.int32)
            cv2.polylines(marks, [line], False, 200, int(1 + 0.02 * length), cv2.LINE_AA)
    for _ in range(int(log_uniform(rng, 1, 40 if length < 90 else 10))):
        centre = rng.uniform(0, (width, height))
        kind = pick(rng, ["speck", "speck", "speck", "crumb", "crumb", "crumb", "fibre", "bubble"])
        shade, place = int(rng.uniform(60, 255)), centre.astype(int).tolist()
        if kind == "speck":
            cv2.circle(marks, place, int(log_uniform(rng, 0.6, 4)), shade, -1, cv2.LINE_AA)
        elif kind == "fibre":
            turns = np.cumsum(rng.normal(0, 0.25, 14)) + rng.uniform(0, 6)
            steps = rng.uniform(1, 8) * np.column_stack([np.cos(turns), np.sin(turns)])
            line = (centre + steps.cumsum(axis=0)).astype(np.int32)
            cv2.polylines(marks, [line], False, shade, int(rng.integers(1, 4)), cv2.LINE_AA)
        elif depth[place[1], place[0]] < -0.05:
            radius = log_uniform(rng, 3, np.clip(0.35 * length, 14, 28))
            phase = np.linspace(0, 2 * np.pi, 32 if kind == "bubble" else rng.integers(5, 16))[1:]
            points = radius * np.exp(1j * phase)
            if kind == "crumb":
                points *= rng.uniform(0.25, 1.2, len(phase))
                points = (points.real + 1j * rng.uniform(0.3, 1) * points.imag) * 1j ** rng.uniform(
                    0, 4
                )
            decoys.append(centre + np.column_stack([points.real, points.imag]))
            polygon = [decoys[-1].astype(np.int32)]
            if kind == "crumb":
                cv2.fillPoly(marks, polygon, shade, cv2.LINE_AA)
            else:
                cv2.polylines(marks, polygon, True, shade, int(1 + radius / 6), cv2.LINE_AA)
    return _blur(marks / np.float32(255), log_uniform(rng, 0.4, 2.5)), decoys


def _spill(rng: Generator, body: Body, embryos: Floats, depth: Floats) -> Floats:
    """Return a patch of yolk, glue or haze that lies against an embryo, and is fainter than it."""
    patch = np.zeros(depth.shape, np.float32)
    axes = rng.uniform(0.1, 0.45, 2) * min(body.length, 250)
    centre = body.outline[rng.integers(len(body.outline))] + rng.normal(0, 0.2, 2) * axes
    cv2.ellipse(patch, (centre.tolist(), axes.tolist(), rng.uniform(0, 180)), 1, -1)
    patch *= 1 + rng.uniform(0, 0.3) * noise(rng, depth.shape, log_uniform(rng, 1, 8))
    tissue = embryos[:, depth > 0].mean(axis=1) if depth.max() > 0 else np.zeros(3)
    outside = depth < pick(rng, [0, 1])  # Half of the patches also lie over the embryo.
    return _tinted(
        tissue * rng.uniform(0.08, 0.5), _blur(patch, log_uniform(rng, 0.5, 6)) * outside
    )


def _lettering(rng: Generator, shape: tuple[int, ...]) -> Floats:
    """Return words, arrows, arrowheads and scale bars, from 0 to 1."""
    height, width = shape
    marks = np.zeros((2 * height, 2 * width), np.uint8)
    for _ in range(rng.integers(1, 5)):
        start = (rng.beta(0.5, 0.5, 2) * (1.8 * width, 1.9 * height) + (0, 10)).astype(int).tolist()
        kind, weight = pick(rng, ["word", "word", "arrow", "bar"]), int(rng.integers(1, 5))
        if kind == "word":
            word = "".join(rng.choice(list(string.ascii_letters + "015 "), rng.integers(1, 10)))
            font, scale = int(rng.integers(4)), rng.uniform(0.4, 1.5)
            cv2.putText(marks, word, start, font, scale, 255, weight, cv2.LINE_AA)
        elif kind == "arrow":
            end = (rng.uniform(0.2, 1.8, 2) * (width, height)).astype(int).tolist()
            cv2.arrowedLine(
                marks, start, end, 255, weight + 1, cv2.LINE_AA, 0, rng.uniform(0.05, 0.3)
            )
        else:
            end = [start[0] + int(rng.integers(30, 130)), start[1] - int(rng.integers(2, 12))]
            cv2.rectangle(marks, start, end, 255, -1)
    return cv2.resize(marks, (width, height), interpolation=cv2.INTER_AREA) / np.float32(255)


def _padding(rng: Generator, depth: Floats) -> Floats:
    """Return a frame line, a margin, the corners that rotation leaves, or a field stop."""
    height, width = depth.shape
    field = np.zeros((height, width), np.uint8)
    kind = pick(rng, ["line", "margin", "margin", "turned", "stop"])
    if kind == "line":
        field[1:-1, 1:-1] = 255
        return 1 - field / np.float32(255)
    if kind == "margin":
        rows, columns = depth.max(axis=1) > -0.01, depth.max(axis=0) > -0.01
        room = [side.argmax() for side in (rows, rows[::-1], columns, columns[::-1])]
        widths = np.minimum(rng.random(4) * pick(rng, [6, 20, 50]), room * rng.uniform(0.4, 1, 4))
        top, bottom, left, right = widths.astype(int)
        field[top : height - bottom, left : width - right] = 255
    elif kind == "turned":
        sides = (rng.uniform(0.7, 1, 2) * (width, height)).tolist()
        box = (width / 2, height / 2), sides, rng.normal(0, 25)
        cv2.fillPoly(field, [cv2.boxPoints(box).astype(np.int32)], 255, cv2.LINE_AA)
    else:
        cv2.circle(field, (width // 2, height // 2), int(width * rng.uniform(0.4, 0.6)), 255, -1)
        field[:] = _blur(field.astype(np.float32), log_uniform(rng, 0.5, 6))
    if (field[depth > 0] < 200).any():
        return np.zeros_like(depth)
    return 1 - field / np.float32(255)


def _overlaid(rng: Generator, image: Floats, cover: Floats) -> Floats:
    colour = pick(rng, [np.zeros(3), np.ones(3), np.full(3, rng.random()), rng.random(3).round()])
    return np.asarray(image * (1 - cover) + _tinted(colour, cover))


def _focused(rng: Generator, light: Floats, length: float, is_neighbour: bool) -> Floats:
    """Blur the light. What is out of focus in a thick embryo also spreads a veil around it."""
    most = 0.02 if is_neighbour or rng.random() < 0.15 else 0.007
    sigma = log_uniform(rng, 0.3, max(0.7, most * min(length, 300)))
    if length < 130 and rng.random() < 0.35:
        sigma = rng.uniform(0.015, 0.05) * length  # A low magnification resolves little.
    light = np.stack([_blur(plane, sigma) for plane in light])
    if rng.random() < 0.5:
        reach, share = log_uniform(rng, 0.008, 0.07) * min(length, 300), log_uniform(rng, 0.05, 0.5)
        light = (1 - share) * light + share * np.stack([_blur(plane, reach) for plane in light])
    return light


def record(rng: Generator, image: Floats, noise_level: float) -> Floats:
    """Return (height, width, 3) pixels as a camera saves a (3, height, width) image."""
    if rng.random() < 0.3:
        image = image.mean(axis=0, keepdims=True)
    grain = pick(rng, [0, 0, 0.7])
    noises = np.stack([noise(rng, image.shape[1:], grain) for _ in image])
    image = (image + noise_level * np.sqrt(image.clip(0) + rng.uniform(0, 0.2)) * noises).clip(0, 1)
    pixels = np.dstack(list(image))
    if rng.random() < 0.3:
        return pixels
    saved = (255 * pixels + 0.5).astype(np.uint8)
    if rng.random() < 0.25:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 98))]
        saved = cv2.imdecode(cv2.imencode(".jpg", saved, quality)[1], cv2.IMREAD_UNCHANGED)
    return np.atleast_3d(saved) / np.float32(255)


def paint_scene(rng: Generator, stock: Stock) -> Scene:
    glows = rng.random() < 0.47
    bodies, size = lay_out(rng, stock, np.array(pick(rng, SIZES)), glows)
    shape = int(size[1]), int(size[0])
    depth, second = np.full((2, *shape), FAR, np.float32)
    groups = [bodies] if bodies else []
    if len(bodies) > 1 and rng.random() < 0.55:
        groups = [bodies[::2], bodies[1::2]]
    embryos = np.zeros((3, *shape), np.float32)
    for index, group in enumerate(groups):
        layer = _draw_layer(rng, group, depth, second)
        painted = _glow(rng, layer, not group[0].is_embryo) if glows else _absorbance(rng, layer)
        if glows:
            embryos += _focused(rng, painted, layer.length, is_neighbour=index > 0)
        else:
            embryos -= np.log(_focused(rng, np.exp(-painted), layer.length, index > 0).clip(1e-4))
    decoys: list[Points] = []
    if rng.random() < 0.5:
        debris, decoys = _debris(rng, depth, bodies)
        embryos += _tinted(rng.uniform(0.6, 1, 3), log_uniform(rng, 0.08, 1.8) * debris)

    if bodies and rng.random() < 0.15:
        embryos += _spill(rng, pick(rng, bodies), embryos, depth)

    light = _background(rng, shape, glows, is_wide=all(body.length < 130 for body in bodies))
    if glows:
        # A background is never much brighter than the dimmest tissue is above it.
        tissue = np.percentile(embryos.mean(axis=0)[depth > 0][::7], 60) if depth.max() > 0 else 1
        image = embryos + light * float(min(1, 8 * tissue))
        image *= log_uniform(rng, 0.6, 2)
        noise_level = log_uniform(rng, 0.01, 0.3) * float(np.sqrt(max(tissue, 1e-3)))
    else:
        image = light * np.exp(-embryos)
        noise_level = log_uniform(rng, 0.001, 0.025)
        if bodies and rng.random() < 0.12:
            shift = (rng.normal(0, 0.04, 2) * min(bodies[0].length, 250)).astype(int)
            shadow = np.roll(depth > 0, shift, (0, 1)) & (depth < 0)
            image *= 1 - rng.uniform(0.03, 0.25) * _blur(
                shadow.astype(np.float32), rng.uniform(3, 9)
            )
        if np.median(image[0][depth > 0][::7] if depth.max() > 0 else 1) < 0.6 * light.mean():
            image *= pick(rng, [1, 1, rng.uniform(1, 1.15) / float(light.mean())])  # Overexposed.
    if rng.random() < 0.05:
        image = 1 - image.clip(0, 1)
    if rng.random() < 0.25:
        image = image.clip(0) ** log_uniform(rng, 0.55, 1.5)
    if rng.random() < 0.3:
        image = _overlaid(rng, image, _lettering(rng, shape))
    if rng.random() < 0.3:
        image = _overlaid(rng, image, _padding(rng, depth))
    outlines, is_embryo = [body.outline for body in bodies], [body.is_embryo for body in bodies]
    return Scene(record(rng, image, noise_level), outlines, is_embryo, depth, second, decoys)

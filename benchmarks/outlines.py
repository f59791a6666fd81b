"""How right the outlines are, on real pictures and on synthetic slides of real embryos."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage

from benchmarks.common import elastic_mesh, matrix_row
from embryomap.arrays import Booleans, Floats, Integers, Points
from embryomap.demo.files import photograph
from embryomap.imaging.embryo import Embryo
from embryomap.measure.outlining import embryos_in_file, outline_file
from embryomap.mesh.ellipse import fit_ellipse
from embryomap.mesh.sampling import fill_polygon

PATTERNED = 0.05  # From this standard deviation of its row, an embryo counts as patterned.
RIGHT_OVERLAP, RIGHT_LENGTH = 0.93, 0.03
WRONG_OVERLAP, WRONG_LENGTH = 0.85, 0.06
SLIDES = ((15, 220), (40, 120), (100, 70), (200, 48))  # Embryos, and their length in pixels.
CONFIDENCES = (-0.001, 0.75, 0.9, 0.97, 1)
MASKS = {"other-labs": "masks", "bdgp-photos": "model-masks"}


def agreement(outline: Points, mask: Booleans) -> tuple[float, float]:
    """Return the intersection over union, and the relative error in length from tip to tip."""
    inside = fill_polygon(outline, *mask.shape)
    level = fit_ellipse(outline).level
    ours, true = (np.ptp(level(np.argwhere(part)[:, ::-1] + 0.0)[:, 0]) for part in (inside, mask))
    return float(np.sum(inside & mask) / np.sum(inside | mask)), float(ours / true - 1)


def verdict(outline: Points, mask: Booleans) -> str:
    overlap, error = agreement(outline, mask)
    if overlap >= RIGHT_OVERLAP and abs(error) <= RIGHT_LENGTH:
        return "right"
    return "wrong" if overlap < WRONG_OVERLAP or abs(error) > WRONG_LENGTH else "near"


def verdict_on_slide(outline: Points, labels: Integers) -> str:
    x, y = outline.mean(axis=0).round().astype(int)
    if not labels[y, x]:
        return "debris"
    reach = round(np.ptp(outline, axis=0).max())
    left, top = max(x - reach, 0), max(y - reach, 0)
    mask = labels[top : y + reach, left : x + reach] == labels[y, x]
    return verdict(outline - np.array([left, top]), mask)


def masked_pictures(data: Path, source: str) -> Iterator[tuple[Path, Booleans]]:
    for mask in sorted((data / source / MASKS[source]).iterdir()):
        (path,) = (data / source).glob(f"{mask.stem}.*")
        yield path, np.asarray(Image.open(mask).convert("L")) > 127


def real_pictures(data: Path) -> Iterator[str]:
    for source in MASKS:
        verdicts = {}
        for path, mask in masked_pictures(data, source):
            found = outline_file(str(path))
            verdicts[path.stem] = "rejected"
            if isinstance(found, Embryo):
                verdicts[path.stem] = verdict(found.outline, mask)
        others = {name: said for name, said in verdicts.items() if said != "right"}
        yield f"{source}: {len(verdicts) - len(others)} of {len(verdicts)} right; others {others}"

    field = embryos_in_file(f"{data}/other-labs/field_of_24.png")
    yield f"field of 24: {sum(isinstance(one, Embryo) for one in field)} of {len(field)} accepted"
    labels = pd.read_csv(data / "bdgp-thumbnails/labels.tsv", sep="\t")
    for shows, images in labels.groupby("shows")["image"]:
        accepted = sum(
            isinstance(outline_file(f"{data}/bdgp-thumbnails/{i}"), Embryo) for i in images
        )
        yield f"thumbnails of {shows}: {accepted} of {len(images)} accepted"


def slide(
    embryos: list[tuple[Floats, Booleans]], count: int, length: int, seed: int
) -> tuple[Floats, Integers]:
    """Strew RGB embryos, with their masks, on black. Return the picture and its label image.

    Each slides towards an earlier one until they touch, or else stays where it fell.
    """
    rng, side = np.random.default_rng(seed), round(1.25 * length * np.sqrt(count))
    pixels, labels = np.zeros((side, side, 3)), np.zeros((side, side), int)
    corners: list[Floats] = []
    while len(corners) < count:
        image, mask = embryos[rng.integers(len(embryos))]
        size = np.rint(np.array(mask.shape[::-1]) * length * rng.uniform(0.9, 1.1) / mask.shape[1])
        angle = rng.uniform(0, 360)
        planes = [
            Image.fromarray(plane.astype(np.float32))
            .resize(tuple(size.astype(int)), Image.Resampling.BOX)
            .rotate(angle, Image.Resampling.BILINEAR, expand=True)
            for plane in (*np.moveaxis(image * mask[..., None], 2, 0), mask)
        ]
        sprite, own = (
            np.dstack([np.array(plane) for plane in planes[:3]]),
            np.asarray(planes[3]) > 0.5,
        )
        start = rng.uniform(0, side - np.array(own.shape))
        goal = corners[rng.integers(len(corners))] if corners and rng.random() < 0.3 else start
        place = None
        for corner in np.linspace(start, goal, int(np.abs(goal - start).max()) + 1).astype(int):
            box = np.s_[corner[0] : corner[0] + own.shape[0], corner[1] : corner[1] + own.shape[1]]
            if labels[box].shape != own.shape or labels[box][own].any():
                break
            place = box
        if place:
            corners.append(np.array([place[0].start, place[1].start]))
            pixels[place] += sprite
            labels[place][own] = len(corners)
    return pixels, labels


@cache
def _cut_out(data: Path, kind: str) -> list[tuple[Floats, Booleans]]:
    """Return BDGP's stained embryos, or another lab's fluorescent ones, with their masks."""
    embryos = []
    for path, mask in masked_pictures(data, "bdgp-photos" if kind == "stained" else "other-labs"):
        (box,) = ndimage.find_objects(mask.astype(int))
        pixels = np.asarray(Image.open(path).convert("RGB"))[box]
        if kind == "stained":
            embryos.append((1 - pixels / np.median(pixels[~mask[box]], axis=0), mask[box]))
        elif path.stem.startswith("longitudinal"):
            embryos.append((pixels / 255, mask[box]))
    return embryos


def write_slide(
    data: Path, kind: str, count: int, length: int, folder: Path
) -> tuple[Path, Integers]:
    """Save a synthetic slide of real embryos, and return its path and its label image."""
    pixels, labels = slide(_cut_out(data, kind), count, length, seed=count)
    pixels = 0.85 * (1 - pixels) if kind == "stained" else pixels + 0.03
    pixels += np.random.default_rng(0).normal(0, 0.005, pixels.shape)
    path = folder / f"{kind}{count}.tif"
    Image.fromarray((255 * pixels.clip(0, 1)).astype(np.uint8)).save(path)
    return path, labels


def slides(data: Path, folder: Path) -> Iterator[str]:
    outcomes = []
    for name in ("stained", "fluorescent"):
        for count, length in SLIDES:
            path, labels = write_slide(data, name, count, length, folder)
            verdicts: Counter[str] = Counter()
            for found in embryos_in_file(str(path)):
                if found.outline is not None and found.scores is not None:
                    said = verdict_on_slide(found.outline, labels)
                    verdicts[said if isinstance(found, Embryo) else "rejected"] += 1
                    outcomes.append((found.scores.outline_confidence, said == "right"))
            yield f"{name} slide of {count}, {length} pixels long: {dict(verdicts)}"
    confidence, is_right = np.transpose(outcomes)
    shares = pd.Series(is_right).groupby(pd.cut(confidence, CONFIDENCES), observed=True)
    for span, share in shares:
        yield f"on slides, confidence {span}: {share.mean():.0%} of {len(share)} are right"


def run(data: Path) -> Iterator[str]:
    yield from real_pictures(data)
    with TemporaryDirectory() as folder:
        yield from slides(data, Path(folder))

    mesh, rng, correlations = elastic_mesh(311), np.random.default_rng(0), []
    with TemporaryDirectory() as folder:
        for path in sorted(data.glob("flyexpress-colour/images/*")):
            if (original := matrix_row(path, mesh)).std() > PATTERNED:
                pixels, _ = photograph(
                    np.asarray(Image.open(path)), rng.uniform(-60, 60), rng.uniform(0.7, 1.6)
                )
                Image.fromarray(pixels).save(raw := Path(folder, "raw.jpg"))
                correlations.append(np.corrcoef(original, matrix_row(raw, mesh))[0, 1])
    yield (
        f"{len(correlations)} patterned embryos, photographed synthetically: rows correlate at "
        f"least {min(correlations):.3f}, median {np.median(correlations):.3f}"
    )

"""Join a sheet's rows to their embryos: which channel or dye, measure and flip each one takes.

A row's amount of expression at each pixel, and in its embryo's sketch.

Find the channel that a row names.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.errors import UnusableImageError
from embryomap.imaging.background import evaluate_surface
from embryomap.imaging.bands import MEMBRANE_RIM, has_membrane
from embryomap.imaging.clipping import refuse_false_colour
from embryomap.imaging.dyes import Dyeing, find_dyes
from embryomap.imaging.embryo import Embryo, Finding, Rejection
from embryomap.imaging.kinds import DARK_FIELD, FLUORESCENT, Kind
from embryomap.imaging.orientation import flip_of, stated_sides
from embryomap.imaging.picture import Picture
from embryomap.imaging.stain import STAIN, brightness, darkness, dimming, measure_for
from embryomap.io.results.mesh import read_mesh
from embryomap.io.results.tables import read_arrays
from embryomap.measure.sources import Row, keys_of
from embryomap.mesh.sampling import interior_pixels
from embryomap.mesh.warp import ElasticMesh, Warp, warp

SHORT_NAMES = {"r": "red", "g": "green", "b": "blue", "gray": "grey"}
NUMBER = re.compile(r"(?:channel|ch|c)?\s*(\d+)")
JPEG_ERROR = 3 / 255
"""What JPEG leaves in the empty channels of a picture in one colour."""
STRAY_SHARE = 0.001


def only_channel(picture: Picture) -> int | None:
    """The channel that needs no naming, since the picture has no other.

    One channel that was saved as RGB counts: there, the rest are black or copies of it. A channel
    that is merely faint may be the probe.
    """
    if len(picture.channels) == 1:
        return 0
    if not picture.is_rgb:
        return None
    step = max(1, max(picture.pixels.shape) // 200)
    pixels = picture.pixels[::step, ::step]
    strongest = int(pixels.sum(axis=(0, 1)).argmax())
    own = np.minimum(pixels, np.abs(pixels - pixels[..., [strongest]]))
    differs = (own > JPEG_ERROR * picture.is_jpeg).any(axis=2)
    return strongest if differs.mean() < STRAY_SHARE else None


def find_channel(embryo: Embryo, named: str, is_only_row: bool) -> int:
    """The channel that a sheet's row means. Transmitted light has just the one, 0."""
    kind = embryo.kind
    if kind.name != FLUORESCENT:
        if not is_only_row:
            raise UnusableImageError(
                f"no such channel: a {kind.name} image shows one stain, but has several rows"
            )
        return 0
    found = _matches(named.casefold(), kind.channels, embryo.colours) if named else []
    # A channel that was split off may keep its old name. Slices that are numbered were not split.
    may_be_slice = embryo.projection and NUMBER.fullmatch(named.casefold())
    is_split_off = len(kind.channels) == 1 and not may_be_slice
    if not found and is_only_row and (is_split_off or not named):
        found = [] if embryo.only_channel is None else [embryo.only_channel]
    if len(found) != 1:
        listing = ", ".join(channel_label(kind, n) for n in range(len(kind.channels)))
        fault = "could be more than one of" if found else "is not among"
        raise UnusableImageError(
            f'no such channel: "{named}" {fault} {listing}'
            if named
            else f"no channel named: this fluorescent image has {listing}; give one in the sheet"
        )
    if found[0] not in kind.dark:
        raise UnusableImageError(
            f'no such channel: "{named}" is transmitted light, not fluorescence'
        )
    return found[0]


def channel_label(kind: Kind, index: int) -> str:
    """Such as "2 (eve)". Transmitted light is measured in all its channels, and has none."""
    if kind.name != FLUORESCENT:
        return ""
    return f"{index + 1} ({name})" if (name := kind.channels[index]) else str(index + 1)


def _matches(wanted: str, channels: Sequence[str], colours: Sequence[str]) -> list[int]:
    """By name, else by display colour, else by position."""
    names = [name.casefold() for name in channels]
    colour = SHORT_NAMES.get(wanted, wanted)
    # Zeiss names a channel by its detector and track: the first may be Ch2-T1.
    detectors = [re.sub(r"-t\d+$", "", name) for name in names]
    for text, labels in ((wanted, names), (wanted, detectors), (colour, names), (colour, colours)):
        if found := [n for n, label in enumerate(labels) if label == text]:
            return found
    number = NUMBER.fullmatch(wanted)
    return [n for n in range(len(names)) if number and int(number[1]) == n + 1]


@dataclass(frozen=True)
class Stain:
    """A row that can be measured. Until it is oriented, `flip` is what the sheet states."""

    row: Row
    embryo: Embryo
    channel_index: int
    measure: str
    flip: str
    dyeing: Dyeing | None = None
    """For the measure `stain` only."""

    @property
    def dye(self) -> str:
        return self.dyeing.dye if self.dyeing else ""

    @property
    def seen_dye(self) -> str:
        return self.dye if self.dyeing and self.dyeing.is_seen else ""

    def warp(self, mesh: ElasticMesh) -> Warp:
        return warp(mesh, self.embryo.outline, self.embryo.ellipse, self.flip)


def join_rows(
    rows: Sequence[Row], findings: Mapping[str, Finding], measure: str = "auto"
) -> Iterator[Stain | Rejection]:
    """One result for each row."""
    dyes = defaultdict(list)
    for row in rows:
        dyes[row.embryo_id].append(row.dye)
    first_named: dict[tuple[str, int], str] = {}
    for row in rows:
        embryo = findings[row.embryo_id]
        if isinstance(embryo, Rejection):
            yield embryo
            continue
        try:
            stain = _joined(
                row, embryo, dyes[row.embryo_id], measure_for(embryo.kind.name, measure)
            )
            first = first_named.setdefault((row.embryo_id, stain.channel_index), row.channel)
            if first != row.channel and not stain.dyeing:
                raise UnusableImageError(f'listed twice: "{row.channel}" is the channel "{first}"')
            yield stain
        except UnusableImageError as error:
            yield Rejection(str(error), embryo.outline, embryo.kind.name)


def _joined(row: Row, embryo: Embryo, dyes: list[str], measure: str) -> Stain:
    """`dyes` has what each row of the embryo states."""
    has_own_dye = measure == STAIN and all(dyes) and len(set(dyes)) == len(dyes)
    index = find_channel(embryo, row.channel, len(dyes) == 1 or has_own_dye)
    flip = flip_of(stated_sides(row.flip, row.anterior, row.dorsal, embryo.ellipse.tilt))
    dyeing = _dyeing(embryo, row.dye, dyes) if measure == STAIN else None
    return Stain(row, embryo, index, measure, flip, dyeing)


def _dyeing(embryo: Embryo, dye: str, dyes: list[str]) -> Dyeing:
    refuse_false_colour(embryo.lost_light, embryo.sketch)
    stated = sorted(dyes) if dye else []
    dyeings = find_dyes(embryo.sketch, stated)
    own = dyeings[stated.index(dye) if dye else 0]
    if own.unlisted and not own.is_seen:
        raise UnusableImageError(
            f"another dye: no {own.dye} is seen, but {own.unlisted} is; correct the dye, or give "
            "a double stain a row for each"
        )
    return own


def usable_stains(
    rows: Sequence[Row],
    findings: Mapping[str, Finding],
    measure: str = "auto",
    review: pd.DataFrame | None = None,
) -> list[Stain]:
    """With a review, the rows that it accepts, flipped as it says."""
    stains = [stain for stain in join_rows(rows, findings, measure) if isinstance(stain, Stain)]
    if review is None:
        return stains
    accepted = review[review["status"] == "ok"]
    flips = dict(zip(keys_of(accepted), accepted["flip"], strict=True))
    return [replace(s, flip=flips[s.row.key]) for s in stains if s.row.key in flips]


def read_elastic_mesh(mesh: str, response: str) -> ElasticMesh:
    return ElasticMesh(read_mesh(mesh), read_arrays(response)["response"])


RIM_PIXELS, RIM_SHARE = 1.5, 0.04
"""The band inside the outline that background leaks into: the wider of some pixels, and a
share of the minor semi-axis."""


@dataclass(frozen=True)
class Expression:
    """For the box around the embryo, whose top left is `corner`. `usable` leaves out the `rim`."""

    amount: Floats
    usable: Booleans
    corner: Integers
    rim: float
    has_membrane: bool


def expression_of(picture: Picture, stain: Stain) -> Expression:
    embryo, outline = stain.embryo, picture.from_file(stain.embryo.outline)
    left, top = corner = np.maximum(outline.min(axis=0), 0).astype(int)
    right, bottom = outline.max(axis=0).astype(int) + 2
    box = np.s_[top:bottom, left:right]
    pixels, light = (
        picture.pixels[box],
        evaluate_surface(embryo.light, picture.pixels.shape, 1)[box],
    )
    minor = embryo.ellipse.minor / picture.reduction.mean()
    glow = _glow(pixels, light, stain) if embryo.kind.name == FLUORESCENT else None
    is_lined = glow is not None and has_membrane(glow, outline - corner, minor)
    rim = max(RIM_PIXELS, (MEMBRANE_RIM if is_lined else RIM_SHARE) * minor)
    usable = interior_pixels(outline - corner, pixels.shape, rim)
    amount = _amount(pixels, light, usable, stain) if glow is None else glow
    return Expression(np.ascontiguousarray(amount, np.float32), usable, corner, rim, is_lined)


def expression_sketch(stain: Stain) -> Floats:
    """Levelled, but not flipped."""
    sketch = stain.embryo.sketch
    return _amount(sketch.pixels, sketch.light, np.ones(sketch.pixels.shape[:2], bool), stain)


def _glow(pixels: Floats, light: Floats, stain: Stain) -> Floats:
    return brightness(pixels[..., stain.channel_index], light[..., stain.channel_index])


def _amount(pixels: Floats, light: Floats, usable: Booleans, stain: Stain) -> Floats:
    if stain.embryo.kind.name == FLUORESCENT:
        return _glow(pixels, light, stain)
    if stain.embryo.kind.name == DARK_FIELD:
        return dimming(pixels, light, usable)
    return stain.dyeing.amount(pixels, light, usable) if stain.dyeing else darkness(pixels, light)

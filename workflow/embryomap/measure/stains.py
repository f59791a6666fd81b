"""Stains: each row of the sheet joined to its embryo, and its amount of expression at each pixel.

Joining settles which channel or dye a row means, and how it is measured. A row that asks for
something that its picture does not have is rejected with the reason.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.embryos import OK
from embryomap.errors import UnusableImageError
from embryomap.imaging.bands import MEMBRANE_RIM, has_membrane
from embryomap.imaging.clipping import refuse_false_colour
from embryomap.imaging.dyes import Dyeing, find_dyes
from embryomap.imaging.embryo import Embryo, Finding, Rejection
from embryomap.imaging.kinds import DARK_FIELD, FLUORESCENT, Kind
from embryomap.imaging.merges import colour_glow, is_colourless, lies_on_grey, planes_of
from embryomap.imaging.orientation import flip_of, stated_sides
from embryomap.imaging.picture import COLOURS, Picture
from embryomap.imaging.stain import STAIN, brightness, darkness, dimming, measure_for
from embryomap.io.microscopes.images import LONGEST_SIDE, read_picture
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.mesh import read_mesh
from embryomap.io.results.tables import read_arrays
from embryomap.measure.sources import Reader, Row, close_up, for_each_embryo, keys_of
from embryomap.mesh.sampling import interior_pixels
from embryomap.mesh.warp import ElasticMesh, Warp, warp
from embryomap.settings import ImagingSettings

SHORT_COLOUR_NAMES = {"r": "red", "g": "green", "b": "blue", "gray": "grey"}
RGB_COLOURS = tuple(COLOURS)  # In an RGB picture, the mixed colours count as further channels.
# Our numbers count from 1. Leica's count from ch00, so its ch01 is not among them.
CHANNEL_NUMBER = re.compile(r"(?!ch0\d)(?:channel|ch|c)?\s*(\d+)")
JPEG_ERROR = 3 / 255  # JPEG leaves this much in the empty channels of a picture in one colour.
MAX_STRAY_FRACTION = 0.001  # A picture in one colour may have this many pixels of another.
# Background leaks into a rim inside the outline. It is the wider of these two:
RIM_PIXELS = 1.5
RIM_SHARE = 0.04  # Of the minor semi-axis.


@dataclass(frozen=True)
class Stain:
    """A row that can be measured, with the embryo that was found in its picture."""

    row: Row
    embryo: Embryo
    channel_index: int
    measure: str
    flip: str  # What the sheet states, until the embryo has been oriented.
    dyeing: Dyeing | None = None  # Only the measure `stain` has one.

    @property
    def colour(self) -> str:
        """The colour that is read from an RGB picture of fluorescence. Other pictures have none."""
        kind = self.embryo.kind
        return RGB_COLOURS[self.channel_index] if kind.name == FLUORESCENT and kind.is_rgb else ""

    @property
    def planes(self) -> list[int]:
        """The channels of the picture that hold this stain."""
        return planes_of(self.colour) if self.colour else [self.channel_index]

    @cached_property
    def is_on_grey(self) -> bool:
        """Whether its colour was merged onto a grey counterstain, which must be taken off."""
        return bool(self.colour) and lies_on_grey(_coarse_glow(self.embryo), self.colour)

    @property
    def lacks_its_colour(self) -> bool:
        """Whether its row names a colour, but its picture is all grey."""
        is_named = bool(self.row.channel) and self.colour not in ("", "grey")
        return is_named and is_colourless(_coarse_glow(self.embryo))

    @property
    def dye(self) -> str:
        return self.dyeing.dye if self.dyeing else ""

    @property
    def seen_dye(self) -> str:
        """The dye, unless the embryo is unstained and so shows none."""
        return self.dye if self.dyeing and self.dyeing.is_seen else ""

    def picture(
        self, stacks: StackSettings, longest_side: int = LONGEST_SIDE, read: Reader = read_picture
    ) -> Picture:
        """Read the stain's picture or, if that holds several embryos, its own part of it."""
        # It must be encoded as it was when the light behind the embryo was measured.
        stacks = replace(stacks, is_transmitted=bool(self.embryo.gamma))
        return close_up(self.row, self.embryo, stacks, longest_side, read)

    def warp(self, mesh: ElasticMesh) -> Warp:
        """Lay the mesh over the embryo, in the pixels of its file."""
        return warp(mesh, self.embryo.outline, self.embryo.ellipse, self.flip)


def usable_stains(
    rows: Sequence[Row],
    findings: Mapping[str, Finding],
    measure: str = ImagingSettings.measure,
    review: pd.DataFrame | None = None,
) -> list[Stain]:
    """Return the stains that can be measured, in every embryo that `findings` has for the rows.

    With a review, return only those that it accepts, each with the flip that it gives.
    """
    joined = join_rows(for_each_embryo(rows, findings), findings, measure)
    stains = [stain for stain in joined if isinstance(stain, Stain)]
    if review is None:
        return stains
    accepted = review[review["status"] == OK]
    flips = dict(zip(keys_of(accepted), accepted["flip"], strict=True))
    return [replace(stain, flip=flips[stain.row.key]) for stain in stains if stain.row.key in flips]


def join_rows(
    rows: Sequence[Row], findings: Mapping[str, Finding], measure: str = ImagingSettings.measure
) -> Iterator[Stain | Rejection]:
    """Yield a stain for each row, or the reason why it has none. `findings` is by `finding_id`."""
    stated_dyes = defaultdict(list)
    for row in rows:
        stated_dyes[row.finding_id].append(row.dye)
    first_name: dict[tuple[str, int], str] = {}  # Of each channel of each embryo.
    for row in rows:
        embryo = findings[row.finding_id]
        if row.exclude:
            embryo = Rejection(row.exclude, embryo.outline)
        if isinstance(embryo, Rejection):
            yield embryo
            continue
        if row.pixel_size_um and not embryo.pixel_size:
            embryo = replace(embryo, pixel_size=float(row.pixel_size_um))
        try:
            own_measure = measure_for(embryo.kind.name, measure)
            stain = _join_row(row, embryo, stated_dyes[row.finding_id], own_measure)
            first = first_name.setdefault((row.finding_id, stain.channel_index), row.channel)
            if first != row.channel and not stain.dyeing:
                raise UnusableImageError(f'listed twice: "{row.channel}" is the channel "{first}"')
            yield stain
        except UnusableImageError as error:
            yield Rejection(str(error), embryo.outline, embryo.kind.name)


def _join_row(row: Row, embryo: Embryo, dyes: list[str], measure: str) -> Stain:
    """Make one row's stain. `dyes` has what each row of its embryo states."""
    has_own_dye = measure == STAIN and all(dyes) and len(set(dyes)) == len(dyes)
    index = find_channel(embryo, row.channel, len(dyes) == 1 or has_own_dye)
    flip = flip_of(stated_sides(row.flip, row.anterior, row.dorsal, embryo.ellipse.tilt))
    dyeing = _find_dyeing(embryo, row.dye, dyes) if measure == STAIN else None
    return Stain(row, embryo, index, measure, flip, dyeing)


def _find_dyeing(embryo: Embryo, dye: str, dyes: list[str]) -> Dyeing:
    """Find how to measure one dye free of the embryo's others. An empty `dye` is recognised."""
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


def find_channel(embryo: Embryo, named: str, is_only_row: bool) -> int:
    """Return the index of the channel that a row names. Transmitted light has just one, 0."""
    kind = embryo.kind
    if kind.name != FLUORESCENT:
        if not is_only_row:
            raise UnusableImageError(
                f"no such channel: a {kind.name} image shows one stain, but has several rows"
            )
        return 0

    colour = SHORT_COLOUR_NAMES.get(named.casefold(), named.casefold())
    if kind.is_rgb and colour in RGB_COLOURS:
        return RGB_COLOURS.index(colour)
    found = _channels_called(named.casefold(), kind.channels, embryo.colours) if named else []
    # A channel that was split off into its own file may keep its old name in the sheet. But a
    # number beside a projected stack may mean one of its slices, which is not what we measure.
    may_be_slice = embryo.projection and CHANNEL_NUMBER.fullmatch(named.casefold())
    is_split_off = len(kind.channels) == 1 and not may_be_slice
    needs_no_name = is_only_row and (is_split_off or not named)
    if not found and needs_no_name:
        if embryo.only_channel is not None:
            found = [embryo.only_channel]
        elif kind.is_rgb and is_colourless(_coarse_glow(embryo)):
            found = [0]

    if len(found) != 1:
        listing = ", ".join(channel_label(kind, n) for n in range(len(kind.channels)))
        if not named:
            raise UnusableImageError(
                f"no channel named: this fluorescent image has {listing}; give one in the sheet"
            )
        fault = "could be more than one of" if found else "is not among"
        raise UnusableImageError(f'no such channel: "{named}" {fault} {listing}')
    if found[0] not in kind.dark:
        raise UnusableImageError(
            f'no such channel: "{named}" is transmitted light, not fluorescence'
        )
    return found[0]


def _channels_called(wanted: str, channels: Sequence[str], colours: Sequence[str]) -> list[int]:
    """Find channels by their name, or else by their display colour, or else by their position."""
    names = [name.casefold() for name in channels]
    colour = SHORT_COLOUR_NAMES.get(wanted, wanted)
    # Zeiss names a channel by its detector and track, so the first may be Ch2-T1.
    detectors = [re.sub(r"-t\d+$", "", name) for name in names]
    for text, labels in ((wanted, names), (wanted, detectors), (colour, names), (colour, colours)):
        if found := [n for n, label in enumerate(labels) if label == text]:
            return found
    number = CHANNEL_NUMBER.fullmatch(wanted)
    if number and 1 <= int(number[1]) <= len(names):
        return [int(number[1]) - 1]
    return []


def only_channel(picture: Picture) -> int | None:
    """Return the channel that needs no naming because the picture has no other, if there is one.

    One channel that was saved as RGB counts, since the other two are then black or copies of it.
    A channel that is merely faint does not count as empty, since it may be the probe.
    """
    if len(picture.channels) == 1:
        return 0
    if not picture.is_rgb:
        return None
    step = max(1, max(picture.pixels.shape) // 200)  # A sample of the pixels is enough.
    pixels = picture.pixels[::step, ::step]
    strongest = int(pixels.sum(axis=(0, 1)).argmax())
    from_black_or_copy = np.minimum(pixels, np.abs(pixels - pixels[..., [strongest]]))
    tolerance = JPEG_ERROR if picture.is_jpeg else 0.0
    is_stray = (from_black_or_copy > tolerance).any(axis=2)
    return strongest if is_stray.mean() < MAX_STRAY_FRACTION else None


def channel_label(kind: Kind, index: int) -> str:
    """Return a label such as "2 (eve)". Transmitted light is measured in all channels at once."""
    if kind.name != FLUORESCENT:
        return ""
    if index >= len(kind.channels):
        return RGB_COLOURS[index]
    name = kind.channels[index]
    return f"{index + 1} ({name})" if name else str(index + 1)


@dataclass(frozen=True)
class Expression:
    """A stain's amount at each pixel of the box around its embryo."""

    amount: Floats
    usable: Booleans  # The pixels inside the embryo, without its rim.
    corner: Integers  # The box's top left (x, y) in the picture.
    rim: float  # In pixels.
    has_membrane: bool  # Whether a glowing vitelline membrane lines the outline, as in a section.


def expression_of(picture: Picture, stain: Stain) -> Expression:
    """Measure a stain at each pixel of its embryo, against the light of the background."""
    embryo = stain.embryo
    outline = picture.from_file(embryo.outline)
    corner = np.maximum(outline.min(axis=0), 0).astype(int)
    left, top = corner
    right, bottom = outline.max(axis=0).astype(int) + 2
    box = np.s_[top:bottom, left:right]
    pixels = picture.pixels[box]
    light = light_over(picture, embryo, box)

    minor = embryo.ellipse.minor / picture.reduction.mean()
    glow = _glow(pixels, light, stain) if embryo.kind.name == FLUORESCENT else None
    is_lined = glow is not None and has_membrane(glow, outline - corner, minor)
    rim = max(RIM_PIXELS, (MEMBRANE_RIM if is_lined else RIM_SHARE) * minor)
    usable = interior_pixels(outline - corner, pixels.shape, rim)
    amount = _amount(pixels, light, usable, stain) if glow is None else glow
    return Expression(np.ascontiguousarray(amount, np.float32), usable, corner, rim, is_lined)


def light_over(picture: Picture, embryo: Embryo, box: tuple[slice, slice] = np.s_[:, :]) -> Floats:
    """Return the light behind an embryo, at those pixels of any picture of it that `box` takes."""
    left, top, right, bottom = embryo.light_box or (0, 0, *embryo.size)
    first = picture.to_file(np.zeros(2)) + 0.5 - (left, top)
    powers = []  # Of the pixels' positions, which run from -1 to 1 over the light's box.
    for axis, extent in enumerate((right - left, bottom - top)):
        pixels = np.arange(picture.pixels.shape[1 - axis])[box[1 - axis]]
        positions = 2 * (first[axis] + pixels * picture.reduction[axis]) / extent - 1
        powers.append(np.vander(positions, embryo.light.shape[1], increasing=True))
    across, down = powers
    return np.minimum(down @ embryo.light @ across.T, 1, dtype=np.float32).transpose(1, 2, 0)


def expression_sketch(stain: Stain) -> Floats:
    """Measure a stain in the coarse image of its embryo, which is levelled but not flipped."""
    sketch = stain.embryo.sketch
    return _amount(sketch.pixels, sketch.light, np.ones(sketch.pixels.shape[:2], bool), stain)


def _amount(pixels: Floats, light: Floats, usable: Booleans, stain: Stain) -> Floats:
    if stain.embryo.kind.name == FLUORESCENT:
        return _glow(pixels, light, stain)
    if stain.embryo.kind.name == DARK_FIELD:
        return dimming(pixels, light, usable)
    return stain.dyeing.amount(pixels, light, usable) if stain.dyeing else darkness(pixels, light)


def _glow(pixels: Floats, light: Floats, stain: Stain) -> Floats:
    if stain.colour:
        return colour_glow(brightness(pixels, light), stain.colour, stain.is_on_grey)
    return brightness(pixels[..., stain.channel_index], light[..., stain.channel_index])


def _coarse_glow(embryo: Embryo) -> Floats:
    return brightness(embryo.sketch.pixels, embryo.sketch.light)


def read_elastic_mesh(mesh: str, response: str) -> ElasticMesh:
    """Read a mesh.json, and the elastic response that was solved for it."""
    return ElasticMesh(read_mesh(mesh), read_arrays(response)["response"])

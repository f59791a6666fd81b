"""Weigh the evidence on each embryo's anterior and dorsal, and decide what it may be used for.

The AP axis is settled first, and then the DV axis. Along each, an embryo has the side 1 if it is
right as it lies, and -1 if it must be mirrored. Evidence is in log-odds for the side 1. It comes
from the embryo's shape (the model), from marker genes, from a reference, and from its replicates.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.errors import InputError
from embryomap.imaging.alignment import (
    AP,
    DV,
    Alignment,
    align,
    judge_mounting,
    leaning,
    measure_asymmetry,
)
from embryomap.imaging.anatomy import DORSAL_OR_VENTRAL, LATERAL, SYMMETRIC_VIEWS
from embryomap.imaging.kinds import FLUORESCENT
from embryomap.imaging.orientation import flip_of, model_evidence, stated_sides
from embryomap.imaging.standard_view import coarse_places
from embryomap.io.results.images import (
    ANOTHER_VIEW,
    AP_PROFILES,
    AUTOMATIC,
    CONTRADICTED,
    EVERYTHING,
    GIVEN,
    UNSURE,
)
from embryomap.io.results.matrix import read_patterns
from embryomap.measure.stains import Stain, expression_sketch
from embryomap.mesh.cells import Cells
from embryomap.patterns import Patterns

# The axis of each end that a marker can show, and the sign of its lean when the embryo lies right.
ENDS = {"anterior": (AP, 1), "posterior": (AP, -1), "dorsal": (DV, 1), "ventral": (DV, -1)}
MARKER_EVIDENCE = 12  # A marker outweighs the model.
MUTANT_MARKER_EVIDENCE = 2.6  # In a mutant it may have moved, so it only just suffices.
REFERENCE_WEIGHT = 0.7  # Another lab's picture of a gene is less like an embryo than a replicate.
GIVEN_EVIDENCE = 7  # What a given side tells the other embryos. For its own, it always wins.
SURE = 0.9  # A side counts as settled from this probability on.
FAINTEST_STAIN = 0.02  # In transmitted light, a stain this faint is mostly relief and dust.
UPRIGHT_TILT = 60  # In degrees. A steeper embryo may level either way.

NO_ANTERIOR = (
    "orientation unsure: nothing shows which end is anterior, or that the embryos were mounted "
    "one way; set orientation.markers, or give anterior or flip, which its replicates will follow"
)
NO_DORSAL = "dorsal unsure: used for AP profiles only; give dorsal or flip in the sheet"
ROLLED = f"{ANOTHER_VIEW}: used for AP profiles only; if suggested_view is wrong, give its flip"


@dataclass(frozen=True)
class Guides:
    """What is known beforehand: the control, and by gene any markers and a reference's patterns."""

    control: str | None = None
    markers: Mapping[str, str] = field(default_factory=dict)
    reference: Mapping[str, Floats] = field(default_factory=dict)
    flips_are_typed: bool = True  # BDGP's flags are not, so its user could not mend them.


@dataclass(frozen=True)
class Orientation:
    """How an embryo lies, as in the columns of images.tsv. `source` is the one named `orientation`.

    Each confidence is the probability of the side that `flip` takes. It leaves out what the sheet
    states for this embryo, so that it can contradict the sheet.
    """

    flip: str
    source: str
    unsure_of: str
    oriented_by: str
    confidence_ap: float
    confidence_dv: float | None
    used_for: str
    remark: str


@dataclass(frozen=True)
class AxisCall:
    """The side that one embryo is given along one axis."""

    side: int
    confidence: float  # As in Orientation.
    is_given: bool
    is_mounted: bool  # Whether it belongs to embryos that were mounted one way.
    grounds: tuple[str, ...]  # The kinds of evidence that clearly speak for this side.

    @property
    def chance(self) -> float:
        """The probability that the side is right, if the sheet is believed."""
        return 1 if self.is_given else self.confidence


def orient_embryos(stains: Sequence[Stain], guides: Guides | None = None) -> dict[str, Orientation]:
    """Orient the embryos of these stains together, and return the results by `embryo_id`."""
    if not stains:
        return {}
    clues = Clues(stains, guides or Guides())
    rows = [stain.row for stain in clues.embryos]
    embryos = [stain.embryo for stain in clues.embryos]
    model = model_evidence(
        np.transpose([(embryo.pose.anterior_left, embryo.pose.dorsal_up) for embryo in embryos]),
        np.array([embryo.scores.doubt for embryo in embryos]),
        np.array([not embryo.kind.is_transmitted for embryo in embryos]),
    )
    stated = np.transpose([
        stated_sides(row.flip, row.anterior, row.dorsal, embryo.ellipse.tilt)
        for row, embryo in zip(rows, embryos, strict=True)
    ])  # fmt: skip
    is_rolled = np.array([_is_rolled(stain) for stain in clues.embryos])
    has_dorsal = np.array([row.view not in SYMMETRIC_VIEWS for row in rows]) & ~is_rolled

    ap_calls = _call_axis(clues, AP, stated[AP], model[AP], None, np.ones(len(rows), bool))
    # From -1, if anterior is surely on the right, to 1, if it is surely on the left.
    anterior = np.array([call.side * max(2 * call.chance - 1, 0) for call in ap_calls])
    dv_calls = _call_axis(clues, DV, stated[DV], model[DV], anterior, has_dorsal)
    return {
        row.embryo_id: _orientation(ap_calls[index], dv_calls[index], has_dorsal[index], rolled)
        for index, (row, rolled) in enumerate(zip(rows, is_rolled, strict=True))
    }


def _is_rolled(stain: Stain) -> bool:
    """Return whether an embryo shows another side than its dataset, which is lateral if unstated.

    The user's word wins: a flip, a dorsal side, or the view of a picture that has one embryo.
    """
    row = stain.row
    if row.flip or row.dorsal or (row.view and not row.number):
        return False
    if row.view in SYMMETRIC_VIEWS:
        return stain.embryo.pose.view == LATERAL
    return row.view in ("", LATERAL) and stain.embryo.pose.view == DORSAL_OR_VENTRAL


def _call_axis(
    clues: "Clues",
    axis: int,
    stated: Floats,
    model: Floats,
    anterior: Floats | None,
    has_axis: Booleans,
) -> list[AxisCall]:
    """Call one axis of every embryo. `stated` is the sheet's side, or 0 where it states none."""
    _refuse_one_flip_on_upright_embryos(clues, axis, stated * has_axis)
    is_open = stated == 0
    alignment = clues.alignment(axis, anterior)
    alignment.links[~has_axis] = 0
    evidence: dict[str, Floats] = {
        "model": has_axis * model,
        "markers": has_axis * clues.from_markers(axis),
        "reference": has_axis * clues.from_reference(axis, anterior),
    }
    own = np.sum(list(evidence.values()), axis=0)
    given = GIVEN_EVIDENCE * stated * has_axis
    evidence["replicates"] = alignment.from_the_rest(given, own * is_open)
    total = own + evidence["replicates"]

    # The mounting helps to choose a side, and can cast doubt on a call, but makes none sure.
    tilts = np.array([stain.embryo.ellipse.tilt for stain in clues.embryos])
    parts = _numbered([(stain.row.dataset, stain.row.condition) for stain in clues.embryos])
    mounting = judge_mounting(tilts, np.where(is_open, own, given), alignment, parts)
    habit = has_axis * mounting.evidence * is_open
    with_habit = total + habit + alignment.from_the_rest(habit, np.zeros(len(own)))
    likeliest = np.where(abs(with_habit) < 1e-9, mounting.usual, np.sign(with_habit))
    sides = np.where(is_open, likeliest, stated)
    confidence = expit(np.minimum(sides * total, sides * (total + habit)))
    return [
        AxisCall(
            side=int(side),
            confidence=float(confidence[i]),
            is_given=bool(stated[i]),
            is_mounted=bool(mounting.evidence[i]),
            grounds=tuple(name for name, values in evidence.items() if side * values[i] > 1),
        )
        for i, side in enumerate(sides)
    ]


def _orientation(ap: AxisCall, dv: AxisCall, has_dorsal: bool, is_rolled: bool) -> Orientation:
    """Put the two axes of one embryo together."""
    calls = {"AP": ap, "DV": dv} if has_dorsal else {"AP": ap}
    unsure = [axis for axis, call in calls.items() if call.chance < SURE]
    if not unsure and np.prod([call.chance for call in calls.values()]) < SURE:
        unsure = ["DV"]  # Each axis is just sure enough, but the two together are not.

    # An unsure embryo is still used if it can be taken to lie as the others were mounted.
    unknown = [axis for axis in unsure if not calls[axis].is_mounted]
    if "AP" in unknown:
        used_for, remarks = "", [NO_ANTERIOR]
    elif is_rolled:
        used_for, remarks = AP_PROFILES, [ROLLED]
    elif unknown:
        used_for, remarks = AP_PROFILES, [NO_DORSAL]
    else:
        used_for, remarks = EVERYTHING, []
    contradicted = [a for a, call in calls.items() if call.is_given and call.confidence < 1 - SURE]
    if contradicted:
        axes = " and ".join(contradicted)
        remarks.append(f"{CONTRADICTED} on {axes}, by its shape or its replicates")

    grounds: list[str] = []
    for axis, call in calls.items():
        if call.is_given:
            grounds.append("sheet")
        elif axis not in unsure:
            grounds += call.grounds
        elif call.is_mounted:
            grounds.append("mounting")
    if all(call.is_given for call in calls.values()):
        source = GIVEN
    else:
        source = UNSURE if unsure else AUTOMATIC
    return Orientation(
        flip=flip_of((ap.side, 1 if is_rolled else dv.side)),
        source=source,
        unsure_of="_".join(unsure),
        oriented_by=", ".join(dict.fromkeys(grounds)),
        confidence_ap=round(ap.confidence, 3),
        confidence_dv=round(dv.confidence, 3) if has_dorsal else None,
        used_for=used_for,
        remark="; ".join(remarks),
    )


def _refuse_one_flip_on_upright_embryos(clues: "Clues", axis: int, stated: Floats) -> None:
    """Stop if one flip was typed for upright embryos, and mirrors some against the others.

    A flip follows the smallest turn that levels an embryo. For an upright one, a slight tilt the
    other way reverses that turn, so the same flip then has the opposite effect.
    """
    embryos = pd.DataFrame(
        [(s.row.embryo_id, s.row.flip, s.embryo.ellipse.tilt) for s in clues.embryos],
        columns=["name", "flip", "tilt"],
    )
    is_upright = (embryos["flip"] != "") & (embryos["tilt"].abs() > UPRIGHT_TILT) & (stated != 0)
    if is_upright.sum() < 2 or not clues.guides.flips_are_typed:
        return
    alignment = clues.alignment(axis, None, by_condition=False)
    # Once flipped, the embryos of a group should all face the same way, be that 1 or -1.
    embryos = embryos.assign(group=alignment.groups, faces=np.sign(alignment.links) * stated)
    is_aligned = expit(abs(alignment.links)) > SURE
    for (_, flip), alike in embryos[is_upright & is_aligned].groupby(["group", "flip"]):
        one_way, other_way = alike[alike["tilt"] > 0], alike[alike["tilt"] < 0]
        if one_way["faces"].mean() * other_way["faces"].mean() < -0.5:
            raise InputError(
                f'The flip "{flip}" mirrors {len(one_way)} upright embryos (such as '
                f'"{one_way["name"].iloc[0]}") against {len(other_way)} others (such as '
                f'"{other_way["name"].iloc[0]}"). A flip follows the smallest turn that levels an '
                "embryo, and these lean opposite ways. Empty their flip, and give anterior (up or "
                "down) and dorsal (left or right) as the photographs show them."
            )


@dataclass(frozen=True)
class Clues:
    """What the stains say about their embryos' orientation.

    Each method returns a value for each embryo, in the order in which `stains` first has them.
    `anterior` is as in `orient_embryos` for the DV axis, and None for the AP axis.
    """

    stains: Sequence[Stain]
    guides: Guides

    @cached_property
    def embryos(self) -> list[Stain]:
        """The first stain of each embryo."""
        return [stains[0] for stains in self._by_embryo.values()]

    def alignment(self, axis: int, anterior: Floats | None, by_condition: bool = True) -> Alignment:
        """Find which embryos face the same way as their replicates.

        A mutant is aligned only with its like, since it may have lost the control's pattern.
        """
        rows = [stain.row for stain in self._channels]
        tracks = [(row.dataset, row.gene, row.condition if by_condition else "") for row in rows]
        asymmetry = measure_asymmetry(self._sketches, axis, self._per_channel(anterior))
        return align(asymmetry, self._embryo_of, _numbered(tracks))

    def from_markers(self, axis: int) -> Floats:
        """Return the evidence from genes that the config names as markers of this axis."""
        signs = {end: sign for end, (own_axis, sign) in ENDS.items() if own_axis == axis}
        ends = [self.guides.markers.get(stain.row.gene, "") for stain in self._channels]
        expected = np.array([signs.get(end, 0) for end in ends])
        weights = np.where(self._is_control, MARKER_EVIDENCE, MUTANT_MARKER_EVIDENCE)
        return self._sum_by_embryo(expected * weights * leaning(self._sketches, axis))

    def from_reference(self, axis: int, anterior: Floats | None) -> Floats:
        """Return the evidence from the likeness of the control's stains to the reference's."""
        if not self.guides.reference:
            return np.zeros(len(self.embryos))
        blank = np.zeros(self._sketches.shape[1:])
        known = np.array([self.guides.reference.get(s.row.gene, blank) for s in self._channels])
        theirs = measure_asymmetry(known, axis, None if anterior is None else np.ones(len(known)))
        ours = measure_asymmetry(self._sketches, axis, self._per_channel(anterior))
        return self._sum_by_embryo(REFERENCE_WEIGHT * self._is_control * ours.likeness(theirs.odd))

    @cached_property
    def _by_embryo(self) -> dict[str, list[Stain]]:
        stains = defaultdict(list)
        for stain in self.stains:
            stains[stain.row.embryo_id].append(stain)
        return stains

    @cached_property
    def _channels(self) -> list[Stain]:
        """The stains, followed by the fluorescent channels that no row names.

        Such a channel presumably shows the same thing in all embryos that have the same genes. It
        gets a made-up gene to say so, whose tab keeps it apart from every real one.
        """
        channels = list(self.stains)
        for stains in self._by_embryo.values():
            first = stains[0]
            if first.embryo.kind.name != FLUORESCENT or first.is_on_grey:
                continue
            genes = sorted(stain.row.gene for stain in stains)
            named = {plane for stain in stains for plane in stain.planes}
            unnamed = set(first.embryo.kind.glowing) - named
            for index in sorted(unnamed):
                row = replace(first.row, gene=f"\t{genes}{index}")
                channels.append(replace(first, channel_index=index, row=row))
        return channels

    @cached_property
    def _embryo_of(self) -> Integers:
        return _numbered([stain.row.embryo_id for stain in self._channels])

    @cached_property
    def _is_control(self) -> Booleans:
        return np.array([self.guides.control in (None, s.row.condition) for s in self._channels])

    @cached_property
    def _sketches(self) -> Floats:
        """The coarse pattern of each channel, all on one scale."""
        is_glowing = [stain.embryo.kind.name == FLUORESCENT for stain in self._channels]
        sketches = np.array([expression_sketch(stain) for stain in self._channels])
        return _normalised(sketches, np.where(is_glowing, 1e-9, FAINTEST_STAIN))

    def _per_channel(self, values: Floats | None) -> Floats | None:
        return None if values is None else values[self._embryo_of]

    def _sum_by_embryo(self, evidence: Floats) -> Floats:
        return np.asarray(np.bincount(self._embryo_of, evidence), float)


def read_reference_sketches(source: Mapping[str, Any]) -> dict[str, Floats]:
    """Read `Guides.reference` from the files of a reference's dataset, if `source` names one."""
    if not source["dataset"]:
        return {}
    patterns = read_patterns(source, source["control"]).of_control()
    return reference_sketches(patterns, patterns.cells)


def reference_sketches(patterns: Patterns, cells: Cells) -> dict[str, Floats]:
    """Return each gene's mean pattern as a coarse image, under both its name and its symbol."""
    if not cells.placed:
        return {}
    # In fractions of its length and height, an egg's outline is about a circle.
    circle = np.exp(2j * np.pi * np.arange(64) / 64)
    places = coarse_places(0.5 + np.column_stack([circle.real, circle.imag]) / 2)
    offsets = (places[..., None, :] - cells.centres) * (cells.aspect, 1)
    nearest = np.linalg.norm(offsets, axis=-1).argmin(axis=-1)
    sketches = _normalised(patterns.gene_means()[:, nearest], 1e-9)
    by_gene = dict(zip(patterns.genes, sketches, strict=True))
    return {patterns.symbols[gene]: sketch for gene, sketch in by_gene.items()} | by_gene


def _normalised(sketches: Floats, floors: Floats | float) -> Floats:
    """Scale each pattern to an RMS of about 1. One that is fainter than its floor stays faint."""
    sizes = np.sqrt(np.mean(sketches**2, axis=(1, 2))) + floors
    return np.asarray(sketches / sizes[:, None, None], np.float32)


def _numbered(labels: Sequence[object]) -> Integers:
    """Number the distinct labels from 0, in the order in which they first appear."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels])

"""RGB pictures into which stains were merged. All but the last two tests' are synthetic."""

import numpy as np
import pytest
from job_steps import planned, run_jobs
from PIL import Image
from support import elastic_mesh

from embryomap import measure_image
from embryomap.imaging.picture import COLOURS
from embryomap.measure.sampling import measure_chunk
from embryomap.patterns import Banding

pytestmark = pytest.mark.usefixtures("folder")
Y, X = np.indices((200, 400))
INSIDE = np.hypot((X - 200) / 160, (Y - 100) / 64) < 1
NUCLEI = INSIDE * (80 + 30 * np.sin(X) * np.sin(Y))
FRONT, MIDDLE = (INSIDE * 120.0 * (abs(X - centre) < 40) for centre in (130, 170))


def save(name, *layers, noise=1.0):
    """Add up (plane, colour) layers, as a merge does."""
    pixels = sum(plane[..., None] * COLOURS[colour] for plane, colour in layers)
    pixels = pixels + np.random.default_rng(0).normal(5, noise, pixels.shape)
    Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8)).save(name)
    return name


def profile(path, channel="", **reading):
    """The midline's profile, in the levels of the file."""
    found = measure_image(path, elastic_mesh(60), channel=channel, flip="none", **reading)
    columns = measure_chunk([found.stain], found.mesh, found.stacks, banding=Banding())
    return 255 * columns["midline"][0]


def levels(path, channel):
    """Where only FRONT is, where it overlaps MIDDLE, and where neither is."""
    Image.fromarray(INSIDE).save("mask.png")
    values = profile(path, channel, mask="mask.png")
    return [values[places].mean() for places in (np.s_[38:50], np.s_[62:75], np.s_[130:170])]


@pytest.mark.parametrize("colour", ["red", "green", "blue", "magenta", "cyan", "yellow"])
@pytest.mark.parametrize("background", [0, 20])
def test_the_signal_is_the_colour_above_the_grey(colour, background):
    path = save("a.png", (NUCLEI, "grey"), (FRONT + INSIDE * background, colour))
    assert levels(path, colour) == pytest.approx(np.add([120, 120, 0], background), abs=3)


def test_two_colours_on_grey_keep_their_overlap():
    path = save("a.jpg", (NUCLEI, "grey"), (FRONT, "red"), (MIDDLE, "green"))
    assert levels(path, "red") == pytest.approx([120, 120, 0], abs=4)
    assert levels(path, "green") == pytest.approx([0, 120, 0], abs=4)


@pytest.mark.parametrize("background", [0, 25])
def test_genes_that_overlap_on_a_blue_counterstain_are_not_damaged(background):
    tissue = INSIDE * background
    path = save(
        "a.png", (1.5 * NUCLEI, "blue"), (FRONT + tissue, "red"), (MIDDLE + tissue, "green")
    )
    assert levels(path, "red") == pytest.approx(np.add([120, 120, 0], background), abs=3)


def test_the_white_overlap_of_magenta_and_green_is_no_counterstain():
    path = save("a.png", (FRONT + 30 * INSIDE, "magenta"), (MIDDLE + 30 * INSIDE, "green"))
    assert levels(path, "magenta") == pytest.approx([150, 150, 30], abs=3)


@pytest.mark.parametrize("channel", ["", "red", "grey"])
def test_a_grey_picture_with_colour_noise_is_one_channel(channel):
    path = save("a.png", (FRONT + 40 * INSIDE, "grey"), noise=2)
    assert levels(path, channel) == pytest.approx([160, 160, 40], abs=3)


def test_among_merges_a_picture_without_colour_has_no_signal():
    save("wt.png", (NUCLEI, "grey"), (FRONT, "red"))
    save("null.png", (NUCLEI, "grey"))
    sheet = "image,gene,channel,flip\nnull.png,hb,red,none\nwt.png,hb,red,none\n"
    done = run_jobs(planned(sheet))
    assert list(255 * done.patterns.values.max(axis=1)) == pytest.approx([0, 120], abs=3)
    assert done.images["measured_channel"][1] == "1 (red) above grey"


def test_real_dperk_on_grey_nuclei_is_at_the_poles_alone(shared):
    folder = shared / "other-labs"
    values = profile(
        folder / "erk_10min.jpg", "red", mask=folder / "masks/erk_10min.png", kind="fluorescent"
    )
    assert values[64:136].max() < 0.03 * min(values[:20].max(), values[-20:].max())


@pytest.mark.parametrize("colour", ["red", "green", "blue"])
def test_nothing_is_taken_off_a_real_triple_stain(shared, colour):
    found = measure_image(shared / "fluorescent/embryo_hairy.jpg", channel=colour)
    assert not found.stain.is_on_grey

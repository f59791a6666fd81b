"""From an image file to its embryo, or to the reason why it has none."""

from embryomap.errors import UnusableImageError
from embryomap.imaging.cutout import outline_cutout
from embryomap.imaging.embryo import Embryo, Finding, Rejection
from embryomap.inputs.images import read_picture
from embryomap.mesh.ellipse import fit_ellipse


def outline_file(path: str) -> Finding:
    try:
        picture = read_picture(path)
        outline = picture.to_file(outline_cutout(picture.pixels)).round(2)
        return Embryo(outline, fit_ellipse(outline))
    except UnusableImageError as error:
        return Rejection(str(error))

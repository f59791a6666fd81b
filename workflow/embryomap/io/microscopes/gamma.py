"""Find out how a colour file encodes light, and encode it as sRGB.

Photographs are usually stored as sRGB, and the measures of stain assume that. Scientific cameras
store linear light, in which the same stain would read about twice as strong.
"""

import io
import math
from dataclasses import replace
from functools import lru_cache

import numpy as np
from PIL import ExifTags, Image

from embryomap.imaging.picture import Picture
from embryomap.io.microscopes.rasters import Raster

# A gamma is the power that turns stored values into light. sRGB's curve is close to this power.
SRGB_GAMMA = 2.2
GAMMAS = {"srgb": SRGB_GAMMA, "linear": 1.0}  # By the words of the setting `imaging.gamma`.
GAMMA_TOLERANCE = 0.1
PLAUSIBLE_GAMMAS = (0.8, 3)  # A file that states another one is not believed.
MID_GREY = 128
# macOS attaches this to pictures that had no profile, so it says nothing of their camera. Some
# copies of BDGP's photographs have it, and would read a fifth weaker than the others.
MACOS_DEFAULT_PROFILE = "Generic RGB Profile"


def gamma_of_photograph(image: Image.Image) -> float | None:
    """Return the gamma that a JPEG, PNG or BMP file states, if it states one."""
    if gamma := gamma_of_profile(image.info.get("icc_profile")):
        return gamma
    if "srgb" in image.info:
        return SRGB_GAMMA
    if inverse := image.info.get("gamma"):  # PNG states the power that turns light into values.
        return _if_plausible(1 / inverse)
    stated = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.Gamma)
    return _if_plausible(float(stated)) if stated else None


@lru_cache(maxsize=4)  # A study's files share a few profiles.
def gamma_of_profile(profile: bytes | None) -> float | None:
    """Return the gamma of an ICC profile, from the light that it gives to a middle grey."""
    if not profile:
        return None
    from PIL import ImageCms

    grey = Image.new("RGB", (1, 1), (MID_GREY,) * 3)
    try:
        stated = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if ImageCms.getProfileDescription(stated).strip() == MACOS_DEFAULT_PROFILE:
            return None
        shown = ImageCms.profileToProfile(grey, stated, ImageCms.createProfile("sRGB"))
    except (OSError, ImageCms.PyCMSError):  # It is damaged, or is not for RGB.
        return None
    level = max(int(np.asarray(shown)[0, 0, 1]), 1)
    return _if_plausible(SRGB_GAMMA * math.log(level / 255) / math.log(MID_GREY / 255))


def _if_plausible(gamma: float) -> float | None:
    lowest, highest = PLAUSIBLE_GAMMAS
    return gamma if lowest <= gamma <= highest else None


def choose_gamma(setting: str, stated: float | None, dtype: np.dtype) -> float:
    """Return the gamma by the setting, or else by the file, or else by the depth of its values."""
    if setting != "auto":
        return GAMMAS[setting]
    return stated or GAMMAS["srgb" if dtype.itemsize == 1 else "linear"]


def as_srgb(picture: Picture, raster: Raster, gamma: float, is_transmitted: bool | None) -> Picture:
    """Encode a colour picture as sRGB, and record how its file was encoded.

    Fluorescence is left as it is, since its values are the measurement. The picture's frame tells
    which it is, unless `is_transmitted` does. `raster` is what the picture was made from.
    """
    if picture.pixels.shape[2] != 3:
        return picture
    name = next((n for n, g in GAMMAS.items() if abs(gamma - g) < GAMMA_TOLERANCE), f"{gamma:.1f}")
    if name == "srgb":
        return replace(picture, gamma=name)
    if is_transmitted is None:
        from embryomap.imaging.kinds import recognise  # Slow, and reading headers needs none.

        is_transmitted = recognise(picture).is_transmitted
    if not is_transmitted:
        return picture

    white = 1.0
    if picture.camera.is_assumed:
        # A 12-bit camera fills a sixteenth of a 16-bit file, where sRGB's curve has another shape.
        # Stain is measured against the image's own background, so this scale changes nothing else.
        # It comes from the file's own pixels, since it must be the same at every reduced size.
        colours = raster.values[..., :3]
        brightest = float(colours.max(where=np.isfinite(colours), initial=0)) / picture.camera.top
        if not raster.alpha:  # What is transparent has been made white.
            white = min(2.0 ** math.ceil(math.log2(max(brightest, 2**-16))), 1)
    light = (picture.pixels / np.float32(white)) ** np.float32(GAMMAS.get(name, gamma))
    encoded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return replace(picture, pixels=encoded, gamma=name, ceiling=min(picture.ceiling / white, 1))

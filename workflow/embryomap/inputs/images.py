"""Decode an image file into pixels that are small enough to work on."""

import struct
import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from embryomap.errors import UnusableImageError
from embryomap.imaging.picture import RGB, Picture
from embryomap.limits import MOST_PIXELS

LONGEST_SIDE = 800
FORMATS = ("JPEG", "PNG", "BMP")
TURNED_SIDEWAYS = (5, 6, 7, 8)

Image.MAX_IMAGE_PIXELS = None  # MOST_PIXELS applies instead.


def read_picture(path: str | Path) -> Picture:
    """Sizes and positions refer to the image as a viewer shows it, after any EXIF turn."""
    try:
        with warnings.catch_warnings(), Image.open(path, formats=FORMATS) as image:
            warnings.simplefilter("ignore")
            return _decode(image)
    except Image.UnidentifiedImageError:
        raise UnusableImageError("unreadable file: not a JPEG, PNG or BMP image") from None
    except (OSError, SyntaxError, ValueError, EOFError, struct.error) as error:
        if getattr(error, "errno", None):
            raise  # The disk failed, not the image: a rejected row would never be retried.
        raise UnusableImageError(f"unreadable or truncated file: {error}") from None


def _decode(image: Image.Image) -> Picture:
    width, height = image.size
    if width * height > MOST_PIXELS:
        raise UnusableImageError(f"too large: {width} x {height} pixels")
    factor = -(-max(width, height) // LONGEST_SIDE)
    if image.getexif().get(ExifTags.Base.Orientation) in TURNED_SIDEWAYS:
        width, height = height, width
    image = ImageOps.exif_transpose(image).convert("RGB").reduce(factor)
    return Picture(np.asarray(image, np.float32) / 255, (width, height), RGB)

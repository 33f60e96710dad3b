"""Image files to grey pictures, for every modality and device that takes them."""

import io
import math
import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from streamer.errors import BadInput, Refused
from streamer.samples import GreyImage

SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".jpg", ".jpeg", ".pgm")
MOST_BYTES = 128 * 2**20
MOST_PIXELS = 25_000_000

_FORMATS = ("PNG", "TIFF", "BMP", "JPEG", "PPM")
_SENSOR_DEPTHS = (8, 10, 12, 16)
# What Pillow's decoders raise on damaged data.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, OverflowError, struct.error)


def read_image(path: Path, dpi: float | None = None) -> GreyImage:
    """Load a file, whatever its name ends in. `dpi` overrides the file's own resolution."""
    try:
        with path.open("rb") as file:
            data = file.read(min(path.stat().st_size or MOST_BYTES, MOST_BYTES) + 1)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from error
    return decode_image(data, dpi)


def decode_image(data: bytes, dpi: float | None = None) -> GreyImage:
    """The upright grey picture in a file's bytes. Of several pages, the first."""
    if not data:
        raise Refused("unreadable", "the image file is empty")
    if len(data) > MOST_BYTES:
        raise Refused("too_large", f"the image file is larger than {MOST_BYTES // 2**20} MiB")
    too_many_pixels = Refused("too_large", f"the image has more than {MOST_PIXELS:,} pixels")
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise too_many_pixels
            ImageOps.exif_transpose(image, in_place=True)
            return GreyImage(_grey(image), dpi or _resolution(image))
    except Refused:
        raise
    except Image.DecompressionBombError as error:
        raise too_many_pixels from error
    except UnidentifiedImageError as error:
        advice = "the file is not a PNG, TIFF, BMP, JPEG or PGM image, or its header is damaged"
        raise Refused("unreadable", advice) from error
    except _DAMAGE as error:
        raise Refused("unreadable", f"the image file is damaged: {error}") from error


def _grey(image: Image.Image) -> NDArray[np.uint8]:
    if image.mode.startswith(("I", "F")):
        return _eight_bits(np.asarray(image))
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return np.array(image.convert("L"))


def _eight_bits(deep: NDArray[np.number]) -> NDArray[np.uint8]:
    """Pillow would clip these at 255. Sensors store 10 or 12 bits in 16 without scaling them."""
    darkest, brightest = float(deep.min()), float(deep.max())
    if not 0 <= darkest <= brightest < 2 ** _SENSOR_DEPTHS[-1]:
        raise Refused("unreadable", "the image's grey levels do not fit in 16 bits")
    if deep.dtype.kind == "f" and brightest <= 1:
        return np.asarray(np.rint(deep * 255), np.uint8)
    depth = next(bits for bits in _SENSOR_DEPTHS if brightest < 2**bits)
    return np.asarray(deep.astype(np.uint16) >> (depth - 8), np.uint8)


def _resolution(image: Image.Image) -> float | None:
    across, down = (float(value) for value in image.info.get("dpi", (0, 0)))
    # A TIFF without a resolution reads as 1 dpi; PNG and BMP round to whole pixels a metre.
    if 1 < across < math.inf and math.isclose(across, down, rel_tol=0.02):
        return round(across, 1)
    return None

"""A picture file to upright grey pixels."""

import base64
import io
import math
import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import kornia_rs
import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from tercet.errors import TercetError

Grey = NDArray[np.uint8]
Region = tuple[float, float, float, float]  # left, top, right, bottom, as shares of the picture
WHOLE: Region = (0, 0, 1, 1)

pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = None  # Picture has the limit, which is a setting
warnings.filterwarnings("ignore", module="PIL")  # remarks on users' metadata do not belong in a log
cv2.setNumThreads(0)

# Pillow's other readers include EPS, which starts Ghostscript.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF")
_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_PNG_END = b"IEND\xaeB`\x82"
_PNG_EXTRAS = re.compile(b"tRNS|acTL|iCCP")
_PNG_HEADER = struct.Struct(">16xIIBB")
_PNG_MODES = {0: "mono", 2: "rgb", 6: "rgba"}
SMALL_BYTES = 100_000
_SMALL_PIXELS = 400 * 400
_WORK_PIXELS = 160_000  # a region is shrunk by a whole factor, to no less than this
_STRIP_PIXELS = 1_000_000
_MAX_SIDE = 65_535
# EXIF orientation: mirror left to right, mirror top to bottom, then swap the axes.
_TURNS = {2: (1, 0, 0), 3: (1, 1, 0), 4: (0, 1, 0), 5: (0, 0, 1), 6: (0, 1, 1), 7: (1, 1, 1), 8: (1, 0, 1)}


def is_small_png(data: bytes, max_megapixels: float) -> bool:
    """A small, plain PNG such as a canvas saves, which needs none of `Picture`'s care."""
    if not (data.startswith(_PNG_START) and data.endswith(_PNG_END) and 45 < len(data) < SMALL_BYTES):
        return False
    width, height, depth, colour = _PNG_HEADER.unpack_from(data)
    return (
        width * height <= min(_SMALL_PIXELS, max_megapixels * 1e6)
        and depth == 8
        and colour in _PNG_MODES
        and (data[37:41] == b"IDAT" or not _PNG_EXTRAS.search(data, 0, data.rfind(b"IDAT")))
        and b"eXIf" not in data  # it may also follow the pixels
    )


def read_small_png(data: bytes) -> Grey | None:
    """None if it is damaged. The Rust decoder takes a third of Pillow's time, or less."""
    width, height, _, colour = _PNG_HEADER.unpack_from(data)
    try:
        pixels = kornia_rs.io.decode_image_png_u8(data, (height, width), _PNG_MODES[colour])
    except Exception:
        return None
    return _flatten(pixels if colour else pixels[..., 0])


class Picture:
    """A picture of any size, decoded at no more detail than a region of it needs."""

    def __init__(self, data: bytes, *, max_megapixels: float) -> None:
        if not data:
            raise TercetError("empty_input", "The file is empty.")
        self._data = data
        with _reading():
            self._image = Image.open(io.BytesIO(data), formats=_FORMATS)
        self._size = width, height = self._image.size
        if width * height > max_megapixels * 1e6 or max(width, height) > _MAX_SIDE:
            raise TercetError(
                "too_large",
                f"The picture is {width} by {height} pixels; the limits are "
                f"{max_megapixels:g} megapixels and {_MAX_SIDE} a side.",
            )
        self.shrunk = width * height >= 4 * _WORK_PIXELS

    def grey(self, region: Region = WHOLE) -> Grey:
        left, top, right, bottom = region
        width, height = self._size
        shrink = max(1.0, math.sqrt(width * height * (right - left) * (bottom - top) / _WORK_PIXELS))
        with _reading():
            if self._image.size != self._size:  # a JPEG that was decoded at a fraction of its size
                self._image = Image.open(io.BytesIO(self._data), formats=_FORMATS)
            image = self._image
            image.draft("RGB", (math.ceil(width / shrink), math.ceil(height / shrink)))
            image.load()
            mirror, flip, swap = _TURNS.get(_orientation(image), (0, 0, 0))
            if swap:
                left, top, right, bottom = top, left, bottom, right
            if mirror:
                left, right = 1 - right, 1 - left
            if flip:
                top, bottom = 1 - bottom, 1 - top
            across, down = image.size
            box = int(left * across), int(top * down), math.ceil(right * across), math.ceil(bottom * down)
            grey = _flatten(_pixels(image, box))
        grey = grey[:: -1 if flip else 1, :: -1 if mirror else 1]
        return np.ascontiguousarray(grey.T if swap else grey)


def png(grey: Grey) -> bytes:
    return cv2.imencode(".png", grey)[1].tobytes()


def data_url(grey: Grey) -> str:
    return "data:image/png;base64," + base64.b64encode(png(grey)).decode()


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError:
        raise TercetError(
            "unsupported_media",
            "The file is not a PNG, JPEG, WebP, GIF, BMP, TIFF, HEIC or AVIF picture, "
            "or its header is damaged.",
        ) from None
    except Exception as error:  # each decoder has its own way to fail
        raise TercetError("damaged_file", "The picture is damaged or cut short.") from error


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(0x0112, 1))
    except Exception:  # broken EXIF is no reason to refuse sound pixels
        return 1


def _pixels(image: Image.Image, box: tuple[int, int, int, int]) -> Grey:
    """L, RGB or RGBA pixels of `box`, shrunk to the working size a strip at a time to spare memory."""
    left, top, right, bottom = box
    factor = max(1, int(math.sqrt((right - left) * (bottom - top) / _WORK_PIXELS)))
    rows = factor * max(1, _STRIP_PIXELS // (factor * (right - left)))
    deep = image.mode.startswith(("I", "F"))  # Pillow would clip these at 255
    mode = (
        "F" if deep else "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    )
    strips = (image.crop((left, y, right, min(y + rows, bottom))) for y in range(top, bottom, rows))
    pixels = np.concatenate([(x if x.mode == mode else x.convert(mode)).reduce(factor) for x in strips])
    if deep:
        pixels = np.nan_to_num(pixels, posinf=0, neginf=0)
        pixels = cv2.convertScaleAbs(pixels, alpha=255 / (float(pixels.max()) or 1))
    return np.asarray(pixels, np.uint8)


def _flatten(pixels: np.ndarray) -> Grey:
    """One channel in which ink and paper differ."""
    if pixels.ndim == 2:
        return pixels
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    # Yellow on white, or red on green, is faint in grey and strong in one colour.
    if (contrast := _range(grey)) < 100:
        strongest = max(cv2.split(pixels)[:3], key=_range)
        if _range(strongest) > 2.5 * contrast:
            grey = strongest
    if pixels.shape[2] == 4:
        packed = pixels.view("<u4")  # alpha is the top byte
        least = int(packed.min()) >> 24
        if least < 128 and least <= (most := int(packed.max()) >> 24) / 2:
            grey = _on_paper(grey, cv2.extractChannel(pixels, 3), most)
    return np.asarray(grey, np.uint8)


def _on_paper(grey: np.ndarray, alpha: np.ndarray, opaque: float) -> np.ndarray:
    """What is opaque is either the ink itself, or a sheet with ink on it."""
    solid = cv2.threshold(alpha, opaque * 0.9, 255, cv2.THRESH_BINARY)[1]
    _, _, width, height = cv2.boundingRect(solid)
    darkest, lightest, _, _ = cv2.minMaxLoc(grey, solid)
    if lightest - darkest > 40 and cv2.countNonZero(solid) > 0.6 * width * height:
        return np.asarray(np.where(solid, grey, np.uint8(np.median(grey[solid > 0]))))
    return np.asarray(255 - alpha)


def _range(plane: np.ndarray) -> float:
    least, most, _, _ = cv2.minMaxLoc(plane)
    return most - least

"""Prepare a scan or a photograph for OCR: level it, even out its lighting and rescale it."""

import math

import numpy as np
from PIL import Image, ImageFilter, ImageOps
from scipy import ndimage

_LETTER_HEIGHT = 32  # In pixels.
_MOST_PIXELS, _MOST_SIDE = 12_000_000, 30_000  # Tesseract refuses a side of 32,768.
_BLUR = 1.2  # In pixels. It joins the dots of a till's letters.
_INK = 170  # Once the paper is white, a darker pixel is ink.
_ANGLES = np.arange(-8, 8.1, 0.25)  # In degrees.


def _evenly_lit(image: Image.Image) -> Image.Image:
    """Divide by the brightness of the paper, which takes out shadows and tints."""
    small = image.reduce(max(1, min(image.size) // 150))
    paper = ndimage.uniform_filter(ndimage.maximum_filter(np.asarray(small), 9), 9)
    lit = Image.fromarray(paper).resize(image.size, Image.Resampling.BILINEAR)
    ratio = np.asarray(image, np.float32) / np.maximum(np.asarray(lit), 1)
    return ImageOps.autocontrast(
        Image.fromarray((ratio.clip(0, 1) * 255).astype(np.uint8)), (0.1, 0)
    )


def _letter_boxes(image: Image.Image) -> list[tuple[slice, slice]]:
    blots = ndimage.find_objects(ndimage.label(np.asarray(image) < _INK, np.ones((3, 3)))[0])
    return [
        (rows, columns)
        for rows, columns in blots
        if 6 <= (height := rows.stop - rows.start) <= 200
        and 0.25 < (columns.stop - columns.start) / height < 2
    ]


def _slant(boxes: list[tuple[slice, slice]], height: float) -> float:
    """Return the angle at which the bottoms of the letters line up best."""
    x, y = np.array([(columns.start, rows.stop) for rows, columns in boxes]).T

    def sharpness(angle: float) -> float:
        levels = (y - x * math.tan(math.radians(angle))) * 4 / height
        return float((np.bincount((levels - levels.min()).astype(int)) ** 2).sum())

    return float(max(sorted(_ANGLES, key=abs), key=sharpness))


def cleaned(picture: Image.Image) -> Image.Image:
    image = _evenly_lit(picture.convert("L"))
    if len(boxes := _letter_boxes(image)) < 10:
        return ImageOps.contain(image, (min(image.width, _MOST_SIDE), _MOST_SIDE))
    height = float(np.percentile([rows.stop - rows.start for rows, _ in boxes], 65))
    scale = min(
        _LETTER_HEIGHT / height,
        math.sqrt(_MOST_PIXELS / math.prod(image.size)),
        _MOST_SIDE / max(image.size) / 1.1,
    )
    image = ImageOps.scale(image, scale, Image.Resampling.LANCZOS)
    if abs(angle := _slant(boxes, height)) >= 0.5:
        image = image.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    return image.filter(ImageFilter.GaussianBlur(_BLUR))

"""The picture of a page, from an image file or a PDF."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, ImageOps

from bureau.files.documents import pdf
from bureau.files.documents.kinds import IMAGES
from bureau.files.errors import BureauError

MOST_MEGAPIXELS = 64
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")
_SHOWN_PIXELS = 2_500_000
_TOO_LARGE = f"the image is past the limit of {MOST_MEGAPIXELS} megapixels; scale it down"


@contextmanager
def _opened(path: Path, number: int = 1) -> Iterator[Image.Image]:
    """Yield an image whose size has been checked, and whose pixels have not been decoded yet."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            image.seek(number - 1)
            if math.prod(image.size) > MOST_MEGAPIXELS * 1e6:
                raise BureauError(_TOO_LARGE)
            yield image
    except Image.DecompressionBombError:
        raise BureauError(_TOO_LARGE) from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise BureauError("the image is damaged, or no JPEG, PNG, TIFF, WebP or BMP file") from None


def page_count(path: Path) -> int:
    """Return how many pages the document has, or 0 if its format has none, as a mail's."""
    if path.suffix.lower() == ".pdf":
        with pdf.opened(path) as document:
            return len(document)
    if path.suffix.lower() not in IMAGES:
        return 0
    with _opened(path) as image:
        # The further frames of a photograph are previews or an animation.
        return int(getattr(image, "n_frames", 1)) if image.format == "TIFF" else 1


def picture_of(
    path: Path, number: int, most_pixels: int, without_text: bool = False
) -> Image.Image:
    """Return the image of a page (counted from 1), upright and on a white background."""
    if not 1 <= number <= page_count(path):
        raise BureauError(f"the document has no page {number}")
    if path.suffix.lower() == ".pdf":
        return pdf.render(path, number, most_pixels, without_text)
    with _opened(path, number) as stored:
        image = ImageOps.exif_transpose(stored)
        if image.mode.startswith("I"):  # With 16 bits, a plain conversion would give all white.
            image = image.convert("I").point(lambda level: level / 256).convert("L")
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        image = image.convert("RGB")
    if (scale := math.sqrt(most_pixels / math.prod(image.size))) < 1:
        image.thumbnail((max(1, image.width * scale), max(1, image.height * scale)))
    return image


def page_png(path: Path, number: int) -> bytes:
    """Return the picture of a page, which is counted from 1, as a PNG file for the screen."""
    picture_of(path, number, _SHOWN_PIXELS).save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()

"""Opening the image that a map's file names."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PIL import Image, UnidentifiedImageError

from veto_common.errors import InputError
from veto_common.files import MEGABYTE, read_bytes
from veto_mapping.maps.building import MAX_CELLS

MAX_IMAGE_BYTES = 300 * MEGABYTE
IMAGE_FORMATS = ("PPM", "PNG", "BMP", "JPEG", "TIFF", "GIF")

Decoded = TypeVar("Decoded")


def read_image(
    path: Path, decode: Callable[[Image.Image], Decoded], error: Callable[[str], InputError]
) -> Decoded:
    """`error` gives a cause the file and line that name the image."""
    try:
        data = read_bytes(path, MAX_IMAGE_BYTES)
    except InputError as problem:
        raise error(f"image {path}: {problem.cause}") from None
    too_large = f"image {path} is over the limit of {MAX_CELLS:,} cells."
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=IMAGE_FORMATS)
            if image.width * image.height > MAX_CELLS:
                raise error(too_large)
            return decode(image)
    except Image.DecompressionBombError:
        raise error(too_large) from None
    except UnidentifiedImageError:
        raise error(f"image {path} is not a readable PGM, PNG or BMP image.") from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise error(f"image {path} is cut short or damaged.") from None

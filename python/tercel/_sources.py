"""What `predict` takes as a source, sorted into what C++ takes."""

import os
import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._array import to_numpy
from ._errors import ArgumentError
from ._interpreter import warn

Pixels = NDArray[np.uint8]


@dataclass
class Source:
    items: "list[_core.Item]" = field(default_factory=list)
    arrays: dict[int, Pixels] = field(default_factory=dict)
    """By item. They are lent, and not copied."""
    planes: NDArray[np.float32] | None = None


def to_pixels(picture: Any) -> Pixels:
    """Height, width and channels. It shares the memory of an 8-bit array."""
    array = to_numpy(picture)
    if array.ndim not in (2, 3):
        raise ArgumentError(
            f"a picture is [height, width, channels] or [height, width], and not {list(array.shape)}. "
            "Give several as a list"
        )
    if array.size == 0:
        raise ArgumentError(f"the picture is empty: its shape is {list(array.shape)}")
    if array.dtype == np.uint16:
        array = (array >> 8).astype(np.uint8)
    if array.dtype != np.uint8:
        raise TypeError(f"a picture's array must be uint8 or uint16, and not {array.dtype}")
    return array if array.ndim == 3 else array[..., None]


def _to_planes(tensor: Any) -> NDArray[np.float32]:
    array = to_numpy(tensor)
    if array.ndim not in (3, 4) or array.size == 0:
        raise ArgumentError(f"a tensor is [batch, channels, height, width], and not {list(array.shape)}")
    if array.dtype.kind not in "fui":
        raise TypeError(f"a tensor must hold real numbers, and not {array.dtype}")
    planes = np.ascontiguousarray(array if array.ndim == 4 else array[None], np.float32)
    if planes.max() > 1 + np.finfo(np.float32).eps:
        warn("the tensor's values pass 1, so they are divided by 255")
        return planes / np.float32(255)
    return planes


def is_from_pillow(item: object) -> bool:
    module = sys.modules.get("PIL.Image")  # Whoever has such a picture has imported it.
    return module is not None and isinstance(item, module.Image)


def _add(item: Any, source: Source) -> None:
    if isinstance(item, str | os.PathLike):
        source.items.append(os.fsencode(item))
    elif isinstance(item, int) and not isinstance(item, bool):
        source.items.append(str(item).encode())
    elif isinstance(item, bytes | bytearray | memoryview):
        source.items.append([bytes(item)])
    elif isinstance(item, np.ndarray):
        pixels = source.arrays[len(source.items)] = to_pixels(item)
        source.items.append((pixels, False, b""))
    elif is_from_pillow(item):
        is_plain = item.mode in ("L", "RGB", "I;16")
        pixels = source.arrays[len(source.items)] = to_pixels(item if is_plain else item.convert("RGB"))
        source.items.append((pixels, True, os.fsencode(getattr(item, "filename", ""))))
    else:
        raise TypeError(
            "a source is a path, a URL, a camera's number, a NumPy array, a PIL image, a file's bytes, "
            f"a list of those, or one tensor, and not {type(item).__name__}"
        )


def read(given: Any) -> Source:
    if hasattr(given, "__dlpack__") and not isinstance(given, np.ndarray):
        return Source(planes=_to_planes(given))
    source = Source()
    for item in given if isinstance(given, list | tuple) else [given]:
        _add(item, source)
    return source

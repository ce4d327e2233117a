"""Keeps track of what happens to a picture's geometry, and maps shapes there and back.

Sizes are (height, width) and points (x, y). Coordinates are pixel edges, and steps follow torchvision's rules. Both
classes are immutable: each step returns a new one.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._array import to_numpy
from ._errors import ArgumentError

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["ImageInfo", "Points"]

Sides = int | Sequence[int]


def _numbers(given: Sides, name: str, *counts: int) -> list[int]:
    numbers = [int(number) for number in np.atleast_1d(given)]
    if len(numbers) not in counts:
        raise ArgumentError(f"{name} takes {' or '.join(map(str, counts))} numbers, and not {len(numbers)}")
    return numbers


def _sides(size: Sides) -> tuple[int, int]:
    numbers = _numbers(size, "a size", 1, 2)
    return numbers[0], numbers[-1]


def _rows(values: Any) -> tuple[NDArray[np.float64], tuple[int, ...]]:
    array = np.ascontiguousarray(to_numpy(values), np.float64)
    if array.shape[-1] == 0:
        raise ArgumentError("the last axis holds the coordinates, and must not be empty")
    return array.reshape(-1, array.shape[-1]), array.shape


class ImageInfo:
    """One composed map from the original picture to the current canvas, and the part of it that holds real pixels."""

    def __init__(
        self,
        ori_shape: Sides,
        img_idx: int = 0,
        image_color_channel: Literal["RGB", "BGR"] = "RGB",
        ignored_labels: Sequence[int] = (),
    ) -> None:
        self.ori_shape = _sides(ori_shape)
        self.img_idx = img_idx
        self.image_color_channel = image_color_channel
        self.ignored_labels = tuple(ignored_labels)
        self._info = _core.ImageInfo(self.ori_shape)

    @classmethod
    def _of(cls, info: _core.ImageInfo) -> Self:
        made = cls(info.state()["original"])
        made._info = info
        return made

    def _after(self, step: str, *arguments: Any) -> Self:
        after = copy.copy(self)
        after._info = getattr(self._info, step)(*arguments)
        return after

    def __repr__(self) -> str:
        return f"ImageInfo(ori_shape={self.ori_shape}, img_shape={self.img_shape}, padding={self.padding})"

    @property
    def img_shape(self) -> tuple[int, ...]:
        return tuple(self._info.state()["size"])

    @property
    def padding(self) -> tuple[int, ...]:
        """Left, top, right and bottom, around `content`."""
        return tuple(self._info.state()["padding"])

    @property
    def scale_factor(self) -> tuple[float, ...]:
        """Current pixels for each original one, down and across."""
        return tuple(self._info.state()["scale"])

    @property
    def content(self) -> tuple[float, ...]:
        """The box on the current canvas that shows the original."""
        return tuple(self._info.state()["content"])

    @property
    def matrix(self) -> NDArray[np.float64]:
        """[2, 3], from an original (x, y, 1) to the current (x, y)."""
        return np.asarray(self._info.state()["matrix"])

    @property
    def normalized(self) -> bool:
        return bool(self._info.state()["normalized"])

    @property
    def norm_mean(self) -> tuple[float, ...]:
        """For each channel, the current value is (original - norm_mean) / norm_std."""
        return tuple(self._info.state()["mean"])

    @property
    def norm_std(self) -> tuple[float, ...]:
        return tuple(self._info.state()["std"])

    def resize(self, size: Sides | None = None, max_size: int | None = None) -> Self:
        """Two numbers are exact. One sets the shorter side, unless the longer would pass `max_size`."""
        if size is None and max_size is not None:
            return self._after("resize_longer", max_size)
        numbers = _numbers(() if size is None else size, "size", *((1, 2) if max_size is None else (1,)))
        if len(numbers) == 1:
            return self._after("resize_shorter", numbers[0], max_size)
        return self._after("resize", _sides(numbers))

    def crop(self, top: int, left: int, height: int, width: int) -> Self:
        """What it takes from beyond the canvas becomes padding."""
        return self._after("crop", top, left, height, width)

    def center_crop(self, size: Sides) -> Self:
        return self._after("center_crop", _sides(size))

    def resized_crop(self, top: int, left: int, height: int, width: int, size: Sides) -> Self:
        return self.crop(top, left, height, width).resize(size)

    def pad(self, padding: Sides) -> Self:
        """One number for all sides, two for left and right and for top and bottom, or left, top, right, bottom."""
        numbers = _numbers(padding, "padding", 1, 2, 4)
        return self._after("pad", *numbers * (4 // len(numbers)))

    def flip_horizontal(self) -> Self:
        return self._after("flip_horizontal")

    def flip_vertical(self) -> Self:
        return self._after("flip_vertical")

    def rotate90(self, turns: int = 1) -> Self:
        """Anticlockwise."""
        return self._after("rotate90", turns)

    def normalize(self, mean: Sequence[float], std: Sequence[float]) -> Self:
        """Records (value - mean) / std, on top of any earlier one."""
        return self._after("normalize", list(map(float, mean)), list(map(float, std)))

    def _mapped(self, shapes: Any, back: bool) -> Any:
        if isinstance(shapes, Points):
            return shapes._after(self._info.map_points(shapes._points, back))
        rows, shape = _rows(shapes)
        return self._info.map_rows(rows, back).reshape(shape)

    def to_current(self, shapes: Any) -> Any:
        """Maps Points, or an array of points [..., 2], boxes [..., 4] or rotated boxes [..., 5]. Nothing is clamped."""
        return self._mapped(shapes, False)

    def to_original(self, shapes: Any) -> Any:
        """Undoes `to_current`."""
        return self._mapped(shapes, True)

    def _mask(self, mask: Any, back: bool) -> NDArray[np.uint8]:
        bits = np.ascontiguousarray(to_numpy(mask) != 0).view(np.uint8)
        expected = self.img_shape if back else self.ori_shape
        if bits.shape != expected:
            raise ArgumentError(f"the mask's shape is {bits.shape}, and must be {expected}")
        return self._info.map_mask(bits, back)

    def mask_to_current(self, mask: Any) -> NDArray[np.uint8]:
        """Each pixel takes the value under its centre."""
        return self._mask(mask, False)

    def mask_to_original(self, mask: Any) -> NDArray[np.uint8]:
        return self._mask(mask, True)


class Points:
    """Points [..., 2] that know their canvas, and which of them are still on it. ImageInfo has the other steps."""

    def __init__(self, data: Any, canvas_size: Sides) -> None:
        rows, self.shape = _rows(data)
        if self.shape[-1] != 2:
            raise ArgumentError(f"points have the shape [..., 2], and not {list(self.shape)}")
        self._points = _core.Points(rows, _sides(canvas_size))
        self._visible_when_pickled = np.True_

    def _after(self, points: _core.Points) -> Self:
        after = object.__new__(type(self))
        vars(after).update(vars(self), _points=points)
        return after

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.data, self.canvas_size), {"_visible_when_pickled": self.visible}

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.data, dtype)

    def __repr__(self) -> str:
        return f"Points({self.data!r}, canvas_size={self.canvas_size})"

    @property
    def data(self) -> NDArray[np.float64]:
        return self._points.state()[0].reshape(self.shape)

    @property
    def visible(self) -> NDArray[np.bool_]:
        """False once any step has left a point outside the picture."""
        visible = self._points.state()[1].reshape(self.shape[:-1]).astype(np.bool_)
        visible &= self._visible_when_pickled  # In place, so that one point's stays an array.
        return visible

    @property
    def canvas_size(self) -> tuple[int, ...]:
        return tuple(self._points.state()[2])

    def _through(self, step: ImageInfo) -> Self:
        return self._after(step._info.map_points(self._points, False))

    def resize(self, size: Sides | None = None, max_size: int | None = None) -> Self:
        """As ImageInfo's."""
        return self._through(ImageInfo(self.canvas_size).resize(size, max_size))

    def pad(self, padding: Sides) -> Self:
        """As ImageInfo's. Points that negative padding cuts off stay where they are, and stop being visible."""
        return self._through(ImageInfo(self.canvas_size).pad(padding))

    def clamp(self) -> Self:
        """Moves each point to the nearest place on the canvas, its right and bottom edges included."""
        return self._after(self._points.clamp())

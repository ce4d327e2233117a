"""The parts of a result. Coordinates are pixels of the picture; a name that ends in n divides them by its size."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._array import Array, to_numpy
from ._errors import ArgumentError

if TYPE_CHECKING:
    from typing_extensions import Self

Shape = tuple[int, int]


class Part:
    """An array in `data`, and the picture's height and width in `orig_shape`. An index keeps the first axis."""

    _rank = 2

    def __init__(self, data: Any, orig_shape: Shape) -> None:
        array = data if isinstance(data, np.ndarray) else to_numpy(data).view(Array)
        self.data: Any = array[None] if array.ndim == self._rank - 1 else array
        self.orig_shape = orig_shape
        if self.data.ndim != self._rank:
            raise ArgumentError(f"{type(self).__name__} takes {self._rank} axes, and not the shape {array.shape}")

    def _with(self, data: Any) -> Self:
        return type(self)(data, self.orig_shape)

    def _like_data(self, values: NDArray[Any]) -> Any:
        return values.view(type(self.data))

    def _normalised(self, values: Any) -> Any:
        """For x and y in turn along the last axis."""
        return values / np.array(self.orig_shape[::-1] * (values.shape[-1] // 2), np.float32)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.data.shape)

    def __len__(self) -> int:
        return len(self.data)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """Without this NumPy would index it for ever, since an index keeps the first axis."""
        return np.array(self.data, dtype) if copy else np.asarray(self.data, dtype)

    def __getitem__(self, index: Any) -> Self:
        return self._with(self.data[to_numpy(index) if hasattr(index, "__dlpack__") else index])

    def __iter__(self) -> Iterator[Self]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.data!r}, orig_shape={self.orig_shape})"

    def cpu(self) -> Self:
        return self._with(self.data)

    def numpy(self) -> Self:
        """With plain ndarrays."""
        return self._with(np.asarray(self.data))

    def cuda(self) -> Self:
        """Raises, since the arrays are NumPy's."""
        return self._with(self.data.view(Array).cuda())

    def to(self, *targets: object, **named: object) -> Self:
        return self._with(self.data.view(Array).to(*targets, **named))


class _Rows(Part):
    """A shape, a track's id if there is one, the confidence and the class."""

    _sides = 4

    def __init__(self, data: Any, orig_shape: Shape) -> None:
        super().__init__(data, orig_shape)
        if self.shape[1] - self._sides not in (2, 3):
            expected = f"{self._sides + 2} or {self._sides + 3}"
            raise ArgumentError(f"{type(self).__name__} takes {expected} columns, and not {self.shape[1]}")

    @property
    def is_track(self) -> bool:
        return self.shape[1] == self._sides + 3

    @property
    def conf(self) -> Any:
        return self.data[:, -2]

    @property
    def cls(self) -> Any:
        return self.data[:, -1]

    @property
    def id(self) -> Any:
        """None unless they are tracked."""
        return self.data[:, -3] if self.is_track else None


class Boxes(_Rows):
    """Upright boxes: x1, y1, x2, y2, [id,] confidence, class."""

    @property
    def xyxy(self) -> Any:
        return self.data[:, :4]

    @property
    def xywh(self) -> Any:
        """The centre and the size."""
        first, last = self.data[:, :2], self.data[:, 2:4]
        return self._like_data(np.concatenate([(first + last) / 2, last - first], axis=1))

    @property
    def xyxyn(self) -> Any:
        return self._normalised(self.xyxy)

    @property
    def xywhn(self) -> Any:
        return self._normalised(self.xywh)


class OBB(_Rows):
    """Rotated boxes: centre x and y, width, height, radians, [id,] confidence, class."""

    _sides = 5

    @property
    def xywhr(self) -> Any:
        return self.data[:, :5]

    @property
    def xyxyxyxy(self) -> Any:
        """[N, 4, 2]: the corners."""
        x, y, width, height, angle = np.asarray(self.xywhr).T
        centre = np.stack([x, y], axis=1)
        along = np.stack([np.cos(angle), np.sin(angle)], axis=1) * width[:, None] / 2
        across = np.stack([-np.sin(angle), np.cos(angle)], axis=1) * height[:, None] / 2
        corners = [centre + along + across, centre + along - across, centre - along - across, centre - along + across]
        return self._like_data(np.stack(corners, axis=1))

    @property
    def xyxyxyxyn(self) -> Any:
        return self._normalised(self.xyxyxyxy)

    @property
    def xyxy(self) -> Any:
        """The upright bounds."""
        corners = self.xyxyxyxy
        return self._like_data(np.concatenate([corners.min(axis=1), corners.max(axis=1)], axis=1))


class Masks(Part):
    """[N, height, width] of 0 and 1, over the model's input with its padding; with `retina_masks`, over the picture."""

    _rank = 3
    _geometry: _core.ImageInfo | None = None

    def _with(self, data: Any) -> Self:
        masks = super()._with(data)
        masks._geometry = self._geometry
        return masks

    def _bits(self) -> NDArray[np.uint8]:
        return np.ascontiguousarray(np.asarray(self.data) > 0.5).view(np.uint8)

    @cached_property
    def xy(self) -> list[NDArray[np.float32]]:
        """[points, 2] for each: its outline."""
        return _core.outlines(self._bits(), self.orig_shape, self._geometry)

    @cached_property
    def xyn(self) -> list[NDArray[np.float32]]:
        return [self._normalised(outline) for outline in self.xy]


class Keypoints(Part):
    """[N, points, 2 or 3]: x, y and, if the model gives one, a confidence."""

    _rank = 3

    @property
    def has_visible(self) -> bool:
        return self.shape[2] == 3

    @property
    def xy(self) -> Any:
        return self.data[..., :2]

    @property
    def xyn(self) -> Any:
        return self._normalised(self.xy)

    @property
    def conf(self) -> Any:
        return self.data[..., 2] if self.has_visible else None


class Probs(Part):
    """A classifier's probability for each class."""

    _rank = 1

    def __init__(self, data: Any, orig_shape: Any = None) -> None:
        super().__init__(data, orig_shape)

    @property
    def top1(self) -> int:
        return int(self.data.argmax())

    @property
    def top5(self) -> list[int]:
        return [int(label) for label in np.argsort(-np.asarray(self.data), kind="stable")[:5]]

    @property
    def top1conf(self) -> Any:
        return self.data[self.top1]

    @property
    def top5conf(self) -> Any:
        return self.data[self.top5]


class _Map(Part):
    """One value for each pixel of the picture. It counts as one item."""

    def __len__(self) -> int:
        return 1

    def __getitem__(self, index: Any) -> Self:
        np.empty(1)[index]  # Raises past the one item.
        return self._with(self.data)


class SemanticMask(_Map):
    """Each pixel's class. A model with one class gives 1 for it and 0 for the background."""


class DepthMap(_Map):
    """Each pixel's distance, in metres."""


class Lines(Part):
    """Lines of text in reading order: [N, 4, 2] corners, clockwise from each one's top left, and what was read."""

    _rank = 3

    def __init__(self, data: Any, orig_shape: Shape, text: Sequence[str | None]) -> None:
        super().__init__(data, orig_shape)
        self.text = list(text)
        """None for a line that was only found."""

    def _with(self, data: Any) -> Self:
        return type(self)(data, self.orig_shape, self.text)

    def __getitem__(self, index: Any) -> Self:
        chosen = np.atleast_1d(np.arange(len(self))[index])
        return type(self)(self.data[chosen], self.orig_shape, [self.text[i] for i in chosen])

    @property
    def corners(self) -> Any:
        return self.data

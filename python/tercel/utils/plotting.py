"""Drawing by hand, under the names that Ultralytics' users know."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._absent import absent_from
from .._array import to_numpy
from .._errors import ArgumentError
from .._results import PathLike, encoded
from .._sources import Pixels, is_from_pillow, to_pixels

__all__ = ["Annotator", "Colors", "colors"]
__path__: list[str] = []  # So that importing a name which it lacks gives advice.
__getattr__ = absent_from(__name__)

Color = Sequence[int]
_WHITE = (255, 255, 255)


class Colors:
    """Each class's colour, as Tercel and Ultralytics draw it."""

    n = 20

    def __call__(self, i: Any, bgr: bool = False) -> tuple[int, ...]:
        return tuple(_core.class_color(int(i) % self.n).to_bytes(3, "little" if bgr else "big"))

    @property
    def palette(self) -> list[tuple[int, ...]]:
        return [self(i) for i in range(self.n)]


colors = Colors()


def _points(values: Any) -> NDArray[np.float64]:
    numbers = [to_numpy(value) for value in values] if isinstance(values, list | tuple) else to_numpy(values)
    return np.ascontiguousarray(numbers, np.float64).reshape(-1, 2)


class Annotator:
    """Draws on a BGR array in place, or on a copy of a PIL image. Colours have the picture's order of channels.

    Text may be in any script, so `pil` and `example` are not needed.
    """

    def __init__(
        self,
        im: Any,
        line_width: float | None = None,
        font_size: float | None = None,
        font: str = "",
        pil: bool = False,
        example: object = None,
    ) -> None:
        self._font, self._font_size = os.fsencode(Path(font).stem), round(font_size) if font_size else None
        self.lw = max(round(line_width), 1) if line_width else None
        """The width of lines, in pixels."""
        self._is_rgb = is_from_pillow(im)
        self.fromarray(im)
        self.lw = self._canvas().line_width()

    def fromarray(self, im: Any) -> None:
        """Goes on with another picture."""
        pixels = to_pixels(np.array(im.convert("RGB")) if is_from_pillow(im) else im)
        pixels = pixels[..., :1].repeat(3, 2) if pixels.shape[2] < 3 else pixels
        self.im: Pixels = im if pixels.shape[2] == 3 and pixels is im else pixels[..., :3]
        self.im = np.require(self.im, requirements=["C", "W"])

    def _canvas(self, ink: Color | None = None, radius: int | None = None, limbs: bool = True) -> _core.Canvas:
        packed = None if ink is None else self._packed(ink)
        return _core.Canvas(self.im, self.lw, self._font_size, self._font, packed, radius, limbs)

    @staticmethod
    def _packed(color: Color) -> int:
        if len(color) < 3 or not all(0 <= channel <= 255 for channel in color[:3]):
            raise ArgumentError(f"a colour is three numbers from 0 to 255, and not {color!r}")
        return int.from_bytes(bytes(int(channel) for channel in color[:3]), "little")

    def box_label(self, box: Any, label: str = "", color: Color = (128, 128, 128), txt_color: Color = _WHITE) -> None:
        """`box` is x1, y1, x2, y2, or a list of corners. White text turns dark on a light colour."""
        corners = _points(box)
        canvas = self._canvas(None if tuple(txt_color) == _WHITE else txt_color)
        canvas.outline(corners, self._packed(color))
        if label:
            canvas.write(encoded(label), corners[:1], self._packed(color), True)

    def rectangle(self, xy: Any, fill: Color | None = None, outline: Color | None = None, width: int = 1) -> None:
        corners = _points(xy)
        canvas = _core.Canvas(self.im, width, None, b"", None, None, False)
        if fill is not None:
            (left, top), (right, bottom) = corners
            canvas.fill(_points([left, top, right, top, right, bottom, left, bottom]), self._packed(fill))
        if outline is not None:
            canvas.outline(corners, self._packed(outline))

    def text(self, xy: Any, text: str, txt_color: Color = _WHITE, anchor: str = "top", box_color: Color = ()) -> None:
        """`xy` is its top-left corner, or with `anchor="bottom"` its bottom-left one."""
        canvas = self._canvas(txt_color)
        lines, height = str(text).split("\n"), 1.4 * canvas.font_size()
        background = self._packed(box_color) if len(box_color) else None
        for row, line in enumerate(lines, -len(lines) if anchor == "bottom" else 0):
            canvas.write(encoded(line), _points(xy)[:1] + np.array([0, row * height]), background, False)

    def masks(self, masks: Any, colors: Sequence[Color], im_gpu: object = None, alpha: float = 0.5) -> None:
        """Tints each of [count, height, width], which cover the picture or its letterboxed form."""
        alpha = im_gpu if isinstance(im_gpu, float) else alpha  # Later releases have it in the third place.
        if len(colors) < len(masks) or not 0 <= alpha <= 1:
            raise ArgumentError("each mask needs a colour, and alpha is from 0 to 1")
        if len(masks):
            planes = np.ascontiguousarray(to_numpy(masks) > 0.5, np.uint8)
            self._canvas().tint(planes, [self._packed(color) for color in colors], round(255 * alpha))

    def kpts(
        self,
        kpts: Any,
        shape: object = None,
        radius: int | None = None,
        kpt_line: bool = True,
        conf_thres: float = 0.25,
    ) -> None:
        """One object's keypoints, as [count, 2 or 3]. A person's are joined."""
        rows = to_numpy(kpts)
        is_shown = rows[:, 2:].min(1, initial=1, keepdims=True) >= conf_thres
        self._canvas(None, radius or self.lw, bool(kpt_line)).pose(_points(np.where(is_shown, rows[:, :2], 0)))

    def result(self, pil: bool = False) -> Any:
        """The picture, as an array or as a PIL image."""
        if not pil:
            return self.im
        from PIL import Image

        return Image.fromarray(self._as_bgr()[..., ::-1])

    def _as_bgr(self) -> Pixels:
        return self.im[..., ::-1] if self._is_rgb else self.im

    def save(self, filename: PathLike = "image.jpg") -> None:
        _core.save_picture(self._as_bgr(), os.fsencode(filename))

    def show(self, title: str | None = None) -> None:
        """In a window, until that is closed."""
        _core.show(self._as_bgr(), encoded(title or ""))

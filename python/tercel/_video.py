"""Writing a video."""

from __future__ import annotations

import os
import weakref
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from . import _core
from ._errors import ArgumentError
from ._results import PathLike, Results
from ._sources import to_pixels

if TYPE_CHECKING:
    from typing_extensions import Self

_USUAL_FPS = 30
_SLOWEST, _FASTEST = 1e-4, 1e4


def _as_fraction(fps: float) -> tuple[int, int]:
    if not _SLOWEST <= fps <= _FASTEST:
        raise ArgumentError(f"fps is {fps}, and must be from {_SLOWEST} to {_FASTEST:.0f}")
    return Fraction(float(fps)).limit_denominator(100_000).as_integer_ratio()


class VideoWriter:
    """Writes H.264 into a .mp4 file, or Motion JPEG into a .avi. Use it in a `with`, or call `close`.

    `fps` is by default that of the first result that is written, or 30. `quality` is from 1 to 100. `sound` is a video
    whose sound an MP4 gets.
    """

    def __init__(
        self, file: PathLike, fps: float | None = None, *, quality: int | None = None, sound: PathLike | None = None
    ) -> None:
        self._file, self._sound = os.fsencode(file), os.fsencode(sound or "")
        self._fps, self._quality = fps, quality
        self._may_take_form = True  # Of the first frame's video.
        self._start(None, 1.0)

    def _start(self, fps: float | None, pixel_aspect: float) -> None:
        rate = _as_fraction((fps or _USUAL_FPS) if self._fps is None else self._fps)
        self._writer = _core.VideoWriter(self._file, rate, self._quality, pixel_aspect, self._sound)
        self._close = weakref.finalize(self, self._writer.close)  # Also at the exit.

    def write(self, frame: Any, time: float | None = None, *, like: Results | None = None) -> None:
        """Adds a BGR array, or a result's `plot()`.

        `time` is in seconds. By default it is that of the result, or of the one that an array is `like`. A frame
        without one follows at `fps`.
        """
        if isinstance(frame, Results):
            frame, like = frame.plot(), frame
        if self._may_take_form and like is not None:
            self._close()
            self._start(like.fps, like._pixel_aspect)
        self._may_take_form = False
        keeps_times = time is None and like is not None and self._fps in (None, like.fps)
        self._writer.write(to_pixels(frame), like._own_time if like is not None and keeps_times else time)

    def close(self) -> None:
        """Adds the index and the sound."""
        self._may_take_form = False
        self._close()

    release = close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

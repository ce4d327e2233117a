"""The trackers, for anyone's detections."""

import os
from typing import Any

import numpy as np

from . import _core
from ._array import Array, to_numpy
from ._keys import spell
from ._parts import OBB, Boxes
from ._results import PathLike, Results
from ._sources import to_pixels


class Tracker:
    """Follows objects from each frame of one video to the next.

    `tracker` is "tracktrack", "bytetrack", "botsort" or a tracker's YAML. The keys of such a YAML override it.
    """

    def __init__(self, tracker: PathLike = "tracktrack", **keys: Any) -> None:
        self._tracker = _core.Tracker(os.fsencode(tracker), spell(keys))

    def update(self, detections: Any, img: Any = None) -> Any:
        """Takes the next frame's detections, also if there are none, and gives those that belong to a confirmed track.

        A Results gives a Results with ids. An array of x1, y1, x2, y2, confidence and class gives one with the id
        before the confidence, and the detection's index as a last column. `img` is the frame, for the camera's motion.
        """
        if isinstance(detections, Results):
            name, kind = ("boxes", Boxes) if detections.obb is None else ("obb", OBB)
            parts, indices = self._tracker.update(detections._snapshot(detections.orig_img), kind is OBB)
            tracked = detections[indices]
            setattr(tracked, name, kind(parts[name].view(Array), detections.orig_shape))
            return tracked

        rows = np.ascontiguousarray(to_numpy(detections), np.float32)
        rows = rows if rows.size else np.empty((0, 6), np.float32)
        classes, unlabelled = rows[..., -1], rows.copy()
        unlabelled[..., -1] = 0  # So that any class passes, with no list of names.
        pixels = None if img is None else to_pixels(img)
        shape = (1, 1) if pixels is None else (pixels.shape[0], pixels.shape[1])
        parts, indices = self._tracker.update(_core.Snapshot({"boxes": unlabelled}, shape, [b""], pixels, None), False)
        tracks = parts["boxes"].reshape(-1, 7)[:, :6]
        return np.column_stack([tracks, classes[indices], indices]).astype(np.float32)

    def reset(self) -> None:
        """Forgets all tracks, and counts from 1 again."""
        self._tracker.reset()

"""Ultralytics' solutions for counting and blurring, on Tercel's `track`, `Zones` and `blur`.

Call one with each frame of a video. Keys that are not its own go to `track`.
"""

import copy
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._absent import absent_from
from ._interpreter import warn
from ._model import YOLO
from ._results import PathLike, Results
from ._sources import Pixels
from ._zones import Zones
from .utils.plotting import Annotator

__all__ = ["ObjectBlurrer", "ObjectCounter", "RegionCounter", "SolutionResults"]
__path__: list[str] = []  # So that importing a name which it lacks gives advice.
__getattr__ = absent_from(__name__)

Points = Sequence[Sequence[float]]
_USUAL_REGION = ((10, 200), (540, 200), (540, 180), (10, 180))
_FRAMES_REMEMBERED = 300  # Of a track that is no longer seen.


@dataclass
class SolutionResults:
    plot_im: Pixels = field(repr=False)
    total_tracks: int
    in_count: int = 0
    out_count: int = 0
    classwise_count: dict[str, dict[str, int]] = field(default_factory=dict)
    region_counts: dict[str, int] = field(default_factory=dict)


class _Solution(ABC):
    def __init__(
        self,
        model: PathLike | YOLO | None = None,
        *,
        line_width: int = 2,
        show_conf: bool = True,
        show_labels: bool = True,
        show_boxes: bool = True,
        show: bool = False,
        **keys: Any,
    ) -> None:
        if show:
            warn("show has no effect in a solution. Show its plot_im, or use show=True in track")
        # A model has one set of tracks, so each solution needs its own.
        self.model = copy.copy(model) if isinstance(model, YOLO) else YOLO(model or "yolo26n.pt")
        self.line_width = line_width
        self._style: dict[str, Any] = {"conf": show_conf, "labels": show_labels, "boxes": show_boxes}
        self._keys: dict[str, Any] = {"conf": 0.25, **keys, "verbose": False}

    @property
    def names(self) -> dict[int, str]:
        return self.model.names

    def _track(self, im0: Any) -> Results:
        results: list[Results] = self.model.track(im0, persist=True, **self._keys)
        return results[0]

    def _plot(self, result: Results, zones: Zones, labels: bool = True) -> Pixels:
        return zones.plot(result.plot(line_width=self.line_width, **self._style), self.line_width, labels)

    @abstractmethod
    def process(self, im0: Any) -> SolutionResults:
        """Takes the next frame."""

    def __call__(self, im0: Any) -> SolutionResults:
        return self.process(im0)


@dataclass
class _Sighting:
    frame: int
    center: float
    is_counted: bool


class ObjectCounter(_Solution):
    """Counts each track once, as it crosses a line or enters a region.

    `IN` is to the right if that is taller than wide, and otherwise downwards.
    """

    def __init__(self, region: Points | None = None, show_in: bool = True, show_out: bool = True, **keys: Any) -> None:
        super().__init__(**keys)
        self.region = _USUAL_REGION if region is None else region
        self.in_count = self.out_count = 0
        self.classwise_count: dict[str, dict[str, int]] = {}
        width, height = np.ptp(np.asarray(self.region, float), axis=0)
        self._axis = 0 if width < height else 1
        points = [tuple(point) for point in self.region]
        if len(points) == 2:  # So that its arrow shows IN.
            points.sort(key=lambda point: point[1] if self._axis == 0 else -point[0])
        self._zones = Zones({"region": points})
        self._shown = [word for word, is_shown in (("IN", show_in), ("OUT", show_out)) if is_shown]
        self._frame = 0
        self._seen: dict[int, _Sighting] = {}
        self._arrived: set[int] = set()  # The tracks that count as soon as their direction is known.

    def _count(self, name: str, is_in: bool) -> None:
        self.in_count += is_in
        self.out_count += not is_in
        self.classwise_count.setdefault(name, {"IN": 0, "OUT": 0})["IN" if is_in else "OUT"] += 1

    def _follow(self, result: Results) -> None:
        boxes = result.boxes if result.obb is None else result.obb
        if boxes is None or boxes.id is None:
            return
        for track, label, box in zip(boxes.id.tolist(), boxes.cls.tolist(), boxes.xyxy.tolist(), strict=True):
            center, before = (box[self._axis] + box[self._axis + 2]) / 2, self._seen.get(int(track))
            if before is not None and track in self._arrived and not before.is_counted:
                self._count(result.names[int(label)], center > before.center)
                before.is_counted = True
            self._seen[int(track)] = _Sighting(self._frame, center, before is not None and before.is_counted)

    def process(self, im0: Any) -> SolutionResults:
        result = self._track(im0)
        self._frame += 1
        self._arrived |= {event["track_id"] for event in self._zones.update(result)}
        self._follow(result)
        self._seen = {
            track: seen for track, seen in self._seen.items() if self._frame - seen.frame < _FRAMES_REMEMBERED
        }
        self._arrived &= self._seen.keys()

        totals = {"IN": self.in_count, "OUT": self.out_count}
        annotator = Annotator(self._plot(result, self._zones, labels=False), self.line_width)
        if self._shown:
            annotator.text((8, 8), ", ".join(f"{word} {totals[word]}" for word in self._shown), box_color=(48, 48, 48))
        return SolutionResults(
            annotator.result(),
            len(result),
            self.in_count,
            self.out_count,
            {name: dict(counts) for name, counts in self.classwise_count.items()},
        )


class RegionCounter(_Solution):
    """Counts the tracks that are in each region: one list of points, or a mapping of names to those."""

    def __init__(self, region: Points | Mapping[str, Points] | None = None, **keys: Any) -> None:
        super().__init__(**keys)
        region = _USUAL_REGION if region is None else region
        self.region = region if isinstance(region, Mapping) else {"Region#01": region}
        self._zones = Zones(self.region)

    def process(self, im0: Any) -> SolutionResults:
        result = self._track(im0)
        self._zones.update(result)
        inside = Counter(dict.fromkeys(map(str, self.region), 0))
        for row in self._zones.summary():
            inside[row["zone"]] += row["occupancy"] or 0
        return SolutionResults(self._plot(result, self._zones), len(result), region_counts=dict(inside))


class ObjectBlurrer(_Solution):
    """Hides what is found, as `blur=True` does. That is beyond recovery, whatever `blur_ratio` says."""

    def __init__(self, blur_ratio: float | None = None, **keys: Any) -> None:
        super().__init__(**keys, blur="box")

    def process(self, im0: Any) -> SolutionResults:
        result = self._track(im0)
        # Programs rely on a change in place, and would otherwise save a frame that shows all.
        if isinstance(im0, np.ndarray) and im0.flags.writeable:
            channels = im0[..., None] if im0.ndim == 2 else im0
            colors = 3 if channels.shape[2] >= 3 else 1
            gain = np.iinfo(im0.dtype).max // 255
            channels[..., :colors] = result.orig_img[..., :colors].astype(im0.dtype) * gain
        else:
            warn("the frame cannot be changed in place, so only plot_im is blurred")
        return SolutionResults(result.orig_img, len(result))

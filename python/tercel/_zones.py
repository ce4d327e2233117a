"""Counting objects in zones."""

import os
from collections.abc import Mapping
from typing import Any

from . import _core
from ._errors import ArgumentError
from ._keys import as_json
from ._results import PathLike, Results, by_label
from ._sources import Pixels, to_pixels
from ._table import Table


class Zones(Table):
    """Counts the objects of one video, as `zones=` does: from a YAML file, or a mapping of names to points.

    A track that is unseen for more than `track_buffer` frames leaves its areas.
    """

    def __init__(self, zones: PathLike | Mapping[str, Any], track_buffer: int = 30) -> None:
        self._counter = _core.Zones(as_json(zones) if isinstance(zones, Mapping) else os.fsencode(zones), track_buffer)
        self._zones = self._counter.zones()
        self._names: Mapping[int, str] = {}

    def update(self, result: Results, time: float | None = None) -> list[dict[str, Any]]:
        """Takes the next frame's result, and gives its events: `zone`, `event`, `class`, `track_id` and `dwell`.

        `time` is in seconds, and by default the frame's own. Without one there are no dwell times.
        """
        if result.error:
            return []
        boxes = result.boxes if result.obb is None else result.obb
        lines = [name for name, is_line in self._zones if is_line]
        if lines and boxes is not None and len(boxes) and boxes.id is None:
            raise ArgumentError(f"the zone {lines[0]!r} is a line, and needs the results of track")
        self._names = by_label(result.names)
        events = self._counter.update(result._snapshot(), result._own_time if time is None else time)
        return [
            {
                "zone": self._zones[zone][0],
                "event": "in" if is_in else "out",
                "class": self._names.get(label, str(label)),
                "track_id": track_id,
                "dwell": dwell,
            }
            for zone, is_in, label, track_id, dwell in events
        ]

    def summary(self, normalize: bool = False, decimals: int = 5) -> list[dict[str, Any]]:
        """The rows of counts.csv so far, less their `source`. What a zone lacks is None."""
        rows = []
        for zone, label, ins, outs, occupancy, peak, *dwells in self._counter.counts():
            name, is_line = self._zones[zone]
            mean, longest = (None if dwell is None else round(dwell, decimals) for dwell in dwells)
            rows.append(
                {
                    "zone": name,
                    "class": self._names.get(label, str(label)),
                    "in": ins,
                    "out": outs,
                    "occupancy": None if is_line else occupancy,
                    "peak": None if is_line else peak,
                    "mean_dwell": mean,
                    "longest_dwell": longest,
                }
            )
        return rows

    def plot(self, img: Any, line_width: int | None = None, labels: bool = True) -> Pixels:
        """A BGR copy of an array, or a result's `plot()`, with the zones, and with `labels` their counts."""
        picture = img.plot(line_width=line_width) if isinstance(img, Results) else img
        return self._counter.plot(to_pixels(picture), line_width, bool(labels))

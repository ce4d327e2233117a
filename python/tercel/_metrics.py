"""What `val` returns."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._table import Table

Values = NDArray[np.float64]

_KINDS = {"Box": "box", "Mask": "seg", "Pose": "pose"}
_THRESHOLDS = 10
_POINTS = 1000
_AXES = [("Recall", "Precision"), ("Confidence", "F1"), ("Confidence", "Precision"), ("Confidence", "Recall")]

# Of a class: its AP at each overlap, and then a curve for each of the axes.
_Curves = tuple[list[float], list[float], list[float], list[float], list[float]]
# A picture's path, and its hits, false boxes and misses.
_Counts = tuple[str, int, int, int]


def _mean(values: Values) -> float:
    return float(values.mean()) if values.size else 0.0


def _picture_metrics(tp: int, fp: int, fn: int) -> dict[str, float]:
    if tp + fp + fn == 0:
        return {"precision": 1.0, "recall": 1.0, "f1": 1.0, "tp": 0, "fp": 0, "fn": 0}
    shares = {"precision": tp / max(tp + fp, 1), "recall": tp / max(tp + fn, 1), "f1": 2 * tp / (2 * tp + fp + fn)}
    return shares | {"tp": tp, "fp": fp, "fn": fn}


class Metric:
    """The accuracy of boxes, masks or keypoints. The arrays but `maps` have an entry for each of `ap_class_index`."""

    def __init__(
        self,
        labels: NDArray[np.int64],
        classes: int,
        p: Values,
        r: Values,
        curves: list[_Curves],
        pictures: list[_Counts],
    ) -> None:
        all_ap = np.reshape([areas for areas, *_ in curves], (-1, _THRESHOLDS))
        self.nc = classes
        self.ap_class_index = labels
        self.p = p
        self.r = r
        self.f1: Values = 2 * p * r / np.maximum(p + r, np.finfo(float).tiny)
        self.all_ap = all_ap
        """At each overlap from 0.5 to 0.95."""
        self.ap: Values = all_ap.mean(axis=1)
        self.ap50: Values = all_ap[:, 0]
        self.mp, self.mr = _mean(p), _mean(r)
        self.map, self.map50, self.map75 = _mean(all_ap), _mean(self.ap50), _mean(all_ap[:, 5])
        self.maps: Values = np.full(classes, self.map)
        """By label. A class that has no labels in the dataset has `map`."""
        self.maps[labels] = self.ap
        self.px: Values = np.linspace(0, 1, _POINTS)
        self.prec_values, self.f1_curve, self.p_curve, self.r_curve = np.reshape(
            [rest for _, *rest in curves], (-1, len(_AXES), _POINTS)
        ).swapaxes(0, 1)
        self.image_metrics = {Path(path).name: _picture_metrics(*counts) for path, *counts in pictures}
        """By file name, with all detections above `conf`, at an overlap of 0.5."""

    @property
    def curves_results(self) -> list[list[Any]]:
        """For each curve: x, a y for each class, and the names of the two."""
        curves = (self.prec_values, self.f1_curve, self.p_curve, self.r_curve)
        return [[self.px, y, *names] for y, names in zip(curves, _AXES, strict=True)]

    def mean_results(self) -> list[float]:
        return [self.mp, self.mr, self.map50, self.map]

    def class_result(self, i: int) -> tuple[float, float, float, float]:
        return self.p[i], self.r[i], self.ap50[i], self.ap[i]

    def __repr__(self) -> str:
        return f"Metric(mp={self.mp:.4f}, mr={self.mr:.4f}, map50={self.map50:.4f}, map={self.map:.4f})"


class ConfusionMatrix(Table):
    def __init__(self, cells: dict[tuple[int, int], int], names: list[str]) -> None:
        self._cells, self._names = cells, names

    @cached_property
    def matrix(self) -> Values:
        """Rows are predicted and columns true. For objects, the last of each is the background."""
        matrix = np.zeros((len(self._names), len(self._names)))
        for cell, count in self._cells.items():
            matrix[cell] = count
        return matrix

    def summary(self, normalize: bool = False, decimals: int = 5) -> list[dict[str, Any]]:
        """A row for each predicted class, with a column for each true one. `normalize` makes columns sum to 1."""
        matrix = self.matrix / (np.maximum(self.matrix.sum(axis=0), 1) if normalize else 1)
        headings = ["Predicted"]
        for name in self._names:
            headings.append(re.sub(r"\W", "_", name))
            while headings.count(headings[-1]) > 1:
                headings[-1] += "_"
        rows = zip(headings[1:], matrix.round(decimals).tolist(), strict=True)
        return [dict(zip(headings, [name, *counts], strict=True)) for name, counts in rows]


class Metrics(Table):
    """A model's accuracy on a dataset. Of `box`, `seg`, `pose`, `top1` and `top5` it has those of its task."""

    box: Metric
    seg: Metric
    pose: Metric
    maps: Values
    """Those of the masks or keypoints, if there are any, or else of the boxes."""
    top1: float
    top5: float

    def __init__(self, report: dict[str, Any]) -> None:
        self.task: str = report["task"]
        self.fitness: float = report["fitness"]
        self.results_dict: dict[str, float] = dict(report["values"]) | {"fitness": self.fitness}
        self.speed: dict[str, float] = report["speed"] | {"loss": 0.0}
        self.names: dict[int, str] = dict(enumerate(report["names"]))
        self.save_dir = Path(report["save_dir"])
        self.skipped: list[str] = report["skipped"]
        """Each picture that was left out, and why."""
        self.confusion_matrix = ConfusionMatrix(
            report["confusion"], report["names"] + ["background"] * bool(report["kinds"])
        )
        self._columns, self._rows = report["columns"], report["rows"]
        self.ap_class_index = np.array([label for label, *_ in self._rows], np.int64)
        if self.task == "classify":
            self.top1, self.top5 = (value for _, value in report["values"])

        self.curves: list[str] = []
        self.curves_results: list[list[Any]] = []
        """Those of the boxes, and then of the masks or keypoints. `curves` has their names."""
        if report["kinds"]:
            self.nt_per_image, self.nt_per_class = np.zeros((2, len(self.names)), np.int64)
            for label, _, counts, _ in self._rows:
                self.nt_per_image[label], self.nt_per_class[label] = counts
        for number, (kind, (curves, pictures)) in enumerate(report["kinds"].items()):
            p, r = (np.array([values[4 * number + column] for *_, values in self._rows], float) for column in (0, 1))
            metric = Metric(self.ap_class_index, len(self.names), p, r, curves, pictures)
            self.curves += [f"{y}-{x}({kind[0]})" for x, y in _AXES]
            self.curves_results += metric.curves_results
            setattr(self, _KINDS[kind], metric)
            self.maps = metric.maps

    @property
    def keys(self) -> list[str]:
        """Those of `results_dict`, without the fitness."""
        return list(self.results_dict)[:-1]

    def mean_results(self) -> list[float]:
        """A value for each of `keys`."""
        return list(self.results_dict.values())[:-1]

    def class_result(self, i: int) -> tuple[float, ...]:
        """The same for the class `ap_class_index[i]`."""
        return tuple(self._rows[i][-1])

    def _class_row(self, i: int) -> dict[str, Any]:
        _, name, counts, values = self._rows[i]
        row = {"Class": name} | dict(zip(self._columns[0], counts, strict=True))
        if not hasattr(self, "box"):
            return row | dict(zip(self._columns[1], values, strict=True))
        for kind, attribute in _KINDS.items():
            if metric := getattr(self, attribute, None):
                row |= {f"{kind}-P": metric.p[i], f"{kind}-R": metric.r[i], f"{kind}-F1": metric.f1[i]}
            row |= {"mAP50": self.box.ap50[i], "mAP75": self.box.all_ap[i, 5], "mAP50-95": self.box.ap[i]}
        return row

    def summary(self, normalize: bool = True, decimals: int = 5) -> list[dict[str, Any]]:
        """A row for each class that has labels, or one for a task that is not scored by class."""
        rows = [self._class_row(i) for i in range(len(self._rows))]
        if self.task in ("classify", "depth"):
            rows = [dict(zip(self._columns[1], self.results_dict.values(), strict=False))]
        return [
            {key: round(float(value), decimals) if isinstance(value, float) else value for key, value in row.items()}
            for row in rows
        ]

    def __repr__(self) -> str:
        return f"Metrics({self.results_dict})"

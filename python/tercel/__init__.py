"""Runs a trained vision model, in any format, from picture to result.

from tercel import YOLO

for result in YOLO("best.pt")("photos/", conf=0.4):
    print(result.path, result.boxes.xyxy)
"""

import importlib as _importlib
import types as _types

from . import _absent, _core, geometry
from ._array import Array
from ._auto_backend import AutoBackend
from ._errors import (
    ArgumentError,
    Error,
    InputError,
    InternalError,
    LimitError,
    MissingFileError,
    ModelError,
    OutputError,
    TercelWarning,
    UnavailableError,
)
from ._interpreter import connect as _connect
from ._metrics import Metric, Metrics
from ._model import OCR, RTDETR, YOLO
from ._parts import OBB, Boxes, DepthMap, Keypoints, Lines, Masks, Probs, SemanticMask
from ._results import Results
from ._shapes import infer_shapes
from ._tracker import Tracker
from ._video import VideoWriter
from ._zones import Zones

__version__: str = _core.version

__all__ = [
    "OBB",
    "OCR",
    "RTDETR",
    "YOLO",
    "ArgumentError",
    "Array",
    "AutoBackend",
    "Boxes",
    "DepthMap",
    "Error",
    "InputError",
    "InternalError",
    "Keypoints",
    "LimitError",
    "Lines",
    "Masks",
    "Metric",
    "Metrics",
    "MissingFileError",
    "ModelError",
    "OutputError",
    "Probs",
    "Results",
    "SemanticMask",
    "TercelWarning",
    "Tracker",
    "UnavailableError",
    "VideoWriter",
    "Zones",
    "geometry",
    "infer_shapes",
]

for _name in set(__all__) - {"geometry"}:
    globals()[_name].__module__ = __name__  # So that tracebacks and pickles name no internal module.
_connect()
_absent.install()


def __getattr__(name: str) -> _types.ModuleType:
    """These wait until they are used, since `tercel.ray` imports Ray."""
    if name not in ("ray", "solutions", "utils"):
        _absent.absent_from(__name__)(name)
    return _importlib.import_module(f"tercel.{name}")

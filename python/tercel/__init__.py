"""Runs a trained vision model, in any format, from picture to result.

from tercel import YOLO

for result in YOLO("best.pt")("photos/", conf=0.4):
    print(result.path, result.boxes.xyxy)
"""

import importlib
from types import ModuleType

from . import _core, geometry
from ._interpreter import connect as _connect
from .array import Array
from .auto_backend import AutoBackend
from .errors import (
    ArgumentError,
    Error,
    InputError,
    LimitError,
    MissingFileError,
    ModelError,
    OutputError,
    TercelWarning,
    UnavailableError,
)
from .metrics import Metric, Metrics
from .model import OCR, RTDETR, YOLO
from .parts import OBB, Boxes, DepthMap, Keypoints, Lines, Masks, Probs, SemanticMask
from .results import Results
from .shapes import infer_shapes
from .tracker import Tracker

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
    "geometry",
    "infer_shapes",
]

_connect()


def __getattr__(name: str) -> ModuleType:
    """`tercel.ray` imports Ray, and so waits until it is used."""
    if name != "ray":
        raise AttributeError(f"module 'tercel' has no attribute {name!r}")
    return importlib.import_module("tercel.ray")

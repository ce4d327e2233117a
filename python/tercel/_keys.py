"""Keyword arguments as the command line would spell them, so that C++ reads both with one table."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from . import _core


def as_json(mapping: Mapping[Any, Any]) -> bytes:
    """YAML reads it too, but for the escapes of characters past 16 bits."""
    return os.fsencode(json.dumps(dict(mapping), default=lambda array: array.tolist(), ensure_ascii=False))


def _spelled(value: Any) -> bytes | list[Any] | None:
    if value is None:
        return None
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsencode(value)
    if isinstance(value, Mapping):
        return as_json(value)
    if hasattr(value, "tolist"):  # NumPy's and torch's numbers and arrays.
        return _spelled(value.tolist())
    if isinstance(value, Iterable):
        return [_spelled(item) for item in value]
    return os.fsencode(str(value))


def spell(keys: Mapping[str, Any]) -> "_core.Keys":
    return {os.fsencode(key): _spelled(value) for key, value in keys.items()}


def one_device(device: Any) -> Any:
    """Ultralytics takes [0] for 0."""
    return ",".join(map(str, device)) if isinstance(device, list | tuple) else device

"""Symbolic shape inference for ONNX models."""

import os
from pathlib import Path
from typing import Any

from . import _core
from ._errors import Error, MissingFileError, ModelError


def infer_shapes(
    model: Any, int_max: int = 2**31 - 1, auto_merge: bool = False, guess_output_rank: bool = False, verbose: int = 0
) -> Any:
    """A copy of the model with a type and a shape for each value, as ONNX Runtime's SymbolicShapeInference gives.

    `model` is an onnx.ModelProto or a path, which gives a ModelProto, or a file's bytes, which gives bytes. External
    data is not needed, and stays referred to. Raises ModelError with each node that leaves a type or a rank open.
    """
    if isinstance(model, str | os.PathLike):
        import onnx

        try:
            annotated = infer_shapes(Path(model).read_bytes(), int_max, auto_merge, guess_output_rank, verbose)
        except FileNotFoundError:
            raise MissingFileError(f"{os.fspath(model)}: no such file") from None
        except Error as error:
            raise type(error)(f"{os.fspath(model)}: {error}") from None
        return onnx.ModelProto.FromString(annotated)
    if hasattr(model, "SerializeToString"):
        annotated = infer_shapes(model.SerializeToString(), int_max, auto_merge, guess_output_rank, verbose)
        return type(model).FromString(annotated)
    if not isinstance(model, bytes):
        raise TypeError(f"the model is an onnx.ModelProto, a path or bytes, and not {type(model).__name__}")
    annotated, stops = _core.infer_shapes(model, int_max, bool(auto_merge), bool(guess_output_rank), verbose)
    if stops:
        raise ModelError("Incomplete symbolic shape inference: " + "; ".join(stops))
    return annotated

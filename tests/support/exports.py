"""Exports with Tercel, and runs the files with ONNX Runtime."""

from pathlib import Path

import onnx
import onnxruntime

from support.programs import tercel


def export(model, output="export.onnx", **keys):
    """An ONNX file is held against ONNX's checker."""
    tercel("export", model=model, output=output, **keys)
    if output.endswith(".onnx"):
        onnx.checker.check_model(output, full_check=True)
    return Path(output)


def run(model, batch):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options)
    return session.run(None, {session.get_inputs()[0].name: batch})

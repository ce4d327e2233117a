"""Prediction on a Ray cluster, from a folder of pictures to Parquet. It needs the extra `ray`.

tercel.ray.predict("best.pt", "/mnt/photos", "/mnt/results", conf=0.4)
"""

import math
import os
from pathlib import Path
from typing import Any

import pyarrow as pa
import ray

from . import _core
from ._errors import ArgumentError, OutputError
from ._model import YOLO
from ._results import PathLike, Results

__all__ = ["SCHEMA", "Predictor", "predict"]

_NUMBERS = pa.list_(pa.float64())
_ROW = pa.struct(
    {
        "name": pa.string(),
        "class": pa.int64(),
        "confidence": pa.float64(),
        "text": pa.string(),
        "pixel_ratio": pa.float64(),
        "box": pa.struct({f"{axis}{corner}": pa.float64() for corner in range(1, 5) for axis in "xy"}),
        "segments": pa.struct({"x": _NUMBERS, "y": _NUMBERS}),
        "keypoints": pa.struct({"x": _NUMBERS, "y": _NUMBERS, "visible": _NUMBERS}),
    }
)
SCHEMA = pa.schema(
    {
        "path": pa.string(),
        "frame": pa.int64(),
        "time": pa.float64(),
        "width": pa.int64(),
        "height": pa.int64(),
        "results": pa.list_(_ROW),
        "depth": pa.struct({"min": pa.float64(), "max": pa.float64()}),
        "truncated": pa.bool_(),
        "error": pa.string(),
    }
)
"""The keys of `jsonl=`. What a task lacks is null, as is all but `path` and `error` for an input that failed."""


def _row(path: str, result: Results) -> dict[str, Any]:
    row: dict[str, Any] = {
        "path": os.fsencode(path).decode(errors="replace"),
        "frame": result.frame,
        "time": result.time,
    }
    if result.error:
        return row | {"error": str(result.error)}
    if result.depth is not None:
        row["depth"] = {"min": float(result.depth.data.min()), "max": float(result.depth.data.max())}
    height, width = result.orig_shape
    return row | {"width": width, "height": height, "results": result.summary(), "truncated": result.truncated}


class Predictor:
    """For `Dataset.map_batches` with `batch_format="pyarrow"`. Each actor loads the model once.

    A batch has the column `path`, and `bytes` if Ray has read the files. It gives a row of SCHEMA for each picture
    or frame. `keys` are those of `YOLO.predict`; `threads` is by default the actor's CPUs.
    """

    def __init__(self, model: PathLike, **keys: Any) -> None:
        if keys.get("embed") not in (None, False):
            raise ArgumentError("embed= gives vectors without their paths. Call YOLO.embed in a function of your own")
        is_actor = ray.is_initialized() and ray.get_runtime_context().get_actor_id()
        cpus = ray.get_runtime_context().get_assigned_resources().get("CPU", 1) if is_actor else 0
        self._keys: dict[str, Any] = {"threads": math.ceil(cpus), "performance": "throughput", "verbose": False} | keys
        self._model = YOLO(model)
        self._model.predict([], **self._keys)  # A mistake in the keys ends the job here, and not row by row.

    def __call__(self, batch: pa.Table) -> pa.Table:
        paths = [os.fsdecode(path) for path in batch["path"].to_pylist()]
        is_read = "bytes" in batch.column_names
        sources = batch["bytes"].to_pylist() if is_read else paths
        results = self._model.predict(sources, stream=True, keep_errors=True, **self._keys)
        rows = [_row(paths[i] if is_read else result.path, result) for i, result in enumerate(results)]
        return pa.Table.from_pylist(rows, SCHEMA)


def predict(
    model: PathLike,
    source: Any,
    output: PathLike | None = None,
    *,
    actors: int | None = None,
    num_cpus: float = 1,
    num_gpus: float = 0,
    batch_size: int = 32,
    **keys: Any,
) -> Any:
    """Returns the lazy Dataset of results or, with `output`, writes it to that new folder and returns None.

    `source` is a folder, a glob or a list file that every node sees under the same path, as it does the model; or a
    Dataset, such as that of `ray.data.read_binary_files("s3://...", include_paths=True)`. By default there are as many
    actors as fit, each with `num_cpus` and `num_gpus`, and with `batch_size` files at a time. An actor that dies is
    replaced, and its files are done again.
    """
    if output is not None and any(Path(output).glob("*")):
        raise OutputError(
            f"{os.fspath(output)}: the folder is not empty, and a second run's rows would join the first's"
        )
    if not isinstance(source, ray.data.Dataset):
        paths = pa.table({"path": pa.array(_core.find_files(os.fsencode(source)), pa.binary())})
        source = ray.data.from_arrow(paths, override_num_blocks=math.ceil(len(paths) / batch_size))
    results = source.map_batches(
        Predictor,
        fn_constructor_args=(Path(model).absolute() if Path(model).exists() else model,),
        fn_constructor_kwargs=({"device": 0} if num_gpus else {}) | keys,
        batch_format="pyarrow",
        batch_size=batch_size,
        compute=ray.data.ActorPoolStrategy(size=actors) if actors else ray.data.ActorPoolStrategy(min_size=1),
        num_cpus=num_cpus,
        num_gpus=num_gpus,
    )
    if output is None:
        return results
    results.write_parquet(os.fspath(output) if "://" in os.fspath(output) else str(Path(output).absolute()))
    return None

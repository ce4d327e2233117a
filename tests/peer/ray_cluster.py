"""Predicts photos/ with model.onnx on a local Ray cluster, and kills an actor in mid-run. Prints what came of it."""

import json
import os
import signal
from pathlib import Path

import pyarrow.parquet
import ray

import tercel.ray


class Mortal(tercel.ray.Predictor):
    """The first actor to reach its third batch is killed once it has done the work, and before it hands that over."""

    def __init__(self, model, **keys):
        super().__init__(model, **keys)
        self.folder, self.batches = Path(model).parent, 0
        (self.folder / f"loaded-{os.getpid()}").open("x").close()

    def __call__(self, batch):
        rows = super().__call__(batch)
        self.batches += 1
        if self.batches == 3:
            try:
                (self.folder / "killed").open("x").close()
            except FileExistsError:
                return rows
            os.kill(os.getpid(), signal.SIGKILL)
        return rows


ray.init(
    address="local", num_cpus=3, include_dashboard=False, object_store_memory=200 << 20, _node_ip_address="127.0.0.1"
)
files = ray.data.read_binary_files(["photos/0.png", "photos/bad.png"], include_paths=True)
from_bytes = tercel.ray.predict("model.onnx", files, actors=1).take_all()

tercel.ray.Predictor = Mortal
tercel.ray.predict("model.onnx", "photos", "results", actors=2, batch_size=4, conf=0.6)
try:
    tercel.ray.predict("model.onnx", "photos", "results")
except OSError as error:
    refusal = str(error)
rows = pyarrow.parquet.read_table("results").to_pylist()
Path("outcome.json").write_text(json.dumps({"rows": rows, "from_bytes": from_bytes, "refusal": refusal}))

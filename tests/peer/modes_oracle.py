"""Validates or tracks with Ultralytics.

Usage: modes_oracle.py JOBS_AS_JSON, where a job is [mode, model, keys]. It writes the file "answer".
"""

import json
import sys
from pathlib import Path

from ultralytics import YOLO


def val(model, keys):
    metrics = model.val(**{"plots": False, "workers": 0, "save_dir": "theirs", **keys})
    return {key: float(value) for key, value in metrics.results_dict.items()}


def track(model, keys):
    """Without the detections that it lets through with no id."""
    frames = (json.loads(result.to_json()) for result in model.track(stream=True, save=False, **keys))
    return [[row for row in rows if "track_id" in row] for rows in frames]


if __name__ == "__main__":
    answers = [
        {"val": val, "track": track}[mode](YOLO(model), {"device": "cpu", "verbose": False, **keys})
        for mode, model, keys in json.loads(sys.argv[1])
    ]
    Path("answer").write_text(json.dumps(answers))

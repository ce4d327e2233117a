"""Counts with supervision, and with Ultralytics' solutions. It writes the file "answer".

Usage: counting_oracle.py supervision TRACKS LINE AREA
       counting_oracle.py solutions MODEL VIDEO REGIONS
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np


def with_supervision(lines, line, area):
    """On Tercel's tracks, by their centres."""
    import supervision as sv

    center = [sv.Position.CENTER]
    gate = sv.LineZone(*(sv.Point(*point) for point in json.loads(line)), triggering_anchors=center)
    zone = sv.PolygonZone(np.array(json.loads(area)), triggering_anchors=center)
    inside = []
    for text in Path(lines).read_text().splitlines():
        rows = json.loads(text)
        columns = np.array(rows).reshape(-1, 5)
        found = sv.Detections(columns[:, :4], class_id=np.zeros(len(rows), int), tracker_id=columns[:, 4].astype(int))
        gate.trigger(found)
        inside.append(int(zone.trigger(found).sum()))
    return {"in": gate.in_count, "out": gate.out_count, "inside": inside}


def with_solutions(model, video, regions):
    from ultralytics import solutions

    keys = {"model": model, "tracker": "bytetrack.yaml", "imgsz": 320, "classes": [0], "verbose": False}
    counters = [solutions.ObjectCounter(region=region, **keys) for region in json.loads(regions)]
    capture = cv2.VideoCapture(video)
    while (frame := capture.read()[1]) is not None:
        results = [counter(frame.copy()) for counter in counters]
    return [[result.in_count, result.out_count] for result in results]


if __name__ == "__main__":
    answer = {"supervision": with_supervision, "solutions": with_solutions}[sys.argv[1]](*sys.argv[2:])
    Path("answer").write_text(json.dumps(answer))

"""One program for Ultralytics' API. It pickles all that it sees into the file "answer".

Usage: same_script.py ultralytics|tercel JOBS, where JOBS is a JSON list of [function, arguments...].
"""

import importlib
import json
import pickle
import sys
from pathlib import Path

import cv2
import numpy as np
import supervision as sv
import torch
from PIL import Image

library = importlib.import_module(sys.argv[1])
YOLO = library.YOLO

PARTS = {
    "boxes": "xyxy xywh xyxyn xywhn conf cls id is_track",
    "obb": "xywhr xyxyxyxy xyxyxyxyn xyxy conf cls id is_track",
    "masks": "xy xyn",
    "keypoints": "xy xyn conf has_visible",
    "probs": "top1 top5 top1conf top5conf",
    "semantic_mask": "",
    "depth": "",
}


def plain(value):
    return value.cpu().numpy() if hasattr(value, "cpu") else value


def attributes(thing, names):
    return {name: plain(getattr(thing, name)) for name in names.split()}


def parts(result):
    seen = {}
    for name, derived in PARTS.items():
        part = getattr(result, name)
        seen[name] = (
            part
            if part is None
            else attributes(part, f"data {derived}")
            | {"shape": tuple(part.shape), "orig_shape": part.orig_shape, "len": len(part)}
        )
    return seen


def with_supervision(result):
    if result.probs is not None:
        return attributes(sv.Classifications.from_ultralytics(result), "class_id confidence")
    detections = sv.Detections.from_ultralytics(result)
    seen = attributes(detections, "xyxy mask confidence class_id tracker_id data")
    annotators = sv.BoxAnnotator(), sv.LabelAnnotator(), sv.MaskAnnotator(), sv.OrientedBoxAnnotator()
    seen["annotated"] = [each.annotate(result.orig_img.copy(), detections).shape for each in annotators]
    with sv.JSONSink("sink.json") as sink:
        sink.append(detections.with_nms())
    seen["stored"] = len(json.loads(Path("sink.json").read_text()))
    if result.keypoints is not None:
        seen["points"] = attributes(sv.KeyPoints.from_ultralytics(result), "xy class_id")
    return seen


def observe(result, folder):
    """All of a Results."""
    seen = attributes(result, "orig_img orig_shape path names") | parts(result)
    seen |= {"len": len(result), "speed": list(result.speed), "plot": result.plot().shape, "new": len(result.new())}
    seen |= {"save_dir": Path(result.save_dir).parent.name, "numpy": parts(result.cpu().numpy())}
    if result.depth is not None:
        return seen
    seen |= {"summary": result.summary(), "normalised": result.summary(normalize=True, decimals=6)}
    seen |= {
        "json": json.loads(result.to_json()),
        "csv": result.to_csv().partition("\n")[0],
        "df": result.to_df().shape,
    }
    if result.semantic_mask is not None:
        return seen
    seen |= {"verbose": result.verbose(), "supervision": with_supervision(result)}
    for _ in range(2):
        result.save_txt(folder / "labels.txt", save_conf=True)
    lines = (folder / "labels.txt").read_text().splitlines() if len(result) else []
    seen["labels"] = [line if result.probs is not None else list(map(float, line.split())) for line in lines]
    seen["saved"] = Image.open(result.save(str(folder / "drawn.jpg"))).size
    if result.probs is not None:
        return seen

    rows = result.boxes if result.obb is None else result.obb
    seen["indexed"] = [parts(result[index]) for index in (0, slice(1, 3), [1, 0], rows.conf > 0.6) if len(result) > 1]
    seen["iterated"] = [(int(row.cls), round(row.conf.item(), 1), row.xyxy.int().shape[1]) for row in rows]
    if result.obb is None:
        result.save_crop(folder / "crops", "cut.jpg")
        seen["crops"] = sorted((file.parent.name, Image.open(file).size) for file in folder.glob("crops/*/*"))
        result.update(boxes=torch.tensor([[-5, 2, 9000, 9, 0.5, 0]]))
        seen["updated"] = plain(result.boxes.data)
    return seen


def observe_all(results):
    folder = Path(sys.argv[1]) / str(len(list(Path(sys.argv[1]).glob("*"))))
    folder.mkdir(parents=True)
    return [observe(result, folder / str(number)) for number, result in enumerate(results)]


def predict(file, picture, keys):
    model = YOLO(file)
    seen = attributes(model, "names task model_name ckpt_path") | {"device": str(model.device)}
    return seen | {"results": observe_all([*model(picture, **keys), *model(np.zeros((64, 96, 3), np.uint8), **keys)])}


def sources(file, picture):
    model, array = YOLO(file), cv2.imread(picture)
    tensor = torch.from_numpy(array[:320, :416, ::-1].copy()).permute(2, 0, 1)[None] / 255.3
    given = [Path(picture), Image.open(picture), array, array[..., 0].copy(), [array, array[::-1].copy()], tensor]
    events = []
    model.add_callback("on_predict_batch_end", lambda predictor: events.append(len(predictor.results) > 0))
    seen = [observe_all(model.predict(source, stream=True, imgsz=320)) for source in given]
    mixed = observe_all(model([array, array[:200]], batch=2, imgsz=320))
    return {
        "results": seen,
        "mixed": mixed,
        "called": all(events) and len(events) > 6,
        "embed": plain(YOLO(file).embed(array)[0]),
    }


def track(file, video):
    model, frames = YOLO(file), cv2.VideoCapture(video)
    frames.set(cv2.CAP_PROP_POS_FRAMES, 70)  # Once someone has come in.
    keys = {"persist": True, "tracker": "bytetrack.yaml", "imgsz": 320, "conf": 0.4}
    return observe_all([model.track(frames.read()[1], **keys)[0] for _ in range(5)])


def val(file, data):
    metrics = YOLO(file).val(data=data, imgsz=320, batch=1, workers=0)
    seen = attributes(metrics, "results_dict fitness") | {"speed": sorted(metrics.speed), "summary": metrics.summary()}
    seen |= {"matrix": metrics.confusion_matrix.matrix, "save_dir": metrics.save_dir.parent.name}
    if hasattr(metrics, "top1"):
        return seen | attributes(metrics, "top1 top5")
    for kind in ("box", "seg", "pose"):
        if hasattr(metrics, kind):
            seen[kind] = attributes(getattr(metrics, kind), "map map50 map75 mp mr maps p r f1 ap ap50")
            seen[kind] |= attributes(getattr(metrics, kind), "nc image_metrics")
    # A curve jumps where a score passes, so its mean is what two runtimes agree on.
    seen["curves_results"] = [[x[::111], y.mean(axis=1), *axes] for x, y, *axes in metrics.curves_results]
    seen |= {"means": metrics.mean_results(), "first": metrics.class_result(0)}
    seen["confusion"] = metrics.confusion_matrix.summary(normalize=True)
    return seen | attributes(metrics, "names ap_class_index keys curves nt_per_class nt_per_image")


def forward(file, side):
    if sys.argv[1] == "ultralytics":
        from ultralytics.nn.autobackend import AutoBackend
    else:
        AutoBackend = library.AutoBackend
    network = AutoBackend(file, torch.device("cpu"), verbose=False)
    output = network(torch.rand(1, 3, side, side, generator=torch.Generator().manual_seed(0)))
    return attributes(network, "names stride fp16") | {
        "output": plain(output[0] if isinstance(output, list | tuple) else output)
    }


seen = [globals()[name](*arguments) for name, *arguments in json.loads(sys.argv[2])]
Path("answer").write_bytes(pickle.dumps(seen))

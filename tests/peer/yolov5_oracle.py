"""The legacy YOLOv5 repository as an oracle, as references.py describes."""

import os
import sys
from pathlib import Path

os.environ["YOLOv5_AUTOINSTALL"] = "false"  # noqa: SIM112

import cv2
import references
import torch
import yaml
import yolov5
from yolov5.models import yolo
from yolov5.utils.augmentations import classify_transforms, letterbox
from yolov5.utils.general import non_max_suppression, scale_boxes
from yolov5.utils.segment.general import process_mask

PACKAGE = Path(yolov5.__file__).parent
sys.path.append(str(PACKAGE))  # Checkpoints name its modules from inside the repository.


def load(name):
    model = torch.load(name, weights_only=False)["model"].float().fuse().eval()
    for module in model.modules():
        if isinstance(module, torch.nn.Upsample):
            module.recompute_scale_factor = None
        if type(module).__name__ in ("Detect", "Segment"):
            module.dynamic = True
    return model


def detect(model, picture, size=640):
    fitted = letterbox(picture, size, stride=int(model.stride.max()))[0]
    batch = torch.from_numpy(fitted[None, :, :, ::-1].transpose(0, 3, 1, 2).copy()) / 255
    outputs = model(batch)
    coefficients = getattr(model.model[-1], "nm", 0)
    rows = non_max_suppression(outputs[0], max_det=1000, nm=coefficients)[0]
    masks = process_mask(outputs[1][0], rows[:, 6:], rows[:, :4], batch.shape[2:], True) if coefficients else None
    boxes = scale_boxes(batch.shape[2:], rows[:, :4].clone(), picture.shape)
    return references.detections(rows[:, 5], rows[:, 4], boxes, masks)


def predict(name, files):
    model = load(name)
    for picture in map(cv2.imread, files):
        if type(model).__name__ == "ClassificationModel":
            yield references.best_classes(model(classify_transforms()(picture)[None])[0])
        else:
            yield detect(model, picture)


def config(name):
    return yaml.safe_load((PACKAGE / "models" / name).read_text()) | {
        "nc": 3,
        "depth_multiple": 0.33,
        "width_multiple": 0.125,
    }


def as_before_release_6():
    """Release 4 and 5 start with Focus and have SPP, and models trained from older ones have BottleneckCSP."""
    old = config("yolov5n.yaml")
    old["backbone"][0] = [-1, 1, "Focus", [64, 3]]
    old["backbone"][8:] = [[-1, 1, "SPP", [1024, [5, 9, 13]]], [-1, 3, "BottleneckCSP", [1024, False]]]
    return old


def with_rare_blocks():
    rare = config("hub/yolov5s-ghost.yaml")
    rare["backbone"][1] = [-1, 1, "Contract", [2]]
    rare["backbone"][2][2], rare["backbone"][8][2] = "C3x", "C3TR"
    return rare


def make(folder):
    configs = {"focus": as_before_release_6(), "rare": with_rare_blocks(), "p6": config("hub/yolov5n6.yaml")}
    models = {name: yolo.DetectionModel(each) for name, each in configs.items()}
    models["segment"] = yolo.SegmentationModel(config("segment/yolov5n-seg.yaml"))
    models["classify"] = yolo.ClassificationModel(model=yolo.DetectionModel(config("yolov5n.yaml")), nc=7)
    for name, model in models.items():
        references.settle(references.randomise(model, keep=("anchors",)), references.photos(320))
        levels = getattr(model.model[-1], "m", [])
        for level, logits in zip(levels, references.outputs_of(levels, model, references.photos(320)), strict=True):
            objectness = logits.unflatten(1, (3, -1))[:, :, 4].transpose(0, 1).flatten(1)
            gains = 1 / objectness.std(1)  # So that the scores differ, and few anchors pass.
            level.weight.view(3, -1, level.in_channels)[:, 4] *= gains[:, None]
            level.bias.view(3, -1)[:, 4] = (level.bias.view(3, -1)[:, 4] - objectness.quantile(0.995, 1)) * gains
        model.names = {label: f"thing {label}" for label in range(7 if name == "classify" else 3)}
        torch.save({"model": model.half()}, folder / f"{name}.pt")


if __name__ == "__main__":
    references.main(make, predict)

"""Writes YOLO-World and YOLOE checkpoints with random weights and random vectors for their classes.

Usage: open_vocabulary.py --make FOLDER PICTURE...
"""

import references
import torch
from ultralytics.nn import tasks

NAMES = ["cat", "dog", "hen"]
MODELS = {
    "world": (tasks.WorldModel, "yolov8n-world.yaml"),
    "world2": (tasks.WorldModel, "yolov8n-worldv2.yaml"),
    "yoloe": (tasks.YOLOEModel, "yoloe-11n.yaml"),
    "yoloe-seg": (tasks.YOLOESegModel, "yoloe-v8n-seg.yaml"),
    "yoloe26-seg": (tasks.YOLOESegModel, "yoloe-26n-seg.yaml"),
    "yoloe-fused": (tasks.YOLOEModel, "yoloe-11n.yaml"),
}


def make(folder):
    for name, (kind, config) in MODELS.items():
        model = references.randomise(kind(config, verbose=False), keep=("dfl.conv.weight", "logit_scale"))
        vectors = torch.nn.functional.normalize(torch.randn(1, len(NAMES), 512), dim=2)
        if kind is tasks.WorldModel:
            model.txt_feats, model.model[-1].nc, model.names = vectors, len(NAMES), NAMES
        else:
            model.set_classes(NAMES, vectors)
        comparers = [module for module in model.modules() if type(module).__name__.endswith("ContrastiveHead")]
        for comparer in comparers:
            comparer.logit_scale.fill_(3 if name == "world" else 0)
        references.settle(model, references.photos(320))
        model.model[-1].training = True  # It then runs both of its heads.
        for comparer, logits in zip(
            comparers, references.outputs_of(comparers, model, references.photos(320)), strict=True
        ):
            comparer.bias -= logits.quantile(0.995) + 1  # So that few anchors pass.
        for level in [*model.model[-1].cv2, *getattr(model.model[-1], "cv5", [])]:
            level[-1].bias += 1  # Or each box or mask could be empty, and its detection be dropped.
        model.eval().task = "segment" if "seg" in name else "detect"
        if name == "yoloe-fused":
            model.model[-1].fuse(vectors)
        torch.save({"model": model, "train_args": {"task": model.task}}, folder / f"{name}.pt")


if __name__ == "__main__":
    references.main(make, None)

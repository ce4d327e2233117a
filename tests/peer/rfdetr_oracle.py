"""RF-DETR's own package as an oracle, as references.py describes. It makes an ONNX export beside each checkpoint."""

import shutil
from pathlib import Path

import references
import rfdetr
import torch
from PIL import Image

SMALL = {
    "dec_layers": 2,
    "num_queries": 20,
    "num_select": 20,
    "group_detr": 2,
    "num_classes": 3,
    "pretrain_weights": None,
}
VARIANTS = {
    "nano": (rfdetr.RFDETRNano, {"resolution": 192, "positional_encoding_size": 12}),
    "two_levels": (
        rfdetr.RFDETRNano,
        {"resolution": 168, "patch_size": 14, "positional_encoding_size": 17, "num_windows": 4}
        | {"out_feature_indexes": [2, 5], "projector_scale": ["P3", "P5"]},
    ),
    "masks": (rfdetr.RFDETRSegNano, {"resolution": 144, "positional_encoding_size": 12, "out_feature_indexes": [1, 3]}),
}


def predict(name, files):
    kind, settings = VARIANTS[Path(name).stem]
    model = kind(**SMALL | settings)
    model.model.model.load_state_dict(torch.load(name)["model"])
    for file in files:
        found = model.predict(Image.open(file).convert("RGB"), threshold=0.25)
        yield references.detections(found.class_id, found.confidence, found.xyxy, found.mask)


def make(folder):
    names = ["cat", "dog", "hen"]
    for name, (kind, settings) in VARIANTS.items():
        model = kind(**SMALL | settings)
        network = references.randomise(model.model.model, gain=0.7)
        network.class_embed.bias -= torch.tensor([0, 0, 0, 9])  # Training never raises the spare slot.
        model.model.class_names = names
        saved = {"model": network.state_dict(), "args": {"class_names": names}}
        torch.save(saved | {"model_config": model.model_config.model_dump(mode="json")}, folder / f"{name}.pth")
        shutil.move(model.export("exported", verbose=False), folder / f"{name}.onnx")


if __name__ == "__main__":
    references.main(make, predict)

"""timm as an oracle, as references.py describes. Each row of a classifier also has the vector before its last layer."""

from pathlib import Path

import references
import timm
from PIL import Image
from timm.models import save_for_hf

ARCHITECTURES = [
    *("resnet10t", "resnet26d", "seresnext26d_32x4d"),
    *("mobilenetv2_050", "mobilenetv3_small_050", "tf_mobilenetv3_small_minimal_100"),
    *("tf_efficientnet_b0", "efficientnet_lite0", "tf_efficientnetv2_b0"),
    *("convnext_atto", "convnextv2_atto", "deit_tiny_patch16_224"),
]


def predict(name, files):
    model = timm.create_model(f"local-dir:{name}" if Path(name).exists() else f"hf-hub:{name}", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    for file in files:
        features = model.forward_features(transform(Image.open(file).convert("RGB"))[None])
        vector = model.forward_head(features, pre_logits=True)[0].numpy()
        yield [row | {"embedding": vector} for row in references.best_classes(model.forward_head(features)[0])]


def make(folder):
    recipes = [{}, {"crop_mode": "squash", "crop_pct": 0.9}, {"interpolation": "bilinear", "crop_pct": 0.93}]
    for index, name in enumerate(ARCHITECTURES):
        model = references.randomise(timm.create_model(name, num_classes=7, pretrained_cfg_overlay=recipes[index % 3]))
        references.settle(model, references.photos(224) * 4 - 2)
        save_for_hf(model, folder / name, {"label_names": list("abcdefg")}, safe_serialization=True)


if __name__ == "__main__":
    references.main(make, predict)

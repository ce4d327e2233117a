"""Predicts with Transformers, and writes each picture's scores or detections as JSON to the file "answer".

Usage: transformers_oracle.py MODEL PICTURE..., or transformers_oracle.py --make FOLDER for small random models.
"""

import json
import sys
from pathlib import Path

import torch
import transformers as hf
from PIL import Image


def predict(name, files):
    processor = hf.AutoImageProcessor.from_pretrained(name)
    detects = hf.AutoConfig.from_pretrained(name).model_type == "detr"
    model = (hf.AutoModelForObjectDetection if detects else hf.AutoModelForImageClassification).from_pretrained(name)
    for file in files:
        picture = Image.open(file).convert("RGB")
        outputs = model(**processor(picture, return_tensors="pt"))
        if detects:
            found = processor.post_process_object_detection(outputs, 0.25, [picture.size[::-1]])[0]
            rows = zip(found["labels"].tolist(), found["scores"].tolist(), found["boxes"].tolist(), strict=True)
        else:
            best = outputs.logits[0].softmax(0).topk(5)
            rows = [
                (label, score, []) for label, score in zip(best.indices.tolist(), best.values.tolist(), strict=True)
            ]
        yield [{"class": c, "name": model.config.id2label[c], "confidence": s, "box": box} for c, s, box in rows]


def small_models():
    """What the three published models do not have: other blocks, backbones, sizes, filters and number formats."""
    resnet = {"embedding_size": 8, "hidden_sizes": [16, 24, 32, 40], "depths": [1, 2, 1, 1]}
    detr = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 2, "num_queries": 9, "num_labels": 2}
    detr |= {"encoder_ffn_dim": 24, "decoder_ffn_dim": 24, "encoder_attention_heads": 2, "decoder_attention_heads": 4}
    vit = {"hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 3, "intermediate_size": 20}
    small = {"shortest_edge": 150, "longest_edge": 190}
    yield (
        "basic",
        hf.ResNetForImageClassification(hf.ResNetConfig(layer_type="basic", num_labels=7, **resnet)),
        hf.ConvNextImageProcessor(size={"shortest_edge": 70}, crop_pct=0.9, resample=2),
    )
    yield (
        "early_stride",
        hf.ResNetForImageClassification(
            hf.ResNetConfig(downsample_in_bottleneck=True, downsample_in_first_stage=True, num_labels=7, **resnet)
        ),
        hf.ConvNextImageProcessor(size={"shortest_edge": 384}),
    )
    yield (
        "vit",
        hf.ViTForImageClassification(
            hf.ViTConfig(image_size=48, patch_size=8, qkv_bias=False, hidden_act="gelu_new", num_labels=7, **vit)
        ),
        hf.ViTImageProcessor(size={"height": 48, "width": 48}, resample=3, do_normalize=False),
    )
    yield (
        "own_backbone",
        hf.DetrForObjectDetection(hf.DetrConfig(backbone_config=hf.ResNetConfig(**resnet), **detr)),
        hf.DetrImageProcessor(size=small),
    )
    yield (
        "dilated",
        hf.DetrForObjectDetection(hf.DetrConfig(dilation=True, **detr)),
        hf.DetrImageProcessor(size=small),
    )


def make(folder):
    torch.manual_seed(0)
    for name, model, processor in small_models():
        for key, tensor in model.state_dict().items():
            if tensor.ndim > 1:
                tensor.normal_(0, 1.2 * tensor[0].numel() ** -0.5)
            elif tensor.is_floating_point():
                tensor.uniform_(*((0.5, 1) if key.endswith(("weight", "running_var")) else (-0.2, 0.2)))
        model.save_pretrained(folder / name)
        processor.save_pretrained(folder / name)


if __name__ == "__main__":
    with torch.no_grad():
        if sys.argv[1] == "--make":
            make(Path(sys.argv[2]))
        else:
            Path("answer").write_text(json.dumps(list(predict(sys.argv[1], sys.argv[2:]))))

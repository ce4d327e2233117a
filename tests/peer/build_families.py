"""Has Ultralytics build a checkpoint of each family, with seeded random weights, and stores its raw outputs.

Usage: build_families.py OUTPUT_FOLDER. NAME.npz holds "input_SIZE" and "HEAD_SIZE_INDEX" for NAME.pt.
"""

import copy
import sys
import zlib
from pathlib import Path

import numpy as np
import torch
from ultralytics import YOLO
from ultralytics.nn import tasks

from families import FAMILIES, FUSED

SIZES = [(128, 128), (128, 192)]

KINDS = {
    "-seg": ("segment", tasks.SegmentationModel),
    "-pose": ("pose", tasks.PoseModel),
    "-obb": ("obb", tasks.OBBModel),
    "-cls": ("classify", tasks.ClassificationModel),
    "-sem": ("semantic", tasks.SemanticSegmentationModel),
    "-depth": ("depth", tasks.DepthModel),
    "rtdetr": ("detect", tasks.RTDETRDetectionModel),
    "": ("detect", tasks.DetectionModel),
}


def pictures(count, channels, size):
    """Noise at several scales, so that every level of a network sees some contrast."""
    layers = [torch.rand(count, channels, side, side) for side in (2, 5, 17, 64)]
    return (sum(torch.nn.functional.interpolate(layer, size, mode="bilinear") for layer in layers) / 2 - 0.5).clamp(
        0, 1
    )


def randomise(model, channels):
    """Small gains keep a deep random network from magnifying rounding errors."""
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d | torch.nn.LayerNorm):
            module.weight.uniform_(0.3, 0.7)
            module.bias.normal_(0.4, 0.2)
        elif isinstance(module, torch.nn.Conv2d | torch.nn.Linear) and module.weight.requires_grad:
            module.weight.normal_(0, module.weight[0].numel() ** -0.5)
            if module.bias is not None:
                module.bias.normal_(0, 0.3)
    for name, tensor in model.state_dict().items():
        if name.endswith((".gamma", ".cal_a", ".cal_b", ".in_proj_bias")):
            tensor.uniform_(0.4, 0.9)

    # Statistics near those of the real activations keep the signal alive to the last layer.
    def fit(norm, inputs):
        variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
        norm.running_mean.copy_(mean + 0.2 * variance.sqrt() * torch.randn_like(mean))
        norm.running_var.copy_(variance * (1 + 0.5 * torch.rand_like(mean)) + 1e-3)

    norms = [module for module in model.modules() if isinstance(module, torch.nn.BatchNorm2d)]
    hooks = [norm.register_forward_pre_hook(fit) for norm in norms]
    model(pictures(4, channels, SIZES[1]))
    for hook in hooks:
        hook.remove()


def tensors_of(output):
    """The tensors that an export has. What follows them is for training."""
    output = output[0] if isinstance(output, tuple | list) else output
    return output if isinstance(output, tuple | list) else [output]


def heads_of(model):
    head = model.model[-1]
    pairs = {"many": "cv2", "one": "one2one_cv2"}
    return [name for name, part in pairs.items() if getattr(head, part, None) is not None] or ["many"]


def has_clear_queries(model, batch):
    """RT-DETR goes on with its best 300 pixels. If the 300th and the next all but tie, rounding decides the result."""
    scorer = getattr(model.model[-1], "enc_score_head", None)
    if scorer is None:
        return True
    scores = []
    with scorer.register_forward_hook(lambda _, __, output: scores.append(output.amax(-1))):
        model(batch)
    best = scores[0].topk(301).values
    return (best[:, 299] - best[:, 300]).min() > 1e-3


def save(model, channels, file):
    torch.save({"model": copy.deepcopy(model).half(), "train_args": {"imgsz": 160}}, file)
    model = torch.load(file, weights_only=False)["model"].float().eval()
    arrays = {}
    for index, size in enumerate(SIZES):
        batches = (pictures(index + 1, channels, size) for _ in range(100))
        arrays[f"input_{index}"] = batch = next(batch for batch in batches if has_clear_queries(model, batch))
        for head in heads_of(model):
            if "one" in heads_of(model):
                model.end2end = head == "one"
            arrays.update({f"{head}_{index}_{i}": tensor for i, tensor in enumerate(tensors_of(model(batch)))})
    np.savez(file.with_suffix(".npz"), **{key: tensor.numpy() for key, tensor in arrays.items()})


def build(name, folder):
    yaml, changes = FAMILIES[name]
    torch.manual_seed(zlib.crc32(name.encode()))
    task, kind = next(pair for mark, pair in KINDS.items() if mark in yaml)
    channels = changes.get("channels", 3)
    model = kind({**tasks.yaml_model_load(f"{yaml}.yaml"), **changes}, ch=channels, verbose=False).eval()
    model.task = task
    randomise(model, channels)
    save(model, channels, folder / f"{name}.pt")
    if task in ("semantic", "depth"):  # Their exports have other outputs than their checkpoints.
        YOLO(folder / f"{name}.pt").export(format="onnx", device="cpu")
    if name in FUSED:
        save(model.fuse(verbose=False), channels, folder / f"{name}-fused.pt")


if __name__ == "__main__":
    output = Path(sys.argv[1])
    output.mkdir(parents=True, exist_ok=True)
    with torch.no_grad():
        for family in FAMILIES:
            build(family, output)

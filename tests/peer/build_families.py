"""Has Ultralytics build a checkpoint of each family, with seeded random weights, and stores its raw outputs.

Usage: build_families.py OUTPUT_FOLDER. NAME.npz holds "input_SIZE" and "HEAD_SIZE_INDEX" for NAME.pt. The
folders modules, backbones and transforms hold the same for what the official YAMLs do not have.
"""

import copy
import sys
import zlib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
import torchvision
from PIL import Image
from ultralytics import YOLO
from ultralytics.data import augment
from ultralytics.nn import tasks
from ultralytics.nn.modules import activation, block, conv, head, transformer

from families import BACKBONES, CLASSIFIER_SIZES, FAMILIES, FUSED, MODULES, TRANSFORMS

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
            if module.weight is not None:
                module.weight.uniform_(0.3, 0.7)
            if module.bias is not None:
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
    pairs = {"many": "cv2", "one": "one2one_cv2"}
    return [name for name, part in pairs.items() if getattr(model.model[-1], part, None) is not None] or ["many"]


def has_clear_queries(model, batch):
    """RT-DETR goes on with its best pixels. If the last of them and the next all but tie, rounding decides the result.

    Learnt queries go to those pixels by rank, so for them any tie counts.
    """
    scorer = getattr(model.model[-1], "enc_score_head", None)
    if scorer is None:
        return True
    scores = []
    with scorer.register_forward_hook(lambda _, __, output: scores.append(output.amax(-1))):
        model(batch)
    gaps = -scores[0].topk(model.model[-1].num_queries + 1).values.diff()
    return (gaps if model.model[-1].learnt_init_query else gaps[:, -1]).min() > 1e-3


def save(model, channels, file):
    torch.save({"model": copy.deepcopy(model).half(), "train_args": {"imgsz": 160}}, file)
    model = torch.load(file, weights_only=False)["model"].float().eval()
    arrays = {}
    for index, size in enumerate(SIZES):
        batches = (pictures(index + 1, channels, size) for _ in range(100))
        arrays[f"input_{index}"] = batch = next(batch for batch in batches if has_clear_queries(model, batch))
        for name in heads_of(model):
            if "one" in heads_of(model):
                model.end2end = name == "one"
            arrays.update({f"{name}_{index}_{i}": tensor for i, tensor in enumerate(tensors_of(model(batch)))})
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


def made(source):
    """From the Python in families.py."""
    names = {
        "torch": torch,
        "nn": torch.nn,
        "m": SimpleNamespace(**vars(activation) | vars(block) | vars(conv) | vars(transformer)),
        "tv": torchvision.ops,
        "a": augment,
        "t": torchvision.transforms,
    }
    return eval(source, names)


def side_by_side(layers, shown, file):
    """Saves a model of these (source, layer), whose output has the channels of the `shown` ones at one size."""
    layers = [*layers, *((index, torch.nn.Upsample((32, 32), mode="bilinear")) for index in shown)]
    resized = list(range(len(layers) - len(shown), len(layers)))
    last = head.SemanticSegment(2, (8, 8))
    last.classifier, last.aux_head = torch.nn.Identity(), None
    layers += [(resized, conv.Concat()), ([-1], last)]
    model = tasks.SemanticSegmentationModel("yolo26n-sem.yaml", verbose=False)
    model.model, model.save = torch.nn.Sequential(*(layer for _, layer in layers)), range(len(layers))
    for index, (source, layer) in enumerate(layers):
        layer.i, layer.f = index, source

    # No gain, slope or statistic keeps a neutral value, which would hide that it was left out.
    for name, tensor in model.state_dict().items():
        if (
            name.endswith(("weight", "bias", "running_mean", "running_var", "layer_scale"))
            and tensor.squeeze().ndim < 2
        ):
            tensor.uniform_(0.3, 0.9)
    randomise(model.eval(), 3)
    widths = []
    hook = model.model[-2].register_forward_pre_hook(lambda _, maps: widths.extend(each.shape[1] for each in maps[0]))
    model(pictures(1, 3, SIZES[0]))
    hook.remove()
    last.nc, model.names = sum(widths), {index: str(index) for index in range(sum(widths))}
    torch.save({"model": model.half(), "train_args": {"imgsz": 64}}, file)

    model = tasks.load_checkpoint(file)[0].fuse(verbose=False)
    arrays = {"widths": np.array(widths)}
    for index, size in enumerate([(64, 64), (44, 60)]):
        batch = pictures(index + 1, 3, size)
        arrays |= {f"input_{index}": batch.numpy(), f"output_{index}": model(batch).numpy()}
    np.savez(file.with_suffix(".npz"), **arrays)


def build_modules(group, folder):
    torch.manual_seed(zlib.crc32(group.encode()))
    layers = []
    for module in map(made, MODULES[group]):
        copier = [torch.nn.ZeroPad2d(0)] if hasattr(module, "inplace") else []  # Or it would change the others' input.
        layers.append((0, torch.nn.Sequential(*copier, *(module if isinstance(module, list) else [module]))))
    stem = conv.Conv(3, 8, 5, 4, act=False)
    side_by_side([(-1, stem), *layers], range(1, len(layers) + 1), folder / f"{group}.pt")


def build_backbone(name, folder):
    torch.manual_seed(zlib.crc32(name.encode()))
    backbone = block.TorchVision(name, weights=None, truncate=1, split=True)
    del backbone.m[BACKBONES[name] :]
    layers = [(-1, backbone), (0, conv.Index(-1)), (0, conv.Index(1))]
    side_by_side(layers, (1, 2), folder / f"{name}.pt")


def build_classifiers(folder):
    """One network with each list of transforms, and what `predict` gives for the pictures in the same folder."""
    torch.manual_seed(0)
    for index, size in enumerate([(150, 233), (201, 96), (40, 51), (128, 128)]):
        pixels = (pictures(1, 3, size) * 0.6 + torch.rand(1, 3, *size) * 0.4)[0].permute(1, 2, 0) * 255
        Image.fromarray(pixels.byte().numpy()).save(folder / f"{index}.png")
    layers = {"nc": 5, "backbone": [[-1, 1, "Conv", [8, 3, 2]]] * 3, "head": [[-1, 1, "Classify", ["nc"]]]}
    model = tasks.ClassificationModel(layers, verbose=False).eval()
    randomise(model, 3)
    model.model[-1].linear.weight *= 8  # So that another filter moves the scores by far more than the tolerance.
    model.model[-1].linear.bias -= model(pictures(16, 3, (64, 64)))[1].mean(0)  # So that each class can win.
    for name, steps in TRANSFORMS.items():
        model.transforms = torchvision.transforms.Compose(made(steps))
        file = folder / f"{name}.pt"
        torch.save({"model": model, "train_args": {"imgsz": 64, "task": "classify"}}, file)
        results = {key: YOLO(file)(folder, verbose=False, **keys) for key, keys in CLASSIFIER_SIZES.items()}
        np.savez(folder / f"{name}.npz", **{key: [r.probs.data.numpy() for r in each] for key, each in results.items()})


if __name__ == "__main__":
    output = Path(sys.argv[1])
    for part in ("modules", "backbones", "transforms"):
        (output / part).mkdir(parents=True, exist_ok=True)
    with torch.no_grad():
        for family in FAMILIES:
            build(family, output)
        for group in MODULES:
            build_modules(group, output / "modules")
        for backbone in BACKBONES:
            build_backbone(backbone, output / "backbones")
        build_classifiers(output / "transforms")

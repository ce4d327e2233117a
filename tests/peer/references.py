"""What the oracles of the other families share.

Each is run as SCRIPT MODEL PICTURE..., and pickles each picture's rows to the file "answer"; or as
SCRIPT --make FOLDER PICTURE..., and writes small models with random weights, which respond to those pictures.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image


def randomise(model, gain=1.2, keep=()):
    """Freshly made networks have zeros in many places, which would hide a missing layer."""
    for key, tensor in model.state_dict().items():
        if not tensor.is_floating_point() or key.endswith(keep) or tensor.numel() == 0:
            continue
        if tensor.ndim > 1:
            tensor.normal_(0, gain * tensor[0].numel() ** -0.5)
        else:
            tensor.uniform_(*((0.5, 1) if key.endswith(("weight", "running_var", "scale")) else (-0.2, 0.2)))
    return model.eval()


def settle(model, batch):
    """Gives each BatchNorm the statistics of this batch, so that a deep network's signal neither fades nor grows."""
    norms = [module for module in model.modules() if isinstance(module, torch.nn.BatchNorm2d)]
    for norm in norms:
        norm.train().momentum = 1
    model(batch)
    for norm in norms:
        norm.running_var += norm.running_var.mean() / 4
    return model.eval()


def outputs_of(modules, model, batch):
    outputs = {}
    hooks = [each.register_forward_hook(lambda module, _, output: outputs.update({module: output})) for each in modules]
    model(batch)
    for hook in hooks:
        hook.remove()
    return [outputs[each] for each in modules]


def photos(size):
    """Those after --make FOLDER, as a batch in 0..1."""
    pixels = [np.array(Image.open(file).convert("RGB").resize((size, size))) for file in sys.argv[3:]]
    return torch.from_numpy(np.stack(pixels)).permute(0, 3, 1, 2).contiguous() / 255


def detections(labels, scores, boxes, masks=None):
    masks = [None] * len(labels) if masks is None else np.asarray(masks)
    return [
        {"class": int(label), "confidence": float(score), "box": [float(value) for value in box], "mask": mask}
        for label, score, box, mask in zip(labels, scores, boxes, masks, strict=True)
    ]


def best_classes(logits):
    best = logits.softmax(0).topk(min(5, len(logits)))
    return detections(best.indices, best.values, [[]] * len(best.values))


def main(make, predict):
    with torch.no_grad():
        if sys.argv[1] == "--make":
            torch.manual_seed(0)
            Path(sys.argv[2]).mkdir()
            make(Path(sys.argv[2]))
        else:
            Path("answer").write_bytes(pickle.dumps(list(predict(sys.argv[1], sys.argv[2:]))))

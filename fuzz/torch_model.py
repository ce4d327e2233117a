"""Writes a tiny classifier in a format that only torch can write. It runs in the exporters' environment.

Usage: torch_model.py FILE.torchscript | FILE.pte
"""

import sys
from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from torch import nn


def main(file: Path) -> None:
    torch.manual_seed(0)
    layers = nn.Conv2d(3, 3, 1), nn.SiLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Softmax(1)
    model, example = nn.Sequential(*layers).eval(), (torch.zeros(1, 3, 32, 32),)
    if file.suffix == ".pte":
        lowered = to_edge_transform_and_lower(torch.export.export(model, example), partitioner=[XnnpackPartitioner()])
        file.write_bytes(lowered.to_executorch().buffer)
    else:
        torch.jit.save(torch.jit.trace(model, example), file, {"config.txt": '{"task": "classify", "imgsz": [32, 32]}'})


if __name__ == "__main__":
    main(Path(sys.argv[1]))

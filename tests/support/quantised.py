"""Tiny checkpoints with layers that are wide enough for 8 bits, and pictures to calibrate them on."""

import numpy as np
from PIL import Image

from support import checkpoints
from support.datasets import write

WIDE = 12


def checkpoint(path="best.pt", task="detect", loud=0, **options):
    """It finds what the plain tiny checkpoint does. `loud` is the gain of a channel that nothing needs."""
    random = np.random.default_rng(0)
    widen = np.tile(np.eye(3), (WIDE // 3, 1))
    mix = widen @ widen.T / (WIDE // 3)
    first, second = (mix + random.normal(0, 0.003, mix.shape) for _ in range(2))
    if loud:
        first[1], second[:, 1] = loud, 0
    layers = [checkpoints.conv(matrix[:, :, None, None]) for matrix in (widen, first, second, widen.T / (WIDE // 3))]
    return checkpoints.checkpoint(path, task, between=layers, **options)


def scene(seed):
    """Cells of full and of nearly full red or blue, on a dark ground."""
    random = np.random.default_rng(seed)
    cells = random.integers(0, 60, (4, 4, 3))
    for place in random.choice(16, 5, replace=False):
        cells[place // 4, place % 4, 2 * (place % 2)] = random.choice([240, 255])
    return Image.fromarray(np.kron(cells, np.ones((32, 32, 1))).astype(np.uint8))


def scenes(folder="photos", count=25, first=0):
    for seed in range(first, first + count):
        write(f"{folder}/{seed}.png", scene(seed))
    return folder

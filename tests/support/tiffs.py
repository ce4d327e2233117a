"""Writes the TIFFs that Pillow cannot: planar, tiled, of 16 bits, and with any kind of extra sample."""

import struct
import zlib
from pathlib import Path

import numpy as np

WHITE_IS_ZERO, GRAY, RGB, MASK, CMYK = 0, 1, 2, 4, 5
UNSPECIFIED, ASSOCIATED, UNASSOCIATED = 0, 1, 2
REDUCED, PAGE, TRANSPARENCY = 1, 2, 4
TILE = 16


def directory(samples, photometric=RGB, extra=(), planar=False, tiled=False, kind=0):
    """The tags of one picture of height x width x channels, and its blocks of data."""
    height, width, channels = samples.shape
    blocks = [samples[..., c] for c in range(channels)] if planar else [samples]
    tags = {254: [kind], 256: [width], 257: [height], 258: [8 * samples.itemsize] * channels, 259: [8]}
    tags |= {262: [photometric], 277: [channels], 284: [2 if planar else 1]}
    tags |= {338: list(extra)} if extra else {}
    tags |= {322: [TILE], 323: [TILE]} if tiled else {278: [height]}
    if tiled:
        padded = [np.pad(block, [(0, TILE)] * 2 + [(0, 0)] * (block.ndim - 2)) for block in blocks]
        corners = [(y, x) for y in range(0, height, TILE) for x in range(0, width, TILE)]
        blocks = [block[y : y + TILE, x : x + TILE] for block in padded for y, x in corners]
    return tags, [zlib.compress(block.tobytes()) for block in blocks]


def write(path, *directories):
    file, link = bytearray(b"II*\0\0\0\0\0"), 4

    def append(content):
        file.extend(bytes(len(file) % 2) + content)
        return len(file) - len(content)

    for tags, blocks in directories:
        offsets, sizes = (324, 325) if 322 in tags else (273, 279)
        entries = b""
        for tag, values in sorted((tags | {offsets: [*map(append, blocks)], sizes: [*map(len, blocks)]}).items()):
            value = values[0] if len(values) == 1 else append(struct.pack(f"<{len(values)}I", *values))
            entries += struct.pack("<HHII", tag, 4, len(values), value)
        struct.pack_into("<I", file, link, append(struct.pack("<H", len(entries) // 12) + entries + bytes(4)))
        link = len(file) - 4
    Path(path).write_bytes(file)
    return Path(path)
